"""The whole epoch job as one metric."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from grayzone._inputs.binary import as_labelled_rows
from grayzone._inputs.direction import as_direction
from grayzone._inputs.outputs import (
    Names,
    as_ignore_index,
    as_output_names,
    by_output,
    is_by_head,
    require_output_axis,
    weights_by_output,
)
from grayzone._stored import Stored
from grayzone.thresholds._arrays import IndetSnEqSpGraph
from grayzone.thresholds._epoch import (
    Epoch,
    GivenChoices,
    as_choices,
    bands_by_key,
    check_layer,
    tune,
)
from grayzone.torch._batch import Batch
from grayzone.torch._layer import BandLayer, LayerLink
from grayzone.torch._rows import ScoredRows
from grayzone.torch._tensors import as_tensor


class BandSearch(Stored, ScoredRows):
    """Keep an epoch's scores, and find the exact band for each budget or rule.

    For a budget of 0.4 the result has ``sn_eq_sp_40``, ``sn_40``, ``sp_40``, ``indet_frac_40``,
    ``lower_40``, ``upper_40`` and ``frontier_auc_40``, beside ``auroc``. A rule's names end in its
    class, as in ``ppv_targets``. Where a rule cannot be met or a class is missing, there is a
    warning, and the band leaves every score indeterminate.

    Parameters
    ----------
    budgets : float or Rule, or a sequence or dict of them
        A float is the share of the cases that may be indeterminate. A dict names them.
    outputs : int or sequence of str, optional
        The number or the names of several labels or heads, which each get their own band. Their
        figures start with the name, or with ``mean_`` for the mean where they are defined.
    ignore_index : int, optional
        A label that marks a row to be skipped, for that output alone.
    layer : BandLayer, optional
        Each `compute` gives it the new bands. There must then be one budget or rule.
    low_is_positive : bool
        Whether low scores mean positive, as for a distance.
    **kwargs
        As for any ``torchmetrics.Metric``.

    Attributes
    ----------
    bands : dict
        From the last `compute`, by budget or by a rule's name: a `grayzone.Band`, or with
        `outputs` a dict of them.

    Examples
    --------
    >>> search = BandSearch(budgets=[0.5])
    >>> search.update(torch.tensor([1.0, 2.0, 3.0, 4.0]), torch.tensor([0, 1, 0, 1]))
    >>> figures = search.compute()
    >>> [figures[name].item() for name in ("auroc", "sn_eq_sp_50", "lower_50", "upper_50")]
    [0.75, 1.0, 1.5, 3.5]
    >>> search = BandSearch(gz.Youden(), outputs=["cat", "dog"])
    >>> search.update(torch.tensor([[1.0, 8.0], [2.0, 6.0]]), torch.tensor([[0, 1], [1, 0]]))
    >>> search.compute()["dog_lower_youden"].item(), search.bands["youden"]["cat"]
    (7.0, Band(lower=1.5, upper=1.5))
    """

    def __init__(
        self,
        budgets: GivenChoices = (0.0, 0.4),
        *,
        outputs: int | Sequence[str] | None = None,
        ignore_index: int | None = None,
        layer: BandLayer | None = None,
        low_is_positive: bool = False,
        **kwargs: Any,
    ) -> None:
        names, ignored = as_output_names(outputs), as_ignore_index(ignore_index, is_binary=True)
        super().__init__((names, ignored) if names or ignored else None, **kwargs)
        self._budgets, self._outputs, self._ignore_index = as_choices(budgets), names, ignored
        self._low_is_positive = as_direction(low_is_positive)
        if layer is not None:
            check_layer(layer, BandLayer, self._budgets, names)
        self._link = None if layer is None else LayerLink(layer)
        self._graph: IndetSnEqSpGraph | None = None
        self.bands: dict[float | str, Any] = {}

    def update(self, preds: Any, target: Any, weights: Any = None, ids: Any = None) -> None:
        """Add a batch.

        Parameters
        ----------
        preds : Tensor of shape (n,), (..., 1) or (..., 2)
            Scores, ranked as they come. Two units must be probabilities, and the second counts.
            With `outputs`: shape (..., outputs), or a dict or list with a tensor for each.
        target : Tensor
            1 for positive and 0 for negative, or one-hot rows. A value between counts as a share
            of each. With `outputs`, in any form that `preds` may have.
        weights : Tensor or float, optional
            With `outputs`, for each example, or in the form of `target`.
        ids : Tensor of shape (n,) or (n, width), or sequence of str, optional
            An id for each sample, and not for each patient. Rows that a distributed sampler repeats
            are then dropped, and any other repeat is an error. Give them for every batch or none.
        """
        if self._outputs is None:
            scores, labels, counted = self._read(preds, target, weights)
        else:
            scores, labels, counted = self._read_outputs(preds, target, weights, self._outputs)
        self._keep(scores, labels, counted, ids)

    def _read(self, preds: Any, target: Any, weights: Any) -> list[Tensor]:
        if isinstance(preds, dict):
            raise ValueError(f"preds is a dict; pass outputs={list(preds)} to BandSearch")
        batch = Batch(preds, target, weights, "scores", self._ignore_index)
        scores = batch.scores()
        counted = batch.weighted(torch.ones_like(scores, dtype=torch.float64))
        return [scores, batch.positive_shares(), self._if_accepted(batch, counted)]

    def _read_outputs(self, preds: Any, target: Any, weights: Any, names: Names) -> list[Tensor]:
        given = {"preds": preds, "target": target, "weights": weights}
        preds, target, weights = (
            each if each is None or is_by_head(each) else as_tensor(name, each)
            for name, each in given.items()
        )
        if len(names) > 1 and not any(map(is_by_head, given.values())):
            require_output_axis("preds", tuple(preds.shape), names)
            require_output_axis("target", tuple(target.shape), names)
            as_one_output = self._read(preds[..., None], target[..., None], weights)
            return [column.reshape(-1, len(names)) for column in as_one_output]
        heads = zip(
            by_output("preds", preds, names),
            by_output("target", target, names),
            weights_by_output("weights", weights, target, names),
            strict=True,
        )
        read = [self._read(*head) for head in heads]
        if len(sizes := {len(head[0]) for head in read}) > 1:
            raise ValueError(
                f"the outputs have {sorted(sizes)} examples; give those that differ their own "
                "BandSearch"
            )
        return [torch.stack(columns, dim=1) for columns in zip(*read, strict=True)]

    def compute(self) -> dict[str, Tensor]:
        """Return the figures of the rows from every rank, as float64 tensors for ``log_dict``."""
        epoch = self._tuned(is_batch=False)
        self._graph, self.bands = epoch.graph, bands_by_key(epoch, self._budgets)
        if self._link:
            self._link.layer.update(*epoch.bands.values())
        return self._as_tensors(epoch.figures)

    def sn_eq_sp_graph(self) -> IndetSnEqSpGraph:
        """Return the graph behind `compute`, ready for `IndetSnSpTensorModule.update`.

        Examples
        --------
        >>> search = BandSearch()
        >>> search.update(torch.tensor([1.0, 2.0, 3.0, 4.0]), torch.tensor([0, 1, 0, 1]))
        >>> search.sn_eq_sp_graph().min_sn_sp.tolist()
        [0.5, 1.0]
        """
        has_budget = any(isinstance(each, float) for each in self._budgets.values())
        if self._outputs or self._low_is_positive or not has_budget:
            raise ValueError(
                "only a budget on one output, where high means positive, has a graph; use bands, "
                "or a BandLayer"
            )
        if self._graph is not None and self._computed is None and self._will_sync():
            # Ranks with no new batch would not join in a sync started from here.
            raise ValueError("batches came after the last compute; call it again on every rank")
        if self._computed is None or self._graph is None:
            self.compute()
        assert self._graph is not None
        return self._graph

    def reset(self) -> None:
        super().reset()
        self._graph = None

    def _batch_result(self) -> dict[str, Tensor]:
        """A batch may well have one class or no weight, and then its figures are NaN."""
        return self._as_tensors(self._tuned(is_batch=True).figures)

    def _tuned(self, *, is_batch: bool) -> Epoch:
        samples = (rows and as_labelled_rows(*rows) for rows in self._rows_by_output())
        if not is_batch and not any(weights.any() for weights in self.weights):
            raise ValueError("there are no rows with weight; call update before compute")
        return tune(
            samples,
            self._budgets,
            self._outputs,
            low_is_positive=self._low_is_positive,
            is_batch=is_batch,
        )

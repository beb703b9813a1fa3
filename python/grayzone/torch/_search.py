"""The whole epoch job as one metric. Pickles name this module, so it must stay."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from grayzone._inputs.arrays import to_numpy
from grayzone._inputs.binary import as_sample
from grayzone._messages import warn
from grayzone._types import Array
from grayzone.thresholds._arrays import IndetSnEqSpGraph
from grayzone.thresholds._epoch import epoch_figures, figure_names, tag_budgets
from grayzone.torch._batch import Batch, CheckedMetric
from grayzone.torch._concat import RowsMetric, joined
from grayzone.torch._tensors import as_tensor

_MOST_RANKS_EXPECTED = 8  # a sampler repeats fewer rows than there are ranks
_JOINED_AT_ONCE = 64  # thousands of small tensors would slow `compute` down


class BandSearch(CheckedMetric, RowsMetric):
    """Keep an epoch's scores, and find the exact band for each budget.

    For a budget of 0.4 the result has ``sn_eq_sp_40``, ``sn_40``, ``sp_40``, ``indet_frac_40``,
    ``lower_40``, ``upper_40`` and ``frontier_auc_40``, beside ``auroc``.

    Parameters
    ----------
    budgets : sequence of float
        Shares of the cases that may be indeterminate.
    **kwargs
        As for any ``torchmetrics.Metric``.

    Examples
    --------
    >>> search = BandSearch(budgets=[0.5])
    >>> search.update(torch.tensor([1.0, 2.0, 3.0, 4.0]), torch.tensor([0, 1, 0, 1]))
    >>> figures = search.compute()
    >>> [figures[name].item() for name in ("auroc", "sn_eq_sp_50", "lower_50", "upper_50")]
    [0.75, 1.0, 1.5, 3.5]
    """

    scores: list[Tensor]
    labels: list[Tensor]
    weights: list[Tensor]
    ids: list[Tensor]

    def __init__(self, budgets: Sequence[float] = (0.0, 0.4), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._budgets = tag_budgets(budgets)
        self._graph: IndetSnEqSpGraph | None = None
        for name in ("scores", "labels", "weights", "ids"):
            self.add_state(name, [], dist_reduce_fx="cat")

    def update(self, preds: Any, target: Any, weights: Any = None, ids: Any = None) -> None:
        """Add a batch.

        Parameters
        ----------
        preds : Tensor of shape (n,), (..., 1) or (..., 2)
            Scores, ranked as they come. Two units must be probabilities, and the second counts.
        target : Tensor
            1 for positive and 0 for negative, or one-hot rows.
        weights : Tensor or float, optional
        ids : Tensor of shape (n,) or (n, width), or sequence of str, optional
            What tells samples apart, not patients. Only the first row with each id counts, which
            drops the repeats that ``DistributedSampler`` adds. Give them for every batch or none.
        """
        batch = Batch(preds, target, weights, "scores")
        scores = batch.scores()
        labels = batch.labels[:, 1] if batch.layout.one_hot else batch.labels
        id_rows = None if ids is None else _as_id_rows(ids, len(scores))
        ones = torch.ones_like(scores, dtype=torch.float64)
        counted = ones if batch.weights is None else batch.weights
        self.weights.append(self._if_accepted(batch, counted).clone())
        self.scores.append(scores.clone())
        self.labels.append(labels.clone())
        if id_rows is not None:
            self.ids.append(id_rows)
        if self.update_count % _JOINED_AT_ONCE == 0:
            for stream in filter(None, (self.scores, self.labels, self.weights, self.ids)):
                stream[-_JOINED_AT_ONCE:] = [joined(stream[-_JOINED_AT_ONCE:])]

    def compute(self) -> dict[str, Tensor]:
        """Return the figures of the rows from every rank, as float64 tensors for ``log_dict``."""
        rows = self._rows()
        if rows is None:
            raise ValueError("there are no rows with weight; call update before compute")
        figures, self._graph = epoch_figures(as_sample(*rows), self._budgets)
        return self._as_tensors(figures)

    def sn_eq_sp_graph(self) -> IndetSnEqSpGraph:
        """Return the graph behind `compute`, ready for `IndetSnSpTensorModule.update`.

        Examples
        --------
        >>> search = BandSearch()
        >>> search.update(torch.tensor([1.0, 2.0, 3.0, 4.0]), torch.tensor([0, 1, 0, 1]))
        >>> search.sn_eq_sp_graph().min_sn_sp.tolist()
        [0.5, 1.0]
        """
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
        rows = self._rows()
        if rows is None or rows[0].max() == 0 or rows[0].min() == 1:
            return self._as_tensors(dict.fromkeys(figure_names(self._budgets), math.nan))
        return self._as_tensors(epoch_figures(as_sample(*rows), self._budgets)[0])

    def _as_tensors(self, figures: dict[str, float]) -> dict[str, Tensor]:
        values = torch.tensor(list(figures.values()), dtype=torch.float64, device=self.device)
        return dict(zip(figures, values, strict=True))

    def _rows(self) -> tuple[Array, Array, Array | None] | None:
        """Labels, scores and weights of the rows that count, if there are any."""
        if not self.scores:
            return None
        streams = self.labels, self.scores, self.weights
        labels, scores, weights = (to_numpy("rows", joined(stream)) for stream in streams)
        counts = weights > 0
        if self.ids:
            ids = joined(self.ids).numpy(force=True)
            if len(ids) != len(scores):
                raise ValueError(
                    f"ids came with {len(ids)} of {len(scores)} rows; pass them with every batch"
                )
            repeats = _repeats(ids, labels, counts)
            counts[repeats] = False
            if len(repeats) > max(_MOST_RANKS_EXPECTED, len(ids) / 10):
                warn(
                    f"{len(repeats):,} rows repeat an id and are dropped; are these patients' ids?"
                )
        if not counts.all():
            labels, scores, weights = labels[counts], scores[counts], weights[counts]
        return (labels, scores, None if np.all(weights == 1) else weights) if len(scores) else None


def _as_id_rows(ids: Any, rows: int) -> Tensor:
    """A new matrix of integers. Text becomes its code points, so padding leaves it unchanged."""
    if not isinstance(ids, Tensor) and (text := to_numpy("ids", ids)).dtype.kind == "U":
        ids = text.reshape(-1, 1).copy().view(np.int32)
    tensor = torch.atleast_1d(as_tensor("ids", ids))
    if not rows and not len(tensor):
        return tensor.new_zeros((0, 1), dtype=torch.int64)
    if tensor.is_floating_point() or len(tensor) != rows:
        raise ValueError(
            f"ids are {tensor.dtype} of shape {tuple(tensor.shape)}; "
            f"pass an integer, a row of integers or a string for each of the {rows} examples"
        )
    return tensor.reshape(rows, -1).clone()


def _repeats(ids: Array, labels: Array, counts: Array) -> Array:
    """The positions of the counted rows whose id came before."""
    # Sorting a hash of each row is quick, and leaves few rows to compare in full.
    hashes = ids[:, 0].astype(np.uint64)
    for column in ids.T[1:]:
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.uint64)
    ordered = np.sort(hashes)
    suspects = np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]]) & counts)
    _, first, group = np.unique(ids[suspects], return_index=True, return_inverse=True, axis=0)
    originals = suspects[first[group.ravel()]]
    if (clashes := suspects[labels[suspects] != labels[originals]]).size:
        raise ValueError(
            f"ids has {ids[clashes[0]].squeeze().tolist()} for rows with different labels; "
            "pass an id for each sample, not for each patient"
        )
    return suspects[suspects != originals]

"""The risk-coverage curve as a metric."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from grayzone._inputs.arrays import as_ordered
from grayzone._inputs.losses import as_losses
from grayzone._inputs.outputs import as_ignore_index
from grayzone._inputs.scalars import as_share
from grayzone._text import percent_tag
from grayzone._types import Formula
from grayzone.abstention._curve import curve_of, value_on
from grayzone.torch._batch import Batch
from grayzone.torch._rows import ScoredRows
from grayzone.torch._tensors import upcast

_AREAS = "aurc", "excess_aurc", "augrc"


class SelectiveRisk(ScoredRows):
    """The risk-coverage curve of a classifier that answers where its top class is likely enough.

    The result has ``aurc``, ``excess_aurc``, ``augrc`` and ``mean_loss``, as in
    `grayzone.selective`. It keeps three numbers for each example, however many classes there are.

    Parameters
    ----------
    risks : sequence of float
        Error rates. For 0.05 it adds ``coverage_at_risk_5`` and ``threshold_at_risk_5``. That is on
        the top probability, or from logits on its log-odds, as `scores_from_logits` gives.
    coverages : sequence of float
        For 0.8 it adds ``risk_at_coverage_80``.
    from_logits : bool
        Whether the predictions are logits. Otherwise they are probabilities.
    ignore_index : int, optional
        A label that marks a row to be skipped.
    **kwargs
        As for any ``torchmetrics.Metric``.

    Examples
    --------
    >>> metric = SelectiveRisk(risks=[0.05], from_logits=True)
    >>> metric.update(torch.tensor([[9.0, 0, 0], [0, 5, 0], [0, 1, 0]]), torch.tensor([0, 1, 2]))
    >>> metric.compute()["coverage_at_risk_5"]
    tensor(0.6667, dtype=torch.float64)
    """

    def __init__(
        self,
        risks: Sequence[float] = (),
        coverages: Sequence[float] = (),
        *,
        from_logits: bool = False,
        ignore_index: int | None = None,
        **kwargs: Any,
    ) -> None:
        kind = "logits" if from_logits else "probabilities"
        ignored = as_ignore_index(ignore_index, is_binary=False)
        super().__init__((kind, ignored), **kwargs)
        self._kind, self._ignore_index = kind, ignored
        self._points: dict[str, Formula] = {"mean_loss": ("risk at", {"coverage": 1.0})}
        for tag, risk in _tagged("risks", risks).items():
            self._points[f"coverage_at_risk_{tag}"] = "coverage at", {"risk": risk}
            self._points[f"threshold_at_risk_{tag}"] = "threshold at", {"risk": risk}
        for tag, coverage in _tagged("coverages", coverages).items():
            self._points[f"risk_at_coverage_{tag}"] = "risk at", {"coverage": coverage}

    def update(self, preds: Any, target: Any, weights: Any = None, ids: Any = None) -> None:
        """Add a batch, as for `ExpectedCalibrationError`. `ids` are as for `BandSearch`."""
        batch = Batch(preds, target, weights, self._kind, self._ignore_index)
        if self._kind == "logits":
            scores, decided = _top_log_odds(upcast(batch.predictions))
            batch.require_within(scores, -math.inf, math.inf)
        else:
            scores, decided = batch.probabilities().max(dim=1)
        counted = batch.weighted(torch.ones_like(scores, dtype=torch.float64))
        self._keep(scores, decided != batch.classes(), self._if_accepted(batch, counted), ids)

    def compute(self) -> dict[str, Tensor]:
        """Return the figures of the rows from every rank, as float64 tensors for ``log_dict``."""
        if not any(weights.any() for weights in self.weights):
            raise ValueError("there are no rows with weight; call update before compute")
        return self._batch_result()

    def _batch_result(self) -> dict[str, Tensor]:
        if (rows := next(self._rows_by_output())) is None:
            return self._as_tensors(dict.fromkeys([*_AREAS, *self._points], math.nan))
        errors, scores, weights = rows
        curve = curve_of(as_losses(scores, errors, weights))
        points = {name: value_on(curve, formula) for name, formula in self._points.items()}
        return self._as_tensors({name: getattr(curve, name) for name in _AREAS} | points)


def _tagged(name: str, shares: Any) -> dict[str, float]:
    checked = (as_share(name, each, ends=True) for each in as_ordered(name, shares).flat)
    return {percent_tag(share): share for share in checked}


def _top_log_odds(logits: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's score and top class. Unlike a probability, the score does not round to 1."""
    if logits.shape[1] == 1:
        return logits[:, 0].abs(), (logits[:, 0] > 0).long()
    top, decided = logits.max(dim=1)
    gaps = (logits - top[:, None]).scatter_(1, decided[:, None], -math.inf)
    return top * 0 - gaps.logsumexp(dim=1), decided  # the first term is NaN for a bad row

"""The risk-coverage curve."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone import _core
from grayzone._inputs.losses import Losses, as_losses
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import as_number, as_share
from grayzone._stored import Stored
from grayzone._text import figure
from grayzone._types import Floats, Formula
from grayzone.table._contents import counted
from grayzone.table._sorting import sorted_classes


@dataclass(frozen=True, eq=False, repr=False)
class RiskCoverage(Stored):
    """The coverage and the risk at every threshold, as `risk_coverage` returns them.

    Attributes
    ----------
    threshold : ndarray
        The distinct scores, falling.
    coverage : ndarray
        The share of the rows that reach each threshold.
    risk : ndarray
        Their mean loss.
    aurc : float
        The mean over k of the risk of the top k rows, averaged over all orders of tied rows.
    excess_aurc : float
        The AURC minus that of a score that ranks the losses perfectly.
    augrc : float
        The area under the answered rows' loss as a share of all rows, against coverage.

    Examples
    --------
    >>> curve = gz.selective.risk_coverage(score=[0.9, 0.9, 0.9, 0.6, 0.6], loss=[0, 1, 0, 0, 1])
    >>> curve.threshold, curve.coverage, curve.risk.round(2)
    (array([0.9, 0.6]), array([0.6, 1. ]), array([0.33, 0.4 ]))
    """

    threshold: Floats
    _sums: Floats
    """Shape (thresholds, 2): the cases that reach each, and their loss."""
    _perfect_aurc: float
    _are_losses_binary: bool

    @cached_property
    def coverage(self) -> Floats:
        return self._sums[:, 0] / self._sums[-1, 0]

    @cached_property
    def risk(self) -> Floats:
        return self._sums[:, 1] / self._sums[:, 0]

    @cached_property
    def _areas(self) -> list[float]:
        return _core.risk_areas(self._sums)

    @property
    def aurc(self) -> float:
        return self._areas[0]

    @property
    def excess_aurc(self) -> float:
        return float(excess_over(self.aurc, self._perfect_aurc))

    @property
    def augrc(self) -> float:
        return self._areas[1]

    def coverage_at(self, risk: float) -> float:
        """Return the largest coverage whose risk is at most this, or 0 if there is none.

        Examples
        --------
        >>> gz.selective.risk_coverage(score=[5, 4, 3, 2, 1], loss=[0, 1, 0, 0, 1]).coverage_at(0.3)
        0.8
        """
        is_curves_end = as_number("risk", risk) == 1
        most = as_risk(risk, self._are_losses_binary and not is_curves_end)
        return value_on(self, ("coverage at", {"risk": most}))

    def risk_at(self, coverage: float) -> float:
        """Return the risk at the first threshold that reaches this coverage. Ties stay whole.

        Examples
        --------
        >>> gz.selective.risk_coverage(score=[5, 4, 3, 2, 1], loss=[0, 1, 0, 0, 1]).risk_at(0.7)
        0.25
        """
        return value_on(self, ("risk at", {"coverage": as_share("coverage", coverage, ends=True)}))

    def __repr__(self) -> str:
        areas = (f"{k}={figure(getattr(self, k), 4)}" for k in ("aurc", "excess_aurc", "augrc"))
        return f"RiskCoverage({len(self.threshold):,} thresholds, {', '.join(areas)})"


@pairs_rows
def risk_coverage(
    *, score: ArrayLike, loss: ArrayLike, weights: ArrayLike | None = None
) -> RiskCoverage:
    """Give the risk and the coverage at every threshold, in O(n log n).

    No figure depends on the order of the rows.

    Parameters
    ----------
    score : array_like
        Higher for a row that should be answered sooner, such as the model's confidence.
    loss : array_like
        What answering each row would lose: 1 for a wrong answer and 0 for a right one, or any
        number.
    weights : array_like, optional
        Whole weights count as repeated rows, and so do multiples of the least weight. Others are
        scaled to a mean of 1. Only the AURC depends on that scale, and only slightly.

    Returns
    -------
    RiskCoverage

    Examples
    --------
    >>> gz.selective.risk_coverage(score=[0.9, 0.8, 0.7, 0.6, 0.5], loss=[0, 1, 0, 0, 1])
    RiskCoverage(5 thresholds, aurc=0.2967, excess_aurc=0.1667, augrc=0.16)
    """
    return curve_of(as_losses(score, loss, weights))


def curve_of(given: Losses) -> RiskCoverage:
    rows = given.counted()
    are_binary = rows.are_binary()
    are_errors = are_binary and rows.weights is None
    thresholds, sums = _tabulated_errors(rows) if are_errors else _tabulated(rows)
    if are_binary:  # a perfect ranking is then two ties, and needs no sort
        cases, errors = sums[-1]
        perfect = np.array([[cases - errors, 0], [cases, errors]])
    else:
        perfect = _tabulated(Losses(-rows.losses, rows.losses, rows.weights))[1]
    return RiskCoverage(thresholds, sums, _core.risk_areas(perfect)[0], are_binary)


def _tabulated(rows: Losses) -> tuple[Floats, Floats]:
    scores, sums = _core.tabulate_losses(rows)
    if 2 * len(scores) < len(rows.scores):  # or it would keep the memory of all the rows
        scores, sums = scores.copy(), sums.copy()
    return scores, sums.reshape(-1, 2)


def _tabulated_errors(rows: Losses) -> tuple[Floats, Floats]:
    """Errors are labels, which sort several times as fast as other losses."""
    table = counted(sorted_classes(-rows.scores, rows.losses.astype(np.uint8)), rows.scores.dtype)
    sums = table.sums[0, 1:]
    sums[:, 0] += sums[:, 1]
    return np.subtract(0, table.scores, out=table.scores), sums


def value_on(curve: RiskCoverage, formula: Formula) -> float:
    return _core.risk_figure(curve.threshold, curve._sums, formula)


def excess_over(aurc: Any, perfect_aurc: Any) -> Floats:
    """A perfect ranking's two sums round differently, and it must get 0."""
    excess = np.subtract(aurc, perfect_aurc)
    return np.where(excess <= 1e-9 * np.abs(aurc), 0.0, excess)


def as_risk(value: Any, are_losses_binary: bool) -> float:
    if not math.isfinite(risk := as_number("risk", value)):
        raise ValueError(f"risk = {risk}; pass a finite mean loss, such as 0.05 for 5% errors")
    if risk >= 1 and are_losses_binary:
        raise ValueError(
            f"risk = {risk:g} would let every row be answered, as the losses are 0 or 1; pass a "
            f"fraction, such as {risk / 100:g} for {risk:g}%"
        )
    return risk

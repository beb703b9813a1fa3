"""The ECE and the Brier score as measures, and what resampling misses about them."""

import math
from statistics import NormalDist

import numpy as np

from grayzone._proportions import clopper_pearson, normal_quantile
from grayzone._types import Array, Floats
from grayzone.calibration._noise import expected_gap
from grayzone.inference._cases import limits_of
from grayzone.inference._difference import Paired
from grayzone.inference._jobs import Answers
from grayzone.inference._limits import Limits
from grayzone.inference._measures import Mean
from grayzone.inference._note import Note
from grayzone.inference._quantiles import QUANTILE_METHODS, percentile
from grayzone.inference._ranking import Ranking
from grayzone.inference._score import student_stretch, unseen_reach

_NONE_MISJUDGED = Note(
    "No case was misjudged, so the limits allow for rare ones that went unseen.", "none-misjudged"
)
_WITHIN_NOISE = Note(
    "Noise alone could give an ECE this large, so its interval starts at 0.", "ece-within-noise"
)
_WIDENED = Note(
    "Noise raises an ECE, so its interval was widened to allow for that.", "ece-widened"
)


class Ece(Mean):
    def __init__(self, ranking: Ranking, bins: Array, answers: Answers) -> None:
        errors = ranking.labels - ranking.scores
        signs = np.sign(np.bincount(bins, ranking.row_weights() * errors))[bins]
        super().__init__("Expected calibration error", ranking, signs * errors, answers["ece"][0])
        self.bins = bins
        # What the resamples' noise gives under truths spaced evenly from 0 to the estimate.
        self.under_truths = np.r_[answers["ece_under_truths"], answers["ece"]]


def calibration_measures(ranking: Ranking, bins: Array, answers: Answers) -> dict[str, Mean]:
    squares = (ranking.labels - ranking.scores) ** 2
    return {
        "ece": Ece(ranking, bins, answers),
        "brier": Mean("Brier score", ranking, squares, answers["brier"][0]),
    }


def calibration_limits(measure: Mean, method: str, level: float) -> tuple[Limits, list[Note]]:
    """The method's limits, made wider where they need it, and notes that say why."""
    limits, notes, ranking = limits_of(measure, method, level), [], measure.ranking
    # The intervals of "auto" always allow for an unseen case.
    if method != "auto" and np.abs(ranking.labels - ranking.scores).max() < 0.5:
        unseen, value = float(clopper_pearson(0.0, ranking.kish_size(), level)[1]), measure.estimate
        low, high = value * (1 - unseen), value + unseen * (1 - value)
        limits, notes = limits.holding(low).holding(high), [_NONE_MISJUDGED]
    if isinstance(measure, Ece):
        limits, on_noise = _allowing_for_noise(measure, limits, method, level)
        notes += on_noise
    return limits, notes


def _allowing_for_noise(
    ece: Ece, limits: Limits, method: str, level: float
) -> tuple[Limits, list[Note]]:
    (low, high, name), tail = limits, (1 + level) / 2
    if method == "auto":
        units = ece.ranking.kish_size()
        tail = NormalDist().cdf(student_stretch(units, level) * normal_quantile(level))
        # Misjudged cases that went unseen can close a gap, too.
        low = max(ece.estimate - math.hypot(ece.estimate - low, unseen_reach(1 / units, level)), 0)
    reach = np.quantile(ece.under_truths, tail, axis=1)
    least = _least_true_ece(ece.estimate, np.maximum(reach, _model_noise(ece, level)))
    notes = [_WITHIN_NOISE] if least == 0 else [_WIDENED] if least < low or reach[-1] > high else []
    # The basic and BCa methods take too much noise off the upper limit.
    return Limits(min(low, least), max(high, float(reach[-1])), name), notes


def _least_true_ece(estimate: float, reach: Floats) -> float:
    """The least truth that noise could raise to the estimate, from how high it raises each."""
    if estimate <= reach[0]:
        return 0.0
    truths = np.linspace(0, estimate, len(reach))
    return float(np.interp(estimate, np.maximum.accumulate(reach), truths))


def _model_noise(ece: Ece, level: float) -> float:
    """A high ECE for outcomes drawn from the predictions. Bins with one outcome need this."""
    ranking, bins, p = ece.ranking, ece.bins, ece.ranking.scores
    weights = ranking.row_weights() / ranking.row_weights().sum()
    variances = np.bincount(bins, weights**2 * p * (1 - p) / ranking.cases())
    shares = np.bincount(bins, weights)
    gaps = shares * expected_gap(np.bincount(bins, weights * p) / shares, variances / shares**2)
    spread = np.sqrt(max(np.nansum(variances - gaps**2), 0))
    return float(np.nansum(gaps) + normal_quantile(level) * spread)


def calibration_difference_limits(measure: Paired[Mean], method: str, level: float) -> Limits:
    limits = QUANTILE_METHODS.get(method, percentile)(measure, level)
    if method == "auto" or not limits.has_width:
        limits = _allowing_for_unseen(measure, limits, level)
    if not isinstance(measure.first, Ece) or not measure.distribution.any():
        return limits
    # Noise raises the two ECEs by different amounts, which only their own intervals allow for.
    (a, _), (b, _) = (calibration_limits(each, method, level) for each in measure.parts)
    # An ECE that is all noise errs one way only, so the arms then add up.
    correlation = measure.correlation if a.low and b.low else -1.0
    return limits.reaching(measure.combined(a, b, correlation), "mover")


def _allowing_for_unseen(measure: Paired[Mean], limits: Limits, level: float) -> Limits:
    """An unseen case moves the difference as far as the two predictions for it lie apart."""
    units, value = measure.ranking.kish_size(), measure.estimate
    apart = measure.typical_gap(*(each.ranking.scores for each in measure.parts))
    margin = unseen_reach(1 / units, level) * min(2 * apart, 1)
    arms = np.maximum([value - limits.low, limits.high - value], 0) * student_stretch(units, level)
    below, above = np.hypot(arms, margin)
    return Limits(-below, above, "widened-percentile").shifted(value, measure.possible)

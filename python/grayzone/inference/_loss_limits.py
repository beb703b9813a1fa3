"""The intervals of `method="auto"` for the figures of a risk-coverage curve."""

import math

import numpy as np

from grayzone._proportions import normal_quantile, wilson
from grayzone._types import Floats
from grayzone.inference._automatic import wilson_with_percentile
from grayzone.inference._difference_limits import RANK_DISAGREEMENTS
from grayzone.inference._limits import Limits
from grayzone.inference._losses import LossDifference, LossModel, OfLosses
from grayzone.inference._quantiles import percentile
from grayzone.inference._score import student_stretch, unseen_reach

_INVERTED = "inverted-wilson+percentile"
_OF_A_UNIT = 0.75
"""The most of an unseen unit that counts, once the resamples show some disagreement."""
_AREAS = {"aurc": 2, "excess_aurc": 2, "augrc": 1}
"""How many rows' share an unseen error counts as. The AURC weighs the surest rows the most."""


def of_one_model(measure: OfLosses, level: float) -> Limits:
    if not measure.is_read_at_a_risk:
        ranking = measure.ranking
        stretch = student_stretch(ranking.kish_size(), level) if ranking.is_clustered else 1
        found = wilson_with_percentile(measure, level, stretch)
        is_area = measure.name in _AREAS
        return _allowing_for_sure_errors(measure, found, level) if is_area else found
    model = measure.model
    sure, possible = _points_within(model, measure.parameters["risk"], level)
    if measure.name == "threshold_at_risk":
        thresholds = np.r_[math.inf, model.curve.threshold, -math.inf]
        found = Limits(thresholds[possible + 1], thresholds[sure], _INVERTED)
    else:
        found = Limits(*_coverages(model, sure, possible, level), _INVERTED)
    return found.reaching(percentile(measure, level)).holding(measure.estimate)


def of_difference(measure: LossDifference, level: float) -> Limits:
    found, (a, b) = percentile(measure, level), measure.parts
    margin = max(_unseen_rise(each, level) for each in measure.parts)
    if found.has_width:
        by_ranks = RANK_DISAGREEMENTS * measure.rank_disagreement if measure.shares_losses else 1
        margin *= min(by_ranks, _OF_A_UNIT)
    arms = np.maximum([measure.estimate - found.low, found.high - measure.estimate], 0)
    below, above = np.hypot(arms * student_stretch(measure.ranking.kish_size(), level), margin)
    limits = Limits(-below, above, "widened-percentile").shifted(measure.estimate, measure.possible)
    if a.is_read_at_a_risk and not (a.ordered[0] and b.ordered[0]):
        # Where a resample answers nothing, the truth can be far from every resample.
        own_a, own_b = of_one_model(a, level), of_one_model(b, level)
        return limits.reaching(measure.combined(own_a, own_b, measure.correlation))
    return limits


def _unseen_rise(measure: OfLosses, level: float) -> float:
    """How far the errors that could have gone unseen would raise the figure."""
    least, greatest = measure.possible
    share = measure.unseen_share * _AREAS.get(measure.name, 1)
    return unseen_reach(share, level) * (greatest - least)


def _allowing_for_sure_errors(measure: OfLosses, limits: Limits, level: float) -> Limits:
    """The errors that count most in an area, those among the surest rows, are the least seen."""
    (least, greatest), z = measure.possible, normal_quantile(level)
    rise = _unseen_rise(measure, level) * (greatest - measure.estimate) / (greatest - least)
    arm = rise / 2 + math.hypot(z * measure.ordered.std(), rise / 2)
    return limits.holding(min(measure.estimate + arm, greatest))


def _points_within(model: LossModel, risk: float, level: float) -> list[int]:
    """How many points reach to the last whose risk is surely within `risk`, and that may be."""
    (least, greatest), curve = model.loss_range, model.curve
    shares = np.clip((curve.risk - least) / (greatest - least), 0, 1)
    low, high = wilson(shares, _effective_cases(model, shares), level)
    meets = (least + (greatest - least) * each <= risk for each in (high, low))
    return [int(np.flatnonzero(each).max(initial=-1)) + 1 for each in meets]


def _effective_cases(model: LossModel, shares: Floats) -> Floats:
    """At each point, as in `wilson_with_percentile`. Clusters keep one design effect throughout."""
    (least, greatest), ranking = model.loss_range, model.ranking
    losses, weights = (model.losses - least) / (greatest - least), ranking.case_weights()
    ends = np.flatnonzero(np.r_[ranking.scores[1:] != ranking.scores[:-1], True])
    plain, by_loss, by_square = (np.cumsum(weights**2 * losses**k)[ends] for k in range(3))
    squared = np.cumsum(weights)[ends] ** 2
    variances = np.maximum(by_square - 2 * shares * by_loss + shares**2 * plain, 0) / squared
    if ranking.is_clustered and variances[-1] > 0:
        resampled = model.distributions["mean_loss"].var() / (greatest - least) ** 2
        variances *= max(resampled / variances[-1], 1)
    unseen = np.maximum(plain / squared, model.unseen_share())
    return np.maximum((shares * (1 - shares) + unseen) / (variances + unseen**2), 1)


def _coverages(model: LossModel, sure: int, possible: int, level: float) -> tuple[float, float]:
    """Beside a large tie, a limit is the share of the rows above it, which has its own error."""
    coverages = np.r_[0, model.curve.coverage, 1]
    cases = 1 / model.unseen_share()
    low = float(wilson(coverages[sure], cases, level)[0])
    high = float(wilson(coverages[possible], cases, level)[1])
    is_before_tie = coverages[sure + 1] - coverages[sure] > coverages[sure] - low
    is_after_tie = (
        coverages[possible] - coverages[max(possible - 1, 0)] > high - coverages[possible]
    )
    return (
        low if is_before_tie else coverages[sure],
        high if is_after_tie else min(high, coverages[possible + 1]),
    )

"""The intervals of `method="auto"` for a paired difference: the percentile one, made safe."""

import math

import numpy as np

from grayzone._proportions import normal_quantile
from grayzone._types import Floats
from grayzone.inference import _automatic as automatic
from grayzone.inference._added import Added, AddedOfRanks
from grayzone.inference._difference import Difference
from grayzone.inference._limits import Limits
from grayzone.inference._measures import Area, OfBand, OfModel
from grayzone.inference._quantiles import percentile
from grayzone.inference._score import student_stretch, unseen_reach
from grayzone.stats._ratios import CLASSES, Share

# These two are about the least that hold on the coverage grid.
_OF_A_UNIT = 0.6
"""The part of an unseen unit that counts, once the resamples show some disagreement."""
RANK_DISAGREEMENTS = 2.0
"""How many typical disagreements in rank an unseen unit is allowed."""


def has_no_percentile(measure: Difference) -> bool:
    return not (math.isfinite(measure.estimate) and len(measure.ordered))


def between_extremes(measure: Difference, level: float) -> Limits:
    """The widest gaps between the two models' own intervals."""
    a, b = _separate_limits(measure, level)
    return Limits(a.low - b.high, a.high - b.low, "extremes").reaching(percentile(measure, level))


def of_two_rules(measure: Difference, level: float) -> Limits:
    """Bands that are chosen again already spread the resamples widely, so only a floor is set."""
    return _around(measure, *np.maximum(*_arms_and_margin(measure, level)))


def of_one_rule(measure: Difference, level: float) -> Limits:
    limits, optimism = (
        of_two_rules(measure, level),
        measure.first.optimism - measure.second.optimism,
    )
    return limits.reaching(limits.shifted(-optimism, measure.possible))


def of_fixed_bands(measure: Difference, level: float) -> Limits:
    arms, margin = _arms_and_margin(measure, level)
    shares = measure.first.statistic.shares if isinstance(measure.first, OfBand) else CLASSES
    sizes = [each.model.cells.kish_size(share) for each in measure.parts for share in shares]
    units = np.nanmin(sizes)
    limits = _around(measure, *np.hypot(arms * student_stretch(units, level), margin))
    if isinstance(measure.first, AddedOfRanks) and isinstance(measure.second, AddedOfRanks):
        bias = measure.first.bias - measure.second.bias
        limits = limits.reaching(limits.shifted(-bias, measure.possible))
    if measure.ranking.of_cases.weights is not None:
        # Heavy rows can make one model far less certain than the other, and so the difference.
        a, b = _separate_limits(measure, level)
        for gap in filter(math.isfinite, (a.low - b.low, a.high - b.high)):
            limits = limits.holding(gap)
    return limits


def _arms_and_margin(measure: Difference, level: float) -> tuple[Floats, float]:
    """How far the percentile limits lie from the estimate, and the margin for what went unseen."""
    found = percentile(measure, level)
    if (plain := measure.without_confidence) is not None:
        found = percentile(plain, level).reaching(found)
    margin = max(_unseen_margin(each, level, found.has_width) for each in measure.parts)
    if found.has_width and all(map(_follows_ranks, measure.parts)):
        margin *= min(RANK_DISAGREEMENTS * measure.rank_disagreement, 1)
    if not found.has_width:
        margin = max(margin, measure.reach_of_reversals(level))
    return np.maximum([measure.estimate - found.low, found.high - measure.estimate], 0), margin


def _follows_ranks(measure: OfModel) -> bool:
    """Whether a case that the scores rank nearly alike moves both values nearly alike."""
    if isinstance(measure, AddedOfRanks):  # on a scale of levels, it can change a whole level
        return not measure.model.observed.has_few_scores
    return isinstance(measure, Area)


def _around(measure: Difference, below: float, above: float) -> Limits:
    return Limits(-below, above, "widened-percentile").shifted(measure.estimate, measure.possible)


def _separate_limits(measure: Difference, level: float) -> list[Limits]:
    return [automatic.untuned_limits(each, level) for each in measure.parts]


def _unseen_margin(measure: OfModel, level: float, ever_disagree: bool) -> float:
    """How far disagreements that went unseen could move the statistic.

    A row of any zone may be the one that a model puts in another. Whole clusters are allowed for
    where the resamples cannot show their part.
    """

    def margin(share: Share) -> float:
        heaviest = np.repeat(cells.unseen_rows.reshape(2, 3).max(axis=1), 3)
        unit = float(np.nanmax(share.unit_shares(cells.weights) * heaviest))
        if isinstance(measure, Area) or not ever_disagree:
            unit = max(unit, cells.unseen_cluster_share(share))
        return unseen_reach(_OF_A_UNIT * unit if ever_disagree else unit, level)

    cells = measure.model.cells
    if isinstance(measure, Added):
        reach = normal_quantile(level) ** 2 * max(measure.margins)
        return _OF_A_UNIT * reach if ever_disagree else reach
    if not isinstance(measure, OfBand):
        return max(map(margin, CLASSES))
    share, divisor = measure.statistic.share, measure.statistic.divided_by
    if divisor is None:
        return margin(share)
    bottom = divisor.of(cells.weights)
    return max(margin(share) / bottom, measure.estimate / (1 + bottom / margin(divisor)))

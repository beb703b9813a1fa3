"""The intervals that `method="auto"` chooses among."""

import math

import numpy as np

from grayzone._proportions import normal_quantile
from grayzone.inference._added import Added, AddedOfCells, AddedOfRanks
from grayzone.inference._limits import Limits
from grayzone.inference._losses import OfLosses
from grayzone.inference._margins import limits_of_cells, stretch_for
from grayzone.inference._measures import Area, Mean, OfBand, OfModel
from grayzone.inference._quantiles import percentile
from grayzone.inference._score import Precision, Proportion, mean_limits, statistic_limits
from grayzone.stats._ratios import CLASSES, EVERYONE, Share


def score(measure: OfBand, level: float) -> Limits:
    return statistic_limits(measure.statistic, measure.model.cells, level)


def score_less_optimism(measure: OfBand, level: float) -> Limits:
    """Limits for the band in the result. The correction is noisy, so both intervals count."""
    model, statistic = measure.model, measure.statistic
    corrected = list(map(model.less_optimism, statistic.shares))
    low, high, _ = statistic_limits(statistic, model.cells, level, corrected)
    return Limits(low, high, "mover+optimism" if statistic.divided_by else "wilson+optimism")


def area(measure: Area, level: float) -> Limits:
    return mean_limits(measure.estimate, measure.variance, CLASSES, measure.model.cells, level)


def mean(measure: Mean, level: float) -> Limits:
    everyone = [Share(EVERYONE, EVERYONE)]
    return mean_limits(measure.estimate, measure.variance, everyone, measure.cells, level)


def untuned_limits(measure: OfModel, level: float) -> Limits:
    """The limits of one model's statistic, with no correction for optimism."""
    match measure:
        case OfBand():
            return score(measure, level)
        case Area():
            return area(measure, level)
        case AddedOfCells():
            return limits_of_cells(measure.of, measure.cells, measure.possible, level)
        case AddedOfRanks():
            return wilson_with_percentile(measure, level)
        case Added():
            return _percentile_with_unseen(measure, level)
    raise NotImplementedError(f"no interval is set for {measure.label}")


def added_less_optimism(measure: Added, level: float) -> Limits:
    limits = untuned_limits(measure, level)
    corrected = limits.shifted(-measure.optimism, measure.possible)
    return limits.reaching(corrected, f"{limits.method}+optimism")


def wilson_with_percentile(
    measure: AddedOfRanks | OfLosses, level: float, stretch: float = 1
) -> Limits:
    """Limits like the AUROC's, on a scale from the least possible value to the greatest.

    These statistics can move in jumps, which only the percentile interval follows.
    """
    (least, greatest), found = measure.possible, percentile(measure, level)
    span = greatest - least
    value = min(max((measure.estimate - least) / span, 0), 1)
    variance = float(np.var(measure.ordered * stretch / span)) if len(measure.ordered) else 0.0
    unit = measure.unseen_share
    precision = Precision(max((value * (1 - value) + unit) / (variance + unit**2), 1), unit)
    low, high, _ = Proportion(value, precision, precision).limits(level)
    wilson = Limits(least + span * low, least + span * high, "wilson+percentile")
    return wilson.reaching(wilson.shifted(-measure.bias, measure.possible)).reaching(found)


def _percentile_with_unseen(measure: Added, level: float) -> Limits:
    found, value = percentile(measure, level), measure.estimate
    if measure.is_tuned and len(measure.gains):  # a rule can hold the resampled values still
        high, low = (
            value
            + measure.optimism
            - np.quantile(measure.gains, [(1 - level) / 2, (1 + level) / 2])
        )
        found = found.reaching(Limits(low, high, found.method))
    if not math.isfinite(found.low + found.high + value):
        return found
    stretch = stretch_for(measure.cells, level)
    arms = max(value - found.low, 0) * stretch, max(found.high - value, 0) * stretch
    below, above = measure.margins.arms(*arms, normal_quantile(level))
    return Limits(-below, above, "percentile+unseen").shifted(value, measure.possible)

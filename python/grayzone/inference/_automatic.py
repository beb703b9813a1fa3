"""The intervals that `method="auto"` chooses among."""

from grayzone._band import Band
from grayzone.inference._limits import Limits
from grayzone.inference._measures import Area, Mean, OfBand
from grayzone.inference._score import mean_limits, statistic_limits
from grayzone.stats._ratios import CLASSES, EVERYONE, Share


def score(measure: OfBand, level: float) -> Limits:
    return statistic_limits(measure.statistic, measure.model.cells, level)


def score_less_optimism(measure: OfBand, level: float) -> Limits:
    """For the band in the result. The correction is noisy itself, so both intervals count."""
    model, statistic = measure.model, measure.statistic
    corrected = list(map(model.less_optimism, statistic.shares))
    low, high, _ = statistic_limits(statistic, model.cells, level, corrected)
    return Limits(low, high, "mover+optimism" if statistic.divided_by else "wilson+optimism")


def area(measure: Area, level: float) -> Limits:
    variance = measure.ranking.variance(measure.influence())
    return mean_limits(measure.estimate, variance, CLASSES, measure.model.cells, level)


def mean(measure: Mean, level: float) -> Limits:
    cells = measure.ranking.cells(Band(0, 0))  # any band will do, as only the whole is asked about
    variance = measure.ranking.variance(measure.influence() / cells.weights.sum())
    return mean_limits(measure.estimate, variance, [Share(EVERYONE, EVERYONE)], cells, level)

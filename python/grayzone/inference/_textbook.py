"""The textbook intervals: `evaluate`'s defaults, and the named methods' stand-ins."""

import math

from grayzone._proportions import clopper_pearson, koopman, normal_quantile, wilson
from grayzone._types import Floats
from grayzone.inference._cells import Cells
from grayzone.inference._limits import NO_LIMITS, Limits
from grayzone.inference._score import proportion_in
from grayzone.stats._ratios import CLASSES, Ratio, ShareAtPrevalence

EXACT = "clopper-pearson"
PROPORTION_METHODS = {"wilson": wilson, EXACT: clopper_pearson}


def textbook_limits(
    statistic: Ratio, cells: Cells, method: str, level: float, around: Floats | None = None
) -> Limits:
    """With `around`, the value comes from those cells, and the precision still from `cells`."""
    weights = cells.weights if around is None else around
    if math.isnan(statistic.of(weights)):
        return NO_LIMITS
    share, other, formula = statistic.share, statistic.divided_by, PROPORTION_METHODS[method]
    value, cases = share.of(weights), cells.effective_cases(share)
    if not cases:
        return NO_LIMITS
    if isinstance(share, ShareAtPrevalence):  # a case of the rarer class can count for a lot
        _, below, above = proportion_in(share, cells)
        low, high = formula(value, below.cases, level)[0], formula(value, above.cases, level)[1]
        return Limits(float(low), float(high), method)
    if other is None:
        low, high = formula(value, cases, level)
        return Limits(float(low), float(high), method)
    shares = value, other.of(weights)
    return Limits(*koopman(shares, (cases, cells.effective_cases(other)), level), "koopman")


def normal_limits(
    value: float, error: float, level: float, possible: tuple[float, float], method: str
) -> Limits:
    margin = normal_quantile(level) * error
    return Limits(max(value - margin, possible[0]), min(value + margin, possible[1]), method)


def independent_pairs(cells: Cells) -> float:
    """How many pairs of a negative and a positive can be made that share no case."""
    return min(cells.effective_cases(each) for each in CLASSES)


def auroc_bound(area: float, cells: Cells, level: float) -> Limits:
    """Disjoint pairs are Bernoulli trials, and all the pairs together tell at least as much."""
    if math.isnan(area):
        return NO_LIMITS
    low, high = clopper_pearson(area, independent_pairs(cells), level)
    return Limits(float(low), float(high), EXACT)


def difference_bound(difference: float, cases: float, level: float) -> Limits:
    """Where every case gave the same difference, a share this large might still give another."""
    unseen = float(clopper_pearson(0.0, cases, level)[1])
    low, high = difference - unseen * (1 + difference), difference + unseen * (1 - difference)
    return Limits(low, high, EXACT)

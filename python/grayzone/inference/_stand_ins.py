"""What stands in for a percentile, basic or BCa interval where resampling shows too little."""

import numpy as np

from grayzone._proportions import normal_quantile
from grayzone.inference import _textbook as textbook
from grayzone.inference._added import Added
from grayzone.inference._difference import Difference
from grayzone.inference._limits import NO_LIMITS, ROUNDING, Limits
from grayzone.inference._measures import Area, OfBand

METHODS = textbook.EXACT, "koopman", "normal", "unseen"


def exact(measure: OfBand, level: float) -> Limits:
    return textbook.textbook_limits(measure.statistic, measure.model.cells, textbook.EXACT, level)


def wilson_out_of_bag(measure: OfBand, level: float) -> Limits:
    cells, pooled = measure.model.cells, measure.model.pooled_out_of_bag
    return textbook.textbook_limits(measure.statistic, cells, "wilson", level, around=pooled)


def area(measure: Area, level: float) -> Limits:
    return textbook.auroc_bound(measure.estimate, measure.model.cells, level)


def held(measure: Added, level: float) -> Limits:
    error = float(measure.gains.std())
    return textbook.normal_limits(measure.estimate, error, level, measure.possible, "normal")


def unseen(measure: Added | Difference, level: float) -> Limits:
    """How far unseen cases could move an added statistic that no resample moves."""
    squared = normal_quantile(level) ** 2
    if isinstance(measure, Added):
        drop, rise = (squared * each for each in measure.margins)
    else:
        margins = [each.margins for each in measure.parts if isinstance(each, Added)]
        drop = rise = max(squared * np.max(margins), measure.reach_of_reversals(level))
    return Limits(-drop, rise, "unseen").shifted(measure.estimate, measure.possible)


def difference(measure: Difference, level: float) -> Limits:
    """Limits for the difference of the two bands as they are, however they were chosen."""
    error, first = measure.error_with_bands_fixed, measure.first
    if error > ROUNDING:
        return textbook.normal_limits(measure.estimate, error, level, measure.possible, "normal")
    if not isinstance(first, OfBand):
        cases = textbook.independent_pairs(first.model.cells)
    elif first.statistic.divided_by:
        return NO_LIMITS
    else:
        models = first.model, measure.second.model
        cases = min(model.cells.effective_cases(first.statistic.share) for model in models)
    return textbook.difference_bound(measure.estimate, cases, level)

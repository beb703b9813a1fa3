"""What stands in for a percentile, basic or BCa interval where resampling shows too little."""

import numpy as np

from grayzone.inference import _formulas as formulas
from grayzone.inference._limits import NO_LIMITS, ROUNDING, Limits
from grayzone.inference._measures import Area, Difference, OfBand

METHODS = formulas.EXACT, "koopman", "normal"


def exact(measure: OfBand, level: float) -> Limits:
    return formulas.limits_by_formula(measure.statistic, measure.model.cells, formulas.EXACT, level)


def wilson_out_of_bag(measure: OfBand, level: float) -> Limits:
    cells, pooled = measure.model.cells, measure.model.pooled_out_of_bag
    return formulas.limits_by_formula(measure.statistic, cells, "wilson", level, around=pooled)


def area(measure: Area, level: float) -> Limits:
    return formulas.auroc_bound(measure.estimate, measure.model.cells, level)


def difference(measure: Difference, level: float) -> Limits:
    """For the two bands as they are, however they were chosen."""
    error, first = np.sqrt(np.sum(np.square(measure.influence()))), measure.first
    if error > ROUNDING:
        return formulas.normal_limits(measure.estimate, error, level, measure.possible, "normal")
    if isinstance(first, Area):
        cases = formulas.independent_pairs(first.model.cells)
    elif first.statistic.divided_by:
        return NO_LIMITS
    else:
        models = first.model, measure.second.model
        cases = min(model.cells.effective_cases(first.statistic.share) for model in models)
    return formulas.difference_bound(measure.estimate, cases, level)

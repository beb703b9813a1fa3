"""What stands in for a percentile, basic or BCa interval where resampling shows too little."""

import numpy as np

from grayzone._proportions import normal_quantile
from grayzone.inference import _formulas as formulas
from grayzone.inference._added import Added
from grayzone.inference._difference import Difference
from grayzone.inference._limits import NO_LIMITS, ROUNDING, Limits
from grayzone.inference._measures import Area, OfBand

METHODS = formulas.EXACT, "koopman", "normal", "unseen"


def exact(measure: OfBand, level: float) -> Limits:
    return formulas.limits_by_formula(measure.statistic, measure.model.cells, formulas.EXACT, level)


def wilson_out_of_bag(measure: OfBand, level: float) -> Limits:
    cells, pooled = measure.model.cells, measure.model.pooled_out_of_bag
    return formulas.limits_by_formula(measure.statistic, cells, "wilson", level, around=pooled)


def area(measure: Area, level: float) -> Limits:
    return formulas.auroc_bound(measure.estimate, measure.model.cells, level)


def unseen(measure: Added | Difference, level: float) -> Limits:
    """How far unseen cases could move an added statistic that no resample moves."""
    parts = measure.parts if isinstance(measure, Difference) else [measure]
    margins = [each.margins for each in parts if isinstance(each, Added)]
    drop, rise = margins[0] if len(margins) == 1 else [np.max(margins)] * 2
    reach = normal_quantile(level) ** 2
    return Limits(-reach * drop, reach * rise, "unseen").shifted(measure.estimate, measure.possible)


def difference(measure: Difference, level: float) -> Limits:
    """Limits for the difference of the two bands as they are, however they were chosen."""
    error, first = measure.error_with_bands_fixed, measure.first
    if error > ROUNDING:
        return formulas.normal_limits(measure.estimate, error, level, measure.possible, "normal")
    if not isinstance(first, OfBand):
        cases = formulas.independent_pairs(first.model.cells)
    elif first.statistic.divided_by:
        return NO_LIMITS
    else:
        models = first.model, measure.second.model
        cases = min(model.cells.effective_cases(first.statistic.share) for model in models)
    return formulas.difference_bound(measure.estimate, cases, level)

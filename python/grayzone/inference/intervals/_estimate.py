"""From a fit to its `Estimate`: the limits by the method that was asked for, and any P value."""

import math
from collections.abc import Callable, Collection
from functools import cache, partial

from grayzone._proportions import normal_quantile
from grayzone.inference._note import Note
from grayzone.inference._printing import least_p_value
from grayzone.inference._results import Estimate
from grayzone.inference.fits._difference import Difference
from grayzone.inference.fits._fit import Fit
from grayzone.inference.fits._groups import GroupDifference
from grayzone.inference.fits._of_cells import Proportion
from grayzone.inference.intervals._classical import CLASSICAL
from grayzone.inference.intervals._formulas import Limits
from grayzone.inference.intervals._row import Row
from grayzone.inference.intervals._table import TABLE, WITHHELD, limits_by
from grayzone.inference.intervals._textbook import TEXTBOOK

_LEAST_Z, _MOST_Z = 1e-3, 7.5
"""Beyond the second, a confidence level is too near 1 for a float."""


def estimate_of(name: str, fit: Fit, row: Row, level: float) -> Estimate:
    low, high = limits_by(row, fit, level)
    numerator, denominator = fit.counts or (None, None)
    is_counted = isinstance(fit, Proportion) and fit.is_plain and not (fit.is_tuned or fit.is_fixed)
    return Estimate(
        label=fit.label,
        estimate=fit.estimate,
        low=low,
        high=high,
        method=row.name,
        p_value=p_value_by(row, fit, level) if isinstance(fit, Difference) else None,
        reason=reason_of(row, name),
        apparent=fit.apparent if fit.is_tuned else None,
        numerator=numerator,
        denominator=denominator,
        _digits=fit.digits,
        _cases=fit.rows if isinstance(fit, Proportion) and is_counted else None,
    )


def reason_of(row: Row, name: str) -> str | None:
    """Why the row withholds this statistic's interval, if it does."""
    return row.note_code and Note(row.note_code, statistics=(name,)).text()


def rows_named(names: Collection[str], method: str) -> list[Row]:
    """The rows that gave intervals of these names, when this method was asked for."""
    asked = CLASSICAL.values() if method in CLASSICAL else TEXTBOOK.get(method, ())
    rows = {row.name: row for row in (*TABLE, *asked)}
    return [
        rows[name] for name in rows if name in names and name not in ("none", "fixed", WITHHELD)
    ]


def p_value_by(row: Row, fit: Difference | GroupDifference, level: float) -> float:
    if row.test:
        return row.test(fit)
    found = _by_inverting(partial(limits_by, row, fit), level)
    if row.is_resampled and isinstance(fit, Difference):
        return max(found, least_p_value(len(fit.distribution)))
    return found


def _by_inverting(limits_at: Callable[[float], Limits], level: float) -> float:
    """The least 1 - level at which the interval leaves out 0."""
    from scipy.optimize import brentq

    @cache
    def clearance(z: float) -> float:
        """Above 0 just where the interval of this many standard errors leaves out 0."""
        low, high = limits_at(math.erf(z / math.sqrt(2)))
        return min(max(low, -high, -1e300), 1e300) or -1e-300

    if math.isnan(clearance(asked := normal_quantile(level))):
        return math.nan
    # Starting from the level that was asked for makes the two agree there, whatever the rounding.
    start, end = (
        (asked, max(asked, _MOST_Z)) if clearance(asked) > 0 else (min(_LEAST_Z, asked), asked)
    )
    if not clearance(start) > 0:
        return 1.0
    z = end if clearance(end) > 0 else brentq(clearance, start, end, xtol=1e-5)
    return math.erfc(z / math.sqrt(2))

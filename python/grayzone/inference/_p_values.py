"""The P value that goes with an interval: the least 1 - level at which it leaves out 0."""

import math
from collections.abc import Callable
from functools import cache

from grayzone._proportions import normal_quantile
from grayzone.inference._limits import Limits

_LEAST_Z = 1e-3


def least_p_value(resamples: int) -> float:
    """Resamples cannot show a smaller one."""
    return 2 / (resamples + 1)


def p_value(limits_at: Callable[[float], Limits], level: float, resamples: int) -> float:
    from scipy.optimize import brentq

    @cache
    def clearance(z: float) -> float:
        """Above 0 just where the interval of this many standard errors leaves out 0."""
        low, high, _ = limits_at(math.erf(z / math.sqrt(2)))
        return min(max(low, -high, -1e300), 1e300) or -1e-300

    least, asked = least_p_value(resamples), normal_quantile(level)
    if math.isnan(clearance(asked)):
        return math.nan
    # Starting from the level that was asked for makes the two agree there, whatever the rounding.
    if clearance(asked) > 0:
        start, end = asked, max(asked, normal_quantile(1 - least))
        if clearance(end) > 0:
            return least
    else:
        start, end = min(_LEAST_Z, asked), asked
        if not clearance(start) > 0:
            return 1.0
    return max(math.erfc(brentq(clearance, start, end, xtol=1e-4) / math.sqrt(2)), least)

"""Score intervals at an effective size, which `method="auto"` builds on.

A variance that is estimated from the sample is smallest just when the sample is lucky: no heavy row
or large cluster among the errors. So the size here allows for such a unit that went unseen. For
plain rows it is the number of rows, and the interval is Wilson's.
"""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grayzone._proportions import normal_quantile
from grayzone.inference._cells import Cells
from grayzone.inference._limits import NO_LIMITS, Limits
from grayzone.stats._ratios import Ratio, Share

_MOST_CASES = 1e19
FEW_EVENTS = 3.5
"""Below this count Wilson's near limit is too tight (Brown, Cai and DasGupta, 2001)."""
OF_A_CLUSTER = 0.5
"""An unseen cluster counts for less than an unseen row, as its rows would seldom all be errors."""


class Precision(NamedTuple):
    """What one limit of a proportion rests on."""

    cases: float
    """The effective size."""
    unit: float
    """The share of the largest unit that could have gone unseen."""


class Proportion(NamedTuple):
    value: float
    below: Precision
    above: Precision

    def limits(self, level: float) -> Limits:
        low, is_low_modified = _lower_limit(self.value, self.below, level)
        rest, is_high_modified = _lower_limit(1 - self.value, self.above, level)
        method = "modified-wilson" if is_low_modified or is_high_modified else "wilson"
        return Limits(low, max(1 - rest, self.value), method)


def proportion_in(share: Share, cells: Cells) -> Proportion:
    value, variance = share.of(cells.weights), cells.variance(share.gradient(cells.weights))
    if cells.has_whole_clusters(share):  # each is then one case, and their sizes give the variance
        variance = max(variance, value * (1 - value) / cells.kish_size(share))
    return Proportion(float(value), *_precisions(value, variance, share, cells))


def statistic_limits(
    statistic: Ratio, cells: Cells, level: float, *others: Sequence[float]
) -> Limits:
    """Each of `others` is other values for the statistic's shares, whose interval is included."""
    if math.isnan(statistic.of(cells.weights)):
        return NO_LIMITS
    own = [proportion_in(share, cells) for share in statistic.shares]
    moved = [[p._replace(value=v) for p, v in zip(own, values, strict=True)] for values in others]
    if statistic.divided_by is None:
        found = [share.limits(level) for (share,) in (own, *moved)]
    else:
        # The two shares have no row in common, but clusters tie them. That is allowed to widen.
        correlation = min(cells.correlation(*statistic.shares), 0.0)
        found = [_ratio_limits(top, bottom, correlation, level) for top, bottom in (own, *moved)]
    return Limits(
        min(each.low for each in found), max(each.high for each in found), found[0].method
    )


def mean_limits(
    value: float, variance: float, wholes: Iterable[Share], cells: Cells, level: float
) -> Limits:
    """Limits for a mean of terms from 0 to 1. A unit can move it by its share of a whole."""
    if math.isnan(value):
        return NO_LIMITS
    least = weakest(_precisions(value, variance, whole, cells)[0] for whole in wholes)
    return Proportion(float(value), least, least).limits(level)


def weakest(precisions: Iterable[Precision]) -> Precision:
    cases, units = zip(*precisions, strict=True)
    return Precision(min(cases), max(units))


def unseen_reach(unit: float, level: float) -> float:
    """How large a share could go unseen among units of this share: Wilson's limit for no events."""
    reach = normal_quantile(level) ** 2 * unit
    return reach / (1 + reach)


def student_stretch(units: float, level: float) -> float:
    """Student's quantile over the normal one, as resamples of few units spread too little."""
    from scipy.special import stdtrit

    return float(-stdtrit(units, (1 - level) / 2)) / normal_quantile(level)


def _precisions(value: float, variance: float, share: Share, cells: Cells) -> list[Precision]:
    """What the lower limit rests on, and what the upper one does."""
    spread = value * (1 - value)
    cluster, unsteadiness = cells.unseen_cluster_share(share), cells.unsteadiness(share)

    def size(unit: float, credit: float) -> float:
        """(p(1 - p) + c) / (v + c t): from p(1 - p) / v towards 1 / t as the credit c grows."""
        return float((spread + credit) / max(variance + credit * unit, sys.float_info.min))

    # A unit that went unseen is a reason for a wider interval, and never for a narrower one.
    most = float(spread / variance) if spread > 0 and variance > 0 else _MOST_CASES
    most = min(most, size(cluster, OF_A_CLUSTER * cluster)) if cluster else most
    return [
        Precision(max(1.0, min(most, size(row, max(row, unsteadiness)))), min(max(row, cluster), 1))
        for row in cells.unseen_row_shares(share)
    ]


def _lower_limit(value: float, precision: Precision, level: float) -> tuple[float, bool]:
    """Wilson's, or with few events the one-sided exact limit if that is lower; and which it is."""
    if value <= 0:
        return 0.0, False
    cases = precision.cases
    spread = normal_quantile(level) ** 2 / cases
    margin = math.sqrt(spread * (value * (1 - value) + spread / 4))
    wilson, events = value * min(value / (value + spread / 2 + margin), 1), value * cases
    # The first errors can raise the effective size, but must not raise the limit.
    wilson = min(wilson, 1 - unseen_reach(precision.unit, level))
    if events >= FEW_EVENTS:
        return wilson, False
    from scipy.special import betaincinv

    exact = float(betaincinv(events, cases - events + 1, 1 - level))
    return (exact, True) if exact < wilson else (wilson, False)


def _ratio_limits(top: Proportion, bottom: Proportion, correlation: float, level: float) -> Limits:
    """MOVER for a ratio (Donner and Zou, 2012): Fieller's limits, from those of the two shares."""

    def lowest(a: float, a_low: float, b: float, b_high: float) -> float:
        # The lesser root r of (a - r b)**2 = da**2 + (r db)**2 - 2 r correlation da db.
        da, db = a - a_low, b_high - b
        constant, half = a_low * (a + da), a * b - correlation * da * db
        divisor = half + math.sqrt(max(half * half - constant * (b * b - db * db), 0))
        return constant / divisor if divisor > 0 else 0.0

    of_top, of_bottom = top.limits(level), bottom.limits(level)
    low = lowest(top.value, of_top.low, bottom.value, of_bottom.high)
    inverse = lowest(bottom.value, of_bottom.low, top.value, of_top.high)
    return Limits(low, 1 / inverse if inverse else math.inf, "mover")

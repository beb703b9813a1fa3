"""The percentile, basic and BCa intervals."""

import math
from statistics import NormalDist

import numpy as np

from grayzone._proportions import normal_quantile
from grayzone._types import Floats
from grayzone.inference._limits import NO_LIMITS, ROUNDING, Limits
from grayzone.inference._measures import Measure


def percentile(measure: Measure, level: float) -> Limits:
    if not len(measure.ordered):
        return NO_LIMITS
    return Limits(*_quantiles(measure.ordered, (1 - level) / 2, (1 + level) / 2), "percentile")


def basic(measure: Measure, level: float) -> Limits:
    """The percentile interval stands in beside an infinite value."""
    plain = percentile(measure, level)
    if not math.isfinite(measure.estimate + plain.low + plain.high):
        return plain
    mirrored = 2 * measure.estimate - np.array([plain.high, plain.low])
    low, high = np.clip(mirrored, *measure.possible)
    return Limits(low, high, "basic")


def bca(measure: Measure, level: float) -> Limits:
    """The percentile interval stands in with all resamples on one side, or too much skew."""
    values = measure.ordered
    tied = np.isclose(values, measure.estimate, rtol=ROUNDING, atol=0)
    below = float(np.sum(np.where(tied, 0.5, values < measure.estimate))) / max(len(values), 1)
    if not 0 < below < 1:
        return percentile(measure, level)
    normal, z = NormalDist(), normal_quantile(level)
    bias = normal.inv_cdf(below)
    acceleration = measure.acceleration
    if max(acceleration * (bias - z), acceleration * (bias + z)) >= 1:
        return percentile(measure, level)
    tails = [normal.cdf(bias + end / (1 - acceleration * end)) for end in (bias - z, bias + z)]
    return Limits(*_quantiles(values, *tails), "bca")


QUANTILE_METHODS = {"percentile": percentile, "basic": basic, "bca": bca}


def _quantiles(ordered: Floats, low: float, high: float) -> tuple[float, float]:
    """Linear, as NumPy's. Beside an infinite value, where that gives NaN, they step outwards."""
    limits = []
    for side, tail in enumerate((low, high)):
        position = tail * (len(ordered) - 1)
        ends = float(ordered[math.floor(position)]), float(ordered[math.ceil(position)])
        gap = ends[1] - ends[0]
        limits.append(ends[0] + gap * (position % 1) if math.isfinite(gap) else ends[side])
    return limits[0], limits[1]

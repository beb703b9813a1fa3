"""The percentile, basic and BCa intervals, from the quantiles of the resampled values."""

import math
from statistics import NormalDist

import numpy as np

from grayzone._proportions import normal_quantile
from grayzone._types import Floats
from grayzone.inference.fits._fit import Fit
from grayzone.inference.intervals._formulas import Limits

ROUNDING = 1e-12


def percentile(fit: Fit, level: float) -> Limits:
    return _quantiles(fit.ordered, (1 - level) / 2, (1 + level) / 2)


def basic(fit: Fit, level: float) -> Limits:
    low, high = percentile(fit, level)
    return 2 * fit.apparent - high, 2 * fit.apparent - low


def bca(fit: Fit, level: float) -> Limits:
    tails = bca_tails(fit, level)
    return _quantiles(fit.ordered, *tails) if tails else percentile(fit, level)


def bca_tails(fit: Fit, level: float) -> list[float] | None:
    """None with all the resamples on one side of the estimate, or with too much skew."""
    values = fit.ordered
    tied = np.isclose(values, fit.apparent, rtol=ROUNDING, atol=0)
    below = float(np.sum(np.where(tied, 0.5, values < fit.apparent))) / max(len(values), 1)
    if not 0 < below < 1:
        return None
    normal, z = NormalDist(), normal_quantile(level)
    bias = normal.inv_cdf(below)
    if max(fit.acceleration * (bias - z), fit.acceleration * (bias + z)) >= 1:
        return None
    return [normal.cdf(bias + end / (1 - fit.acceleration * end)) for end in (bias - z, bias + z)]


def _quantiles(ordered: Floats, low: float, high: float) -> Limits:
    """Linear, as NumPy's. Beside an infinite value, where that gives NaN, they step outwards."""
    if not len(ordered):
        return math.nan, math.nan
    limits = []
    for side, tail in enumerate((low, high)):
        position = tail * (len(ordered) - 1)
        ends = float(ordered[math.floor(position)]), float(ordered[math.ceil(position)])
        gap = ends[1] - ends[0]
        limits.append(ends[0] + gap * (position % 1) if math.isfinite(gap) else ends[side])
    return limits[0], limits[1]

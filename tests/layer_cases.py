"""Bands and scores at which rounding would change a decision."""

from itertools import combinations_with_replacement

import numpy as np

import grayzone as gz

_SIZES = [5e-324, 1e-50, 0.1, 0.5, 0.5 + 1e-12, 1 / 3, 65504, 7e4, 3.4028234663852886e38, 1e39]
_SIZES += [np.finfo(float).max, np.inf]
THRESHOLDS = sorted([0.0, *_SIZES, *np.negative(_SIZES)])
BANDS = [
    gz.Band(*pair, low_is_positive=is_low)
    for is_low in (False, True)
    for pair in combinations_with_replacement(THRESHOLDS, 2)
]


def scores(dtype, *, subnormal=True):
    """A column of the values of a type that lie at each threshold and on either side of it."""
    with np.errstate(over="ignore"):
        nearest = np.array(THRESHOLDS).astype(dtype)
        values = np.r_[nearest, np.nextafter(nearest, np.inf), np.nextafter(nearest, -np.inf)]
    is_normal = (values == 0) | (np.abs(values) >= np.finfo(dtype).smallest_normal)
    return values[is_normal | subnormal, None]


def decisions(column, bands=BANDS):
    return np.concatenate([band.decide(column) for band in bands], axis=1)

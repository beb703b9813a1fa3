"""Confidence limits for a proportion. The counts need not be whole."""

from statistics import NormalDist
from typing import Any

import numpy as np

from grayzone._inputs.arrays import Floats


def normal_quantile(confidence_level: float) -> float:
    """The z of a two-sided interval."""
    return -NormalDist().inv_cdf((1 - confidence_level) / 2)


def wilson(share: Any, cases: Any, confidence_level: float) -> tuple[Floats, Floats]:
    spread = normal_quantile(confidence_level) ** 2 / np.asarray(cases, np.float64)
    centre = share + spread / 2
    margin = np.sqrt(spread * (share * (1 - share) + spread / 4))
    low, high = (centre - margin) / (1 + spread), (centre + margin) / (1 + spread)
    return np.where(share == 0, 0.0, low), np.where(share == 1, 1.0, high)

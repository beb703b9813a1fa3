"""Confidence limits for a proportion, and for a ratio of two. The counts need not be whole."""

import math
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


def clopper_pearson(share: Any, cases: Any, confidence_level: float) -> tuple[Floats, Floats]:
    from scipy.special import betainccinv, betaincinv

    tail, hits, misses = (1 - confidence_level) / 2, share * cases, (1 - share) * cases
    low, high = betaincinv(hits, misses + 1, tail), betainccinv(hits + 1, misses, tail)
    return np.where(share == 0, 0.0, low), np.where(share == 1, 1.0, high)


def koopman(
    shares: tuple[float, float], cases: tuple[float, float], confidence_level: float
) -> tuple[float, float]:
    """Score limits for the first share over the second. They allow shares of 0 and of 1."""
    (first, second), (n1, n2) = shares, cases
    limit, pooled = normal_quantile(confidence_level) ** 2, first * n1 + second * n2

    def is_rejected(ratio: float) -> bool:
        # The likeliest second share under this ratio is the lesser root of a quadratic.
        b = ratio * (n1 + second * n2) + first * n1 + n2
        root = 2 * pooled / (b + math.sqrt(max(b * b - 4 * ratio * (n1 + n2) * pooled, 0)))
        variance = ratio * root * (1 - ratio * root) / n1 + ratio**2 * root * (1 - root) / n2
        return (first - ratio * second) ** 2 > limit * variance

    def edge(inside: float, outside: float) -> float:
        for _ in range(64):
            middle = math.sqrt(inside * outside)
            inside, outside = (inside, middle) if is_rejected(middle) else (middle, outside)
        return inside

    estimate = min(max(first / second, 1e-60), 1e60) if second else 1e60
    return edge(estimate, 1e-60) if first else 0.0, edge(estimate, 1e60) if second else math.inf

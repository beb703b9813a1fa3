"""Confidence limits for a proportion, and for a ratio of two. The counts need not be whole."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from grayzone._types import Floats

_NEARLY_NORMAL = 1e9
"""Hits and misses. Above this, an expansion is more exact than SciPy's releases before 1.17."""


@lru_cache(16)
def normal_quantile(confidence_level: float) -> float:
    """The z of a two-sided interval."""
    return -NormalDist().inv_cdf((1 - confidence_level) / 2)


def wilson(share: Any, cases: Any, confidence_level: float) -> tuple[Floats, Floats]:
    return wilson_at(share, cases, normal_quantile(confidence_level))


def wilson_at(share: Any, cases: Any, z: float) -> tuple[Floats, Floats]:
    spread = z**2 / np.asarray(cases, np.float64)
    centre = share + spread / 2
    margin = np.sqrt(spread * (share * (1 - share) + spread / 4))
    low, high = (centre - margin) / (1 + spread), (centre + margin) / (1 + spread)
    return np.where(share == 0, 0.0, low), np.where(share == 1, 1.0, high)


def clopper_pearson(share: Any, cases: Any, confidence_level: float) -> tuple[Floats, Floats]:
    from scipy.special import betainc, betaincc, betainccinv, betaincinv, ndtri

    tail, hits, misses = (1 - confidence_level) / 2, share * cases, (1 - share) * cases

    def excess(a: Any, b: Any, x: Any, is_upper: bool) -> Any:
        """How far the mass beyond x is from `tail`, with the sign of x less the true limit."""
        if is_upper:
            return tail - betaincc(a, b, x)
        # betainc has a path of its own for a == b, which loses digits when they are large.
        return betainc(a, b + (a == b) * b * 2**-52, x) - tail

    def limit(a: Any, b: Any, is_upper: bool) -> Any:
        """SciPy's inverse, which can be far off for many cases; where it is, a bisection."""
        x = betainccinv(a, b, tail) if is_upper else betaincinv(a, b, tail)
        if isinstance(cases, float | int) and cases < 1e5:
            return x
        is_normal = np.minimum(a, b) > _NEARLY_NORMAL
        x = np.where(is_normal, _skewed_normal(a, b, ndtri(tail) * (-1 if is_upper else 1)), x)
        is_right = is_normal | (abs(excess(a, b, x, is_upper)) <= 1e-6 * tail)
        doubted = ~is_right & (a > 0) & (b > 0)
        if not doubted.any():
            return x
        x = np.array(x)
        a, b, given = np.asarray(a)[doubted], np.asarray(b)[doubted], x[doubted]
        below = np.zeros(len(given), np.int64)  # positive floats rise with their bits
        for bit in reversed(range(62)):
            tried = np.minimum((below + (1 << bit)).view(np.float64), 1)
            below[excess(a, b, tried, is_upper) < 0] += 1 << bit
        found = (below + is_upper).view(np.float64)  # rounded outwards
        # Near 0 and 1 there may be no float with the right mass, and SciPy's is then as good.
        is_as_good = np.abs(given - found) <= 4 * np.spacing(found) + np.finfo(float).tiny
        x[doubted] = np.where(is_as_good, given, found)
        return x

    low, high = limit(hits, misses + 1, False), limit(hits + 1, misses, True)
    return np.where(share == 0, 0.0, low), np.where(share == 1, 1.0, high)


def _skewed_normal(a: Any, b: Any, z: float) -> Any:
    """Cornish and Fisher's quantile of a beta distribution."""
    mean, total = a / (a + b), a + b + 1
    return (
        mean + z * np.sqrt(mean * (1 - mean) / total) + (z * z - 1) * (1 - 2 * mean) / (3 * total)
    )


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

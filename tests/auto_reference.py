"""The formulas of `method="auto"` as docs/intervals.md gives them, solved the slow way."""

import numpy as np
import pytest
from scipy import optimize, stats

import grayzone as gz

BAND = gz.Band(0.2, 1.0)
LEVEL = 0.9
Z = stats.norm.ppf(0.95)
OPTIONS = {"confidence_level": LEVEL, "num_bootstrap": 300, "rng": 0}


def limits(estimate):
    return estimate.low, estimate.high


def lower_limit(p, n, level):
    if p == 0:
        return 0
    z = stats.norm.ppf((1 + level) / 2)
    wilson = optimize.brentq(lambda x: (p - x) ** 2 - z**2 * x * (1 - x) / n, 0, p * (1 - 1e-12))
    return min(wilson, stats.beta.ppf(1 - level, p * n, n - p * n + 1)) if p * n < 3.5 else wilson


def score(p, n, n_above=None, level=LEVEL):
    return lower_limit(p, n, level), 1 - lower_limit(1 - p, n_above or n, level)


def size(p, variance, unit, credit):
    return min((p * (1 - p) + credit) / (variance + credit * unit), p * (1 - p) / variance)


def mover(a, a_limits, b, b_limits, correlation=0):
    def excess(r, da, db):
        return (a - r * b) ** 2 - da**2 - (r * db) ** 2 + 2 * r * correlation * da * db

    return (
        optimize.brentq(excess, 0, a / b, (a - a_limits[0], b_limits[1] - b)),
        optimize.brentq(excess, a / b, 1e4, (a_limits[1] - a, b - b_limits[0])),
    )


def placements(y, s, w):
    """The AUROC, and how each row's weight moves it."""
    wins = np.sign(s[y == 1, None] - s[y == 0]) / 2 + 0.5
    pos, neg = w[y == 1] / w[y == 1].sum(), w[y == 0] / w[y == 0].sum()
    area, influence = pos @ wins @ neg, np.zeros(len(y))
    influence[y == 1], influence[y == 0] = pos * (wins @ neg - area), neg * (pos @ wins - area)
    return area, influence


def in_clusters(seed=0):
    rng = np.random.default_rng(seed)
    ids = np.repeat(np.arange(40), rng.integers(1, 12, 40))
    y = (rng.random(len(ids)) < 0.4).astype(int)
    return y, rng.normal(size=40)[ids] + rng.normal(size=len(ids)) / 2 + 1.2 * y, ids


def percentiles(estimate):
    return tuple(np.nanquantile(estimate.distribution, [0.05, 0.95]))


def unseen(unit):
    return Z**2 * unit / (1 + Z**2 * unit)


def widened(estimate, units, margin):
    arms = np.abs(np.array(percentiles(estimate)) - estimate.estimate)
    below, above = np.hypot(arms * stats.t.ppf(0.95, units) / Z, margin)
    return pytest.approx((estimate.estimate - below, estimate.estimate + above))

"""The logistic regression of outcomes on the logits of their predictions.

Far from 0, logits make the likelihood too flat for Newton's method alone. So each coefficient is
the root of a falling function of one variable, which bisection can always find.
"""

import math
from collections.abc import Callable

import numpy as np

from grayzone._types import Array, Floats


def recalibration(outcomes: Array, probabilities: Array, weights: Floats) -> tuple[float, ...]:
    """Intercept, slope, and the intercept at slope 1. NaN where no finite fit exists.

    The rows must have weight, and probabilities strictly between 0 and 1.
    """
    from scipy.special import logit

    logits, labels = logit(probabilities.astype(np.float64)), outcomes.astype(np.float64)
    hits, misses = logits[outcomes == 1], logits[outcomes == 0]
    if not (hits.size and misses.size):
        return np.nan, np.nan, np.nan
    # A steep fit turns where the outcomes overlap, so logits measured from there keep their digits.
    centre = float(max(hits.min(), misses.min()) + min(hits.max(), misses.max())) / 2
    logits, weights = logits - centre, weights / weights.max()

    def best_intercept(slope: float, start: float) -> float:
        def score(intercept: float) -> tuple[float, float]:
            whole, rest, variances = _residuals(intercept + slope * logits, labels, weights)
            return float(whole.sum() + rest.sum()), float(variances.sum())

        return _root(score, start)

    at_centre = best_intercept(1.0, centre)
    in_the_large = at_centre - centre
    if hits.min() >= misses.max() or misses.min() >= hits.max():
        return np.nan, np.nan, in_the_large
    latest, pivot = 1.0, 0.0

    def slope_score(slope: float) -> tuple[float, float]:
        """At the best intercept for this slope, which moves as the line turns about `pivot`."""
        nonlocal at_centre, latest, pivot
        at_centre = best_intercept(slope, at_centre - (slope - latest) * pivot)
        whole, rest, variances = _residuals(at_centre + slope * logits, labels, weights)
        latest, pivot = slope, float(variances @ logits / (variances.sum() or 1))
        arms = logits - pivot
        return float(whole @ arms + rest @ arms), float(variances @ arms**2)

    slope = _root(slope_score, 1.0)
    return at_centre - (slope - latest) * pivot - slope * centre, slope, in_the_large


def _residuals(fitted: Floats, labels: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Weighted residuals of fitted logits, in two parts so that 1 - p never rounds; variances."""
    odds = np.exp(-np.abs(fitted))
    likelier = 1 / (1 + odds)
    rest = weights * odds * likelier
    return weights * (labels - ~np.signbit(fitted)), np.copysign(rest, fitted), rest * likelier


def _root(falling: Callable[[float], tuple[float, float]], x: float) -> float:
    """Where a function crosses 0. It returns its value, and how steeply it falls.

    Newton's steps are taken while they shrink fast. Otherwise the root is bracketed and bisected.
    """
    low, high, step, reach = -math.inf, math.inf, 4.0, 1.0
    for _ in range(1000):
        value, steepness = falling(x)
        if value == 0:
            return x
        low, high = (x, high) if value > 0 else (low, x)
        newton = value / steepness if steepness else math.inf
        if abs(newton) <= 1e-9 or high - low <= 1e-15 * abs(x):
            return min(max(x + newton, low), high)
        if abs(newton) < abs(step) / 2 and low < x + newton < high:
            step = newton
        elif math.isfinite(high - low):
            step = (low + high) / 2 - x
        else:
            reach *= 2
            step = math.copysign(reach, value)
        x += step
    return math.nan


def standard_errors(
    outcomes: Array, probabilities: Array, weights: Floats, squares: Floats | None, fit: Floats
) -> Floats:
    """The standard errors of the three figures in `fit`, which `recalibration` gave.

    They are Wald's where `weights` count cases. With `squares`, each row's sum of squared weights,
    they are the sandwich's.
    """
    from scipy.special import logit

    logits, labels = logit(probabilities.astype(np.float64)), outcomes.astype(np.float64)

    def errors(fitted: Floats, columns: Floats) -> Floats:
        whole, rest, variances = _residuals(fitted, labels, np.ones(len(labels)))
        information = (columns * weights * variances) @ columns.T
        if not (np.isfinite(information).all() and np.linalg.det(information) > 0):
            return np.full(len(columns), np.nan)
        inverse = np.linalg.inv(information)
        if squares is None:
            return np.sqrt(np.diag(inverse))
        return np.sqrt(np.square(inverse @ columns) @ (squares * (whole + rest) ** 2))

    (intercept, slope, in_the_large), columns = fit, np.array([np.ones(len(logits)), logits])
    with np.errstate(all="ignore"):
        return np.r_[
            errors(intercept + slope * logits, columns), errors(in_the_large + logits, columns[:1])
        ]

"""The logistic regression of outcomes on the logits of their predictions."""

import numpy as np

from grayzone._inputs.arrays import Array, Floats


def recalibration(outcomes: Array, probabilities: Array, weights: Floats) -> tuple[float, ...]:
    """Intercept, slope, and the intercept at slope 1. NaN where no finite fit exists.

    The rows must have weight, and probabilities strictly between 0 and 1.
    """
    from scipy.special import logit

    logits = logit(probabilities.astype(np.float64))
    hits, misses = logits[outcomes == 1], logits[outcomes == 0]
    if not (hits.size and misses.size):
        return np.nan, np.nan, np.nan
    ones, weights = np.ones_like(logits), weights / weights.sum()
    centre = float(weights @ logits)
    (in_the_large,) = _fit(ones[None], logits - centre, outcomes, weights) - centre
    if hits.min() >= misses.max() or misses.min() >= hits.max():
        return np.nan, np.nan, float(in_the_large)
    at_centre, slope = _fit(np.stack([ones, logits - centre]), 0.0, outcomes, weights)
    return float(at_centre - slope * centre), float(slope), float(in_the_large)


def _fit(features: Floats, offset: Floats | float, outcomes: Array, weights: Floats) -> Floats:
    """Newton's method. A step that overshoots the maximum by far is halved."""
    from scipy.special import expit

    def slope_at(coefficients: Floats) -> tuple[Floats, Floats]:
        fitted = expit(coefficients @ features + offset)
        return features @ (weights * (outcomes - fitted)), fitted

    coefficients = np.zeros(len(features))
    gradient, fitted = slope_at(coefficients)
    for _ in range(200):
        curvature = (features * (weights * fitted * (1 - fitted))) @ features.T
        step = np.linalg.lstsq(curvature, gradient, rcond=None)[0]
        if np.all(np.abs(step) <= 1e-9 * (1 + np.abs(coefficients))):
            return coefficients + step if np.abs(gradient).max() < 1e-6 else coefficients * np.nan
        ascent = step @ gradient
        gradient, fitted = slope_at(coefficients + step)
        while step @ gradient < -ascent / 2:
            step, ascent = step / 2, ascent / 2
            gradient, fitted = slope_at(coefficients + step)
        coefficients = coefficients + step
    return coefficients * np.nan

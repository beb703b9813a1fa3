"""Scores from a classifier's logits, and the temperature that calibrates them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone import _core
from grayzone._inputs.arrays import as_numbers, refuse, require_rows
from grayzone._inputs.binary import as_row_weights
from grayzone._inputs.classes import (
    PASS_LOGS,
    as_classes,
    as_logits,
    as_reals,
    explaining,
    require_class_axis,
)
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import as_choice, as_number
from grayzone._types import Array, Floats

_METHODS = "softmax", "margin", "entropy", "logit"
_MOST_STEPS = 200
_MOST_FACTOR = 1e3
"""The most that one step changes the temperature by, as Newton's are wild far from the answer."""
_TOLERANCE = 1e-12


def scores_from_logits(
    logits: ArrayLike, *, method: str = "softmax", temperature: float = 1.0
) -> Floats:
    """Give each row a score that is higher where the model is surer of its top class.

    Probabilities round to exactly 1 for sure rows, which then tie. These scores rank as the exact
    values would.

    Parameters
    ----------
    logits : array_like of shape (rows, ..., classes)
        Log-probabilities will do too. An impossible class may have -inf.
    method : {"softmax", "margin", "entropy", "logit"}
        "softmax" is the log-odds of the largest probability, so its sigmoid is that probability.
        "margin" is the highest logit minus the next. "entropy" is minus the log of the entropy.
        "logit" is the highest logit.
    temperature : float
        The logits are divided by this, such as `fit_temperature` gives.

    Returns
    -------
    ndarray of float64, of shape (rows, ...)

    Examples
    --------
    >>> gz.selective.scores_from_logits([[0, 0, 1], [0, 50, 0], [60, 0, 0]]).round(2)
    array([ 0.31, 49.31, 59.31])
    """
    values, method = as_logits(logits, PASS_LOGS), as_choice("method", method, _METHODS)
    require_class_axis("logits", values.shape, least_axes=2)
    if not 1e-100 < (temperature := as_number("temperature", temperature)) < 1e100:
        raise ValueError(f"temperature = {temperature}; pass a finite number above 0, such as 1.5")
    with explaining(values):
        return _core.logit_scores(values, method, 1 / temperature).reshape(values.shape[:-1])


@pairs_rows
def fit_temperature(
    logits: ArrayLike, *, y_true: ArrayLike, weights: ArrayLike | None = None
) -> float:
    """Find the number to divide the logits by that gives the least log loss.

    Fit it on rows that the model was not trained on. It changes no row's top class.

    Parameters
    ----------
    logits : array_like of shape (..., classes), or (...)
        One value for each label is the logit of a sigmoid, for class 1.
    y_true : array_like of shape (...)
        Class numbers, from 0.
    weights : array_like, optional

    Returns
    -------
    float
        Above 1 for a model that is too sure.

    Examples
    --------
    >>> round(gz.selective.fit_temperature([[0, 2]] * 4, y_true=[1, 1, 1, 0]), 4)
    1.8205
    >>> round(gz.selective.fit_temperature([2, 2, 2, 2], y_true=[1, 1, 1, 0]), 4)
    1.8205
    """
    values = as_logits(_with_class_axis(as_reals("logits", logits), y_true), PASS_LOGS)
    labels = as_classes("y_true", y_true, values.shape)
    require_rows("y_true", labels)
    given = as_row_weights(weights, labels)
    counted = np.ones(labels.size) if given is None else given / given.max()
    own = np.take_along_axis(values, labels[..., None], axis=-1)[..., 0]
    is_impossible = (own == -np.inf) & (counted.reshape(labels.shape) > 0)
    remedy = "no temperature can mend that, so give the class a finite logit or drop the row"
    refuse("y_true", labels, is_impossible, "is a class whose logit is -inf", remedy)
    if not counted.all():
        kept = counted > 0
        values, labels = values.reshape(len(kept), -1)[kept], labels.ravel()[kept]
        counted = counted[kept]

    def gap_sums(sharpness: float) -> list[float]:
        return _core.logit_gap_sums(values, labels, counted, sharpness)

    with explaining(values):
        of_labels, by_chance, _ = gap_sums(2.0**-600)  # where every possible class is as likely
    if of_labels >= by_chance * (1 - _TOLERANCE):
        raise ValueError(
            "logits are on average no higher for y_true than for the other classes, so the best "
            "temperature is infinite; check that y_true numbers the columns from 0"
        )
    if of_labels == 0:
        raise ValueError(
            "y_true is the top class in every row, so the best temperature is 0; "
            "fit it on more rows, which the model was not trained on"
        )
    return 1 / _best_sharpness(gap_sums)


def _with_class_axis(logits: Array, y_true: Any) -> Array:
    """The logit z of a sigmoid is the row [0, z] of a softmax, less any constant."""
    if logits.size != as_numbers("y_true", y_true).size:
        return logits
    if logits.size > 1 and logits.min() >= 0 and logits.max() <= 1 and np.any(logits % 1):
        raise ValueError(
            "logits holds probabilities and not logits, as every value lies from 0 to 1; pass "
            "np.log(p / (1 - p))"
        )
    column = logits[..., 0] if logits.ndim > 1 and logits.shape[-1] == 1 else logits
    return np.stack([np.minimum(-column, 0), np.minimum(column, 0)], axis=-1)


def _best_sharpness(gap_sums: Callable[[float], list[float]]) -> float:
    """Newton's method on one over the temperature, in which the log loss is convex."""
    sharpness, low, high = 1.0, 0.0, math.inf
    for _ in range(_MOST_STEPS):
        of_labels, expected, variance = gap_sums(sharpness)
        slope = of_labels - expected
        low, high = (low, sharpness) if slope > 0 else (sharpness, high)
        factor = 1 - slope / variance if variance > 0 else -math.copysign(math.inf, slope)
        if abs(factor - 1) < _TOLERANCE or low >= high * (1 - _TOLERANCE):
            return sharpness
        sharpness *= min(max(factor, 1 / _MOST_FACTOR), _MOST_FACTOR)
        if not low < sharpness < high:
            sharpness = math.sqrt(low) * math.sqrt(high)
    raise ValueError("logits are so extreme that no temperature was found; scale them nearer to 1")

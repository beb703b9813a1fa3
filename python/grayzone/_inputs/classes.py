"""Logits, probabilities and class labels, for calibration."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from grayzone._inputs.arrays import (
    as_numbers,
    contiguous,
    extremes,
    refuse,
    require_rows,
    require_same_rows,
)
from grayzone._inputs.binary import as_labels, as_row_weights
from grayzone._inputs.scalars import as_count
from grayzone._types import Array, Floats

Shape = tuple[int | None, ...]
"""None is a length that a compiled step does not know yet."""

MOST_BINS = 1_000_000
PASS_LOGS = "pass np.log(probabilities), which are logits"
_MOST_CLASSES_DECOMPOSED = 32_768
_ROWS_BEYOND_CHANCE = 4
_EXACT_SUM = 1e-6


def as_bin_count(name: str, value: Any) -> int:
    return as_count(name, value, 1, MOST_BINS)


def as_reals(name: str, values: Any) -> Array:
    """float64 values as they are, and all others as float32 unless that could round them."""
    if values is None:
        raise ValueError(f"{name} is None; pass an array")
    array = as_numbers(name, values)
    is_narrow = array.dtype.itemsize <= (4 if array.dtype.kind == "f" else 2)
    with np.errstate(over="ignore"):
        return contiguous(array, np.float32 if is_narrow else np.float64)


def as_probabilities(name: str, values: Any) -> Array:
    array = as_reals(name, values)
    least, greatest = extremes(name, array)
    if least < 0 or greatest > 1:
        remedy = "pass values from 0 to 1, after a sigmoid or softmax if these are logits"
        refuse(name, array, (array < 0) | (array > 1), "is not a probability", remedy)
    return array


def as_log_probabilities(name: str, values: Any) -> Array:
    array = as_reals(name, values)
    require_rows(name, array)
    if extremes(name, array)[1] > 0:
        refuse(name, array, array > 0, "is above 0", "pass the logs of probabilities")
    return array


def as_logits(values: Any, for_probabilities: str) -> Array:
    """Rust meets bad values as it goes: see `explaining`.

    `for_probabilities` tells a caller who has passed probabilities what to do instead.
    """
    logits = as_reals("logits", values)
    require_class_axis("logits", logits.shape)
    refuse_probabilities("logits", logits.reshape(-1, logits.shape[-1]), for_probabilities)
    return logits


def refuse_probabilities(name: str, rows: Array, remedy: str) -> None:
    if are_probabilities(rows):
        raise ValueError(
            f"{name} holds probabilities and not logits, as every row is non-negative and adds up "
            f"to 1; {remedy}"
        )


def are_probabilities(rows: Array) -> bool:
    """`look_like_probabilities` for an array. The first row settles it for nearly all logits."""
    with np.errstate(all="ignore"):
        if not (rows.size and rows[0].min() >= 0 and abs(rows[0].sum() - 1) <= _rounding(rows)):
            return False
        return bool(look_like_probabilities(np, rows, np.ones(len(rows), bool)))


def look_like_probabilities(library: Any, rows: Any, counted: Any) -> Any:
    """Whether each counted row is non-negative and adds up to 1, and some value is a fraction.

    `library` is NumPy, torch or keras.ops. A few rows of real logits can come near a sum of 1 by
    chance, so only many rows get an allowance for probabilities that were rounded.
    """
    gaps = library.abs(library.sum(rows, -1) - 1)
    are_many = library.sum(library.where(counted, 1, 0)) >= _ROWS_BEYOND_CHANCE
    add_up = (gaps <= _EXACT_SUM) | (are_many & (gaps <= _rounding(rows)))
    are_shares = add_up & library.all(rows >= 0, -1)
    have_fractions = library.any((rows > 0) & (rows < 1), -1)
    return library.all(are_shares | ~counted) & library.any(have_fractions & counted)


def _rounding(rows: Any) -> float:
    """How far from 1 a row of probabilities can add up, if they were rounded to two decimals."""
    return min(0.015 + 0.005 * rows.shape[-1], 0.25)


def require_class_axis(name: str, shape: Shape, least_axes: int = 1) -> None:
    if len(shape) < least_axes or not shape[-1] or shape[-1] < 2:
        raise ValueError(
            f"{name} has shape {shape}; pass a row for each example and a column for each of two "
            "or more classes (one sigmoid logit z is the row [0, z])"
        )


def require_decomposable(shape: Shape) -> None:
    require_class_axis("logits", shape, least_axes=2)
    if (shape[-1] or 0) > _MOST_CLASSES_DECOMPOSED:
        raise ValueError(
            f"logits has {shape[-1]:,} classes, and the decomposition's square table "
            f"allows {_MOST_CLASSES_DECOMPOSED:,}; merge rare classes"
        )


def require_usable_logits(name: str, logits: Array) -> None:
    remedy = "pass finite logits, or -inf for an impossible class"
    refuse(name, logits, ~(logits < np.inf), "has no softmax", remedy)
    highest = logits.max(axis=-1)
    refuse(name, highest, highest == -np.inf, "for every class", "leave some class possible")


@contextmanager
def explaining(logits: Array) -> Iterator[None]:
    """Give the position when Rust refuses a row, without a second pass over good input."""
    try:
        yield
    except ValueError:
        try:
            require_usable_logits("logits", logits)
        except ValueError as located:
            raise located from None
        raise


def same_shape(first: Shape, second: Shape) -> bool:
    return len(first) == len(second) and all(
        a is None or b is None or a == b for a, b in zip(first, second, strict=True)
    )


def require_label_shape(name: str, shape: Shape, predictions: Shape) -> None:
    rows = predictions[:-1]
    if not (same_shape(shape, rows) or same_shape(shape, (*rows, 1))):
        raise ValueError(
            f"{name} has shape {shape} but the predictions have shape {predictions}; "
            f"pass one class number for each example, in shape {rows}"
        )


def as_classes(name: str, values: Any, predictions: tuple[int, ...]) -> Array:
    """int64 class numbers, one for each row of the predictions."""
    if values is None:
        raise ValueError(f"{name} is None; pass a class number for each example")
    labels, classes = as_numbers(name, values), predictions[-1]
    require_label_shape(name, labels.shape, predictions)
    least, greatest = extremes(name, labels)
    if least < 0 or float(greatest) >= classes or labels.dtype.kind == "f":
        bad = (labels < 0) | (labels >= np.int64(classes)) | (labels != np.floor(labels))
        refuse(name, labels, bad, "is not a class", f"pass whole numbers from 0 to {classes - 1}")
    return contiguous(labels, np.int64).reshape(predictions[:-1])


def as_axis(axis: Any, shape: Shape) -> int:
    if not shape:
        raise ValueError("pred_log_prob is a single number; pass one for each example")
    return as_count("axis", axis, -len(shape), len(shape) - 1) % len(shape)


def as_hits(values: Any, shape: tuple[int, ...]) -> Array:
    hits = as_probabilities("hit", values)
    if hits.shape == (*shape, 1):
        return hits.reshape(shape)
    try:
        return np.broadcast_to(hits, shape)
    except ValueError:
        raise ValueError(
            f"hit has shape {hits.shape}; it must broadcast to pred_log_prob's shape, {shape}"
        ) from None


def as_forecasts(
    y_true: Any, y_prob: Any, weights: Any, name: str = "y_prob"
) -> tuple[Array, Array, Floats | None]:
    predicted = as_probabilities(name, y_prob)
    outcomes = as_labels("y_true", y_true, soft=False)
    require_same_rows(y_true=outcomes, **{name: predicted})
    require_rows("y_true", outcomes)
    return outcomes.ravel(), predicted.ravel(), as_row_weights(weights, outcomes)

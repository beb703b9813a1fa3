"""Scores, two-class labels, weights, thresholds and tables of counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from grayzone._inputs.arrays import (
    as_numbers,
    as_ordered,
    contiguous,
    describe,
    extremes,
    fits_float64,
    float_type,
    floor_to_float64,
    refuse,
    require_rows,
    require_same_rows,
)
from grayzone._inputs.direction import oriented
from grayzone._stored import former_names
from grayzone._types import Array, Floats

CELL_NAMES = "tn", "fp", "indet_neg", "fn", "tp", "indet_pos"
MOST_AT_STAKE = 1e30


@dataclass(frozen=True)
class LabelledRows:
    """Checked rows, as vectors."""

    own_scores: Array
    """Oriented, so that high means positive. They are float32 if that holds them, or float64."""
    score_type: np.dtype[Any]
    labels: Array
    """uint8 if all are 0 or 1, and otherwise float64."""
    weights: Floats | None
    shape: tuple[int, ...] = ()
    """The shape that the labels were given in."""

    @cached_property
    def scores(self) -> Floats:
        return contiguous(self.own_scores)

    @property
    def has_soft_labels(self) -> bool:
        return self.labels.dtype != np.uint8

    @property
    def are_plain(self) -> bool:
        """Whether each row is one whole case of one class."""
        return self.weights is None and not self.has_soft_labels


def as_labelled_rows(
    y_true: Any,
    y_score: Any,
    weights: Any,
    *,
    soft: bool = True,
    score_name: str = "y_score",
    may_be_empty: bool = False,
    low_is_positive: bool = False,
) -> LabelledRows:
    labels = as_labels("y_true", y_true, soft=soft)
    scores, score_type = _as_own_scores(score_name, y_score, True, low_is_positive)
    require_same_rows(y_true=labels, **{score_name: scores})
    if not may_be_empty:
        require_rows("y_true", labels)
    row_weights = as_row_weights(weights, labels, may_be_empty=may_be_empty)
    return LabelledRows(scores.ravel(), score_type, labels.ravel(), row_weights, labels.shape)


def as_scores(
    name: str, values: Any, *, ranked: bool = False, low_is_positive: bool = False
) -> tuple[Floats, np.dtype[Any]]:
    """Finite, oriented float64 scores, and the type of their thresholds.

    An infinite score becomes its type's extreme finite value. `ranked` says that the scores will be
    compared with each other, and not only with thresholds.
    """
    scores, score_type = _as_own_scores(name, values, ranked, low_is_positive)
    return contiguous(scores), score_type


def _as_own_scores(
    name: str, values: Any, ranked: bool, low_is_positive: bool
) -> tuple[Array, np.dtype[Any]]:
    array = as_numbers(name, values)
    least, greatest = extremes(name, array)
    score_type = float_type(array)
    scores = contiguous(array, np.float32) if score_type.itemsize < 8 else floor_to_float64(array)
    if not fits_float64(array):
        if ranked and len(np.unique(scores)) < len(np.unique(array)):
            raise ValueError(
                f"{name} has different values that float64 would make equal; subtract a constant "
                "from them, or convert them to float64 if they may tie"
            )
        if low_is_positive:  # rounding up is what keeps the outcome of `value <= t`
            with np.errstate(over="ignore"):
                is_rounded = scores.astype(array.dtype) < array
                scores = np.where(is_rounded, np.nextafter(scores, np.inf), scores)
    largest = float(np.finfo(score_type).max)
    if float(least) < -largest or float(greatest) > largest:
        scores = np.asarray(np.clip(scores, -largest, largest))
    return oriented(scores, low_is_positive), score_type


def as_labels(name: str, values: Any, *, soft: bool) -> Array:
    """uint8 labels, or with `soft` float64 ones if some lie strictly between 0 and 1."""
    remedy = f"code positives as 1 and negatives as 0, as `{name} == positive_value` does"
    array = as_numbers(name, values, remedy)
    _refuse_one_hot(name, array)
    if array.size == 0 or array.dtype.kind == "b":
        return array.astype(np.uint8)
    if array.min() >= 0 and array.max() <= 1:
        hard = array.astype(np.uint8)
        if array.dtype.kind != "f" or np.array_equal(hard, array):
            return hard
        if soft:
            return contiguous(array)
    allowed = (array >= 0) & (array <= 1) if soft else (array == 0) | (array == 1)
    fault = f"is not a label ({name} holds {describe(array)})"
    refuse(name, array, ~allowed, fault, remedy)
    raise ValueError(f"{name} changed while it was being read; pass a copy")


def _refuse_one_hot(name: str, labels: Array) -> None:
    """Pooled with a column of scores for each class, such labels flatter any model."""
    if labels.ndim < 2 or not 1 < labels.shape[-1] < labels.size:
        return
    with np.errstate(all="ignore"):
        sums = labels.sum(axis=-1, dtype=np.float64)
    if np.all(np.abs(sums - 1) < 1e-3):
        raise ValueError(
            f"{name} has shape {labels.shape} and is one-hot; pass the positive class's column of "
            f"the labels and of the scores, such as {name}[:, 1]. To pool all the columns, flatten "
            "both"
        )


def as_calls(name: str, values: Any, labels: Array) -> Array:
    """A vector of 0, 1 and 2, in which a test that was not done is indeterminate."""
    remedy = "pass 0 for negative, 1 for positive, 2 for indeterminate, and NaN if not done"
    array = as_numbers(name, values, remedy)
    require_same_rows(y_true=labels, **{name: array})
    calls = np.where(array != array, 2, array)
    refuse(name, array, ~np.isin(calls, (0, 1, 2)), "is not a call", remedy)
    return calls.astype(np.uint8).ravel()


def as_weights(name: str, values: Any) -> Floats:
    with np.errstate(over="ignore"):
        weights = contiguous(as_numbers(name, values))
    least, greatest = extremes(name, weights)
    if least < 0 or greatest == np.inf:
        bad = (weights < 0) | np.isinf(weights)
        refuse(name, weights, bad, "is negative or infinite", "pass finite values from 0 up")
    return weights


def as_row_weights(
    values: Any,
    labels: Array,
    *,
    may_be_empty: bool = False,
    rows_name: str = "y_true",
    name: str = "weights",
) -> Floats | None:
    if values is None:
        return None
    weights = as_weights(name, values)
    if weights.ndim == 0:
        weights = np.full(labels.shape, weights)
    require_same_rows(**{rows_name: labels, name: weights})
    with np.errstate(over="ignore"):
        total = weights.sum()
    if total == 0 and not may_be_empty:
        raise ValueError(
            f"{name} are all 0, which leaves no rows; give some row a weight above zero"
        )
    if total > 1e307:
        raise ValueError(f"weights add up to {total}, too much for float64; scale them down")
    return weights.ravel()


def as_stakes(values: Any, rows: LabelledRows) -> Floats:
    stakes = as_weights("stakes", values)
    require_same_rows(y_true=rows.labels.reshape(rows.shape), stakes=stakes)
    refuse("stakes", stakes, stakes > MOST_AT_STAKE, "is too large", "use a larger unit")
    return stakes.ravel()


def as_thresholds(name: str, values: Any) -> Array:
    """Thresholds in their own float type, or float64."""
    array = as_ordered(name, values)
    with np.errstate(over="ignore"):
        return contiguous(array, float_type(array))


def as_threshold_pairs(lower_thresh: Any, upper_thresh: Any) -> tuple[Array, Array]:
    """Fresh arrays of one shape, with no lower threshold above its upper one."""
    lower = as_thresholds("lower_thresh", lower_thresh)
    upper = as_thresholds("upper_thresh", upper_thresh)
    try:
        lower, upper = (array.copy() for array in np.broadcast_arrays(lower, upper))
    except ValueError:
        raise ValueError(
            f"lower_thresh has shape {lower.shape} but upper_thresh has shape {upper.shape}; "
            "pass them in pairs"
        ) from None
    refuse("lower_thresh", lower, lower > upper, "is above its upper_thresh", "swap the two")
    return lower, upper


def as_row_thresholds(name: str, values: Any, scores: Array, score_type: np.dtype[Any]) -> Floats:
    """One threshold, or one for each score. A Python number takes the scores' type, as in NumPy."""
    thresholds = as_thresholds(name, values)
    if type(values) in (int, float):
        with np.errstate(over="ignore"):
            thresholds = thresholds.astype(score_type)
    if thresholds.size != 1:
        require_same_rows(scores=scores, **{name: thresholds})
    return contiguous(thresholds).ravel()


def as_whole_counts(name: str, values: Any) -> Array:
    """uint64 counts with a total from 1 to 2**63 - 1."""
    array = as_ordered(name, values)
    bad = (array < 0) | (array != np.floor(array)) | np.isinf(array)
    refuse(name, array, bad, "is not a count", "pass whole numbers from 0 up")
    total = sum(map(int, array.ravel().tolist()))
    if not 0 < total < 2**63:
        raise ValueError(f"{name} adds up to {total}; it must count from 1 to 2**63 - 1 cases")
    return contiguous(array, np.uint64)


def as_table_of_counts(values: Any) -> Floats:
    """Six cells. A 2x3 table is refused, as papers put its middle zone in either of two places."""
    order = f"{', '.join(CELL_NAMES)}, in that order or as the keys of a dict"
    if isinstance(values, Mapping):
        if set(values) != set(CELL_NAMES):
            raise ValueError(f"counts has the keys {list(values)}; pass {order}")
        values = [values[name] for name in CELL_NAMES]
    counts = as_whole_counts("counts", values)
    if counts.shape != (6,):
        raise ValueError(
            f"counts has shape {counts.shape}; pass six numbers: {order}. A printed table has "
            "another order. For an unweighted result, pass result.table.ravel()"
        )
    return contiguous(counts)


def as_whole_multiples(weights: Floats) -> Floats:
    """Turn weights such as 0.1, 0.1, 0.3 into 1, 1, 3, whose sums and ties are exact."""
    if np.array_equal(weights, np.rint(weights)) and weights.sum() < 2**53:
        return weights
    unit = weights.min(where=weights > 0, initial=np.inf)
    if weights.max() / 2**26 > unit:
        return weights
    multiples = weights / unit
    whole = np.rint(multiples)
    return whole if np.all(np.abs(multiples - whole) <= 1e-15 * whole) else weights


if not TYPE_CHECKING:
    __getattr__ = former_names(__name__)

"""The four calibration functions on backend tensors.

Bad values are found with tensor operations. The NumPy form of the function then words the error.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from keras import ops

from grayzone._inputs.classes import (
    as_axis,
    as_bin_count,
    look_like_probabilities,
    require_class_axis,
    require_decomposable,
    require_label_shape,
    same_shape,
)
from grayzone.calibration import _functions as on_arrays
from grayzone.calibration._bins import quantile_levels, quantile_ranks
from grayzone.keras._tensors import (
    Tensor,
    as_class_numbers,
    as_floats,
    bin_of,
    brier_scores,
    cast,
    dtype_of,
    guard,
    is_class,
    pick,
    shape_of,
    sum_by,
)


def expected_calibration_error(
    num_bins: int, logits: Any = None, labels_true: Any = None, labels_predicted: Any = None
) -> Tensor:
    """`grayzone.expected_calibration_error` on backend tensors, with gradients.

    Examples
    --------
    >>> round(float(expected_calibration_error(10, [[2.0, 0.0], [0.0, 2.0]], [0, 1])), 3)
    0.119
    """
    bins = as_bin_count("num_bins", num_bins)
    logits, probabilities = _softmax(logits)
    labels, valid = _labels("labels_true", labels_true, logits)
    if labels_predicted is None:
        decided = ops.argmax(logits, axis=-1)
    else:
        decided, decided_valid = _labels("labels_predicted", labels_predicted, logits)
        valid = valid & decided_valid
    confidence = ops.reshape(pick(probabilities, decided), (-1,))
    hits = ops.reshape(cast(ops.equal(labels, decided), dtype_of(logits)), (-1,))
    gaps = sum_by(hits - confidence, bin_of(confidence, bins), bins)
    error = ops.sum(ops.abs(gaps)) / _rows(confidence, 0)
    arguments = bins, logits, labels_true, labels_predicted
    explain = partial(on_arrays.expected_calibration_error, *arguments)
    return guard(error, valid & ~ops.isnan(error), explain)


def expected_calibration_error_quantiles(
    hit: Any,
    pred_log_prob: Any,
    num_buckets: int = 20,
    axis: int = 0,
    log_space_buckets: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
    """`grayzone.expected_calibration_error_quantiles` on backend tensors, with gradients.

    Examples
    --------
    >>> hit, p = [0, 0, 1, 0, 1, 1], [0.1, 0.05, 0.5, 0.2, 0.99, 0.99]
    >>> round(float(expected_calibration_error_quantiles(hit, np.log(p), 3)[0]), 3)
    0.145
    """
    buckets = as_bin_count("num_buckets", num_buckets)
    given = as_floats("pred_log_prob", pred_log_prob)
    shape, dtype = shape_of(given), dtype_of(given)
    axis, hits = as_axis(axis, shape), cast(as_floats("hit", hit), dtype)
    explain = partial(on_arrays.expected_calibration_error_quantiles, hits, given)
    if same_shape(shape_of(hits), (*shape, 1)):
        hits = hits[..., 0]
    stretched = tuple(None if length == 1 else length for length in shape_of(hits))
    if 0 in shape or not same_shape(stretched, shape[len(shape) - len(stretched) :]):
        raise ValueError(
            f"hit has shape {shape_of(hits)} and pred_log_prob has shape {shape}; "
            "pass at least one row, and hits that broadcast to the predictions"
        )
    valid = ops.all(given <= 0) & ops.all((hits >= 0) & (hits <= 1))

    # From here on, a row for each series and a column for each example.
    moved = ops.moveaxis(given, axis, -1)
    *series, rows = ops.shape(moved)
    logs = ops.reshape(moved, (-1, rows))
    hits = ops.reshape(ops.moveaxis(ops.broadcast_to(hits, ops.shape(given)), axis, -1), (-1, rows))
    probabilities = ops.exp(logs)
    values = logs if log_space_buckets else probabilities
    edges = ops.take(ops.sort(values, axis=-1), _ranks(rows, buckets), axis=-1)
    bucket = _bucket_of(ops.stop_gradient(values), ops.stop_gradient(edges), buckets)

    number = _static_size("pred_log_prob", shape[:axis] + shape[axis + 1 :])
    groups = ops.reshape(bucket + buckets * ops.arange(number, dtype="int32")[:, None], (-1,))

    def total(terms: Tensor) -> Tensor:
        return sum_by(ops.reshape(terms, (-1,)), groups, number * buckets)

    def buckets_first(table: Tensor) -> Tensor:
        return ops.moveaxis(ops.reshape(table, (*series, -1)), -1, 0)

    count, right, confidence = (
        buckets_first(total(terms)) for terms in (ops.ones_like(hits), hits, probabilities)
    )
    tables = (
        ops.sum(ops.abs(right - confidence), axis=0) / _rows(logs, 1),
        right / ops.maximum(count, 1),
        confidence / ops.maximum(count, 1),
        count,
        buckets_first(edges if log_space_buckets else ops.log(edges)),
    )
    ece, accuracy, confidence, count, edges = (guard(table, valid, explain) for table in tables)
    bucket = ops.moveaxis(ops.reshape(bucket, ops.shape(moved)), -1, axis)
    return ece, accuracy, confidence, count, edges, bucket


def brier_score(labels: Any, logits: Any) -> Tensor:
    """`grayzone.brier_score` on backend tensors, with gradients.

    Examples
    --------
    >>> float(brier_score([0], [[0.0, 0.0]])[0])
    -0.5
    """
    logits, probabilities = _softmax(logits)
    classes, valid = _labels("labels", labels, logits)
    scores = brier_scores(probabilities * probabilities, probabilities, classes)
    valid = valid & ~ops.any(ops.isnan(scores))
    return guard(scores, valid, partial(on_arrays.brier_score, labels, logits))


def brier_decomposition(labels: Any, logits: Any) -> tuple[Tensor, Tensor, Tensor]:
    """`grayzone.brier_decomposition` on backend tensors, with gradients.

    Examples
    --------
    >>> [round(float(part), 3) for part in brier_decomposition([0, 1], [[9.0, 0.0], [0.0, 9.0]])]
    [-0.5, 0.5, 0.0]
    """
    logits, probabilities = _softmax(logits)
    require_decomposable(shape_of(logits))
    classes, valid = _labels("labels", labels, logits)
    width, dtype, tops = logits.shape[-1], dtype_of(logits), ops.argmax(logits, axis=-1)
    truth = ops.one_hot(ops.clip(classes, 0, width - 1), width, dtype=dtype)
    # Zeros and ones multiply exactly even where matrix products run in reduced precision.
    counts = ops.matmul(ops.swapaxes(ops.one_hot(tops, width, dtype=dtype), -1, -2), truth)
    sizes, rows = ops.sum(counts, axis=-1, keepdims=True), _rows(logits, -2)
    overall, shares = ops.sum(counts, axis=-2, keepdims=True) / rows, counts / ops.maximum(sizes, 1)
    gaps = probabilities - ops.take_along_axis(shares, tops[..., None], axis=-2)

    uncertainty = -ops.sum(ops.square(overall), axis=(-2, -1))
    resolution = ops.sum(sizes * ops.square(shares - overall), axis=(-2, -1)) / rows
    reliability = ops.sum(ops.square(gaps), axis=(-2, -1)) / rows
    valid = valid & ~ops.any(ops.isnan(reliability))
    checked = partial(
        guard, valid=valid, explain=partial(on_arrays.brier_decomposition, labels, logits)
    )
    return checked(uncertainty), checked(resolution), checked(reliability)


def _softmax(values: Any) -> tuple[Tensor, Tensor]:
    logits = as_floats("logits", values)
    require_class_axis("logits", shape_of(logits))
    return logits, ops.softmax(logits, axis=-1)


def _labels(name: str, values: Any, logits: Tensor) -> tuple[Tensor, Tensor]:
    """int32 classes in the shape of the examples, and whether they and the logits are usable."""
    labels = as_class_numbers(name, values)
    require_label_shape(name, shape_of(labels), shape_of(logits))
    if len(labels.shape) == len(logits.shape):
        labels = labels[..., 0]
    rows = ops.reshape(logits, (-1, logits.shape[-1]))
    are_logits = ~look_like_probabilities(ops, rows, ops.ones_like(rows[:, 0]) > 0)
    return cast(labels, "int32"), are_logits & ops.all(is_class(labels, logits.shape[-1]))


def _rows(tensor: Tensor, axis: int) -> Tensor:
    return ops.cast(ops.shape(tensor)[axis], dtype_of(tensor))


def _static_size(name: str, shape: tuple[int | None, ...]) -> int:
    if None in shape:
        raise ValueError(f"{name} has axes {shape} beside that of the examples; fix their lengths")
    return math.prod(length or 0 for length in shape)


def _ranks(rows: Any, buckets: int) -> Tensor:
    if isinstance(rows, int):
        return quantile_ranks(rows, buckets).astype(np.int32)
    # Only TensorFlow leaves the length open while tracing, and it has float64.
    levels = ops.convert_to_tensor(quantile_levels(buckets), "float64")
    return ops.cast(ops.round(ops.cast(rows - 1, "float64") * levels), "int32")


def _bucket_of(values: Tensor, edges: Tensor, buckets: int) -> Tensor:
    """The last inner edge that is not above each value, by a binary search in every series."""
    bucket = ops.zeros_like(values, dtype="int32")
    for bit in reversed(range((buckets - 1).bit_length())):
        trial = ops.minimum(bucket + (1 << bit), buckets - 1)
        bucket = ops.where(ops.take_along_axis(edges, trial, axis=-1) <= values, trial, bucket)
    return bucket

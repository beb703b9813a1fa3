"""The four functions of `keras_proba.metrics`, on arrays."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grayzone import _core
from grayzone._inputs.arrays import contiguous, require_rows
from grayzone._inputs.classes import (
    PASS_LOGS,
    as_axis,
    as_bin_count,
    as_classes,
    as_hits,
    as_log_probabilities,
    as_logits,
    explaining,
    require_decomposable,
)
from grayzone._inputs.pairing import pairs_rows
from grayzone._types import Floats
from grayzone.calibration._bins import quantile_ranks

_ECE_OF_PROBABILITIES = "call grayzone.reliability(**grayzone.top_label(y_true=..., y_prob=...))"


@pairs_rows
def expected_calibration_error(
    num_bins: int,
    logits: ArrayLike | None = None,
    labels_true: ArrayLike | None = None,
    labels_predicted: ArrayLike | None = None,
) -> np.float64:
    """Compute the top-label ECE of logits, over bins of equal width.

    Parameters
    ----------
    num_bins : int
    logits : array_like of shape (..., classes)
        -inf is probability 0.
    labels_true : array_like of shape (...) or (..., 1)
    labels_predicted : array_like, optional
        The decided classes. By default, the first with the highest logit.

    Returns
    -------
    numpy.float64
        The count-weighted mean over bins of the gap between accuracy and mean confidence.

    Examples
    --------
    >>> print(gz.expected_calibration_error(10, [[2, 0], [0, 2]], [0, 1]).round(3))
    0.119
    """
    bins, values = as_bin_count("num_bins", num_bins), as_logits(logits, _ECE_OF_PROBABILITIES)
    require_rows("logits", values)
    labels, decided = as_classes("labels_true", labels_true, values.shape), None
    if labels_predicted is not None:
        decided = as_classes("labels_predicted", labels_predicted, values.shape)
    with explaining(values):
        return np.float64(_core.calibration_error(values, labels, decided, bins))


@pairs_rows
def expected_calibration_error_quantiles(
    hit: ArrayLike,
    pred_log_prob: ArrayLike,
    num_buckets: int = 20,
    axis: int = 0,
    log_space_buckets: bool = False,
) -> tuple[Floats, Floats, Floats, Floats, Floats, NDArray[np.int32]]:
    """Compute the ECE over buckets of about equal count. Tied predictions share a bucket.

    Parameters
    ----------
    hit : array_like
        Whether each prediction was right, from 0 to 1. It broadcasts to `pred_log_prob`.
    pred_log_prob : array_like
        The log of each prediction's probability.
    num_buckets : int
    axis : int
        The axis of the examples. Each position on the other axes is a separate series.
    log_space_buckets : bool
        Take the edges among the logs, which tell apart values that round to one probability.

    Returns
    -------
    ece : ndarray
    bucket_accuracy, bucket_confidence, bucket_count : ndarray of shape (num_buckets, ...)
        All 0 for an empty bucket.
    bucket_pred_log_prob : ndarray of shape (num_buckets + 1, ...)
        The edges, as logs.
    bucket : ndarray of int32, in the shape of `pred_log_prob`

    Examples
    --------
    >>> hit, p = [0, 0, 1, 0, 1, 1], [0.1, 0.05, 0.5, 0.2, 0.99, 0.99]
    >>> ece, accuracy, _, count, _, _ = gz.expected_calibration_error_quantiles(hit, np.log(p), 3)
    >>> print(ece.round(3), accuracy, count)
    0.145 [0. 0. 1.] [2. 1. 3.]
    """
    buckets = as_bin_count("num_buckets", num_buckets)
    logs = as_log_probabilities("pred_log_prob", pred_log_prob)
    axis = as_axis(axis, logs.shape)
    hits = contiguous(np.moveaxis(as_hits(hit, logs.shape), axis, -1))
    logs = contiguous(np.moveaxis(logs, axis, -1), logs.dtype)
    *series, rows = logs.shape

    ranks = quantile_ranks(rows, buckets).tolist()
    edges, sums, bucket = _core.quantile_buckets(logs, hits, ranks, bool(log_space_buckets))
    count, right, confidence = np.moveaxis(sums.reshape(*series, buckets, 3), (-1, -2), (0, 1))
    return (
        np.abs(right - confidence).sum(axis=0) / rows,
        right / np.maximum(count, 1),
        confidence / np.maximum(count, 1),
        count.copy(),
        np.moveaxis(edges.reshape(*series, buckets + 1), -1, 0),
        np.moveaxis(bucket.reshape(logs.shape), -1, axis),
    )


@pairs_rows
def brier_score(labels: ArrayLike, logits: ArrayLike) -> Floats:
    """Compute each example's sum of squared probabilities, minus twice the true class's.

    This is the textbook multi-class Brier score minus 1, so it runs from -1 (best) to 1. For two
    classes it is twice scikit-learn's ``brier_score_loss``, minus 1.

    Parameters
    ----------
    labels : array_like of shape (...) or (..., 1)
    logits : array_like of shape (..., classes)

    Returns
    -------
    ndarray of shape (...)

    Examples
    --------
    >>> gz.brier_score([0, 0], [[0, 0], [0, -np.inf]])
    array([-0.5, -1. ])
    """
    values = as_logits(logits, PASS_LOGS)
    classes = as_classes("labels", labels, values.shape)
    with explaining(values):
        return _core.brier_scores(values, classes).reshape(classes.shape)[()]


@pairs_rows
def brier_decomposition(labels: ArrayLike, logits: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Split the Brier score into three parts, with examples grouped by their predicted class.

    ``uncertainty - resolution + reliability`` equals the mean `brier_score` only if the predictions
    within each group are identical.

    Parameters
    ----------
    labels : array_like of shape (..., n)
    logits : array_like of shape (..., n, classes)

    Returns
    -------
    uncertainty : ndarray of shape (...)
        Minus the sum of the squared shares of the labels.
    resolution : ndarray of shape (...)
        The mean squared distance of a group's label shares from the overall ones.
    reliability : ndarray of shape (...)
        The mean squared distance of a prediction from its group's label shares.

    Examples
    --------
    >>> print(*gz.brier_decomposition([0, 1], [[0, -np.inf], [-np.inf, 0]]))
    -0.5 0.5 0.0
    """
    values = as_logits(logits, PASS_LOGS)
    require_decomposable(values.shape)
    require_rows("logits", values)
    classes, series = as_classes("labels", labels, values.shape), values.shape[:-2]
    with explaining(values):
        parts = _core.brier_decomposition(values, classes, math.prod(series))
    uncertainty, resolution, reliability = np.moveaxis(parts.reshape(*series, 3), -1, 0)
    return uncertainty, resolution, reliability

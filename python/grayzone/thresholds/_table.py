"""The O(m) table of counts that stands for every pair of thresholds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._inputs.arrays import contiguous
from grayzone._inputs.binary import Sample
from grayzone._messages import warn
from grayzone._types import Array, Floats

FieldValues = tuple[Array, ...]
"""lower_thresh, upper_thresh, sn, sp and indet_frac."""


@dataclass(frozen=True)
class CountTable:
    scores: Floats
    """The distinct scores that carry weight, rising."""
    sums: Floats
    """Shape (planes, len(scores) + 1, 2); rust/core/src/thresholds/counts.rs explains them."""
    score_type: np.dtype[Any]

    def default_cuts(self) -> Array:
        return midpoints(self.scores, self.score_type)

    def default_cut(self, cut: int) -> float:
        return float(
            midpoints(self.scores[max(cut - 1, 0) : cut + 1], self.score_type)[min(cut, 1)]
        )

    def sums_at(self, cuts: Array) -> Floats:
        return self.sums.take(np.searchsorted(self.scores, contiguous(cuts)), axis=1)

    def columns_at(self, lower: Array, upper: Array) -> FieldValues:
        """The rows of given pairs. Zero dimensions give NumPy scalars."""
        rates = _core.rates_at_thresholds(
            self.sums, self.scores, contiguous(lower), contiguous(upper)
        )
        return tuple(column.reshape(lower.shape)[()] for column in (lower, upper, *rates))


def midpoints(distinct_scores: Floats, score_type: np.dtype[Any]) -> Array:
    cuts = _core.midpoints(distinct_scores, 8 * score_type.itemsize)
    return cuts.astype(score_type, copy=False)


def tabulate(sample: Sample) -> CountTable:
    """Sort and count. Only the ratios of the sums have meaning, as weights may be rescaled."""
    if sample.weights is None and not sample.has_soft_labels:
        scores, sums = _core.tabulate_unweighted(sample.scores, sample.labels)
    else:
        weights = 1.0 if sample.weights is None else as_whole_multiples(sample.weights)
        negative, positive = weights * (1.0 - sample.labels), weights * sample.labels
        scores, sums = _core.tabulate_weighted(sample.scores, negative, positive)
    sums = sums.reshape(-1, len(scores) + 1, 2)
    negatives, positives = sums[0, -1]
    if not (negatives and positives):
        absent, rate = ("positives", "sn") if negatives else ("negatives", "sp")
        warn(f"y_true holds one class only: with no {absent}, {rate} is 0 at every threshold")
    return CountTable(scores, sums, sample.score_type)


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

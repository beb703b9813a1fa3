"""Which bin a probability falls into."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from grayzone._types import Array, Floats

STRATEGIES = ("uniform", "quantile")


def quantile_levels(buckets: int) -> Floats:
    # This order of operations is part of the result: its rounding decides the ranks at halves.
    return np.linspace(0, 100, buckets + 1) / 100


def quantile_ranks(rows: int, buckets: int) -> Array:
    return np.round((rows - 1) * quantile_levels(buckets)).astype(np.int64)


def bin_edges(probabilities: Array, weights: Floats | None, bins: int, strategy: str) -> Floats:
    if strategy == "uniform":
        return _uniform_edges(bins, probabilities.dtype)
    if weights is None:
        edges = np.sort(probabilities)[quantile_ranks(len(probabilities), bins)]
    else:
        edges = _weighted_edges(probabilities[weights > 0], weights[weights > 0], bins)
    return edges.astype(np.float64)


def assign_bins(probabilities: Array, edges: Floats, strategy: str) -> Array:
    if strategy == "uniform":
        return _uniform_bins(probabilities, len(edges) - 1)
    return np.searchsorted(edges[1:-1], probabilities, "right")


def _uniform_bins(probabilities: Array, bins: int) -> Array:
    scaled = probabilities * probabilities.dtype.type(bins)  # in their own precision
    return np.minimum(scaled.astype(np.intp), bins - 1)


def _uniform_edges(bins: int, dtype: np.dtype[Any]) -> Floats:
    """The least probability in each bin, which rounding can put beside k / bins. Then 1."""
    numbers = np.arange(1, bins)
    edges = (numbers / bins).astype(dtype)
    while (early := _uniform_bins(edges, bins) < numbers).any():
        edges[early] = np.nextafter(edges[early], 1)
    while (late := _uniform_bins(np.nextafter(edges, 0), bins) == numbers).any():
        edges[late] = np.nextafter(edges[late], 0)
    return np.concatenate([[0.0], edges, [1.0]])


def _weighted_edges(probabilities: Array, weights: Floats, bins: int) -> Array:
    """The edges of repeated rows. Weights with no common unit go on a fine grid of ranks."""
    order = np.argsort(probabilities)
    shares = weights[order] / weights.max()
    # Small counts can be recognised even after rounding to float32.
    repeats = _as_repeats(shares, 2**10, 2**-22)
    if repeats is None:
        repeats = _as_repeats(shares, 2**24, 2**-50)
    reached = np.cumsum(shares if repeats is None else repeats)
    if repeats is None:
        reached = np.rint(reached / reached[-1] * 2**40)
    rows = np.searchsorted(reached, quantile_ranks(int(reached[-1]), bins), "right")
    rows[0], rows[-1] = 0, -1  # even if these rows are too light to hold a rank
    return probabilities[order[rows]]


def _as_repeats(shares: Floats, most: int, tolerance: float) -> Floats | None:
    """The least whole numbers, up to `most`, in the ratios of `shares`, whose greatest is 1."""
    greatest = 1
    while greatest <= most:
        counts = shares * greatest
        is_broken = np.abs(counts - np.rint(counts)) > tolerance * counts
        if not is_broken.any():
            return np.rint(counts)
        parts = Fraction(shares[is_broken.argmax()]).limit_denominator(most).denominator
        if greatest % parts == 0:
            break
        greatest = math.lcm(greatest, parts)
    return None

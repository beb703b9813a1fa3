"""Which bin a probability falls into."""

import math
from fractions import Fraction

import numpy as np

from grayzone._inputs.arrays import Array, Floats

STRATEGIES = ("uniform", "quantile")


def quantile_levels(buckets: int) -> Floats:
    # This order of operations is part of the result: its rounding decides the ranks at halves.
    return np.linspace(0, 100, buckets + 1) / 100


def quantile_ranks(rows: int, buckets: int) -> Array:
    return np.round((rows - 1) * quantile_levels(buckets)).astype(np.int64)


def bin_edges(probabilities: Array, weights: Floats | None, bins: int, strategy: str) -> Floats:
    if strategy == "uniform":
        return np.linspace(0, 1, bins + 1)
    if weights is None:
        edges = np.sort(probabilities)[quantile_ranks(len(probabilities), bins)]
    else:
        edges = _weighted_edges(probabilities[weights > 0], weights[weights > 0], bins)
    return edges.astype(np.float64)


def assign_bins(probabilities: Array, edges: Floats, strategy: str) -> Array:
    if strategy == "uniform":
        bins = len(edges) - 1
        scaled = probabilities * probabilities.dtype.type(bins)  # in their own precision
        return np.minimum(scaled.astype(np.intp), bins - 1)
    return np.searchsorted(edges[1:-1], probabilities, "right")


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

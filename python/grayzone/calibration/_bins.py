"""Which bin a probability falls into."""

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
    """Whole weights give the edges of repeated rows. Others are scaled to a fine grid of ranks."""
    order = np.argsort(probabilities)
    reached = np.cumsum(weights[order])
    if not np.array_equal(weights, np.rint(weights)) or reached[-1] > 2**53:
        reached = np.rint(reached / reached[-1] * 2**40)
    rows = np.searchsorted(reached, quantile_ranks(int(reached[-1]), bins), "right")
    return probabilities[order[rows]]

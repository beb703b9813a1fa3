"""A table's scores in bins that suit a picture."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from grayzone._types import Floats
from grayzone.table._contents import Contents

FARTHEST = 1e300
"""Beyond this, the arithmetic of a plot's axes overflows."""


class Histogram(NamedTuple):
    edges: Floats
    weights: Floats
    """Shape (2, bins): the negatives, and the positives."""
    is_log: bool
    is_clipped: bool
    """Whether far outliers were put in the outermost bins."""


def histogram_of(table: Contents, cuts: Sequence[float], *, is_log: bool) -> Histogram:
    """The bins reach any of the `cuts` that lie among the scores."""
    scores, rows = table.scores, np.add(*table.tallies.rows.T)
    if not is_log:
        edges = _bin_edges(scores, rows, cuts)
    elif (is_drawable := scores > 0).any():
        logs, of_cuts = np.log(scores[is_drawable]), [np.log(cut) for cut in cuts if cut > 0]
        edges = np.exp(_bin_edges(logs, rows[is_drawable], of_cuts)).clip(0, FARTHEST)
    else:
        raise ValueError("log_scale needs a score above 0; leave it out")
    # The scores rise, so a bin is a run of them, and the outermost bins take the rest.
    ends = np.r_[0, scores.searchsorted(edges[1:-1]), len(scores)]
    weights = [[each[a:z].sum() for a, z in pairwise(ends)] for each in table.weights.T]
    extremes = scores[[0, -1]]
    is_clipped = not np.allclose(extremes.clip(edges[0], edges[-1]), extremes, rtol=1e-12, atol=0)
    return Histogram(edges, np.array(weights), is_log, is_clipped)


def _bin_edges(scores: Floats, rows: Floats, cuts: Sequence[float]) -> Floats:
    """`rows` has how many lie at each of the rising `scores`."""
    ranks = np.rint((rows.sum() - 1) * np.array([0.02, 0.98]))
    low, high = scores[np.cumsum(rows).searchsorted(ranks, "right")].clip(-FARTHEST, FARTHEST)
    reach = (high - low) / 2 or FARTHEST
    least, greatest = np.clip(scores[[0, -1]], -FARTHEST, FARTHEST)
    ends = [max(least, low - reach), min(greatest, high + reach)]
    ends += [cut for cut in cuts if least <= cut <= greatest]
    first, last = min(ends), max(ends)
    if last - first <= 1e-12 * abs(last):  # too narrow to divide
        first, last = first - max(abs(first), 1) / 2, last + max(abs(last), 1) / 2
    return np.linspace(first, last, int(np.clip(1.5 * rows.sum() ** 0.5, 10, 60)) + 1)

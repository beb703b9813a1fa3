"""`BinaryLabeledScores`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.binary import as_labelled_rows
from grayzone._inputs.scalars import as_count, as_number
from grayzone._types import Floats
from grayzone.thresholds._arrays import IndetSnSpArray

_MOST_POINTS = 10_000_000
_TERMS = 14
"""The length of the series below. Within a quarter of a bandwidth, the next term is under 1e-15."""
_REACH = 9.0
"""Beyond this many bandwidths, a kernel has no mass that a float64 could show."""


class BinaryLabeledScores(NamedTuple):
    """Scores with their labels and weights.

    Attributes
    ----------
    y_score, y_true, weights : array_like
        As in `IndetSnSpArray.build`. The weights may be None.

    Examples
    --------
    >>> scores = gz.BinaryLabeledScores([1, 2, 3, 4], [0, 1, 0, 1])
    >>> scores.indet_sn_sp_array().roc_curve(0).auc()
    0.875
    """

    y_score: ArrayLike
    y_true: ArrayLike
    weights: ArrayLike | None = None

    def indet_sn_sp_array(self) -> IndetSnSpArray:
        """Return `IndetSnSpArray.build` of these rows.

        Examples
        --------
        >>> gz.BinaryLabeledScores([1, 2], [0, 1]).indet_sn_sp_array()
        IndetSnSpArray(<6 pairs of 3 cuts, not stored>)
        """
        return IndetSnSpArray.build(y_true=self.y_true, y_score=self.y_score, weights=self.weights)

    def smooth(
        self, num_points: int, bandwidth: float, padding_bandwidths: float = 5.0
    ) -> "BinaryLabeledScores":
        """Replace each class by its Gaussian kernel density, on a grid of equal cells.

        Each class's weights then add up to nearly 1, so the prevalence is lost. Use the result for
        smooth curves, and never for intervals: its rows are not cases.

        Parameters
        ----------
        num_points : int
            The number of cells.
        bandwidth : float
            The kernel's standard deviation, in the units of the scores.
        padding_bandwidths : float
            The cells reach this many bandwidths beyond the least and the greatest score.

        Returns
        -------
        BinaryLabeledScores
            For the negatives and then the positives, a row at the centre of each cell, weighted by
            the mass in the cell.

        Examples
        --------
        >>> smooth = gz.BinaryLabeledScores([0, 2], [0, 1]).smooth(3, 1.0, padding_bandwidths=2)
        >>> smooth.y_score, smooth.y_true
        (array([-1.,  1.,  3., -1.,  1.,  3.]), array([0, 0, 0, 1, 1, 1]))
        >>> smooth.weights.round(3)
        array([0.477, 0.477, 0.023, 0.023, 0.477, 0.477])
        """
        cells = as_count("num_points", num_points, 1, _MOST_POINTS)
        width = as_number("bandwidth", bandwidth)
        padding = as_number("padding_bandwidths", padding_bandwidths)
        if not 0 < width < math.inf:
            raise ValueError(f"bandwidth = {width}; pass a finite number above 0")
        if not 0 <= padding < math.inf:
            raise ValueError(f"padding_bandwidths = {padding}; pass a finite number from 0 up")
        sample = as_labelled_rows(self.y_true, self.y_score, self.weights)
        least, greatest = float(sample.scores.min()), float(sample.scores.max())
        if not (greatest - least) / width + 2 * padding < 1e12:
            raise ValueError(
                f"bandwidth = {width} is too small for scores from {least} to {greatest}; "
                "raise it, or drop infinite scores"
            )
        edges = np.linspace(least - padding * width, greatest + padding * width, cells + 1)
        scores, masses = (sample.scores - least) / width, []
        for name, share in (("negatives", 1.0 - sample.labels), ("positives", sample.labels)):
            weights = share * (1.0 if sample.weights is None else sample.weights)
            if not weights.any():
                raise ValueError(f"y_true has no {name} with weight; smoothing needs both classes")
            below = _mass_below((edges - least) / width, scores, weights / weights.sum())
            masses.append(np.maximum(np.diff(below), 0))
        centres = (edges[:-1] + edges[1:]) / 2
        labels = np.repeat([0, 1], cells)
        return BinaryLabeledScores(np.tile(centres, 2), labels, np.concatenate(masses))


def _mass_below(edges: Floats, scores: Floats, weights: Floats) -> Floats:
    """The mass of unit kernels at the scores below each edge, in O(rows + edges) after a sort.

    Each kernel is a Taylor series about the nearest multiple of a half. So the rows that share one
    need only their moments, and an edge needs only the few such centres within reach.
    """
    from scipy.special import ndtr

    centres, bins = np.unique(np.rint(2 * scores) / 2, return_inverse=True)
    offsets, moments = scores - centres[bins], []
    for order in range(1, _TERMS + 1):
        moments.append(np.append(np.bincount(bins, weights), 0))  # and an empty bin to overrun into
        weights = weights * offsets / order
    first = centres.searchsorted(edges - _REACH)
    below = np.r_[0, np.cumsum(moments[0])][first]
    for step in range(int(4 * _REACH) + 1):
        near = np.minimum(first + step, len(centres))
        z = np.maximum(edges - np.append(centres, np.inf)[near], -40)
        below += moments[0][near] * ndtr(z)
        # The density times each Hermite polynomial in turn.
        earlier, term = np.zeros_like(z), np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        for order, moment in enumerate(moments[1:]):
            below -= moment[near] * term
            earlier, term = term, z * term - order * earlier
    return below

"""One model's rows, sorted once, and what each sampling unit adds to its statistics.

A *unit* is what a resample draws: a cluster, or else a row. A unit's *influence* on a statistic is
the derivative with respect to its weight. The squares of the influences add up to the statistic's
variance, and their cubes give BCa's acceleration, with no jackknife.
"""

from dataclasses import dataclass

import numpy as np

from grayzone._inputs.arrays import Array, Floats
from grayzone._statistics import Share
from grayzone.thresholds._band import Band

_CLUSTERS_THAT_SHOW_VARIANCE = 10


@dataclass(frozen=True)
class Cells:
    """The 2x3 table, and how its weight is spread over the units."""

    weights: Floats
    rows: Floats
    products: Floats
    """Shape (6, 6): the sum over units of the products of their weights in two cells."""
    are_clustered: bool = False

    def effective_cases(self, share: Share) -> float:
        """How many independent cases would measure the share as precisely. Plain rows: as many."""
        in_whole, value = share.counts(np.eye(6))[1], share.of(self.weights)
        rows = in_whole @ self.rows
        by_kish = min(rows, (in_whole @ self.weights) ** 2 / (in_whole @ self.products @ in_whole))
        if not 0 < value < 1:  # there is no variance to go by
            return by_kish
        slope = share.gradient(self.weights)
        by_variance = value * (1 - value) / max(slope @ self.products @ slope, 0.0)
        if not self.are_clustered:
            return min(rows, by_variance)
        # A few clusters understate their variance, and can agree by chance.
        if by_kish < _CLUSTERS_THAT_SHOW_VARIANCE:
            return by_kish
        return min(rows, by_variance * (1 - 1 / by_kish))


@dataclass(frozen=True)
class Ranking:
    """Rust reads these fields by name."""

    scores: Floats
    """Those of the negatives, rising, then those of the positives."""
    negatives: int
    score_bits: int
    weights: Floats | None
    """Scaled so that products of their sums stay finite."""
    weight_unit: float
    """What the caller would call a weight of 1."""
    units: Array | None
    """Each row's unit as uint32, or None if row k is unit k."""
    strata: Array
    """The number of units in each stratum, as uint32. Units are numbered stratum by stratum."""

    @property
    def num_units(self) -> int:
        return int(self.strata.sum())

    @property
    def labels(self) -> Array:
        return self._repeated([0, 1], [0, self.negatives, len(self.scores)])

    def units_in_smaller_class(self) -> int:
        """Of the classes that have any."""
        classes = np.split(self.scores if self.units is None else self.units, [self.negatives])
        is_clustered = self.num_units < len(self.scores)
        sizes = (np.count_nonzero(np.bincount(c)) if is_clustered else len(c) for c in classes)
        return int(min(filter(None, sizes)))

    def row_weights(self) -> Floats:
        return np.broadcast_to(1.0, self.scores.shape) if self.weights is None else self.weights

    def by_unit(self, values: Floats) -> Floats:
        """The weighted sum of the rows' values in each unit."""
        weighted = values if self.weights is None else values * self.weights
        return weighted if self.units is None else self._sum_by(self.units, weighted, 0)

    def cell_of_row(self, band: Band) -> Array:
        edges = [0]
        for scores in np.split(self.scores, [self.negatives]):
            edges += (
                edges[-1] + np.r_[scores.searchsorted([band.lower, band.upper]), len(scores)]
            ).tolist()
        return self._repeated([0, 2, 1, 3, 5, 4], edges)

    def cells(self, band: Band) -> Cells:
        cell = self.cell_of_row(band)
        rows = self._sum_by(cell, None, 6)
        weights = rows if self.weights is None else self._sum_by(cell, self.weights, 6)
        if self.units is None or self.num_units == len(cell):
            squares = rows if self.weights is None else self._sum_by(cell, self.weights**2, 6)
            return Cells(weights, rows, np.diag(squares))
        slots = 6 * self.units.astype(np.intp) + cell
        of_units = self._sum_by(slots, self.weights, 6 * self.num_units).reshape(-1, 6)
        return Cells(weights, rows, np.einsum("ui,uj->ij", of_units, of_units), are_clustered=True)

    def auroc(self) -> tuple[float, Floats]:
        """The area, and each row's influence before weighting: DeLong's centred placements."""
        negatives, positives = np.split(self.scores, [self.negatives])
        of_negatives, of_positives = np.split(self.row_weights(), [self.negatives])
        totals = of_negatives.sum(), of_positives.sum()
        beaten = _weight_below(positives, negatives, of_negatives)
        area = np.minimum(np.sum(beaten * of_positives) / (totals[0] * totals[1]), 1)
        beating = 1 - _weight_below(negatives, positives, of_positives) / totals[1]
        return area, np.r_[(beating - area) / totals[0], (beaten / totals[0] - area) / totals[1]]

    @staticmethod
    def _repeated(values: list[int], edges: list[int]) -> Array:
        return np.repeat(np.array(values, np.uint8), np.diff(edges))

    @staticmethod
    def _sum_by(groups: Array, values: Floats | None, size: int) -> Floats:
        return np.bincount(groups, values, size).astype(np.float64, copy=False)


def _weight_below(scores: Floats, others: Floats, weights: Floats) -> Floats:
    """The weight of the `others` below each score, with ties as half."""
    sums = np.r_[0, np.cumsum(weights)]
    return (sums[others.searchsorted(scores)] + sums[others.searchsorted(scores, "right")]) / 2

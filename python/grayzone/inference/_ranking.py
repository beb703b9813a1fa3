"""One model's rows, sorted once, and what each sampling unit adds to its statistics.

A *unit* is what a resample draws: a cluster, or else a row. A unit's *influence* on a statistic is
the derivative with respect to its weight. The squares of the influences add up to the statistic's
variance, and their cubes give BCa's acceleration, with no jackknife.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone._types import Array, Floats
from grayzone.inference._cells import Cells
from grayzone.inference._unseen import unseen_rows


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
    def is_clustered(self) -> bool:
        return self.num_units < len(self.scores)

    @property
    def labels(self) -> Array:
        return self._repeated([0, 1], [0, self.negatives, len(self.scores)])

    def units_in_smaller_class(self) -> int:
        """Of the classes that have any."""
        classes = np.split(self.scores if self.units is None else self.units, [self.negatives])
        sizes = (np.count_nonzero(np.bincount(c)) if self.is_clustered else len(c) for c in classes)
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
        weights = squares = fourth_powers = rows
        unseen = np.ones(6)
        if self.weights is not None:
            weights, squares = (self._sum_by(cell, w, 6) for w in (self.weights, self.weights**2))
            fourth_powers = self._sum_by(cell, np.square(self.weights**2), 6)
            unseen = unseen_rows(np.split(self.weights, [self.negatives]), rows, squares / weights)
        products = np.diag(squares)
        if self.is_clustered:
            of_units = self._cells_by(self.units, self.num_units, cell)
            products = np.einsum("ui,uj->ij", of_units, of_units)
        return Cells(
            weights=weights,
            rows=rows,
            products=products,
            are_clustered=self.is_clustered,
            unseen_rows=unseen,
            squares=squares,
            fourth_powers=fourth_powers,
            stratified_products=self._stratified_products(cell) if len(self.strata) > 1 else None,
        )

    def cells_at(self, lower: Floats, upper: Floats) -> Floats:
        """Shape (6, bands): the weight in each cell under each band, and NaN for a NaN band."""
        cells = []
        for part in (slice(self.negatives), slice(self.negatives, None)):
            scores = self.scores[part]
            ends = np.array(
                [*scores.searchsorted([lower, upper]), np.full(len(lower), len(scores))]
            )
            below = ends if self.weights is None else np.r_[0, np.cumsum(self.weights[part])][ends]
            cells += [below[0], below[2] - below[1], below[1] - below[0]]
        return np.where(np.isnan(lower), np.nan, cells)

    def variance(self, influence: Floats) -> float:
        """Of a statistic, from its units' influences. Strata can only lower it."""
        unstratified = float(np.sum(np.square(influence)))
        if len(self.strata) == 1:
            return unstratified
        return min(unstratified, float(self._within_strata(influence[:, None])[0, 0]))

    def _cells_by(self, groups: Any, size: int, cell: Array) -> Floats:
        return self._sum_by(6 * groups.astype(np.intp) + cell, self.weights, 6 * size).reshape(
            -1, 6
        )

    def _stratified_products(self, cell: Array) -> Floats:
        units = np.arange(len(cell)) if self.units is None else self.units
        return self._within_strata(self._cells_by(units, self.num_units, cell))

    def _within_strata(self, of_units: Floats) -> Floats:
        """Unbiased sums of products about each stratum's mean. A lone unit is taken about 0."""
        sizes = self.strata.astype(np.intp)
        totals = np.add.reduceat(of_units, np.cumsum(sizes) - sizes)[sizes > 1]
        factors = np.repeat(sizes / np.maximum(sizes - 1, 1), sizes)
        raw = np.einsum("u,ui,uj->ij", factors, of_units, of_units)
        return raw - np.einsum("s,si,sj->ij", 1 / (sizes[sizes > 1] - 1), totals, totals)

    def auroc(self) -> tuple[float, Floats]:
        """The area, and each row's influence before weighting: DeLong's centred placements."""
        negatives, positives = np.split(self.scores, [self.negatives])
        of_negatives, of_positives = np.split(self.row_weights(), [self.negatives])
        totals = of_negatives.sum(), of_positives.sum()
        beaten = _weight_below(positives, negatives, of_negatives)
        area = np.minimum(np.sum(beaten * of_positives) / (totals[0] * totals[1]), 1)
        beating = 1 - _weight_below(negatives, positives, of_positives) / totals[1]
        return area, np.r_[(beating - area) / totals[0], (beaten / totals[0] - area) / totals[1]]

    def ranks_in_class(self) -> Floats:
        """For each row, the share of its class's weight that scores lower. Needs both classes."""
        scores, weights = (np.split(a, [self.negatives]) for a in (self.scores, self.row_weights()))
        ranks = [_weight_below(s, s, w) / w.sum() for s, w in zip(scores, weights, strict=True)]
        return np.concatenate(ranks)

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

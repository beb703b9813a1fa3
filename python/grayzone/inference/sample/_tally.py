"""A sample counted into the six cells of a 2x3 table."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone._types import Array, Floats
from grayzone.inference.sample._sample import Sample, sum_by
from grayzone.stats._ratios import DECIDED_ZONES, Share

_CELLS_IN_ORDER = np.array([0, 2, 1, 3, 5, 4], np.uint8)
"""The cells as the sorted rows pass through them."""
OfCells = Callable[[Floats], Any]
"""A statistic of an array that has the six cells on its first axis."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Its arrays have a value for each cell, in the order of `grayzone.stats._ratios`."""

    sample: Sample
    rows: Floats
    weights: Floats
    squares: Floats
    """The sum of the squares of the rows' weights."""
    heaviest: Floats
    """The weight of the heaviest row, or 0."""
    is_possible: Array
    """False for a zone that no score could fall in, as between two equal thresholds."""
    cell_of_row: Callable[[], Array]

    @classmethod
    def of_band(cls, sample: Sample, band: Band) -> "Tally":
        cases, sizes = sample.of_cases, _run_lengths(sample.of_cases, band)
        if cases.weights is None and cases.repeats is None:
            rows = sum_by(_CELLS_IN_ORDER, sizes * 1.0, 6)
            sums = rows, rows, rows, np.sign(rows)
        else:
            sums = _sums(cases, _CELLS_IN_ORDER.repeat(sizes))
        zones = band.lower > -math.inf, band.upper < math.inf, band.lower < band.upper
        return cls(
            sample,
            *sums,
            is_possible=np.array(zones * 2),
            cell_of_row=lambda: _CELLS_IN_ORDER.repeat(_run_lengths(sample, band)),
        )

    @classmethod
    def of_rows(cls, sample: Sample, cell_of_row: Array, is_possible: Array) -> "Tally":
        return cls(sample, *_sums(sample, cell_of_row), is_possible, lambda: cell_of_row)

    def empty_zones(self) -> list[str]:
        """The decisions that no row gets."""
        return [zone for zone, (a, b) in DECIDED_ZONES.items() if not self.rows[a] + self.rows[b]]

    @cached_property
    def unseen_weights(self) -> Floats:
        """For each cell, the weight of a row that could have fallen in it.

        That is the heaviest in the cell's zone, or in its class if weights are constant by class.
        Between two scores it is the heaviest of all, as weights that follow the zones of one score
        can turn up in any zone of the other. A class that outweighs the other at the same scores
        does so in every zone, though the sample may have none of its rows there.
        """
        heaviest = self.heaviest.reshape(2, 3)
        of_classes = heaviest.max(axis=1).repeat(3)
        follow_class = np.all(self.weights >= self.rows * of_classes * (1 - 1e-9))
        of_zones = np.zeros(6) if self.sample.is_paired else np.tile(heaviest.max(axis=0), 2)
        if not follow_class and (ratio := self.sample.of_cases.weight_ratio_of_classes) != 1:
            scaled = heaviest[::-1] * [[1 / ratio], [ratio]]
            of_zones = np.maximum(of_zones, np.minimum(scaled.ravel(), of_classes)) * (of_zones > 0)
        found = of_classes if follow_class else of_zones
        return np.where(found > 0, found, heaviest.max())

    @cached_property
    def of_units(self) -> Floats:
        """Shape (6, clusters): each cluster's weight in each cell."""
        sample = self.sample
        places = np.multiply(self.cell_of_row(), sample.num_units, dtype=np.intp) + sample.units
        return sum_by(places, sample.weights, 6 * sample.num_units).reshape(6, -1)

    def by_unit(self, of_cells: Floats) -> Floats:
        """Each unit's weighted sum of a value for each cell. A gradient gives the influences."""
        if self.sample.is_clustered:  # BLAS is quicker, but the order of its sums varies
            return np.einsum("c,cu->u", of_cells, self.of_units)
        return self.sample.by_unit(of_cells[self.cell_of_row()])

    def variance(self, gradient: Floats) -> float:
        """That of a statistic with this gradient, by the delta method."""
        if self.sample.is_clustered or self.sample.is_stratified:
            return self.sample.variance(self.by_unit(gradient))
        return float(gradient**2 @ self.squares)

    def jackknife_variance(self, statistic: OfCells) -> float:
        """The stratified delete-one-cluster jackknife (JKn), centred on the full estimate."""
        cells, scales = self._without_each_cluster
        return float(np.sum((statistic(cells) - statistic(self.weights)) ** 2 / scales))

    @cached_property
    def _without_each_cluster(self) -> tuple[Floats, Floats]:
        """The cells when each cluster is left out, and what the rest of its stratum is scaled by.

        Leaving out one of n clusters, and weighting the others by n / (n - 1), lowers the cells by
        n / (n - 1) times that cluster's distance from the stratum's mean.
        """
        sizes = self.sample.strata.astype(np.intp)
        scales = np.repeat(sizes / np.maximum(sizes - 1, 1), sizes)
        return self.weights[:, None] - scales * self.sample.centred(self.of_units), scales

    def kish_rows(self, share: Share) -> float:
        """Kish's number of rows in the share's denominator."""
        return float(1 / (share.unit_shares(self.weights) ** 2 @ self.squares))

    def kish_units(self, share: Share) -> float:
        """Kish's number of clusters in the share's denominator."""
        return self.sample.kish_size(self.by_unit(share.unit_shares(self.weights)))


def cells_at(sample: Sample, lower: Floats, upper: Floats) -> Floats:
    """Shape (6, bands): the weight in each cell under each band, and NaN for a NaN band."""
    cells, are_ones = [], sample.weights is sample.repeats is None
    classes = map(sample.by_class, (sample.scores, sample.row_weights()))
    for scores, weights in zip(*classes, strict=True):
        ends = np.array([*scores.searchsorted([lower, upper]), np.full(len(lower), len(scores))])
        below = ends if are_ones else np.r_[0, np.cumsum(weights)][ends]
        cells += [below[0], below[2] - below[1], below[1] - below[0]]
    return np.where(np.isnan(lower), np.nan, cells)


def _run_lengths(sample: Sample, band: Band) -> Array:
    """How many rows lie in each of `_CELLS_IN_ORDER`."""
    lengths = []
    for scores in sample.by_class(sample.scores):
        lower, upper = scores.searchsorted([band.lower, band.upper])
        lengths += [lower, upper - lower, len(scores) - upper]
    return np.array(lengths)


def _sums(sample: Sample, cell_of_row: Array) -> tuple[Floats, Floats, Floats, Floats]:
    """Each cell's rows, weight, sum of squared weights, and heaviest weight."""
    rows = sum_by(cell_of_row, None if sample.repeats is None else sample.cases(), 6)
    if (weights := sample.weights) is None:
        return rows, rows, rows, np.sign(rows)
    total, squares = (sum_by(cell_of_row, sample.repeated(w), 6) for w in (weights, weights**2))
    heaviest = np.zeros(6)
    np.maximum.at(heaviest, cell_of_row, weights if sample.heaviest is None else sample.heaviest)
    return rows, total, squares, heaviest

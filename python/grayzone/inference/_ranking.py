"""One score's rows, sorted once, and what each sampling unit adds to its statistics.

A *unit* is what a resample draws: a cluster, or else a row. A unit's *influence* on a statistic is
the derivative with respect to its weight. The squares of the influences add up to the statistic's
variance, and their cubes give BCa's acceleration.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._band import Band
from grayzone._types import Array, Floats
from grayzone.inference._cells import Cells
from grayzone.inference._unseen import unseen_rows
from grayzone.table._grid import Grid

_FEW_SCORES = 20
_CELLS_IN_ORDER = [0, 2, 1, 3, 5, 4]


@dataclass(frozen=True)
class Ranking:
    """Rust reads these fields by name."""

    scores: Floats
    """The negatives' scores, rising, and then the positives'."""
    negatives: int
    """Where the positives start."""
    score_bits: int
    weights: Floats | None
    """Scaled so that products of their sums stay finite."""
    weight_unit: float
    """What the caller would call a weight of 1."""
    units: Array | None
    """Each row's unit as uint32, or None if row k is unit k."""
    strata: Array
    """The number of units in each stratum, as uint32. Units are numbered stratum by stratum."""
    repeats: Array | None = None
    """From a table: how many equal, independent cases each row stands for, as uint64.

    Arrays of units then have one value for all of a row's cases, and `strata` counts the rows.
    """
    grid: Grid | None = None
    """From a coarse table: what its scores were rounded down to."""

    @property
    def of_cases(self) -> "Ranking":
        """The ranking with the cases' own scores and weights. Only buckets have another."""
        return self

    @property
    def is_coarse(self) -> bool:
        return self.grid is not None

    @property
    def num_units(self) -> int:
        return int((self.strata if self.repeats is None else self.repeats).sum())

    @property
    def is_clustered(self) -> bool:
        return self.num_units < len(self.scores)

    @property
    def is_plain(self) -> bool:
        """Whether each row is one independent case of weight 1."""
        parts = self.weights, self.units, self.repeats
        return len(self.strata) == 1 and all(each is None for each in parts)

    @property
    def _all_weigh_one(self) -> bool:
        return self.weights is None and self.repeats is None

    @property
    def labels(self) -> Array:
        return _runs_of([0, 1], [0, self.negatives, len(self.scores)])

    def by_class(self, of_rows: Array) -> list[Array]:
        return np.split(of_rows, [self.negatives])

    def cases(self) -> Floats:
        """How many cases each row stands for."""
        return (
            np.broadcast_to(1.0, self.scores.shape) if self.repeats is None else self.repeats * 1.0
        )

    def case_weights(self) -> Floats:
        return np.broadcast_to(1.0, self.scores.shape) if self.weights is None else self.weights

    def row_weights(self) -> Floats:
        """The weight of all the cases that each row stands for."""
        return self.repeated(self.case_weights())

    def repeated(self, of_cases: Floats) -> Floats:
        """Values that add up over the rows as the given ones do over the cases."""
        return of_cases if self.repeats is None else of_cases * self.repeats

    def cases_in_classes(self) -> list[int]:
        if self.repeats is None:
            return [self.negatives, len(self.scores) - self.negatives]
        return [int(each.sum()) for each in self.by_class(self.repeats)]

    def units_in_smaller_class(self) -> int:
        """How many units have a row of the rarer class, or of the only one."""
        sizes = self.cases_in_classes()
        if self.is_clustered and self.units is not None:
            sizes = [int(np.count_nonzero(np.bincount(c))) for c in self.by_class(self.units)]
        return min(filter(None, sizes))

    def has_few_scores(self) -> bool:
        """Whether the scores are levels, as on a rating scale."""
        return len(np.unique(self.scores[:: 1 + len(self.scores) // 2000])) < _FEW_SCORES

    def by_unit(self, values: Floats) -> Floats:
        """The weighted sum of the rows' values in each unit."""
        weighted = values if self.weights is None else values * self.weights
        return weighted if self.units is None else _sum_by(self.units, weighted, 0)

    def kish_size(self) -> float:
        """The number of equal units that are as informative as these."""
        sizes = self.by_unit(np.ones(len(self.scores)))
        return float(self.repeated(sizes).sum() ** 2 / self.squared_sizes())

    def squared_sizes(self) -> float:
        """The sum of the squares of the units' weights."""
        return float(np.sum(self.repeated(self.by_unit(np.ones(len(self.scores))) ** 2)))

    def middle_band(self) -> Band:
        """One threshold at the median case, for questions about the classes that name no band."""
        middles = []
        for scores, cases in zip(*map(self.by_class, (self.scores, self.cases())), strict=True):
            if self.repeats is None:
                middles += scores[(len(scores) - 1) // 2 :][:1].tolist()
            else:
                reached = np.cumsum(cases)
                middles += scores[reached.searchsorted(reached[-1:] / 2)].tolist()
        middle = min(middles) / 2 + max(middles) / 2
        return Band(middle, middle)

    def _cell_edges(self, band: Band) -> list[int]:
        """Where the rows of each of `_CELLS_IN_ORDER` start and end."""
        edges = [0]
        for scores in self.by_class(self.scores):
            ends = np.r_[scores.searchsorted([band.lower, band.upper]), len(scores)]
            edges += (edges[-1] + ends).tolist()
        return edges

    def cell_of_row(self, band: Band) -> Array:
        return _runs_of(_CELLS_IN_ORDER, self._cell_edges(band))

    def cells(self, band: Band) -> Cells:
        cell = self.cell_of_row(band)
        if self.repeats is None:
            sizes = np.diff(self._cell_edges(band)).astype(np.float64)
            rows = _sum_by(np.array(_CELLS_IN_ORDER), sizes, 6)
        else:
            rows = _sum_by(cell, self.cases(), 6)
        weights = squares = fourth_powers = rows
        unseen = np.ones(6)
        if self.weights is not None:
            powers = self.weights, self.weights**2, np.square(self.weights**2)
            weights, squares, fourth_powers = (_sum_by(cell, self.repeated(w), 6) for w in powers)
            classes = zip(*map(self.by_class, (self.weights, self.cases())), strict=True)
            unseen = unseen_rows(list(classes), rows, squares / weights)
        products = np.diag(squares)
        if self.is_clustered and self.units is not None and self._all_weigh_one:
            runs = np.split(self.units, self._cell_edges(band)[1:-1])
            pairs = _core.pairs_in_a_group([runs[k] for k in _CELLS_IN_ORDER], self.num_units)
            products = np.array(pairs, np.float64).reshape(6, 6)
        elif self.is_clustered:
            of_units = self._cells_by(self.units, self.num_units, cell)
            # BLAS is quicker, but its order of sums varies.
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
        classes = map(self.by_class, (self.scores, self.row_weights()))
        for scores, weights in zip(*classes, strict=True):
            ends = np.array(
                [*scores.searchsorted([lower, upper]), np.full(len(lower), len(scores))]
            )
            below = ends if self._all_weigh_one else np.r_[0, np.cumsum(weights)][ends]
            cells += [below[0], below[2] - below[1], below[1] - below[0]]
        return np.where(np.isnan(lower), np.nan, cells)

    def variance(self, influence: Floats) -> float:
        """A statistic's variance, from its units' influences. Strata can only lower it."""
        unstratified = float(np.sum(self.repeated(np.square(influence))))
        if len(self.strata) == 1:
            return unstratified
        return min(unstratified, float(self._within_strata(influence[:, None])[0, 0]))

    def _cells_by(self, groups: Any, size: int, cell: Array) -> Floats:
        places = np.multiply(groups, 6, dtype=np.intp)
        places += cell
        weights = np.ones(len(cell)) if self.weights is None else self.weights  # spares a cast
        return _sum_by(places, weights, 6 * size).reshape(-1, 6)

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

    def placements(self) -> tuple[float, Floats]:
        """DeLong's placements: their mean, which is the AUROC, and each row's influence on it."""
        of_negatives, of_positives = self.by_class(self.row_weights())
        totals = of_negatives.sum(), of_positives.sum()
        beaten = self._placed(1, among=0)
        area = np.minimum(np.sum(beaten * of_positives) / (totals[0] * totals[1]), 1)
        beating = 1 - self._placed(0, among=1) / totals[1]
        return area, np.r_[(beating - area) / totals[0], (beaten / totals[0] - area) / totals[1]]

    def ranks_in_class(self) -> Floats:
        """For each row, the share of its class's weight that scores lower."""
        classes = enumerate(self.by_class(self.row_weights()))
        return np.concatenate([self._placed(c, among=c) / each.sum() for c, each in classes])

    def _placed(self, label: int, among: int) -> Floats:
        """For each row of one class, the weight of a class that scores lower, with ties as half."""
        scores = self.by_class(self.scores)
        weights = None if self._all_weigh_one else self.by_class(self.row_weights())[among]
        return _core.placements(scores[label], scores[among], weights)


def _runs_of(values: list[int], edges: list[int]) -> Array:
    return np.repeat(np.array(values, np.uint8), np.diff(edges))


def _sum_by(groups: Array, values: Floats | None, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)

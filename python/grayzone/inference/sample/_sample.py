"""One score's rows, sorted once, with the design by which they were sampled.

A *unit* is what was sampled independently: a cluster, or else a row. A unit's *influence* on a
statistic is how much the statistic changes with that unit's weight. The spread of the influences
gives the statistic's variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from grayzone import _core
from grayzone._inputs.binary import LabelledRows
from grayzone._types import Array, Floats
from grayzone.table._contents import Contents, counted, tabulate
from grayzone.table._grid import Grid
from grayzone.table._sorting import SortedClasses

FEW_SCORES = 20
"""With fewer distinct scores than this, they are levels, as on a rating scale."""
FEW_EVENTS = 3
"""A variance that rests on fewer events than this says little."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    """High scores mean positive. Rust reads the fields from `scores` to `repeats` by name."""

    scores: Floats
    """The negatives' scores, rising, and then the positives'."""
    negatives: int
    """Where the positives start."""
    score_bits: int
    weights: Floats | None
    """None if all are equal. They are scaled so that products of their sums stay finite."""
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
    heaviest: Floats | None = None
    """From a weighted table: the weight of the heaviest case with each row's score and class."""
    stakes: Floats | None = None
    """What each row's error is multiplied by in a cost."""
    grid: Grid | None = None
    """From a coarse table: what its scores were rounded down to."""
    source: LabelledRows | Contents | None = None
    """The rows as they were given, or a table of them."""
    table: Contents | None = None
    """The table that was passed, if one was."""
    low_is_positive: bool = False
    """The direction that was stated for the scores, before they were oriented."""
    is_paired: bool = False
    """Whether it is to be compared with another score of the same rows."""

    def for_workers(self) -> Self:
        """Without what resampling does not read, which would be sent to every machine."""
        return replace(self, source=None, table=None, heaviest=None)

    @property
    def of_cases(self) -> "Sample":
        """The sample with the cases' own scores and weights. Only buckets have another."""
        return self

    @cached_property
    def contents(self) -> Contents:
        return self.tabulated()

    def tabulated(self) -> Contents:
        """`contents` for one use. Kept through the resampling, it would add to the peak memory."""
        assert self.source is not None
        if isinstance(self.source, Contents):
            return self.source
        if self.source.are_plain:
            table = counted(SortedClasses(self.scores, self.negatives), self.source.score_type)
        else:
            table = tabulate(self.source)
        if self.stakes is None:
            return table
        entries = 2 * table.scores.searchsorted(self.scores) + self.labels
        return table.with_stakes(entries, self.case_weights(), self.stakes)

    def require_on_grid(self, thresholds: Sequence[float]) -> None:
        if self.table is not None:
            self.table.require_little_doubt(np.array(thresholds))

    # The design

    @cached_property
    def num_units(self) -> int:
        return int((self.strata if self.repeats is None else self.repeats).sum())

    @property
    def is_clustered(self) -> bool:
        return self.num_units < len(self.scores)

    @property
    def is_weighted(self) -> bool:
        return self.of_cases.weights is not None

    @property
    def is_stratified(self) -> bool:
        return len(self.strata) > 1

    @property
    def is_plain(self) -> bool:
        """Whether the cases are independent and count alike."""
        return not (self.is_clustered or self.is_weighted or self.is_stratified)

    @property
    def is_on_grid(self) -> bool:
        """Rust reads this: a threshold must then be a score, and not a midpoint."""
        return self.grid is not None

    @cached_property
    def has_few_scores(self) -> bool:
        """It goes by about 2,000 evenly spaced cases, so a few stray scores do not hide levels."""
        cases, total = self.of_cases, sum(self.class_sizes)
        rows = np.arange(0, total, 1 + total // 2000, dtype=np.uint64)
        if cases.repeats is not None:
            rows = np.cumsum(cases.repeats).searchsorted(rows, "right").astype(np.uint64)
        return len(np.unique(cases.scores[rows])) < FEW_SCORES

    # The rows

    @property
    def labels(self) -> Array:
        sizes = self.negatives, len(self.scores) - self.negatives
        return np.repeat(np.array([0, 1], np.uint8), sizes)

    def by_class(self, of_rows: Array) -> list[Array]:
        return [of_rows[: self.negatives], of_rows[self.negatives :]]

    def cases(self) -> Floats:
        """How many cases each row stands for."""
        ones = np.broadcast_to(1.0, self.scores.shape)
        return ones if self.repeats is None else self.repeats * 1.0

    def case_weights(self) -> Floats:
        return np.broadcast_to(1.0, self.scores.shape) if self.weights is None else self.weights

    def row_weights(self) -> Floats:
        """The weight of all the cases that each row stands for."""
        return self.repeated(self.case_weights())

    def repeated(self, values: Floats) -> Floats:
        """Values that add up over the rows as the given ones do over the cases."""
        return values if self.repeats is None else values * self.repeats

    def by_unit(self, of_rows: Array) -> Floats:
        """The weighted sum of the rows' values in each unit."""
        weighted = of_rows * (1.0 if self.weights is None else self.weights)
        return weighted if self.units is None else sum_by(self.units, weighted, self.num_units)

    def placed(self, label: int, among: int) -> Floats:
        """For each row of one class, the share of a class that scores lower, with ties as half."""
        scores, are_ones = self.by_class(self.scores), self.weights is self.repeats is None
        weights = None if are_ones else self.by_class(self.row_weights())[among]
        return _core.placements(scores[label], scores[among], weights) / self.class_weights[among]

    # Variances

    def covariance(self, first: Floats, second: Floats) -> float:
        """That of two statistics, from their units' influences, as they vary within strata."""
        if not self.is_stratified:
            return float(np.sum(self.repeated(first * second))) * unbiasing(self.num_units)
        sizes = self.strata.astype(np.intp)
        factors = np.repeat(sizes / np.maximum(sizes - 1, 1), sizes)
        return float(np.sum(factors * self.centred(first) * self.centred(second)))

    def variance(self, influence: Floats) -> float:
        return self.covariance(influence, influence)

    def centred(self, of_units: Floats) -> Floats:
        """Less each stratum's mean, along the last axis. A stratum's only unit is left as it is."""
        sizes = self.strata.astype(np.intp)
        means = np.add.reduceat(of_units, np.cumsum(sizes) - sizes, axis=-1) / sizes
        return of_units - np.repeat(means * (sizes > 1), sizes, axis=-1)

    def strata_fix_mean_of(self, of_rows: Array) -> bool:
        """Whether these values vary, but every resample would have the same mean of them."""
        if not (self.is_stratified and (spread := np.ptp(of_rows * 1.0))):
            return False
        deviations = (of_rows - np.average(of_rows, weights=self.weights)) / spread
        return self.variance(self.by_unit(deviations) / self.class_weights.sum()) < 1e-24

    def design_effect(self, of_rows: Floats) -> float:
        """How many times the clusters raise the variance of the mean of these values."""
        if not self.is_clustered:
            return 1.0
        deviations = of_rows - np.average(of_rows, weights=self.weights)
        clustered = np.float64(self.variance(self.by_unit(deviations)))
        return float(np.fmax(clustered / self.squared_deviations(deviations), 1))

    def squared_deviations(self, deviations: Floats) -> float:
        """The variance of the weighted sum of these values, if the cases were independent."""
        return float(np.sum((deviations * self.case_weights()) ** 2))

    # Sizes. Those of a class that is absent are NaN.

    def kish_size(self, of_units: Floats) -> float:
        """How many equal units are as informative as units of these weights: (Σm)² / Σm²."""
        return float(self.repeated(of_units).sum() ** 2 / self.repeated(of_units**2).sum())

    @cached_property
    def class_sizes(self) -> list[int]:
        """The numbers of negative and of positive cases."""
        if self.repeats is None:
            return [self.negatives, len(self.scores) - self.negatives]
        return [int(each.sum()) for each in self.by_class(self.repeats)]

    @cached_property
    def class_weights(self) -> Floats:
        if self.weights is None:
            return np.array(self.class_sizes, np.float64)
        return np.array([each.sum() for each in self.by_class(self.row_weights())])

    @cached_property
    def all_units(self) -> float:
        """Kish's number of units."""
        return self.kish_size(self.by_unit(np.ones(len(self.scores))))

    @cached_property
    def rarer_units(self) -> float:
        """Kish's number of units in the class that has fewer."""
        if not self.is_clustered and self.weights is None:
            return float(min(filter(None, self.class_sizes)))
        return float(np.nanmin([self.kish_size(self.by_unit(self.labels == k)) for k in (0, 1)]))

    @cached_property
    def weights_follow_class(self) -> bool:
        """Whether all the cases of a class weigh the same, as in a case-control study."""
        classes = self.of_cases.by_class(self.of_cases.case_weights())
        return not self.is_weighted or not any(len(each) and np.ptp(each) for each in classes)

    @cached_property
    def weight_ratio_of_classes(self) -> float:
        """How many times a positive outweighs a negative of about the same score.

        It is 1 where the two are within a factor of two, as chance and the edges of strata give
        that much. It compares the classes at each score that both have, and wherever one class
        follows the other.
        """
        places = np.unique(self.scores, return_inverse=True)[1]
        entries, size = 2 * places + self.labels, 2 * (places.max() + 1)
        weights, cases = (
            sum_by(entries, each, size).reshape(-1, 2)
            for each in (self.row_weights(), self.cases())
        )
        means, kinds = weights / np.maximum(cases, 1), (cases > 0) @ [1, 2]
        is_change = kinds[1:] * kinds[:-1] == 2
        sums = means[kinds == 3].sum(axis=0) + (means[1:] + means[:-1])[is_change].sum(axis=0)
        return float(sums[1] / sums[0]) if sums.max() > 2 * sums.min() > 0 else 1.0

    @cached_property
    def typical_weights(self) -> Floats:
        """For each class, what a case of it that was not sampled may be expected to weigh.

        That is Σw² / Σw of all the rows. A class's own rows would not do: where few low scores are
        verified, the positives that were missed are heavy, and those that were seen are light.
        """
        cases = self.of_cases
        if self.weights_follow_class:
            return self.class_weights / cases.class_sizes
        return np.full(2, np.average(cases.case_weights(), weights=cases.row_weights()))

    @cached_property
    def class_cases(self) -> Floats:
        """For each class, how many cases of the typical weight it is worth."""
        return np.where(self.class_weights > 0, self.class_weights / self.typical_weights, np.nan)

    @property
    def rarer_cases(self) -> float:
        return float(np.nanmin(self.class_cases))

    @property
    def independent_cases(self) -> float:
        """How many the rarer class is sure to be worth, if each cluster acts as one case."""
        return min(self.rarer_cases, self.rarer_units)

    @cached_property
    def rows_that_move_together(self) -> float:
        """The design effect of the ranks in each class: how many rows of a cluster act as one."""
        if not self.is_clustered:
            return 1.0
        return self.design_effect(np.r_[self.placed(0, among=0), self.placed(1, among=1)])

    @property
    def unseen_shares(self) -> Floats:
        """For each class, the share of it that one more independent case would be."""
        return self.rows_that_move_together / self.class_cases


def unbiasing(count: int) -> float:
    """n / (n - 1), which makes a sum of squares about a mean unbiased."""
    return count / max(count - 1, 1)


def sum_by(groups: Array, values: Floats | None, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)

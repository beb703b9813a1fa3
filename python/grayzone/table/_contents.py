"""What a `ScoreTable` holds, and its arithmetic. The rest of the package works on this.

An *entry* is one class at one distinct score.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.arrays import contiguous
from grayzone._inputs.binary import Sample, as_whole_multiples
from grayzone._types import Array, Floats
from grayzone.table._grid import Grid, shared_grid

_CROWDED_AUROC_ERROR = 1e-3


class Tallies(NamedTuple):
    """What the rows of each entry add up to, each in shape (scores, 2)."""

    weights: Floats
    rows: Floats
    squares: Floats
    largest: Floats

    def times(self, factor: float) -> "Tallies":
        with np.errstate(over="ignore"):
            squares = self.squares * factor * factor
        return Tallies(self.weights * factor, self.rows, squares, self.largest * factor)


@dataclass(frozen=True, eq=False)
class Contents:
    scores: Floats
    """The distinct scores that carry weight, rising."""
    sums: Floats
    """Shape (planes, len(scores) + 1, 2); rust/core/src/thresholds/counts.rs explains them."""
    score_type: np.dtype[Any]
    weighted: Tallies | None = None
    """None if every row has weight 1, as the sums then say everything."""
    unit: float = 1.0
    """What the caller would call a weight of 1. Counting in it keeps ties of 0.1s exact."""
    grid: Grid | None = None
    has_soft_labels: bool = False

    @property
    def totals(self) -> Floats:
        return self.sums[0, -1]

    @cached_property
    def weights(self) -> Floats:
        return np.diff(self.sums[0], axis=0) if self.weighted is None else self.weighted.weights

    @property
    def tallies(self) -> Tallies:
        counts = self.weights
        return self.weighted or Tallies(counts, counts, counts, np.sign(counts))

    def thresholds(self, start: int = 0, end: int | None = None) -> Array:
        """A threshold for each way to split this slice of the scores, from -inf to inf."""
        scores = self.scores[start:end]
        if self.grid:  # the rows that were rounded down to a score lie anywhere up to the next
            return np.r_[-np.inf, scores[1:], np.inf]
        return midpoints(scores, self.score_type)

    def threshold(self, cut: int, *, on_score: bool = False) -> float:
        """The threshold that has the lowest `cut` scores below it: a midpoint, or the next one."""
        if on_score and 0 < cut < len(self.scores):
            return float(self.scores[cut])
        return float(self.thresholds(max(cut - 1, 0), cut + 1)[min(cut, 1)])

    def sums_at(self, thresholds: Array) -> Floats:
        return self.sums.take(np.searchsorted(self.scores, contiguous(thresholds)), axis=1)

    def cells(self, band: Band) -> Floats:
        """The six cells of the band's 2x3 table, in the table's unit."""
        below, not_positive = self.sums_at(np.array([band.lower, band.upper]))[0]
        return np.transpose([below, self.totals - not_positive, not_positive - below]).ravel()

    def with_entries(self, scores: Floats, entries: Tallies | Floats) -> "Contents":
        """A table of the same kind and unit with other entries, as tallies or as counts of rows."""
        weighted = entries if isinstance(entries, Tallies) else None
        weights = contiguous(entries.weights if isinstance(entries, Tallies) else entries)
        sums = _core.accumulate(weights).reshape(-1, len(scores) + 1, 2)
        return replace(self, scores=scores, sums=sums, weighted=weighted)

    def pooled(self, starts: Array) -> "Contents":
        """The table in which each run of scores takes its first. The runs begin at `starts`."""
        scores = self.scores[starts]
        if self.weighted is None:
            sums = self.sums.take(np.append(starts, len(self.scores)), axis=1)
            return replace(self, scores=scores, sums=sums)
        places = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(self.scores)))
        return self.with_entries(scores, _gathered(places, self.weighted))

    def coarsened(self, grid: Grid | None) -> "Contents":
        if grid is None or grid == self.grid:
            return self
        scores = grid.floor(self.scores)
        on_grid = replace(self, scores=scores, grid=grid, score_type=np.dtype(np.float64))
        return on_grid.pooled(np.flatnonzero(_is_new(scores)))

    def as_cases(self) -> "Contents | None":
        """The same table without weights, or None if the rows do not all count alike."""
        if self.weighted is None:
            return self
        weights, rows, _, largest = self.weighted
        is_even = np.allclose(weights, rows * largest.max(initial=0), rtol=1e-14, atol=0)
        is_plain = is_even and not self.has_soft_labels
        return replace(self, unit=1.0).with_entries(self.scores, rows) if is_plain else None

    def weight_in_doubt(self, thresholds: Array) -> float:
        """The weight of the rows that rounding to the grid may have moved across a threshold."""
        if self.grid is None:
            return 0.0
        given = contiguous(thresholds[np.isfinite(thresholds)])
        floored = self.grid.floor(given)
        return float(self.weights[np.isin(self.scores, floored[floored < given])].sum() * self.unit)

    def is_crowded_near_one(self) -> bool:
        """Whether these are probabilities, and a finer grid near 1 could part many ties."""
        if self.grid is None or self.grid.is_fine_near_one or not self.totals.all():
            return False
        near_one = self.weights[(self.scores > 0.99) & (self.scores < 1)] / self.totals
        is_crowded = np.prod(near_one, axis=1).sum() / 2 > _CROWDED_AUROC_ERROR
        return bool(is_crowded and self.scores[0] >= 0 and self.scores[-1] <= 1)

    def auroc_error(self) -> float:
        """The most that rounding to the grid can have moved the AUROC: half of what is tied."""
        with np.errstate(invalid="ignore"):
            return float(np.prod(self.weights / self.totals, axis=1).sum() / 2)


def midpoints(distinct_scores: Floats, score_type: np.dtype[Any]) -> Array:
    cuts = _core.midpoints(distinct_scores, 8 * score_type.itemsize)
    return cuts.astype(score_type, copy=False)


def tabulate(sample: Sample, grid: Grid | None = None) -> Contents:
    """Sort and count, with the scores rounded down to any `grid`."""
    if grid:
        floored = replace(sample, scores=grid.floor(sample.scores), score_type=np.dtype(np.float64))
        return replace(tabulate(floored), grid=grid)
    if sample.weights is None and not sample.has_soft_labels:
        scores, sums = _core.tabulate_unweighted(sample.scores, sample.labels)
        if 2 * len(scores) < len(sample.scores):  # or it would keep the memory of all the rows
            scores, sums = scores.copy(), sums.copy()
        return Contents(scores, sums.reshape(1, -1, 2), sample.score_type)
    weights: Any = 1.0
    unit = 1.0
    if sample.weights is not None and sample.weights.any():
        weights = as_whole_multiples(sample.weights)
        unit = 1.0 if weights is sample.weights else sample.weights[weights == 1].min()
    elif sample.weights is not None:
        weights = sample.weights
    negative, positive = weights * (1.0 - sample.labels), weights * sample.labels
    found = _core.tabulate_weighted(sample.scores, negative, positive)
    if 2 * len(found["scores"]) < len(sample.scores):
        found = {name: column.copy() for name, column in found.items()}
    tallies = Tallies(*(found[name].reshape(-1, 2) for name in Tallies._fields))
    empty = replace(no_rows(sample.score_type), unit=unit, has_soft_labels=sample.has_soft_labels)
    return empty.with_entries(found["scores"], tallies)


def no_rows(score_type: np.dtype[Any]) -> Contents:
    return Contents(np.empty(0), np.zeros((1, 1, 2)), score_type)


def sum_of(first: Contents, second: Contents) -> Contents:
    if not (len(first.scores) and len(second.scores)):
        return first if len(first.scores) else second
    grid = shared_grid(first.grid, second.grid)
    first, second = first.coarsened(grid), second.coarsened(grid)
    scores = np.concatenate([first.scores, second.scores])
    order = np.argsort(scores, kind="stable")  # which merges two sorted runs in O(m)
    is_new, places = _is_new(scores[order]), np.empty_like(order)
    places[order] = np.cumsum(is_new) - 1

    entries: Tallies | Floats
    unit = 1.0
    if first.weighted or second.weighted:
        factors = as_whole_multiples(np.array([first.unit, second.unit]))
        unit = min(first.unit, second.unit) / factors.min()
        both = zip(first.tallies.times(factors[0]), second.tallies.times(factors[1]), strict=True)
        entries = Tallies(*map(np.concatenate, both))
        if entries.weights.sum() * unit > 1e307:
            raise ValueError("the tables' weights add up to too much for float64; scale them down")
    else:
        entries = np.concatenate([first.weights, second.weights])
    kind = replace(
        first,
        score_type=np.promote_types(first.score_type, second.score_type),
        unit=unit,
        has_soft_labels=first.has_soft_labels or second.has_soft_labels,
    )
    return kind.with_entries(scores[order[is_new]], _gathered(places, entries))


def _is_new(rising: Floats) -> Array:
    is_new = np.ones(len(rising), bool)
    is_new[1:] = rising[1:] != rising[:-1]
    return is_new


def _gathered(places: Array, entries: Tallies | Floats) -> Tallies | Floats:
    """Combine the entries of one class that go to one place."""
    targets, size = (2 * places[:, None] + [0, 1]).ravel(), 2 * (places.max(initial=-1) + 1)

    def summed(values: Floats) -> Floats:
        return np.bincount(targets, values.ravel(), size).astype(np.float64).reshape(-1, 2)

    if not isinstance(entries, Tallies):
        return summed(entries)
    largest = np.zeros(size)
    np.maximum.at(largest, targets, entries.largest.ravel())
    return Tallies(
        summed(entries.weights),
        summed(entries.rows),
        summed(entries.squares),
        largest.reshape(-1, 2),
    )

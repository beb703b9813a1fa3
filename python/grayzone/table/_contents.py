"""What a `ScoreTable` holds, and its arithmetic. The rest of the package works on this.

An *entry* is one class at one distinct score.
"""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from grayzone import _core
from grayzone._band import Band, oriented_band
from grayzone._inputs.arrays import contiguous
from grayzone._inputs.binary import LabelledRows, as_whole_multiples
from grayzone._inputs.direction import oriented
from grayzone._types import Array, Floats, Formula
from grayzone.table._grid import Grid, shared_grid
from grayzone.table._sorting import SortedClasses, sorted_classes

_MOST_DOUBT = 1e-3
"""The share of a class that rounding to a grid may move across a threshold."""


Certified = tuple[Array | None, Array | None]
"""For the lower and for the upper threshold, whether each cut may be used. None allows them all."""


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
    stakes: Floats | None = None
    """The mean stake of each entry's rows. A table that is made from this one has none."""

    @property
    def totals(self) -> Floats:
        return self.sums[0, -1]

    @property
    def total_weight(self) -> float:
        """In the caller's unit."""
        return float(self.totals.sum()) * float(self.unit)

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

    def band_by(self, search: Formula, certified: Certified = (None, None)) -> Band | None:
        """What a search in Rust chooses."""
        bits = 0 if self.grid else 8 * self.score_type.itemsize
        stakes = None if self.stakes is None else self.at_stake.sums
        ends = _core.choose_band(
            contiguous(self.scores), self.sums, bits, search, stakes, certified
        )
        return None if ends is None else Band(ends[0], ends[1])

    def with_stakes(self, entries: Array, weights: Floats, stakes: Floats) -> "Contents":
        """`entries` has each row's position in a flattened array of entries."""
        size = 2 * len(self.scores)
        totals, staked = (np.bincount(entries, each, size) for each in (weights, weights * stakes))
        return replace(self, stakes=(staked / np.where(totals > 0, totals, 1)).reshape(-1, 2))

    @cached_property
    def at_stake(self) -> "Contents":
        """The table in which each row counts as many times as its stake."""
        assert self.stakes is not None
        return self.with_entries(self.scores, self.weights * self.stakes)

    def oriented(self, low_is_positive: bool) -> "Contents":
        """The table of the oriented scores."""
        if not low_is_positive:
            return self
        scores, grid = oriented(self.scores[::-1], True), self.grid and self.grid.mirrored()
        entries = self.weighted and Tallies(*(column[::-1].copy() for column in self.weighted))
        return replace(self, grid=grid).with_entries(
            grid.floor(scores) if grid else scores, entries or self.weights[::-1]
        )

    def sums_at(self, thresholds: Array) -> Floats:
        return self.sums.take(np.searchsorted(self.scores, contiguous(thresholds)), axis=1)

    def cells(self, band: Band) -> Floats:
        """The six cells of the band's 2x3 table, in the table's unit."""
        if band.low_is_positive:
            return self.oriented(True).cells(oriented_band(band))
        below, not_positive = self.sums_at(np.array([band.lower, band.upper]))[0]
        return np.transpose([below, self.totals - not_positive, not_positive - below]).ravel()

    def with_entries(self, scores: Floats, entries: Tallies | Floats) -> "Contents":
        """A table of the same kind and unit with other entries, as tallies or as counts of rows."""
        weighted = entries if isinstance(entries, Tallies) else None
        weights = contiguous(entries.weights if isinstance(entries, Tallies) else entries)
        sums = _core.accumulate(weights).reshape(-1, len(scores) + 1, 2)
        return replace(self, scores=scores, sums=sums, weighted=weighted, stakes=None)

    def pooled(self, starts: Array) -> "Contents":
        """The table in which each run of scores takes its first. The runs begin at `starts`."""
        scores = self.scores[starts]
        if self.weighted is None:
            sums = self.sums.take(np.append(starts, len(self.scores)), axis=1)
            return replace(self, scores=scores, sums=sums, stakes=None)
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
        if self.has_soft_labels or not is_even:
            return None
        return replace(self.with_entries(self.scores, rows), unit=1.0, stakes=self.stakes)

    def weight_in_doubt(self, thresholds: Array) -> float:
        """The weight of the rows that rounding to the grid may have moved across a threshold."""
        return float(self._in_doubt(thresholds).sum() * self.unit)

    def require_little_doubt(self, thresholds: Array) -> None:
        """Rounding can move a whole tie across a threshold that is not on the grid."""
        doubt = self._in_doubt(thresholds)
        if np.any(doubt > _MOST_DOUBT * self.totals):
            raise ValueError(
                "table is coarse, and a threshold is not on its grid, so rows with a weight of "
                f"{doubt.sum() * self.unit:,.6g} could lie on either side of it; make the table "
                "again, and pass the band itself, or a statistic's thresholds, as keep"
            )

    def _in_doubt(self, thresholds: Array) -> Floats:
        """The entries at the scores that were rounded down from both sides of a threshold."""
        if self.grid is None:
            return np.zeros((0, 2))
        given = contiguous(thresholds[np.isfinite(thresholds)])
        floored = self.grid.floor(given)
        return self.weights[np.isin(self.scores, floored[floored < given])]

    def auroc_error(self) -> float:
        """The most that rounding to the grid can have moved the AUROC: half of what is tied."""
        with np.errstate(invalid="ignore"):
            return float(np.prod(self.weights / self.totals, axis=1).sum() / 2)


def midpoints(distinct_scores: Floats, score_type: np.dtype[Any]) -> Array:
    cuts = _core.midpoints(distinct_scores, 8 * score_type.itemsize)
    return cuts.astype(score_type, copy=False)


def tabulate(sample: LabelledRows, grid: Grid | None = None) -> Contents:
    """Sort and count, with the scores rounded down to any `grid`."""
    if grid:
        floored = replace(
            sample, own_scores=grid.floor(sample.scores), score_type=np.dtype(np.float64)
        )
        return replace(tabulate(floored), grid=grid)
    if sample.are_plain:
        return counted(sorted_classes(sample.own_scores, sample.labels), sample.score_type)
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


def counted(classes: SortedClasses, score_type: np.dtype[Any]) -> Contents:
    scores, sums = _core.tabulate_classes(*classes)
    if 2 * len(scores) < len(classes.scores):  # or it would keep the memory of all the rows
        scores, sums = scores.copy(), sums.copy()
    return Contents(scores, sums.reshape(1, -1, 2), score_type)


def no_rows(score_type: np.dtype[Any]) -> Contents:
    return Contents(np.empty(0), np.zeros((1, 1, 2)), score_type)


def sum_of(*tables: Contents) -> Contents:
    parts = [each for each in tables if len(each.scores)] or [tables[-1]]
    if len(parts) == 1:
        return parts[0]
    grid = reduce(shared_grid, (each.grid for each in parts))
    parts = [each.coarsened(grid) for each in parts]
    scores = np.concatenate([each.scores for each in parts])
    order = np.argsort(scores, kind="stable")  # which merges the sorted runs
    is_new, places = _is_new(scores[order]), np.empty_like(order)
    places[order] = np.cumsum(is_new) - 1

    entries: Tallies | Floats
    unit = 1.0
    if any(each.weighted for each in parts):
        require_finite_sum(sum(each.total_weight for each in parts))
        units = np.array([each.unit for each in parts])
        factors = as_whole_multiples(units)
        unit = float(units.min() / factors.min())
        scaled = (each.tallies.times(factor) for each, factor in zip(parts, factors, strict=True))
        entries = Tallies(*map(np.concatenate, zip(*scaled, strict=True)))
    else:
        entries = np.concatenate([each.weights for each in parts])
    kind = replace(
        parts[0],
        score_type=np.result_type(*{each.score_type for each in parts}),
        unit=unit,
        has_soft_labels=any(each.has_soft_labels for each in parts),
    )
    return kind.with_entries(scores[order[is_new]], _gathered(places, entries))


def require_finite_sum(weight: float) -> None:
    if weight > 1e307:
        raise ValueError("the tables' weights add up to too much for float64; scale them down")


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

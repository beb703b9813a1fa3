"""Every pair of a set of cuts, or some of them, without storing their columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._inputs.arrays import contiguous
from grayzone._settings import get_max_pairs
from grayzone._types import Array, Floats
from grayzone.table._contents import counted
from grayzone.table._sorting import SortedClasses

FieldValues = tuple[Array, ...]
"""lower_thresh, upper_thresh, sn, sp and indet_frac."""


@dataclass(frozen=True, eq=False)
class SomePairs:
    """Rows as the positions of their cuts, which take a fifth of the room of their columns."""

    cuts: Callable[[], Array]
    """A call, because an area needs no thresholds and they take a pass to make."""
    sums: Floats
    positions: Array | None = None
    """Shape (rows, 2). None stands for each cut with itself, from the highest down."""

    def columns(self) -> FieldValues:
        cuts, rates = self.cuts(), _core.rates_at_cuts(self.sums, self.positions)
        if self.positions is None:
            return cuts[::-1].copy(), cuts[::-1].copy(), *rates
        return *map(cuts.take, self.positions.T), *rates

    def area(self) -> float | None:
        """That under the ROC curve, or None if rounding has put the rows out of order."""
        area, in_order = _core.area_at_cuts(self.sums, self.positions)
        return area if in_order else None


@dataclass(frozen=True, eq=False)
class PlainCurve:
    """The ordinary ROC curve of unweighted rows, whose area needs no table."""

    classes: SortedClasses
    score_type: np.dtype[Any]

    def columns(self) -> FieldValues:
        table = counted(self.classes, self.score_type)
        return SomePairs(table.thresholds, table.sums).columns()

    def area(self) -> float:
        return _core.area_of_classes(*self.classes)


@dataclass(frozen=True, eq=False)
class AllPairs:
    """The pairs `i <= j`, with `i` varying slowest. Its arrays are never changed or handed out."""

    cuts: Array
    sums: Floats
    has_empty_cells: bool
    """Whether some neighbouring cuts may have no weight between them."""

    @property
    def size(self) -> int:
        return len(self.cuts) * (len(self.cuts) + 1) // 2

    def column(self, field: str) -> Array:
        self._require_storable(self.size)
        column = _core.sweep(self.sums, contiguous(self.cuts), field)
        return column.astype(self.cuts.dtype, copy=False) if field.endswith("thresh") else column

    def take(self, item: Any) -> FieldValues | None:
        """The rows at a slice or at positions, or `None` for other kinds of index."""
        if isinstance(item, tuple):
            return self.take(item[0]) if len(item) == 1 else None
        if isinstance(item, slice):
            span = range(self.size)[item]
            self._require_storable(len(span))
            rows = np.arange(span.start, span.stop, span.step)
        else:
            rows = np.asarray(item)
            if rows.dtype.kind not in "iu":
                return None
            if rows.size and not -self.size <= int(rows.min()) <= int(rows.max()) < self.size:
                raise IndexError(f"index {item} is out of bounds for {self.size:,} pairs")
            rows = rows.astype(np.int64) % self.size
        columns = self._listed(np.transpose(self._pairs_at(rows.ravel()))).columns()
        return tuple(column.reshape(rows.shape)[()] for column in columns)

    def roc_curve(self, budget: float) -> SomePairs:
        return self._search(lambda sums: _core.roc_frontier(sums, budget))

    def sn_eq_sp_graph(self) -> SomePairs:
        return self._search(_core.sn_eq_sp_graph)

    def _search(self, find: Callable[[Floats], Array]) -> SomePairs:
        if not self.has_empty_cells:
            return self._listed(find(self.sums))
        # Cuts with no weight between them tie, and the first wins.
        differs = np.any(self.sums[:, 1:] != self.sums[:, :-1], axis=(0, 2))
        kept = np.flatnonzero(np.r_[True, differs])
        return self._listed(kept[find(self.sums.take(kept, axis=1))])

    def _listed(self, positions: Array) -> SomePairs:
        pairs = contiguous(positions, np.uint32).reshape(-1, 2)
        return SomePairs(lambda: self.cuts, self.sums, pairs)

    def _pairs_at(self, rows: Array) -> tuple[Array, Array]:
        # Counted from the end, the runs of one lower cut have lengths 1, 2, 3, ...
        from_end = self.size - 1 - rows
        run = ((np.sqrt(8.0 * from_end + 1) - 1) // 2).astype(np.int64)
        run -= run * (run + 1) // 2 > from_end
        run += (run + 1) * (run + 2) // 2 <= from_end
        last = len(self.cuts) - 1
        return last - run, last - (from_end - run * (run + 1) // 2)

    def _require_storable(self, rows: int) -> None:
        if rows > get_max_pairs():
            raise MemoryError(
                f"storing {rows:,} pairs of thresholds takes {8 * rows / 1e9:,.1f} GB a field, and "
                f"the limit is {get_max_pairs():,} pairs. Call roc_curve(), sn_eq_sp_graph() or "
                "eval(), or take a row or a short slice, which store none; or raise the limit with "
                "grayzone.set_max_pairs()"
            )

"""Every pair of a set of cuts, without storing the pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._inputs.arrays import contiguous
from grayzone._settings import get_max_pairs
from grayzone._types import Array, Floats

FieldValues = tuple[Array, ...]
"""lower_thresh, upper_thresh, sn, sp and indet_frac."""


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
        columns = self._columns_at(*self._pairs_at(rows.ravel()))
        return tuple(column.reshape(rows.shape)[()] for column in columns)

    def roc_curve(self, budget: float) -> FieldValues:
        return self._search(lambda sums: _core.roc_frontier(sums, budget))

    def sn_eq_sp_graph(self) -> FieldValues:
        return self._search(_core.sn_eq_sp_graph)

    def _search(self, find: Callable[[Floats], list[Array]]) -> FieldValues:
        if not self.has_empty_cells:
            return self._columns_at(*find(self.sums))
        # Cuts with no weight between them tie, and the first wins.
        differs = np.any(self.sums[:, 1:] != self.sums[:, :-1], axis=(0, 2))
        kept = np.flatnonzero(np.r_[True, differs])
        lower, upper = find(self.sums.take(kept, axis=1))
        return self._columns_at(kept[lower], kept[upper])

    def _columns_at(self, lower: Array, upper: Array) -> FieldValues:
        rates = _core.rates_at_cuts(self.sums, lower, upper)
        return self.cuts.take(lower), self.cuts.take(upper), *rates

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

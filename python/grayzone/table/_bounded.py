"""Tables that stay within a size, by taking the finest grid on which they fit.

A part of the rows never has more distinct scores than all of them. So a grid that a part needs is
never too coarse for the whole, and the final table does not depend on how the rows were split.
"""

from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from grayzone._inputs.binary import LabelledRows
from grayzone.table._contents import Contents, sum_of, tabulate
from grayzone.table._grid import MOST_BITS, Grid


@dataclass(frozen=True)
class Bound:
    most_scores: int
    kept: tuple[float, ...] = ()
    """Thresholds whose counts must stay exact, rising."""

    def count(self, sample: LabelledRows, needed: Grid | None = None) -> Contents:
        """`needed` is a grid that other rows of the same table have needed. It only saves time."""
        return self._fitted(tabulate(sample, needed))

    def add(self, first: Contents, second: Contents) -> Contents:
        return self._fitted(sum_of(first, second))

    def _fitted(self, contents: Contents) -> Contents:
        if len(contents.scores) <= self.most_scores:
            return contents
        finest = contents.grid or Grid(MOST_BITS, is_fine_near_one=True, kept=self.kept)

        def size_with(bits: int) -> int:
            floored = replace(finest, bits=bits).floor(contents.scores)
            return 1 + int(np.count_nonzero(floored[1:] != floored[:-1]))

        bits = bisect_right(range(1, finest.bits + 1), self.most_scores, key=size_with)
        return contents.coarsened(replace(finest, bits=max(bits, 1)))

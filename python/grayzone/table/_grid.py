"""The values that a coarse table's scores are rounded down to. They never depend on the data."""

from dataclasses import dataclass

import numpy as np

from grayzone import _core
from grayzone._inputs.arrays import contiguous
from grayzone._types import Floats

MOST_BITS = 52


@dataclass(frozen=True)
class Grid:
    bits: int
    is_fine_near_one: bool
    """Whether a value from 0.5 to 1 keeps that many bits of its distance from 1."""
    kept: tuple[float, ...]
    """Further values, rising."""

    def floor(self, scores: Floats) -> Floats:
        return _core.floor_to_grid(contiguous(scores), self.bits, self.is_fine_near_one, self.kept)

    def holds(self, threshold: float) -> bool:
        return bool(np.isinf(threshold) or self.floor(np.array([threshold]))[0] == threshold)


def shared_grid(first: Grid | None, second: Grid | None) -> Grid | None:
    """The values that are on both. None stands for every float."""
    if first is None or second is None:
        return first or second
    kept = sorted(t for t in {*first.kept, *second.kept} if first.holds(t) and second.holds(t))
    is_fine_near_one = first.is_fine_near_one and second.is_fine_near_one
    return Grid(min(first.bits, second.bits), is_fine_near_one, tuple(kept))

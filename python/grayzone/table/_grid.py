"""The values that a coarse table's scores are rounded down to. They never depend on the data."""

from dataclasses import dataclass, replace

import numpy as np

from grayzone import _core
from grayzone._inputs.arrays import contiguous
from grayzone._inputs.direction import oriented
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

    def mirrored(self) -> "Grid":
        """The grid that parts the negated scores where this one parts the scores."""
        return MirroredGrid(self.bits, self.is_fine_near_one, self.kept)

    def last_before_next(self, scores: Floats) -> Floats:
        """The greatest float that is rounded down to the same value as each score."""
        plain = replace(self, is_fine_near_one=False, kept=())
        with np.errstate(over="ignore"):
            above = np.minimum(np.nextafter(scores, np.inf), np.finfo(float).max)
        origin = np.where(self.is_fine_near_one & (above > 0.5) & (above < 1), 1.0, 0.0)
        next_kept = np.r_[self.kept, np.inf][np.searchsorted(self.kept, above)]
        next_value = np.minimum(origin - plain.floor(origin - above), next_kept)
        return np.maximum(np.nextafter(next_value, -np.inf), scores)


class MirroredGrid(Grid):
    """A coarse table's grid, once the table is oriented for a marker where low means positive."""

    def floor(self, scores: Floats) -> Floats:
        return oriented(self.mirrored().last_before_next(oriented(scores, True)), True)

    def mirrored(self) -> Grid:
        return Grid(self.bits, self.is_fine_near_one, self.kept)


def shared_grid(first: Grid | None, second: Grid | None) -> Grid | None:
    """The values that are on both. None stands for every float."""
    if first is None or second is None:
        return first or second
    kept = sorted(t for t in {*first.kept, *second.kept} if first.holds(t) and second.holds(t))
    is_fine_near_one = first.is_fine_near_one and second.is_fine_near_one
    return Grid(min(first.bits, second.bits), is_fine_near_one, tuple(kept))

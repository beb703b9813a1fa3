"""The two ends of an interval, with the name of the method that gave them."""

import math
from typing import NamedTuple

import numpy as np

ROUNDING = 1e-12


class Limits(NamedTuple):
    low: float
    high: float
    method: str

    @property
    def has_width(self) -> bool:
        return self.high - self.low > ROUNDING

    def reaching(self, other: "Limits", method: str | None = None) -> "Limits":
        """The least interval that holds both. One with no limits adds nothing."""
        if not (self.low <= self.high and other.low <= other.high):
            return self if self.low <= self.high else other
        return Limits(min(self.low, other.low), max(self.high, other.high), method or self.method)

    def holding(self, value: float) -> "Limits":
        return self.reaching(Limits(value, value, self.method))

    def shifted(self, distance: float, possible: tuple[float, float]) -> "Limits":
        low, high = np.clip(np.add(self[:2], distance), *possible)
        return Limits(low, high, self.method)


NO_LIMITS = Limits(math.nan, math.nan, "none")


def fixed_at(value: float) -> Limits:
    """The limits of what cannot vary, such as the indeterminate share of a single threshold."""
    return Limits(value, value, "fixed")

"""One group's statistic minus another's, where the groups have no case in common."""

import math
from dataclasses import dataclass

from grayzone._proportions import normal_quantile, wilson_at
from grayzone.inference._results import Estimate

_MOST_FOR_FISHER = 10**9
"""Beyond about three times as many cases, SciPy's test overflows."""


@dataclass(frozen=True)
class GroupDifference:
    """It is made from two finished estimates, as a result does not keep its rows."""

    parts: tuple[Estimate, Estimate]
    level: float
    is_share: bool
    errors: tuple[tuple[float, float], ...] = ()
    """For AUROCs that each have a variance: their standard errors and numbers of units."""

    @property
    def bounds(self) -> tuple[float, float]:
        return (-1, 1) if self.is_share else (-math.inf, math.inf)

    @property
    def estimate(self) -> float:
        return self.parts[0].estimate - self.parts[1].estimate

    @property
    def cases(self) -> list[tuple[int, int]]:
        """Each group's hits and cases, if both are plain counts."""
        found = [(int(c[0]), int(c[1])) for each in self.parts if (c := each._cases)]
        return found if len(found) == 2 and found[0][1] + found[1][1] <= _MOST_FOR_FISHER else []

    @property
    def variance(self) -> float:
        return sum(error**2 for error, _ in self.errors)

    @property
    def freedom(self) -> float:
        """Welch and Satterthwaite's."""
        return self.variance**2 / sum(error**4 / (units - 1) for error, units in self.errors)

    def limited_at(self, level: float) -> list[tuple[float, float, float]]:
        """Each estimate with its limits, rescaled to another level for the P value."""
        return [
            (
                each.estimate,
                self._rescaled(each.estimate, each.low, level),
                self._rescaled(each.estimate, each.high, level),
            )
            for each in self.parts
        ]

    def _rescaled(self, value: float, limit: float, level: float) -> float:
        own_z, z = normal_quantile(self.level), normal_quantile(level)
        if not (self.is_share and 0 < limit < 1 and limit != value):
            return value + (limit - value) * z / own_z
        cases = own_z**2 * limit * (1 - limit) / (limit - value) ** 2  # for which it is Wilson's
        return float(wilson_at(value, cases, z)[limit > value])

"""A paired difference as a measure, with the parts of its intervals that no level changes."""

import math
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from grayzone._types import Floats
from grayzone.inference._limits import ROUNDING, Limits
from grayzone.inference._measures import Measure, OfBand, OfModel
from grayzone.inference._score import unseen_reach
from grayzone.stats._ratios import CLASSES

Part = TypeVar("Part", bound=Measure)


class Paired(Measure, Generic[Part]):
    """One score's statistic minus another's, on the same rows."""

    def __init__(self, first: Part, second: Part) -> None:
        self.first, self.second = self.parts = first, second
        self.label, self.ranking = f"{first.label}, difference", first.ranking
        self.digits = first.digits
        self.estimate = first.estimate - second.estimate
        self.distribution = first.distribution - second.distribution
        least, greatest = first.possible
        self.possible = least - greatest, greatest - least
        self.is_tuned = first.is_tuned or second.is_tuned
        self.is_held_at_target = first.is_held_at_target or second.is_held_at_target

    @property
    def is_certain(self) -> bool:
        return self.first.is_certain and self.second.is_certain

    @property
    def out_of_bag(self) -> float | None:
        first, second = self.first.out_of_bag, self.second.out_of_bag
        return None if first is None or second is None else first - second

    def influence(self) -> Floats:
        return self.first.influence() - self.second.influence()

    def acceleration_from(self, influence: Floats) -> float:
        return self.first.acceleration_from(influence)

    @cached_property
    def correlation(self) -> float:
        """That of the two statistics over the resamples, or 0 if one never varies."""
        found = np.corrcoef(self.first.distribution, self.second.distribution)[0, 1]
        return float(np.nan_to_num(found))

    def combined(self, a: Limits, b: Limits, correlation: float) -> Limits:
        """The two statistics' own limits, combined by recovering their variances (MOVER)."""

        def arm(one: float, other: float) -> float:
            return math.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))

        first, second = (each.estimate for each in self.parts)
        arms = -arm(first - a.low, b.high - second), arm(a.high - first, second - b.low)
        return Limits(*arms, "mover").shifted(self.estimate, self.possible)

    def typical_gap(self, of_first: Floats, of_second: Floats) -> float:
        """The root mean square gap within a unit, between values for each ranking's rows."""
        gaps = self.first.ranking.by_unit(of_first) - self.second.ranking.by_unit(of_second)
        return math.sqrt(np.sum(gaps**2) / self.ranking.squared_sizes())

    @cached_property
    def rank_disagreement(self) -> float:
        """How far apart the scores typically rank a unit within its class, from 0 to 1.

        An unseen case among the other class would be placed that differently by the two.
        """
        return self.typical_gap(*(each.ranking.ranks_in_class() for each in self.parts))


class Difference(Paired[OfModel]):
    """Between two models that each have a band, a rule or neither."""

    @cached_property
    def without_confidence(self) -> "Difference | None":
        """The same without the rules' confidence, if it depends on one."""
        if not (self.is_tuned and any(each.model.without_confidence for each in self.parts)):
            return None
        return Difference(*(p.in_model(p.model.without_confidence or p.model) for p in self.parts))

    def reach_of_reversals(self, level: float) -> float:
        """Where every unit favours one model: how far unseen ones that favour the other reach."""
        first, span = self.first, self.possible[1]
        if abs(self.estimate) <= ROUNDING or not math.isfinite(span):
            return 0.0
        shares = first.statistic.shares if isinstance(first, OfBand) else CLASSES
        units = np.nanmin([each.model.cells.kish_size(s) for each in self.parts for s in shares])
        return unseen_reach(1 / units, level) * (span + abs(self.estimate))

    @cached_property
    def error_with_bands_fixed(self) -> float:
        return float(np.sqrt(np.sum(np.square(self.influence()))))

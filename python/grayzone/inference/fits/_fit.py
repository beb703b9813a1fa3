"""What every statistic tells the table of methods about itself."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from grayzone._types import Floats
from grayzone.inference.resample._jackknife import acceleration_of, groups_in_strata
from grayzone.inference.sample._sample import Sample

_HELD_SPREAD = 0.5
"""A rule holds a statistic whose spread is under this part of what it is with the band fixed."""


class Draws(NamedTuple):
    """A statistic in the resamples. Nothing is drawn until one of these is called."""

    values: Callable[[], Floats]
    on_original: Callable[[], Floats] | None = None
    """For a tuned band: what each resample's band gives on the original rows."""
    is_held: bool | None = None
    """Whether the rule holds the statistic at a target, or None if the rule does not say."""
    is_flattered: bool = True
    """False where neither end is the better one, so that no rule strives to move it."""


class Fit:
    """One statistic on one sample.

    A subclass gives the `influence` if it has a formula for it, and otherwise the `variance` comes
    from the resamples. `apparent` is the value on the rows as they are, and `estimate` is that
    value less any optimism from tuning the band on the same rows.
    """

    digits: int | None = None
    """The significant digits to print, where three decimals would show too little."""
    moves_in_jumps = False
    """Whether it is read at one threshold, which tied scores move a long way or not at all."""
    own_row: Any = None
    """Its row of the table, which a ratio or a difference of it reads at many levels."""

    def __init__(
        self,
        label: str,
        sample: Sample,
        apparent: float,
        draws: Draws,
        bounds: tuple[float, float] = (0, 1),
    ) -> None:
        self.label, self.sample, self.apparent = label, sample, float(apparent)
        self.draws, self.bounds = draws, bounds

    @property
    def is_tuned(self) -> bool:
        return self.draws.on_original is not None

    @cached_property
    def estimate(self) -> float:
        """Efron's correction takes off what a band gains, on average, in its own resample."""
        if not (self.is_tuned and self.draws.is_flattered and len(self.gains)):
            return self.apparent
        return self.within_bounds(self.apparent - float(self.gains.mean()))

    def within_bounds(self, value: float) -> float:
        return float(min(max(value, self.bounds[0]), self.bounds[1]))

    @property
    def is_fixed(self) -> bool:
        """Whether the band or the design leaves it no other value."""
        return False

    @property
    def has_few_scores(self) -> bool:
        return self.sample.has_few_scores

    @property
    def counts(self) -> tuple[float, float] | None:
        """The numerator and the denominator, if it is a proportion."""
        return None

    @property
    def basis(self) -> "Fit":
        """The statistic that this one is a function of, or else itself."""
        return self

    @cached_property
    def distribution(self) -> Floats:
        return np.array(self.draws.values())

    @cached_property
    def ordered(self) -> Floats:
        """The resampled values that are defined."""
        return np.sort(defined(self.distribution))

    @cached_property
    def gains(self) -> Floats:
        """For a tuned band: what each resample's band gains there over the original rows."""
        assert self.draws.on_original is not None
        return defined(self.distribution - self.draws.on_original())

    @property
    def is_held_at_target(self) -> bool:
        """Whether the rule sets it, so that resampling hardly moves it."""
        if not self.is_tuned or self.draws.is_held is not None:
            return bool(self.draws.is_held)
        return bool(len(self.gains) and self.ordered.std() < _HELD_SPREAD * self.gains.std())

    def influence(self) -> Floats | None:
        """Each unit's influence on the statistic, with the band held still."""
        return None

    def group_influence(self) -> Floats:
        """Without a formula for `influence`: that of each group of units, which BCa needs."""
        raise NotImplementedError

    @cached_property
    def variance(self) -> float:
        if self.draws.on_original:
            # A rule can hold the resampled values still, but the gains vary as the estimate does.
            return float(self.gains.var()) if len(self.gains) else math.nan
        return self.variance_with_band_fixed()

    def variance_with_band_fixed(self) -> float:
        if (influence := self.influence()) is not None:
            return self.sample.variance(influence)
        return float(self.ordered.var()) if len(self.ordered) else math.nan

    @property
    def units(self) -> float:
        """Kish's number of the units that the variance rests on."""
        return self.sample.rarer_units

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        """How far one more independent case could lower the statistic, and how far raise it."""
        raise NotImplementedError

    @property
    def effect_of_disagreeing(self) -> float:
        """How far it could move if another score judged one case otherwise."""
        return sum(self.unseen_effects)

    def moved_towards_bounds(self, share: float) -> tuple[float, float]:
        """`unseen_effects` for a mean, of which one more case would be this share."""
        share, (least, greatest) = min(share, 1), self.bounds
        return share * (self.apparent - least), share * (greatest - self.apparent)

    @cached_property
    def acceleration(self) -> float:
        """For BCa: a sixth of the skewness of the influences within strata."""
        sample = self.sample
        if (influence := self.influence()) is None:
            return acceleration_of(self.group_influence(), groups_in_strata(sample))
        return acceleration_of(influence, sample.strata, sample.repeats)


def defined(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def extreme_effects(changes: Floats) -> tuple[float, float]:
    """The largest fall and the largest rise among some changes, each as at least 0."""
    finite = changes[np.isfinite(changes)]
    return float(-finite.min(initial=0)), float(finite.max(initial=0))

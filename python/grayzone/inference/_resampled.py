"""From a statistic's resampled values to its interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from statistics import NormalDist

import numpy as np

from grayzone._inputs.arrays import Array, Floats
from grayzone._proportions import normal_quantile
from grayzone.inference._engine import Options
from grayzone.inference._formulas import NO_LIMITS, Limits, estimate_of
from grayzone.inference._results import Estimate

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Resampled:
    """A statistic on the rows as they are, and in each resample."""

    label: str
    estimate: float
    distribution: Floats
    possible: tuple[float, float]
    influence: Callable[[], Floats | float]
    """Of each unit. Only BCa asks."""
    exact: Callable[[], Limits] | None = None
    """What stands in if the resamples show no spread."""
    needs_exact: bool = False
    is_pinned: bool = False
    """Whether a rule holds it at a target, so that resamples hardly move it."""
    out_of_bag: tuple[float, float, float] | None = None
    """The value and its limits."""

    def minus(self, other: "Resampled", bound: Callable[[], Limits], level: float) -> "Resampled":
        @cache
        def by_influence() -> Limits:
            """For the two bands as they are, however they were chosen."""
            margin = normal_quantile(level) * np.sqrt(np.sum(np.square(influence())))
            if not margin > _ROUNDING:
                return bound()
            return max(estimate - margin, -widest), min(estimate + margin, widest), "normal"

        def influence() -> Floats | float:
            return self.influence() - other.influence()

        estimate, widest = self.estimate - other.estimate, self.possible[1] - self.possible[0]
        out_of_bag = None
        if self.out_of_bag and other.out_of_bag:
            value = self.out_of_bag[0] - other.out_of_bag[0]
            low, high = np.clip(np.add(by_influence()[:2], value - estimate), -widest, widest)
            out_of_bag = value, low, high
        return Resampled(
            f"{self.label}, difference",
            estimate,
            self.distribution - other.distribution,
            (-widest, widest),
            influence,
            by_influence,
            is_pinned=self.is_pinned or other.is_pinned,
            out_of_bag=out_of_bag,
        )

    def summary(self, options: Options, strata: Array) -> Estimate:
        values = _defined(self.distribution)
        limits = self._limits(values, options, strata)
        is_telling = limits[1] - limits[0] > _ROUNDING and not (self.needs_exact or self.is_pinned)
        if self.exact and not math.isnan(self.estimate) and not is_telling:
            limits = self.exact()
        summary = replace(
            estimate_of(self.label, self.estimate, limits),
            distribution=self.distribution,
            num_undefined=len(self.distribution) - len(values),
        )
        if self.out_of_bag is None:
            return summary
        value, low, high = map(float, self.out_of_bag)
        return replace(summary, out_of_bag=value, out_of_bag_low=low, out_of_bag_high=high)

    def _limits(self, values: Floats, options: Options, strata: Array) -> Limits:
        if math.isnan(self.estimate) or not len(values):
            return NO_LIMITS
        low, high = _quantiles(values, *_tails(options.level))
        if options.method == "basic" and math.isfinite(self.estimate + low + high):
            low, high = np.clip(2 * self.estimate - np.array([high, low]), *self.possible)
            return low, high, "basic"
        if options.method == "bca" and (tails := self._bca_tails(values, options.level, strata)):
            return *_quantiles(values, *tails), "bca"
        return low, high, "percentile"

    def _bca_tails(self, values: Floats, level: float, strata: Array) -> list[float] | None:
        """None where BCa has no answer: all resamples on one side, or too much skew."""
        tied = np.isclose(values, self.estimate, rtol=_ROUNDING, atol=0)
        below = float(np.mean(np.where(tied, 0.5, values < self.estimate)))
        if not 0 < below < 1:
            return None
        normal, z = NormalDist(), normal_quantile(level)
        bias, acceleration = normal.inv_cdf(below), _acceleration(self.influence(), strata)
        if max(acceleration * (bias - z), acceleration * (bias + z)) >= 1:
            return None
        return [normal.cdf(bias + end / (1 - acceleration * end)) for end in (bias - z, bias + z)]


def _acceleration(influence: Floats | float, strata: Array) -> float:
    if not isinstance(influence, np.ndarray):
        return 0.0
    sizes = strata.astype(np.intp)
    means = np.add.reduceat(influence, np.cumsum(sizes) - sizes) / sizes
    centred = influence - np.repeat(means, sizes)
    squares = centred * centred
    acceleration = np.sum(squares * centred) / np.sum(squares) ** 1.5 / 6
    return float(acceleration) if np.isfinite(acceleration) else 0.0


def _defined(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)])


def _tails(level: float) -> tuple[float, float]:
    return (1 - level) / 2, (1 + level) / 2


def _quantiles(ordered: Floats, low: float, high: float) -> tuple[float, float]:
    """Linear, as NumPy's. Beside an infinite value, where that gives NaN, they step outwards."""
    limits = []
    for side, tail in enumerate((low, high)):
        position = tail * (len(ordered) - 1)
        ends = float(ordered[math.floor(position)]), float(ordered[math.ceil(position)])
        gap = ends[1] - ends[0]
        limits.append(ends[0] + gap * (position % 1) if math.isfinite(gap) else ends[side])
    return limits[0], limits[1]

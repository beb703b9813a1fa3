"""Limits for many points at once. Arrays of resamples have a row for each point."""

from dataclasses import dataclass

import numpy as np

from grayzone._proportions import normal_quantile, wilson_at
from grayzone._types import Floats
from grayzone.inference.intervals._formulas import t_quantile
from grayzone.inference.sample._sample import FEW_EVENTS

_ENOUGH_EVENTS = 10
_MOST_VALUES = 20_000_000


@dataclass(frozen=True)
class Assurance:
    """How sure a band is to be."""

    level: float
    is_simultaneous: bool
    units: float
    """How many units the resamples' spread rests on."""
    independent_points: int
    """About how many independent points the whole curve is worth."""

    def multiplier(self, deviations: Floats, points: int) -> float:
        """How many standard errors the band reaches. `deviations` are in standard errors too.

        Resamples can be too lumpy to show that, so it is at least Bonferroni's for the
        independent points.
        """
        level = self._level_of_each(points)
        z = normal_quantile(level)
        if self.is_simultaneous and deviations.size:
            largest = np.nan_to_num(np.abs(deviations)).max(axis=0)
            z = max(z, float(np.quantile(largest, self.level)))
        return z * t_quantile(level, self.units) / normal_quantile(level)

    def unseen_share(self, unit: float, points: int) -> float:
        """How much of a class could lie beyond all that was seen, in units of this share."""
        return 1 - min(1 - self._level_of_each(points), (1 - self.level) / 2) ** unit

    def tails(self, resampled: Floats) -> Floats:
        """Each point's percentile limits, over the resamples that define it."""
        tail = (1 - self._level_of_each(len(resampled))) / 2
        last = np.maximum(np.sum(~np.isnan(resampled), axis=1) - 1, 0)
        ranks = np.c_[np.floor(tail * last), np.ceil((1 - tail) * last)].astype(int)
        return np.take_along_axis(np.sort(resampled, axis=1), ranks, axis=1).T

    def _level_of_each(self, points: int) -> float:
        shared = min(max(points, 1), self.independent_points) if self.is_simultaneous else 1
        return 1 - (1 - self.level) / shared


def spread(resampled: Floats) -> Floats:
    """Each point's standard deviation over the resamples that define it, or 0 if none does."""
    counts = np.sum(~np.isnan(resampled), axis=1)
    deviations = resampled - (np.nansum(resampled, axis=1) / counts)[:, None]
    return np.sqrt(np.nansum(deviations**2, axis=1) / np.maximum(counts, 1))


def share_limits(
    values: Floats, resampled: Floats, row: Floats, unit: Floats, assurance: Assurance
) -> tuple[Floats, Floats]:
    """Limits for shares. An unseen row would make up `row` of each whole, and any unit `unit`.

    On the arcsine-root scale a share's spread hardly depends on its value. But that scale is too
    hopeful near 0 and 1, so the limits also hold Wilson's at the same multiplier.
    """
    angles, resampled_angles = (np.arcsin(np.sqrt(v.clip(0, 1))) for v in (values, resampled))
    error = np.maximum(spread(resampled_angles), 0.5 * np.sqrt(row))
    cases = (values * (1 - values) + unit) / (spread(resampled) ** 2 + unit**2)
    cases = np.clip(cases, 1, 1 / np.minimum(row, 1))
    is_smooth = np.minimum(values, 1 - values) * cases >= _ENOUGH_EVENTS
    deviations = (resampled_angles - angles[:, None])[is_smooth] / error[is_smooth, None]
    z = assurance.multiplier(deviations, len(values))
    low, high = np.sin(np.clip([angles - z * error, angles + z * error], 0, np.pi / 2)) ** 2
    low = np.minimum(low, _lower_limit(values, cases, z))
    return low, np.maximum(high, 1 - _lower_limit(1 - values, cases, z))


def _lower_limit(values: Floats, cases: Floats, z: float) -> Floats:
    """Wilson's, or with few events the exact one."""
    from scipy.special import betaincinv, ndtr

    low, events = wilson_at(values, cases, z)[0], values * cases
    few = (events > 0) & (events <= FEW_EVENTS)
    low[few] = np.fmin(low[few], betaincinv(events[few], (cases - events)[few] + 1, ndtr(-z)))
    return low


def require_room(resamples: int, points: int) -> None:
    if resamples > (most := _MOST_VALUES // points):
        raise ValueError(f"num_bootstrap = {resamples}; this curve takes at most {most:,}")

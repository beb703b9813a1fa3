"""Statistics of the six cells of a band: proportions, their ratios, and other functions."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from grayzone._types import Floats
from grayzone.inference.fits._fit import Draws, Fit, extreme_effects
from grayzone.inference.sample._tally import OfCells, Tally
from grayzone.stats._ratios import EVERYONE, Share

UNSEEN_CASES = 4
"""So many cases are added to see the effect of one. It is z² at 95%, as a whole number."""
_ROUNDING = 1e-24
_ZONES_IN_ORDER = 0, 2, 1


class CellFunction(Fit):
    """Any smooth function of the cells."""

    def __init__(
        self, label: str, of: OfCells, tally: Tally, draws: Draws, bounds: tuple[float, float]
    ) -> None:
        super().__init__(label, tally.sample, of(tally.weights), draws, bounds)
        self.of, self.tally = of, tally

    @cached_property
    def gradient(self) -> Floats:
        """How the value changes with the weight in each cell, and 0 for an empty one."""
        weights = self.tally.weights
        steps = 1e-4 * np.diag(weights)
        rises = self.of(weights[:, None] + steps) - self.of(weights[:, None] - steps)
        return np.where(weights > 0, rises / (2e-4 * weights), 0.0)

    def influence(self) -> Floats:
        return self.tally.by_unit(self.gradient)

    def variance_with_band_fixed(self) -> float:
        return self.tally.variance(self.gradient)

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        return extreme_effects(self._changes(self.sample.rows_that_move_together))

    @cached_property
    def effect_of_disagreeing(self) -> float:
        """The largest effect of moving one row to a neighbouring zone."""
        zones = [zone for zone in _ZONES_IN_ORDER if self.tally.is_possible[zone]]
        return max(extreme_effects(np.diff(self._changes(1).reshape(2, 3)[:, zones])))

    def _changes(self, rows: float) -> Floats:
        """For each cell, what so many more rows in it would do to the value."""
        tally = self.tally
        added = UNSEEN_CASES * rows * tally.unseen_weights * tally.is_possible
        return (self.of(tally.weights[:, None] + np.diag(added)) - self.apparent) / UNSEEN_CASES


class Proportion(CellFunction):
    def __init__(self, label: str, share: Share, tally: Tally, draws: Draws) -> None:
        super().__init__(label, share.of, tally, draws, (0, 1))
        self.share = share
        self.rest = tuple(cell for cell in share.whole if cell not in share.part)

    @cached_property
    def gradient(self) -> Floats:
        return self.share.gradient(self.tally.weights)

    @cached_property
    def estimate(self) -> float:
        return self.apparent if self.is_fixed else super().estimate

    @property
    def counts(self) -> tuple[float, float] | None:
        if self.is_restated:
            return None
        part, whole = self.share.counts(self.tally.weights * self.sample.weight_unit)
        return float(part), float(whole)

    @property
    def is_restated(self) -> bool:
        """Whether the classes are weighted to a stated prevalence."""
        return type(self.share) is not Share

    @property
    def is_weighted(self) -> bool:
        return self.sample.is_weighted or self.is_restated

    @property
    def is_plain(self) -> bool:
        """Whether it is a count out of a number of independent cases."""
        return self.sample.is_plain and not self.is_restated

    @cached_property
    def rows(self) -> tuple[float, float]:
        """The numbers of rows in the numerator and the denominator."""
        part, whole = self.share.counts(self.tally.rows)
        return float(part), float(whole)

    @property
    def is_of_whole_classes(self) -> bool:
        """Whether it is plain, and no decision can take a case out of its denominator."""
        in_whole, is_possible = self.share.members[1].reshape(2, 3), self.tally.is_possible[:3]
        return self.is_plain and not np.ptp(in_whole[:, is_possible], axis=1).any()

    @cached_property
    def is_fixed(self) -> bool:
        sides = self.share.part, self.rest
        is_set_by_band = not all(any(self.tally.is_possible[k] for k in side) for side in sides)
        return is_set_by_band or self._is_set_by_strata()

    def _is_set_by_strata(self) -> bool:
        """Strata of the classes fix the prevalence, and strata of the zones fix the zones' shares.

        If each stratum lies in one cell, the rows cannot show which of the two designs this is.
        """
        if not (self.sample.is_stratified and self.share.whole == EVERYONE):
            return False
        do_cells_vary = not self.sample.strata_fix_mean_of(self.tally.cell_of_row())
        is_fixed = self.sample.strata_fix_mean_of(self.share.members[0][self.tally.cell_of_row()])
        return is_fixed and do_cells_vary

    @cached_property
    def units(self) -> float:
        return self.tally.kish_units(self.share)

    @cached_property
    def jackknife_variance(self) -> float:
        return self.tally.jackknife_variance(self.of)

    @cached_property
    def sides(self) -> list[tuple[float, float, float]]:
        """For the part and for the rest: the weight, its variance, and an unseen row's weight.

        The variances are those of Poisson counts, less any part that strata or a stated prevalence
        take away from the share's variance.
        """
        tally, scales = self.tally, self.share.unit_shares(self.tally.weights)
        weights, squares = scales * tally.weights, scales**2 * tally.squares
        part, rest = list(self.share.part), list(self.rest)
        as_poisson = (1 - self.apparent) ** 2 * squares[part].sum()
        as_poisson += self.apparent**2 * squares[rest].sum()
        kept = (
            min(max(self.variance_with_band_fixed() / as_poisson, _ROUNDING), 1)
            if as_poisson > _ROUNDING
            else 1
        )
        unseen = scales * tally.unseen_weights * tally.is_possible
        return [(weights[k].sum(), kept * squares[k].sum(), unseen[k].max()) for k in (part, rest)]


class Quotient(CellFunction):
    """One proportion over another, as a likelihood ratio is."""

    def __init__(self, label: str, top: Proportion, bottom: Proportion, draws: Draws) -> None:
        super().__init__(label, lambda c: top.of(c) / bottom.of(c), top.tally, draws, (0, math.inf))
        self.top, self.bottom = top, bottom

    @cached_property
    def estimate(self) -> float:
        """Each proportion is corrected by itself, as their ratio can be infinite in a resample."""
        if math.isnan(self.apparent):
            return math.nan
        return float(np.divide(self.top.estimate, self.bottom.estimate))

    @cached_property
    def correlation(self) -> float:
        """That of the two proportions if it is negative, as strata of the zones make it."""
        if not (self.sample.is_stratified or self.sample.is_clustered):
            return 0.0
        a, b, sample = self.top.influence(), self.bottom.influence(), self.sample
        found = sample.covariance(a, b) / np.sqrt(sample.variance(a) * sample.variance(b))
        return float(np.clip(found, -1, 0)) if math.isfinite(found) else 0.0

    @cached_property
    def gradient(self) -> Floats:
        return (self.top.gradient - self.apparent * self.bottom.gradient) / self.bottom.apparent


class Transformed(Fit):
    """A rising or a falling function of another statistic, whose limits it takes."""

    def __init__(self, label: str, basis: Fit, function: Callable[[Any], Any]) -> None:
        on_original = basis.draws.on_original
        draws = Draws(
            lambda: function(basis.distribution),
            on_original and (lambda: function(on_original())),
            basis.draws.is_held,
        )
        super().__init__(label, basis.sample, function(np.float64(basis.apparent)), draws)
        self._basis, self.function = basis, function

    @property
    def basis(self) -> Fit:
        return self._basis

    @cached_property
    def estimate(self) -> float:
        return float(self.function(np.float64(self.basis.estimate)))

    def transformed(self, limits: tuple[float, float]) -> tuple[float, float]:
        low, high = np.sort(self.function(np.array(limits))).tolist()
        return low, high

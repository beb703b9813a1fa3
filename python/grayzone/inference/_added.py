"""The statistics of `statistics=` as measures."""

import math
from functools import cached_property

import numpy as np

from grayzone._band import Band
from grayzone._types import Floats
from grayzone.inference._cells import Cells
from grayzone.inference._jackknife import group_influences, groups_in_strata
from grayzone.inference._jobs import original_key, value_key
from grayzone.inference._margins import (
    Margins,
    gradient,
    margins_of_cells,
    margins_of_table,
    unseen_weights,
)
from grayzone.inference._measures import OfModel, acceleration
from grayzone.inference._model import HELD_SPREAD, BandModel, defined
from grayzone.inference._reweighing import Reweighing
from grayzone.stats._statistic import (
    OfCells,
    Statistic,
    band_read_by,
    is_built_in,
    rank_traits,
    value_of_cells,
)


class Added(OfModel):
    """Any statistic, of which nothing is known but its values."""

    def __init__(self, model: BandModel, name: str, statistic: Statistic) -> None:
        self.model, self.name, self.statistic = model, name, statistic
        self.label, self.ranking, self.possible = statistic.label, model.ranking, statistic.bounds
        self.estimate, self.distribution = model.estimates[name], self._resampled().copy()
        self.is_tuned = model.rule is not None and statistic.uses_band
        if self.is_tuned and len(self.gains):
            self.is_held_at_target = bool(self.ordered.std() < HELD_SPREAD * self.gains.std())

    def _resampled(self) -> Floats:
        return self.model.resamples[value_key(self.name)][0]

    def in_model(self, model: BandModel) -> "Added":
        return type(self)(model, self.name, self.statistic)

    @cached_property
    def gains(self) -> Floats:
        """What each resample's band gains there over the original rows.

        They vary as the estimate does about the band's true value, even if the rule holds it still.
        """
        return defined(self.distribution - self.model.resamples[original_key(self.name)][0])

    @cached_property
    def optimism(self) -> float:
        return float(self.gains.mean()) if self.is_tuned and len(self.gains) else 0.0

    @cached_property
    def cells(self) -> Cells:
        return self.ranking.cells(self.ranking.middle_band())

    @cached_property
    def margins(self) -> Margins:
        table, band = self.model.observed.contents, self.model.given_band
        return margins_of_table(self.statistic, table, band, self.cells, self.ranking.weight_unit)

    def influence(self) -> Floats:
        """The influence of each group of units, where other measures give each unit's."""
        rows, alone = Reweighing(self.ranking), {self.name: self.statistic}
        return group_influences(
            self.ranking, lambda times: rows.values(alone, times, self.model.given_band)[self.name]
        )

    def acceleration_from(self, influence: Floats) -> float:
        return acceleration(influence, groups_in_strata(self.ranking))


class AddedOfRanks(Added):
    """A built-in statistic of the ROC or the precision-recall curve."""

    @cached_property
    def unseen_share(self) -> float:
        """The part of its range that one unseen unit could move the statistic by."""
        traits = rank_traits(self.statistic)
        assert traits is not None
        shares = unseen_weights(self.cells).reshape(2, 3).max(axis=1) / self.cells.classes
        shares /= traits.shares_read
        return float(min(shares[np.isfinite(shares)].max(), 1))

    @cached_property
    def margins(self) -> Margins:
        reach = self.unseen_share * (self.possible[1] - self.possible[0])
        return Margins(reach, reach)


class AddedOfCells(Added):
    """A built-in function of six cells."""

    statistic: OfCells

    def of(self, cells: Floats) -> Floats:
        return value_of_cells(self.statistic, cells)

    def _resampled(self) -> Floats:
        if self.statistic.uses_band:
            return self.of(self.model.resamples["cells"])
        return super()._resampled()

    @cached_property
    def _band(self) -> Band:
        return band_read_by(self.statistic, self.model.observed.contents, self.model.given_band)

    @cached_property
    def cells(self) -> Cells:
        return self.model.cells if self.statistic.uses_band else self.ranking.cells(self._band)

    @cached_property
    def gains(self) -> Floats:
        return self.model.gains(self.of)

    @property
    def out_of_bag(self) -> float | None:
        if not self.is_tuned:
            return None
        is_undefined = math.isnan(self.estimate) or self.cells.empty_zones()
        return math.nan if is_undefined else float(self.of(self.model.pooled_out_of_bag))

    @cached_property
    def margins(self) -> Margins:
        return margins_of_cells(self.of, self.cells)

    def influence(self) -> Floats:
        slope = gradient(self.of, self.cells.weights)
        return self.ranking.by_unit(slope[self.ranking.cell_of_row(self._band)])

    def acceleration_from(self, influence: Floats) -> float:
        return OfModel.acceleration_from(self, influence)


def added_measure(model: BandModel, name: str, statistic: Statistic) -> Added:
    if not is_built_in(statistic):
        return Added(model, name, statistic)
    return (AddedOfCells if isinstance(statistic, OfCells) else AddedOfRanks)(
        model, name, statistic
    )

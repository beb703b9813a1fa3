"""Added statistics at a stated prevalence: each class is scaled to it before they are computed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from grayzone._band import Band
from grayzone._types import Formula
from grayzone.stats._given import Function
from grayzone.stats._of_cells import Cost
from grayzone.stats._ratios import at_words, class_scales
from grayzone.stats._statistic import OfCells, Statistic, has_closed_form, rank_traits
from grayzone.table._contents import Contents, Tallies
from grayzone.table._table import ScoreTable, contents_of


@dataclass(frozen=True)
class _Restated(Statistic):
    statistic: Statistic
    prevalence: float

    @property
    def label(self) -> str:
        return self.statistic.label + at_words(self.prevalence)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.statistic.bounds

    @property
    def uses_band(self) -> bool:
        return self.statistic.uses_band


class _OfScaledTable(_Restated):
    def compute(self, table: ScoreTable, band: Band | None = None) -> float:
        contents = contents_of(table)
        if not contents.totals.all():
            return math.nan
        weights, rows, squares, largest = contents.tallies
        scales = class_scales(contents.totals, self.prevalence)
        scaled = Tallies(weights * scales, rows, squares * scales**2, largest * scales)
        return self.statistic.compute(
            ScoreTable(contents.with_entries(contents.scores, scaled)), band
        )


class _OfScaledCells(_Restated, OfCells):
    statistic: OfCells

    def _formula(self) -> Formula:
        name, parameters = self.statistic._formula()
        return name, parameters | {"prevalence": self.prevalence}

    def _fixed_band(self, contents: Contents) -> Band | None:
        return self.statistic._fixed_band(contents)


def restated(statistics: Mapping[str, Statistic], prevalence: float | None) -> dict[str, Statistic]:
    return {
        name: _restated(each, prevalence) if prevalence and follows_prevalence(each) else each
        for name, each in statistics.items()
    }


def follows_prevalence(statistic: Statistic) -> bool:
    """Whether a stated prevalence can change it. A cost may have a prevalence of its own."""
    if traits := rank_traits(statistic):
        return traits.depends_on_prevalence
    return not (isinstance(statistic, Cost) and statistic.prevalence)


def _restated(statistic: Statistic, prevalence: float) -> Statistic:
    if isinstance(statistic, Function) or type(statistic) is Cost:
        return replace(statistic, prevalence=prevalence)
    kind = _OfScaledCells if has_closed_form(statistic) else _OfScaledTable
    return kind(statistic, prevalence)

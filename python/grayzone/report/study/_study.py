"""The one description of a study, which the command and `make_report` both fill in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from grayzone._band import Band, BandRecord
from grayzone.inference.resample._engine import CLASSICAL_METHODS, TEXTBOOK_METHODS, Settings
from grayzone.report.study._goals import Goal
from grayzone.report.study._names import Names
from grayzone.report.study._roles import Roles
from grayzone.report.study._tests import (
    IndexTest,
    Marker,
)
from grayzone.stats._statistic import Statistic, follows_from_cells

METHODS = "auto", *CLASSICAL_METHODS, *TEXTBOOK_METHODS


@dataclass(frozen=True, kw_only=True)
class Study:
    roles: Roles
    tests: Sequence[IndexTest]
    """Those of one marker stand together, and any pathways come last."""
    names: Names = field(default_factory=Names)
    statistics: Mapping[str, Statistic] = field(default_factory=dict)
    """Those to give beside the usual ones."""
    goals: Sequence[Goal] = ()
    compare_scores: bool = False
    compare_cohorts: bool = False
    method: str = "auto"
    confidence_level: float = 0.95
    num_bootstrap: int = 2000
    seed: int = 0
    num_bins: int = 15
    bin_strategy: str = "quantile"
    has_figures: bool = True
    """If False, the curves that only figures show are not worked out."""
    roc_bands: bool = False
    saved_as: Mapping[Band, BandRecord] = field(default_factory=dict)
    """For a band from a file, what that said of it."""
    command: str | None = None

    @property
    def markers(self) -> list[Marker]:
        return list(dict.fromkeys(test.marker for test in self.tests))

    @property
    def compared_markers(self) -> list[Marker]:
        """Those whose paired differences are asked for."""
        markers = [each for each in self.markers if each.role != "second"]
        is_asked = self.compare_scores or self.roles.compare is not None
        is_asked |= any(goal.is_on_difference for goal in self.goals)
        return markers if is_asked and markers[1:] else []

    @property
    def has_rule(self) -> bool:
        return any(test.rule for test in self.tests)

    @property
    def is_textbook(self) -> bool:
        return self.method in TEXTBOOK_METHODS

    def settings(self, executor: Any = None, progress: bool = False) -> Settings:
        options = self.num_bootstrap, self.method, self.confidence_level, self.seed
        keeps = self.method in CLASSICAL_METHODS
        return Settings(
            *options, executor, progress, methods=METHODS[1:], keeps_distributions=keeps
        )

    def added_to(self, test: IndexTest) -> dict[str, Statistic]:
        """The statistics that this test has beside the usual ones."""
        added = {**test.costs, **self.statistics}
        if test.source is None:
            return {name: each for name, each in added.items() if not each.uses_band}
        if test.then or test.marker.calls:
            return {name: each for name, each in added.items() if follows_from_cells(each)}
        return added

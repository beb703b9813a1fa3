"""A plan with the cohorts that were read for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import grayzone as gz
from grayzone.inference.resample._engine import CLASSICAL_METHODS, Settings
from grayzone.inference.sample._sample import Sample
from grayzone.report._cohort import Cohort, Marker
from grayzone.report._plan import METHODS, Arm, Plan
from grayzone.rules._direction import WrongDirectionError
from grayzone.rules._select import band_by
from grayzone.table._table import contents_of

COHORT_NAMES = "All rows", "Derivation", "Validation", "Other rows"


@dataclass(frozen=True)
class Reading:
    """What was decided while the files were read."""

    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    dropped: int = 0
    excluded: int = 0
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For a censored score, the range within which every value is known."""


@dataclass(frozen=True, eq=False)
class Roster:
    """A cohort under its name, with what became of the rows that are not in it."""

    name: str
    cases: Cohort
    left_out: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """By the column, and what was wrong with its cell."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each --by column, every group that the source has, even one with no rows left."""
    _sorted: dict[Marker, Sample] = field(default_factory=dict)

    def sample(self, marker: Marker) -> Sample:
        """Each marker is sorted once, for all its rules and curves."""
        if marker not in self._sorted:
            (self._sorted[marker],) = self.cases.samples([marker])
        return self._sorted[marker]


@dataclass(frozen=True)
class Study:
    plan: Plan
    rosters: Sequence[Roster]
    """Rules are tuned on the first. Any others are held out."""
    reading: Reading = field(default_factory=Reading)

    @property
    def evaluated(self) -> Sequence[Roster]:
        """The cohorts whose figures count. They get subgroups, comparisons and calibration."""
        return self.rosters[1:] or self.rosters

    @property
    def is_held_out(self) -> bool:
        return len(self.rosters) > 1

    @cached_property
    def settings(self) -> Settings:
        options: Any = self.plan.bootstrap | {"method": self.plan.method}
        return Settings(
            **options,
            methods=METHODS[1:],
            keeps_distributions=self.plan.method in CLASSICAL_METHODS,
        )


class MarkerDirectionError(Exception):
    """A rule was asked for on a marker that runs the other way. Each front end adds its remedy."""

    def __init__(self, marker: Marker, error: WrongDirectionError) -> None:
        super().__init__(error.finding(marker.name))
        self.marker = marker


def chosen_band(plan: Plan, arm: Arm, table: gz.ScoreTable) -> gz.Band:
    assert arm.rule is not None
    try:
        return band_by(arm.rule, contents_of(table), arm.marker.low_is_positive)
    except WrongDirectionError as error:
        raise MarkerDirectionError(arm.marker, error) from None
    except ValueError as error:
        if len(plan.arms) == 1:
            raise
        raise ValueError(f"for {arm.marker.name} with {arm.title}, {error}") from None

"""All that an analysis found: numbers, with no rows, no ids and no prose of the report's own.

A pickled `Report` is one `Results`, so a change to these classes needs an entry in `_stored`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from grayzone._types import Array, Floats
from grayzone.calibration._reliability import Reliability
from grayzone.inference._curve import Curve
from grayzone.inference._results import Estimate, Evaluation
from grayzone.report.study._goals import Goal
from grayzone.report.study._study import Study
from grayzone.report.study._tests import IndexTest, Marker
from grayzone.stats._ratios import RATIOS
from grayzone.table._histogram import Histogram
from grayzone.thresholds._arrays import IndetSnEqSpGraph

EMPTY_GROUP = "(empty)"
ZONES = "negative", "indeterminate", "positive", "invalid"
NEGATIVE, INDETERMINATE, POSITIVE, INVALID = range(4)
UNLABELLED = 2
"""In `Zones`, the row after those of the negatives and of the positives."""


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
class Participants:
    """Who is in one cohort."""

    name: str
    negatives: int
    positives: int
    unlabelled: int
    left_out: Mapping[tuple[str, str], int]
    """By the column, and what was wrong with its cell."""
    groups: Mapping[str, Sequence[str]]
    """For each column of groups, all that the data has, even one with no rows left."""
    clusters: int | None
    are_clusters_estimated: bool
    is_counted: bool
    """Whether the rows were counted into tables, and not held."""

    @property
    def labelled(self) -> int:
        return self.negatives + self.positives


class Zones(NamedTuple):
    """The cases by their label and by a test's result: shape (3, 4), with `ZONES` across."""

    rows: Array
    weights: Floats


@dataclass(frozen=True, eq=False)
class Result:
    """One index test in one cohort, or in a subgroup of it. Thresholds are in the user's units."""

    test: IndexTest
    cohort: Participants
    is_tuned: bool
    """Whether the band was chosen on these very rows."""
    at: Mapping[float | None, Evaluation]
    """At each stated prevalence, and under None at the sample's."""
    added: Sequence[str]
    """The names of its statistics beside the usual ones."""
    zones: Zones
    bits: int | None = None
    """What its scores were rounded down to, if they were."""
    subgroups: Mapping[str, Mapping[str, "Result"]] = field(default_factory=dict)
    """By column and by group."""

    @property
    def stated(self) -> Evaluation:
        """At the first stated prevalence, if there is one."""
        return self.at[next(iter(self.test.prevalences), None)]

    @property
    def sampled(self) -> Evaluation:
        return self.at[None]

    @property
    def has_calls(self) -> bool:
        return self.test.source is not None

    @property
    def answers_all(self) -> bool:
        """Whether no case is indeterminate, so that many statistics say the same."""
        if self.test.then:
            return not self.zones.rows[:, INDETERMINATE].any()
        return (band := self.sampled.band) is not None and band.lower == band.upper

    @property
    def missed_targets(self) -> dict[str, Estimate]:
        """Of its rule's, in a cohort that the rule was not tuned on."""
        traits, missed = self.test.traits, {}
        for name, goal in traits.goals.items() if not (self.is_tuned or self.test.then) else ():
            at = traits.prevalence if name in ("npv", "ppv", "indet_frac") else None
            each = self.at[at][f"{name}_at_prevalence" if at and name == "indet_frac" else name]
            if each.estimate < goal if RATIOS[name].higher_is_better else each.estimate > goal:
                missed[name] = each
        return missed


@dataclass(frozen=True)
class Contrast:
    names: tuple[str, str]
    own: tuple[Evaluation, Evaluation]
    difference: Evaluation
    """The first minus the second."""
    delong: Estimate | None = None
    prefers_delong: bool = False
    """Whether the textbook methods were asked for, of which DeLong's test is one."""

    def shown(self, name: str) -> Estimate | None:
        """A table has one test of the AUROC, so that nobody need choose between two P values."""
        is_delong = name == "auroc" and self.prefers_delong
        return self.delong if is_delong else self.difference.get(name)


@dataclass(frozen=True)
class Family:
    """The contrasts across which each statistic's P values are adjusted."""

    among: Literal["markers", "cohorts", "subgroups"]
    results: Sequence[Result]
    """Those that are compared, or the one whose subgroups are."""
    contrasts: Sequence[Contrast]
    adjusted: Sequence[Mapping[str, float]]
    """For each contrast, Holm's P value of each statistic."""
    by: str | None = None
    shared_rows: int | None = None
    """For markers that do not all have the same rows, the number that they are compared on."""


@dataclass(frozen=True)
class Verdict:
    goal: Goal
    result: Result
    limit: float
    """The interval's limit on the side of the goal, or NaN if there is none."""
    group: tuple[str, str] | None = None
    """The column and the name of a subgroup."""
    prevalence: float | None = None
    """The stated one, if the statistic is judged at that."""
    minus: str | None = None
    """For a difference, the score that is subtracted."""
    unlabelled: int = 0
    """How many rows had no label, and were counted against the goal."""

    @property
    def is_met(self) -> bool:
        return self.goal.is_met_by(self.limit)


@dataclass(frozen=True)
class Calibration:
    marker: Marker
    cohort: Participants
    table: Reliability
    intervals: Evaluation
    curves: Mapping[str, Curve]
    """By kind. There are none for one class alone, or where no figure is drawn."""


class Dots(NamedTuple):
    """A small study's values, with near ones pooled and rounded."""

    values: Floats
    counts: Array
    """Shape (2, values): the negatives, and the positives."""
    is_log: bool


class Roc(NamedTuple):
    false_alarms: Floats
    sensitivities: Floats
    band: Curve | None


@dataclass(frozen=True)
class Curves:
    """What only the figures show."""

    spreads: Mapping[Result, Histogram | Dots] = field(default_factory=dict)
    rocs: Mapping[Result, Roc] = field(default_factory=dict)
    budgets: Mapping[Marker, IndetSnEqSpGraph] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Results:
    study: Study
    reading: Reading
    cohorts: Sequence[Participants]
    """Rules are tuned on the first. Any others are held out."""
    by_test: Sequence[Result]
    """In the order of the tests, and within a test by cohort."""
    thresholds: Mapping[IndexTest, Sequence[str]]
    """A band's two thresholds in few digits, which still decide every row as the exact ones do."""
    families: Sequence[Family]
    verdicts: Sequence[Verdict]
    calibrations: Sequence[Calibration]
    curves: Curves
    version: str
    has_former_methods: bool = False
    """Whether an earlier release made the intervals, which today's table does not describe."""

    @property
    def is_held_out(self) -> bool:
        return len(self.cohorts) > 1

    @property
    def evaluated_cohorts(self) -> Sequence[Participants]:
        """Those whose figures count. They get subgroups, comparisons, goals and calibration."""
        return self.cohorts[1:] or self.cohorts

    @property
    def evaluated(self) -> list[Result]:
        return [each for each in self.by_test if each.cohort in self.evaluated_cohorts]

    @property
    def first(self) -> Result:
        """The first score under the first rule, in the first cohort that counts."""
        return self.evaluated[0]

    def leading(self, cohort: Participants) -> list[Result]:
        return leading([each for each in self.by_test if each.cohort is cohort])

    def among(self, kind: str) -> list[Family]:
        return [each for each in self.families if each.among == kind]


def leading(results: Sequence[Result]) -> list[Result]:
    """Of one cohort's results: each marker's first test, and then each one's first pathway."""
    firsts: dict[tuple[Marker, bool], Result] = {}
    for each in results:
        firsts.setdefault((each.test.marker, each.test.then is not None), each)
    return list(firsts.values())

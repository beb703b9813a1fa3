"""The library calls behind a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import grayzone as gz
from grayzone.inference._note import Note
from grayzone.inference._results import without_intervals, without_scores
from grayzone.report._cohort import Cohort, Marker
from grayzone.report._requirements import Requirement, Verdict, verdicts
from grayzone.rules._rule import Rule
from grayzone.table._table import contents_of

_ONE_UNIT = Note(
    "One row or cluster cannot show an uncertainty, so there is no interval.", "one-unit"
)


@dataclass(frozen=True)
class Reading:
    """What was decided while the files were read."""

    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    dropped: int = 0
    excluded: int = 0
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For a censored score, the range within which every value is known."""


@dataclass(frozen=True)
class Study:
    """What to analyse. `cases` are evaluated; a rule is tuned on `tuning`, or else on them too."""

    title: str
    marker: Marker
    choice: gz.Band | Rule
    """A band is in the library's units."""
    cases: Cohort
    tuning: Cohort | None = None
    other: Marker | None = None
    by: str | None = None
    reading: Reading = field(default_factory=Reading)
    calls: Sequence[str] | None = None
    """If given, the column holds these three calls, and the band only parts their codes."""
    probabilities: bool = False
    prevalence: float | None = None
    statistics: dict[str, gz.stats.Statistic] = field(default_factory=dict)
    """The statistics to report beside the usual ones."""
    requirements: Sequence[Requirement] = ()
    resampling: dict[str, Any] = field(default_factory=dict)
    """Arguments for every bootstrap."""


@dataclass(frozen=True)
class Comparison:
    result: gz.Evaluation
    """The second score's own, in its units."""
    difference: gz.Evaluation
    delong: gz.Estimate | None


@dataclass(frozen=True)
class Analysis:
    study: Study
    band: gz.Band
    """In the library's units. The results have it in the user's."""
    result: gz.Evaluation
    subgroups: dict[str, gz.Evaluation]
    comparison: Comparison | None
    calibration: tuple[gz.Reliability, gz.Evaluation] | None

    @property
    def verdicts(self) -> list[Verdict]:
        return list(verdicts(self.study.requirements, self.result, self.subgroups))


def analyse(study: Study) -> Analysis:
    cases, marker = study.cases, study.marker
    if isinstance(study.choice, Rule) and study.choice.needs_independent_rows:
        _require_plain_rows(study)
    choice = _choice(study, marker)
    result = _evaluated(study, choice, cases, marker)
    assert result.band is not None
    subgroups = {
        name: _shown(study, marker, _evaluated(study, result.band, group, marker))
        for name, group in cases.groups().items()
    }
    try:
        comparison = _comparison(study, choice)
    except ValueError as error:
        raise ValueError(f"for the --compare column, {error}") from None
    calibration = _calibration(study) if study.probabilities else None
    return Analysis(
        study, result.band, _shown(study, marker, result), subgroups, comparison, calibration
    )


def band_for(rule: Rule, cohort: Cohort, marker: Marker) -> gz.Band:
    return gz.select_band(rule, **cohort.arguments(marker))


def _require_plain_rows(study: Study) -> None:
    if study.cases.is_clustered:
        raise ValueError("--confidence holds only for independent rows; remove it or --cluster")
    tuning = study.tuning or study.cases
    if tuning.is_weighted and contents_of(tuning.table(study.marker)).as_cases() is None:
        raise ValueError("--confidence holds only for rows that count alike; remove it or --weight")


def _choice(study: Study, marker: Marker) -> gz.Band | Rule:
    if study.tuning is None or isinstance(study.choice, gz.Band):
        return study.choice
    return band_for(study.choice, study.tuning, marker)


def _shown(study: Study, marker: Marker, result: gz.Evaluation) -> gz.Evaluation:
    return without_scores(result) if study.calls else marker.in_own_units(result)


def _evaluated(
    study: Study, choice: gz.Band | Rule, cases: Cohort, marker: Marker
) -> gz.Evaluation:
    options: Any = {"prevalence": study.prevalence, "statistics": study.statistics}
    if cases is study.cases or not cases.is_one_unit:
        return cases.intervals(choice, marker, **options, **study.resampling)
    assert isinstance(choice, gz.Band)
    level = study.resampling.get("confidence_level", 0.95)
    alone = gz.evaluate(choice, **cases.arguments(marker), **options, confidence_level=level)
    return without_intervals(alone, _ONE_UNIT)


def _comparison(study: Study, choice: gz.Band | Rule) -> Comparison | None:
    cases, other, added = study.cases, study.other, study.statistics
    if other is None:
        return None
    choices: list[gz.Band | Rule | None] = [None, None]
    if isinstance(study.choice, gz.Band) and not study.calls:
        # Given thresholds say nothing about the second score.
        added = {name: each for name, each in added.items() if not each.uses_band}
        result = cases.intervals(None, other, statistics=added, **study.resampling)
    else:
        choices = [choice, its_choice := _choice(study, other)]
        result = _shown(study, other, _evaluated(study, its_choice, cases, other))
    markers = study.marker, other
    difference = cases.differences(choices, markers, statistics=added, **study.resampling)
    if study.calls:
        return Comparison(result, without_scores(difference), None)
    has_area = np.isfinite(result["auroc"].estimate)
    delong = cases.delong(markers, result.confidence_level) if has_area else None
    return Comparison(result, difference, delong)


def _calibration(study: Study) -> tuple[gz.Reliability, gz.Evaluation]:
    intervals = study.cases.calibration(study.marker, **study.resampling)
    rows = study.cases.arguments(study.marker, "y_prob")
    return gz.reliability(**rows, confidence_level=intervals.confidence_level), intervals

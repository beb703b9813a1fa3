"""The figures of each marker under each rule in each cohort."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

import grayzone as gz
from grayzone.inference._evaluate import evaluation_of
from grayzone.inference._results import result_in_own_units, without_scores
from grayzone.inference.fits._model import Model
from grayzone.inference.resample._engine import Settings, require_several_units
from grayzone.report._cohort import Marker
from grayzone.report._plan import Arm
from grayzone.report._requirements import Verdict, judged
from grayzone.report._study import Roster, Study, chosen_band
from grayzone.stats._at_prevalence import restated
from grayzone.stats._ratios import RATIOS
from grayzone.table._table import contents_of


@dataclass(frozen=True, eq=False)
class Entry:
    """One arm in one cohort. Results are in the user's units."""

    arm: Arm
    roster: Roster
    band: gz.Band | None
    """Oriented. The results have it in the marker's own units."""
    is_tuned: bool
    """Whether the band was chosen on these very rows."""
    at: Mapping[float | None, gz.Evaluation]
    """At each stated prevalence, and under None at the sample's."""
    subgroups: Mapping[str, Mapping[str, "Entry"]] = field(default_factory=dict)
    """By column and by group."""

    @property
    def result(self) -> gz.Evaluation:
        """At the first stated prevalence, if there is one."""
        return self.at[next(iter(self.arm.prevalences), None)]

    @property
    def sampled(self) -> gz.Evaluation:
        return self.at[None]

    @property
    def has_one_threshold(self) -> bool:
        """Whether no case can be indeterminate, so that many statistics say the same."""
        return self.band is not None and self.band.lower == self.band.upper

    @property
    def missed_targets(self) -> dict[str, gz.Estimate]:
        """Of its rule's, in a cohort that the rule was not tuned on."""
        traits, missed = self.arm.traits, {}
        for name, goal in traits.goals.items() if not self.is_tuned else ():
            at = traits.prevalence if name in ("npv", "ppv", "indet_frac") else None
            each = self.at[at][f"{name}_at_prevalence" if at and name == "indet_frac" else name]
            if each.estimate < goal if RATIOS[name].higher_is_better else each.estimate > goal:
                missed[name] = each
        return missed


@dataclass(frozen=True)
class Calibration:
    marker: Marker
    roster: Roster
    table: gz.Reliability
    intervals: gz.Evaluation

    def is_of(self, entry: Entry) -> bool:
        return self.marker == entry.arm.marker and self.roster is entry.roster


@dataclass(frozen=True)
class Analysis:
    study: Study
    entries: Sequence[Entry]
    """By arm, and within an arm by cohort."""
    calibrations: Sequence[Calibration]
    has_former_methods: bool = False
    """Whether an earlier release made the intervals, which today's table does not describe."""

    @property
    def first(self) -> Entry:
        """The first score under the first rule, in the first cohort that counts."""
        return self.evaluated[0]

    @property
    def evaluated(self) -> list[Entry]:
        return [each for each in self.entries if each.roster in self.study.evaluated]

    def leading(self, roster: Roster) -> list[Entry]:
        """Each marker's entry under its first rule."""
        firsts = {each.arm.marker: each for each in self.entries[::-1] if each.roster is roster}
        return [firsts[marker] for marker in self.study.plan.markers]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        entries = (each for each in self.evaluated if not each.arm.marker.is_baseline)
        return [found for each in entries for found in judged(self.study.plan.requirements, each)]


def analyse(study: Study) -> Analysis:
    _check_design(study)
    # All the bands come first, so that a rule that cannot be met fails before the long work.
    tuning = study.rosters[0].cases
    tables = {
        m: tuning.table(m) for m in dict.fromkeys(a.marker for a in study.plan.arms if a.rule)
    }
    tuned = {a: chosen_band(study.plan, a, tables[a.marker]) for a in study.plan.arms if a.rule}
    del tables
    groups = {
        roster: {
            column: {
                name: Roster(name, cases) for name, cases in roster.cases.groups(column).items()
            }
            for column in study.plan.by
        }
        for roster in study.evaluated
    }
    entries = [
        _entry(study, arm, roster, tuned.get(arm), groups.get(roster, {}))
        for arm in study.plan.arms
        for roster in study.rosters
    ]
    return Analysis(study, entries, list(_calibrations(study)))


def _check_design(study: Study) -> None:
    plan, tuning = study.plan, study.rosters[0].cases
    if plan.is_textbook and tuning.is_clustered:
        raise ValueError(f"--method {plan.method} is for independent rows; remove it or --cluster")
    if not any(arm.rule and arm.rule.needs_independent_rows for arm in plan.arms):
        return
    if tuning.is_clustered:
        raise ValueError("--confidence holds only for independent rows; remove it or --cluster")
    if tuning.is_weighted and contents_of(tuning.table(plan.markers[0])).as_cases() is None:
        raise ValueError("--confidence holds only for rows that count alike; remove it or --weight")


def _entry(
    study: Study,
    arm: Arm,
    roster: Roster,
    tuned: gz.Band | None,
    groups: Mapping[str, Mapping[str, Roster]],
) -> Entry:
    band = tuned or arm.given_band(roster.cases.score_type(arm.marker))
    is_tuned = arm.rule is not None and roster is study.rosters[0]
    at = _results(study, arm, roster, band, is_tuned, [None, *arm.prevalences])
    subgroups = {
        column: {name: _entry(study, arm, group, tuned, {}) for name, group in named.items()}
        for column, named in groups.items()
        if not arm.marker.is_baseline
    }
    return Entry(arm, roster, band, is_tuned, at, subgroups)


@np.errstate(all="ignore")
def _results(
    study: Study,
    arm: Arm,
    roster: Roster,
    band: gz.Band | None,
    is_tuned: bool,
    prevalences: Sequence[float | None],
) -> dict[float | None, gz.Evaluation]:
    """One set of resamples serves every prevalence that leaves the added statistics as they are."""
    plan, settings, sample = study.plan, study.settings, roster.sample(arm.marker)
    if roster in study.evaluated:
        require_several_units(sample)
    elif roster.cases.is_one_unit:
        options: Any = plan.bootstrap | {"method": "auto"}  # there is nothing to resample
        settings = Settings(**options, keeps_distributions=False)
    choice = arm.rule if is_tuned else band
    found, model = {}, None
    for prevalence in prevalences:
        added = restated(arm.statistics, prevalence)
        if model is None or model.added != added:
            model = Model(sample, choice, added, settings, band)
        found[prevalence] = evaluation_of(model, prevalence)
    if plan.calls:
        return {prevalence: without_scores(result) for prevalence, result in found.items()}
    return {p: result_in_own_units(each, arm.marker.low_is_positive) for p, each in found.items()}


def _calibrations(study: Study) -> Iterator[Calibration]:
    plan = study.plan
    for marker in (
        each for each in plan.markers if each.name in plan.risks and not each.is_baseline
    ):
        for roster in study.evaluated:
            intervals = roster.cases.calibration(marker, **plan.bins, **plan.bootstrap)
            rows, level = roster.cases.arguments(marker, "y_prob"), intervals.confidence_level
            table = gz.reliability(**rows, **plan.bins, confidence_level=level)
            yield Calibration(marker, roster, table, intervals)

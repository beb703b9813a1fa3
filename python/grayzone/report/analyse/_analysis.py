"""The figures of each index test in each cohort and subgroup."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from grayzone import _core
from grayzone._band import Band
from grayzone._messages import OptionError
from grayzone.inference.resample._engine import require_several_units
from grayzone.report._results import Curves, Participants, Reading, Result, Results
from grayzone.report.analyse._comparing import families_of
from grayzone.report.analyse._curves import calibrations_of, curves_of
from grayzone.report.analyse._evaluating import Evaluator
from grayzone.report.analyse._judging import verdicts_of
from grayzone.report.analyse._measured import Measured
from grayzone.report.analyse._thresholds import short_thresholds
from grayzone.report.load._cases import Cases, Cohort
from grayzone.report.load._counted import CountedCases
from grayzone.report.study._study import Study
from grayzone.report.study._tests import IndexTest, Marker


def analyse(evaluator: Evaluator, cohorts: Sequence[Cohort], reading: Reading) -> Results:
    study, evaluated = evaluator.study, cohorts[1:] or cohorts
    # All the bands come first, so that a rule that cannot be met fails before the long work.
    tuned = _tuned_bands(study, cohorts[0].cases)
    groups = {each: {by: each.cases.groups(by) for by in study.roles.by} for each in evaluated}
    participants = {each: participants_of(each) for each in cohorts}
    for cohort in evaluated:
        for marker in study.markers:
            require_several_units(cohort.cases.sample(marker))

    def measured(test: IndexTest, cohort: Cohort, cases: Cases, *, is_tuned: bool) -> Measured:
        band = tuned.get(test) or test.given_band(cases.score_type(test.marker))
        result = Result(
            test,
            participants[cohort],
            is_tuned,
            evaluator.evaluations(test, cases, band, is_tuned=is_tuned),
            list(study.added_to(test)),
            cases.zones(test, band),
            bits_of(cases, test.marker),
        )
        return Measured(result, cases, band)

    def with_subgroups(test: IndexTest, cohort: Cohort) -> Measured:
        whole = measured(
            test, cohort, cohort.cases, is_tuned=test in tuned and cohort is cohorts[0]
        )
        named = groups.get(cohort, {}) if test.marker.role != "baseline" else {}
        subgroups = {
            column: {
                name: measured(test, cohort, cases, is_tuned=False)
                for name, cases in of_column.items()
                if cases.has_own([test.marker])
            }
            for column, of_column in named.items()
        }
        return whole.with_subgroups(subgroups)

    everything = [with_subgroups(test, cohort) for test in study.tests for cohort in cohorts]
    counting = [m for m in everything if m.result.cohort in map(participants.get, evaluated)]
    families = families_of(evaluator, everything, counting)
    return Results(
        study=replace(study, statistics={}),  # a user's function may not be picklable
        reading=reading,
        cohorts=list(participants.values()),
        by_test=[each.result for each in everything],
        thresholds=short_thresholds(everything),
        families=families,
        verdicts=list(verdicts_of(evaluator, counting, families)),
        calibrations=list(calibrations_of(evaluator, counting)),
        curves=curves_of(evaluator, everything, counting) if study.has_figures else Curves(),
        version=_core.VERSION,
    )


def _tuned_bands(study: Study, tuning: Cases) -> Mapping[IndexTest, Band]:
    bands, tests = {}, [each for each in study.tests if each.rule]
    for marker in dict.fromkeys(each.marker for each in tests):
        with np.errstate(all="ignore"):
            table = tuning.sample(marker).tabulated()
        for test in (each for each in tests if each.marker == marker):
            if test.rule and test.rule.needs_independent_rows and table.as_cases() is None:
                raise OptionError(
                    "{confidence} holds only for rows that count alike; remove it or {weight}"
                )
            bands[test] = test.tuned_band(table)
    return bands


def participants_of(cohort: Cohort) -> Participants:
    cases, ids = cohort.cases, cohort.cases.cluster_ids
    clusters = None if ids is None else len(ids)
    if ids is not None and not cases.has_all_ids:
        # Hashes are spread evenly, so the last of the lowest shows how dense they all are.
        clusters = round((len(ids) - 1) * 2.0**64 / float(ids[-1]))
    return Participants(
        cohort.name,
        *cases.sizes,
        unlabelled=cases.num_unlabelled,
        left_out=cohort.left_out,
        groups=cohort.groups,
        clusters=clusters,
        are_clusters_estimated=not cases.has_all_ids,
        is_counted=isinstance(cases, CountedCases),
    )


def bits_of(cases: Cases, marker: Marker) -> int | None:
    grid = cases.table(marker).grid if isinstance(cases, CountedCases) else None
    return grid.bits if grid else None

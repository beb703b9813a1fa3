"""Opens a `Report` that was pickled in version 1, which held its whole analysis and its rows.

Each of the old objects is unpickled as a bare record. Their figures are kept as they are, and what
the charts show is worked out from the rows, which are then let go.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from grayzone._band import Band, in_own_units
from grayzone.inference._results import Evaluation
from grayzone.report._results import (
    Calibration,
    Contrast,
    Family,
    Reading,
    Result,
    Results,
    Verdict,
)
from grayzone.report.analyse._analysis import bits_of, participants_of
from grayzone.report.analyse._comparing import family
from grayzone.report.analyse._curves import curves_of, risk_curves
from grayzone.report.analyse._evaluating import Evaluator
from grayzone.report.analyse._judging import verdicts_of
from grayzone.report.analyse._measured import Measured
from grayzone.report.analyse._thresholds import short_thresholds
from grayzone.report.load._cases import Cases, Cohort
from grayzone.report.load._counted import CountedCases
from grayzone.report.load._held import HeldCases
from grayzone.report.study._cutoffs import Cutoffs
from grayzone.report.study._goals import Goal
from grayzone.report.study._names import Names
from grayzone.report.study._roles import Roles
from grayzone.report.study._study import Study
from grayzone.report.study._tests import IndexTest, Marker
from grayzone.rules._rule import Rule, traits_of

_RELEASE = "0.1.0"


def migrated(outputs: Any) -> Results:
    analysis, plan = outputs.analysis, outputs.analysis.study.plan
    tests = {arm: _test(plan, arm) for arm in plan.arms}
    study, rosters = _study(analysis.study, list(tests.values())), analysis.study.rosters
    cases_of = cache(lambda roster: _cases(plan, roster.cases))
    cohorts = {
        r: participants_of(Cohort(r.name, cases_of(r), r.left_out, r.groups)) for r in rosters
    }

    def measured(entry: Any, whole: Any) -> Measured:
        test, cases = tests[entry.arm], cases_of(entry.roster)
        at = {p: _with_direction(each, test.marker) for p, each in entry.at.items()}
        added, zones = list(entry.arm.statistics), cases.zones(test, entry.band)
        bits = bits_of(cases, test.marker)
        result = Result(test, cohorts[whole.roster], entry.is_tuned, at, added, zones, bits)
        return Measured(result, cases, entry.band).with_subgroups(
            {
                column: {name: measured(each, whole) for name, each in named.items()}
                for column, named in entry.subgroups.items()
            }
        )

    found = {entry: measured(entry, entry) for entry in analysis.entries}
    everything = list(found.values())
    evaluated = [each for entry, each in found.items() if entry.roster in (rosters[1:] or rosters)]

    def calibration(old: Any) -> Calibration:
        marker, cohort = _marker(plan, old.marker), cohorts[old.roster]
        own = next(
            m for m in evaluated if (m.result.test.marker, m.result.cohort) == (marker, cohort)
        )
        return Calibration(marker, cohort, old.table, old.intervals, risk_curves(study, own))

    return Results(
        study=study,
        reading=Reading(**vars(analysis.study.reading)),
        cohorts=list(cohorts.values()),
        by_test=[each.result for each in everything],
        thresholds=short_thresholds(everything),
        families=[
            _family(among, old, found)
            for among, some in vars(outputs.contrasts).items()
            for old in some
        ],
        verdicts=_verdicts(study, evaluated),
        calibrations=list(map(calibration, analysis.calibrations)),
        curves=curves_of(Evaluator(study), everything, evaluated),
        version=_RELEASE,
        has_former_methods=True,
    )


def _marker(plan: Any, old: Any) -> Marker:
    calls = tuple(plan.calls) if plan.calls else None
    return Marker(old.name, old.low_is_positive, "baseline" if old.is_baseline else "score", calls)


def _test(plan: Any, arm: Any) -> IndexTest:
    marker, source = _marker(plan, arm.marker), arm.source
    if isinstance(source, Band):  # it was for the negated scores of a low marker
        source = in_own_units(source, marker.low_is_positive)
    elif not isinstance(source, Rule | None):
        source = Cutoffs(source.negative, source.positive)
    number = [each for each in plan.arms if vars(each.marker) == vars(arm.marker)].index(arm)
    costs = traits_of(source).statistics if isinstance(source, Rule) else {}
    return IndexTest(marker, source, arm.title, number, costs, arm.prevalences)


def _study(old: Any, tests: list[IndexTest]) -> Study:
    plan, names, resampling = old.plan, old.plan.names, old.plan.resampling
    cases = old.rosters[0].cases
    is_weighted = cases.has_weights if hasattr(cases, "tables") else cases.weight is not None
    label, sign, spelled = names.condition.partition(" = ")
    if not sign:
        label, _, spelled = names.condition.partition(" other than ")
    roles = Roles(
        label=label,
        scores=list(dict.fromkeys(each.marker.name for each in tests)),
        positive=[spelled] * bool(sign),
        negative=[spelled] * (not sign),
        calls=plan.calls,
        weight="weight" if is_weighted else None,
        by=plan.by,
        risks=plan.risks,
    )
    return Study(
        roles=roles,
        tests=tests,
        names=Names(names.title, names.classes, names.shown, names.units),
        goals=[Goal(each.statistic, each.sign, each.goal) for each in plan.requirements],
        method=plan.method,
        confidence_level=resampling["confidence_level"],
        num_bootstrap=resampling["num_bootstrap"],
        seed=resampling["rng"],
        num_bins=plan.bins["num_bins"],
        bin_strategy=plan.bins["strategy"],
    )


def _cases(plan: Any, old: Any) -> Cases:
    if not hasattr(old, "tables"):
        return HeldCases(old.y_true, old.scores, old.weight, old.cluster)
    tables = {_marker(plan, marker): each for marker, each in old.tables.items()}
    buckets = {_marker(plan, marker): each for marker, each in old.buckets.items()}
    return CountedCases(old.rows, tables, old.types, old.lowest_ids, buckets)


def _with_direction(result: Evaluation, marker: Marker) -> Evaluation:
    """Its band was in the marker's own units already, but did not say which end is positive."""
    if not (result.band and marker.low_is_positive):
        return result
    return replace(result, band=replace(result.band, low_is_positive=True))


def _family(among: str, old: Any, found: Mapping[Any, Measured]) -> Family:
    contrasts = [Contrast(**vars(each)) for each in old.contrasts]
    return family(among, [found[entry].result for entry in old.entries], contrasts, by=old.by)


def _verdicts(study: Study, evaluated: list[Measured]) -> list[Verdict]:
    """Under a classical method, a tuned band was judged by its out-of-bag limits."""

    def as_then(verdict: Verdict) -> Verdict:
        if study.method == "auto" or verdict.group:
            return verdict
        figures = vars(verdict.result.at[verdict.prevalence][verdict.goal.statistic])
        limit = figures.get("out_of_bag_low" if verdict.goal.is_floor else "out_of_bag_high")
        return verdict if limit is None else replace(verdict, limit=limit)

    return list(map(as_then, verdicts_of(Evaluator(study), evaluated, [])))

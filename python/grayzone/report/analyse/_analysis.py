"""The figures of each index test in each cohort and subgroup."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from grayzone import _core
from grayzone._band import Band, in_own_units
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
from grayzone.report.load._verification import UnverifiedZoneError, weighted_by_zone
from grayzone.report.study._study import Study
from grayzone.report.study._tests import IndexTest, Marker


def analyse(evaluator: Evaluator, cohorts: Sequence[Cohort], reading: Reading) -> Results:
    study, as_read = evaluator.study, cohorts
    if study.roles.unverified:
        cohorts = [replace(each, cases=_verified(study, each)) for each in as_read]
    evaluated = cohorts[1:] or cohorts
    # All the bands come first, so that a rule that cannot be met fails before the long work.
    tuned = _tuned_bands(study, cohorts[0].cases)
    for test in study.tests:
        band = tuned.get(test) or test.given_band(cohorts[-1].cases.score_type(test.marker))
        if band and test.marker.name in reading.limits:
            _require_within(reading.limits[test.marker.name], band, test)
    groups = {
        cohort: {column: _groups(study, read.cases, column) for column in study.roles.by}
        for cohort, read in zip(evaluated, as_read[-len(evaluated) :], strict=True)
    }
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


def _verified(study: Study, cohort: Cohort) -> Cases:
    try:
        return weighted_by_zone(cohort.cases, study.tests[0])
    except UnverifiedZoneError as zone:
        raise OptionError(
            "in {cohort}, no row has a label where the result is {zone}, so {unverified} has "
            "nothing to go by there; verify some of those rows",
            cohort=cohort.name,
            zone=zone,
        ) from None


def _groups(study: Study, cases: Cases, column: str) -> Mapping[str, Cases]:
    """Each group's labelled rows stand for its own unlabelled ones, or else it has no result."""
    if not study.roles.unverified:
        return cases.groups(column)
    weighted = {}
    for name, group in cases.groups(column).items():
        with suppress(UnverifiedZoneError):
            weighted[name] = weighted_by_zone(group, study.tests[0])
    return weighted


def _tuned_bands(study: Study, tuning: Cases) -> Mapping[IndexTest, Band]:
    return {t: t.tuned_band(tuning.sample(t.marker)) for t in study.tests if t.rule}


def _require_within(limits: tuple[float, float], band: Band, test: IndexTest) -> None:
    """A censored value is known only to lie beyond its limit, so no threshold may lie there."""
    (low, high), own = limits, in_own_units(band, test.marker.low_is_positive)
    if not test.rule:  # an included end is the next float, which is not truly beyond
        low, high = math.nextafter(low, -math.inf), math.nextafter(high, math.inf)
    for threshold in (t for t in (own.lower, own.upper) if math.isfinite(t)):
        if not low <= threshold <= high:
            cell = f"<{limits[0]:g}" if threshold < low else f">{limits[1]:g}"
            raise ValueError(
                f"the threshold {threshold:g} lies beyond a limit of detection of "
                f"{test.marker.name}, so it is unknown on which side of it {cell} falls; use "
                "thresholds within the limits, or write every such value with the widest limit"
            )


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

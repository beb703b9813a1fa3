"""From sources to a study's cohorts: as rows if one file holds few enough, or else as tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grayzone.files._batch import Batch, regrouped, release_memory
from grayzone.files._formats import stated_rows
from grayzone.files._parts import Source
from grayzone.files._remarks import Remarks
from grayzone.report._cases import Cases
from grayzone.report._cohort import Cohort
from grayzone.report._columns import batches_of, read_cases
from grayzone.report._counting import Side
from grayzone.report._findings import Findings, narrowest
from grayzone.report._labels import negative_names, split_keys, test_rows, tuning_rows
from grayzone.report._plan import Plan
from grayzone.report._roles import Roles
from grayzone.report._streaming import Bands, Stream
from grayzone.report._study import Reading, Roster, Study, chosen_band
from grayzone.report._workers import Workers

MOST_ROWS_HELD = 20_000_000
Held = tuple[Cases, Findings] | None


def load(plan: Plan, roles: Roles, sources: Sequence[Source], workers: Workers) -> Study:
    """The first source is the derivation cohort's, and each other a validation cohort's."""
    first, *tests = sources
    own_roles = replace(roles, by=()) if tests else roles
    held, side = _held(first, own_roles, workers), None if roles.split is None else tuning_rows
    stream = Stream(first, own_roles, side, plan.markers, workers)
    is_alone = not (tests or side)
    derivation, found = _derivation(plan, stream, held, is_evaluated=is_alone)
    names = _cohort_names(plan, roles, sources)
    rosters, findings = [_roster(names[0], derivation, found, own_roles, side)], [found]
    if side:
        cohort, _ = _validation(plan, replace(stream, side=test_rows), held, derivation)
        rosters.append(_roster(names[1], cohort, found, roles, test_rows))
    if tests and roles.positive:  # so that a label new to a test file is not taken as negative
        known = negative_names(found.words["label"], roles)
        roles = replace(roles, negative=[*roles.negative, *known])
    for name, source in zip(names[1:], tests, strict=False):
        stream = Stream(source, roles, None, plan.markers, workers)
        cohort, found = _validation(plan, stream, _held(source, roles, workers), derivation)
        rosters.append(_roster(name, cohort, found, roles, None))
        findings.append(found)
    return Study(plan, rosters, _reading(findings))


def _held(source: Source, roles: Roles, workers: Workers) -> Held:
    """None if the rows must be counted instead."""
    needs_rows = bool(roles.risks) and roles.cluster is not None
    if needs_rows and not source.is_one_file:
        raise ValueError(
            "calibration with --cluster needs each row's probability, which the tables of many "
            "files do not keep; leave out --probabilities or --risk, or give the rows as one file"
        )
    part = source.parts[0]
    most = math.inf if needs_rows or part.frame is not None else MOST_ROWS_HELD
    if not source.is_one_file or (stated_rows(part) or 0) > most:
        return None

    def batches(bar: Any) -> Iterator[Batch]:
        for batch in batches_of(part, roles, 1):
            bar.update(len(batch.rows))
            yield batch

    with workers.progress("Reading", " rows", None) as bar:
        whole = next(regrouped(batches(bar), most + 1))
    if len(whole.rows) > most:
        return None
    cases, findings = read_cases(whole, roles)
    del whole
    release_memory()
    return cases, findings.concluded(source, roles)


def _derivation(
    plan: Plan, stream: Stream, held: Held, *, is_evaluated: bool
) -> tuple[Cohort, Findings]:
    if held:
        return _side_of(held[0], stream), held[1]
    given, has_rule = _given_bands(plan), any(arm.rule for arm in plan.arms)
    tally = stream.tables(given, has_groups=is_evaluated and not has_rule)
    tuned = _tuned_bands(plan, stream.cohort(tally, {}))
    if is_evaluated and has_rule and plan.by:
        # A band lies on the grid that it was chosen on, so those tables stay.
        grouped = stream.tables([*given, *tuned], has_groups=True)
        tally = replace(grouped, counts=grouped.counts | tally.counts)
    is_compared = is_evaluated and len(plan.markers) > 1
    buckets = stream.buckets(tally, [*given, *tuned], tuned, is_compared=is_compared)
    return stream.cohort(tally, buckets), tally.findings


def _validation(plan: Plan, stream: Stream, held: Held, tuning: Cohort) -> tuple[Cohort, Findings]:
    if held:
        return _side_of(held[0], stream), held[1]
    bands = [*_given_bands(plan), *_tuned_bands(plan, tuning)]
    tally = stream.tables(bands, has_groups=True)
    buckets = stream.buckets(tally, bands, [], is_compared=len(plan.markers) > 1)
    return stream.cohort(tally, buckets), tally.findings


def _side_of(cases: Cases, stream: Stream) -> Cases:
    return cases[stream.side(cases.split, stream.roles)] if stream.side and cases.split else cases


def _given_bands(plan: Plan) -> Bands:
    """In both precisions, as the columns' are not yet known."""
    kinds = np.dtype(np.float32), np.dtype(np.float64)
    return [(a.marker, band) for a in plan.arms for kind in kinds if (band := a.given_band(kind))]


def _tuned_bands(plan: Plan, tuning: Cohort) -> Bands:
    tables = {marker: tuning.table(marker) for marker in plan.markers}
    return [(a.marker, chosen_band(plan, a, tables[a.marker])) for a in plan.arms if a.rule]


def _cohort_names(plan: Plan, roles: Roles, sources: Sequence[Source]) -> list[str]:
    """A user renames a cohort by its file's name, its value in the split, or its default name."""
    typed = [source.name for source in sources]
    if roles.split is not None:
        typed = [roles.tune_value or "Other rows", roles.test_value]
    defaults = ["All rows"] if len(typed) == 1 else typed
    if typed[1:] and any(arm.rule for arm in plan.arms):
        defaults = [
            "Derivation",
            *(f"Validation ({t})" if typed[2:] else "Validation" for t in typed[1:]),
        ]
    shown = plan.names.shown
    names = [shown.get(t) or shown.get(d, d) for t, d in zip(typed, defaults, strict=True)]
    if len(set(names)) < len(names):
        raise ValueError("two cohorts have one name; give each its own")
    return names


def _roster(name: str, cohort: Cohort, findings: Findings, roles: Roles, side: Side) -> Roster:
    splits = None
    if side:
        tuning, test = split_keys(findings.words["split"], roles)
        splits = test if side is test_rows else tuning
    reasons = {(r.column, r.fault): count for r, count in findings.reasons(splits).items()}
    groups = {column: findings.group_names(column) for column in findings.groups}
    return Roster(name, cohort, reasons, groups)


def _reading(findings: Sequence[Findings]) -> Reading:
    remarks = Remarks.sum(each.remarks for each in findings)
    reasons = [pair for each in findings for pair in each.reasons(None).items()]
    return Reading(
        notes=remarks.sentences(warnings=False),
        warnings=remarks.sentences(warnings=True),
        dropped=sum(count for reason, count in reasons if not reason.is_exclusion),
        excluded=sum(count for reason, count in reasons if reason.is_exclusion),
        limits=narrowest(*(each.limits for each in findings)),
    )

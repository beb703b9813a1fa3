"""From sources to a study's cohorts: as rows if they are few enough, or else as tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grayzone._messages import OptionError, Terms
from grayzone.files._parts import Source
from grayzone.files._remarks import Remarks
from grayzone.inference.sample._from_table import sample_of_table
from grayzone.report._results import Reading
from grayzone.report.load._cases import Cases, Cohort
from grayzone.report.load._counting import Side
from grayzone.report.load._findings import Findings, narrowest
from grayzone.report.load._held import HeldCases
from grayzone.report.load._holding import held
from grayzone.report.load._labels import negative_names, split_keys, test_rows, tuning_rows
from grayzone.report.load._streaming import Bands, Stream
from grayzone.report.load._workers import Workers
from grayzone.report.study._roles import Roles
from grayzone.report.study._study import Study

Held = tuple[HeldCases, Findings] | None


def load(
    study: Study, sources: Sequence[Source], workers: Workers, terms: Terms
) -> tuple[list[Cohort], Reading]:
    """The first source is the derivation cohort's, and each other a validation cohort's."""
    (first, *others), roles, names = sources, study.roles, _cohort_names(study, sources)
    own_roles = replace(roles, by=(), cut={}) if others else roles
    rows = held(study, own_roles, first, workers)
    side = None if roles.split is None else tuning_rows
    stream = Stream(first, own_roles, side, study.markers, workers)
    cases, found = _derivation(study, stream, rows, is_evaluated=not (others or side))
    cohorts, findings = [_cohort(study, names[0], cases, found, side)], [found]
    if side:
        cases, _ = _validation(study, replace(stream, side=test_rows), rows, cohorts[0].cases)
        cohorts.append(_cohort(study, names[1], cases, found, test_rows))
    if others and roles.positive:  # so that a label new to a test file is not taken as negative
        known = negative_names(found.words["label"], roles)
        roles = replace(roles, negative=[*roles.negative, *known])
    for name, source in zip(names[1:], others, strict=False):
        stream = Stream(source, roles, None, study.markers, workers)
        rows = held(study, roles, source, workers)
        cases, found = _validation(study, stream, rows, cohorts[0].cases)
        cohorts.append(_cohort(study, name, cases, found, None))
        findings.append(found)
    return cohorts, _reading(findings, roles, terms)


def _derivation(
    study: Study, stream: Stream, rows: Held, *, is_evaluated: bool
) -> tuple[Cases, Findings]:
    if rows:
        return _side_of(rows[0], stream), rows[1]
    given = _given_bands(study)
    totals = stream.tables(given, has_groups=is_evaluated and not study.has_rule)
    cases = stream.cases(totals, {})
    _require_cases(study, cases, stream.source.name)
    tuned = _tuned_bands(study, cases)
    if tuned and ((is_evaluated and study.roles.by) or cases.num_unlabelled):
        # A band lies on the grid that it was chosen on, so those tables stay.
        again = stream.tables([*given, *tuned], has_groups=is_evaluated)
        kept = {key: table for key, table in totals.counts.items() if key.is_labelled}
        totals = replace(again, counts=again.counts | kept)
    is_compared = is_evaluated and bool(study.compared_markers)
    buckets = stream.buckets(totals, [*given, *tuned], tuned, is_compared=is_compared)
    return stream.cases(totals, buckets), totals.findings


def _validation(study: Study, stream: Stream, rows: Held, tuning: Cases) -> tuple[Cases, Findings]:
    if rows:
        return _side_of(rows[0], stream), rows[1]
    bands = [*_given_bands(study), *_tuned_bands(study, tuning)]
    totals = stream.tables(bands, has_groups=True)
    buckets = stream.buckets(totals, bands, [], is_compared=bool(study.compared_markers))
    return stream.cases(totals, buckets), totals.findings


def _side_of(cases: HeldCases, stream: Stream) -> HeldCases:
    return cases[stream.side(cases.split, stream.roles)] if stream.side and cases.split else cases


def _given_bands(study: Study) -> Bands:
    """In both precisions, as the columns' are not yet known."""
    kinds = np.dtype(np.float32), np.dtype(np.float64)
    return [(t.marker, band) for t in study.tests for kind in kinds if (band := t.given_band(kind))]


def _tuned_bands(study: Study, tuning: Cases) -> Bands:
    """From the tables alone, as the buckets are made for these bands."""
    return [
        (
            t.marker,
            t.tuned_band(sample_of_table(tuning.table(t.marker), is_low=t.marker.low_is_positive)),
        )
        for t in study.tests
        if t.rule
    ]


def _cohort_names(study: Study, sources: Sequence[Source]) -> list[str]:
    """A user renames a cohort by its file's name, its value in the split, or its default name."""
    roles, typed = study.roles, [source.name for source in sources]
    if roles.split is not None:
        typed = [roles.tune_value or "Other rows", roles.test_value]
    defaults = ["All rows"] if len(typed) == 1 else typed
    if typed[1:] and study.has_rule:
        defaults = [
            "Derivation",
            *(f"Validation ({t})" if typed[2:] else "Validation" for t in typed[1:]),
        ]
    shown = study.names.shown
    names = [shown.get(t) or shown.get(d, d) for t, d in zip(typed, defaults, strict=True)]
    if len(set(names)) < len(names):
        raise ValueError("two cohorts have one name; give each its own")
    return names


def _cohort(study: Study, name: str, cases: Cases, findings: Findings, side: Side) -> Cohort:
    _require_cases(study, cases, name)
    splits = None
    if side:
        tuning, test = split_keys(findings.words["split"], study.roles)
        splits = test if side is test_rows else tuning
    reasons = findings.reasons(splits).items()
    left_out = {(r.column, r.fault): count for r, count in reasons if not r.lacks_only_label}
    groups = {column: findings.group_names(column) for column in findings.groups}
    return Cohort(name, cases, left_out, groups)


def _require_cases(study: Study, cases: Cases, where: str) -> None:
    for marker in (each for each in study.markers if not cases.has_own([each])):
        lacks = "a label and a valid result of {name}"
        lacks += ", and a {weight} above 0" * (study.roles.weight is not None)
        raise OptionError(
            "no row in {where} has " + lacks + "; check the columns", where=where, name=marker.name
        )


def _reading(findings: Sequence[Findings], roles: Roles, terms: Terms) -> Reading:
    remarks = Remarks.sum(each.remarks for each in findings)
    reasons = [
        (reason, count)
        for each in findings
        for reason, count in each.reasons(None).items()
        if not (reason.lacks_only_label and roles.unverified)
    ]
    return Reading(
        notes=remarks.sentences(terms, warnings=False),
        warnings=remarks.sentences(terms, warnings=True),
        dropped=sum(count for reason, count in reasons if not reason.is_exclusion),
        excluded=sum(count for reason, count in reasons if reason.is_exclusion),
        limits=narrowest(*(each.limits for each in findings)),
    )

"""The tests of difference that were asked for: among markers, cohorts or subgroups."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from grayzone.inference._evaluate import evaluation_of
from grayzone.inference._groups import compare_groups, holm
from grayzone.inference._paired import delong_test_of, differences_of
from grayzone.inference._results import Estimate, Evaluation, without_scores
from grayzone.inference.fits._model import Model
from grayzone.inference.sample._from_table import BETWEEN_CALLS
from grayzone.report._results import EMPTY_GROUP, Contrast, Family, Result
from grayzone.report.analyse._evaluating import Evaluator
from grayzone.report.analyse._measured import Measured, by_cohort, first_of_each_marker
from grayzone.report.study._tests import Marker

_COUNT_INVALID = "sn_itd", "sp_itd"
"""These are compared on the invalid results too, and all the others on the valid ones."""


def families_of(
    evaluator: Evaluator, everything: Sequence[Measured], evaluated: Sequence[Measured]
) -> list[Family]:
    study, families = evaluator.study, list[Family]()
    for of_cohort in by_cohort(evaluated).values() if study.compared_markers else ():
        families += _among_markers(evaluator, of_cohort)
    for test in study.tests if study.compare_cohorts else ():
        families.append(_among_cohorts([m.result for m in everything if m.result.test is test]))
    for result in (each.result for each in evaluated):
        families += filter(None, (_among_subgroups(result, by) for by in result.subgroups))
    return families


def family(
    among: Any, results: Sequence[Result], contrasts: Sequence[Contrast], **more: Any
) -> Family:
    adjusted: list[dict[str, float]] = [{} for _ in contrasts]
    for name in dict.fromkeys(name for each in contrasts for name in each.difference):
        tests = [contrast.shown(name) for contrast in contrasts]
        plain = [math.nan if t is None or t.p_value is None else t.p_value for t in tests]
        for of_contrast, p_value in zip(adjusted, holm(plain), strict=True):
            of_contrast[name] = p_value
    return Family(among, results, contrasts, adjusted, **more)


def _among_markers(evaluator: Evaluator, of_cohort: Sequence[Measured]) -> Iterator[Family]:
    """The markers are sorted together once, and each test is resampled once for all its pairs."""
    study, cases, markers = evaluator.study, of_cohort[0].cases, evaluator.study.compared_markers
    if not cases.has_own(markers):
        raise ValueError("no row has a valid result of every score; leave out the comparison")
    samples = dict(zip(markers, cases.samples(markers), strict=True))
    sizes = samples[markers[0]].class_sizes
    has_other_rows = any(cases.sample(each).class_sizes != sizes for each in markers)
    shared_rows = sum(sizes) if has_other_rows else None

    @np.errstate(all="ignore")
    def compared(tests: Sequence[Measured], *, has_bands: bool) -> Family:
        first_test, results = tests[0].result.test, [each.result for each in tests]
        added = study.added_to(first_test if has_bands else replace(first_test, source=None))
        models = [
            Model(
                samples[each.result.test.marker],
                (each.result.test.rule if each.result.is_tuned else each.band)
                if has_bands
                else None,
                added,
                evaluator.bootstrap_settings,
                band=None if has_other_rows else each.band,
            )
            for each in tests
        ]
        own = list(map(evaluation_of, models)) if shared_rows else [r.sampled for r in results]
        is_fixed = has_bands and not any(each.is_tuned for each in results)
        as_calls = _models_of_calls(evaluator, tests) if study.roles.invalid and is_fixed else []
        if as_calls:
            own = [_with(each, evaluation_of(m)) for each, m in zip(own, as_calls, strict=True)]
        contrasts = []
        for a, b in pairs_of(results):
            difference = differences_of(models[a], models[b])
            if study.roles.invalid:
                counted = differences_of(as_calls[a], as_calls[b]) if as_calls else {}
                difference = _with(difference, counted)
            has_aurocs = all(sizes) and not study.roles.calls
            contrasts.append(
                Contrast(
                    (results[a].test.marker.name, results[b].test.marker.name),
                    (own[a], own[b]),
                    without_scores(difference) if study.roles.calls else difference,
                    delong_test_of(models[a], models[b]) if has_aurocs else None,
                    prefers_delong=study.is_textbook,
                )
            )
        return family("markers", results, contrasts, shared_rows=shared_rows)

    def pairs_of(results: Sequence[Result]) -> list[tuple[int, int]]:
        """All the pairs if that was asked for, and otherwise those with the score to beat."""
        pairs = list(combinations(range(len(results)), 2))
        if study.compare_scores:
            return pairs
        if study.roles.compare is None:
            return [(a, b) for a, b in pairs if a == 0]
        return [(a, b) for a, b in pairs if results[b].test.marker.role == "baseline"]

    alone = [m for m in of_cohort if m.result.test.marker in markers and not m.result.test.then]
    alike: dict[str, list[Measured]] = {}
    for each in (m for m in alone if m.band):
        alike.setdefault(each.result.test.title, []).append(each)
    if all(len(tests) < len(markers) for tests in alike.values()):
        yield compared(first_of_each_marker(alone), has_bands=False)
    for tests in alike.values():
        if pairs_of([each.result for each in tests]):
            yield compared(tests, has_bands=True)


def _models_of_calls(evaluator: Evaluator, tests: Sequence[Measured]) -> list[Model]:
    cases = tests[0].cases.as_calls({each.result.test: each.band for each in tests})
    markers = [Marker(str(number)) for number in range(len(tests))]
    settings = evaluator.bootstrap_settings
    return [Model(sample, BETWEEN_CALLS, {}, settings) for sample in cases.samples(markers)]


def _with(of_valid: Evaluation, of_all: Mapping[str, Estimate]) -> Evaluation:
    kept = {name: each for name, each in of_valid.items() if name not in _COUNT_INVALID}
    counted = {name: of_all[name] for name in _COUNT_INVALID if name in of_all}
    return replace(of_valid, _estimates=kept | counted)


def _among_cohorts(results: Sequence[Result]) -> Family:
    named = {each.cohort.name: each.sampled for each in results}
    pairs = [(later, earlier) for earlier, later in combinations(named, 2)]
    return family("cohorts", results, _independent(named, pairs))


def _among_subgroups(result: Result, column: str) -> Family | None:
    """Each against the largest, as all the pairs of many groups would be too many to read.

    The rows that lack a group are no population to compare with.
    """
    named = {k: each.sampled for k, each in result.subgroups[column].items() if k != EMPTY_GROUP}
    named = {name: each for name, each in named.items() if "one-unit" not in each.note_codes}
    if len(named) < 2:
        return None
    largest = max(named, key=lambda name: named[name]["prevalence"].denominator or 0)
    pairs = [(name, largest) for name in named if name != largest]
    return family("subgroups", [result], _independent(named, pairs), by=column)


def _independent(
    named: Mapping[str, Evaluation], pairs: Sequence[tuple[str, str]]
) -> list[Contrast]:
    owns = [(named[first], named[second]) for first, second in pairs]
    return [Contrast(p, own, compare_groups(*own)) for p, own in zip(pairs, owns, strict=True)]

"""Tests of difference: among markers on the same rows, and among cohorts or subgroups.

A *family* is the contrasts of one table. Each statistic's P values are adjusted across it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

import grayzone as gz
from grayzone.inference._groups import holm
from grayzone.inference._paired import delong_test_of, differences_of
from grayzone.inference._results import without_scores
from grayzone.inference.fits._model import Model
from grayzone.inference.resample._engine import Settings
from grayzone.report._analysis import Analysis, Entry
from grayzone.report._cases import EMPTY_GROUP
from grayzone.report._plan import without_band
from grayzone.report._study import Roster


@dataclass(frozen=True)
class Contrast:
    names: tuple[str, str]
    own: tuple[gz.Evaluation, gz.Evaluation]
    difference: gz.Evaluation
    """The first minus the second."""
    delong: gz.Estimate | None = None
    prefers_delong: bool = False
    """Whether the textbook methods were asked for, of which DeLong's test is one."""

    def shown(self, name: str) -> gz.Estimate | None:
        """A table has one test of the AUROC, so that nobody need choose between two P values."""
        is_delong = name == "auroc" and self.prefers_delong
        return self.delong if is_delong else self.difference.get(name)


@dataclass(frozen=True)
class Family:
    entries: Sequence[Entry]
    """Those that are compared, or the one whose subgroups are."""
    contrasts: Sequence[Contrast]
    by: str | None = None

    @cached_property
    def adjusted(self) -> list[dict[str, float]]:
        """For each contrast, Holm's P value of each statistic."""
        found: list[dict[str, float]] = [{} for _ in self.contrasts]
        for name in dict.fromkeys(name for each in self.contrasts for name in each.difference):
            tests = [contrast.shown(name) for contrast in self.contrasts]
            plain = [math.nan if t is None or t.p_value is None else t.p_value for t in tests]
            for of_contrast, p_value in zip(found, holm(plain), strict=True):
                of_contrast[name] = p_value
        return found


@dataclass(frozen=True)
class Contrasts:
    markers: Sequence[Family]
    cohorts: Sequence[Family]
    subgroups: Sequence[Family]

    def of_subgroups(self, entry: Entry, column: str) -> Family | None:
        return next((f for f in self.subgroups if f.entries[0] is entry and f.by == column), None)


def contrasts_of(analysis: Analysis) -> Contrasts:
    return Contrasts(
        [family for roster in analysis.study.evaluated for family in _paired(analysis, roster)],
        list(_among_cohorts(analysis)),
        [
            f
            for e in analysis.evaluated
            for by in e.subgroups
            if e.band and (f := _among_subgroups(e, by))
        ],
    )


def _paired(analysis: Analysis, roster: Roster) -> Iterator[Family]:
    """The markers are sorted together once, and each arm is resampled once for all its pairs."""
    study, cases = analysis.study, roster.cases
    if len(markers := study.plan.markers) < 2:
        return
    samples = dict(zip(markers, cases.samples(markers), strict=True))
    keeps = study.settings.keeps_distributions
    settings = Settings(**study.plan.bootstrap, keeps_distributions=keeps)
    has_aurocs = all(samples[markers[0]].class_sizes) and not study.plan.calls

    @np.errstate(all="ignore")
    def family(entries: Sequence[Entry], *, has_bands: bool) -> Family:
        added = entries[0].arm.statistics if has_bands else without_band(entries[0].arm.statistics)
        choices = [(e.arm.rule if e.is_tuned else e.band) if has_bands else None for e in entries]
        models = [
            Model(samples[each.arm.marker], choice, added, settings)
            for each, choice in zip(entries, choices, strict=True)
        ]
        contrasts = []
        for (a, first), (b, second) in combinations(zip(entries, models, strict=True), 2):
            difference = differences_of(first, second)
            difference = without_scores(difference) if study.plan.calls else difference
            names, own = (a.arm.marker.name, b.arm.marker.name), (a.sampled, b.sampled)
            test = delong_test_of(first, second) if has_aurocs else None
            contrasts.append(
                Contrast(names, own, difference, test, prefers_delong=study.plan.is_textbook)
            )
        return Family(entries, contrasts)

    alike: dict[str, list[Entry]] = {}
    for entry in analysis.entries:
        if entry.roster is roster and entry.band:
            alike.setdefault(entry.arm.title, []).append(entry)
    if all(len(entries) < len(markers) for entries in alike.values()):
        yield family(analysis.leading(roster), has_bands=False)
    yield from (family(entries, has_bands=True) for entries in alike.values() if entries[1:])


def _among_cohorts(analysis: Analysis) -> Iterator[Family]:
    for arm in analysis.study.plan.arms if analysis.study.is_held_out else ():
        entries = [each for each in analysis.entries if each.arm is arm]
        results = {each.roster.name: each.sampled for each in entries}
        pairs = [(later, earlier) for earlier, later in combinations(results, 2)]
        yield Family(entries, _independent(results, pairs))


def _among_subgroups(entry: Entry, column: str) -> Family | None:
    """Each against the largest, as all the pairs of many groups would be too many to read.

    The rows that lack a group are no population to compare with.
    """
    named = entry.subgroups[column]
    results = {k: each.sampled for k, each in named.items() if k != EMPTY_GROUP}
    results = {name: each for name, each in results.items() if "one-unit" not in each.note_codes}
    if len(results) < 2:
        return None
    largest = max(results, key=lambda name: results[name]["prevalence"].denominator or 0)
    pairs = [(name, largest) for name in results if name != largest]
    return Family([entry], _independent(results, pairs), column)


def _independent(
    results: Mapping[str, gz.Evaluation], pairs: Sequence[tuple[str, str]]
) -> list[Contrast]:
    owns = [(results[first], results[second]) for first, second in pairs]
    return [Contrast(p, own, gz.compare_groups(*own)) for p, own in zip(pairs, owns, strict=True)]

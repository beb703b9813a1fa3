"""The figures that a report's results call for, with their captions."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np

from grayzone._text import listed
from grayzone._types import Array
from grayzone.inference._curve import Curve
from grayzone.report import _charts as charts
from grayzone.report._document import Picture, printable
from grayzone.report._results import (
    INDETERMINATE,
    INVALID,
    NEGATIVE,
    POSITIVE,
    UNLABELLED,
    ZONES,
    Calibration,
    Dots,
    Participants,
    Result,
)
from grayzone.report.study._tests import Marker
from grayzone.report.write._differences import p_clause
from grayzone.report.write._wording import TITLES, Wording, applies
from grayzone.rules._budget import Budget

_SECOND_RESULTS = "negative", "indeterminate or no result", "positive"
_MOST_PANELS = 3
_MOST_FOREST_ROWS = 36
"""More would not fit on a page, so they go on in another figure."""
_Item = TypeVar("_Item")


def _in_runs(items: Sequence[_Item], most: int) -> list[Sequence[_Item]]:
    """As few runs as hold at most so many, of about equal length."""
    size = math.ceil(len(items) / max(math.ceil(len(items) / most), 1)) or 1
    return [items[start : start + size] for start in range(0, len(items), size)]


def _axis(wording: Wording, marker: Marker) -> str:
    unit = wording.names.units.get(marker.name)
    return printable(wording.names.of(marker.name) + (f" ({unit})" if unit else ""))


def flow(wording: Wording, cohort: Participants) -> Iterator[Picture]:
    """Of the first test, and any second step after it."""
    first, *others = wording.results.leading(cohort)
    if not first.has_calls:
        return
    pathway = next((r for r in others if r.test.then and r.test.marker == first.test.marker), None)
    rows, name = first.zones.rows, wording.marker(first.test)

    def box(title: str, counts: Array, onward: Sequence[charts.Flow] = ()) -> charts.Flow:
        ends = [f"{wording.with_label(label)}: {counts[label]:,}" for label in (1, 0)]
        ends += [f"No reference result: {counts[UNLABELLED]:,}"] * bool(cohort.unlabelled)
        final = [charts.Flow(list(map(printable, ends)))] * bool(counts.sum())
        return charts.Flow([printable(title), f"n = {counts.sum():,}"], onward or final)

    zones = [NEGATIVE, *[INDETERMINATE] * (not first.answers_all), POSITIVE]
    zones += [INVALID] * bool(wording.study.roles.invalid)
    boxes = [box(ZONES[zone].title(), rows[:, zone]) for zone in zones]
    if pathway and pathway.test.then:
        second, settled = wording.marker(pathway.test.then), rows * [1, 0, 1, 0]
        later = pathway.zones.rows - settled
        onward = [
            box(f"{second}: {_SECOND_RESULTS[zone]}", later[:, zone])
            for zone in (NEGATIVE, INDETERMINATE, POSITIVE)
            if zone != INDETERMINATE or later[:, zone].any()
        ]
        left_open = "Indeterminate" + " or invalid" * bool(wording.study.roles.invalid)
        referred = box(f"{left_open}, referred to {second}", later.sum(axis=1), onward)
        boxes = [boxes[0], referred, boxes[zones.index(POSITIVE)]]
    reasons = {f"{wording.names.of(k)} {fault}": n for (k, fault), n in cohort.left_out.items()}
    if untested := cohort.labelled + cohort.unlabelled - rows.sum():
        reasons[f"No result of {name}"] = untested
    lost = sum(reasons.values())
    aside = [f"Left out, n = {lost:,}", *(printable(f"{k}: {n:,}") for k, n in reasons.items())]
    tested = charts.Flow([printable(f"Tested with {name}"), f"n = {rows.sum():,}"], boxes)
    chart = charts.Flow(["In the data", f"n = {rows.sum() + lost:,}"], [tested], aside * bool(lost))
    caption = f"The flow of cases{wording.within(cohort)}, from the test to the reference result."
    yield Picture("flow", caption, chart if lost else tested)


def distributions(wording: Wording) -> Iterator[Picture]:
    spreads = wording.results.curves.spreads
    classes = [printable(wording.with_label(label)) for label in (0, 1)]
    for results in _in_runs(list(spreads), _MOST_PANELS):
        panels = [
            charts.Spread(_axis(wording, each.test.marker), spreads[each], each.sampled.band)
            for each in results
        ]
        names = listed(wording.marker(each.test) for each in results)
        caption = f"The values of {names}{wording.within(results[0].cohort)}."
        caption += " Each dot is a case." * any(isinstance(p.values, Dots) for p in panels)
        if logs := [wording.marker(each.test) for each in results if spreads[each].is_log]:
            caption += f" The axis of {listed(logs)} is logarithmic."
        if any(each.has_calls for each in results):
            caption += " The lines are the thresholds" + _of_first_rules(wording)
            caption += (
                ", and the shaded range is indeterminate"
                * any(applies(r, "indet_frac") for r in results)
                + "."
            )
        yield Picture("distribution", caption, charts.Distributions(panels, classes))


def _of_first_rules(wording: Wording) -> str:
    return " of each marker's first rule" if wording.has_further_rules else ""


def _shading(wording: Wording, curves: Sequence[Curve | None]) -> str:
    return (
        f" The shading holds the whole true curve with {wording.level} confidence, by grayzone's "
        f"own method from resamples with seed {wording.study.seed}."
    ) * any(each and np.any(each.low < each.high) for each in curves)


def roc_curves(wording: Wording, cohort: Participants) -> Iterator[Picture]:
    rocs = {r: each for r, each in wording.results.curves.rocs.items() if r.cohort is cohort}
    if not rocs:
        return
    lines = []
    for result, curve in rocs.items():
        name = (
            f"{wording.marker(result.test)}, AUROC {wording.cell('auroc', result.sampled['auroc'])}"
        )
        # The dots are counted, and not corrected for tuning, so that they lie on the curve.
        cells = result.zones.weights[:UNLABELLED, :INVALID]
        above = [
            cells[:, start:].sum(axis=1) / cells.sum(axis=1) for start in (POSITIVE, INDETERMINATE)
        ]
        points = [(x, y) for x, y in above] * result.has_calls
        lines.append(charts.RocLine(printable(name), curve, points))
    caption = (
        f"ROC curves{wording.within(cohort)}: the sensitivity and specificity that each single "
        "threshold would give."
    )
    if any(each.points for each in lines):
        caption += f" The dots are the thresholds{_of_first_rules(wording)}."
    caption += _shading(wording, [each.band for each in rocs.values()])
    yield Picture("roc", caption, charts.RocCurves(lines))


def forests(wording: Wording, cohort: Participants) -> Iterator[Picture]:
    """With every group of every column, under each marker's first rule."""
    if not (results := [each for each in wording.results.leading(cohort) if each.subgroups]):
        return
    names = [k for k in ("sn", "sp", "indet_frac") if any(applies(each, k) for each in results)]
    names += ["auroc"] * any(not each.has_calls for each in results)
    figures: list[list[charts.ForestBlock]] = [[]]
    for result in results:
        overall, *rows = _forest_rows(wording, result, names)
        for some in _in_runs(rows, _MOST_FOREST_ROWS):
            if sum(len(block.rows) + 1 for block in figures[-1]) + len(some) > _MOST_FOREST_ROWS:
                figures.append([])
            title = printable(wording.marker(result.test)) * (len(results) > 1)
            figures[-1].append(charts.ForestBlock(title, [overall, *some]))
    caption = (
        f"By {listed(map(wording.names.of, results[0].subgroups))}{wording.within(cohort)}, with "
        f"{wording.level} intervals and counts. The dashed line is the figure for all the cases."
    )
    if families := wording.results.among("subgroups"):
        adjusted = ", and adjusted for the number of groups" * any(
            f.contrasts[1:] for f in families
        )
        caption += f" P is against the largest group{adjusted}."
    for blocks in filter(None, figures):
        yield Picture("forest", caption, charts.Forest([TITLES[name] for name in names], blocks))


def _forest_rows(wording: Wording, result: Result, names: Sequence[str]) -> list[charts.ForestRow]:
    tests = {
        (family.by, contrast.names[0], name): p_clause(contrast.difference[name], adjusted[name])
        for family in wording.results.among("subgroups")
        if family.results[0] is result
        for contrast, adjusted in zip(family.contrasts, family.adjusted, strict=True)
        for name in names
        if name in adjusted
    }

    def row(label: str, of: Result, column: str | None = None, group: str = "") -> charts.ForestRow:
        found = [of.sampled[name] if applies(result, name) else None for name in names]
        counts = [wording.counts(each).removeprefix("apparent ") if each else "" for each in found]
        p_values = [tests.get((column, group, k), "") * applies(result, k) for k in names]
        texts = [", ".join(filter(None, pair)) for pair in zip(counts, p_values, strict=True)]
        return charts.ForestRow(printable(label), found, texts)

    rows = [row("All cases", result)]
    for column, groups in result.subgroups.items():
        prefix = f"{wording.names.of(column)}: " * (len(result.subgroups) > 1)
        rows += (row(prefix + group, each, column, group) for group, each in groups.items())
    return rows


def over_prevalences(wording: Wording) -> Iterator[Picture]:
    cohort = wording.results.first.cohort
    results = [r for r in wording.results.leading(cohort) if r.has_calls]
    results = [r for r in results if r.zones.rows[:UNLABELLED, :INVALID].sum(axis=1).all()]
    for some in _in_runs(results, _MOST_PANELS):
        panels = [
            charts.PrevalencePanel(
                printable(wording.marker(each.test)) * (len(results) > 1),
                each.sampled,
                each.answers_all,
            )
            for each in some
        ]
        caption = (
            f"How the results would change with the prevalence{wording.within(cohort)}. The "
            f"shading has {wording.level} intervals, and the dotted line is this study's "
            "prevalence."
        )
        yield Picture("prevalence", caption, charts.OverPrevalences(panels))


def risk_curves(wording: Wording, found: Calibration) -> Iterator[Picture]:
    if not (curves := list(found.curves.values())):
        return
    name = wording.names.of(found.marker.name)
    band = next(
        r for r in wording.results.leading(found.cohort) if r.test.marker == found.marker
    ).sampled.band
    caption = (
        f"The calibration curve of {name}{wording.within(found.cohort)}, and its decision curve "
        f"beside treating all cases or none.{_shading(wording, curves)}"
    )
    caption += " Vertical lines are the thresholds." * bool(band)
    yield Picture("calibration", caption, charts.RiskCurves(printable(name), curves, band))


def bins(wording: Wording, found: Calibration) -> Picture:
    about = f"{wording.names.of(found.marker.name)}{wording.within(found.cohort)}"
    caption = (
        f"Observed against predicted risk, in bins, for {about}. The bins' intervals assume "
        "independent rows."
    )
    return Picture("reliability", caption, charts.Bins(found.table))


def budgets(wording: Wording) -> Iterator[Picture]:
    for marker, graph in wording.results.curves.budgets.items():
        rules = (test.rule for test in wording.study.tests if test.marker == marker)
        chosen = [each.indet_frac for each in rules if isinstance(each, Budget) and each.indet_frac]
        about = f"{wording.names.of(marker.name)}{wording.within(wording.results.cohorts[0])}"
        caption = (
            f"What each budget buys for {about}, and the thresholds that it gives. New cases will "
            "do somewhat worse. The dotted line is the budget chosen."
        )
        chart = charts.Budgets(_axis(wording, marker), graph, marker.low_is_positive, chosen)
        yield Picture("budget", caption, chart)

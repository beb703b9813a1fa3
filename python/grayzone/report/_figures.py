"""The figures that an analysis calls for. Each is drawn only when an output asks for it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import grayzone as gz
from grayzone import plot
from grayzone._text import listed
from grayzone._types import Floats
from grayzone.inference.curves._bootstrap import curve_of
from grayzone.inference.resample._engine import Settings
from grayzone.inference.sample._from_table import sample_of_table
from grayzone.report import _drawing as drawing
from grayzone.report._analysis import Calibration, Entry
from grayzone.report._blocks import Picture, printable
from grayzone.report._cohort import Marker
from grayzone.report._contrast_tables import p_clause
from grayzone.report._contrasts import Contrasts
from grayzone.report._counted import Counted
from grayzone.report._study import Roster
from grayzone.report._voice import TITLES, Voice
from grayzone.table._contents import Contents
from grayzone.table._table import contents_of

_MOST_ROWS_FOR_A_BAND = 200_000
"""Beyond this a curve's confidence band is as thin as its line, and would double the time."""
_MOST_GROUPS_DRAWN = 16
_GRID = 2000
"""The curves of a budget use at most this many thresholds. More would not show."""


def _name(voice: Voice, marker: Marker) -> str:
    return printable(voice.names.of(marker.name))


def _table(roster: Roster, marker: Marker) -> gz.ScoreTable:
    return gz.ScoreTable(roster.sample(marker).contents)


def _axis(voice: Voice, marker: Marker) -> str:
    unit = voice.names.units.get(marker.name)
    return _name(voice, marker) + (printable(f" ({unit})") if unit else "")


def distributions(voice: Voice) -> Iterator[Picture]:
    roster = voice.analysis.first.roster
    for entry in voice.analysis.leading(roster) if not voice.plan.calls else ():
        if entry.sampled.band is None:
            continue
        marker = entry.arm.marker
        table = _table(roster, marker)
        is_log = marker.name not in voice.plan.risks and _is_skewed(contents_of(table), marker)
        own = gz.ScoreTable(contents_of(table).oriented(marker.low_is_positive))
        classes = [printable(f"W{voice.names.having(label)[1:]}") for label in (0, 1)]
        draw = partial(
            drawing.distributions, entry.sampled.band, own, is_log, _axis(voice, marker), classes
        )
        caption = f"The values of {voice.marker(entry)}{voice.within(roster)}"
        caption += ", on a logarithmic axis. " if is_log else ". "
        caption += (
            "The line is the threshold"
            if entry.has_one_threshold
            else "Results in the shaded range are indeterminate"
        )
        yield Picture(
            "distribution",
            caption + (f', under the rule "{entry.arm.title}"') * bool(entry.arm.rule) + ".",
            draw,
        )


def _outline(table: Contents) -> tuple[Floats, Floats]:
    """Some of the scores, and each class's weight up to each and before the first."""
    cuts = np.unique(np.linspace(0, len(table.scores), 10 * _GRID).round().astype(int))
    return table.scores[cuts[1:] - 1], table.sums[0][cuts]


def _is_skewed(table: Contents, marker: Marker) -> bool:
    scores, below = _outline(table)
    reached, values = below[1:].sum(axis=1), np.sort(marker.oriented(table.scores[[0, -1]]))
    middles = scores[reached.searchsorted(reached[-1] * np.array([0.02, 0.5, 0.98]))]
    low, middle, high = np.sort(marker.oriented(middles))
    is_measured = values[0] >= 0 and len(scores) >= 20 and high < 1e300
    return bool(
        is_measured and middle > 0 and high - middle > 3 * (middle - low) and high > 8 * low
    )


def _has_bands(roster: Roster) -> bool:
    in_buckets = isinstance(roster.cases, Counted) and roster.cases.is_clustered
    return sum(roster.cases.sizes) <= _MOST_ROWS_FOR_A_BAND and not in_buckets


def _curve(voice: Voice, kind: str, roster: Roster, marker: Marker) -> gz.Curve:
    if _has_bands(roster):
        options: Any = voice.plan.bootstrap | {
            "method": "auto",
            "executor": None,
            "progress": False,
        }
        options["num_bootstrap"] = min(options["num_bootstrap"], 2000)
        return curve_of(kind, roster.sample(marker), Settings(**options))
    table = contents_of(_table(roster, marker))
    kept = () if table.grid else np.arange(1, 100) / 100  # the risks of a decision curve
    coarse = sample_of_table(contents_of(gz.ScoreTable(table).coarsen(10, keep=kept)))
    curve = curve_of(kind, coarse, Settings(2, "auto", 0.95, 0, None, False))
    return replace(curve, low=curve.estimate, high=curve.estimate)


def _shading(voice: Voice, roster: Roster) -> str:
    return (
        f" The shading holds the whole true curve with {voice.level} confidence, by grayzone's own "
        f"method from resamples with seed {voice.study.settings.seed}."
    ) * _has_bands(roster)


def roc_curves(voice: Voice) -> Iterator[Picture]:
    def draw(roster: Roster, ax: Any) -> None:
        lines = [
            drawing.Roc(
                printable(
                    f"{voice.marker(each)}, AUROC {voice.cell('auroc', each.result['auroc'])}"
                ),
                _outline(roster.sample(each.arm.marker).contents)[1],
                _curve(voice, "roc", roster, each.arm.marker) if _has_bands(roster) else None,
                each.sampled if each.band else None,
            )
            for each in voice.analysis.leading(roster)
        ]
        drawing.roc(lines, ax)

    for roster in voice.study.rosters if not voice.plan.calls else ():
        entries = voice.analysis.leading(roster)
        if np.isfinite(entries[0].result["auroc"].estimate) and not roster.cases.is_one_unit:
            caption = (
                f"ROC curves{voice.within(roster)}: the sensitivity and specificity that each "
                "single threshold would give. The dots are the thresholds"
                + " of each marker's first rule" * (len(voice.plan.arms) > len(entries))
                + f".{_shading(voice, roster)}"
            )
            yield Picture("roc", caption, partial(draw, roster), 4.1 + 0.2 * len(entries))


def forests(voice: Voice, contrasts: Contrasts) -> Iterator[Picture]:
    """One for each marker and cohort, with the groups of every column."""
    entries = [each for roster in voice.study.evaluated for each in voice.analysis.leading(roster)]
    for entry in (each for each in entries if each.band and each.subgroups):
        groups = [(by, name) for by, named in entry.subgroups.items() for name in named]
        sizes = {
            (by, name): sum(entry.subgroups[by][name].roster.cases.sizes) for by, name in groups
        }
        largest = sorted(groups, key=sizes.__getitem__, reverse=True)[:_MOST_GROUPS_DRAWN]
        drawn, panels = [each for each in groups if each in largest], []
        for name in ("sn", "sp", *["indet_frac"] * (not entry.has_one_threshold)):
            rows = [_forest_row(voice, contrasts, entry, *group, name) for group in drawn]
            panels.append(drawing.Panel(TITLES[name], entry.sampled[name].estimate, rows))
        place = f", for {voice.place(entry)}" * bool(voice.place(entry))
        some = f", in the {len(drawn)} largest groups" * (len(groups) > len(drawn))
        caption = (
            f"By {listed(map(voice.names.of, entry.subgroups))}{place}{some}. The "
            "dashed line is the "
            "figure for all the cases. P is adjusted, and is against a column's largest group."
        )
        height = 0.7 + 0.22 * len(panels) * (len(drawn) + 1.3)
        yield Picture("forest", caption, partial(drawing.forest, panels), height)


def _forest_row(
    voice: Voice, contrasts: Contrasts, entry: Entry, column: str, group: str, name: str
) -> drawing.Row:
    family, test = contrasts.of_subgroups(entry, column), ""
    for contrast, adjusted in zip(family.contrasts, family.adjusted, strict=True) if family else ():
        if contrast.names[0] == group:
            test = p_clause(contrast.difference[name], adjusted[name])
    label = f"{voice.names.of(column)}: {group}" if len(entry.subgroups) > 1 else group
    return drawing.Row(printable(label), entry.subgroups[column][group].sampled[name], test)


def over_prevalences(voice: Voice) -> Iterator[Picture]:
    for entry in voice.analysis.leading(voice.analysis.first.roster):
        if entry.band and np.isfinite(
            entry.sampled["indet_frac_pos"].estimate + entry.sampled["indet_frac_neg"].estimate
        ):
            caption = (
                "How the results of "
                f"{voice.place(entry) if voice.plan.arms[1:] else voice.marker(entry)} would "
                f"change with the prevalence. The shading has {voice.level} intervals, and the "
                "dotted line is this study's."
            )
            yield Picture(
                "prevalence",
                caption,
                partial(drawing.over_prevalences, entry.sampled, entry.has_one_threshold),
            )


def calibration(voice: Voice, found: Calibration) -> Iterator[Picture]:
    name, roster = _name(voice, found.marker), found.roster

    def curve(kind: str, ax: Any) -> None:
        plot.curves({name: _curve(voice, kind, roster, found.marker)}, ax=ax)
        ax.get_legend().set_title("")
        if kind == "net_benefit":
            ax.get_legend().set_loc("upper right")
        entry = next(
            each for each in voice.analysis.leading(roster) if each.arm.marker == found.marker
        )
        if entry.band:
            drawing.mark_band(entry.band, ax)

    about = f"{voice.names.of(found.marker.name)}{voice.within(roster)}"
    caption = (
        f"Observed against predicted risk, in bins, for {about}. The bins' intervals assume "
        "independent rows."
    )
    yield Picture("reliability", caption, lambda ax: plot.reliability_diagram(found.table, ax=ax))
    if all(roster.cases.sizes):
        marked = f"{_shading(voice, roster)} Vertical lines are the thresholds."
        yield Picture(
            "calibration",
            f"The calibration curve of {about}.{marked}",
            partial(curve, "calibration"),
        )
        caption = f"The decision curve of {about}, beside treating all cases or none.{marked}"
        yield Picture("decision", caption, partial(curve, "net_benefit"))


def budgets(voice: Voice) -> Iterator[Picture]:
    """For the first marker that has one."""
    roster = voice.study.rosters[0]
    arms = [
        arm for arm in voice.plan.arms if isinstance(arm.rule, gz.Budget) and arm.rule.indet_frac
    ]
    if not arms:
        return
    marker, table = arms[0].marker, _table(roster, arms[0].marker)
    cuts = table.thresholds
    cuts = cuts[np.linspace(0, len(cuts) - 1, min(len(cuts), _GRID)).round().astype(int)]
    graph = gz.IndetSnSpArray.build(cuts, table=table).sn_eq_sp_graph()
    spent = [arm.traits.goals["indet_frac"] for arm in arms if arm.marker == marker]

    def draw(function: Any, ax: Any, **options: Any) -> None:
        function(graph, ax=ax, **options)
        if options:
            ax.set_ylabel(_axis(voice, marker), parse_math=False)
        for budget in spent:
            ax.axvline(budget, color="black", linewidth=0.8, linestyle=":")

    about = f"{voice.names.of(marker.name)}{voice.within(roster)}"
    caption = (
        f"What each budget buys for {about}. New cases will do somewhat worse. The dotted line is "
        "the budget chosen."
    )
    yield Picture("budget", caption, partial(draw, plot.sn_eq_sp))
    draw_thresholds = partial(draw, plot.thresholds, low_is_positive=marker.low_is_positive)
    yield Picture(
        "budget-thresholds", f"The thresholds that each budget gives for {about}.", draw_thresholds
    )

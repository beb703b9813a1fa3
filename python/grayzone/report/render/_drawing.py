"""Draws the charts that are curves and distributions. Each sets its figure's size, in inches."""

import math
import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from grayzone import plot
from grayzone._band import Band
from grayzone.plot._bands import draw_histogram
from grayzone.plot._style import BLUE, GREY, LIGHT_GREY, LINES, ORANGE, axes, label_plainly, thinned
from grayzone.report import _charts as charts
from grayzone.report._results import Dots

FULL_WIDTH = 6.5
"""That of a page's text."""
_WIDEST_PANEL = 3.25
_FEW_LEVELS = 8
_DOT_SPACING, _WIDEST_ROW_OF_DOTS = 0.06, 0.88
"""As shares of a class's column."""


def _panels(figure: Figure, count: int, height: float, **options: Any) -> list[Axes]:
    figure.set_size_inches(min(max(count, 1.2) * _WIDEST_PANEL, FULL_WIDTH), height)
    return list(figure.subplots(1, count, squeeze=False, **options)[0])


def _legend(on: Axes | Figure, marks: Sequence[Any], names: Sequence[str], **place: Any) -> None:
    """Matplotlib would drop a name that starts with an underscore."""
    legend = on.legend(marks, [""] * len(marks), frameon=False, fontsize=8, **place)
    for text, name in zip(legend.texts, names, strict=True):
        text.set_text(_wrapped(name, 54 // place.get("ncols", 1)))


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder="…")


def _distributions(chart: charts.Distributions, figure: Figure) -> None:
    panels = _panels(figure, len(chart.panels), 2.6)
    for (axis, values, band), ax in zip(chart.panels, panels, strict=True):
        cuts = [band.lower, band.upper] if band else []
        if isinstance(values, Dots):
            _dots(values, cuts, axes(ax, "", _wrapped(axis, 36)))
            ax.set_xticks([0, 1], [_wrapped(each, 17) for each in chart.classes])
        else:
            draw_histogram(values, cuts, ax)
            ax.set_xlabel(_wrapped(axis + ax.get_xlabel().removeprefix("Score"), 40))
            marks = ax.get_legend_handles_labels()[0][-2:]
            _legend(ax, marks, chart.classes, loc="lower center", bbox_to_anchor=(0.5, 1))


def _dots(dots: Dots, cuts: Sequence[float], ax: Axes) -> None:
    # On a rating scale there is room to heap a level's dots in several rows.
    has_room = len(dots.values) <= _FEW_LEVELS and not dots.is_log
    in_a_row = int(_WIDEST_ROW_OF_DOTS / _DOT_SPACING) if has_room else dots.counts.max()
    spacing = min(_DOT_SPACING, _WIDEST_ROW_OF_DOTS / in_a_row)
    row_height = min(
        np.ptp(dots.values) / 45, np.ptp(dots.values) * in_a_row / 10 / dots.counts.max()
    )
    for label, (color, shape) in enumerate([(BLUE, "o"), (ORANGE, "D")]):
        x, y = [], []
        for value, count in zip(dots.values, dots.counts[label], strict=True):
            rows = np.array_split(np.arange(count), math.ceil(count / in_a_row)) if count else []
            for number, row in enumerate(rows):
                x += list(label + spacing * (row - row.mean()))
                y += [value + row_height * (number - (len(rows) - 1) / 2)] * len(row)
        style: dict[str, Any] = {"color": color, "markersize": 3.2, "markeredgewidth": 0}
        ax.plot(x, y, shape, alpha=0.8, **style)
    if dots.is_log:
        ax.set_yscale("log")
        label_plainly(ax.yaxis, dots.values[0], dots.values[-1])
    else:
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ends = ax.get_ylim()
    if cuts and cuts[0] < cuts[1]:
        ax.axhspan(*np.clip(cuts, *ends), color=LIGHT_GREY, zorder=0)
    for cut in {each for each in cuts if ends[0] <= each <= ends[1]}:
        ax.axhline(cut, color="black", linewidth=0.7, zorder=1)
    ax.set(xlim=(-0.5, 1.5), ylim=ends)


def _roc_curves(chart: charts.RocCurves, figure: Figure) -> None:
    (ax,) = _panels(figure, 1, 2.9 + 0.17 * len(chart.lines))
    axes(ax, "1 \u2212 specificity", "Sensitivity").plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    lines = []
    for (_, (x, y, band), points), style in zip(chart.lines, cycle(LINES)):
        lines += ax.plot(*thinned(x, y), linewidth=1.2, **style)
        if band:
            ax.fill_between(band.x, band.low, band.high, color=style["color"], alpha=0.12, lw=0)
        if points:
            ax.plot(
                *np.transpose(points), "o", color=style["color"], markeredgecolor="white", zorder=3
            )
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    _legend(figure, lines, [each.name for each in chart.lines], loc="outside upper center")


@np.errstate(all="ignore")
def _over_prevalences(chart: charts.OverPrevalences, figure: Figure) -> None:
    """By Bayes' rule from the likelihood ratios, as a result's own figures at a prevalence are."""
    x, marks = np.linspace(0.005, 0.995, 199), {}
    panels = _panels(figure, len(chart.panels), 2.4, sharey=True)
    for (title, result, answers_all), ax in zip(chart.panels, panels, strict=True):
        axes(ax, "Prevalence", "Share" * (ax is panels[0])).set_title(_wrapped(title, 30), size=8.5)
        for name, ratio, style in (
            ("PPV", result["lr_pos"], LINES[2]),
            ("NPV", result["lr_neg"], LINES[1]),
        ):
            if not math.isnan(ratio.estimate):
                risks = 1 / (1 + (1 - x) / np.outer([ratio.estimate, ratio.low, ratio.high], x))
                value, *limits = risks if name == "PPV" else 1 - risks
                (marks[name],) = ax.plot(x, value, **style)
                ax.fill_between(x, limits[0], limits[1], color=style["color"], alpha=0.14, lw=0)
        if not answers_all:
            ill, well = (result[f"indet_frac_{kind}"].estimate for kind in ("pos", "neg"))
            (marks["Indeterminate"],) = ax.plot(x, x * ill + (1 - x) * well, **LINES[0])
        ax.axvline(result["prevalence"].estimate, color=GREY, linewidth=0.9, linestyle=":")
        ax.set(xlim=(0, 1), ylim=(0, 1.02), xticks=[0, 0.25, 0.5, 0.75, 1])
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
    _legend(figure, list(marks.values()), list(marks), ncols=3, loc="outside upper center")


def _risk_curves(chart: charts.RiskCurves, figure: Figure) -> None:
    for curve, ax in zip(chart.curves, _panels(figure, len(chart.curves), 3.0), strict=True):
        plot.curves({_wrapped(chart.name, 24): curve}, ax=ax)
        legend: Any = ax.get_legend()
        legend.set_title("")
        if curve.kind == "net_benefit":
            legend.set_loc("upper right")
        _mark_band(chart.band, ax)


def _mark_band(band: Band | None, ax: Axes) -> None:
    for threshold in {band.lower, band.upper} if band else ():
        if ax.get_xlim()[0] <= threshold <= ax.get_xlim()[1]:
            ax.axvline(threshold, color="black", linewidth=0.8, linestyle=":")


def _bins(chart: charts.Bins, figure: Figure) -> None:
    plot.reliability_diagram(chart.table, ax=_panels(figure, 1, 3.2)[0])


def _budgets(chart: charts.Budgets, figure: Figure) -> None:
    rates, thresholds = _panels(figure, 2, 2.8)
    plot.sn_eq_sp(chart.graph, ax=rates)
    plot.thresholds(chart.graph, low_is_positive=chart.low_is_positive, ax=thresholds)
    thresholds.set_ylabel(_wrapped(chart.axis, 36))
    for budget in chart.chosen:
        for ax in rates, thresholds:
            ax.axvline(budget, color="black", linewidth=0.8, linestyle=":")


def _watched(chart: charts.Watched, figure: Figure) -> None:
    figure.set_size_inches(FULL_WIDTH, 3.8)
    rates, evidence = figure.subplots(2, sharex=True)
    plot.event_rates(chart.monitor, ax=rates).set(xlabel="", ylabel=_wrapped(chart.axis, 18))
    plot.evidence(chart.monitor, periods=chart.periods, ax=evidence)


PAINTERS: dict[type, Any] = {
    charts.Distributions: _distributions,
    charts.RocCurves: _roc_curves,
    charts.OverPrevalences: _over_prevalences,
    charts.RiskCurves: _risk_curves,
    charts.Bins: _bins,
    charts.Budgets: _budgets,
    charts.Watched: _watched,
}

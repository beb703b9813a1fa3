"""The drawings that only a report has, and turning any of its pictures into a file."""

import io
import math
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import PercentFormatter

import grayzone as gz
from grayzone import plot
from grayzone._types import Floats
from grayzone.inference._printing import counts_text
from grayzone.plot._style import BLUE, GREY, LIGHT_GREY, LINES, axes, thinned
from grayzone.report._blocks import Block, Document, Picture

WIDTH = 4.4
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "grayzone",
    "pdf.fonttype": 42,  # journals refuse Type 3
    "font.size": 10,
    "text.parse_math": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def rendered(picture: Picture, *kinds: str) -> list[bytes]:
    """As each of "svg", "pdf" and "png" that is asked for."""
    if isinstance(picture.draw, Mapping):
        return [picture.draw[kind] for kind in kinds]
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        if kinds == ("svg",):  # the browser sets the text
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")
        figure = Figure((WIDTH, picture.height))
        picture.draw(figure.subplots())
        # Left to savefig, the layout would cost one more drawing, and that for each kind.
        ConstrainedLayoutEngine().execute(figure)
        files = [io.BytesIO() for _ in kinds]
        for file, kind in zip(files, kinds, strict=True):
            figure.savefig(file, format=kind, dpi=300, metadata=_UNDATED[kind])
    return [file.getvalue() for file in files]


def with_pictures_drawn(document: Document) -> Document:
    """The same document with files for its pictures, so that it holds no rows."""

    def drawn(block: Block) -> Block:
        if not isinstance(block, Picture):
            return block
        with warnings.catch_warnings():  # nobody has asked for the files yet
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")
            return replace(block, draw=dict(zip(_UNDATED, rendered(block, *_UNDATED), strict=True)))

    sections = [replace(each, blocks=list(map(drawn, each.blocks))) for each in document.sections]
    return replace(document, sections=sections)


def distributions(
    band: gz.Band,
    table: gz.ScoreTable,
    is_log: bool,
    axis: str,
    classes: Sequence[str],
    ax: Axes,
) -> None:
    plot.distributions(band, table=table, log_scale=is_log, ax=ax)
    ax.set_xlabel(axis + ax.get_xlabel().removeprefix("Score"))
    marks = ax.get_legend_handles_labels()[0][-2:]
    _legend(ax, marks, classes, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def _legend(ax: Axes, marks: Sequence[Any], names: Sequence[str], **place: Any) -> None:
    """Matplotlib would drop a name that starts with an underscore."""
    legend = ax.legend(marks, [""] * len(marks), frameon=False, fontsize=9, **place)
    for text, name in zip(legend.texts, names, strict=True):
        text.set_text(
            textwrap.fill(name, 50 // place.get("ncols", 1), max_lines=3, placeholder="…")
        )


def mark_band(band: gz.Band, ax: Axes) -> None:
    for threshold in {band.lower, band.upper}:
        if ax.get_xlim()[0] <= threshold <= ax.get_xlim()[1]:
            ax.axvline(threshold, color="black", linewidth=0.8, linestyle=":")


class Roc(NamedTuple):
    name: str
    below: Floats
    """Each class's weight below each threshold."""
    band: gz.Curve | None
    result: gz.Evaluation | None
    """If the marker has thresholds."""


def roc(curves: Sequence[Roc], ax: Axes) -> None:
    axes(ax, "1 - specificity", "Sensitivity").plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    lines = []
    for (_, below, band, result), style in zip(curves, cycle(LINES)):
        x, y = 1 - (below / below[-1]).T[:, ::-1]
        lines += ax.plot(*thinned(x, y), linewidth=1.2, **style)
        if band:
            ax.fill_between(band.x, band.low, band.high, color=style["color"], alpha=0.1, lw=0)
        if result:
            # The dots are counted, and not corrected for tuning, so that they lie on the curve.
            assert result.table is not None
            counted = gz.cms_to_stats(result.table.ravel())
            alarms = [1 - counted[name] for name in ("sp_rule_in", "sp_itd")]
            found = [counted[name] for name in ("sn_itd", "sn_rule_out")]
            ax.plot(alarms, found, "o", color=style["color"], markeredgecolor="white", zorder=3)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    _legend(ax, lines, [each.name for each in curves], loc="lower center", bbox_to_anchor=(0.45, 1))


class Row(NamedTuple):
    name: str
    estimate: gz.Estimate
    p_value: str


class Panel(NamedTuple):
    title: str
    overall: float
    rows: Sequence[Row]


def forest(panels: Sequence[Panel], ax: Axes) -> None:
    axes(ax, "", "").spines["left"].set_visible(False)
    left, right, top = {}, {}, 0.0
    for title, overall, rows in panels:
        left[top], right[top] = title, "n/N"
        places = top + 1 + np.arange(len(rows))
        values, lows, highs = np.transpose(
            [(r.estimate.estimate, r.estimate.low, r.estimate.high) for r in rows]
        )
        ax.vlines(overall, top + 0.5, places[-1] + 0.5, color=GREY, linewidth=0.9, linestyle="--")
        ax.hlines(places, lows, highs, color=BLUE)
        ax.plot(values, places, "s", color=BLUE, markersize=4.5, clip_on=False)
        for place, row in zip(places.tolist(), rows, strict=True):
            left[place] = row.name if len(row.name) <= 22 else f"{row.name[:8]}…{row.name[-13:]}"
            right[place] = ", ".join(filter(None, [counts_text(row.estimate), row.p_value]))
        top += len(rows) + 1.3
    ax.set(xlim=(0, 1), xticks=np.linspace(0, 1, 5), ylim=(top - 0.7, -0.6))
    beside = ax.get_yaxis_transform()
    headings = {place for place, text in right.items() if text == "n/N"}
    for x, align, texts in ((-0.03, "right", left), (1.04, "left", right)):
        for place, text in texts.items():
            weight = "bold" if place in headings else "normal"
            ax.text(
                x, place, text, transform=beside, ha=align, va="center", size=8.5, weight=weight
            )
    ax.set_yticks([])
    ax.tick_params(labelsize=8.5)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="x", color=LIGHT_GREY)
    ax.set_axisbelow(True)


@np.errstate(all="ignore")
def over_prevalences(result: gz.Evaluation, has_one_threshold: bool, ax: Axes) -> None:
    """By Bayes' rule from the likelihood ratios, as a result's own figures at a prevalence are."""
    axes(ax, "Prevalence", "Share")
    x = np.linspace(0.005, 0.995, 199)
    for name, ratio, style in (
        ("PPV", result["lr_pos"], LINES[2]),
        ("NPV", result["lr_neg"], LINES[1]),
    ):
        if not math.isnan(ratio.estimate):
            risks = 1 / (1 + (1 - x) / np.outer([ratio.estimate, ratio.low, ratio.high], x))
            value, *limits = risks if name == "PPV" else 1 - risks
            ax.plot(x, value, label=name, **style)
            ax.fill_between(x, limits[0], limits[1], color=style["color"], alpha=0.14, lw=0)
    if not has_one_threshold:
        ill, well = (result[f"indet_frac_{kind}"].estimate for kind in ("pos", "neg"))
        ax.plot(x, x * ill + (1 - x) * well, label="Indeterminate", **LINES[0])
    ax.axvline(result["prevalence"].estimate, color=GREY, linewidth=0.9, linestyle=":")
    ax.set(xlim=(0, 1), ylim=(0, 1.02))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False, fontsize=9)

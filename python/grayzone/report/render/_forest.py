"""Draws subgroups as a forest plot, with a column for each statistic."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from grayzone.plot._style import BLUE, GREY, LIGHT_GREY
from grayzone.report._charts import Forest, ForestBlock
from grayzone.report.render._drawing import FULL_WIDTH

_ROW_HEIGHT, _LONGEST_NAME = 0.175, 26


def draw_forest(chart: Forest, figure: Figure) -> None:
    tops, rows = [], 0
    for block in chart.blocks:
        tops.append(rows := rows + bool(block.title))
        rows += len(block.rows)
    figure.set_size_inches(min(2 + 2.2 * len(chart.columns), FULL_WIDTH), 0.55 + _ROW_HEIGHT * rows)
    panels = list(figure.subplots(1, len(chart.columns), squeeze=False)[0])
    for column, (title, ax) in enumerate(zip(chart.columns, panels, strict=True)):
        ax.set(xlim=_range_of(chart, column), ylim=(rows - 0.4, -0.6), yticks=[], axisbelow=True)
        ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        ax.set_title(title, size=8, weight="bold")
        ax.spines[["top", "left", "right"]].set_visible(False)
        ax.tick_params(labelsize=7)
        ax.grid(axis="x", color=LIGHT_GREY)
        if title != "AUROC":
            ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
        for block, top in zip(chart.blocks, tops, strict=True):
            _draw_estimates(ax, block, column, top)
    titles = [top - 1 for block, top in zip(chart.blocks, tops, strict=True) if block.title]
    names = [name for b in chart.blocks for name in (b.title, *(r.name for r in b.rows)) if name]
    panels[0].set_yticks(range(rows), list(map(_shortened, names)), size=7.5)
    panels[0].tick_params(axis="y", length=0, pad=6)
    for place in titles:
        panels[0].get_yticklabels()[place].set_fontweight("bold")


def _range_of(chart: Forest, column: int) -> tuple[float, float]:
    """Whole tenths that hold every interval, so that figures near 100% are still told apart."""
    found = (row.estimates[column] for block in chart.blocks for row in block.rows)
    values = [x for each in found if each for x in (each.low, each.estimate, each.high) if x == x]
    low, high = math.floor(10 * min(values, default=0)), math.ceil(10 * max(values, default=1))
    return min(low, 9) / 10, max(high, min(low, 9) + 1) / 10


def _draw_estimates(ax: Axes, block: ForestBlock, column: int, top: int) -> None:
    if (overall := block.rows[0].estimates[column]) is None:
        return
    bottom = top + len(block.rows) - 0.5
    ax.vlines(overall.estimate, top - 0.5, bottom, color=GREY, linewidth=0.8, linestyle="--")
    for place, row in enumerate(block.rows, top):
        if each := row.estimates[column]:
            shape, color = ("D", "black") if place == top else ("s", BLUE)
            ax.plot([each.low, each.high], [place, place], color=color, linewidth=1.1)
            ax.plot(each.estimate, place, shape, color=color, markersize=3.5, clip_on=False)
        beside = ax.get_yaxis_transform()
        ax.text(1.08, place, row.texts[column], transform=beside, va="center", size=6.5)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:10]}…{name[-15:]}"

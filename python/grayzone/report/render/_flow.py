"""Draws a flow diagram as a tree of boxes. Its units are inches, from the top left."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from grayzone.report._charts import Flow
from grayzone.report.render._drawing import FULL_WIDTH

_FONT_SIZE, _LETTER, _LINE = 7.5, 0.06, 0.135
_PADDING, _GAP, _WIDEST_BOX = 0.07, 0.26, 2.0
_STROKE: dict[str, Any] = {"color": "black", "linewidth": 0.7}


def draw_flow(chart: Flow, figure: Figure) -> None:
    ax = figure.add_subplot()
    bottom = _draw(ax, chart, 0, FULL_WIDTH, top=0.05) + 0.05
    ax.set(xlim=(0, FULL_WIDTH), ylim=(bottom, 0))
    ax.set_axis_off()
    figure.set_size_inches(FULL_WIDTH, bottom + 0.1)


def _ends(flow: Flow) -> int:
    return sum(map(_ends, flow.onward)) or 1


def _draw(ax: Axes, flow: Flow, left: float, right: float, top: float) -> float:
    """Draw a box and all that follows it between `left` and `right`. Return where that ends."""
    middle = (left + right) / 2
    bottom = _box(ax, flow.lines, middle, min(right - left - 0.1, _WIDEST_BOX), top)
    fork = bottom + _GAP / 2
    if flow.aside:
        width = right - middle - 2 * _GAP
        fork = _box(ax, flow.aside, right - width / 2 - 0.05, width, fork)
        _arrow(
            ax,
            (middle, (bottom + _GAP / 2 + fork) / 2),
            (right - width - 0.05, (bottom + _GAP / 2 + fork) / 2),
        )
    ends, start = [bottom], left
    for each in flow.onward:
        end = start + (right - left) * _ends(each) / _ends(flow)
        below = (start + end) / 2
        ax.plot([middle, middle, below], [bottom, fork, fork], **_STROKE)
        _arrow(ax, (below, fork), (below, fork + _GAP / 2))
        ends.append(_draw(ax, each, start, end, fork + _GAP / 2))
        start = end
    return max(ends)


def _box(ax: Axes, lines: Sequence[str], middle: float, width: float, top: float) -> float:
    letters = int((width - _PADDING) / _LETTER)
    wrapped = [piece for line in lines for piece in textwrap.wrap(line, letters)]
    height = len(wrapped) * _LINE + _PADDING
    ax.add_patch(Rectangle((middle - width / 2, top), width, height, fill=False, **_STROKE))
    place: dict[str, Any] = {
        "ha": "center",
        "va": "center",
        "size": _FONT_SIZE,
        "linespacing": 1.25,
    }
    ax.text(middle, top + height / 2, "\n".join(wrapped), **place)
    return top + height


def _arrow(ax: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    style = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "mutation_scale": 7, **_STROKE}
    ax.annotate("", end, start, arrowprops=style)

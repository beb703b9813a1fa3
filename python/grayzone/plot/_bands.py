"""Plots of scores, bands and frontiers."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from grayzone._band import Band, require_band
from grayzone._inputs.direction import oriented
from grayzone._inputs.pairing import pairs_rows
from grayzone._text import percent
from grayzone._types import Floats
from grayzone.plot._style import (
    BLUE,
    GREY,
    LIGHT_GREY,
    LINES,
    ORANGE,
    axes,
    label_plainly,
    require,
    thinned,
)
from grayzone.table._histogram import FARTHEST, Histogram, histogram_of
from grayzone.table._table import ScoreTable, rows_or_table
from grayzone.thresholds._arrays import IndetRocCurve, IndetSnEqSpGraph

_A_GRAPH = "the result of sn_eq_sp_graph()"


@pairs_rows
def distributions(
    band: Band,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    table: ScoreTable | None = None,
    log_scale: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw a histogram of each class's scores, with the band.

    Parameters
    ----------
    band : Band
    y_true, y_score, weights, table
        As in `evaluate`. Far outliers are drawn in the outermost bins, and the axis label says so.
    log_scale : bool
        For a skewed marker. Values of 0 or less go in the first bin.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> distributions(gz.Band(1.5, 3.5), y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4]).get_xlabel()
    'Score'
    """
    contents = rows_or_table(table, y_true, y_score, weights)
    cuts = [require_band(band).lower, band.upper]
    return draw_histogram(histogram_of(contents, cuts, is_log=log_scale), cuts, ax)


def draw_histogram(histogram: Histogram, cuts: Sequence[float], ax: Axes | None) -> Axes:
    """`cuts` has both thresholds, or none."""
    edges = histogram.edges
    ax = axes(
        ax, "Score" + " (outliers in the end bins)" * histogram.is_clipped, "Share of the class"
    )
    if histogram.is_log:
        ax.set_xscale("log")
        label_plainly(ax.xaxis, edges[0], edges[-1])
    if cuts and cuts[0] < cuts[1]:
        ax.axvspan(*np.clip(cuts, edges[0], edges[-1]), color=LIGHT_GREY, label="Indeterminate")
    classes = [("Negatives", BLUE, ""), ("Positives", ORANGE, "///")]
    for heights, (name, color, hatch) in zip(histogram.weights, classes, strict=True):
        style: dict[str, Any] = {
            "edgecolor": color,
            "facecolor": (color, 0 if hatch else 0.3),
            "hatch": hatch,
        }
        ax.stairs(heights / (heights.sum() or 1), edges, fill=True, label=name, lw=1.3, **style)
    for cut in cuts:
        if edges[0] <= cut <= edges[-1]:
            ax.axvline(cut, color="black", linewidth=0.8)
    ax.yaxis.set_major_formatter(lambda share, _: percent(share))
    ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False, columnspacing=1)
    return ax


def roc_curves(curves: Mapping[float, IndetRocCurve], *, ax: Axes | None = None) -> Axes:
    """Draw a ROC curve for each budget.

    Parameters
    ----------
    curves : dict of float to IndetRocCurve
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> pairs = gz.IndetSnSpArray.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
    >>> roc_curves({budget: pairs.roc_curve(budget) for budget in (0, 0.5)}).get_ylabel()
    'Sensitivity'
    """
    require("curves", curves, Mapping, "a dict such as {0.2: pairs.roc_curve(0.2)}")
    for budget, curve in curves.items():
        require(f"curves[{budget}]", curve, IndetRocCurve, "the result of roc_curve()")
    ax = axes(ax, "1 - specificity", "Sensitivity")
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    for (budget, curve), style in zip(curves.items(), cycle(LINES)):
        points = thinned(np.r_[0, 1 - np.ravel(curve.sp), 1], np.r_[0, np.ravel(curve.sn), 1])
        ax.plot(*points, label=percent(budget), **style)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    ax.legend(title="Budget", loc="lower right", frameon=False, handlelength=3)
    return ax


def sn_eq_sp(graph: IndetSnEqSpGraph, *, ax: Axes | None = None) -> Axes:
    """Draw the sensitivity and specificity that each budget buys.

    Parameters
    ----------
    graph : IndetSnEqSpGraph
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> sn_eq_sp(gz.IndetSnEqSpGraph.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])).get_xlabel()
    'Budget for indeterminate cases'
    """
    require("graph", graph, IndetSnEqSpGraph, _A_GRAPH)
    ax = _budget_axes(ax, "Lesser of sensitivity and specificity")
    ax.step(*_to_full_budget(graph, graph.min_sn_sp), where="post", color="black")
    return ax


def thresholds(
    graph: IndetSnEqSpGraph, *, low_is_positive: bool = False, ax: Axes | None = None
) -> Axes:
    """Draw the two thresholds that each budget gives.

    Parameters
    ----------
    graph : IndetSnEqSpGraph
    low_is_positive : bool
        `IndetSnEqSpGraph` takes high scores as positive, so for such a marker it is built on
        ``-marker``. Draw its thresholds in the marker's own units.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> graph = gz.IndetSnEqSpGraph.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
    >>> [line.get_label() for line in thresholds(graph).lines]
    ['Upper threshold', 'Lower threshold']
    """
    require("graph", graph, IndetSnEqSpGraph, _A_GRAPH)
    ax, lower, upper = _budget_axes(ax, "Score"), graph.lower_thresh, graph.upper_thresh
    pair = (lower, upper) if low_is_positive else (upper, lower)
    for name, values, style in zip(("Upper", "Lower"), pair, (LINES[2], LINES[0]), strict=True):
        drawable = np.where(np.abs(values.astype(np.float64)) < FARTHEST, values, np.nan)
        drawable = oriented(drawable, low_is_positive)
        ax.step(*_to_full_budget(graph, drawable), where="post", label=f"{name} threshold", **style)
    ax.legend(frameon=False, loc="upper left", handlelength=3)
    return ax


def _budget_axes(ax: Axes | None, y_label: str) -> Axes:
    ax = axes(ax, "Budget for indeterminate cases", y_label)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _to_full_budget(graph: IndetSnEqSpGraph, values: Floats) -> tuple[Floats, Floats]:
    return thinned(np.r_[graph.indet_frac, 1], np.r_[values, values[-1:]])

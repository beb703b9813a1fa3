"""Plots of estimates with intervals."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from grayzone._text import percent
from grayzone.calibration._reliability import Reliability
from grayzone.inference._results import Estimate
from grayzone.plot._style import BLUE, GREY, LIGHT_GREY, axes, require

_MOST_COUNTS_WRITTEN = 20


def reliability_diagram(table: Reliability, *, ax: Axes | None = None) -> Axes:
    """Draw each bin's observed share against its mean prediction, with its interval and count.

    Parameters
    ----------
    table : Reliability
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> table = gz.reliability(y_true=[0, 1, 1, 1], y_prob=[0.2, 0.4, 0.8, 0.8], num_bins=2)
    >>> [text.get_text() for text in reliability_diagram(table).texts]
    ['2', '2']
    """
    require("table", table, Reliability, "the result of grayzone.reliability")
    y_label = f"Observed share, {percent(table.confidence_level)} interval"
    ax, filled = axes(ax, "Predicted probability (counts in grey)", y_label), table.count > 0
    x, counts = table.confidence[filled], table.count[filled]
    left, widths = table.edges[:-1][filled], np.diff(table.edges)[filled]
    ax.bar(left, 0.16 * counts / counts.max(), widths, -0.2, align="edge", color=LIGHT_GREY, ec="w")
    if len(counts) <= _MOST_COUNTS_WRITTEN and widths.min().round(6) >= 0.04:
        for middle, count in zip(left + widths / 2, counts, strict=True):
            text = f"{count:,.0f}" if count >= 10 else f"{count:.2g}"
            ax.text(middle, -0.19, text, size=7, ha="center", va="bottom", rotation=90)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    ax.vlines(x, table.accuracy_low[filled], table.accuracy_high[filled], color=BLUE)
    ax.plot(x, table.accuracy[filled], "o", color=BLUE, markersize=4)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.2, 1.02), yticks=np.linspace(0, 1, 6))
    return ax


def forest(estimates: Mapping[Any, Estimate], *, ax: Axes | None = None) -> Axes:
    """Draw one statistic and its interval for each subgroup or model, from the top down.

    Parameters
    ----------
    estimates : dict of name to Estimate
        An infinite limit runs to the edge of the axes.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> tables = {"site A": [45, 5, 10, 2, 30, 8], "site B": [20, 4, 3, 5, 19, 6]}
    >>> forest({site: gz.evaluate(counts=cm)["sn"] for site, cm in tables.items()}).get_xlabel()
    'Sensitivity, determinate cases'
    """
    require("estimates", estimates, Mapping, 'a dict such as {"women": result["sn"]}')
    if not estimates:
        raise ValueError("estimates is empty; pass at least one")
    for name, each in estimates.items():
        require(f"estimates[{name!r}]", each, Estimate, 'one statistic, such as result["sn"]')
    labels = {each.label for each in estimates.values()}
    ax = axes(ax, labels.pop() if len(labels) == 1 else "Estimate", "")
    values = np.array([[each.estimate, each.low, each.high] for each in estimates.values()])
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.array([0, 1])
    margin = 0.06 * (np.ptp(finite) or 1)
    ends, rows = (finite.min() - margin, finite.max() + margin), np.arange(len(values))
    ax.hlines(rows, *values.T[1:].clip(*ends), color=BLUE)
    ax.plot(values[:, 0], rows, "s", color=BLUE)
    for row in np.flatnonzero(~np.isfinite(values[:, 0])).tolist():
        text = "undefined" if np.isnan(values[row, 0]) else "infinite"
        ax.text(np.mean(ends), row, text, color=GREY, ha="center", va="center", backgroundcolor="w")
    names = [textwrap.fill(str(name), 22, max_lines=2, placeholder="…") for name in estimates]
    ax.set_yticks(rows, names, parse_math=False)
    ax.set(xlim=ends, ylim=(len(rows) - 0.5, -0.5))
    ax.grid(axis="x", color=LIGHT_GREY)
    ax.set_axisbelow(True)
    return ax

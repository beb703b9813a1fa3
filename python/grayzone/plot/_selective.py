"""The plot of risk against coverage."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from grayzone._text import figure
from grayzone.abstention._curve import RiskCoverage
from grayzone.plot._style import LINES, axes, require, thinned

_LARGE_STEP = 0.02


def risk_coverage(
    curves: RiskCoverage | Mapping[Any, RiskCoverage], *, ax: Axes | None = None
) -> Axes:
    """Draw the risk of the answered rows against their share. Lower is better.

    Tied rows can only be answered together, so a large tie is a step that ends in a dot.

    Parameters
    ----------
    curves : RiskCoverage, or dict of name to RiskCoverage
        From `grayzone.selective.risk_coverage`. The names go in the legend, each with its AURC.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> curve = gz.selective.risk_coverage(score=[9, 9, 9, 6, 6], loss=[0, 1, 0, 0, 1])
    >>> [text.get_text() for text in risk_coverage({"softmax": curve}).get_legend().texts]
    ['softmax, AURC 0.355']
    """
    named = {"": curves} if isinstance(curves, RiskCoverage) else curves
    require("curves", named, Mapping, 'a RiskCoverage, or a dict such as {"model a": curve}')
    if not named:
        raise ValueError("curves is empty; pass at least one")
    for name, curve in named.items():
        require(f"curves[{name!r}]", curve, RiskCoverage, "the result of selective.risk_coverage")
    ax, lines = axes(ax, "Coverage", "Risk among the answered"), []
    for curve, style in zip(named.values(), cycle(LINES)):
        x, y = thinned(curve.coverage, curve.risk)
        x, y = np.r_[0, x], np.r_[y[0], y]
        dots = (np.flatnonzero(np.diff(x) >= _LARGE_STEP) + 1).tolist()
        lines += ax.plot(x, y, drawstyle="steps-pre", marker="o", ms=3, markevery=dots, **style)
    ax.set_xlim(0, 1.02)
    ax.set_ylim(bottom=min(ax.get_ylim()[0], 0))
    legend = ax.legend(lines, [""] * len(lines), frameon=False, handlelength=3)
    for text, (name, curve) in zip(legend.texts, named.items(), strict=True):
        words = [str(name), f"AURC {figure(curve.aurc, 3)}"]
        text.set(text=", ".join(filter(None, words)), parse_math=False)
    return ax

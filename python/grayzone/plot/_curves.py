"""Plots of curves with confidence bands."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from grayzone.inference._curve import Curve, band_name
from grayzone.plot._style import GREY, LINES, axes, require

_REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.7}
_FEW_ANSWERED = 0.2
_CORNERS: dict[str, Any] = {
    "roc": "lower right",
    "precision_recall": "lower left",
    "net_benefit": "best",
    "calibration": "upper left",
    "risk_coverage": "best",
}


def curves(curves: Curve | Mapping[Any, Curve], *, ax: Axes | None = None) -> Axes:
    """Draw curves of one kind with their bands, and in grey the line to compare them with.

    That line is chance for ROC and precision-recall curves, and the ideal for calibration. For net
    benefit, there is one for treating everyone and one for treating nobody. Risk against coverage
    has no such line. At the lowest coverages its band reaches 1, and may run off the top.

    Parameters
    ----------
    curves : Curve, or dict of name to Curve
        From `bootstrap_curve`. The names go in the legend.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> y, a, b = [0, 0, 1, 1] * 20, [1, 2, 3, 4] * 20, [1, 3, 2, 4] * 20
    >>> new, old = (gz.bootstrap_curve("roc", y_true=y, y_score=s, rng=0) for s in (a, b))
    >>> [text.get_text() for text in curves({"new": new, "old": old}).get_legend().texts]
    ['new', 'old', 'Chance']
    """
    named = {"Estimate": curves} if isinstance(curves, Curve) else curves
    require("curves", named, Mapping, 'a Curve, or a dict such as {"model a": curve}')
    for name, curve in named.items():
        require(f"curves[{name!r}]", curve, Curve, "the result of bootstrap_curve")
    if len(kinds := sorted({curve.kind for curve in named.values()})) != 1:
        raise ValueError(f"curves has the kinds {kinds}; pass one or more curves of one kind")
    first = next(iter(named.values()))
    ax, lines = axes(ax, first.x_label, first.y_label), []
    for curve, style in zip(named.values(), cycle(LINES)):
        ax.fill_between(curve.x, curve.low, curve.high, color=style["color"], alpha=0.14, lw=0)
        lines += ax.plot(curve.x, curve.estimate, **style)
    references = _references(first.kind, list(named.values()))
    for (x, y), dashes in zip(references.values(), cycle(["--", "-"])):
        lines += ax.plot(x, y, linestyle=dashes, **_REFERENCE)
    if first.kind == "net_benefit":  # below 0, only the sign matters
        top = max(curve.prevalence or 0 for curve in named.values()) or 1
        ax.set(
            xlim=(0, max(curve.x[-1] for curve in named.values()) or 1),
            ylim=(-0.2 * top, 1.15 * top),
        )
    elif first.kind == "risk_coverage":
        top = max(map(_highest_risk_shown, named.values()))
        ax.set(xlim=(0, 1.02), ylim=(-0.02 * top, 1.1 * top))
    else:
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    title = "Shaded: " + " or ".join(sorted(set(map(band_name, named.values()))))
    legend = ax.legend(
        lines,
        [""] * len(lines),
        title=title,
        frameon=False,
        handlelength=3,
        loc=_CORNERS[first.kind],
    )
    for text, name in zip(legend.texts, [*named, *references], strict=True):
        text.set(text=str(name), parse_math=False)
    return ax


def _highest_risk_shown(curve: Curve) -> float:
    """The first few rows say little, and their limits would flatten the rest of the curve."""
    rest = curve.x >= min(_FEW_ANSWERED, curve.x[-1])
    return max(curve.high[rest].max(), curve.estimate[curve.x > 0].max(initial=0))


def _references(kind: str, drawn: list[Curve]) -> dict[str, tuple[Any, Any]]:
    if kind in ("roc", "calibration"):
        return {"Chance" if kind == "roc" else "Ideal": ([0, 1], [0, 1])}
    if kind == "risk_coverage":
        return {}
    prevalences = list(dict.fromkeys(round(curve.prevalence or 0, 9) for curve in drawn))
    whose = {p: f", prevalence {p:.3g}" if len(prevalences) > 1 else "" for p in prevalences}
    if kind == "precision_recall":
        return {f"Chance{whose[p]}": ([0, 1], [p, p]) for p in prevalences}
    x = np.linspace(0, 0.995, 200)
    everyone = {f"Treat all{whose[p]}": (x, p - (1 - p) * x / (1 - x)) for p in prevalences}
    return everyone | {"Treat none": ([0, 1], [0, 0])}

"""What the plots share. Colour is never the only thing that tells two marks apart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, NullFormatter

from grayzone._types import Array

# From Okabe and Ito's palette for colour-blind readers.
BLUE, ORANGE, GREEN, PINK = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
GREY, LIGHT_GREY = "#666666", "#E3E3E3"
LINES: list[dict[str, Any]] = [
    {"color": color, "linestyle": dashes}
    for color, dashes in zip(
        ["black", BLUE, ORANGE, GREEN, PINK],
        ["-", "--", "-.", ":", (0, (8, 2, 1, 2, 1, 2))],
        strict=True,
    )
]
_RESOLUTION = 1000


def axes(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label_plainly(axis: Axis, least: float, greatest: float) -> None:
    """Give a logarithmic axis numbers such as 0.2 and 50, and not powers of ten."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if greatest < 300 * least else (1,)))


def thinned(x: Array, y: Array) -> tuple[Array, Array]:
    """The finite points of a curve, less those too close to their neighbours to show."""
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite].astype(np.float64), y[finite].astype(np.float64)
    if len(x) <= _RESOLUTION:
        return x, y
    moves = np.zeros(len(x) - 1, bool)
    for values in (x, y):
        moves |= np.diff(np.floor(values / (np.ptp(values) or 1) * _RESOLUTION)) != 0
    kept = np.r_[True, moves] | np.r_[moves, True]
    return x[kept], y[kept]


def require(name: str, value: object, kind: type, source: str) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{name} is a {type(value).__name__}; pass {source}")

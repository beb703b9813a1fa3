"""Numbers and tables as text for people."""

import math
from collections.abc import Iterable, Sequence

_ROUNDING_NOISE = 1e-12


def figure(value: float, digits: int | None = None) -> str:
    """Three decimals, or more where those would show 0 or 1 falsely; or else significant digits.

    Without `digits`, a value that only rounding noise parts from 0, 1 or -1 is shown as that.
    """
    if math.isnan(value):
        return "undefined"
    if not digits and min(abs(value), abs(abs(value) - 1)) < _ROUNDING_NOISE:
        return f"{value:z.3f}"
    if digits or not math.isfinite(value) or 0 < abs(value) < 1e-6 or abs(value) >= 1e6:
        return f"{value:z.{digits or 3}g}"
    texts = (f"{value:.{decimals}f}" for decimals in range(3, 18))
    return next(text for text in texts if abs(float(text)) not in (0, 1) or value == float(text))


def interval(low: float, high: float, digits: int | None = None) -> str:
    if math.isnan(low) and math.isnan(high):
        return "no interval"
    return f"{figure(low, digits)} to {figure(high, digits)}"


def with_interval(value: float, low: float, high: float) -> str:
    return figure(value) if math.isnan(value) else f"{figure(value)} ({interval(low, high)})"


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def percent_tag(share: float) -> str:
    """A share in a logged name, without the dot that templates for file names trip over."""
    return f"{100 * share:g}".replace(".", "p")

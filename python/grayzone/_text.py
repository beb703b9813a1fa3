"""Numbers and tables as text for people."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal

_ROUNDING_NOISE = 1e-12


def figure(value: float, digits: int | None = None, decimals: int = 3) -> str:
    """Three decimals, or more where those would show 0 or 1 falsely; or else significant digits.

    Without `digits`, a value that only rounding noise parts from 0, 1 or -1 is shown as that.
    """
    if math.isnan(value):
        return "undefined"
    if not digits and min(abs(value), abs(abs(value) - 1)) < _ROUNDING_NOISE:
        return f"{value:z.{decimals}f}"
    if digits or not math.isfinite(value) or 0 < abs(value) < 1e-6 or abs(value) >= 1e6:
        return f"{value:z.{digits or 3}g}"
    texts = (f"{value:.{count}f}" for count in range(decimals, 18))
    return next(text for text in texts if abs(float(text)) not in (0, 1) or value == float(text))


def interval(low: float, high: float, digits: int | None = None) -> str:
    if math.isnan(low) and math.isnan(high):
        return "no interval"
    decimals = decimals_for(low, high)
    return f"{figure(low, digits, decimals)} to {figure(high, digits, decimals)}"


def decimals_for(low: float, high: float) -> int:
    """Three, or for an interval as narrow as many rows give, enough to show its width."""
    width, is_inside = high - low, min(abs(low), abs(high), abs(1 - high)) > 1e-6
    is_narrow = is_inside and _ROUNDING_NOISE < width < 1e-3
    return min(math.ceil(-math.log10(width)), 9) if is_narrow else 3


def with_interval(value: float, low: float, high: float) -> str:
    shown = figure(value, None, decimals_for(low, high))
    return shown if math.isnan(value) else f"{shown} ({interval(low, high)})"


def in_percent(share: float, decimals: int = 3) -> str:
    """The number of hundredths, with the digits that `figure` gives the share."""
    text = figure(share, None, decimals)
    return text if not math.isfinite(share) else f"{Decimal(text).scaleb(2):f}"


def percent_with_interval(value: float, low: float, high: float, unit: str = "%") -> str:
    if math.isnan(value):
        return figure(value)
    shown, *ends = (in_percent(each, decimals_for(low, high)) for each in (value, low, high))
    limits = interval(low, high) if math.isnan(low) and math.isnan(high) else " to ".join(ends)
    return f"{shown}{unit} ({limits})"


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

"""Numbers and tables as text for people."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal

_ROUNDING_NOISE = 1e-12
_MOST_DECIMALS = 12


def figure(value: float, digits: int | None = None) -> str:
    """Three decimals, or more where those would show 0 or 1 falsely; or else significant digits."""
    if (digits and not math.isnan(value)) or _ROUNDING_NOISE < abs(value) < 1e-6:
        return f"{value:z.{digits or 3}g}"
    return _written(value, _decimals_near_ends(value))


def value_and_interval(
    value: float, low: float, high: float, digits: int | None = None
) -> tuple[str, str]:
    shown, *ends = _with_shared_decimals(value, low, high, digits)
    return shown, _span(low, high, ends)


def with_interval(value: float, low: float, high: float, digits: int | None = None) -> str:
    shown, limits = value_and_interval(value, low, high, digits)
    return shown if math.isnan(value) else f"{shown} ({limits})"


def in_percent(share: float) -> str:
    """The number of hundredths, with the digits that `figure` gives the share."""
    return hundredths(figure(share))


def percent_with_interval(value: float, low: float, high: float, unit: str = "%") -> str:
    shown, *ends = map(hundredths, _with_shared_decimals(value, low, high, None))
    return shown if math.isnan(value) else f"{shown}{unit} ({_span(low, high, ends)})"


def _span(low: float, high: float, ends: Sequence[str]) -> str:
    return "no interval" if math.isnan(low) and math.isnan(high) else " to ".join(ends)


def _with_shared_decimals(value: float, low: float, high: float, digits: int | None) -> list[str]:
    """The decimals that the estimate needs, or more if they would not show the interval's width.

    With `digits`, the estimate needs that many significant ones, less the zeros that end all three.
    """
    finite = [each for each in (value, low, high) if math.isfinite(each)]
    size = abs(next(filter(None, finite), 1.0))
    width = high - low if high - low > _ROUNDING_NOISE * (size if digits else 1) else math.inf
    decimals = digits - 1 - math.floor(math.log10(size)) if digits else _decimals_near_ends(value)
    decimals = max(decimals, _decimals_to_show(width))
    while digits and decimals and all(round(x, decimals - 1) == round(x, decimals) for x in finite):
        decimals -= 1
    if digits and decimals > _MOST_DECIMALS:
        return [figure(each, digits) for each in (value, low, high)]
    return [_written(each, decimals, digits or 3) for each in (value, low, high)]


def _decimals_near_ends(value: float) -> int:
    """A value that only rounding noise parts from 0, 1 or -1 is shown as that."""
    distance = min(abs(value), abs(abs(value) - 1))
    return max(3, _decimals_to_show(distance)) if distance > _ROUNDING_NOISE else 3


def _decimals_to_show(size: float) -> int:
    """Those that reach the first significant digit."""
    return math.ceil(-math.log10(size) - 1e-9) if size < 1 else 0


def _written(value: float, decimals: int, digits_if_large: int = 3) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:z.{decimals}f}" if abs(value) < 1e6 else f"{value:.{digits_if_large}g}"


def hundredths(text: str) -> str:
    return f"{Decimal(text).scaleb(2):f}" if text[-1].isdigit() else text


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """In columns of equal width on a terminal, where a Chinese letter takes two places."""
    from tabulate import tabulate

    return tabulate(rows, tablefmt="plain", disable_numparse=True)


def percent_tag(share: float) -> str:
    """A share in a logged name, without the dot that templates for file names trip over."""
    return f"{100 * share:g}".replace(".", "p")

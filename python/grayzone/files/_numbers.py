"""A column's cells as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from grayzone._types import Array, Floats
from grayzone.files._batch import TEXT, Batch
from grayzone.files._remarks import Remark

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_LIKE_THOUSANDS = r"^[+-]?([1-9]\d{0,2}\.\d{3}|\d+)$"
_LIMIT = r"^(<=|>=|[<>≤≥])\pZ*"


@dataclass(frozen=True)
class Numbers:
    values: Array
    """NaN where a cell is not a number. float32 stays so, as its thresholds must."""
    limits: Floats | None = None
    """The number in a cell such as <2.5, and NaN in the others."""
    sides: Array | None = None
    """-1 for a cell with <, and 1 for one with >."""
    is_strict: Array | None = None

    def censored(self) -> Array:
        """With each cell such as <2.5 just beyond its limit, and one such as <=2.5 at it."""
        if self.limits is None or self.sides is None or self.is_strict is None:
            return self.values
        beyond = np.nextafter(self.limits, np.where(self.sides < 0, -np.inf, np.inf))
        return np.where(self.sides, np.where(self.is_strict, beyond, self.limits), self.values)


def read_numbers(batch: Batch, name: str, decimal: str | None) -> Numbers:
    column = batch.columns[name]
    typed = None if column.typed is None else _of_typed(column.typed)
    if column.text is None or (typed is not None and column.text.null_count == len(column.text)):
        assert typed is not None
        return Numbers(typed)
    text = pc.utf8_trim_whitespace(column.text)
    if decimal != "," and (plain := _if_plain(text)) is not None:
        found = Numbers(plain)
    else:
        found = _of_text(batch, name, text, decimal)
    if typed is None:
        return found
    values = np.where(np.isnan(typed), found.values, typed)
    return Numbers(values, found.limits, found.sides, found.is_strict)


def _of_typed(typed: Any) -> Array:
    if pa.types.is_decimal(typed.type):  # Arrow's direct cast can miss the nearest float
        typed = typed.cast(TEXT)
    if typed.type != pa.float32():
        typed = typed.cast(pa.float64(), safe=False)
    return typed.to_numpy(zero_copy_only=False)


def _if_plain(text: Any) -> Floats | None:
    """The quick way, for cells that all are numbers whose point cannot be for thousands."""
    if _matching(text[:1000], _LIKE_THOUSANDS).all() and _matching(text, r"\.").any():
        return None
    try:
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _of_text(batch: Batch, name: str, text: Any, decimal: str | None) -> Numbers:
    text = pc.replace_substring(text, "\u2212", "-")
    bare = pc.replace_substring_regex(text, rf"{_LIMIT}|\pZ*%$", "")
    is_percent = _matching(text, "%$")
    by_mark = {".": _under(bare, ".", ",", is_percent), ",": _under(bare, ",", ".", is_percent)}
    mark = decimal or _decimal_mark(batch, name, bare, by_mark["."], by_mark[","])
    values, others = by_mark.pop(mark), by_mark.popitem()[1]
    is_other = np.isnan(values) & ~np.isnan(others)
    values = np.where(is_other, others, values)
    _note_marks(batch, name, bare, ~np.isnan(values), is_other != (mark == ","), decimal)
    if count := int(np.count_nonzero(is_percent & ~np.isnan(values))):
        is_mixed = bool(np.any(~is_percent & (np.abs(values) > 1)))
        subject = f"Percentages in {name!r} that were read as shares, so that 30% is 0.3"
        advice = "Other cells have no % sign, and were read as they are." * is_mixed
        batch.remarks.add(Remark(subject, advice, is_warning=is_mixed), count=count)
    sides = (_matching(text, "^[>≥]").astype(np.int8) - _matching(text, "^[<≤]")) * ~np.isnan(
        values
    )
    if not sides.any():
        return Numbers(values)
    is_strict = _matching(text, "^[<>][^=]")
    return Numbers(
        np.where(sides, np.nan, values), np.where(sides, values, np.nan), sides, is_strict
    )


def _under(text: Any, decimal: str, thousands: str, is_percent: Array) -> Floats:
    """The numbers, if the marks have these meanings."""
    marks = f"[{thousands}'\u2019\\pZ]"
    is_grouped = _matching(text, rf"^[+-]?[1-9]\d{{0,2}}({marks}\d{{3}})+([{decimal}]\d*)?$")
    if is_grouped.any():
        text = pc.if_else(is_grouped, pc.replace_substring_regex(text, marks, ""), text)
    is_clash = _matching(text, f"[{thousands}]")
    text = pc.replace_substring(text, decimal, ".")
    if is_percent.any():  # 0.07 is nearer to 7e-2 than it is to 7 / 100
        text = pc.if_else(is_percent, pc.replace_substring_regex(text, "^(.+)$", r"\1e-2"), text)
    numbers = pc.if_else(_matching(text, _NUMBER) & ~is_clash, text, None)
    return numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _decimal_mark(batch: Batch, name: str, text: Any, by_point: Floats, by_comma: Floats) -> str:
    """The mark matters only in cells such as 1,250, so the other cells decide it."""
    only_point, only_comma = (
        np.isnan(by_comma) > np.isnan(by_point),
        np.isnan(by_point) > np.isnan(by_comma),
    )
    points, commas = only_point.any(), only_comma.any()
    mark = "," if commas or (not points and batch.delimiter == ";") else "."
    is_unclear = (by_point != by_comma) & ~np.isnan(by_point) & ~np.isnan(by_comma)
    if not is_unclear.any():
        return mark
    has_point, has_comma = _matching(text, r"\."), _matching(text, ",")
    shows_groups = np.any(only_point & has_comma | only_comma & has_point)
    # Beside 300, a 1.500 that nothing else explains is more likely 1500 than 1.5.
    is_beside_whole = not (points or commas) and np.any(by_point == by_comma)
    if is_beside_whole and batch.delimiter == "," and not np.any(is_unclear & has_comma):
        subject = (
            f"In {name!r}, the point in {_first(text, is_unclear)!r} was read as a decimal mark"
        )
        batch.remarks.add(Remark(subject, "If it marks thousands, give --decimal ,", True))
        return mark
    has_mark = has_comma if mark == "," else has_point
    is_in_doubt = is_unclear & (
        is_beside_whole or (points and commas) or ~(has_mark | shows_groups)
    )
    if is_in_doubt.any():
        raise ValueError(
            f"{batch.source}, column {name!r}: the mark in {_first(text, is_in_doubt)!r} could be "
            "for decimals or for thousands; give the decimal mark with --decimal . or --decimal ,"
        )
    return mark


def _note_marks(
    batch: Batch, name: str, text: Any, is_read: Array, is_by_comma: Array, stated: str | None
) -> None:
    has_comma, has_point = _matching(text, ",") & is_read, _matching(text, r"\.") & is_read
    if np.any(np.where(is_by_comma, has_point, has_comma)):
        batch.remarks.add(Remark(f"In {name!r}, marks between thousands were left out"))
    if not (rows := np.flatnonzero(has_comma & is_by_comma)).size:
        return
    # A few commas among other numbers may be lists, such as two readings in one cell.
    if stated is None and batch.delimiter != ";" and 2 * len(rows) < np.count_nonzero(is_read):
        subject = "A comma was read as a decimal mark, though most cells have none"
        remark = Remark(subject, "If that is right, give --decimal ,", is_warning=True)
        batch.remarks.add(remark, *(batch.describe(name, k) for k in rows[:5]), count=len(rows))
    else:
        batch.remarks.add(Remark(f"In {name!r}, the decimal mark is a comma"))


def _matching(text: Any, pattern: str) -> Array:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _first(text: Any, among: Array) -> str:
    return text[int(among.argmax())].as_py()

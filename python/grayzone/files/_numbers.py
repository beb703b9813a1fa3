"""A column's cells as numbers."""

import re
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from grayzone._messages import OptionError
from grayzone._types import Array, Floats
from grayzone.files._batch import TEXT, Batch, Column, spelled
from grayzone.files._dialect import Dialect
from grayzone.files._remarks import Remark

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_LIKE_THOUSANDS = r"(?i)^[+-]?([1-9]\d{0,2}\.\d{3}|\d+|nan|inf|infinity)$"
_LIMIT = r"^(<=|>=|[<>≤≥])\pZ*"
_STARS = r"^\*+\pZ*|\pZ*\*+$"
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_SAYS_MISSING = re.compile(
    r"(?i)missing|unknown|(not|n.t) (done|know|avail|appl)|refus|no answer|^n/?a$"
)


class Form(Flag):
    """What a column's text has shown, for `check_forms` to compare among batches."""

    POINT = auto()
    COMMA = auto()
    ASSUMED_POINT = auto()
    """In cells such as 1.250, with no other cell to go by."""
    ASSUMED_COMMA = auto()
    PERCENT = auto()
    OVER_ONE = auto()
    """Without a % sign."""


class Censored(NamedTuple):
    """The cells such as <2.5."""

    rows: Array
    limits: Floats
    """NaN for a cell such as *2.5, which is at a limit on a side that it does not tell."""
    is_above: Array
    values: Floats
    """Just beyond the limit, or for a cell such as <=2.5, at it."""


@dataclass(frozen=True)
class Numbers:
    values: Array
    """NaN where a cell is not a number. float32 stays so, as its thresholds must."""
    forms: Form = Form(0)  # noqa: RUF009, as flags are immutable
    censored: Censored | None = None


def read_numbers(batch: Batch, name: str, dialect: Dialect) -> Numbers:
    column, decimal = batch.columns[name], dialect.decimal
    if column.value_labels and not dialect.keep_codes:
        column = _with_labels_read(batch, name)
    typed = None if column.typed is None else _of_typed(column.typed)
    if typed is not None and (column.text is None or column.text.null_count == len(typed)):
        return Numbers(typed)
    found = typed is None and decimal != "," and _if_plain(column.text)
    return found or _of_text(batch, name, _tidied(column.text), typed, decimal)


def check_forms(name: str, forms: Form, source: str) -> None:
    """`forms` is the union of those of a column's batches."""
    clashes = Form.ASSUMED_POINT | Form.COMMA, Form.ASSUMED_COMMA | Form.POINT
    if any(each in forms for each in clashes):
        raise OptionError(
            "{source}, column {name!r}: some parts show a decimal comma and others a point, so a "
            "cell such as 1.250 is in doubt; give the decimal mark with {point} or {comma}",
            source=source,
            name=name,
        )
    if Form.PERCENT | Form.OVER_ONE in forms:
        raise ValueError(
            f"{source}, column {name!r}: some cells have a % sign, so that 30% is 0.3, and others "
            "above 1 have none; give all the cells a % sign, or none"
        )


def _with_labels_read(batch: Batch, name: str) -> Column:
    """Text that was encoded has its numbers in its labels. Other labels are in doubt if they are
    few, as 999 for "not done" is among measurements, or lie apart, or say that a value is missing.
    """
    column = batch.columns[name]
    codes = spelled(column.typed)
    present = codes.drop_null().unique().to_pylist()
    labels = {code: column.value_labels[code] for code in present if code in column.value_labels}
    numbers = {
        code: re.fullmatch(r"\s*([<>]?=?\s*-?[\d.,]*\d)\s*", each) for code, each in labels.items()
    }
    if any(each and each[1] != code for code, each in numbers.items()):
        texts = pa.array([labels.get(code, code) for code in codes.to_pylist()], TEXT)
        batch.remarks.add(Remark(f"The numbers in {name!r} were read from its value labels"))
        return Column(text=pc.coalesce(texts, column.text))
    are_few, apart = len(labels) < len(present) / 2, _far_from_the_rest(present)
    for code, label in labels.items():
        if ((are_few or code in apart) and not numbers[code]) or _SAYS_MISSING.search(label):
            raise OptionError(
                "{cell} has the label {label!r}, so it may not be a measurement; declare it "
                "missing, or if it is a real value, add {keep_codes}",
                cell=batch.describe(name, pc.index(codes, code).as_py()),
                label=label,
            )
    return column


def _far_from_the_rest(codes: list[str]) -> list[str]:
    """Such as the 9 among 1, 2, 3 and 9."""
    ordered = sorted(codes, key=float)
    if len(gaps := np.diff(list(map(float, ordered)))) < 2:
        return []
    return [ordered[end] for end in (0, -1) if gaps[end] > 1 and 2 * gaps[end] >= gaps.sum()]


def _tidied(text: Any) -> Any:
    """With ASCII for a typeset minus, and for the wide digits and signs of East Asian keyboards."""
    if (is_wide := _matching(text, "[\uff01-\uff5e]")).any():
        plain = [cell.translate(_FULL_WIDTH) for cell in text.filter(is_wide).to_pylist()]
        text = pc.replace_with_mask(text, is_wide, pa.array(plain, TEXT))
    return pc.replace_substring(pc.utf8_trim_whitespace(text), "\u2212", "-")


def _if(is_so: Any, form: Form) -> Form:
    return form if np.any(is_so) else Form(0)


def _of_typed(typed: Any) -> Array:
    if pa.types.is_decimal(typed.type):  # Arrow's direct cast can miss the nearest float
        typed = typed.cast(TEXT)
    if typed.type != pa.float32():
        typed = typed.cast(pa.float64(), safe=False)
    return typed.to_numpy(zero_copy_only=False)


def _if_plain(text: Any) -> Numbers | None:
    """The quick way, for cells that all are numbers whose point cannot be for thousands."""
    are_vague = _matching(text[:1000], _LIKE_THOUSANDS).all()
    if are_vague and pc.match_substring(text, ".").true_count:
        return None
    try:
        values = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    is_over_one = np.fmax.reduce(values, initial=0) > 1 or np.fmin.reduce(values, initial=0) < -1
    return Numbers(values, _if(not are_vague, Form.POINT) | _if(is_over_one, Form.OVER_ONE))


def _of_text(
    batch: Batch, name: str, text: Any, typed: Array | None, decimal: str | None
) -> Numbers:
    """`typed` has the cells that are numbers already, which show what the others may mean."""
    bare = pc.replace_substring_regex(text, rf"{_LIMIT}|{_STARS}|\pZ*%$", "")
    is_percent = _matching(text, "%$")
    by_point, by_comma = _under(bare, ".", ",", is_percent), _under(bare, ",", ".", is_percent)
    if typed is not None:
        by_point, by_comma = (np.where(np.isnan(typed), k, typed) for k in (by_point, by_comma))
    mark, forms = decimal, Form(0)
    if mark is None:
        mark, forms = _decimal_mark(batch, name, bare, by_point, by_comma)
    values, others = (by_point, by_comma) if mark == "." else (by_comma, by_point)
    is_other = np.isnan(values) & ~np.isnan(others)
    values = np.where(is_other, others, values)
    is_read = ~np.isnan(values)
    _note_marks(batch, name, bare, is_read, is_other != (mark == ","), decimal)
    if count := int(np.count_nonzero(is_percent & is_read)):
        subject = f"Percentages in {name!r} that were read as shares, so that 30% is 0.3"
        batch.remarks.add(Remark(subject), count=count)
    forms |= _if(count, Form.PERCENT) | _if(~is_percent & (np.abs(values) > 1), Form.OVER_ONE)
    if not len(rows := np.flatnonzero(_matching(text, f"{_LIMIT}|{_STARS}") & is_read)):
        return Numbers(values, forms)
    cells, limits = text.take(rows), values[rows]
    is_above, is_strict = _matching(cells, "^[>≥]"), _matching(cells, "^[<>][^=]")
    beyond = np.where(is_strict, np.nextafter(limits, np.where(is_above, np.inf, -np.inf)), limits)
    values[rows], limits = np.nan, np.where(_matching(cells, _LIMIT), limits, np.nan)
    return Numbers(values, forms, Censored(rows, limits, is_above, beyond))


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


def _decimal_mark(
    batch: Batch, name: str, text: Any, by_point: Floats, by_comma: Floats
) -> tuple[str, Form]:
    """The mark matters only in cells such as 1,250, so the other cells decide it."""
    only_point = np.isnan(by_comma) & ~np.isnan(by_point)
    only_comma = np.isnan(by_point) & ~np.isnan(by_comma)
    points, commas = only_point.any(), only_comma.any()
    mark = "," if commas or (not points and batch.delimiter == ";") else "."
    is_unclear = (by_point != by_comma) & ~np.isnan(by_point) & ~np.isnan(by_comma)
    forms = _if(points, Form.POINT) | _if(commas, Form.COMMA)
    if not is_unclear.any():
        return mark, forms
    forms = (
        forms or {".": Form.POINT | Form.ASSUMED_POINT, ",": Form.COMMA | Form.ASSUMED_COMMA}[mark]
    )
    has_point, has_comma = _matching(text, r"\."), _matching(text, ",")
    shows_groups = np.any(only_point & has_comma | only_comma & has_point)
    # Beside 300, a 1.500 that nothing else explains is more likely 1500 than 1.5.
    is_beside_whole = not (points or commas) and np.any(
        (by_point == by_comma) & ((np.abs(by_point) >= 10) | (mark == ","))
    )
    has_mark = has_comma if mark == "," else has_point
    is_in_doubt = is_unclear & (
        is_beside_whole or (points and commas) or ~(has_mark | shows_groups)
    )
    if is_in_doubt.any():
        raise OptionError(
            "{source}, column {name!r}: the mark in {cell!r} could be for decimals or for "
            "thousands; give the decimal mark with {point} or {comma}",
            source=batch.source,
            name=name,
            cell=_first(text, is_in_doubt),
        )
    return mark, forms


def _note_marks(
    batch: Batch, name: str, text: Any, is_read: Array, is_by_comma: Array, stated: str | None
) -> None:
    has_comma, has_point = _matching(text, ",") & is_read, _matching(text, r"\.") & is_read
    if np.any(np.where(is_by_comma, has_point, has_comma)):
        batch.remarks.add(Remark(f"In {name!r}, marks between thousands were left out"))
    if not (rows := np.flatnonzero(has_comma & is_by_comma)).size:
        return
    # A few commas among other numbers may be lists, such as two readings in one cell.
    is_usual = batch.delimiter == ";" and not np.any(has_point & ~is_by_comma)
    are_few = 2 * len(rows) < np.count_nonzero(is_read)
    if stated == "." or (stated is None and are_few and not is_usual):
        raise OptionError(
            "{cell} has a comma, which is not the column's decimal mark; correct it, or if it is, "
            "give {comma}",
            cell=batch.describe(name, int(rows[0])),
        )
    batch.remarks.add(Remark(f"In {name!r}, the decimal mark is a comma"))


def _matching(text: Any, pattern: str) -> Array:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _first(text: Any, among: Array) -> str:
    return text[int(among.argmax())].as_py()

"""SPSS and Stata, whose values may have labels, and may be codes for a missing value."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from grayzone._messages import OptionError
from grayzone.files._batch import Batch, Column, table_of_cells
from grayzone.files._parts import Format, Part
from grayzone.files._remarks import Remark, Remarks
from grayzone.files._request import Request

_MOST_WEIGHTED_CASES = 20_000_000


def read_spss_or_stata(part: Part, request: Request) -> Iterator[Batch]:
    import pyreadstat

    is_spss, encoding = part.format is Format.SPSS, request.dialect.encoding
    reader: Any = pyreadstat.read_sav if is_spss else pyreadstat.read_dta

    def read(**options: Any) -> Any:
        try:
            return reader(
                str(part.path),
                encoding=encoding,
                output_format="dict",
                user_missing=True,
                **options,
            )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise OptionError(
                "cannot read {part} ({reason}); check that it is whole, or give its {encoding}",
                part=part.name,
                reason=error,
            ) from None

    about = read(metadataonly=True)[1]
    may_be_garbled = encoding is None and about.file_encoding != "UTF-8"
    hint = ", or if those look garbled, give its {encoding}" * may_be_garbled
    names = about.column_names
    own = {name: names[k[0]] for name, k in request.positions(part, names, hint).items()}
    is_weighted = is_spss and not (request.has_own_weights or request.keeps_rows)
    weight = _weight_variable(part, about) if is_weighted else None
    needed = names if request.copies_rows else list({*own.values(), *filter(None, [weight])})
    cells, about = read(usecols=needed)
    columns = {name: _column(cells[each], each, about) for name, each in own.items()}
    rows, remarks = np.arange(len(cells[min(cells)])), Remarks()
    if weight is not None:
        rows = rows.repeat(_frequencies(_column(cells[weight], weight, about), weight, part.name))
        columns = {name: each.take(rows) for name, each in columns.items()}
        remarks.add(Remark(f"Each row stands for as many cases as {weight!r} says, as in SPSS"))
    copy = table_of_cells(names, map(cells.get, names)) if request.copies_rows else None
    yield Batch(
        part.name, names, columns, rows + 1, remarks, may_be_garbled=may_be_garbled, copy=copy
    )


def _column(values: list[Any], name: str, about: Any) -> Column:
    """A missing code can mean "below the limit", so one with a label reads as that."""
    labels = about.variable_value_labels.get(name, {})
    ranges, letters = about.missing_ranges.get(name, ()), about.missing_user_values.get(name, ())

    def is_missing(value: Any) -> bool:
        return value in letters or any(each["lo"] <= value <= each["hi"] for each in ranges)

    codes = {value for value in set(values) - {None} if is_missing(value)}
    reasons = {k: labels[k] for k in codes if "missing" not in labels.get(k, "missing").lower()}
    found = Column.of_cells([reasons.get(each) if each in codes else each for each in values])
    if about.readstat_variable_types[name] == "float":  # Stata's default has 32 bits
        found = replace(found, typed=found.typed.cast(pa.float32()))
    valid = {code: label for code, label in labels.items() if not is_missing(code)}
    spelled = Column.of_cells(list(valid)).spelled().to_pylist()
    value_labels = dict(zip(spelled, valid.values(), strict=True))
    return replace(found, value_labels=value_labels, reasons=frozenset(reasons.values()))


def _weight_variable(part: Part, about: Any) -> str | None:
    """The one that Weight Cases is on for. pyreadstat does not give it, so the header is read.

    At byte 76 it numbers a slot of 8 bytes in a case, from 1. The layout code at byte 64 is 2 or 3.
    """
    with part.path.open("rb") as file:
        header = file.read(80)
    (slot,) = struct.unpack_from("<i" if header[64] else ">i", header, 76)
    if slot == 0:
        return None
    slots = (-(-about.variable_storage_width[name] // 8) for name in about.column_names)
    starts = dict(zip(accumulate(slots, initial=1), about.column_names, strict=False))
    if about.readstat_variable_types.get(starts.get(slot)) != "double":
        raise OptionError(
            "{part} has Weight Cases on; name that variable as {count} or {weight}", part=part.name
        )
    return starts[slot]


def _frequencies(column: Column, name: str, source: str) -> Any:
    """SPSS leaves out a row whose weight is missing or not positive."""
    counts = np.fmax(column.typed.to_numpy(zero_copy_only=False), 0)
    if np.any(counts != np.rint(counts)) or counts.sum() > _MOST_WEIGHTED_CASES:
        raise OptionError(
            "{source} has Weight Cases on for {name!r}; give that as {weight} if it holds sampling "
            "weights, or as {count} if it counts cases",
            source=source,
            name=name,
        )
    return counts.astype(np.int64)

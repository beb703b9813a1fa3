"""What every format is read into: some rows of the wanted columns, with their cells still typed."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from grayzone._types import Array
from grayzone.files._remarks import Remarks

TEXT = pa.large_string()
EXACT_INTEGERS = 2**53
_END_ZEROS = r"\.0*$|(\.\d*[1-9])0+$"


@dataclass(frozen=True)
class Column:
    """Two Arrow arrays, of which one may be absent. A cell is null in at least one of them."""

    typed: Any = None
    """Numbers or booleans."""
    text: Any = None
    value_labels: Mapping[str, str] = field(default_factory=dict)
    """What SPSS or Stata calls each code."""
    reasons: frozenset[str] = frozenset()
    """The texts that are the labels of missing codes, such as "below the limit"."""

    @classmethod
    def of_arrow(cls, array: Any) -> "Column":
        if pa.types.is_dictionary(array.type):  # polars has views, which cannot be taken from
            is_view = pa.types.is_string_view(array.dictionary.type)
            array = (array.dictionary.cast(TEXT) if is_view else array.dictionary).take(
                array.indices
            )
        kind = array.type
        if pa.types.is_floating(kind):
            return cls(typed=array.cast(pa.float32()) if kind == pa.float16() else array)
        if pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind):
            return cls(typed=array)
        if pa.types.is_timestamp(kind) or pa.types.is_time(kind):  # less a fraction's end zeros
            return cls(text=pc.replace_substring_regex(array.cast(TEXT), _END_ZEROS, r"\1"))
        try:
            return cls(text=array.cast(TEXT))
        except pa.ArrowException:  # UUIDs and the like
            return cls(text=cls.of_cells(array.to_pylist()).text)

    @classmethod
    def of_cells(cls, cells: Sequence[Any]) -> "Column":
        """From Python's values. A whole number too long for a float stays whole, as text."""
        numbers = [
            c if type(c) is float or (type(c) is int and abs(c) <= EXACT_INTEGERS) else None
            for c in cells
        ]
        texts = [
            str(cell).removesuffix(" 00:00:00") if number is None and cell is not None else None
            for cell, number in zip(cells, numbers, strict=True)
        ]
        return cls(pa.array(numbers, pa.float64()), pa.array(texts, TEXT))

    def spelled(self) -> Any:
        """Every cell as text without spaces around it, and "" where it is empty."""
        texts = [] if self.text is None else [pc.utf8_trim_whitespace(self.text)]
        texts += [] if self.typed is None else [spelled(self.typed)]
        return (pc.coalesce(*texts) if texts[1:] else texts[0]).fill_null("")

    def without_reasons(self) -> "Column":
        """With the cells that say why a value is missing left empty."""
        if not self.reasons:
            return self
        is_reason = pc.is_in(self.text, pa.array(self.reasons, TEXT))
        return replace(self, text=pc.if_else(is_reason, None, self.text))

    def take(self, rows: Any) -> "Column":
        typed, text = (None if a is None else a.take(rows) for a in (self.typed, self.text))
        return replace(self, typed=typed, text=text)


def table_of_cells(names: Sequence[str], columns: Iterable[Sequence[Any]]) -> Any:
    """An Arrow table of Python's values. A column whose cells differ in type becomes text."""

    def as_text(cell: Any) -> str | None:
        if isinstance(cell, dict | list | bool):
            return json.dumps(cell, ensure_ascii=False)
        return None if cell is None else str(cell)

    def array(cells: Sequence[Any]) -> Any:
        kinds = set(map(type, cells)) - {type(None)}
        if kinds == {int, float} or (len(kinds) < 2 and not kinds & {dict, list}):
            with suppress(pa.ArrowInvalid, OverflowError):  # a whole number may be too long
                return pa.array(cells)
        return pa.array(list(map(as_text, cells)), pa.string())

    return pa.table(list(map(array, columns)), names=list(names))


def one_of(twins: Sequence[Column], name: str, source: str) -> Column:
    """Columns that share a name are one if their cells are equal."""
    if any(not twins[0].spelled().equals(each.spelled()) for each in twins[1:]):
        raise ValueError(
            f"{source} has {len(twins)} columns named {name!r} that differ; rename all but one"
        )
    return twins[0]


def spelled(typed: Any) -> Any:
    """As people write them, so that 1, 1.0 and a DECIMAL 1.0000000000 are all "1"."""
    if pa.types.is_decimal(typed.type):
        texts = (None if d is None else format(d, "f") for d in typed.to_pylist())
        return pc.replace_substring_regex(pa.array(texts, TEXT), _END_ZEROS, r"\1")
    if not pa.types.is_floating(typed.type):
        return typed.cast(TEXT)
    values = typed.to_numpy(zero_copy_only=False)
    is_whole = (values == np.rint(values)) & (np.abs(values) < 2.0**63)
    whole = pa.array(np.where(is_whole, values, 0).astype(np.int64), mask=~is_whole)
    others = pa.array(values, mask=is_whole | np.isnan(values))
    return pc.coalesce(whole.cast(TEXT), others.cast(TEXT))


@dataclass(frozen=True)
class Batch:
    source: str
    names: Sequence[str]
    """Of all the file's columns, or none where its rows need not all have the same."""
    columns: Mapping[str, Column]
    rows: Array | range
    """The numbers that a spreadsheet would show."""
    remarks: Remarks = field(default_factory=Remarks)
    delimiter: str = ""
    partition: Mapping[str, str] = field(default_factory=dict)
    """The wanted columns that the file's folders give."""
    may_be_garbled: bool = False
    """Whether its text was taken for Western European, with no better sign than that it fits."""
    copy: Any = None
    """If it was asked for: an Arrow table of all the columns, with their cells as they are."""

    def only(self, name: str, rows: Array) -> "Batch":
        return replace(self, columns={name: self.columns[name].take(rows)}, rows=rows)

    def describe(self, name: str, index: int) -> str:
        """A cell's place and content, for an error."""
        text = self.columns[name].take([index]).spelled()[0].as_py()
        content = repr(text[:80]) if text else "an empty cell"
        return f"{self.place_of(name, index)}: {content}"

    def place_of(self, name: str, index: int) -> str:
        """For a remark, which goes into documents and so must not quote a cell."""
        return f"{self.source}, column {name!r}, row {self.rows[index]}"


def release_memory() -> None:
    """Arrow keeps what batches have freed, which would add to the peak of the work that follows."""
    pa.default_memory_pool().release_unused()


def regrouped(batches: Iterable[Batch], size: float) -> Iterator[Batch]:
    """One file's batches, joined until each but the last has at least `size` rows."""
    pending, rows = [], 0
    for batch in batches:
        pending.append(batch)
        if (rows := rows + len(batch.rows)) >= size:
            yield _joined(pending)
            pending, rows = [], 0
    if pending:
        yield _joined(pending)


def _joined(batches: list[Batch]) -> Batch:
    def column(name: str) -> Column:
        parts = [batch.columns[name] for batch in batches]
        typed, text = (
            None if arrays[0] is None else pa.concat_arrays(arrays)
            for arrays in ([part.typed for part in parts], [part.text for part in parts])
        )
        return replace(parts[0], typed=typed, text=text)

    first = batches[0]
    if len(batches) == 1:
        return first
    rows: Array | range
    spans = [batch.rows for batch in batches if isinstance(batch.rows, range)]
    if len(spans) == len(batches) and all(a.stop == b.start for a, b in pairwise(spans)):
        rows = range(spans[0].start, spans[-1].stop)
    else:
        rows = np.concatenate([np.asarray(batch.rows, np.int64) for batch in batches])
    remarks = Remarks.sum(batch.remarks for batch in batches)
    return replace(first, columns={k: column(k) for k in first.columns}, rows=rows, remarks=remarks)

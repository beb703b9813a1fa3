"""Writes rows that were read from any format as one CSV or Parquet file, a batch at a time."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from grayzone._writing import naming
from grayzone.files._batch import TEXT, Column
from grayzone.files._formats import read_batches
from grayzone.files._parts import Format, Part
from grayzone.files._request import Request

Write = Callable[[Any, Sequence[Any]], None]
"""It takes a batch's copy, and the added columns for its rows."""


@dataclass(frozen=True)
class Copy:
    """The columns of a copy, and how it is written."""

    copied: Any
    """An Arrow schema with every column of every part."""
    delimiter: str | None
    """None for Parquet."""

    @classmethod
    def of(cls, parts: Sequence[Part], request: Request, out: Path) -> "Copy":
        """A CSV file keeps its input's semicolons, as those go with its decimal commas."""
        endings = {".csv": ",", ".tsv": "\t", ".parquet": None, ".pq": None}
        if (ending := out.suffix.lower()) not in endings:
            raise ValueError(f"cannot write {out}; end its name in .csv, .tsv or .parquet")
        schemas, delimiters = [], set()
        for part in parts:
            # Parquet tells its columns without its rows, and JSON may add one in any row.
            batches = read_batches(replace(part, row_groups=range(0)), request)
            for batch in islice(batches, None if part.format is Format.JSON else 1):
                schemas.append(batch.copy.schema)
                delimiters.add(batch.delimiter)
        has_semicolons = ending == ".csv" and delimiters == {";"}
        return cls(_united(schemas), ";" if has_semicolons else endings[ending])

    @contextmanager
    def writer(self, draft: Path, shown: Path, added: Any) -> Iterator[Write]:
        """`added` is an Arrow schema.

        Each batch is written on another thread while the next is read.
        """
        schema = pa.schema([*self.copied, *added], self.copied.metadata)
        with naming(shown):
            file = draft.open("wb") if self.delimiter else _parquet_writer(draft, schema)

        def write(copy: Any, more: Sequence[Any]) -> None:
            columns = [*self._conformed(copy), *more]
            with naming(shown):
                file.write(self._lines(columns) if self.delimiter else pa.table(columns, schema))

        def write_in_turn(copy: Any, more: Sequence[Any]) -> None:
            wait()
            if len(copy):
                pending.append(thread.submit(write, copy, more))

        def wait() -> None:
            if pending:
                pending.pop().result()

        pending: list[Future[None]] = []
        with file, ThreadPoolExecutor(1) as thread:
            if self.delimiter:
                file.write(self._lines([pa.array([name]) for name in schema.names]))
            yield write_in_turn
            wait()

    def _conformed(self, copy: Any) -> list[Any]:
        if copy.column_names == self.copied.names and (
            self.delimiter or copy.schema == self.copied
        ):
            return list(copy.columns)

        def column(field: Any) -> Any:
            if field.name not in copy.column_names:
                return pa.nulls(len(copy), field.type)
            own = copy[field.name]
            try:
                return (
                    as_text(own) if self.delimiter or field.type == TEXT else own.cast(field.type)
                )
            except pa.ArrowException:
                raise ValueError(
                    f"the column {field.name!r} holds {own.type} in some rows and {field.type} in "
                    "others, and joining them would change a value; write a .csv file instead"
                ) from None

        return list(map(column, self.copied))

    def _lines(self, columns: Sequence[Any]) -> Any:
        """Arrow's own writer would put quotes around every cell of text."""

        def joined(*pieces: Any, between: str = "") -> Any:
            texts = (pa.scalar(k, TEXT) if isinstance(k, str) else k for k in (*pieces, between))
            return pc.binary_join_element_wise(*texts)

        def cells(column: Any) -> Any:
            text = as_text(column).fill_null("")
            content = np.frombuffer(text.buffers()[2] or b"", np.uint8)
            if not any(ord(each) in content for each in f'"\r\n{self.delimiter}'):
                return text
            quoted = joined('"', pc.replace_substring(text, '"', '""'), '"')
            return pc.if_else(
                pc.match_substring_regex(text, f'["\r\n{self.delimiter}]'), quoted, text
            )

        lines = joined(joined(*map(cells, columns), between=self.delimiter or ""), "\n")
        return lines.buffers()[2][: np.frombuffer(lines.buffers()[1], np.int64)[len(lines)]]


def as_text(column: Any) -> Any:
    """Lists and records become JSON, and bytes hexadecimal."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_floating(column.type):  # Arrow would give a long id an exponent
        return Column.of_arrow(column).spelled()
    with suppress(pa.ArrowException):
        if not pa.types.is_duration(column.type):  # which would lose its unit
            return column.cast(TEXT)

    def spelled(cell: Any) -> str:
        if isinstance(cell, list | dict):
            return json.dumps(cell, ensure_ascii=False, default=spelled)
        return cell.hex() if isinstance(cell, bytes) else str(cell)

    return pa.array([None if each is None else spelled(each) for each in column.to_pylist()], TEXT)


def _united(schemas: Sequence[Any]) -> Any:
    """A column whose types in two parts cannot be joined becomes text."""
    if all(each.equals(schemas[0]) for each in schemas):
        return schemas[0]
    if any(len(set(each.names)) < len(each.names) for each in schemas):
        raise ValueError(
            "the files' columns differ, and a name is repeated; give each its own name"
        )

    def field(name: str) -> Any:
        kinds = {each.field(name).type for each in schemas if name in each.names}
        try:
            alone = [pa.schema({name: kind}) for kind in kinds]
            return pa.unify_schemas(alone, promote_options="permissive").field(0)
        except pa.ArrowException:
            return pa.field(name, TEXT)

    return pa.schema(map(field, dict.fromkeys(name for each in schemas for name in each.names)))


def _parquet_writer(draft: Path, schema: Any) -> Any:
    """A dictionary of measurements is slow to try, and never pays."""
    coded = [each.name for each in schema if not pa.types.is_floating(each.type)]
    return pq.ParquetWriter(draft, schema, use_dictionary=coded)

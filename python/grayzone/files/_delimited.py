"""CSV and its kin. Each row's cells are counted, as a shifted cell gives a plausible number.

pyarrow parses the rows that have the usual number of cells. It hands back the others, and the few
that may be empty or a header are looked at one by one.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from grayzone._messages import OptionError
from grayzone._types import Array
from grayzone.files._batch import TEXT, Batch, Column, one_of
from grayzone.files._layout import LONGEST_ROW, Layout, layout_of
from grayzone.files._names import folded, is_data, may_sum_up, rows_before_totals
from grayzone.files._parts import Part
from grayzone.files._remarks import Remarks
from grayzone.files._request import Request
from grayzone.files._text import WESTERN, Text, opened_as_text

_PADDED_ROWS_AT_A_TIME = 4000
"""Few, as CPython can hang if small objects, and not an array, use up the last of the memory."""
_STARTS_A_NUMBER = np.isin(np.arange(256), list(b"0123456789-."))


class _Grid(NamedTuple):
    """Some rows, as an array of UTF-8 bytes for each of the layout's columns."""

    columns: list[Any]
    rows: Array | range

    def row(self, index: Any) -> list[str]:
        return [each[index].as_py().decode(errors="replace") for each in self.columns]

    def merged(self, other: "_Grid") -> "_Grid":
        """The rows of both, in the file's order."""
        if not len(other.rows):
            return self
        rows = np.r_[np.asarray(self.rows, np.int64), other.rows]
        order, pairs = np.argsort(rows), zip(self.columns, other.columns, strict=True)
        return _Grid([pa.concat_arrays(list(each)).take(order) for each in pairs], rows[order])

    def without(self, indices: Sequence[int]) -> "_Grid":
        if not len(indices):
            return self
        kept = np.delete(np.arange(len(self.rows)), indices)
        return _Grid([each.take(kept) for each in self.columns], np.asarray(self.rows)[kept])


def read_delimited(part: Part, request: Request) -> Iterator[Batch]:
    remarks = Remarks()
    with opened_as_text(part, request.dialect.encoding, remarks) as text:
        layout = layout_of(part.name, text.head, request, remarks)
        hint = ", or if those look garbled, give its {encoding}" * (text.encoding == WESTERN)
        found = request.positions(part, layout.header.names, hint)
        places = {name: [k + layout.has_row_names for k in each] for name, each in found.items()}
        reader = _Reader(part.name, request, layout, places, remarks)
        grids = reader.padded_grids(text) if layout.is_padded else reader.grids(text)
        grid = reader.grid_of([])
        for later in filter(lambda each: len(each.rows), map(reader.checked, grids)):
            if len(grid.rows):
                yield reader.batch(grid, text, Remarks())
            grid = later
        yield reader.batch(reader.without_totals(grid), text, remarks)


@dataclass(frozen=True)
class _Reader:
    source: str
    request: Request
    layout: Layout
    places: dict[str, list[int]]
    remarks: Remarks

    def grids(self, text: Text) -> Iterator[_Grid]:
        layout, odd = self.layout, list[Any]()
        if (
            text.is_whole
            and len(io.StringIO(text.head, newline="").readlines()) <= layout.header_lines
        ):
            return
        names, number = list(map(str, range(layout.width))), layout.header.row + 1
        shift = layout.header.row - layout.header_lines

        def hand_back(row: Any) -> str:
            odd.append(row)
            return "skip"

        try:
            for batch in pyarrow.csv.open_csv(
                text.stream,
                pyarrow.csv.ReadOptions(
                    use_threads=False,  # or it would not number the rows that it hands back
                    block_size=LONGEST_ROW,
                    skip_rows=layout.header_lines,
                    column_names=names,
                    encoding=text.encoding,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.delimiter,
                    quote_char=layout.quotes != "none" and '"',
                    escape_char=layout.quotes == "backslash" and "\\",
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=hand_back,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_binary())),
            ):
                rows: Array | range = range(number, number + len(batch) + len(odd))
                if odd:
                    rows = np.setdiff1d(rows, [each.number + shift for each in odd])[: len(batch)]
                number = int(rows[-1]) + 1 if len(rows) else number
                passed = [each for each in odd if each.number + shift < number]
                del odd[: len(passed)]
                yield _Grid(batch.columns, rows).merged(self._grid_of_odd(passed, shift))
        except pa.ArrowInvalid:  # the handler takes every other fault of a row
            raise self._unreadable(number) from None
        yield self._grid_of_odd(odd, shift)

    def _grid_of_odd(self, odd: Sequence[Any], shift: int) -> _Grid:
        records = (self.layout.records(io.StringIO(each.text, newline="")) for each in odd)
        return self.grid_of(
            [(row.number + shift, next(r, [])) for row, r in zip(odd, records, strict=True)]
        )

    def padded_grids(self, text: Text) -> Iterator[_Grid]:
        """pyarrow takes each space for a delimiter or for part of a cell, so Python reads these."""
        number = self.layout.header.row
        rows = islice(enumerate(self.layout.records(text.lines()), 1), number, None)
        try:
            while some := list(islice(rows, _PADDED_ROWS_AT_A_TIME)):
                number = some[-1][0]
                yield self.grid_of(some)
        except csv.Error:
            raise self._unreadable(number + 1) from None

    def _unreadable(self, row: int) -> OptionError:
        return OptionError(
            "{source}, row {row} or a later one has over {most:,} bytes, or is in another "
            "{encoding}; shorten its longest cell, or if that cell has swallowed the rows after "
            "it, close its quote",
            source=self.source,
            row=row,
            most=LONGEST_ROW,
        )

    def grid_of(self, rows: Sequence[tuple[int, list[str]]]) -> _Grid:
        """From rows with any number of cells."""
        width, kept = self.layout.width, []
        for number, cells in rows:
            if len(cells) == width or (self._is_data(cells, number) and self._fits(cells, number)):
                kept.append((number, [*cells, *[""] * width][:width]))
        columns = [pa.array([row[k] for _, row in kept], pa.large_binary()) for k in range(width)]
        return _Grid(columns, np.array([number for number, _ in kept], np.int64))

    def _is_data(self, cells: Sequence[str], number: int) -> bool:
        return is_data(cells, number, self.layout.header, self.places, self.source, self.remarks)

    def _fits(self, cells: Sequence[str], number: int) -> bool:
        layout, dialect = self.layout, self.request.dialect
        named = len(layout.header.names) + layout.has_row_names
        is_long = "".join(cells[named:]).strip() != ""
        if not is_long and (len(cells) >= layout.needed or dialect.short_rows):
            return True
        if layout.quotes is None and layout.has_backslashed_quotes:
            remedy = 'if a quote within quotes is \\", as Spark writes it, give {quotes} backslash'
        elif "\n" in cells[-1] or "\r" in cells[-1]:
            remedy = "close the quote that opens its last cell, or give {quotes} none"
        elif is_long:
            remedy = "name every column, and put quotes around cells that hold {delimiter!r}"
        else:
            remedy = (
                "fill it in, remove it if it is a note, or if its last cells are the missing ones, "
                "add {short_rows}"
            )
        raise OptionError(
            "{source}, row {row} has {found}, and the header has {named}; " + remedy,
            source=self.source,
            row=number,
            found="1 cell" if len(cells) == 1 else f"{len(cells)} cells",
            named=named,
            delimiter=layout.delimiter,
        )

    def checked(self, grid: _Grid) -> _Grid:
        """Less its empty rows and repeats of the header."""
        for column in grid.columns[len(self.layout.header.names) + self.layout.has_row_names :]:
            for index in np.flatnonzero(np.diff(_offsets(column))):
                if self._is_data(cells := grid.row(index), grid.rows[index]):
                    self._fits(cells, grid.rows[index])
        if self.layout.quotes is None:
            self._refuse_swallowed_rows(grid)
        doubted = self._without_numbers(grid)
        is_empty = np.all([_lengths(column, doubted) == 0 for column in grid.columns], axis=0)
        others = [k for k in doubted[~is_empty] if not self._is_data(grid.row(k), grid.rows[k])]
        return grid.without([*doubted[is_empty], *others])

    def _without_numbers(self, grid: _Grid) -> Array:
        """The rows whose wanted cells are all empty, or include a wanted column's name."""
        columns = [grid.columns[each[0]] for each in self.places.values()]
        rows = np.flatnonzero(np.logical_and.reduce([~_starts_a_number(c) for c in columns]))
        names = {"", *map(folded, self.places)}
        is_empty, is_name = [], []
        for column in columns:
            coded = pc.dictionary_encode(column.take(rows))
            words = [folded(each.decode(errors="replace")) for each in coded.dictionary.to_pylist()]
            is_empty.append(np.array([not word for word in words], bool)[coded.indices])
            is_name.append(np.array([word in names - {""} for word in words], bool)[coded.indices])
        return rows[np.all(is_empty, axis=0) | np.any(is_name, axis=0)]

    def _refuse_swallowed_rows(self, grid: _Grid) -> None:
        """Between two ditto marks, or after a stray quote, rows become the lines of one cell."""
        delimiter, width = self.layout.delimiter, self.layout.width
        for column in grid.columns:
            if _content(column).min(initial=255) > ord("\r"):
                continue
            for index in np.flatnonzero(pc.match_substring_regex(column, "[\r\n]")):
                lines = re.split(r"[\r\n]", delimiter.join(grid.row(index)))
                if sum(line.count(delimiter) + 1 == width for line in lines) > 1:
                    raise OptionError(
                        '{source}, row {row} has a quote (") that makes one cell of lines which '
                        "look like rows; remove it, or give {quotes} none, or if that is one "
                        "cell, {quotes} double",
                        source=self.source,
                        row=grid.rows[index],
                    )

    def without_totals(self, grid: _Grid) -> _Grid:
        if not (len(grid.rows) and may_sum_up(grid.row(-1)[0])):
            return grid
        firsts = [each.decode(errors="replace") for each in grid.columns[0].to_pylist()]
        count = rows_before_totals(
            firsts, list(grid.rows), self.source, self.remarks, keeps_rows=self.request.keeps_rows
        )
        return grid.without(range(count, len(firsts)))

    def batch(self, grid: _Grid, text: Text, remarks: Remarks) -> Batch:
        def column(place: int) -> Column:
            try:
                return Column(text=grid.columns[place].cast(TEXT))
            except pa.ArrowInvalid:
                raise text.undecodable() from None

        copy, names = None, [""] * self.layout.has_row_names + self.layout.header.names
        if self.request.copies_rows:
            copy = pa.table([column(k).text for k in range(len(names))], names=names)
        return Batch(
            self.source,
            self.layout.header.names,
            {k: one_of(list(map(column, each)), k, self.source) for k, each in self.places.items()},
            grid.rows,
            remarks,
            self.layout.delimiter,
            may_be_garbled=text.may_be_garbled,
            copy=copy,
        )


def _offsets(column: Any) -> Array:
    return np.frombuffer(column.buffers()[1], np.int64, len(column) + 1, 8 * column.offset)


def _lengths(column: Any, rows: Array) -> Array:
    return _offsets(column)[rows + 1] - _offsets(column)[rows]


def _content(column: Any) -> Array:
    return np.frombuffer(column.buffers()[2] or b"", np.uint8)[: _offsets(column)[-1]]


def _starts_a_number(column: Any) -> Array:
    offsets, content = _offsets(column), _content(column)
    if not len(content):
        return np.zeros(len(column), bool)
    return _STARTS_A_NUMBER[content.take(offsets[:-1], mode="clip")] & (offsets[1:] > offsets[:-1])

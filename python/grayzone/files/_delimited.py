"""CSV and its kin. Each row's cells are counted, as a shifted cell gives a plausible number."""

import codecs
import csv
import gzip
import io
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
from bs4.dammit import UnicodeDammit

from grayzone._messages import OptionError
from grayzone.files._batch import TEXT, Batch, Column, Request
from grayzone.files._names import (
    REPEATED_HEADER,
    ROWS_SEARCHED,
    Header,
    best_header,
    folded,
    note_title,
    quoted,
)
from grayzone.files._parts import Part
from grayzone.files._remarks import Remark, Remarks

_DELIMITERS = ",;\t| "
_LINES_THAT_SHOW_AN_ENCODING = 10_000
_LONGEST_CELL = 2**24
_HEAD = 2_000_000
"""The characters in which the header and any row names are looked for."""
_ROWS_IN_A_BATCH = 4000
"""Few, so that memory runs out in an array: with no room for an int, CPython can loop forever."""
_END = f"\0{os.urandom(16).hex()}"
"""A line that is put after the last, and that no file has. An open quote takes it into a cell."""
_NAME_OF_AN_ID = re.compile(
    r"^$|id$|^id|\b(no|nr|n)\b|num|index|#|^(row|case|pat|par|per|sub|sam|rec|obs|code|seq|key)"
)
_SHORT = Remark(
    "Rows with fewer cells than the header were read as if their last cells were empty",
    "If a cell further left is the missing one, the rest are in the wrong columns.",
    is_warning=True,
)
_SWALLOWED = Remark(
    "Lines that look like rows are inside one quoted cell, and were not counted",
    'If they are rows, remove the quotation marks (") that open and close the cell.',
    is_warning=True,
)
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # our own errors name a binary file


@dataclass(frozen=True)
class _Layout:
    header: Header
    delimiter: str
    has_row_names: bool

    @property
    def width(self) -> int:
        return len(self.header.names) + self.has_row_names


def read_delimited(part: Part, request: Request) -> Iterator[Batch]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    remarks = Remarks()
    with _opened(part, request.encoding, remarks) as file:
        head = (file.read(_HEAD) + file.readline()).removeprefix("\ufeff").removeprefix("ï»¿")
        if "\0" in head[:10_000]:
            raise OptionError(
                "{part} is not text; end its name as its type does, such as .parquet, or for "
                "UTF-16 give utf-16-le as {encoding}",
                part=part.name,
            )
        layout = _layout(part, head, request, remarks)
        positions = request.positions(part, layout.header.names)
        places = [k + layout.has_row_names for k in positions.values()]
        lines = chain(io.StringIO(head, newline=""), file, [_END])
        rows = _checked_rows(part.name, _records(lines, layout.delimiter), layout, places, remarks)

        def batch(some: list[tuple[Any, ...]], noted: Remarks) -> Batch:
            numbers, *cells = (list(map(itemgetter(k), some)) for k in range(1 + len(places)))
            texts = (Column(text=pa.array(each, TEXT)) for each in cells)
            columns, at = dict(zip(positions, texts, strict=True)), np.array(numbers, int)
            return Batch(part.name, layout.header.names, columns, at, noted, layout.delimiter)

        while len(some := list(islice(rows, _ROWS_IN_A_BATCH))) == _ROWS_IN_A_BATCH:
            yield batch(some, Remarks())
        yield batch(some, remarks)


@contextmanager
def _opened(part: Part, encoding: str | None, remarks: Remarks) -> Iterator[TextIO]:
    opener: Any = gzip.open if part.is_gzipped else open
    if encoding is None:
        with opener(part.path, "rb") as file:
            encoding = _encoding_of(file)
    if encoding.lower().replace("_", "-") not in ("utf-8", "utf8", "utf-8-sig"):
        advice = "If its letters look wrong, give another {encoding}."
        remarks.add(Remark(f"Read as {encoding}, not UTF-8", advice), part.name)
    try:
        with opener(part.path, "rt", encoding=encoding, newline="") as file:
            yield file
    except UnicodeError:
        raise OptionError(
            "{part} is not text in {tried}; give its {encoding}, or save it as UTF-8",
            part=part.name,
            tried=encoding,
        ) from None


def _encoding_of(file: Any) -> str:
    """Only a byte-order mark, or a line that is not ASCII, says anything of it."""
    sample = file.read(1024)
    if b"\0" not in sample and not sample.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        file.seek(0)
        telling = (line for line in file if not line.isascii())
        sample = b"".join(islice(telling, _LINES_THAT_SHOW_AN_ENCODING))
    found = UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding
    return found or "utf-8"


def _records(lines: Any, delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _layout(part: Part, head: str, request: Request, remarks: Remarks) -> _Layout:
    def rows(delimiter: str, count: int | None) -> Iterator[list[str]]:
        with suppress(csv.Error):  # the wrong delimiter can leave a quote open
            yield from islice(_records(io.StringIO(head, newline=""), delimiter), count)

    headers = {each: best_header(rows(each, ROWS_SEARCHED), request.wanted) for each in _DELIMITERS}
    # Spaces part the words of a title too, so they count only where nothing else does as well.
    delimiter = max(headers, key=lambda d: (headers[d].found, d != " ", headers[d].words))
    header = headers[delimiter]
    body = [row for row in islice(rows(delimiter, 10_000), header.row, None) if any(row)]
    if not header.names and any(cell.strip() for row in body for cell in row):
        raise ValueError(
            f"{part.name} has no header in its first {ROWS_SEARCHED} rows; start it with a row "
            f"that names the columns, among them {quoted(request.wanted)}"
        )
    note_title(header, remarks)
    layout = _Layout(header, delimiter, has_row_names=False)
    if not header.names or len(body) < 2 or any(len(row) != layout.width + 1 for row in body):
        return layout
    firsts, ends_empty = [row[0].strip() for row in body], not any(row[-1].strip() for row in body)
    is_quoted = f'\n"{firsts[0]}"{delimiter}' in head
    if _are_row_names(firsts, layout, request, is_quoted=is_quoted, ends_empty=ends_empty):
        subject = "The header is a cell short, so the first cells were taken as R's row names"
        advice = "If they are not, name the last column too."
        remarks.add(Remark(subject, advice, is_warning=not is_quoted or ends_empty), part.name)
        return replace(layout, has_row_names=True)
    if ends_empty:
        subject = "Each row has an empty cell beyond the header, which was left out"
        advice = "If the first cells are R's row names, put a name for them in the header."
        is_in_doubt = len(set(firsts)) == len(firsts) and all(map(str.isdecimal, firsts))
        remarks.add(Remark(subject, advice, is_warning=is_in_doubt), part.name)
    return layout


def _are_row_names(
    firsts: list[str], layout: _Layout, request: Request, *, is_quoted: bool, ends_empty: bool
) -> bool:
    """R's write.table gives its row names no header, so that each row has a cell more."""
    names = [folded(name) for name in layout.header.names]
    counts_up = firsts == list(map(str, range(1, len(firsts) + 1)))
    may_be_ids = bool(_NAME_OF_AN_ID.search(names[0].replace("_", " ")))
    if len(set(firsts)) < len(firsts) or not all(firsts):
        return False
    if ends_empty:  # as with a delimiter after each row, which is the likelier in a CSV
        is_wanted = names[-1] in map(folded, request.wanted)
        return counts_up and layout.delimiter.isspace() and not (may_be_ids or is_wanted)
    are_words = all(re.search(r"[^\W\d]", each) for each in firsts)
    return is_quoted or (not may_be_ids and (counts_up or are_words))


def _checked_rows(
    source: str, records: Any, layout: _Layout, places: Sequence[int], remarks: Remarks
) -> Iterator[tuple[Any, ...]]:
    """Each row's number and wanted cells. The remarks are whole only once the rows run out."""
    number, width, first = layout.header.row, layout.width, places[0]
    pick, header = itemgetter(-1, *places), layout.header.names
    for _ in islice(records, number):
        pass
    line = records.line_num
    try:
        for row in records:
            number, line = number + 1, line + 1
            if row and row[-1].endswith(_END):
                if len(row[-1]) == len(_END):
                    return
                break
            if records.line_num != line:
                if _holds_rows(row, layout):
                    remarks.add(_SWALLOWED, f"{source}, lines {line + 1} to {records.line_num}")
                line = records.line_num
            if len(row) != width or not row[first].strip():
                if not "".join(row).strip():
                    continue
                row = _fitted(source, number, row, layout, remarks)
            if row[0] == header[0] and row[: len(header)] == header:
                remarks.add(REPEATED_HEADER, count=1)
                continue
            row.append(number)
            yield pick(row)
    except csv.Error:  # a cell beyond any sensible length
        number += 1
    raise ValueError(
        f"{source} has a quote that is never closed, near row {number}; close or remove it"
    )


def _fitted(
    source: str, number: int, row: list[str], layout: _Layout, remarks: Remarks
) -> list[str]:
    if "".join(row[layout.width :]).strip():
        raise ValueError(
            f"{source}, row {number} has more cells than the header's {len(layout.header.names)}; "
            "name every column (R's row names too), and put quotes around cells that hold "
            f"{layout.delimiter!r}"
        )
    if any(name.strip() for name in layout.header.names[len(row) - layout.has_row_names :]):
        remarks.add(_SHORT, f"{source}, row {number}")
    return row + [""] * (layout.width - len(row))


def _holds_rows(row: list[str], layout: _Layout) -> bool:
    """Whether a line within a cell has the delimiters of a row, as between two ditto marks."""
    for place, cell in enumerate(row):
        later = re.split(r"\r\n|\r|\n", cell)[1:]
        # The last line ends where the cell does, so it has only the delimiters before that.
        wanted = [layout.width - 1] * (len(later) - 1) + [place or layout.width - 1]
        if any(line.count(layout.delimiter) == n for line, n in zip(later, wanted, strict=False)):
            return True
    return False

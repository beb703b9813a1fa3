"""Spreadsheets.

openpyxl reads .xlsx, though calamine is faster: calamine stores every cell of a sheet's bounding
box, which one stray cell can make gigabytes, and it gives an error such as #DIV/0! as empty.
"""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from grayzone._messages import OptionError
from grayzone.files._batch import Batch, Column, Request
from grayzone.files._names import (
    REPEATED_HEADER,
    ROWS_SEARCHED,
    best_header,
    folded,
    note_title,
    quoted,
)
from grayzone.files._parts import Format, Part
from grayzone.files._remarks import Remark, Remarks

Rows = Iterable[Sequence[Any]]
Merged = Iterable[tuple[int, int, int]]
"""For each merged cell: its first column, and its first and last row, all counted from 0."""
_ODS_ERROR = b' calcext:value-type="error"'
_ODS_CELL = re.compile(rb"<table:table-cell\s[^<]*?>(?=\s*<)")
_ODS_VALUE = re.compile(rb'\soffice:(?:[a-z]+-)?value(?:-type)?="[^"]*"')


@dataclass(frozen=True)
class _Sheet:
    rows: Callable[[], Rows]
    merged: Callable[[], Merged]


def read_workbook(part: Part, request: Request) -> Iterator[Batch]:
    remarks = Remarks()
    with ExitStack() as stack:
        sheets = {}
        if part.format is Format.XLSX:
            with suppress(
                Exception
            ):  # openpyxl refuses some styles, and finds no sheet in Strict XML
                sheets = stack.enter_context(_xlsx_sheets(part))
        sheets = sheets or stack.enter_context(_other_sheets(part))
        chosen = _chosen(part, request, sheets)
        if len(sheets) > 1:
            remarks.add(Remark(f"The sheet that was read is {chosen!r}"))
        rows = partial(_filled_down, sheets[chosen], list(sheets[chosen].merged()))
        header = best_header(islice(rows(set(), Remarks()), ROWS_SEARCHED), request.wanted)
        note_title(header, remarks)
        positions = request.positions(part, header.names)
        places, numbers, kept = list(positions.values()), [], []
        for number, row in islice(enumerate(rows(set(places), remarks), 1), header.row, None):
            cells = [row[k] if k < len(row) else None for k in places]
            if cells == [header.names[k] for k in places]:
                remarks.add(REPEATED_HEADER, count=1)
            elif not _is_blank(row):
                numbers.append(number)
                kept.append(cells)
    columns = {name: Column.of_cells([row[k] for row in kept]) for k, name in enumerate(positions)}
    yield Batch(part.name, header.names, columns, np.array(numbers, int), remarks)


def _chosen(part: Part, request: Request, sheets: Mapping[str, _Sheet]) -> str:
    tab = request.sheet
    if not (names := [name for name in sheets if not tab or folded(name) == folded(tab)]):
        raise ValueError(f"{part.name} has no sheet {tab!r}; choose from {quoted(list(sheets))}")
    found = {
        name: best_header(islice(sheets[name].rows(), ROWS_SEARCHED), request.wanted).found
        for name in names
    }
    best = [name for name in names if found[name] == max(found.values())]
    if best[1:] and found[best[0]] + len(part.partition) >= len(request.wanted):
        raise OptionError(
            "{part} has those columns in {sheets}; choose one with {sheet}",
            part=part.name,
            sheets=quoted(best),
        )
    return best[0]


def _filled_down(sheet: _Sheet, merged: Merged, used: set[int], remarks: Remarks) -> Rows:
    """A cell that is merged over several rows holds for each, but is stored only in the first."""
    starting = defaultdict(list)
    for column, first, last in merged:
        starting[first].append((column, last))
    reaching: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(sheet.rows()):
        reaching = {column: each for column, each in reaching.items() if each[0] >= number}
        if reaching and not _is_blank(row):  # a row with nothing of its own is only there for looks
            row = [*row, *[None] * (max(reaching) + 1 - len(row))]
            for column, (_, value) in reaching.items():
                row[column] = value
            if used.intersection(reaching):
                remarks.add(Remark("Rows that took a value from a merged cell above"), count=1)
        reaching |= {k: (last, row[k]) for k, last in starting.get(number, ()) if k < len(row)}
        yield row


def _is_blank(row: Sequence[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in row)


@contextmanager
def _xlsx_sheets(part: Part) -> Iterator[dict[str, _Sheet]]:
    import openpyxl
    from openpyxl.utils import range_boundaries

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # or every row is padded to the width of the widest
        return sheet.iter_rows(values_only=True)

    def merged(sheet: Any) -> Merged:
        with sheet._get_source() as xml:  # a read-only sheet has no public way to its merged cells
            for cells in re.findall(rb"mergeCell\s+ref=.([A-Z]+\d+:[A-Z]+\d+)", xml.read()):
                column, first, _, last = range_boundaries(cells.decode())
                yield column - 1, first - 1, last - 1

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and what it could not save
    with (
        part.path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook,
    ):
        yield {s.title: _Sheet(partial(rows, s), partial(merged, s)) for s in workbook.worksheets}


@contextmanager
def _other_sheets(part: Part) -> Iterator[dict[str, _Sheet]]:
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported

    def rows(name: str) -> Rows:
        return workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )

    def merged(name: str) -> Merged:
        try:
            ranges = (
                workbook.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges or ()
            )
        except MergedCellsNotSupported:  # as for .ods
            return []
        return [(column, first, last) for (first, column), (last, _) in ranges]

    with (
        part.path.open("rb") as file,
        CalamineWorkbook.from_filelike(_with_errors_as_text(file)) as workbook,
    ):
        yield {n: _Sheet(partial(rows, n), partial(merged, n)) for n in workbook.sheet_names}


def _with_errors_as_text(file: BinaryIO) -> BinaryIO:
    """In .ods, a formula's error has the value "" or 0, and only its text says what it is."""

    def as_text(cell: re.Match[bytes]) -> bytes:
        if _ODS_ERROR not in cell[0]:
            return cell[0]
        return _ODS_VALUE.sub(b"", cell[0]).replace(_ODS_ERROR, b' office:value-type="string"')

    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(file) as book:  # or it is no .ods
        if _ODS_ERROR in (content := book.read("content.xml")):
            with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
                for name in ("mimetype", "META-INF/manifest.xml"):
                    copy.writestr(name, book.read(name))
                copy.writestr("content.xml", _ODS_CELL.sub(as_text, content))
    file.seek(0)
    return file

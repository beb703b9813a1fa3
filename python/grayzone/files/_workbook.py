"""Spreadsheets of every format, which calamine reads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError

from grayzone._messages import OptionError
from grayzone.files._batch import Batch, Column, one_of, table_of_cells
from grayzone.files._mending import mended, refuse_merged_rows
from grayzone.files._names import (
    ROWS_SEARCHED,
    best_header,
    folded,
    is_data,
    note_title,
    quoted,
    rows_before_totals,
)
from grayzone.files._parts import Part
from grayzone.files._remarks import Remark, Remarks
from grayzone.files._request import Request

Rows = list[list[Any]]


def read_workbook(part: Part, request: Request) -> Iterator[Batch]:
    remarks, is_ods = Remarks(), part.name.lower().endswith(".ods")
    try:
        with CalamineWorkbook.from_filelike(mended(part)) as workbook:
            chosen = _chosen(part, request, workbook)
            if workbook.sheet_names[1:]:
                remarks.add(Remark(f"The sheet that was read is {chosen!r}"))
            sheet = workbook.get_sheet_by_name(chosen, load_merged_cells=not is_ods)
            rows, merged = _rows(sheet), [] if is_ods else sheet.merged_cell_ranges
    except CalamineError as error:
        raise ValueError(
            f"cannot read {part.name} as a workbook ({error}); check that it is whole, or if it is "
            "a zip archive, unpack it"
        ) from None
    filled = _fill_down(rows, merged)
    header = best_header(islice(rows, ROWS_SEARCHED), request.wanted)
    note_title(header, part.name, remarks)
    positions = request.positions(part, header.names)
    places = [each[0] for each in positions.values()]

    def is_kept(number: int, row: Sequence[Any]) -> bool:
        if not all(isinstance(row[k], str | None) for k in places):
            return True
        texts = ["" if cell is None else str(cell) for cell in row]
        return is_data(texts, number, header, positions, part.name, remarks)

    body = islice(enumerate(rows, 1), header.row, None)
    kept = {
        number: row for number, row in body if row.count(None) < len(row) and is_kept(number, row)
    }
    firsts = [str(next((cell for cell in row if cell is not None), "")) for row in kept.values()]
    cases = rows_before_totals(
        firsts, list(kept), part.name, remarks, keeps_rows=request.keeps_rows
    )
    kept = dict(islice(kept.items(), cases))
    if is_ods and any(row[k] is None for row in kept.values() for k in places):
        refuse_merged_rows(part)
    if count := len(set().union(*(filled[k] for k in places))):
        remarks.add(Remark("Rows that took a value from a merged cell above"), count=count)
    columns = {
        name: one_of(
            [Column.of_cells([row[k] for row in kept.values()]) for k in twins], name, part.name
        )
        for name, twins in positions.items()
    }
    cells = ([row[k] for row in kept.values()] for k in range(len(header.names)))
    copy = table_of_cells(header.names, cells) if request.copies_rows else None
    yield Batch(
        part.name, header.names, columns, np.array(list(kept), np.int64), remarks, copy=copy
    )


def _rows(sheet: Any, most: int | None = None) -> Rows:
    """From cell A1, with a formula's error as its text."""
    rows = sheet.to_python(False, most, preserve_errors=True, empty_as_none=True)
    return [
        [c.value if type(c) is CellError else c for c in row]
        if CellError in map(type, row)
        else row
        for row in rows
    ]


def _chosen(part: Part, request: Request, workbook: Any) -> str:
    tab, sheets = request.dialect.sheet, workbook.sheet_names
    if not (names := [name for name in sheets if not tab or folded(name) == folded(tab)]):
        raise ValueError(f"{part.name} has no sheet {tab!r}; choose from {quoted(sheets)}")
    if len(names) == 1:
        return names[0]
    tops = (
        _rows(workbook.get_sheet_by_name(k, load_merged_cells=False), ROWS_SEARCHED) for k in names
    )
    found = {k: best_header(top, request.wanted).found for k, top in zip(names, tops, strict=True)}
    best = [name for name in names if found[name] == max(found.values())]
    if best[1:] and found[best[0]] + len(part.partition) >= len(request.wanted):
        raise OptionError(
            "{part} has those columns in {sheets}; choose one with {sheet}",
            part=part.name,
            sheets=quoted(best),
        )
    return best[0]


def _fill_down(rows: Rows, merged: Sequence[Any]) -> dict[int, set[int]]:
    """A cell that is merged over several rows holds for each, but is stored only in the first.

    Return the rows that were filled in each column.
    """
    filled = defaultdict(set)
    # A row with nothing of its own is only there for looks.
    has_own = (
        [any(str(cell).strip() for cell in row if cell is not None) for row in rows]
        if merged
        else []
    )
    for (first, column), (last, _) in merged:
        for row in range(first + 1, min(last + 1, len(rows))):
            if has_own[row] and column < len(rows[row]):
                rows[row][column] = rows[first][column]
                filled[column].add(row)
    return filled

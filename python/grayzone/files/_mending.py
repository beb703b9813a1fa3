"""Mends the things in a zipped workbook that calamine would get wrong."""

import io
import re
import zipfile
from collections import Counter
from typing import BinaryIO

from grayzone.files._parts import Part

_SMALL_BOX, _LARGEST_BOX = 10_000_000, 200_000_000
"""In cells, of which calamine takes 32 bytes for each, empty or not."""
_XLSX_CELL = re.compile(
    rb'(?s)<(?:\w+:)?c\s(?=[^>]*?\br="([A-Z]+)(\d+)")[^>]*[^/]>.*?</(?:\w+:)?c>'
)
_ODS_ERROR = b' calcext:value-type="error"'
_ODS_CELL = re.compile(rb"<table:table-cell\s[^<]*?>(?=\s*<)")
_ODS_VALUE = re.compile(rb'\soffice:(?:[a-z]+-)?value(?:-type)?="[^"]*"')


def mended(part: Part) -> BinaryIO:
    file = io.BytesIO(part.path.read_bytes())
    if not zipfile.is_zipfile(file):
        return io.BytesIO(file.getvalue())
    with zipfile.ZipFile(file) as book, zipfile.ZipFile(copy := io.BytesIO(), "w") as changed:
        for name in book.namelist():
            content = book.read(name)
            if name == "content.xml":
                content = _with_errors_as_text(content)
            elif name.startswith("xl/worksheets/"):
                content = _without_stray_cells(content, part.name)
            changed.writestr(name, content)
    copy.seek(0)
    return copy


def refuse_merged_rows(part: Part) -> None:
    """calamine does not tell which cells of an .ods file are merged, so they read as empty."""
    with zipfile.ZipFile(part.path) as book:
        if re.search(rb'number-rows-spanned="(?!1")', book.read("content.xml")):
            raise ValueError(
                f"{part.name} has empty cells, which may be merged with those above; unmerge and "
                "fill them, or save it as .xlsx"
            )


def _without_stray_cells(sheet: bytes, source: str) -> bytes:
    """calamine stores a sheet's whole bounding box, which one far cell can make gigabytes.

    A cell is stray if it is alone in its column, or below every row that has several cells.
    """
    in_column, last_row, last_full_row = Counter[bytes](), 0, 0
    for cell in _XLSX_CELL.finditer(sheet):
        in_column[cell[1]] += 1
        if int(cell[2]) == last_row:
            last_full_row = last_row
        last_row = int(cell[2])
    if last_row * max(map(_number_of, in_column), default=0) <= _SMALL_BOX:
        return sheet
    last_column = max((k for k, n in in_column.items() if n > 1), key=_number_of, default=b"A")
    if last_full_row * _number_of(last_column) > _LARGEST_BOX:
        raise ValueError(
            f"{source} has a sheet that spans over {_LARGEST_BOX:,} cells, as far as "
            f"{last_column.decode()}{last_full_row}; clear any stray cells, or save it as CSV"
        )

    def unless_stray(cell: re.Match[bytes]) -> bytes:
        return b"" if in_column[cell[1]] == 1 or int(cell[2]) > last_full_row else cell[0]

    return _XLSX_CELL.sub(unless_stray, sheet)


def _number_of(column: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**k for k, letter in enumerate(reversed(column)))


def _with_errors_as_text(content: bytes) -> bytes:
    """In .ods, a formula's error has the value "" or 0, and only its text says what it is."""

    def as_text(cell: re.Match[bytes]) -> bytes:
        if _ODS_ERROR not in cell[0]:
            return cell[0]
        return _ODS_VALUE.sub(b"", cell[0]).replace(_ODS_ERROR, b' office:value-type="string"')

    return _ODS_CELL.sub(as_text, content) if _ODS_ERROR in content else content

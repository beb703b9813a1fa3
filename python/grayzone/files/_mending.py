"""Mends the two things in a zipped workbook that calamine would get wrong."""

import io
import re
import zipfile
from collections import Counter
from typing import BinaryIO

from grayzone.files._parts import Part

_SMALL_BOX, _LARGEST_BOX = 10_000_000, 200_000_000
"""In cells, of which calamine takes 32 bytes for each, empty or not."""
_XLSX_PLACE = re.compile(rb'<(?:\w+:)?c\s(?=[^>]*?\br="([A-Z]+)(\d+)")[^>]*[^/]>')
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
                content = _without_stray_columns(content, part.name)
            changed.writestr(name, content)
    copy.seek(0)
    return copy


def _without_stray_columns(sheet: bytes, source: str) -> bytes:
    """calamine stores a sheet's whole bounding box, which one far cell can make gigabytes."""
    cells, last_row = Counter[bytes](), 0
    for match in _XLSX_PLACE.finditer(sheet):
        cells[match[1]] += 1
        last_row = int(match[2])
    if last_row * max(map(_number_of, cells), default=0) <= _SMALL_BOX:
        return sheet
    strays = [name for name, count in cells.items() if count <= max(max(cells.values()) / 100, 1)]
    if last_row * max(map(_number_of, cells.keys() - strays), default=0) > _LARGEST_BOX:
        raise ValueError(
            f"{source} has a sheet that spans over {_LARGEST_BOX:,} cells, down to row {last_row}; "
            "clear any stray cells, or save it as CSV"
        )
    in_a_stray = rb'<(?:\w+:)?c\s(?=[^>]*?\br="(?:%b)\d+")[^>]*[^/]>.*?</(?:\w+:)?c>'
    return re.sub(in_a_stray % b"|".join(strays), b"", sheet, flags=re.DOTALL) if strays else sheet


def _number_of(column: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**k for k, letter in enumerate(reversed(column)))


def _with_errors_as_text(content: bytes) -> bytes:
    """In .ods, a formula's error has the value "" or 0, and only its text says what it is."""

    def as_text(cell: re.Match[bytes]) -> bytes:
        if _ODS_ERROR not in cell[0]:
            return cell[0]
        return _ODS_VALUE.sub(b"", cell[0]).replace(_ODS_ERROR, b' office:value-type="string"')

    return _ODS_CELL.sub(as_text, content) if _ODS_ERROR in content else content

"""JSON: an object for each row, in lines or in an array, or pandas' object for each column."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

from grayzone.files._batch import Batch, Column, table_of_cells
from grayzone.files._names import positions_of, quoted
from grayzone.files._nested import refuse_nested
from grayzone.files._parts import Part
from grayzone.files._remarks import Remarks
from grayzone.files._request import Request, as_path
from grayzone.files._text import opened_as_text

_ROWS_IN_A_BATCH = 50_000
_CHARACTERS_AT_A_TIME = 2**22
_SPACE = re.compile(r"\s*")


def read_json(part: Part, request: Request) -> Iterator[Batch]:
    """A key that a row lacks is an empty cell, so it may first appear anywhere."""
    remarks, seen, start = Remarks(), dict[str, None](), 1
    with opened_as_text(part, request.dialect.encoding or "utf-8", remarks) as text:
        rows = (row for value in _values(text.lines(), part.name) for row in _rows(value, request))
        while some := list(islice(rows, _ROWS_IN_A_BATCH)):
            if not all(isinstance(each, dict) for each in some):
                raise ValueError(
                    f"{part.name} has values that are not rows; write each row as a JSON object"
                )
            seen |= dict.fromkeys(key for keys in set(map(tuple, some)) for key in keys)
            columns = {
                name: _column(some, name, list(seen), part)
                for name in request.wanted
                if positions_of(name, list(seen), part.name)
                or not positions_of(name, list(part.partition), part.name)
            }
            cells = ([row.get(key) for row in some] for key in seen)
            copy = table_of_cells(list(seen), cells) if request.copies_rows else None
            yield Batch(part.name, [], columns, range(start, start + len(some)), remarks, copy=copy)
            start, remarks = start + len(some), Remarks()
    request.paths(part, sorted(seen))  # which refuses a name that no row has


def _values(file: TextIO, source: str) -> Iterator[Any]:
    """Each value of the file, whether it has one line or many."""
    decode, text, place, lines_before = json.JSONDecoder().raw_decode, "", 0, 0
    while True:
        try:
            while True:
                space: Any = _SPACE.match(text, place)
                value, place = decode(text, space.end())
                yield value
        except RecursionError:
            raise ValueError(f"{source} is nested too deeply; give each row as an object") from None
        except json.JSONDecodeError as error:
            is_cut_short = not text[error.pos :].strip()
            size = max(_CHARACTERS_AT_A_TIME, len(text) - place)
            if not (is_cut_short and (more := "".join(file.readlines(size)))):
                if not text[place:].strip():
                    return
                line = lines_before + error.lineno
                raise ValueError(
                    f"{source}, line {line} is not JSON ({error.msg}); correct it"
                ) from None
            lines_before += text.count("\n", 0, place)
            text, place = text[place:] + more, 0


def _rows(value: Any, request: Request) -> Sequence[Any]:
    """The rows of an array, or of one of the tables that pandas writes; or the object itself."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if not all(isinstance(each, dict | list) for each in value.values()):
        return [value]
    if type(value.get("columns")) is type(value.get("data")) is list:
        names = list(map(str, value["columns"]))
        return [
            dict(zip(names, row, strict=True))
            if type(row) is list and len(row) == len(names)
            else None
            for row in value["data"]
        ]
    if value.keys() == {"schema", "data"}:
        return list(value["data"])
    if not value.keys() >= set(request.wanted):
        are_rows = all(type(k) is dict and k.keys() >= set(request.wanted) for k in value.values())
        return list(value.values()) if are_rows and value else [value]
    columns = {
        k: each if isinstance(each, dict) else dict(enumerate(each)) for k, each in value.items()
    }
    index = dict.fromkeys(key for each in columns.values() for key in each)
    return [{name: each.get(key) for name, each in columns.items()} for key in index]


def _column(rows: Sequence[dict[str, Any]], name: str, keys: Sequence[str], part: Part) -> Column:
    root, steps = as_path(name, keys, part)
    if len(positions := positions_of(root, keys, part.name)) > 1:
        twins = quoted([keys[k] for k in positions])
        raise ValueError(f"{part.name} has the keys {twins}; give one of them exactly")
    key = keys[positions[0]] if positions else root
    cells = [row.get(key) for row in rows]
    for step in steps:
        cells = [_within(cell, step) for cell in cells]
    if {dict, list} & set(map(type, cells)):
        refuse_nested(name, next(c for c in cells if isinstance(c, dict | list)), part.name)
    return Column.of_cells(cells)


def _within(cell: Any, step: str | int) -> Any:
    if isinstance(step, int):
        return cell[step] if isinstance(cell, list) and step < len(cell) else None
    return cell.get(step) if isinstance(cell, dict) else None

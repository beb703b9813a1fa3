"""The columns of an open file, as numbers or as words."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from grayzone._types import Array
from grayzone.report._cases import Words, words_from

_NUMBER_TYPES = ("INT", "DECIMAL", "DOUBLE", "FLOAT", "BOOLEAN")


@dataclass(frozen=True)
class Sheet:
    database: Any
    path: Path
    positions: dict[str, int]
    first_row: int
    """The number that a spreadsheet would show for the first row of data."""
    delimiter: str
    decimal: str | None

    def blank_rows(self) -> Array:
        return self._fetch("blank")

    def numbers(self, name: str) -> Array:
        """NaN where a cell is not a number. float32 stays so, as its thresholds must."""
        column = f"c{self.positions[name]}"
        kind = str(self.database.sql(f"SELECT {column} FROM cells").types[0])
        if not any(part in kind for part in _NUMBER_TYPES) or "[" in kind:
            column = self._parsed(name, f"CAST({column} AS VARCHAR)")
        target = "FLOAT" if kind == "FLOAT" else "DOUBLE"
        return self._fetch(f"coalesce(CAST({column} AS {target}), 'nan'::{target})")

    def words(self, name: str) -> Words:
        text, kind = f"coalesce(CAST(c{self.positions[name]} AS VARCHAR), '')", "spellings"
        self.database.execute(
            f"CREATE OR REPLACE TYPE {kind} AS ENUM (SELECT DISTINCT {text} FROM cells)"
        )
        (spellings,) = self.database.execute(
            f"SELECT enum_range(NULL::{kind})::VARCHAR[]"
        ).fetchone()
        return words_from(self._fetch(f"enum_code(CAST({text} AS {kind}))"), spellings)

    def describe(self, name: str, index: int) -> str:
        """A cell's place and content, for a message."""
        query = f"SELECT CAST(c{self.positions[name]} AS VARCHAR) FROM cells LIMIT 1 OFFSET ?"
        (text,) = self.database.execute(query, [int(index)]).fetchone()
        content = repr(text[:80]) if text and text.strip() else "an empty cell"
        return f"{self.path}, column {name!r}, row {self.first_row + index}: {content}"

    def _fetch(self, expression: str) -> Array:
        return np.asarray(
            self.database.execute(f"SELECT {expression} AS x FROM cells").fetchnumpy()["x"]
        )

    def _parsed(self, name: str, text: str) -> str:
        """SQL for the numbers in a column of text, under the decimal mark that the column shows."""
        text = f"replace(trim({text}, ' \t\u00a0'), '\u2212', '-')"
        query = f"SELECT bool_or(regexp_matches({text}, '[,\\pZ]')) FROM cells"
        (has_marks,) = self.database.execute(query).fetchone()
        if not (has_marks or self.delimiter == ";" or self.decimal == ","):
            return f"TRY_CAST({text} AS DOUBLE)"
        by_mark = {".": _with_marks(text, ".", ","), ",": _with_marks(text, ",", ".")}
        mark = self.decimal or self._decimal_mark(name, text, by_mark["."], by_mark[","])
        return f"coalesce({by_mark.pop(mark)}, {by_mark.popitem()[1]})"

    def _decimal_mark(self, name: str, text: str, by_point: str, by_comma: str) -> str:
        """The mark matters only in cells such as 1,250, so the other cells decide it."""
        points, commas, is_grouped, has_whole, unclear = self.database.execute(
            f"""SELECT count(*) FILTER (p IS NOT NULL AND c IS NULL),
                count(*) FILTER (c IS NOT NULL AND p IS NULL),
                bool_or(contains(t, if(c IS NULL, ',', '.'))) FILTER ((p IS NULL) <> (c IS NULL)),
                bool_or(p = c),
                [min(t) FILTER (p <> c AND contains(t, ',')),
                    min(t) FILTER (p <> c AND contains(t, '.'))]
            FROM (SELECT {text} AS t, {by_point} AS p, {by_comma} AS c FROM cells)"""
        ).fetchone()
        mark = "," if commas or (not points and self.delimiter == ";") else "."
        is_unsure = (points and commas) or (mark == "," and not commas and has_whole)
        for cell in filter(None, unclear):
            if is_unsure or not (mark in cell or is_grouped):
                raise ValueError(
                    f"{self.path}, column {name!r}: the mark in {cell!r} could be for decimals or "
                    "for thousands; give the decimal mark with --decimal . or --decimal ,"
                )
        return mark


def _with_marks(text: str, decimal: str, thousands: str) -> str:
    marks = rf"[{thousands}\pZ]"
    grouped = rf"[+-]?[1-9]\d{{0,2}}({marks}\d{{3}})+([{decimal}]\d*)?"
    plain = f"""CASE WHEN regexp_full_match({text}, '{grouped}')
        THEN regexp_replace({text}, '{marks}', '', 'g')
        WHEN NOT contains({text}, '{thousands}') THEN {text} END"""
    return f"TRY_CAST(replace({plain}, '{decimal}', '.') AS DOUBLE)"

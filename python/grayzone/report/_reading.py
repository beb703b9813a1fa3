"""Opens CSV, spreadsheet and Parquet files as a DuckDB table named `cells`.

Its columns are c0, c1 and so on, so that no text from a file or a user enters a query.
"""

import csv
import glob
import gzip
import io
import logging
import re
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import duckdb
from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

from grayzone.report._cases import folded, listed
from grayzone.report._sheet import Sheet

_DELIMITERS = ",;\t|"
_ROWS_SEARCHED = 200
_LARGEST_TEXT = 2 * 10**9
_MOST_COLUMNS = 20_000
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # our own errors name a binary file
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


@contextmanager
def open_sheet(
    path: Path, wanted: Sequence[str], tab: str | None, decimal: str | None
) -> Iterator[Sheet]:
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            duckdb.connect(config=_OFFLINE | {"temp_directory": folder}) as database,
        ):
            database.execute("SET enable_progress_bar = false")
            if path.suffix.lower() in (".parquet", ".pq"):
                yield _parquet(database, path, wanted, decimal)
            else:
                is_workbook = path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods")
                text = _workbook_text(path, wanted, tab) if is_workbook else _text(path)
                header = _load_text(database, path, text, wanted, Path(folder, "body.csv"))
                del text
                positions = _positions(path, header.names, wanted)
                yield Sheet(database, path, positions, header.row + 1, header.delimiter, decimal)
    except (duckdb.Error, CalamineError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        reason = str(error).partition("\n\n")[0].partition("Possible")[0]
        reason = " ".join(re.sub(r"(?s)Original Line:.*\n(?=.+)", "", reason).split())  # no data
        raise ValueError(f"cannot read {path} ({reason[:400]}); save it again") from None


def _parquet(database: Any, path: Path, wanted: Sequence[str], decimal: str | None) -> Sheet:
    table = database.read_parquet(glob.escape(str(path.resolve())), hive_partitioning=False)
    positions = _positions(path, table.columns, wanted)
    columns = ", ".join(f"#{k + 1} AS c{k}" for k in set(positions.values()))
    table.select(f"{columns}, false AS blank").create_view("cells")
    return Sheet(database, path, positions, 1, ",", decimal)


def _text(path: Path) -> str:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        content = file.read(_LARGEST_TEXT + 1)
    if len(content) > _LARGEST_TEXT:
        raise ValueError(f"{path} holds over 2 GB of text; save it as Parquet")
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text[:10_000]:
        raise ValueError(
            f"{path} is not text; give a CSV, TSV, .xlsx or .parquet file by that name"
        )
    return text


def _workbook_text(path: Path, wanted: Sequence[str], tab: str | None) -> str:
    with CalamineWorkbook.from_path(path) as workbook:
        names = [name for name in workbook.sheet_names if not tab or folded(name) == folded(tab)]
        if not names:
            raise ValueError(
                f"{path} has no sheet {tab!r}; choose from {listed(workbook.sheet_names)}"
            )
        tabs = {name: workbook.get_sheet_by_name(name).to_python(False) for name in names}
    found = {
        name: _header(_as_csv(rows[:_ROWS_SEARCHED]), wanted).found for name, rows in tabs.items()
    }
    if len(complete := [name for name in names if found[name] == len(wanted)]) > 1:
        raise ValueError(f"{path} has those columns in {listed(complete)}; choose one with --sheet")
    return _as_csv(tabs[max(names, key=found.__getitem__)])


def _as_csv(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell_text, row) for row in rows)
    return text.getvalue()


def _cell_text(cell: Any) -> Any:
    """A number gets a fourth decimal if three could be taken for thousands."""
    if not isinstance(cell, float):
        return cell
    return re.sub(r"^(-?[1-9]\d{0,2}\.\d{3})$", r"\g<1>0", repr(cell).removesuffix(".0"))


@dataclass(frozen=True)
class _Header:
    found: int
    """How many of the wanted columns it has."""
    names: list[str]
    delimiter: str
    row: int
    end: int
    """Where in the text the data starts."""


def _header(text: str, wanted: Sequence[str]) -> _Header:
    """The row and the delimiter that give the most wanted names, which skips any title."""
    candidates = [_Header(0, [], ",", 0, 0)]
    for delimiter in _DELIMITERS:
        head = io.StringIO(text[:2_000_000], newline="")
        records = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):  # the wrong delimiter can leave a quote open
            for row, names in enumerate(islice(records, _ROWS_SEARCHED), start=1):
                present = set(map(folded, names))
                found = sum(folded(name) in present for name in wanted)
                candidates.append(_Header(found, names, delimiter, row, head.tell()))
    return max(
        candidates, key=lambda c: (c.found, sum(bool(re.search(r"[^\W\d]", n)) for n in c.names))
    )


def _load_text(database: Any, path: Path, text: str, wanted: Sequence[str], body: Path) -> _Header:
    header = _header(text, wanted)
    used, width = set(_positions(path, header.names, wanted).values()), len(header.names)
    if width > _MOST_COLUMNS:
        raise ValueError(f"{path} has {width:,} columns; keep at most {_MOST_COLUMNS:,}")
    # DuckDB wants one kind of line end, and would skip empty lines and so lose the row numbers.
    rows = text[header.end :].replace("\r\n", "\n").replace("\r", "\n")
    body.write_text(re.sub(r"(?m)^\n", f"{header.delimiter}\n", rows), "utf-8", newline="")
    if '"' in rows:
        _require_closed_quotes(path, body, header)
    cells = [f"c{k}" for k in range(width + 16)]  # spreadsheets add empty cells on the right
    database.execute(
        f"""CREATE TABLE cells AS SELECT {", ".join(cells[k] for k in used)},
            regexp_full_match(concat({", ".join(cells)}), '[\\s\\pZ]*') AS blank,
            trim(concat({", ".join(cells[width:])})) <> '' AS too_long
        FROM read_csv(?, delim = ?, columns = ?, header = false, auto_detect = false,
            quote = '"', escape = '"', null_padding = true, parallel = false)""",
        [glob.escape(str(body)), header.delimiter, dict.fromkeys(cells, "VARCHAR")],
    )
    (too_long,) = database.execute("SELECT min(rowid) FROM cells WHERE too_long").fetchone()
    if too_long is not None:
        raise ValueError(
            f"{path}, row {header.row + 1 + too_long} has more cells than the header's {width}; "
            f"name every column, and put quotes around cells that hold {header.delimiter!r}"
        )
    return header


def _require_closed_quotes(path: Path, body: Path, header: _Header) -> None:
    """An open quote takes the rest of the file into one cell, which DuckDB drops in silence."""
    row, record = header.row, [""]
    with body.open(encoding="utf-8", newline="") as lines, suppress(csv.Error):
        records = csv.reader(
            chain(lines, ["end"]), delimiter=header.delimiter, skipinitialspace=True
        )
        for record in records:  # noqa: B007, as only the last one matters
            row += 1
    if record != ["end"]:
        raise ValueError(
            f"{path} has a quote that is never closed, near row {row}; close or remove it"
        )


def _positions(path: Path, names: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    positions = {}
    for name in wanted:
        matches = [k for k, other in enumerate(names) if other == name]
        matches = matches or [k for k, other in enumerate(names) if folded(other) == folded(name)]
        if not matches:
            choices = (
                f"choose from {listed(list(filter(None, names)), 60)}" if names else "it is empty"
            )
            raise ValueError(f"{path} has no column {name!r}; {choices}")
        if len(matches) > 1:
            raise ValueError(
                f"{path} has {len(matches)} columns named {name!r}; rename all but one"
            )
        positions[name] = matches[0]
    return positions

"""Matching the names that users type to those in a file, and finding the row that has them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from grayzone.files._remarks import Remark, Remarks

ROWS_SEARCHED = 200
_TOTALS = re.compile(r"((grand )?totals?|sum):?")
_MOST_COLUMNS = 20_000


def folded(text: str, *, match_case: bool = False) -> str:
    """What is left of a name when spaces, letter case and a whole number's ".0" do not count."""
    text = unicodedata.normalize("NFKC", text)
    text = " ".join((text if match_case else text.casefold()).split())
    # Three zeros could be thousands.
    return re.sub(r"^(-?\d+)[.,](0{1,2}|0{4,})$", r"\1", text) if text.endswith("0") else text


def quoted(names: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(repr(name[:80]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


class Header(NamedTuple):
    found: int
    """How many of the wanted columns it has."""
    words: int
    names: list[str]
    row: int
    """Counted from 1."""
    first_alike: int = 0
    """The first row that has as many of the wanted columns."""


def best_header(rows: Iterable[Sequence[Any]], wanted: Collection[str]) -> Header:
    """The row with the most wanted names, and then the most words, which skips any title."""
    candidates = [Header(0, 0, [], 0)]
    for number, row in enumerate(rows, start=1):
        names = ["" if cell is None else str(cell) for cell in row]
        present = set(map(folded, set(names)))
        words = sum(bool(re.search(r"[^\W\d]", name)) for name in filter(None, names))
        found = sum(folded(name) in present for name in wanted)
        candidates.append(Header(found, words, names, number))
    best = max(candidates, key=lambda each: (each.found, each.words))
    return best._replace(first_alike=next(c.row for c in candidates if c.found == best.found))


def note_title(header: Header, source: str, remarks: Remarks) -> None:
    if header.found and header.first_alike < header.row - 1:
        raise second_header(source, header.row)
    if header.row > 1:
        remarks.add(Remark(f"The header is row {header.row}, and the rows above it were left out"))


def second_header(source: str, row: int) -> ValueError:
    return ValueError(
        f"{source}, row {row} is a second header with other columns, as where two tables were "
        "joined; give each table a file of its own"
    )


def is_data(
    cells: Sequence[str],
    row: int,
    header: Header,
    wanted: Collection[str],
    source: str,
    remarks: Remarks,
) -> bool:
    """False for an empty row, and for a repeat of the header."""
    keys, names = ([folded(each) for each in some] for some in (cells, header.names))
    if not all(folded(name) in keys for name in wanted):
        return any(keys)
    if "\0".join(keys).rstrip("\0") != "\0".join(names).rstrip("\0"):
        raise second_header(source, row)
    remarks.add(Remark("Rows that repeat the header were left out"), count=1)
    return False


def is_totals(first_cell: str, earlier: Collection[str], row: int, remarks: Remarks) -> bool:
    """Whether the last row sums the others up. `earlier` has the first cells of those."""
    if not _TOTALS.fullmatch(folded(first_cell)) or first_cell in earlier:
        return False
    remarks.add(Remark(f"Row {row} was left out, as it holds totals"))
    return True


def positions_of(name: str, names: Sequence[str], source: str) -> list[int]:
    """Exact matches count before those that differ in spaces or letter case."""
    if len(names) > _MOST_COLUMNS:
        raise ValueError(f"{source} has {len(names):,} columns; keep at most {_MOST_COLUMNS:,}")
    matches = [k for k, other in enumerate(names) if other == name]
    return matches or [k for k, other in enumerate(names) if folded(other) == folded(name)]

"""Matching the names that users type to those in a file, and finding the row that has them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from grayzone.files._remarks import Remark, Remarks

ROWS_SEARCHED = 200
_TOTALS = re.compile(r"(grand )?totals?:?")
_SUMMARY = re.compile(r"(sum|mean|average|median|(min|max)(imum)?|sd|std|sem|iqr|count)[.:]?")
_NUMBER = re.compile(r"\s*-?[\d.,]*\d\s*")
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
    follows_a_table: bool = False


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
    above = [each for each in candidates[: best.row] if "".join(each.names).strip()]
    return best._replace(follows_a_table=_hold_a_table(above, best))


def _hold_a_table(rows: Sequence[Header], header: Header) -> bool:
    """Whether one has as many wanted names and rows under it, or fewer and rows of numbers."""
    start = next((k for k, row in enumerate(rows) if row.found), len(rows))
    body = rows[start + 1 :]
    are_numbers = len(body) > 1 and all(any(map(_NUMBER.fullmatch, row.names)) for row in body)
    return are_numbers or any(row.found == header.found > 0 for row in rows[:-1])


def note_title(header: Header, source: str, remarks: Remarks) -> None:
    if header.follows_a_table:
        raise second_header(source, header.row)
    if header.row > 1:
        remarks.add(Remark(f"The header is row {header.row}, and the rows above it were left out"))


def without_trailing_empties(cells: Sequence[str]) -> Sequence[str]:
    return cells[: max((k + 1 for k, cell in enumerate(cells) if cell.strip()), default=0)]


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
    if not "".join(cells).strip():
        return False
    keys, names = ([folded(each) for each in some] for some in (cells, header.names))
    found = sum(folded(name) in keys for name in wanted)
    shared = [name for name in set(keys) & set(names) if name and not _NUMBER.fullmatch(name)]
    if found < len(wanted) and not (found and len(shared) > 1):
        return True
    if without_trailing_empties(keys) != without_trailing_empties(names):
        raise second_header(source, row)
    remarks.add(Remark("Rows that repeat the header were left out"), count=1)
    return False


def may_sum_up(first_cell: str) -> bool:
    return any(each.fullmatch(folded(first_cell)) for each in (_TOTALS, _SUMMARY))


def rows_before_totals(
    firsts: Sequence[str], rows: Sequence[int], source: str, remarks: Remarks, *, keeps_rows: bool
) -> int:
    """How many of the rows are cases, given each one's first cell. Max and Sum are names too."""
    count = len(firsts)
    if keeps_rows:
        if count and may_sum_up(firsts[-1]):
            remarks.add(Remark("A last row that may hold totals was taken as a case"), source)
        return count
    while count and may_sum_up(first := firsts[count - 1]) and firsts.index(first) == count - 1:
        count -= 1
        if not _TOTALS.fullmatch(folded(first)):
            raise ValueError(
                f"{source}, row {rows[count]} starts with {first!r}, so it may be a summary of the "
                "other rows; remove it, or if it is a case, move it up"
            )
        remarks.add(Remark(f"Row {rows[count]} was left out, as it holds totals"))
    return count


def positions_of(name: str, names: Sequence[str], source: str) -> list[int]:
    """Exact matches count before those that differ in spaces or letter case."""
    if len(names) > _MOST_COLUMNS:
        raise ValueError(f"{source} has {len(names):,} columns; keep at most {_MOST_COLUMNS:,}")
    matches = [k for k, other in enumerate(names) if other == name]
    return matches or [k for k, other in enumerate(names) if folded(other) == folded(name)]

"""Matching the names that users type to those in a file, and finding the row that has them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from grayzone.files._remarks import Remark, Remarks

ROWS_SEARCHED = 200
REPEATED_HEADER = Remark("Rows that repeat the header were left out")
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


def note_title(header: Header, remarks: Remarks) -> None:
    subject = f"The header is row {header.row}, and the rows above it were left out"
    if 0 < header.first_alike < header.row - 1:  # as where two tables were joined
        advice = (
            f"Row {header.first_alike} has those columns too. If it heads more of the data, give "
            "each table a file of its own."
        )
        remarks.add(Remark(subject, advice, is_warning=True))
    elif header.row > 1:
        remarks.add(Remark(subject))


def position_of(name: str, names: Sequence[str], source: str) -> int | None:
    """An exact match counts before one that differs in spaces or letter case."""
    if len(names) > _MOST_COLUMNS:
        raise ValueError(f"{source} has {len(names):,} columns; keep at most {_MOST_COLUMNS:,}")
    matches = [k for k, other in enumerate(names) if other == name]
    matches = matches or [k for k, other in enumerate(names) if folded(other) == folded(name)]
    if len(matches) > 1:
        raise ValueError(f"{source} has {len(matches)} columns named {name!r}; rename all but one")
    return matches[0] if matches else None

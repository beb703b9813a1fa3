"""What a report is made of. Every output renders these same blocks."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from grayzone.report._charts import Chart

_JOINERS = "\u200c\u200d"
"""Persian and Indic scripts are spelled with these."""


@dataclass(frozen=True)
class Table:
    key: str
    """What its exported files are called. No user's text goes into it."""
    caption: str
    rows: Sequence[Sequence[str]]
    """The first is the header. A row of one cell is a heading within the table."""
    number: str = ""

    @property
    def title(self) -> str:
        return f"Table {self.number}. {self.caption}"

    def widths(self, room: int) -> list[float]:
        """Each column's share of a line of `room` characters. Words stay whole if they can."""
        columns = list(zip(*(row for row in self.rows if row[1:]), strict=True))
        least = [3 + min(max(map(len, ["", *" ".join(each).split()])), 14) for each in columns]
        wanted = [3 + min(max(map(len, each)), 36) for each in columns]
        spare = min(max(room - sum(least), 0) / max(sum(wanted) - sum(least), 1), 1)
        sizes = [low + spare * (high - low) for low, high in zip(least, wanted, strict=True)]
        return [size / max(room, sum(sizes)) for size in sizes]

    @property
    def is_short(self) -> bool:
        """Whether it is to be kept on one page."""
        return len(self.rows) <= 16


@dataclass(frozen=True)
class Picture:
    key: str
    caption: str
    chart: Chart
    number: str = ""

    @property
    def title(self) -> str:
        return f"Figure {self.number}. {self.caption}"


class Alert(str):
    """A paragraph that must not be overlooked."""


class Reference(str):
    """An item of the list of references."""


Block = str | Table | Picture


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]
    is_supplement: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    command: str | None = None

    @property
    def first_of_supplement(self) -> Section | None:
        return next((each for each in self.sections if each.is_supplement), None)

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    def numbered(self) -> "Document":
        """With tables and figures counted, their keys made distinct, and no empty section."""
        numbers, uses = Counter[tuple[type, bool]](), Counter[tuple[type, str]]()

        def numbered(block: Block, is_supplement: bool) -> Block:
            if isinstance(block, str):
                return block
            numbers[series := (type(block), is_supplement)] += 1
            uses[key := (type(block), block.key)] += 1
            suffix, number = f"-{uses[key]}" * (uses[key] > 1), numbers[series]
            return replace(block, key=block.key + suffix, number=f"{'S' * is_supplement}{number}")

        sections = [
            replace(each, blocks=[numbered(b, each.is_supplement) for b in each.blocks if b])
            for each in self.sections
        ]
        return replace(self, sections=[each for each in sections if each.blocks])


def printable(text: str) -> str:
    """With escapes for control characters, which a terminal would obey and XML cannot hold."""

    def is_safe(letter: str) -> bool:
        return letter.isprintable() or letter in _JOINERS or unicodedata.category(letter) == "Zs"

    return "".join(each if is_safe(each) else repr(each)[1:-1] for each in text)


def typeset(text: str) -> str:
    return re.sub(
        r"(?<!\S)([<>])= ", lambda sign: "≤ " if sign[1] == "<" else "≥ ", printable(text)
    )

"""What a report is made of. Every output renders these same blocks."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any


@dataclass(frozen=True)
class Table:
    key: str
    """What its exported files are called. No user's text goes into it."""
    caption: str
    rows: Sequence[Sequence[str]]
    """The first is the header. A row of one cell is a heading within the table."""
    number: int = 0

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
    draw: Callable[[Any], Any] | Mapping[str, bytes]
    """A function of Matplotlib's axes, or what that drew, by the type of file."""
    height: float = 3.5
    number: int = 0

    @property
    def title(self) -> str:
        return f"Figure {self.number}. {self.caption}"


class Alert(str):
    """A paragraph that must not be overlooked."""


Block = str | Table | Picture


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    command: str | None = None

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    def numbered(self) -> "Document":
        """With tables and figures counted, their keys made distinct, and no empty section."""
        numbers, keys = {Table: count(1), Picture: count(1)}, []

        def numbered(block: Block) -> Block:
            if isinstance(block, str):
                return block
            keys.append(key := (type(block), block.key))
            suffix = f"-{keys.count(key)}" * (keys.count(key) > 1)
            return replace(block, key=block.key + suffix, number=next(numbers[type(block)]))

        sections = [replace(s, blocks=[numbered(b) for b in s.blocks if b]) for s in self.sections]
        return replace(self, sections=[each for each in sections if each.blocks])


def printable(text: str) -> str:
    """With escapes for control characters, which a terminal would obey and XML cannot hold."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def typeset(text: str) -> str:
    return re.sub(
        r"(?<!\S)([<>])= ", lambda sign: "≤ " if sign[1] == "<" else "≥ ", printable(text)
    )

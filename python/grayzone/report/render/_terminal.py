"""A document as plain text."""

import textwrap

from grayzone._text import aligned
from grayzone.report._document import Document, Table, printable

_WIDTH = 100


def terminal_text(document: Document) -> str:
    lines = [printable(document.title)]
    for section in document.sections:
        lines += ["", printable(section.title), "-" * min(len(section.title), _WIDTH)]
        for place, block in enumerate(section.blocks):
            if isinstance(block, str):
                lines.append(textwrap.fill(printable(block), _WIDTH))
            elif isinstance(block, Table):
                caption = textwrap.wrap(printable(block.caption), _WIDTH)
                lines += [*[""] * bool(place and caption), *caption, _table_text(block)]
    return "\n".join(lines)


def _table_text(table: Table) -> str:
    """A heading has a line of its own, and so widens no column."""
    rows = [list(map(printable, row)) for row in table.rows]
    indent = "  " if any(len(row) == 1 for row in rows) else ""
    lines = iter(aligned([row for row in rows if row[1:]]).split("\n"))
    return "\n".join(indent + next(lines) if row[1:] else row[0] for row in rows)

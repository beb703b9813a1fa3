"""Each table as CSV and LaTeX, and each figure as PDF and PNG. Users' text stays text in them."""

import csv
import io
import re
from collections.abc import Iterator

from grayzone.report._document import Document, Picture, Table, printable
from grayzone.report.render._latex import latex_table
from grayzone.report.render._numbers import is_our_number, with_minus_signs
from grayzone.report.render._pictures import rendered


def exported(document: Document) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. A name has no number, so that a rerun replaces the file."""
    captions = []
    for block in document.blocks():
        if isinstance(block, Table):
            name = f"table-{block.key}"
            yield f"{name}.csv", _csv(block).encode("utf-8-sig")  # or Excel takes it for ANSI
            yield f"{name}.tex", latex_table(block).encode()
        elif isinstance(block, Picture):
            name = f"figure-{block.key}"
            yield from zip(
                (f"{name}.pdf", f"{name}.png"), rendered(block, "pdf", "png"), strict=True
            )
        else:
            continue
        captions.append(f"{name}: {printable(block.title)}\n")
    yield "captions.txt", "".join(captions).encode()


def _csv(table: Table) -> str:
    """A heading within the table becomes a first column, so that the rows can be filtered."""
    has_headings, heading, text = any(not row[1:] for row in table.rows), "", io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    for row in table.rows:
        if row[1:]:
            writer.writerow(map(_inert, [*[heading] * has_headings, *row]))
        else:
            heading = row[0]
    return text.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, as "-0.1 (-0.2 to 0)" does too."""
    cell = printable(cell)
    if is_our_number(cell):
        return cell if re.fullmatch(r"-\d+\.?\d*", cell) else with_minus_signs(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

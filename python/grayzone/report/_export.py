"""Each table as CSV and LaTeX, and each figure as PDF and PNG. Users' text stays text in them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator

from grayzone.report._blocks import Document, Picture, Table, printable, typeset
from grayzone.report._drawing import rendered

_OUR_NUMBER = re.compile(r"-?(\d[\d.]*(e[+-]\d+)?|inf)%?( \([\w .+-]+\).*)?")
_LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "\u2212": "$-$",
    "µ": r"$\mu$",
}
_GREEK_CAPITALS = [
    "GAMMA",
    "DELTA",
    "THETA",
    "LAMDA",
    "XI",
    "PI",
    "SIGMA",
    "UPSILON",
    "PHI",
    "PSI",
    "OMEGA",
]


def exported(document: Document) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. A name has no number, so that a rerun replaces the file."""
    captions = []
    for block in document.blocks():
        if isinstance(block, Table):
            name = f"table-{block.key}"
            yield f"{name}.csv", _csv(block).encode("utf-8-sig")  # or Excel takes it for ANSI
            yield f"{name}.tex", _latex(block).encode()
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
    if _OUR_NUMBER.fullmatch(cell):
        return cell if re.fullmatch(r"-\d+\.?\d*", cell) else _with_minus_signs(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _with_minus_signs(text: str) -> str:
    return re.sub(r"(?<![^\s(])-(?=\d|inf)", "\u2212", text)


def _latex(table: Table) -> str:
    width = len(table.rows[0])

    def line(cells: list[str] | tuple[str, ...]) -> str:
        if not cells[1:]:
            across = rf"\multicolumn{{{width}}}{{p{{0.95\linewidth}}}}"
            return rf"{across}{{\bfseries {_escaped(cells[0])}}} \\*"
        # The braces keep a [ or a * at the start of a row from joining the \\ before it.
        return " & ".join(f"{{{_escaped(cell)}}}" for cell in cells) + r" \\"

    header, *rows = (line(list(row)) for row in table.rows)
    shares = [(0.99 - 0.012 * width) * each for each in table.widths(85)]
    columns = "".join(
        rf">{{\ragged{'left' if place else 'right'}\arraybackslash}}p{{{share:.3f}\linewidth}}"
        for place, share in enumerate(shares)
    )
    return "\n".join(
        [
            r"% Needs \usepackage{array, booktabs, longtable}",
            r"{\footnotesize\setlength{\tabcolsep}{2pt}",
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{_escaped(table.caption)}}}\label{{tab:{table.key}}} \\",
            rf"\toprule {header} \midrule \endfirsthead",
            rf"\toprule {header} \midrule \endhead",
            *rows,
            r"\bottomrule",
            "\\end{longtable}}\n",
        ]
    )


def _escaped(text: str) -> str:
    text = _with_minus_signs(text) if _OUR_NUMBER.fullmatch(text) else text
    return "".join(_LATEX.get(c) or _greek(c) for c in typeset(text))


def _greek(character: str) -> str:
    """pdfLaTeX has these only as mathematics, and markers' names are full of them."""
    match unicodedata.name(character, "").split():
        case ["GREEK", "SMALL", "LETTER", name] if name != "OMICRON":
            return f"$\\{name.lower().replace('lamda', 'lambda')}$"
        case ["GREEK", "CAPITAL", "LETTER", name] if name in _GREEK_CAPITALS:
            return f"$\\{name.title().replace('Lamda', 'Lambda')}$"
    return character

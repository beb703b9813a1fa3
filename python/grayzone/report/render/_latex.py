"""A table as LaTeX, in which users' text stays text."""

import re
import unicodedata

from pylatexenc import latexencode

from grayzone.report._document import Table, typeset
from grayzone.report.render._numbers import with_minus_signs


def _as_script(command: str) -> latexencode.UnicodeToLatexConversionRule:
    """pylatexenc knows only some of the raised and lowered digits that units have."""
    letters = {"super": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "sub": "₀₁₂₃₄₅₆₇₈₉₊₋"}[command]

    def script(match: re.Match[str]) -> str:
        plain = unicodedata.normalize("NFKC", match[0]).replace("\u2212", "$-$")
        return rf"\text{command}script{{{plain}}}"

    rule = [(re.compile(f"[{letters}]+"), script)]
    return latexencode.UnicodeToLatexConversionRule(latexencode.RULE_REGEX, rule)


_ENCODER = latexencode.UnicodeToLatexEncoder(
    conversion_rules=[_as_script("super"), _as_script("sub"), "defaults"],
    unknown_char_policy="keep",
    unknown_char_warning=False,
)


def latex_table(table: Table) -> str:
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
    caption = _escaped(table.caption)
    is_ascii = all(each.isascii() for each in (caption, header, *rows))
    return "\n".join(
        [
            r"% Needs \usepackage[T1]{fontenc} and \usepackage{array, booktabs, longtable}.",
            *["% It has letters that need XeLaTeX or LuaLaTeX, and a font."] * (not is_ascii),
            r"{\footnotesize\setlength{\tabcolsep}{2pt}",
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{caption}}}\label{{tab:{table.key}}} \\",
            rf"\toprule {header} \midrule \endfirsthead",
            rf"\toprule {header} \midrule \endhead",
            *rows,
            r"\bottomrule",
            "\\end{longtable}}\n",
        ]
    )


def _escaped(text: str) -> str:
    return _ENCODER.unicode_to_latex(typeset(with_minus_signs(text)))

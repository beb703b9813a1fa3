"""Finds a text file's delimiter and header, and whether its rows start with R's row names."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from grayzone._messages import OptionError
from grayzone.files._names import (
    ROWS_SEARCHED,
    Header,
    best_header,
    folded,
    note_title,
    quoted,
    without_trailing_empties,
)
from grayzone.files._remarks import Remark, Remarks
from grayzone.files._request import Request

LONGEST_ROW = 2**24
_DELIMITERS = ",;\t| "
_ROWS_SAMPLED = 10_000
_NAME_OF_AN_ID = re.compile(
    r"^$|id$|^id|\b(no|nr|n)\b|num|index|#|^(row|case|pat|par|per|sub|sam|rec|obs|code|seq|key)"
)


@dataclass(frozen=True)
class Layout:
    header: Header
    header_lines: int
    """Up to the header's end, which is more than its row if a cell there has a line break."""
    delimiter: str
    quotes: str | None
    has_row_names: bool
    width: int
    """The number of cells in most rows, with any row name and any empty ones at the end."""
    is_padded: bool
    """Whether spaces line the columns up, or stand before quotes."""
    has_backslashed_quotes: bool

    @property
    def needed(self) -> int:
        """The number of cells up to the last one that has a name."""
        return self.has_row_names + len(without_trailing_empties(self.header.names))

    def records(self, lines: Iterable[str]) -> Any:
        return _records(lines, self.delimiter, self.quotes, skips_spaces=self.is_padded)


def _records(
    lines: Iterable[str], delimiter: str, quotes: str | None, *, skips_spaces: bool = True
) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    return csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=skips_spaces,
        quoting=csv.QUOTE_NONE if quotes == "none" else csv.QUOTE_MINIMAL,
        escapechar="\\" if quotes == "backslash" else None,
    )


def layout_of(source: str, head: str, request: Request, remarks: Remarks) -> Layout:
    """`head` is the start of the file, in whole lines."""
    quotes = request.dialect.quotes

    def rows(delimiter: str) -> Iterator[list[str]]:
        return _records(io.StringIO(head, newline=""), delimiter, quotes)

    headers = {d: best_header(islice(rows(d), ROWS_SEARCHED), request.wanted) for d in _DELIMITERS}
    # Spaces part the words of a title too, so they count only where nothing else does as well.
    delimiter = max(headers, key=lambda d: (headers[d].found, d != " ", headers[d].words))
    header = headers[delimiter]
    records: Any = rows(delimiter)
    header_lines = max((records.line_num for _ in islice(records, header.row)), default=0)
    body = [row for row in islice(records, _ROWS_SAMPLED) if "".join(row).strip()]
    if not header.names and body:
        raise ValueError(
            f"{source} has no header in its first {ROWS_SEARCHED} rows; start it with a row that "
            f"names the columns, among them {quoted(request.wanted)}"
        )
    note_title(header, source, remarks)
    has_row_names = request.dialect.row_names
    if has_row_names is None:
        is_quoted = bool(body) and f'\n"{body[0][0]}"{delimiter}' in head
        has_row_names = _has_row_names(source, body, header, delimiter, request, is_quoted)
    if has_row_names:
        remarks.add(
            Remark("The header is a cell short, so the first cells were taken as R's row names"),
            source,
        )
    usual = max(Counter(map(len, body)).most_common(1), default=(0, 0))[0]
    width = max(usual, len(header.names) + has_row_names)
    is_padded = delimiter == " " or _has_spaces_before_quotes(head, delimiter)
    return Layout(
        header, header_lines, delimiter, quotes, has_row_names, width, is_padded, '\\"' in head
    )


def _has_spaces_before_quotes(head: str, delimiter: str) -> bool:
    """Those within a quoted cell do not count, as in a sentence that quotes someone."""
    padded, between = re.compile(f'{re.escape(delimiter)}  ?"'), re.escape(delimiter)
    quoted_cell = rf'(?m)(?:^|(?<={between}))"(?:[^"]++|"")*+(?:"|\Z)'
    return bool(padded.search(head) and padded.search(re.sub(quoted_cell, "", head)))


def _has_row_names(
    source: str,
    body: Sequence[list[str]],
    header: Header,
    delimiter: str,
    request: Request,
    is_quoted: bool,
) -> bool:
    """R's write.table gives its row names no header, so that each row has a cell more."""
    names, firsts = list(map(folded, header.names)), [row[0].strip() for row in body]
    is_longer = len(body) > 1 and all(len(row) == len(names) + 1 for row in body)
    if not (is_longer and all(firsts) and len(set(firsts)) == len(firsts)):
        return False
    may_be_ids = _NAME_OF_AN_ID.search(names[0].replace("_", " ")) is not None
    counts_up = firsts == list(map(str, range(1, len(firsts) + 1))) and not may_be_ids
    if any(row[-1].strip() for row in body):
        if is_quoted or counts_up:
            return True
    elif counts_up and delimiter.isspace() and names[-1] not in map(folded, request.wanted):
        return True  # the last column is empty
    elif (
        may_be_ids or not all(map(str.isdecimal, firsts)) or names[0] in map(folded, request.wanted)
    ):
        return False  # a delimiter ends each row
    raise OptionError(
        "{source} has a cell more in each row than in its header; say whether the first cells are "
        "row names, with {has_row_names} or {no_row_names}",
        source=source,
    )

"""The options that settle what is in doubt in a file."""

from dataclasses import dataclass

QUOTES = "double", "backslash", "none"


@dataclass(frozen=True)
class Dialect:
    """As the command's options of the same names. None leaves it to the file."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    quotes: str | None = None
    row_names: bool | None = None
    short_rows: bool = False
    keep_codes: bool = False
    match_case: bool | None = None

"""Tells the cells that are our own numbers from those that are a user's text."""

import re

_OUR_NUMBER = re.compile(r"-?(\d[\d.]*(e[+-]\d+)?|inf)%?( \([\w .+-]+\).*)?")


def is_our_number(cell: str) -> bool:
    return _OUR_NUMBER.fullmatch(cell) is not None


def with_minus_signs(cell: str) -> str:
    return re.sub(r"(?<![^\s(])-(?=\d|inf)", "\u2212", cell) if is_our_number(cell) else cell

"""Warnings that point at the caller's line, errors that name options, and advice on extras."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from string import Formatter
from typing import Any

Terms = Callable[[str], str]
"""From an option's name, such as "test_value", to what the user of one front end types for it."""


def worded(sentence: str, terms: Terms, **facts: Any) -> str:
    """Fill in a sentence's fields. A field that is none of the `facts` is an option's name."""
    fields = {field for _, field, _, _ in Formatter().parse(sentence) if field}
    return sentence.format_map({name: terms(name) for name in fields - facts.keys()} | facts)


class OptionError(ValueError):
    """An error whose remedy is an option, which each front end names in its own way.

    Users' text goes into the facts, and never into the sentence.
    """

    def __init__(self, sentence: str, /, **facts: Any) -> None:
        super().__init__(sentence)
        self.facts = facts

    def worded(self, terms: Terms) -> str:
        return worded(self.args[0], terms, **self.facts)

    def __str__(self) -> str:
        return self.worded("`{}`".format)


def warn(message: str) -> None:
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("grayzone."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, UserWarning, stacklevel=level)


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs {error.name}, which is not installed. "
            f'In a clone of grayzone, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error

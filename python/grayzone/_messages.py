"""Warnings that point at the caller's line, and advice on missing extras."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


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

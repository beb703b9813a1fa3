"""A row of a table of methods: the case that it is for, and the interval that it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from grayzone.inference.intervals._formulas import Limits


@dataclass(frozen=True)
class Row:
    case: str
    kind: Any
    """The class of the fits that the row is for."""
    applies: Callable[[Any], Any]
    name: str
    """What `Estimate.method` says."""
    interval: str
    """Words that can follow the case and "has"."""
    limits: Callable[[Any, float], Limits]
    test: Callable[[Any], float] | None = None
    """The P value of a difference. Without a test, it comes from inverting the interval."""
    note_code: str | None = None
    """Why the interval is withheld, if it is."""
    is_resampled: bool = False
    """Whether the limits are quantiles of the resamples."""


def always(_: Any) -> bool:
    return True

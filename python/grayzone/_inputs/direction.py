"""Which end of a score means positive.

The searches and the statistics take high scores as positive. So where low means positive, scores
and thresholds are *oriented* on the way in, and turned back to the marker's units on the way out.
"""

from typing import Any

import numpy as np


def oriented(values: Any, low_is_positive: bool) -> Any:
    """Floats on the scale where high means positive. Applied again, it gives the marker's units."""
    return 0 - values if low_is_positive else values  # a plain minus would give -0.0


def as_direction(low_is_positive: Any) -> bool:
    if not isinstance(low_is_positive, bool | np.bool_):
        raise ValueError(f"low_is_positive = {low_is_positive!r}; pass True or False")
    return bool(low_is_positive)


def for_two_scores(low_is_positive: Any) -> tuple[Any, Any]:
    """One direction serves both scores, and a pair gives each its own."""
    if isinstance(low_is_positive, list | tuple) and len(low_is_positive) == 2:
        return low_is_positive[0], low_is_positive[1]
    return low_is_positive, low_is_positive

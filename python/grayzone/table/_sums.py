"""Adding many parts as a tree, here or on Dask's workers.

A running total would be copied once for each part. In a tree, a part is copied log(parts) times.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def tree_sum(parts: Iterable[T], add: Callable[[T, T], T]) -> T | None:
    """The sum, or None of no parts. It holds log(parts) sums at a time, and keeps their order.

    The tree depends only on the number of parts, so rounding is the same wherever `add` runs.
    """
    pending: list[T] = []
    for count, part in enumerate(parts, start=1):
        pending.append(part)
        while count % 2 == 0:
            count //= 2
            pending[-2:] = [add(*pending[-2:])]
    while len(pending) > 1:
        pending[-2:] = [add(*pending[-2:])]
    return pending[0] if pending else None

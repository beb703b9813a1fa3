"""Adding many parts without a running total, which would be copied once for each part."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from grayzone.table._contents import Contents, require_finite_sum, sum_of

T = TypeVar("T")
_MOST_WAITING = 1000


def tree_sum(parts: Iterable[T], add: Callable[[T, T], T]) -> T | None:
    """The sum, or None of no parts. It holds log(parts) sums at a time, and keeps their order.

    A part is copied log(parts) times. The tree depends only on the number of parts, so rounding is
    the same wherever `add` runs.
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


@dataclass(frozen=True)
class PendingSum:
    """A total, and the tables that wait to be merged into it.

    They wait until they hold as many scores as the total does. So a long sum copies each score a
    few times, and needs about twice the memory of its result.
    """

    total: Contents
    waiting: tuple[Contents, ...] = ()
    waiting_scores: int = 0
    waiting_weight: float = 0.0

    def plus(self, table: Contents) -> "PendingSum":
        scores = self.waiting_scores + len(table.scores)
        weight = self.waiting_weight + table.total_weight
        require_finite_sum(self.total.total_weight + weight)
        longer = PendingSum(self.total, (*self.waiting, table), scores, weight)
        can_wait = scores < len(self.total.scores) and len(self.waiting) < _MOST_WAITING
        return longer if can_wait and table.grid == self.total.grid else longer.merged()

    def merged(self) -> "PendingSum":
        return PendingSum(sum_of(self.total, *self.waiting)) if self.waiting else self

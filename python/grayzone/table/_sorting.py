"""Sorts the scores of each class with NumPy, whose sort uses vector instructions."""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import NamedTuple

from grayzone import _core
from grayzone._types import Array

_LEAST_PIECE = 2**17
"""Fewer rows than this do not repay a thread."""
_MOST_PIECE = 2**24
"""After Ctrl-C a thread still finishes its step, and halving is quicker than sorting."""


class SortedClasses(NamedTuple):
    scores: Array
    """The negatives' scores, rising, and then the positives', as float32 or float64."""
    negatives: int


def sorted_classes(scores: Array, labels: Array) -> SortedClasses:
    """`scores` are float32 or float64, and `labels` are uint8."""
    apart, negatives = _core.split_classes(scores, labels)
    classes, threads = [apart[:negatives], apart[negatives:]], _core.get_num_threads()
    piece = len(apart) if threads == 1 else len(apart) // (2 * threads)
    piece = min(max(piece, _LEAST_PIECE), _MOST_PIECE)
    if len(apart) <= piece:
        for each in classes:
            each.sort()
    else:
        _sort_on_threads(classes, piece, threads)
    return SortedClasses(apart, negatives)


def _sort_on_threads(arrays: list[Array], piece: int, threads: int) -> None:
    """NumPy releases the GIL, and this thread only waits, so it sees Ctrl-C at once."""
    pool = ThreadPoolExecutor(threads, "grayzone-sort")
    try:
        running = {pool.submit(_sort_or_halve, each, piece) for each in arrays}
        while running:
            done, running = wait(running, timeout=0.05, return_when=FIRST_COMPLETED)
            halves = [half for task in done for half in task.result()]
            running |= {pool.submit(_sort_or_halve, half, piece) for half in halves}
    except RuntimeError:  # Python starts no thread while it exits, or if memory is short
        pool.shutdown(cancel_futures=True)
        for each in arrays:
            each.sort()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _sort_or_halve(values: Array, piece: int) -> list[Array]:
    """Work in place, and return the views that are still to be sorted."""
    if len(values) <= piece:
        values.sort()
        return []
    middle = len(values) // 2
    values.partition(middle)
    return [values[:middle], values[middle:]]

"""The two process-wide settings."""

import os

from grayzone import _core
from grayzone._inputs.scalars import as_count

_MOST_THREADS = 1024
_max_pairs = 200_000_000


def set_num_threads(count: int) -> None:
    """Set how many threads the Rust core uses. Results never depend on it.

    The default is ``GRAYZONE_NUM_THREADS`` at import, or else the cores this process may use.

    Parameters
    ----------
    count : int
        From 1 to 1,024.

    Examples
    --------
    >>> before = gz.get_num_threads()
    >>> gz.set_num_threads(1)
    >>> gz.get_num_threads()
    1
    >>> gz.set_num_threads(before)
    """
    _core.set_num_threads(as_count("count", count, 1, _MOST_THREADS))


def get_num_threads() -> int:
    """Return how many threads the Rust core uses.

    Examples
    --------
    >>> gz.get_num_threads() >= 1
    True
    """
    return _core.get_num_threads()


def set_max_pairs(count: int) -> None:
    """Set the most rows that an all-pairs `IndetSnSpArray` may store when a field is read.

    Parameters
    ----------
    count : int
        The default, 200 million, allows about 20,000 cuts at 1.6 GB a field.

    Examples
    --------
    >>> before = gz.get_max_pairs()
    >>> gz.set_max_pairs(10**9)
    >>> gz.set_max_pairs(before)
    """
    global _max_pairs
    _max_pairs = as_count("count", count, 0, 2**63 - 1)


def get_max_pairs() -> int:
    """Return the limit that `set_max_pairs` sets.

    Examples
    --------
    >>> gz.get_max_pairs()
    200000000
    """
    return _max_pairs


if _wanted := os.environ.get("GRAYZONE_NUM_THREADS", "").strip():
    _count = int(_wanted) if _wanted.isdecimal() else _wanted
    set_num_threads(as_count("GRAYZONE_NUM_THREADS", _count, 1, _MOST_THREADS))

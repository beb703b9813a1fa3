"""What every benchmark shares: the data, the clock and the memory gauge."""

import ctypes
import gc
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[[], Any]


@dataclass
class Contest:
    """Two calls that do the same job, and a check of their answers that raises if they differ."""

    job: str
    ours: Call
    peer_name: str
    peer: Call
    check: Callable[[Any, Any], None]
    peer_share: float = 1.0
    """The part of our job that one call of a slow peer does."""
    threads: int | None = None
    """How many grayzone may use, if not all. The peer must then use no more."""


def scores(rows: int, shift: float = 1.2) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    y_true = (rng.random(rows) < 0.3).astype(np.int64)
    return {"y_true": y_true, "y_score": rng.normal(size=rows) + shift * y_true}


def timed(call: Call) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def best_times(*calls: Call, first: Sequence[float] = ()) -> list[float]:
    """Each call's best of 3 to 500 runs in about 4 seconds. Over 10 seconds, one run must do.

    The calls take turns, so that a slow spell of the machine falls on all alike.
    """
    times = [[seconds] for seconds in first or [timed(call)[0] for call in calls]]

    def wants_more(runs: list[float]) -> bool:
        return runs[0] < 10 and len(runs) < 500 and (len(runs) < 3 or sum(runs) < 4)

    while any(map(wants_more, times)):
        for call, runs in zip(calls, times, strict=True):
            if wants_more(runs):
                runs.append(timed(call)[0])
    return list(map(min, times))


def measured(call: Call) -> tuple[float, float, Any]:
    """Seconds, peak megabytes above those held before, and the answer. Needs Linux and glibc."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the call could reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = _megabytes("VmRSS")
    seconds, answer = timed(call)
    return seconds, _megabytes("VmHWM") - before, answer


def _megabytes(field: str) -> float:
    (kibibytes,) = re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def assert_close(ours: Any, theirs: Any, tolerance: float = 1e-12) -> None:
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=0, atol=tolerance)

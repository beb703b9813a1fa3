"""What every benchmark shares: the data, the clock and the memory gauge."""

import ctypes
import gc
import re
import time
from collections.abc import Callable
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


def scores(rows: int, shift: float = 1.2) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    y_true = (rng.random(rows) < 0.3).astype(np.int64)
    return {"y_true": y_true, "y_score": rng.normal(size=rows) + shift * y_true}


def timed(call: Call) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def best_time(call: Call, first: float = np.inf) -> float:
    """The best of up to 30 runs in about 4 seconds. A run of over 10 seconds is not repeated."""
    times = [timed(call)[0] if first == np.inf else first]
    while times[0] < 10 and len(times) < 30 and (len(times) < 3 or sum(times) < 4):
        times.append(timed(call)[0])
    return min(times)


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

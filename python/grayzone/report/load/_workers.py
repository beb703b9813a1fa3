"""Runs a pass over many parts: on this machine's threads, or on the workers of a Dask scheduler."""

import logging
import pkgutil
import threading
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

import grayzone as gz
from grayzone._messages import needs_extra
from grayzone.files._parts import Part
from grayzone.table._sums import tree_sum

if TYPE_CHECKING:
    from grayzone.report.load._counting import Pass, Totals

_MOST_THREADS = 8
"""Each holds a batch of rows."""
_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class Workers:
    executor: Any = None
    """Any executor can resample, but only Dask's workers read files."""
    shows_progress: bool = False

    def progress(self, what: str, unit: str, total: int | None) -> "tqdm[Any]":
        is_hidden = not self.shows_progress
        return tqdm(desc=what, total=total, unit=unit, disable=is_hidden, leave=False, delay=0.5)

    def run(self, job: "Pass", parts: Sequence[Part], what: str) -> "Totals":
        """Both ways add the parts in one tree, and so give the same bits."""
        is_dask = hasattr(self.executor, "scheduler_info")
        with self.progress(what, " parts", len(parts)) as bar:
            total = (self._on_cluster if is_dask else self._on_threads)(job, parts, bar)
        assert total is not None
        return total

    def _on_threads(self, job: "Pass", parts: Sequence[Part], bar: Any) -> "Totals | None":
        threads, stop = min(gz.get_num_threads(), _MOST_THREADS), threading.Event()

        def in_order() -> Iterator["Totals"]:
            """Only a few parts run ahead of the sum, or their tables would pile up."""
            ahead: deque[Future[Totals]] = deque()
            for number, part in enumerate(parts):
                ahead.append(pool.submit(job.count, part, number, stop))
                while len(ahead) > (threads if number + 1 < len(parts) else 0):
                    yield ahead.popleft().result()
                    bar.update()

        with ThreadPoolExecutor(threads) as pool:
            try:
                if parts[1:]:
                    job = job.after_first_rows(parts[0])
                return tree_sum(in_order(), job.add)
            finally:
                stop.set()

    def _on_cluster(self, job: "Pass", parts: Sequence[Part], bar: Any) -> "Totals":
        from distributed import as_completed

        kind, counting = type(job), as_completed()
        submit = lambda *call: self.executor.submit(*call, pure=False)  # noqa: E731
        shared = submit(_checked, gz.__version__, job, parts[0])

        def counts() -> Iterator[Any]:
            for number, part in enumerate(parts):
                counting.add(future := submit(_count, gz.__version__, shared, part, number))
                yield future

        total: Any = tree_sum(counts(), lambda a, b: submit(kind.add, shared, a, b))
        for future in counting:  # which lets go of each, so that a worker can
            if future.status != "finished":
                future.result()
            bar.update()
        return total.result()


def _checked(version: str, job: "Pass", first: Part) -> "Pass":
    _require_version(version, gz.__version__, "a worker")
    return job.after_first_rows(first)


def _count(version: str, job: "Pass", part: Part, number: int) -> "Totals":
    _require_version(version, gz.__version__, "a worker")  # one may have joined since the start
    return job.count(part, number)


def _require_version(ours: str, theirs: Any, worker: str) -> None:
    if theirs != ours:
        found = f"grayzone {theirs}" if isinstance(theirs, str) else "no grayzone that loads"
        raise ValueError(f"{worker} has {found}; install {ours} on every worker, as it is here")


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A Dask client, or None without an address. What goes wrong with it is told in one line."""
    if address is None:
        yield None
        return
    with needs_extra("dask", "--scheduler"):
        from distributed import Client, KilledWorker
        from distributed.comm.core import CommClosedError
        from distributed.versions import VersionMismatchWarning
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL + 1)
    warnings.filterwarnings("ignore", category=VersionMismatchWarning)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except OSError:
        raise OSError(f"no Dask scheduler answers at {address}; check the address") from None
    try:
        versions = client.run(pkgutil.resolve_name, "grayzone:__version__", on_error="return")
        for worker, version in versions.items():
            if not isinstance(version, OSError):  # that worker is lost, which does no harm
                _require_version(gz.__version__, version, f"the worker at {worker}")
        yield client
    except KilledWorker:
        raise OSError("the workers keep dying on one task; give each more memory") from None
    except Exception as error:
        if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
            raise OSError(
                f"the scheduler at {address} was lost; restart it, and run again"
            ) from None
        raise
    finally:
        client.close()

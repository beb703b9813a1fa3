"""Runs the resamples: on this machine's threads, on an executor, or on a Dask cluster."""

import math
import sys
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from grayzone import _core
from grayzone._inputs.scalars import Rng, as_choice, as_count, as_seed, as_share, key_of_seed
from grayzone.inference._jobs import Answers, Job, OnProgress, Task, joined

METHODS = "auto", "percentile", "basic", "bca"
MOST_RESAMPLES = 10_000_000
_ROWS_DRAWN_IN_A_TASK = 200_000_000  # about a second's work
_FEWEST_TASKS = 32


class Resampling:
    """The checked arguments that all the bootstrap functions take."""

    def __init__(
        self,
        num_bootstrap: int,
        method: str,
        confidence_level: float,
        rng: Rng,
        executor: Any,
        progress: bool,
    ) -> None:
        self.count = as_count("num_bootstrap", num_bootstrap, 2, MOST_RESAMPLES)
        name = method.lower() if isinstance(method, str) else method  # SciPy writes "BCa"
        self.method = as_choice("method", name, METHODS)
        self.level = as_share("confidence_level", confidence_level)
        if not (executor is None or isinstance(executor, Executor) or _is_dask(executor)):
            raise ValueError(
                f"executor = {executor!r}; pass a Dask Client or a concurrent.futures.Executor"
            )
        self.executor, self.progress, self.seed = executor, bool(progress), as_seed(rng)


def resample(jobs: Sequence[Job], resampling: Resampling) -> list[Answers]:
    """Each job's answers. All see the same resamples."""
    if jobs[0].ranking.num_units <= len(jobs[0].ranking.strata):
        raise ValueError(
            "there is nothing to resample; pass two or more rows, or clusters, in some stratum"
        )
    key, total = key_of_seed(resampling.seed), resampling.count
    with _progress_bar(resampling.progress, total * len(jobs)) as report:
        if resampling.executor is None:
            parts = [_run(jobs, Task(key, 0, total, _core.get_num_threads(), report))]
        else:
            parts = _run_in_tasks(jobs, resampling.executor, key, total, report)
    return [joined(list(pieces)) for pieces in zip(*parts, strict=True)]


def _run(jobs: Sequence[Job], task: Task) -> list[Answers]:
    return [job.run(task) for job in jobs]


def _run_in_tasks(
    jobs: Sequence[Job], executor: Any, key: bytes, total: int, report: OnProgress | None
) -> list[list[Answers]]:
    """Each task takes one thread, as the executor decides how many run at once."""
    data, fewest, naming = jobs, _FEWEST_TASKS, {}
    if _is_dask(executor):
        data, naming = _on_cluster(executor, jobs), {"pure": False}
        fewest = max(fewest, 4 * sum(executor.nthreads().values()))
    rows = len(jobs[0].ranking.scores)
    size = min(math.ceil(total / fewest), math.ceil(_ROWS_DRAWN_IN_A_TASK / rows))
    tasks = [Task(key, start, min(start + size, total), 1) for start in range(0, total, size)]
    futures, parts = [], []
    try:
        for task in tasks:
            futures.append(executor.submit(_run, data, task, **naming))
        for task, future in zip(tasks, futures, strict=True):
            parts.append(future.result())
            if report:
                report((task.end - task.start) * len(jobs))
    finally:
        unfinished = futures[len(parts) :]
        if _is_dask(executor):
            executor.cancel(unfinished)
        else:
            for future in unfinished:
                future.cancel()
    return parts


def _is_dask(executor: Any) -> bool:
    return "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client)


def _on_cluster(client: Any, jobs: Sequence[Job]) -> Any:
    """A future that each worker fetches once.

    Scattered data would die with its worker. This is a task, so the scheduler can run it again.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_unwrapped, _Parcel(jobs), key=f"grayzone-rows-{uuid.uuid4().hex}")


@dataclass(frozen=True, eq=False)
class _Parcel:
    """Dask looks inside lists and tuples for its own keys."""

    jobs: Sequence[Job]


def _unwrapped(parcel: _Parcel) -> Sequence[Job]:
    return parcel.jobs


@contextmanager
def _progress_bar(wanted: bool, total: int) -> Iterator[OnProgress | None]:
    if not wanted:
        yield None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=" resamples", leave=False) as bar:
        yield bar.update

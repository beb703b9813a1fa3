"""Runs the resamples: on this machine's threads, on an executor, or on a Dask cluster."""

import math
import sys
import uuid
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from grayzone import _core
from grayzone._inputs.scalars import Rng, as_choice, as_count, as_seed, as_share, key_of_seed
from grayzone.inference.resample._jobs import Answers, Job, OnProgress, Task, joined
from grayzone.inference.sample._sample import Sample

CLASSICAL_METHODS, TEXTBOOK_METHODS = ("percentile", "basic", "bca"), ("wilson", "clopper-pearson")
MOST_RESAMPLES = 10_000_000
_ROWS_DRAWN_IN_A_TASK = 200_000_000  # about a second's work
_FEWEST_TASKS = 32


class Settings:
    """The checked arguments that all the interval functions take."""

    def __init__(
        self,
        num_bootstrap: int,
        method: str,
        confidence_level: float,
        rng: Rng,
        executor: Any,
        progress: bool,
        *,
        methods: Sequence[str] = CLASSICAL_METHODS,
        keeps_distributions: bool = True,
    ) -> None:
        """`methods` are those on offer beside "auto"."""
        self.count = as_count("num_bootstrap", num_bootstrap, 2, MOST_RESAMPLES)
        name = method.lower() if isinstance(method, str) else method  # SciPy writes "BCa"
        self.method = as_choice("method", name, ("auto", *methods))
        self.is_classical = self.method in CLASSICAL_METHODS
        self.is_textbook = self.method in TEXTBOOK_METHODS
        self.keeps_distributions = keeps_distributions
        self.level = as_share("confidence_level", confidence_level)
        if not (executor is None or isinstance(executor, Executor) or _is_dask(executor)):
            raise ValueError(
                f"executor = {executor!r}; pass a Dask Client or a concurrent.futures.Executor"
            )
        self.executor, self.progress, self.seed = executor, bool(progress), as_seed(rng)


class Resamples:
    """A job's resamples, which are drawn when first asked for.

    The seed and the units fix them. So the jobs of two scores of the same rows see the same ones.
    """

    def __init__(self, job: Job, settings: Settings) -> None:
        self._job, self.settings = job, settings

    @property
    def are_drawn(self) -> bool:
        return "answers" in vars(self)

    @cached_property
    def answers(self) -> Answers:
        require_several_units(self._job.sample)
        job, settings = replace(self._job, sample=self._job.sample.for_workers()), self.settings
        key, total = key_of_seed(settings.seed), settings.count
        with _progress_bar(settings.progress, total) as report:
            if settings.executor is None:
                return joined([job.run(Task(key, 0, total, _core.get_num_threads(), report))])
            return joined(_run_in_tasks(job, settings.executor, key, total, report))


def require_several_units(sample: Sample) -> None:
    if sample.num_units <= len(sample.strata):
        unit = "cluster" if sample.is_clustered else "row"
        where = " in each stratum" * sample.is_stratified
        raise ValueError(
            f"there is only one {unit}{where}, so there is nothing to resample; pass two or more"
        )


def _run(job: Job, task: Task) -> Answers:
    return job.run(task)


def _run_in_tasks(
    job: Job, executor: Any, key: bytes, total: int, report: OnProgress | None
) -> list[Answers]:
    """Each task takes one thread, as the executor decides how many run at once."""
    data, fewest, naming = job, _FEWEST_TASKS, {}
    if _is_dask(executor):
        data, naming = _on_cluster(executor, job), {"pure": False}
        fewest = max(fewest, 4 * sum(executor.nthreads().values()))
    rows = len(job.sample.scores)
    size = min(math.ceil(total / fewest), math.ceil(_ROWS_DRAWN_IN_A_TASK / rows))
    tasks = [Task(key, start, min(start + size, total), 1) for start in range(0, total, size)]
    futures, parts = [], []
    try:
        for task in tasks:
            futures.append(executor.submit(_run, data, task, **naming))
        for task, future in zip(tasks, futures, strict=True):
            parts.append(future.result())
            if report:
                report(task.end - task.start)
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


def _on_cluster(client: Any, job: Job) -> Any:
    """A future that each worker fetches once.

    Scattered data would die with its worker. This is a task, so the scheduler can run it again.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_unwrapped, _Parcel(job), key=f"grayzone-rows-{uuid.uuid4().hex}")


@dataclass(frozen=True, eq=False)
class _Parcel:
    """Dask looks inside lists and tuples for its own keys."""

    job: Job


def _unwrapped(parcel: _Parcel) -> Job:
    return parcel.job


@contextmanager
def _progress_bar(wanted: bool, total: int) -> Iterator[OnProgress | None]:
    if not wanted:
        yield None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=" resamples", leave=False) as bar:
        yield bar.update

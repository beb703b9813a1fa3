"""What is computed in each resample. A job is all that a worker needs, so it can be pickled."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.arrays import contiguous
from grayzone._types import Array, Floats, Formula
from grayzone.inference.resample._pathway import Steps, resampled
from grayzone.inference.resample._reweighing import Reweighing
from grayzone.inference.sample._sample import Sample
from grayzone.rules._costs import Costs
from grayzone.rules._rule import Rule, traits_of
from grayzone.rules._select import chosen_by
from grayzone.stats._given import checked
from grayzone.stats._statistic import Statistic, fused_formula, is_built_in

OnProgress = Callable[[int], object]
Answers = dict[str, Floats]
"""Arrays by name, each with a column for each resample."""
_RESAMPLES_IN_A_BATCH = 32
"""Python's work is done in batches, so that the progress bar moves."""


@dataclass(frozen=True)
class Task:
    """Some of the resamples that a key fixes. Rust reads these fields by name."""

    key: bytes
    start: int
    end: int
    most_threads: int
    report: OnProgress | None = None


@dataclass(frozen=True)
class CalibrationJob:
    sample: Sample
    bins: Array

    def run(self, task: Task) -> Answers:
        return _named(
            *_core.resample_calibration(_aligned(self.sample), _realigned(self.bins), task)
        )


@dataclass(frozen=True)
class SelectiveJob:
    sample: Sample
    levels: Floats
    """The distinct losses, rising."""
    level_of_row: Array
    formulas: list[Formula]

    @classmethod
    def of(cls, sample: Sample, losses: Floats, formulas: list[Formula]) -> "SelectiveJob":
        levels = np.unique(losses)
        return cls(sample, levels, levels.searchsorted(losses).astype(np.uint32), formulas)

    def run(self, task: Task) -> Answers:
        sample = _aligned(self.sample)
        levels, of_rows = map(_realigned, (self.levels, self.level_of_row))
        return _named(*_core.resample_selective(sample, levels, of_rows, self.formulas, task))


@dataclass(frozen=True)
class PathwayJob:
    sample: Sample
    steps: Steps
    choice: Band | Rule

    def run(self, task: Task) -> Answers:
        reweighing, found = Reweighing(_aligned(self.sample)), []
        for number in range(task.start, task.end):
            found.append(resampled(reweighing, self.steps, self.choice, task.key, number))
            if task.report:
                task.report(1)
        return {name: np.transpose([each[name] for each in found]) for name in found[0]}


@dataclass(frozen=True)
class BandJob:
    """It gives the answers that rust/core/src/bootstrap/band.rs names, and added statistics."""

    sample: Sample
    choice: Band | Rule | None
    added: Mapping[str, Statistic] = field(default_factory=dict)
    """Each is answered under `value_key`, but for the built-in ones that follow from the cells."""
    points: tuple[Formula, ...] = ()
    """The formulas of a curve. They are the answer "points"."""
    auroc: float = math.nan
    values: Mapping[str, float] = field(default_factory=dict)
    """The added statistics on the rows as they are. Lazy resamples centre their areas on them."""

    def run(self, task: Task) -> Answers:
        sample, bands = _aligned(self.sample), self._bands_for_rust()
        if bands is not None and not self._in_python:
            return self._run_in_rust(sample, bands, task)
        reweighing, batches = Reweighing(sample), []
        for start in range(task.start, task.end, _RESAMPLES_IN_A_BATCH):
            batch = replace(
                task, start=start, end=min(start + _RESAMPLES_IN_A_BATCH, task.end), report=None
            )
            batches.append(self._run_batch(reweighing, batch))
            if task.report:
                task.report(batch.end - start)
        return joined(batches)

    @property
    def _in_python(self) -> dict[str, Statistic]:
        return {name: each for name, each in self.added.items() if not is_built_in(each)}

    def _bands_for_rust(self) -> list[float] | Formula | None:
        if isinstance(self.choice, Rule):
            needs_stakes = self.sample.stakes is not None and isinstance(self.choice, Costs)
            return None if needs_stakes else traits_of(self.choice).search
        return [-math.inf] * 2 if self.choice is None else [self.choice.lower, self.choice.upper]

    def _run_in_rust(self, sample: Sample, bands: Any, task: Task) -> Answers:
        fused = {name: f for name, each in self.added.items() if (f := fused_formula(each))}
        exact = [self.auroc, *map(self.values.__getitem__, fused), *[math.nan] * len(self.points)]
        needs_every_count = sample.is_paired or bool(self._in_python)
        formulas = [*fused.values(), *self.points]
        answers = _named(
            *_core.resample_band(
                sample, bands, formulas, None if needs_every_count else exact, task
            )
        )
        values = answers.pop("statistics")
        answers |= {value_key(name): values[k : k + 1] for k, name in enumerate(fused)}
        return answers | {"points": values[len(fused) :]}

    def _run_batch(self, reweighing: Reweighing, task: Task) -> Answers:
        """A resample is drawn again whenever it is needed, which takes less than keeping it."""
        sample, choice = reweighing.sample, self.choice

        def draws() -> Iterable[Floats]:
            return (_core.times_drawn(sample, task.key, k) for k in range(task.start, task.end))

        for_rust: Any = self._bands_for_rust()
        if for_rust is None and isinstance(choice, Rule):
            chosen = [chosen_by(choice, reweighing.contents(times)) for times in draws()]
            for_rust = np.array([(b.lower, b.upper) if b else (math.nan,) * 2 for b in chosen])
        answers = self._run_in_rust(sample, for_rust, task)
        if not self._in_python:
            return answers
        if not isinstance(choice, Rule):
            return answers | self._values(reweighing, draws(), [choice] * (task.end - task.start))
        bands = [None if np.isnan(pair[0]) else Band(*pair) for pair in answers["thresholds"].T]
        return (
            answers
            | self._values(reweighing, draws(), bands)
            | self._on_original(reweighing, bands)
        )

    def _values(
        self, reweighing: Reweighing, draws: Iterable[Floats], bands: Sequence[Band | None]
    ) -> Answers:
        statistics = self._in_python
        found = {value_key(name): np.full((1, len(bands)), np.nan) for name in statistics}
        for k, (times, band) in enumerate(zip(draws, bands, strict=True)):
            lacks_band = band is None and self.choice is not None
            defined = {
                n: each for n, each in statistics.items() if not (lacks_band and each.uses_band)
            }
            for name, value in reweighing.values(defined, times, band).items():
                found[value_key(name)][0, k] = value
        return found

    def _on_original(self, reweighing: Reweighing, bands: Sequence[Band | None]) -> Answers:
        """What each resample's band gives on the original rows, which shows how tuning flatters."""
        return {
            original_key(name): np.array(
                [
                    [
                        checked(each, each.compute(reweighing.original, b)) if b else np.nan
                        for b in bands
                    ]
                ]
            )
            for name, each in self._in_python.items()
            if each.uses_band
        }


def value_key(name: str) -> str:
    return f"value of {name}"


def original_key(name: str) -> str:
    return f"original value of {name}"


Job = BandJob | CalibrationJob | SelectiveJob | PathwayJob


def joined(parts: list[Answers]) -> Answers:
    """Always in one layout, as that decides the order of NumPy's sums, and so their last bits."""
    arrays = {name: np.concatenate([part[name] for part in parts], axis=1) for name in parts[0]}
    return {name: np.asfortranarray(array) for name, array in arrays.items()}


def _named(values: Floats, parts: list[tuple[str, int]]) -> Answers:
    names, lengths = zip(*parts, strict=True)
    rows = np.split(values.reshape(-1, sum(lengths)).T, np.cumsum(lengths)[:-1])
    return dict(zip(names, rows, strict=True))


def _aligned(sample: Sample) -> Sample:
    """Dask leaves arrays at whatever offset they had in its message."""
    arrays = {k: _realigned(v) for k, v in vars(sample).items() if isinstance(v, np.ndarray)}
    return replace(sample, **arrays)  # type: ignore[arg-type]


def _realigned(array: Array) -> Array:
    return contiguous(array, array.dtype)

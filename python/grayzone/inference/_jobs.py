"""What is computed in each resample. A job is all that a worker needs, so it can be pickled."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.arrays import contiguous
from grayzone._types import Array, Floats, Formula
from grayzone.inference._ranking import Ranking
from grayzone.inference._reweighing import Reweighing
from grayzone.rules._rule import Rule, traits_of
from grayzone.rules._select import chosen_by
from grayzone.stats._statistic import Statistic
from grayzone.table._grid import Grid
from grayzone.table._table import ScoreTable

Report = Callable[[int], object]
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
    report: Report | None = None


@dataclass(frozen=True)
class CalibrationJob:
    ranking: Ranking
    bins: Array

    def run(self, task: Task) -> Answers:
        return _named(
            *_core.resample_calibration(_aligned(self.ranking), _realigned(self.bins), task)
        )


@dataclass(frozen=True)
class BandJob:
    ranking: Ranking
    choice: Band | Rule | None
    formulas: tuple[Formula, ...] = ()
    """The statistics that Rust computes. They are the answer "statistics"."""
    own: tuple[Statistic, ...] = ()
    """The statistics that Python computes: the answer "own". With a rule, "own_on_original" has
    them for the original rows under each resample's band."""
    grid: Grid | None = None

    def run(self, task: Task) -> Answers:
        ranking, bands = _aligned(self.ranking), self._bands_for_rust()
        if bands is not None and not self.own:
            return _named(*_core.resample_band(ranking, bands, list(self.formulas), task))
        reweighing, batches = Reweighing(ranking, self.grid), []
        for start in range(task.start, task.end, _RESAMPLES_IN_A_BATCH):
            end = min(start + _RESAMPLES_IN_A_BATCH, task.end)
            batches.append(
                self._run_batch(reweighing, replace(task, start=start, end=end, report=None))
            )
            if task.report:
                task.report(end - start)
        return joined(batches)

    def _bands_for_rust(self) -> list[float] | Formula | None:
        if isinstance(self.choice, Rule):
            return traits_of(self.choice).search
        return [-math.inf] * 2 if self.choice is None else [self.choice.lower, self.choice.upper]

    def _run_batch(self, reweighing: Reweighing, task: Task) -> Answers:
        """A resample is drawn again whenever it is needed, which takes less than keeping it."""
        ranking, choice = reweighing.ranking, self.choice

        def draws() -> Iterable[Floats]:
            return (_core.times_drawn(ranking, task.key, k) for k in range(task.start, task.end))

        bands: Any = self._bands_for_rust()
        if bands is None and isinstance(choice, Rule):
            chosen = (chosen_by(choice, reweighing.table(times)) for times in draws())
            bands = np.array([(b.lower, b.upper) if b else (math.nan,) * 2 for b in chosen])
        answers = _named(*_core.resample_band(ranking, bands, list(self.formulas), task))
        if not self.own:
            return answers
        if not isinstance(choice, Rule):
            values = [reweighing.values(list(self.own), times, choice) for times in draws()]
            return answers | {"own": np.transpose(values)}
        return answers | self._own_under_rule(reweighing, draws(), answers["thresholds"])

    def _own_under_rule(
        self, reweighing: Reweighing, draws: Iterable[Floats], thresholds: Floats
    ) -> Answers:
        own, on_original = np.full((2, len(self.own), thresholds.shape[1]), np.nan)
        uses_band = np.array([each.uses_band for each in self.own])
        original = (
            ScoreTable(reweighing.table(reweighing.ranking.cases())) if any(uses_band) else None
        )
        for k, times in enumerate(draws):
            band = None if np.isnan(thresholds[0, k]) else Band(*thresholds[:, k])
            defined = np.flatnonzero(~uses_band | (band is not None))
            own[defined, k] = reweighing.values([self.own[j] for j in defined], times, band)
            if original is not None and band is not None:
                for j in np.flatnonzero(uses_band):
                    on_original[j, k] = self.own[j].compute(original, band)
        return {"own": own, "own_on_original": on_original}


Job = BandJob | CalibrationJob


def joined(parts: list[Answers]) -> Answers:
    """Always in one layout, as that decides the order of NumPy's sums, and so their last bits."""
    arrays = {name: np.concatenate([part[name] for part in parts], axis=1) for name in parts[0]}
    return {name: np.asfortranarray(array) for name, array in arrays.items()}


def _named(values: Floats, parts: list[tuple[str, int]]) -> Answers:
    names, lengths = zip(*parts, strict=True)
    rows = np.split(values.reshape(-1, sum(lengths)).T, np.cumsum(lengths)[:-1])
    return dict(zip(names, rows, strict=True))


def _aligned(ranking: Ranking) -> Ranking:
    """Dask leaves arrays at whatever offset they had in its message."""
    arrays = {k: _realigned(v) for k, v in vars(ranking).items() if isinstance(v, np.ndarray)}
    return replace(ranking, **arrays)  # type: ignore[arg-type]


def _realigned(array: Array) -> Array:
    return contiguous(array, array.dtype)

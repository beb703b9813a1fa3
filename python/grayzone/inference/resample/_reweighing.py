"""Runs Python code on the rows when each is taken some number of times."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grayzone._band import Band
from grayzone._types import Array, Floats
from grayzone.inference.sample._sample import Sample
from grayzone.stats._given import Function, checked
from grayzone.stats._statistic import Statistic, is_built_in
from grayzone.table._contents import Contents, Tallies, no_rows
from grayzone.table._table import ScoreTable


@dataclass(frozen=True)
class Reweighing:
    sample: Sample

    def values(
        self, statistics: Mapping[str, Statistic], times: Floats, band: Band | None
    ) -> dict[str, float]:
        """Each statistic, with each row taken that many times."""
        needs_table = not all(isinstance(each, Function) for each in statistics.values())
        table = ScoreTable(self.contents(times) if needs_table else self._no_rows)
        return {
            name: self._of_rows(each, times)
            if isinstance(each, Function)
            else checked(each, each.compute(table, band))
            for name, each in statistics.items()
        }

    @cached_property
    def original(self) -> ScoreTable:
        return ScoreTable(self.contents(self.sample.cases()))

    def contents(self, times: Floats) -> Contents:
        table, sample = self._counted(times), self.sample
        if sample.stakes is None:
            return table
        drawn, (scores, entries) = np.flatnonzero(times), self._entries
        is_kept = np.bincount(entries[drawn] // 2, minlength=len(scores)) > 0
        places = 2 * (np.cumsum(is_kept) - 1)[entries[drawn] // 2] + entries[drawn] % 2
        weights = (times * sample.case_weights())[drawn]
        return table.with_stakes(places, weights, sample.stakes[drawn])

    def _counted(self, times: Floats) -> Contents:
        (scores, entries), weights = self._entries, self.sample.weights

        def summed(values: Floats) -> Array:
            return np.bincount(entries, values, 2 * len(scores)).reshape(-1, 2)

        rows = summed(times)
        drawn = np.flatnonzero(rows[:, 0] + rows[:, 1])
        if weights is None and self.sample.weight_unit == 1:
            return self._no_rows.with_entries(scores[drawn], rows.take(drawn, axis=0))
        weights, largest = self.sample.case_weights(), np.zeros(rows.size)
        np.maximum.at(largest, entries, weights * (times > 0))
        columns = summed(times * weights), rows, summed(times * weights**2), largest.reshape(-1, 2)
        tallies = Tallies(*(column.take(drawn, axis=0) for column in columns))
        return self._no_rows.with_entries(scores[drawn], tallies)

    def _of_rows(self, function: Function, times: Floats) -> float:
        """Many metrics refuse a single class, so a resample that has lost one is undefined."""
        labels, scores, weights = self._rows(times)
        has_lost_a_class = 0 < self.sample.negatives < len(times) and np.all(
            labels[:1] == labels[-1:]
        )
        return (
            np.nan
            if has_lost_a_class or not len(labels)
            else function.of_rows(labels, scores, weights)
        )

    def require_weights_used(self, function: Function) -> None:
        """Where the rows have weights, a function that ignores them gives a wrong figure.

        That shows when repeating some rows changes its value, and weighting them as much does not.
        """
        labels, scores, weights = self._rows(self.sample.cases())
        is_plain = not (np.ptp(weights) or function.prevalence)
        if is_plain or math.isnan(plain := function.of_rows(labels, scores, weights)):
            return
        times = 1 + (scores > np.median(scores)) + (labels == 1) * (np.arange(len(labels)) % 2)
        if not math.isclose(
            function.of_rows(labels, scores, weights * times), plain, rel_tol=1e-12
        ):
            return
        repeated = function.of_rows(*(column.repeat(times) for column in (labels, scores, weights)))
        if not math.isclose(repeated, plain, rel_tol=1e-6):
            raise ValueError(
                f"the statistic {function.name!r} ignores sample_weight, which here carries the "
                "weights, a table's counts or the prevalence; use it as a number of repeats"
            )

    def _rows(self, times: Floats) -> tuple[Array, Array, Floats]:
        """Rows are repeated, and not weighted by their draws, as a function may ignore weights."""
        sample, (labels, scores) = self.sample, self._columns
        if sample.repeats is None:
            rows = np.repeat(np.arange(len(times)), times.astype(np.intp))
            weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
        else:  # a table can stand for more rows than memory holds
            rows = np.flatnonzero(times)
            weights = times[rows] * sample.case_weights()[rows]
        weights *= sample.weight_unit
        return labels[rows], scores[rows], weights

    @cached_property
    def _no_rows(self) -> Contents:
        score_type = np.dtype(f"float{self.sample.score_bits}")
        return replace(no_rows(score_type), unit=self.sample.weight_unit, grid=self.sample.grid)

    @cached_property
    def _columns(self) -> tuple[Array, Array]:
        scores = self.sample.scores.astype(self._no_rows.score_type, copy=False)
        return self.sample.labels, scores

    @cached_property
    def _entries(self) -> tuple[Floats, Array]:
        """The distinct scores, and each row's position in a flattened array of entries."""
        scores = np.unique(self.sample.scores) + 0.0  # adding 0 turns -0.0 into 0.0
        return scores, 2 * scores.searchsorted(self.sample.scores) + self.sample.labels


def values_of(
    statistics: Mapping[str, Statistic], sample: Sample, band: Band | None
) -> dict[str, float]:
    """Each statistic on the rows as they are. A fault in a user's own is explained."""
    if not statistics:
        return {}
    reweighing = Reweighing(sample)
    values: dict[str, float] = {}
    for name, each in statistics.items():
        try:
            values |= reweighing.values({name: each}, sample.cases(), band)
            if isinstance(each, Function):
                reweighing.require_weights_used(each)
        except Exception as error:
            if not is_built_in(each):
                error.add_note(f"This came from statistics[{name!r}]. {_hint(each, band)}".strip())
            raise
    for name, value in values.items():
        least, greatest = statistics[name].bounds
        if max(least - value, value - greatest) > 1e-9 * max(1, abs(value)):
            raise ValueError(
                f"the statistic {statistics[name].label!r} is {value}, outside its bounds "
                f"{(least, greatest)}; correct one of the two"
            )
    return values


def _hint(statistic: Statistic, band: Band | None) -> str:
    if isinstance(statistic, Function):
        return (
            "It is called as f(y_true, y_score, sample_weight=...), with scores. For decisions, "
            "use grayzone.stats.FScore, Mcc or a Statistic of your own."
        )
    return "No band was given." if band is None and statistic.uses_band else ""

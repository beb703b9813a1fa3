"""Cases whose rows are held in memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.arrays import contiguous
from grayzone._inputs.binary import LabelledRows, as_labelled_rows
from grayzone._types import Array
from grayzone.inference.fits._pathway import sample_with_steps
from grayzone.inference.resample import _pathway as calls
from grayzone.inference.sample._from_rows import samples_of_rows
from grayzone.inference.sample._sample import Sample, sum_by
from grayzone.report._results import EMPTY_GROUP, INDETERMINATE, INVALID, UNLABELLED, Zones
from grayzone.report.load._cases import (
    NOT_DONE,
    Cases,
    Unlabelled,
    zones_of,
)
from grayzone.report.study._tests import IndexTest, Marker
from grayzone.table._contents import Contents, tabulate

if TYPE_CHECKING:
    from grayzone.files._words import Words

_CALL_OF_ZONE = np.array(
    [
        calls.CALLED_NEGATIVE,
        calls.CALLED_INDETERMINATE,
        calls.CALLED_POSITIVE,
        *[calls.CALLED_INDETERMINATE] * 2,
    ]
)


@dataclass(frozen=True)
class HeldCases(Cases):
    y_true: Array
    """False where there is no label."""
    scores: Mapping[str, Array]
    """By the name of the column, in the user's units. NaN stands where there is no valid result."""
    weight: Array | None = None
    cluster: Array | None = None
    """Hashes of the ids."""
    by: Mapping[str, "Words"] = field(default_factory=dict)
    split: "Words | None" = None
    is_unlabelled: Array | None = None
    is_invalid: Mapping[str, Array] = field(default_factory=dict)
    """For each column of scores that may have NaN: where the test was done, and failed."""
    count: Array | None = None
    """How many cases each row stands for, until the rows are `repeated` or counted."""
    stratum: Array | None = None
    """Hashes of the names."""
    stake: Array | None = None

    def __getitem__(self, rows: Any) -> "HeldCases":
        return _combined([self], lambda columns: columns[0][rows])

    @staticmethod
    def joined(parts: Sequence["HeldCases"]) -> "HeldCases":
        def join(columns: Sequence[Any]) -> Any:
            is_array = isinstance(columns[0], np.ndarray)
            return np.concatenate(columns) if is_array else columns[0].joined(columns)

        filled = [each for each in parts if len(each.y_true)] or parts[:1]
        return _combined(filled, join) if filled[1:] else filled[0]

    def repeated(self) -> "HeldCases":
        if self.count is None:
            return self
        return replace(self, count=None)[np.arange(len(self.count)).repeat(self.count)]

    def total(self, rows: Any) -> int:
        """The number of cases in the rows that are true."""
        return int(np.count_nonzero(rows) if self.count is None else self.count[rows].sum())

    @property
    def sizes(self) -> tuple[int, int]:
        cases = len(self.y_true) if self.count is None else int(self.count.sum())
        positives = self.total(self.y_true)
        return cases - positives - self.num_unlabelled, positives

    @property
    def num_unlabelled(self) -> int:
        return 0 if self.is_unlabelled is None else self.total(self.is_unlabelled)

    @cached_property
    def cluster_ids(self) -> Array | None:
        if self._cluster_numbers is None:
            return None
        ids = np.empty(self._cluster_numbers.max(initial=-1) + 1, np.uint64)
        ids[self._cluster_numbers] = self.cluster
        return ids

    @cached_property
    def _cluster_numbers(self) -> Array | None:
        """Each row's place in `cluster_ids`. With these, no later step sorts the ids again."""
        if self.cluster is None:
            return None
        return _core.number_ids(contiguous(self.cluster, np.uint64)).astype(np.intp)

    def own(self, *markers: Marker) -> "HeldCases":
        """The rows with a label, and a valid result of each marker."""
        gaps = [np.isnan(self.scores[m.name]) for m in markers if m.name in self.is_invalid]
        gaps += [] if self.is_unlabelled is None else [self.is_unlabelled]
        return self[~np.any(gaps, axis=0)] if any(each.any() for each in gaps) else self

    def has_own(self, markers: Sequence[Marker]) -> bool:
        own = self.own(*markers)
        return bool(len(own.y_true) if own.weight is None else own.weight.any())

    def groups(self, column: str) -> dict[str, Cases]:
        rows = self.by[column].rows_by_key()
        names = self.by[column].vocabulary.names()
        return {name or EMPTY_GROUP: self[rows[key]] for key, name in names.items()}

    def score_type(self, marker: Marker) -> np.dtype[Any]:
        return self.scores[marker.name].dtype

    def rows(self, marker: Marker) -> LabelledRows:
        """All of them, which must have a score."""
        scores = marker.oriented(self.scores[marker.name])
        return as_labelled_rows(self.y_true, scores, self.weight, may_be_empty=True)

    def table(self, marker: Marker) -> Contents:
        return tabulate(self.own(marker).rows(marker))

    def forecasts(self, marker: Marker) -> tuple[dict[str, Any], dict[str, Any]]:
        own = self.own(marker)
        rows = {"y_true": own.y_true, "y_prob": own.scores[marker.name], "weights": own.weight}
        return rows, {"clusters": own._cluster_numbers, "strata": own.stratum}

    def place_of(self, marker: Marker, threshold: float) -> float:
        scores = marker.oriented(self.scores[marker.name])
        return int(np.count_nonzero(np.less(scores, threshold, signature="dd->?")))

    def samples(self, markers: Sequence[Marker]) -> list[Sample]:
        own, are_low = self.own(*markers), [each.low_is_positive for each in markers]
        scores = {f"{each}": own.scores[each.name] for each in markers}
        design = own.weight, own._cluster_numbers, own.stratum
        return samples_of_rows(own.y_true, scores, *design, are_low=are_low, stakes=own.stake)

    def sample_with_steps(self, test: IndexTest) -> tuple[Sample, calls.Steps]:
        marker, labelled = test.marker, self.own()
        done = labelled[labelled._own_zones(marker, None) != NOT_DONE]
        scores = done.scores[marker.name]
        is_invalid = np.isnan(scores)
        rows = replace(done, scores={marker.name: np.where(is_invalid, 0, scores)}).rows(marker)
        steps = calls.Steps(_CALL_OF_ZONE[done._second_zones(test)], is_invalid)
        return sample_with_steps(
            rows, steps, done._cluster_numbers, done.stratum, is_low=marker.low_is_positive
        )

    def final_zones(self, test: IndexTest, band: Band | None) -> Array:
        """For a pathway, the zone of the final call."""
        zones = self._own_zones(test.marker, band)
        if test.then is None:
            return zones
        second = self._second_zones(test)
        is_referred = (zones == INDETERMINATE) | (zones == INVALID)
        return np.where(is_referred, np.where(second < INVALID, second, INDETERMINATE), zones)

    def _own_zones(self, marker: Marker, band: Band | None) -> Array:
        scores = self.scores[marker.name]
        zones = zones_of(marker.oriented(scores), band)
        if marker.name in self.is_invalid:
            zones[np.isnan(scores)] = NOT_DONE
            zones[self.is_invalid[marker.name]] = INVALID
        return zones

    def _second_zones(self, test: IndexTest) -> Array:
        if (second := test.then) is None:
            return np.full(len(self.y_true), NOT_DONE, np.uint8)
        return self._own_zones(second.marker, second.given_band(self.score_type(second.marker)))

    def zones(self, test: IndexTest, band: Band | None) -> Zones:
        labels = self.y_true.astype(np.uint8)
        if self.is_unlabelled is not None:
            labels[self.is_unlabelled] = UNLABELLED
        cells = 5 * labels + self.final_zones(test, band)
        rows = np.bincount(cells, minlength=15)
        weights = rows.astype(np.float64) if self.weight is None else sum_by(cells, self.weight, 15)
        return Zones(rows.reshape(3, 5)[:, :NOT_DONE], weights.reshape(3, 5)[:, :NOT_DONE])

    def as_calls(self, bands: Mapping[IndexTest, Band | None]) -> "HeldCases":
        score_of_zone = np.array([0, 1, 2, 1, np.nan])
        zones = (self.final_zones(test, band) for test, band in bands.items())
        scores = {str(number): score_of_zone[each] for number, each in enumerate(zones)}
        is_invalid = dict.fromkeys(scores, np.zeros(len(self.y_true), bool))
        return replace(self, scores=scores, is_invalid=is_invalid)

    def _lacks_only_label(self, marker: Marker) -> Array:
        assert self.is_unlabelled is not None
        return self.is_unlabelled & (self._own_zones(marker, None) != NOT_DONE)

    def unlabelled(self, test: IndexTest, band: Band | None) -> Unlabelled:
        some = self[self._lacks_only_label(test.marker)]
        weights = np.ones(len(some.y_true)) if some.weight is None else some.weight
        scores = test.marker.oriented(some.scores[test.marker.name])
        return Unlabelled(scores, some.final_zones(test, band), weights)

    def labelled_as(self, marker: Marker, is_positive: Array) -> "HeldCases":
        assert self.is_unlabelled is not None
        y_true, rows = self.y_true.copy(), self._lacks_only_label(marker)
        y_true[rows] = is_positive
        return replace(self, y_true=y_true, is_unlabelled=self.is_unlabelled & ~rows)


def _combined(parts: Sequence[HeldCases], combine: Callable[[Sequence[Any]], Any]) -> HeldCases:
    """Make each column from the list of that column in each part."""

    def column(of_parts: Sequence[Any]) -> Any:
        if isinstance(first := of_parts[0], Mapping):
            return {name: combine([each[name] for each in of_parts]) for name in first}
        return None if first is None else combine(of_parts)

    names = HeldCases.__dataclass_fields__
    return HeldCases(**{name: column([getattr(each, name) for each in parts]) for name in names})

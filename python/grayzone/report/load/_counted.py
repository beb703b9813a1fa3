"""Cases whose rows were counted into tables, and then let go."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone._inputs.binary import as_table_of_counts
from grayzone._messages import OptionError
from grayzone._types import Array, Floats
from grayzone.inference.sample._buckets import Bucketed, samples_of_buckets
from grayzone.inference.sample._from_table import sample_of_table, table_of_calls
from grayzone.inference.sample._sample import Sample, sum_by
from grayzone.report._results import Zones
from grayzone.report.load._cases import Cases, Unlabelled, zones_of
from grayzone.report.study._tests import IndexTest, Marker
from grayzone.table._contents import Contents, Tallies, no_rows, sum_of
from grayzone.table._table import ScoreTable

IDS_KEPT = 4096
"""The lowest hashes are a fair sample of the ids, and the same one from any file."""


@dataclass(frozen=True)
class CountedCases(Cases):
    """Every case has a valid result of every marker."""

    rows: tuple[int, int]
    tables: Mapping[Marker, Contents]
    types: Mapping[str, np.dtype[Any]]
    lowest_ids: Array | None = None
    buckets: Mapping[Marker, Bucketed] = field(default_factory=dict)
    """Of clusters, or for a comparison without clusters, of rows."""
    subgroups: Mapping[str, Mapping[str, "CountedCases"]] = field(default_factory=dict)
    without_labels: Mapping[Marker, Contents] = field(default_factory=dict)
    """These tables have their cases as negatives."""

    @property
    def sizes(self) -> tuple[int, int]:
        return self.rows

    @property
    def num_unlabelled(self) -> int:
        return int(self._without_labels(next(iter(self.tables))).tallies.rows.sum())

    @property
    def cluster_ids(self) -> Array | None:
        return self.lowest_ids

    @property
    def has_all_ids(self) -> bool:
        return self.lowest_ids is None or len(self.lowest_ids) < IDS_KEPT

    def has_own(self, markers: Sequence[Marker]) -> bool:
        return len(self.tables[markers[0]].scores) > 0

    def groups(self, column: str) -> Mapping[str, Cases]:
        return self.subgroups[column]

    def score_type(self, marker: Marker) -> np.dtype[Any]:
        return self.types[marker.name]

    def table(self, marker: Marker) -> Contents:
        return self.tables[marker]

    def forecasts(self, marker: Marker) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"table": ScoreTable(self.tables[marker])}, {}

    def place_of(self, marker: Marker, threshold: float) -> float:
        table, others = self.tables[marker], self._without_labels(marker)
        if table.grid or others.grid:
            return threshold
        return sum(int(each.scores.searchsorted(threshold)) for each in (table, others))

    def samples(self, markers: Sequence[Marker]) -> list[Sample]:
        if self.lowest_ids is not None or markers[1:]:
            return samples_of_buckets([self.buckets[marker] for marker in markers])
        with np.errstate(all="ignore"):
            return [sample_of_table(self.tables[markers[0]])]

    def zones(self, test: IndexTest, band: Band | None) -> Zones:
        def by_zone(table: Contents, label: int) -> list[Floats]:
            zones, tallies = zones_of(table.scores, band), table.tallies
            columns = tallies.rows[:, label], tallies.weights[:, label] * table.unit
            return [sum_by(zones, each, 4) for each in columns]

        table, others = self.tables[test.marker], self._without_labels(test.marker)
        rows, weights = zip(by_zone(table, 0), by_zone(table, 1), by_zone(others, 0), strict=True)
        return Zones(np.array(rows, np.int64), np.array(weights))

    def unlabelled(self, test: IndexTest, band: Band | None) -> Unlabelled:
        table = self._without_labels(test.marker)
        weights = table.weights[:, 0] * table.unit
        return Unlabelled(table.scores, zones_of(table.scores, band), weights)

    def labelled_as(self, marker: Marker, is_positive: Array) -> Cases:
        if self.lowest_ids is not None:
            raise OptionError(
                "a goal must hold whatever the missing labels are, which cannot be shown for this "
                "many rows with {cluster}; fill the labels in, or leave out the goal"
            )
        others = self._without_labels(marker)

        def placed(column: Floats) -> Floats:
            return np.where(is_positive[:, None], column[:, ::-1], column)

        entries = (
            Tallies(*map(placed, others.weighted)) if others.weighted else placed(others.weights)
        )
        # Without a grid of its own, it is put on one that holds the thresholds.
        added = replace(others, grid=None).with_entries(others.scores, entries)
        return replace(self, tables={**self.tables, marker: sum_of(self.tables[marker], added)})

    def _without_labels(self, marker: Marker) -> Contents:
        return self.without_labels.get(marker) or no_rows(self.score_type(marker))


def from_published(counts: Any, marker: Marker) -> CountedCases:
    """The six counts of a paper's table, as the cases of three calls."""
    cells = as_table_of_counts(counts).reshape(2, 3)
    negatives, positives = map(int, cells.sum(axis=1))
    tables, types = {marker: table_of_calls(cells)}, {marker.name: np.dtype(np.float64)}
    return CountedCases((negatives, positives), tables, types)

"""A cohort whose rows were counted into tables, and then let go."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import grayzone as gz
from grayzone._inputs.binary import as_table_of_counts
from grayzone._types import Array
from grayzone.inference.sample._buckets import Bucketed, samples_of_buckets
from grayzone.inference.sample._from_table import sample_of_table, table_of_calls
from grayzone.inference.sample._sample import Sample
from grayzone.report._cohort import Cohort, Marker
from grayzone.table._contents import Contents

IDS_KEPT = 4096
"""The lowest hashes are a fair sample of the ids, and the same one from any file."""


@dataclass(frozen=True)
class Counted(Cohort):
    rows: tuple[int, int]
    tables: Mapping[Marker, Contents]
    types: Mapping[str, np.dtype[Any]]
    has_weights: bool
    lowest_ids: Array | None
    buckets: Mapping[Marker, Bucketed] = field(default_factory=dict)
    """Of clusters, or for a comparison without clusters, of rows."""
    subgroups: Mapping[str, Mapping[str, "Counted"]] = field(default_factory=dict)

    @property
    def sizes(self) -> tuple[int, int]:
        return self.rows

    @property
    def is_weighted(self) -> bool:
        return self.has_weights

    @property
    def cluster_ids(self) -> Array | None:
        return self.lowest_ids

    @property
    def has_all_ids(self) -> bool:
        return self.lowest_ids is None or len(self.lowest_ids) < IDS_KEPT

    @property
    def is_one_unit(self) -> bool:
        marker = next(iter(self.tables))
        if self.is_clustered:
            return len(self.buckets[marker].buckets_in_use) == 1
        return self.table(marker).num_rows == 1

    def groups(self, column: str) -> dict[str, Cohort]:
        return dict(self.subgroups[column])

    def score_type(self, marker: Marker) -> np.dtype[Any]:
        return self.types[marker.name]

    def table(self, marker: Marker) -> gz.ScoreTable:
        return gz.ScoreTable(self.tables[marker])

    def arguments(self, marker: Marker, score_name: str = "y_score") -> dict[str, Any]:
        return {"table": self.table(marker)}

    def place_of(self, marker: Marker, threshold: float) -> float:
        table = self.tables[marker]
        return threshold if table.grid else int(table.scores.searchsorted(threshold))

    def samples(self, markers: Sequence[Marker]) -> list[Sample]:
        if self.is_clustered or markers[1:]:
            return samples_of_buckets([self.buckets[marker] for marker in markers])
        with np.errstate(all="ignore"):
            return [sample_of_table(self.tables[markers[0]])]


def from_published(counts: Any, marker: Marker) -> Counted:
    """The six counts of a paper's table, as the cases of three calls."""
    cells, kind = as_table_of_counts(counts).reshape(2, 3), np.dtype(np.float64)
    table = table_of_calls(cells)
    negatives, positives = map(int, cells.sum(axis=1))
    return Counted((negatives, positives), {marker: table}, {marker.name: kind}, False, None)

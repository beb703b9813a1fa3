"""A cohort whose rows were counted into tables, and then let go."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import grayzone as gz
from grayzone._types import Array
from grayzone.inference._bootstrap import differences_of, intervals_of
from grayzone.inference._buckets import Bucketed, observe_buckets
from grayzone.inference._engine import Resampling
from grayzone.report._cohort import Choice, Cohort, Marker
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
    subgroups: Mapping[str, "Counted"] = field(default_factory=dict)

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

    def groups(self) -> dict[str, Cohort]:
        return dict(self.subgroups)

    def score_type(self, marker: Marker) -> np.dtype[Any]:
        return self.types[marker.name]

    def table(self, marker: Marker) -> gz.ScoreTable:
        return gz.ScoreTable(self.tables[marker])

    def arguments(self, marker: Marker, score_name: str = "y_score") -> dict[str, Any]:
        return {"table": self.table(marker)}

    def place_of(self, marker: Marker, threshold: float) -> float:
        table = self.tables[marker]
        return threshold if table.grid else int(table.scores.searchsorted(threshold))

    def intervals(self, choice: Choice, marker: Marker, **options: Any) -> gz.Evaluation:
        if not self.is_clustered:
            return gz.bootstrap_ci(choice, table=self.table(marker), **options)
        added, prevalence = options.pop("statistics"), options.pop("prevalence", None)
        (observed,) = observe_buckets([self.buckets[marker]])
        return intervals_of(choice, observed, added, prevalence, Resampling(**options))

    def differences(
        self, choices: Sequence[Choice], markers: Sequence[Marker], **options: Any
    ) -> gz.Evaluation:
        (first, second), added = choices, options.pop("statistics")
        observations = observe_buckets([self.buckets[marker] for marker in markers])
        return differences_of(first, second, observations, added, Resampling(**options))

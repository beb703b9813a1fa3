"""A cohort whose rows are held in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

import grayzone as gz
from grayzone import _core
from grayzone._inputs.arrays import contiguous
from grayzone._types import Array
from grayzone.inference.sample._from_rows import samples_of_rows
from grayzone.inference.sample._sample import Sample
from grayzone.report._cohort import Cohort, Marker

if TYPE_CHECKING:
    from grayzone.files._words import Words

EMPTY_GROUP = "(empty)"


@dataclass(frozen=True)
class Cases(Cohort):
    y_true: Array
    scores: Mapping[str, Array]
    """By the name of the column, in the user's units."""
    weight: Array | None = None
    cluster: Array | None = None
    """Hashes of the ids."""
    by: Mapping[str, "Words"] = field(default_factory=dict)
    split: "Words | None" = None

    def __getitem__(self, rows: Any) -> "Cases":
        names = "y_true", "weight", "cluster", "split"
        columns: Any = {k: v[rows] for k in names if (v := getattr(self, k)) is not None}
        for name in ("scores", "by"):
            columns[name] = {column: each[rows] for column, each in getattr(self, name).items()}
        return replace(self, **columns)

    @property
    def sizes(self) -> tuple[int, int]:
        positives = int(np.count_nonzero(self.y_true))
        return len(self.y_true) - positives, positives

    @property
    def is_weighted(self) -> bool:
        return self.weight is not None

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

    @property
    def is_one_unit(self) -> bool:
        units = np.arange(len(self.y_true)) if self.cluster is None else self.cluster
        return bool(np.ptp(units if self.weight is None else units[self.weight > 0]) == 0)

    def groups(self, column: str) -> dict[str, Cohort]:
        rows = self.by[column].rows_by_key()
        return {
            name or EMPTY_GROUP: self[rows[key]]
            for key, name in self.by[column].vocabulary.names().items()
            if self.weight is None or self.weight[rows[key]].any()
        }

    def score_type(self, marker: Marker) -> np.dtype[Any]:
        return self.scores[marker.name].dtype

    def table(self, marker: Marker) -> gz.ScoreTable:
        return gz.ScoreTable.from_rows(**self.arguments(marker))

    def arguments(self, marker: Marker, score_name: str = "y_score") -> dict[str, Any]:
        scores = marker.oriented(self.scores[marker.name])
        return {"y_true": self.y_true, score_name: scores, "weights": self.weight}

    def place_of(self, marker: Marker, threshold: float) -> float:
        scores = marker.oriented(self.scores[marker.name])
        return int(np.count_nonzero(np.less(scores, threshold, signature="dd->?")))

    def samples(self, markers: Sequence[Marker]) -> list[Sample]:
        scores = {f"{each}": self.scores[each.name] for each in markers}
        are_low = [each.low_is_positive for each in markers]
        return samples_of_rows(
            self.y_true, scores, self.weight, self._cluster_numbers, are_low=are_low
        )

    def calibration(self, marker: Marker, **options: Any) -> gz.Evaluation:
        return super().calibration(marker, clusters=self._cluster_numbers, **options)

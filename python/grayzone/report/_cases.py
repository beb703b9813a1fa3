"""A cohort whose rows are held in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

import grayzone as gz
from grayzone._inputs.groups import distinct
from grayzone._types import Array
from grayzone.report._cohort import Choice, Cohort, Marker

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
    by: "Words | None" = None
    split: "Words | None" = None

    def __getitem__(self, rows: Any) -> "Cases":
        names = "y_true", "weight", "cluster", "by", "split"
        columns: Any = {k: v[rows] for k in names if (v := getattr(self, k)) is not None}
        return replace(self, scores={k: v[rows] for k, v in self.scores.items()}, **columns)

    @property
    def sizes(self) -> tuple[int, int]:
        positives = int(np.count_nonzero(self.y_true))
        return len(self.y_true) - positives, positives

    @property
    def is_weighted(self) -> bool:
        return self.weight is not None

    @cached_property
    def cluster_ids(self) -> Array | None:
        return None if self.cluster is None else distinct(self.cluster)

    @property
    def is_one_unit(self) -> bool:
        units = np.arange(len(self.y_true)) if self.cluster is None else self.cluster
        return bool(np.ptp(units if self.weight is None else units[self.weight > 0]) == 0)

    def groups(self) -> dict[str, Cohort]:
        if self.by is None:
            return {}
        rows = self.by.rows_by_key()
        return {
            name or EMPTY_GROUP: self[rows[key]]
            for key, name in self.by.vocabulary.names().items()
            if self.weight is None or self.weight[rows[key]].any()
        }

    def score_type(self, marker: Marker) -> np.dtype[Any]:
        return self.scores[marker.name].dtype

    def table(self, marker: Marker) -> gz.ScoreTable:
        return gz.ScoreTable.from_rows(**self.arguments(marker))

    def arguments(self, marker: Marker, score_name: str = "y_score") -> dict[str, Any]:
        scores = marker.scores(self.scores[marker.name])
        return {"y_true": self.y_true, score_name: scores, "weights": self.weight}

    def place_of(self, marker: Marker, threshold: float) -> float:
        scores = marker.scores(self.scores[marker.name])
        return int(np.count_nonzero(np.less(scores, threshold, signature="dd->?")))

    def intervals(self, choice: Choice, marker: Marker, **options: Any) -> gz.Evaluation:
        return gz.bootstrap_ci(choice, **self.arguments(marker), clusters=self.cluster, **options)

    def differences(
        self, choices: Sequence[Choice], markers: Sequence[Marker], **options: Any
    ) -> gz.Evaluation:
        (first, second), pair = choices, self._paired(*markers)
        return gz.bootstrap_difference(first, second, **pair, clusters=self.cluster, **options)

    def calibration(self, marker: Marker, **options: Any) -> gz.Evaluation:
        return super().calibration(marker, clusters=self.cluster, **options)

    def delong(self, markers: Sequence[Marker], level: float) -> gz.Estimate | None:
        if self.cluster is not None:
            return None
        return gz.delong_test(**self._paired(*markers), confidence_level=level)

    def _paired(self, first: Marker, second: Marker) -> dict[str, Any]:
        return self.arguments(first, "y_score_a") | self.arguments(second, "y_score_b")

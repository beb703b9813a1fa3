"""What an analysis needs of its rows, whether they are held or were counted into tables.

Their scores are oriented, so that high means positive.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import grayzone as gz
from grayzone._inputs.direction import oriented
from grayzone._types import Array
from grayzone.inference.sample._sample import Sample


@dataclass(frozen=True)
class Marker:
    name: str
    low_is_positive: bool = False
    is_baseline: bool = False
    """Whether it is only there to be compared with, and so has no subgroups or requirements."""

    def oriented(self, values: Any) -> Any:
        return oriented(values, self.low_is_positive)


class Cohort(ABC):
    """Rows that are analysed together. Scores and thresholds are oriented."""

    @property
    @abstractmethod
    def sizes(self) -> tuple[int, int]:
        """The numbers of negative and of positive rows."""

    @property
    @abstractmethod
    def is_weighted(self) -> bool: ...

    @property
    @abstractmethod
    def cluster_ids(self) -> Array | None:
        """The hashes of the distinct ids, rising, or of the lowest few. None without clusters."""

    @property
    def has_all_ids(self) -> bool:
        return True

    @property
    def is_clustered(self) -> bool:
        return self.cluster_ids is not None

    @property
    @abstractmethod
    def is_one_unit(self) -> bool:
        """Whether a single row or cluster carries all the weight."""

    @abstractmethod
    def groups(self, column: str) -> dict[str, "Cohort"]:
        """The subgroups that have any weight, by name."""

    @abstractmethod
    def score_type(self, marker: Marker) -> np.dtype[Any]:
        """The type that the column came in."""

    @abstractmethod
    def table(self, marker: Marker) -> gz.ScoreTable: ...

    @abstractmethod
    def arguments(self, marker: Marker, score_name: str = "y_score") -> dict[str, Any]:
        """The rows or the table, as the library takes them, less any clusters."""

    @abstractmethod
    def place_of(self, marker: Marker, threshold: float) -> float:
        """Two thresholds with one place decide every row alike."""

    @abstractmethod
    def samples(self, markers: Sequence[Marker]) -> list[Sample]:
        """Sorted for resampling. Several markers get the same units, and so can be compared."""

    def calibration(self, marker: Marker, **options: Any) -> gz.Evaluation:
        return gz.bootstrap_calibration(**self.arguments(marker, "y_prob"), **options)

"""What an analysis needs of its cases, whether they are held as rows or were counted into tables.

Scores, tables and bands are oriented here, so that high means positive.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from grayzone._band import Band
from grayzone._types import Array, Floats
from grayzone.inference.resample._pathway import Steps
from grayzone.inference.sample._sample import Sample
from grayzone.report._results import ZONES, Zones
from grayzone.report.study._tests import IndexTest, Marker
from grayzone.table._contents import Contents

NOT_DONE = len(ZONES)
"""The zone of a row that has no result at all."""


class Unlabelled(NamedTuple):
    """The cases with a result and no label. Each item is one row, or all that have one score."""

    scores: Array
    zones: Array
    weights: Floats


class Cases(ABC):
    """Cases that are analysed together.

    A marker's own are those with a label and a valid result. Its samples and tables hold no others.
    """

    @property
    @abstractmethod
    def sizes(self) -> tuple[int, int]:
        """The numbers of cases whose label is negative, and positive."""

    @property
    @abstractmethod
    def num_unlabelled(self) -> int: ...

    @property
    @abstractmethod
    def cluster_ids(self) -> Array | None:
        """The hashes of the distinct ids, rising, or of the lowest few. None without clusters."""

    @property
    def has_all_ids(self) -> bool:
        return True

    @abstractmethod
    def has_own(self, markers: Sequence[Marker]) -> bool:
        """Whether some case has weight, a label, and a valid result of each of these markers."""

    @abstractmethod
    def groups(self, column: str) -> Mapping[str, "Cases"]:
        """The subgroups, by name."""

    @abstractmethod
    def score_type(self, marker: Marker) -> np.dtype[Any]:
        """The type that the column came in."""

    @abstractmethod
    def table(self, marker: Marker) -> Contents: ...

    @abstractmethod
    def forecasts(self, marker: Marker) -> tuple[dict[str, Any], dict[str, Any]]:
        """The rows or the table as the calibration functions take them, and their design."""

    @abstractmethod
    def place_of(self, marker: Marker, threshold: float) -> float:
        """Two thresholds with one place decide every row alike."""

    @abstractmethod
    def samples(self, markers: Sequence[Marker]) -> list[Sample]:
        """Of the cases that the markers share. All get the same units, and so can be compared."""

    @abstractmethod
    def zones(self, test: IndexTest, band: Band | None) -> Zones:
        """Without a band, every valid result counts as negative."""

    @abstractmethod
    def unlabelled(self, test: IndexTest, band: Band | None) -> Unlabelled: ...

    @abstractmethod
    def labelled_as(self, marker: Marker, is_positive: Array) -> "Cases":
        """With a label for each item of `unlabelled`."""

    def sample_with_steps(self, test: IndexTest) -> tuple[Sample, Steps]:
        """The marker's own cases and its invalid ones, with any second test's calls."""
        raise NotImplementedError("a study that needs this has its rows held")

    def as_calls(self, bands: Mapping[IndexTest, Band | None]) -> "Cases":
        """With the tests' calls as the scores "0", "1" and so on. Invalid is indeterminate."""
        raise NotImplementedError("a study that needs this has its rows held")

    def sample(self, marker: Marker) -> Sample:
        """Each marker is sorted once, for all its rules and curves."""
        if marker not in self._sorted:
            (self._sorted[marker],) = self.samples([marker])
        return self._sorted[marker]

    @cached_property
    def _sorted(self) -> dict[Marker, Sample]:
        return {}


def zones_of(scores: Array, band: Band | None) -> Array:
    zones = np.zeros(len(scores), np.uint8)
    for threshold in (band.lower, band.upper) if band else ():
        zones += np.greater_equal(scores, threshold, signature="dd->?")
    return zones


@dataclass(frozen=True, eq=False)
class Cohort:
    """Cases under a name, with what became of the rows that are not among them."""

    name: str
    cases: Cases
    left_out: Mapping[tuple[str, str], int] = field(default_factory=dict)
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)

"""`Bands` and its file format."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grayzone._band import (
    Band,
    band_from,
    file_header,
    number_from,
    read_band_file,
    require_band,
    threshold_record,
)
from grayzone._inputs.arrays import as_ordered
from grayzone._writing import Output, json_type, write_whole

_FORMAT = "grayzone.bands"
_BANDS_FILE = json_type("a file of Bands", _FORMAT)
_MOST_CUTS = 1000


@dataclass(frozen=True)
class Bands(Sequence[Band]):
    """A band for each cut of an ordinal grade, all on one score. It is a sequence of `Band`.

    A grade's *level* is the number of cuts that it is above, from 0 to ``len(cuts)``.

    Parameters
    ----------
    bands : sequence of Band
        Each calls a score positive where the grade is above its cut. All have one direction.
    cuts : sequence of float
        Rising.

    Examples
    --------
    >>> bands = gz.Bands([gz.Band(1, 2), gz.Band(3, 4)], cuts=[9, 14])
    >>> bands[1], bands.cuts
    (Band(lower=3.0, upper=4.0), (9.0, 14.0))
    """

    bands: Sequence[Band]
    cuts: Sequence[float]

    def __post_init__(self) -> None:
        object.__setattr__(self, "cuts", as_cuts(self.cuts))
        if not isinstance(self.bands, Sequence) or len(self.bands) != len(self.cuts):
            raise ValueError(f"bands = {self.bands!r}; pass a list with a Band for each cut")
        object.__setattr__(self, "bands", tuple(map(require_band, self.bands)))
        if len({band.low_is_positive for band in self.bands}) > 1:
            raise ValueError(
                f"bands = {self.bands!r} has both directions, but they are for one score; give "
                "all the same low_is_positive"
            )

    def __len__(self) -> int:
        return len(self.bands)

    @overload
    def __getitem__(self, index: int) -> Band: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Band]: ...
    def __getitem__(self, index: int | slice) -> Band | Sequence[Band]:
        return self.bands[index]

    def decide(self, scores: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Give the least and the greatest level that remain possible for each score.

        A positive band rules out the levels up to its cut, and a negative one those above it. If
        that leaves none, the bands contradict each other, and the range takes in both claims.

        Parameters
        ----------
        scores : array_like

        Returns
        -------
        least, greatest : ndarray of int64, in the shape of `scores`

        Examples
        --------
        >>> gz.Bands([gz.Band(1, 2), gz.Band(3, 4)], cuts=[9, 14]).decide([0, 1.5, 2.5, 3.5])
        (array([0, 0, 1, 1]), array([0, 1, 1, 2]))
        """
        decisions = np.array([band.decide(scores) for band in self.bands])
        above = np.arange(1, len(self) + 1).reshape(-1, *[1] * (decisions.ndim - 1))
        at_least = np.where(decisions == 1, above, 0).max(axis=0)
        at_most = np.where(decisions == 0, above - 1, len(self)).min(axis=0)
        return np.minimum(at_least, at_most), np.maximum(at_least, at_most)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the bands and their cuts, as `Band.save` does.

        Examples
        --------
        >>> gz.Bands([gz.Band(1, 2)], cuts=[9]).save("bands.json")
        """
        listed = [
            {"cut": cut} | threshold_record(band)
            for cut, band in zip(self.cuts, self.bands, strict=True)
        ]
        record = file_header(_FORMAT, self[0].low_is_positive) | {"bands": listed}
        write_whole({Path(path): Output(json.dumps(record, indent=2) + "\n", _BANDS_FILE)})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that `save` wrote, as `Band.load` does.

        Examples
        --------
        >>> gz.Bands([gz.Band(1, 2)], cuts=[9]).save("bands.json")
        >>> gz.Bands.load("bands.json")
        Bands(bands=(Band(lower=1.0, upper=2.0),), cuts=(9.0,))
        """

        def parse(record: dict[str, Any]) -> Any:
            listed = record.get("bands")
            if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
                raise ValueError(
                    '"bands" must be a list of objects; give each a cut, lower and upper'
                )
            direction = {"low_is_positive": record.get("low_is_positive", False)}
            bands = [band_from(each | direction) for each in listed]
            return cls(bands, [number_from(each, "cut") for each in listed])

        return read_band_file(path, _FORMAT, parse)


def as_cuts(cuts: Any) -> tuple[float, ...]:
    values = as_ordered("cuts", cuts).astype(np.float64)
    is_list = values.ndim == 1 and 0 < len(values) <= _MOST_CUTS
    if not (is_list and np.isfinite(values).all() and np.all(values[1:] > values[:-1])):
        raise ValueError(
            f"cuts = {values}; pass a list of 1 to {_MOST_CUTS:,} finite, rising grades, "
            "such as [9, 14]"
        )
    return tuple(values.tolist())

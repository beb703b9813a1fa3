"""What the layers of both frameworks take as their bands."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from grayzone._band import UNDECIDED, Band
from grayzone._inputs.outputs import MOST_OUTPUTS
from grayzone._inputs.scalars import as_count

GivenBands = Band | Sequence[Band] | Mapping[str, Band]


def first_bands(bands: Any) -> tuple[list[Band], list[str] | None]:
    """A new layer's bands, and their names if they have any."""
    if isinstance(bands, Integral):
        return [UNDECIDED] * as_count("bands", bands, 1, MOST_OUTPUTS), None
    return _as_list(bands), list(bands) if isinstance(bands, Mapping) else None


def next_bands(bands: Any, size: int, names: Sequence[str] | None) -> list[Band]:
    """Those of an update. Named bands go by name where the layer has names, or else by order."""
    if names and isinstance(bands, Mapping):
        if set(bands) != set(names):
            raise ValueError(f"bands has the outputs {list(bands)}; pass one for each of {names}")
        bands = [bands[name] for name in names]
    if len(listed := _as_list(bands)) != size:
        raise ValueError(f"bands has {len(listed)} and the layer {size}; pass one for each output")
    return listed


def _as_list(bands: Any) -> list[Band]:
    values = list(bands.values()) if isinstance(bands, Mapping) else bands
    listed = list(values) if isinstance(values, Sequence) else [values]
    if not listed or not all(isinstance(band, Band) for band in listed):
        raise ValueError(f"bands = {bands!r}; pass a grayzone.Band, or a list or dict of them")
    return listed

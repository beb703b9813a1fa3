"""From a table to rows that stand for it, so that tables need no intervals of their own."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone._types import Floats
from grayzone.inference.sample._sample import Sample
from grayzone.table._contents import Contents, Tallies, no_rows
from grayzone.table._table import NO_PAIRING, require_hard_labels

BETWEEN_CALLS = Band(0.5, 1.5)
"""The calls negative, indeterminate and positive are read as the scores 0, 1 and 2."""
_WEIGHT_RANGE = 1e-100, 1e100


def sample_of_table(
    table: Contents,
    clusters: Any = None,
    strata: Any = None,
    *,
    is_low: bool = False,
) -> Sample:
    """The table is oriented already."""
    for name, ids in (("clusters", clusters), ("strata", strata)):
        if ids is not None:
            raise ValueError(f"{name} needs rows, as {NO_PAIRING}; pass the rows in place of table")
    require_hard_labels(table)
    return replace(_as_rows(table), table=table, low_is_positive=is_low)


def table_of_calls(cells: Floats) -> Contents:
    """The six cells of a 2x3 table, as cases whose scores `BETWEEN_CALLS` decides in that way."""
    by_call = cells.reshape(2, 3)[:, [0, 2, 1]].T
    made, float64 = np.flatnonzero(by_call.any(axis=1)), np.dtype(np.float64)
    return no_rows(float64).with_entries(made.astype(float64), by_call[made])


def sample_of_counts(cells: Floats) -> Sample:
    """It has no `source`, as its scores stand only for the calls."""
    return replace(_as_rows(table_of_calls(cells)), source=None)


def refuse_table(table: Any) -> None:
    if table is not None:
        raise ValueError(
            f"a paired comparison needs rows, as {NO_PAIRING}; pass the rows in place of table"
        )


def _as_rows(contents: Contents) -> Sample:
    """Each entry becomes a row with repeats, or two such rows if its weights differ."""
    labels, places = np.nonzero(contents.weights.T)
    repeats, unit = contents.weights[places, labels], contents.unit
    weights = heaviest = None
    if contents.weighted:
        tallies = Tallies(*(column[places, labels] for column in contents.weighted))
        if not _WEIGHT_RANGE[0] < (largest := tallies.largest.max()) < _WEIGHT_RANGE[1]:
            raise ValueError(
                f"table has weights as extreme as {largest * unit}, whose squares it cannot hold; "
                "make it from weights that are scaled nearer to 1"
            )
        scale = 2.0 ** (math.frexp(largest)[1] - 1)
        repeats, weights = _two_weights(tallies.times(1 / scale))
        entries, kinds = np.nonzero(repeats * weights)
        labels, places, unit = labels[entries], places[entries], unit * scale
        repeats, weights = repeats[entries, kinds], weights[entries, kinds]
        heaviest = tallies.largest[entries] / scale
        if weights.min() == weights.max():
            unit, weights = unit * weights[0], None
    return Sample(
        scores=contents.scores[places],
        negatives=len(labels) - int(np.count_nonzero(labels)),
        score_bits=8 * contents.score_type.itemsize,
        weights=weights,
        weight_unit=unit,
        units=None,
        strata=np.array([len(labels)], np.uint32),
        repeats=None if repeats.max() == 1 else repeats.astype(np.uint64),
        heaviest=heaviest,
        grid=contents.grid,
        source=contents,
    )


@np.errstate(all="ignore")
def _two_weights(tallies: Tallies) -> tuple[Floats, Floats]:
    """For each entry, the numbers and the weights of light and of heavy rows.

    They have the entry's rows, weight and sum of squares, and the heavy ones weigh about as much
    as its largest. So an entry with no more than two distinct weights is recovered as it was.
    """
    total, rows, squares, largest = tallies
    mean = total / rows
    is_even = largest - mean <= 1e-12 * mean
    variance = np.maximum(squares / rows - mean**2, 0)
    heavy = np.floor(rows * variance / (variance + (largest - mean) ** 2) + 1e-6)
    heavy = np.where(is_even, rows, np.clip(heavy, 1, rows - 1))
    light = rows - heavy
    high = np.where(is_even, largest, mean + np.sqrt(variance * light / heavy))
    high = np.where(np.isclose(high, largest, rtol=1e-9, atol=0), largest, high)
    low = np.where(is_even, 0, np.maximum((total - heavy * high) / light, 1e-16 * high))
    return np.c_[light, heavy], np.c_[low, high]

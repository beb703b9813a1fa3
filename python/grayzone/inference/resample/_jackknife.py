"""Influences for a statistic that has no formula for them, and BCa's acceleration."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from grayzone._types import Array, Floats
from grayzone.inference.sample._sample import Sample

_MOST_GROUPS = 200
"""Fewer units are each a group. With more, the groups give nearly the units' acceleration."""


def group_influences(sample: Sample, value_with: Callable[[Floats], Any]) -> Floats:
    """`value_with` takes how often each row counts, and gives one value or several.

    A group without a value has no influence.
    """
    values = np.array([value_with(times) for times in _without_each_group(sample)])
    values = np.where(np.isfinite(values), values, np.nan)
    return np.nan_to_num(np.nansum(values, axis=0) / np.sum(~np.isnan(values), axis=0) - values)


def groups_in_strata(sample: Sample) -> Array:
    """How many of the groups start in each stratum, for those in which any does."""
    count = min(sample.num_units, _MOST_GROUPS)
    if sample.repeats is not None:
        return np.array([count])
    ends = -(-np.cumsum(sample.strata, dtype=np.int64) * count // sample.num_units)
    sizes = np.diff(ends, prepend=0)
    return sizes[sizes > 0]


def _without_each_group(sample: Sample) -> Iterator[Floats]:
    # Groups are random, as units are in the order of their scores.
    rng, count = np.random.RandomState(0), min(sample.num_units, _MOST_GROUPS)
    if sample.repeats is not None:
        left = sample.repeats.astype(np.int64)
        for group in range(count):
            taken = rng.binomial(left, 1 / (count - group))
            left = left - taken
            yield sample.cases() - taken
        return
    units = sample.num_units
    stratum = np.repeat(np.arange(len(sample.strata)), sample.strata)
    groups = np.empty(units, np.int64)
    groups[np.lexsort((rng.random_sample(units), stratum))] = np.arange(units) * count // units
    of_rows = groups if sample.units is None else groups[sample.units]
    for group in range(count):
        yield (of_rows != group).astype(np.float64)


def acceleration_of(influence: Floats, strata: Array, repeats: Array | None = None) -> float:
    """A sixth of the influences' skewness within strata. With `repeats` there is one stratum."""
    sizes = strata.astype(np.intp)
    if repeats is None:
        means = np.add.reduceat(influence, np.cumsum(sizes) - sizes) / sizes
    else:
        means = np.array([np.average(influence, weights=repeats)])
    centred = influence - np.repeat(means, sizes)
    squares = centred * centred * (1 if repeats is None else repeats)
    skewness = np.sum(squares * centred) / np.sum(squares) ** 1.5
    return float(skewness / 6) if np.isfinite(skewness) else 0.0

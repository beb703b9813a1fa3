"""Influences for a statistic that has no formula for them, by leaving out groups of units."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from grayzone._types import Array, Floats
from grayzone.inference._ranking import Ranking

_MOST_GROUPS = 200
"""Fewer units are each a group. With more, the groups give nearly the units' acceleration."""


def group_influences(ranking: Ranking, value_with: Callable[[Floats], Any]) -> Floats:
    """`value_with` takes how often each row counts, and gives one value or several.

    A group without a value has no influence.
    """
    values = np.array([value_with(times) for times in _without_each_group(ranking)])
    values = np.where(np.isfinite(values), values, np.nan)
    return np.nan_to_num(np.nansum(values, axis=0) / np.sum(~np.isnan(values), axis=0) - values)


def groups_in_strata(ranking: Ranking) -> Array:
    """How many of the groups start in each stratum, for those in which any does."""
    count = min(ranking.num_units, _MOST_GROUPS)
    if ranking.repeats is not None:
        return np.array([count])
    ends = -(-np.cumsum(ranking.strata, dtype=np.int64) * count // ranking.num_units)
    sizes = np.diff(ends, prepend=0)
    return sizes[sizes > 0]


def _without_each_group(ranking: Ranking) -> Iterator[Floats]:
    # Groups are random, as units are in the order of their scores.
    rng, count = np.random.RandomState(0), min(ranking.num_units, _MOST_GROUPS)
    if ranking.repeats is not None:
        left = ranking.repeats.astype(np.int64)
        for group in range(count):
            taken = rng.binomial(left, 1 / (count - group))
            left = left - taken
            yield ranking.cases() - taken
        return
    units = ranking.num_units
    stratum = np.repeat(np.arange(len(ranking.strata)), ranking.strata)
    groups = np.empty(units, np.int64)
    groups[np.lexsort((rng.random_sample(units), stratum))] = np.arange(units) * count // units
    of_rows = groups if ranking.units is None else groups[ranking.units]
    for group in range(count):
        yield (of_rows != group).astype(np.float64)

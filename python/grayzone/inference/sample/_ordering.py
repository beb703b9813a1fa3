"""Puts rows, clusters and strata in an order that depends only on what they hold.

So a seed gives the same result however the rows were shuffled and whatever the ids are called.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._inputs.arrays import contiguous
from grayzone._inputs.binary import LabelledRows, as_whole_multiples
from grayzone._inputs.groups import as_groups
from grayzone._types import Array, Floats
from grayzone.inference.sample._sample import Sample
from grayzone.table._sorting import sorted_classes


def sorted_samples(
    given: Sequence[LabelledRows], clusters: Any = None, strata: Any = None
) -> list[Sample]:
    """A sample for each score, all with the same units. Rows of weight 0 are left out."""
    return _sorted(given, [], clusters, strata, "y_true")[0]


def sorted_samples_with_values(
    given: Sequence[LabelledRows],
    values: Sequence[Floats],
    clusters: Any,
    strata: Any,
    rows_name: str,
) -> list[tuple[Sample, Floats]]:
    """The same where each score's rows carry a value, which comes back in its sample's order."""
    return list(zip(*_sorted(given, values, clusters, strata, rows_name), strict=True))


def _sorted(
    given: Sequence[LabelledRows],
    values: Sequence[Floats],
    clusters: Any,
    strata: Any,
    rows_name: str,
) -> tuple[list[Sample], list[Floats]]:
    first = given[0]
    cluster = None if clusters is None else as_groups("clusters", clusters, first.shape, rows_name)
    stratum = None if strata is None else as_groups("strata", strata, first.shape, rows_name)
    if cluster is not None and stratum is not None:
        _require_nested(cluster, stratum)
    labels, scores = first.labels, [each.own_scores for each in given]
    weights, weight_unit = (None, 1.0) if first.weights is None else _scaled(first.weights)
    if weights is not None and not weights.all():
        kept = np.flatnonzero(weights)
        labels, scores, weights = labels[kept], [each[kept] for each in scores], weights[kept]
        values = [each[kept] for each in values]
        cluster, stratum = (None if ids is None else ids[kept] for ids in (cluster, stratum))
    if weights is not None and weights.min() == weights.max():
        weight_unit, weights = weight_unit * weights[0], None

    sample_of = partial(
        Sample, negatives=len(labels) - int(np.count_nonzero(labels)), weight_unit=weight_unit
    )
    if len(scores) == 1 and not values and all(c is None for c in (weights, cluster, stratum)):
        plain = sample_of(
            scores=contiguous(sorted_classes(scores[0], labels).scores),
            score_bits=8 * first.score_type.itemsize,
            source=first,
            weights=None,
            units=None,
            strata=np.array([len(labels)], np.uint32),
        )
        return [plain], []

    scores = list(map(contiguous, scores))
    prints = _fingerprints([labels, *scores, *values, *([] if weights is None else [weights])])
    if cluster is not None:
        cluster, prints = _renumbered(cluster, prints)
    if stratum is not None:
        stratum, prints = _renumbered(stratum, prints)
    orders = [_core.order_rows(each, labels, prints).astype(np.intp) for each in scores]
    units, sizes = _number_units(orders, cluster, stratum)
    samples = []
    for each, own_scores, order in zip(given, scores, orders, strict=True):
        rising, of_rows = own_scores.take(order), None if units is None else units.take(order)
        if of_rows is not None and np.any(rising[1:] == rising[:-1]):
            of_rows = _rising_among_twins(of_rows, prints.take(order))
        sample = sample_of(
            scores=rising,
            score_bits=8 * each.score_type.itemsize,
            source=each,
            is_paired=len(given) > 1,
            weights=None if weights is None else weights.take(order),
            units=None if of_rows is None else _unless_counting_up(of_rows),
            strata=sizes.astype(np.uint32),
        )
        samples.append(sample)
    return samples, [each.take(order) for each, order in zip(values, orders, strict=False)]


def _scaled(given: Floats) -> tuple[Floats, float]:
    weights = as_whole_multiples(given)
    if not 1 <= weights.max() <= 2**53:
        weights = np.ldexp(weights, 1 - math.frexp(weights.max())[1])
    return weights, float(given.max() / weights.max())


def _require_nested(cluster: Array, stratum: Array) -> None:
    stratum_of_cluster = np.zeros(cluster.max() + 1, stratum.dtype)
    stratum_of_cluster[cluster] = stratum
    if (rows := np.flatnonzero(stratum_of_cluster[cluster] != stratum)).size:
        raise ValueError(
            f"strata[{rows[0]}] differs from that of another row in its cluster; "
            "give all the rows of a cluster one stratum, or leave out strata"
        )


def _number_units(
    orders: list[Array], cluster: Array | None, stratum: Array | None
) -> tuple[Array | None, Array]:
    """Each row's unit, or None if that is its sorted position; and the size of each stratum."""
    rows = len(orders[0])
    if cluster is None and stratum is None and len(orders) == 1:
        return None, np.array([rows])
    units = _positions(orders[0]) if cluster is None else cluster
    if stratum is None:
        return units, np.array([units.max() + 1])
    stratum_of_unit = np.zeros(units.max() + 1, stratum.dtype)
    stratum_of_unit[units] = stratum
    sizes = np.bincount(stratum_of_unit)
    return _positions(np.argsort(stratum_of_unit, kind="stable"))[units], sizes


def _positions(order: Array) -> Array:
    positions = np.empty(len(order), np.uint32)
    positions[order] = np.arange(len(order), dtype=np.uint32)
    return positions


def _rising_among_twins(units: Array, prints: Array) -> Array:
    """Sort the uint32 units within each run of rows that differ in nothing else.

    Such rows come in any order, which would show in the rounding of a resample's sums.
    """
    runs = np.cumsum(np.r_[True, prints[1:] != prints[:-1]], dtype=np.uint64)
    return np.sort(runs << np.uint64(32) | units).astype(np.uint32)  # the cast drops the run


def _unless_counting_up(units: Array) -> Array | None:
    return None if np.array_equal(units, np.arange(len(units), dtype=np.uint32)) else units


def _fingerprints(columns: list[Array]) -> Array:
    prints = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        prints += np.add(column, 0.0, dtype=np.float64).view(np.uint64)
        prints = _core.hash_words(prints)
    return prints


def _renumbered(groups: Array, prints: Array) -> tuple[Array, Array]:
    """Number the groups by their contents, and add those to the prints of their rows."""
    return _core.number_by_contents(contiguous(groups, np.uint32), int(groups.max()) + 1, prints)

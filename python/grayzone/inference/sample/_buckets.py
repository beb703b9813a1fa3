"""Clustered and paired intervals for more rows than memory holds.

Each cluster is hashed into one of `BUCKETS` buckets. They are independent, so resampling them does
what resampling the clusters would. A bucket keeps each class's weight in a few hundred bins of the
score, which is enough for how a figure varies. The figure itself comes from the whole table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from grayzone import _core
from grayzone._inputs.binary import LabelledRows
from grayzone._types import Array, Floats
from grayzone.inference.sample._from_table import sample_of_table
from grayzone.inference.sample._sample import Sample
from grayzone.table._contents import Contents, tabulate

BUCKETS = 1024
"""A standard error from this many is itself uncertain by about 2%."""
BINS, BINS_IN_A_GROUP, BINS_TO_COMPARE = 32, 16, 256
"""For each class. Binning adds noise of its own, which a difference of like scores would show."""
_LADDER = np.unique(np.rint(1.1 ** np.arange(150))).astype(np.int64)
"""How many scores from a tuned threshold the further edges lie."""
_SELDOM_SHARED = BUCKETS // 8
"""While no more buckets are in use, nearly each is one cluster."""


def bin_edges(
    table: Contents, bins: int, thresholds: Sequence[float], tuned: Sequence[float]
) -> Floats:
    """The least score of each bin. Bins are finest in the tails, and about `tuned` thresholds."""
    shares = np.linspace(0, 1, bins + 1)
    for _ in range(2):
        shares = np.sin(np.pi / 2 * shares) ** 2
    cuts = [below.searchsorted(shares * below[-1]) for below in table.sums[0].T]
    is_large_tie = np.any(table.weights > table.totals / (8 * bins), axis=1)
    cuts += [np.flatnonzero(is_large_tie) + side for side in (0, 1)]  # each is a bin of its own
    cuts += [cut + np.r_[-_LADDER, _LADDER] for cut in table.scores.searchsorted(tuned)]
    chosen = table.thresholds().take(np.concatenate(cuts), mode="clip")
    edges = np.unique(np.r_[table.scores[0], chosen, thresholds])
    return edges[np.isfinite(edges)]


def count_in_buckets(rows: LabelledRows, ids: Array, edges: Floats) -> Contents:
    """A table whose "score" numbers a bin and a bucket, so that it adds as any table does.

    `ids` has a uint64 for each row, which only the rows of one cluster share.
    """
    bins = np.maximum(edges.searchsorted(rows.scores, "right") - 1, 0)
    buckets = (_core.hash_words(ids) % np.uint64(BUCKETS)).astype(np.intp)
    places = (bins * BUCKETS + buckets).astype(np.float64)
    return tabulate(replace(rows, own_scores=places, score_type=places.dtype))


@dataclass(frozen=True)
class Bucketed:
    """One score's whole table, and the same rows by `count_in_buckets`."""

    table: Contents
    edges: Floats
    counts: Contents

    @property
    def buckets_in_use(self) -> Array:
        return np.unique(self.counts.scores % BUCKETS)


@dataclass(frozen=True, eq=False, kw_only=True)
class BucketSample(Sample):
    """A row is one class in one bin of one bucket, and a unit is a bucket.

    What describes the cases, and not how they are clustered, comes from the whole table.
    """

    whole: Sample

    def for_workers(self) -> Self:
        return replace(super().for_workers(), whole=self.whole.for_workers())

    @property
    def of_cases(self) -> Sample:
        return self.whole

    @property
    def is_on_grid(self) -> bool:
        return True  # a score is its bin's lower edge, and so is a threshold itself

    @property
    def is_clustered(self) -> bool:
        return True

    @cached_property
    def class_sizes(self) -> list[int]:
        return self.whole.class_sizes

    def kish_size(self, of_units: Floats) -> float:
        """That of the clusters themselves, as if they were known.

        Clusters fall into buckets at random, so the buckets' sum of squares about their mean
        estimates the clusters' sum of squares without bias. Otherwise a billion rows with no error
        would get the interval of a thousand.
        """
        if self.num_units <= _SELDOM_SHARED:
            return super().kish_size(of_units)
        squares = np.pad(of_units, (0, BUCKETS - self.num_units)).var(ddof=1) * BUCKETS
        return float(np.minimum(of_units.sum() ** 2 / squares, self.whole.num_units))

    def squared_deviations(self, deviations: Floats) -> float:
        """A row here is many cases, which each deviate as it does."""
        case_weight = np.average(self.whole.case_weights(), weights=self.whole.row_weights())
        return float(np.sum(deviations**2 * self.case_weights()) * case_weight)


@np.errstate(all="ignore")
def samples_of_buckets(scores: Sequence[Bucketed]) -> list[Sample]:
    """The scores must be of the same rows. All get the same units."""
    in_use = scores[0].buckets_in_use
    return [replace(_sorted(each, in_use), is_paired=len(scores) > 1) for each in scores]


def _sorted(bucketed: Bucketed, in_use: Array) -> BucketSample:
    whole, counts = sample_of_table(bucketed.table), bucketed.counts
    labels, places = np.nonzero(counts.weights.T)
    bins, buckets = np.divmod(counts.scores[places].astype(np.intp), BUCKETS)
    return BucketSample(
        scores=bucketed.edges[bins],
        negatives=len(labels) - int(np.count_nonzero(labels)),
        score_bits=64,
        weights=counts.weights[places, labels] * (counts.unit / whole.weight_unit),
        weight_unit=whole.weight_unit,
        units=in_use.searchsorted(buckets).astype(np.uint32),
        strata=np.array([len(in_use)], np.uint32),
        source=bucketed.table,
        table=bucketed.table,
        whole=whole,
    )

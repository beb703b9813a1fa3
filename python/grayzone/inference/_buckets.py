"""Clustered and paired intervals for more rows than memory holds.

Each cluster is hashed into one of `BUCKETS` buckets. They are independent, so resampling them does
what resampling the clusters would. A bucket keeps each class's weight in a few hundred bins of the
score, which is enough for how a figure varies. The figure itself comes from the whole table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.binary import Sample
from grayzone._types import Array, Floats
from grayzone.inference._cells import Cells
from grayzone.inference._observed import Observed
from grayzone.inference._ranking import Ranking
from grayzone.inference._table_rows import rank_table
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


def count_in_buckets(sample: Sample, ids: Array, edges: Floats) -> Contents:
    """A table whose "score" numbers a bin and a bucket, so that it adds as any table does.

    `ids` has a uint64 for each row, which only the rows of one cluster share.
    """
    bins = np.maximum(edges.searchsorted(sample.scores, "right") - 1, 0)
    buckets = (_core.hash_words(ids) % np.uint64(BUCKETS)).astype(np.intp)
    places = (bins * BUCKETS + buckets).astype(np.float64)
    return tabulate(replace(sample, scores=places, score_type=places.dtype))


@dataclass(frozen=True)
class Bucketed:
    """One score's whole table, and the same rows by `count_in_buckets`."""

    table: Contents
    edges: Floats
    counts: Contents

    @property
    def buckets_in_use(self) -> Array:
        return np.unique(self.counts.scores % BUCKETS)


@dataclass(frozen=True, kw_only=True)
class BucketRanking(Ranking):
    """A row is one class in one bin of one bucket, and a unit is a bucket.

    What describes the cases, and not how they are clustered, comes from the whole table.
    """

    whole: Ranking

    @property
    def of_cases(self) -> Ranking:
        return self.whole

    @property
    def is_coarse(self) -> bool:
        return True  # a score is its bin's lower edge, and so is a threshold itself

    @property
    def is_clustered(self) -> bool:
        return True

    def cases_in_classes(self) -> list[int]:
        return self.whole.cases_in_classes()

    def has_few_scores(self) -> bool:
        return self.whole.has_few_scores()

    def placements(self) -> tuple[float, Floats]:
        return self.whole.placements()[0], super().placements()[1]

    def cells(self, band: Band) -> Cells:
        of_units = self._cells_by(self.units, self.num_units, self.cell_of_row(band))
        products = self._products_of_clusters(of_units)
        return replace(self.whole.cells(band), products=products, are_clustered=True)

    def squared_sizes(self) -> float:
        sizes = self.by_unit(np.ones(len(self.scores)))
        return float(self._products_of_clusters(sizes[:, None])[0, 0])

    def _products_of_clusters(self, of_buckets: Floats) -> Floats:
        """Sums of products over the clusters, as if those were known.

        Clusters fall into buckets at random, so the buckets' sums of products about their mean
        estimate them without bias. Otherwise "auto" would allow for an unseen cluster as large as
        a bucket, and a billion rows would give the intervals of a few million.
        """
        if self.num_units <= _SELDOM_SHARED:
            return of_buckets.T @ of_buckets
        with_empty = np.pad(of_buckets, [(0, BUCKETS - self.num_units), (0, 0)])
        centred = with_empty - with_empty.mean(axis=0)
        return np.einsum("ui,uj->ij", centred, centred) * BUCKETS / (BUCKETS - 1)


@np.errstate(all="ignore")
def observe_buckets(scores: Sequence[Bucketed]) -> list[Observed]:
    """The scores must be of the same rows. All get the same units."""
    in_use = scores[0].buckets_in_use
    return [Observed(_ranked(each, in_use), each.table, each.table) for each in scores]


def _ranked(bucketed: Bucketed, in_use: Array) -> BucketRanking:
    whole, counts = rank_table(bucketed.table), bucketed.counts
    labels, places = np.nonzero(counts.weights.T)
    bins, buckets = np.divmod(counts.scores[places].astype(np.intp), BUCKETS)
    return BucketRanking(
        scores=bucketed.edges[bins],
        negatives=len(labels) - int(np.count_nonzero(labels)),
        score_bits=64,
        weights=counts.weights[places, labels] * (counts.unit / whole.weight_unit),
        weight_unit=whole.weight_unit,
        units=in_use.searchsorted(buckets).astype(np.uint32),
        strata=np.array([len(in_use)], np.uint32),
        whole=whole,
    )

"""`plan_audit`: which rows of a pool to label.

The strata and their sizes come from a table of the scores. Which of each stratum's rows are drawn
is then fixed by their positions in it, so that files can be streamed past the same plan.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grayzone._band import Band, oriented_band, require_band
from grayzone._inputs.arrays import require_rows
from grayzone._inputs.binary import LabelledRows, as_scores
from grayzone._inputs.scalars import Rng, as_count, as_seed
from grayzone._messages import OptionError
from grayzone._types import Array, Floats
from grayzone.table._bounded import Bound
from grayzone.table._sums import tree_sum

_LARGE_ZONE = 1 / 3
"""A negative or a positive zone with more than this share of the pool is split."""
_NEAR, _MIDDLE = 1 / 16, 1 / 4
"""The shares of a split zone that lie between its threshold and each further edge."""
_FEWEST_LABELS_TO_SPLIT = 90
_FEWEST_IN_A_STRATUM = 2
"""A variance needs two."""
_MOST_SCORES = 2**16


@dataclass(frozen=True, eq=False)
class Audit:
    """The rows that `plan_audit` drew, with what `evaluate` needs to know of them.

    Attributes
    ----------
    rows : ndarray of int
        Positions in the pool, rising.
    strata : ndarray of str
        Each row's zone, with "-near", "-middle" or "-far" where the zone was split.
    weights : ndarray
        How many rows of the pool each stands for.

    Examples
    --------
    >>> audit = gz.plan_audit(gz.Band(80, 90), y_score=np.arange(100), labels=30, rng=0)
    >>> len(audit.rows), float(audit.weights.sum())
    (30, 100.0)
    """

    rows: Array
    strata: Array
    weights: Floats


def plan_audit(band: Band, *, y_score: ArrayLike, labels: int, rng: Rng = None) -> Audit:
    """Choose which rows of an unlabelled pool to label, so that every zone is measured well.

    The zones share the labels equally, however small they are. A large zone is split, and is
    sampled more densely near its threshold, where its errors are. Every row has some chance of
    being drawn, so the weighted estimates are unbiased.

    Parameters
    ----------
    band : Band
    y_score : array_like
        One score for each row of the pool.
    labels : int
        How many rows to draw. A smaller pool is drawn whole.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    Audit

    Examples
    --------
    >>> pool, band = np.linspace(0, 1, 100_000), gz.Band(0.9, 0.99)
    >>> audit = gz.plan_audit(band, y_score=pool, labels=600, rng=0)
    >>> scores = pool[audit.rows]
    >>> rows = dict(y_true=scores > 0.991, y_score=scores)
    >>> result = gz.evaluate(band, **rows, strata=audit.strata, weights=audit.weights)
    >>> int(np.sum(audit.strata == "positive")), round(result["ppv"].estimate, 1)
    (200, 0.9)
    """
    scores, _ = as_scores("y_score", y_score, low_is_positive=require_band(band).low_is_positive)
    require_rows("y_score", scores)
    if scores.size != max(scores.shape, default=0):
        raise ValueError(f"y_score has shape {scores.shape}; pass one score for each row")
    labels, seed = as_count("labels", labels, 1, 2**53), as_seed(rng)
    return Drawing(strata_of(band, [scores.ravel()], labels), seed).next_rows(scores.ravel())


class Stratum(NamedTuple):
    name: str
    least: float
    """Its lowest oriented score."""
    size: int
    labels: int


def strata_of(band: Band, pool: Iterable[Floats], labels: int) -> list[Stratum]:
    """Rising, and none empty. The pool comes as runs of oriented scores."""
    band = oriented_band(band)
    bound = Bound(_MOST_SCORES, tuple(sorted({band.lower, band.upper} - {-np.inf, np.inf})))
    runs = (LabelledRows(each, each.dtype, np.zeros(len(each), np.uint8), None) for each in pool)
    table = tree_sum(map(bound.count, runs), bound.add)
    if table is None or not len(table.scores):
        raise ValueError("no row has a score, so there is nothing to draw; check the scores")
    below = table.sums[0, :, 0]
    zone_ends = [0, *table.scores.searchsorted([band.lower, band.upper]), len(table.scores)]
    names, starts, shares = list[str](), list[int](), list[float]()
    for zone, ends in zip(
        ("negative", "indeterminate", "positive"), pairwise(zone_ends), strict=True
    ):
        is_large = below[ends[1]] - below[ends[0]] > _LARGE_ZONE * below[-1]
        is_split = is_large and zone != "indeterminate" and labels >= _FEWEST_LABELS_TO_SPLIT
        parts = _split(zone, below, *ends) if is_split else {zone: ends}
        parts = {name: (start, end) for name, (start, end) in parts.items() if start < end}
        roots = np.sqrt([below[end] - below[start] for start, end in parts.values()])
        names += parts
        starts += [start for start, _ in parts.values()]
        shares += list(roots / roots.sum())
    sizes = np.diff(below[[*starts, -1]]).astype(np.int64)
    counts = _allocated(labels, sizes, np.array(shares))
    return list(map(Stratum, names, table.scores[starts].tolist(), sizes.tolist(), counts.tolist()))


def _split(zone: str, below: Floats, start: int, end: int) -> dict[str, tuple[int, int]]:
    """The ends of its three parts, rising. `below` has the rows below each cut."""
    is_negative = zone == "negative"
    names = ("far", "middle", "near") if is_negative else ("near", "middle", "far")
    shares = np.array([1 - _MIDDLE, 1 - _NEAR] if is_negative else [_NEAR, _MIDDLE])
    inner = below.searchsorted(below[start] + shares * (below[end] - below[start]))
    return dict(
        zip((f"{zone}-{name}" for name in names), pairwise([start, *inner, end]), strict=True)
    )


def _allocated(labels: int, sizes: Array, shares: Floats) -> Array:
    """Labels in proportion to the shares, but at least two and at most all of each stratum."""
    fewest = np.minimum(sizes, _FEWEST_IN_A_STRATUM)
    if labels < fewest.sum():
        raise OptionError(
            "{given} {labels} are too few, as each zone needs two; give at least {fewest}",
            given=labels,
            fewest=fewest.sum(),
        )
    labels = min(labels, int(sizes.sum()))
    # The total rises with the scale of the shares, in a straight line between these.
    scales = np.sort(np.r_[fewest / shares, sizes / shares])
    totals = np.clip(scales[:, None] * shares, fewest, sizes).sum(axis=1)
    exact = np.clip(np.interp(labels, totals, scales) * shares, fewest, sizes)
    counts = np.floor(exact).astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: labels - counts.sum()]] += 1
    return counts


class Drawing:
    """It is shown the pool's oriented scores in order, a run at a time. NaN is never drawn."""

    def __init__(self, strata: list[Stratum], seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._strata, self._seen = strata, [0] * len(strata)
        self._drawn = [np.sort(rng.choice(s.size, s.labels, replace=False)) for s in strata]

    def next_rows(self, scores: Floats) -> Audit:
        """The drawn rows of this run, by their positions in it."""
        places = np.searchsorted([each.least for each in self._strata[1:]], scores, "right")
        places[np.isnan(scores)] = -1
        found = []
        for place, drawn in enumerate(self._drawn):
            members, seen = np.flatnonzero(places == place), self._seen[place]
            found.append(
                members[drawn[slice(*drawn.searchsorted([seen, seen + len(members)]))] - seen]
            )
            self._seen[place] += len(members)
        rows = np.sort(np.concatenate(found))
        names = np.array([each.name for each in self._strata])
        weights = np.array([each.size / each.labels for each in self._strata])
        return Audit(rows, names[places[rows]], weights[places[rows]])

    @property
    def has_seen_all(self) -> bool:
        return self._seen == [each.size for each in self._strata]

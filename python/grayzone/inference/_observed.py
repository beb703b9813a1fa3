"""What a user passed for one score, rows or a table, in the forms that inference reads."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grayzone._band import Band
from grayzone._inputs.binary import Sample, as_sample
from grayzone._stored import Stored
from grayzone.inference._design import rank
from grayzone.inference._ranking import Ranking
from grayzone.inference._table_rows import pooled_runs, rank_table
from grayzone.table._contents import Contents, tabulate
from grayzone.table._table import NO_PAIRING, given_table, require_hard_labels


@dataclass(frozen=True)
class Observed(Stored):
    """All its scores are oriented, so that high means positive."""

    ranking: Ranking
    source: Sample | Contents
    """The rows, or what `ranking` stands for: a table, perhaps with its runs pooled."""
    given: Contents | None = None
    """The whole table that was passed, if one was."""
    low_is_positive: bool = False
    """The direction that was stated for the scores."""

    @cached_property
    def contents(self) -> Contents:
        return self.tabulated()

    def tabulated(self) -> Contents:
        """`contents` for one use. Kept through the resampling, it would add to the peak memory."""
        return tabulate(self.source) if isinstance(self.source, Sample) else self.source

    @property
    def auroc_error_bound(self) -> float | None:
        return self.given.auroc_error() if self.given and self.given.grid else None

    @cached_property
    def has_few_scores(self) -> bool:
        """Whether the scores are levels. Pooling can leave few of many, which is not the same."""
        is_pooled = self.given is not None and len(self.given.scores) > len(self.contents.scores)
        return self.ranking.has_few_scores() and not is_pooled

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that the labels were given in."""
        return self.source.shape if isinstance(self.source, Sample) else ()


def observe_rows(
    y_true: Any,
    scores: Mapping[str, Any],
    weights: Any,
    clusters: Any = None,
    strata: Any = None,
    *,
    are_low: Sequence[bool],
) -> list[Observed]:
    """Check, orient and sort the rows of each named score. All get the same units."""
    given_table(None, weights, y_true=y_true, **scores)
    samples = [
        as_sample(y_true, values, weights, soft=False, score_name=name, low_is_positive=is_low)
        for (name, values), is_low in zip(scores.items(), are_low, strict=True)
    ]
    rankings = rank(samples, clusters, strata)
    return [
        Observed(ranking, sample, low_is_positive=is_low)
        for ranking, sample, is_low in zip(rankings, samples, are_low, strict=True)
    ]


def observe_table(
    table: Contents,
    clusters: Any = None,
    strata: Any = None,
    poolable: Collection[int] = (),
    band: Band | None = None,
    *,
    is_low: bool = False,
) -> Observed:
    """The table and the band are oriented already.

    The order of neighbouring scores within the `poolable` classes may be forgotten.
    """
    for name, ids in (("clusters", clusters), ("strata", strata)):
        if ids is not None:
            raise ValueError(f"{name} needs rows, as {NO_PAIRING}; pass the rows in place of table")
    require_hard_labels(table)
    pooled = pooled_runs(table, poolable, band)
    return Observed(rank_table(pooled), pooled, table, is_low)


def refuse_table(table: Any) -> None:
    if table is not None:
        raise ValueError(
            f"a paired comparison needs rows, as {NO_PAIRING}; pass the rows in place of table"
        )

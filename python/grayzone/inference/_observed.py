"""What a user passed for one score, rows or a table, in the forms that inference reads."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grayzone._band import Band
from grayzone._inputs.binary import Sample, as_sample
from grayzone.inference._design import rank
from grayzone.inference._ranking import Ranking
from grayzone.inference._table_rows import pooled_runs, rank_table
from grayzone.table._contents import Contents, tabulate
from grayzone.table._table import NO_PAIRING, given_table, require_hard_labels


@dataclass(frozen=True)
class Observed:
    ranking: Ranking
    source: Sample | Contents
    """The rows, or what `ranking` stands for: a table, perhaps with its runs pooled."""
    given: Contents | None = None
    """The table as it was passed, if one was."""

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
    y_true: Any, scores: Mapping[str, Any], weights: Any, clusters: Any = None, strata: Any = None
) -> list[Observed]:
    """Check and sort the rows of each named score. All get the same units."""
    given_table(None, weights, y_true=y_true, **scores)
    samples = [as_sample(y_true, s, weights, soft=False, score_name=n) for n, s in scores.items()]
    return list(map(Observed, rank(samples, clusters, strata), samples))


def observe_table(
    table: Contents,
    clusters: Any = None,
    strata: Any = None,
    poolable: Collection[int] = (),
    band: Band | None = None,
) -> Observed:
    """The order of neighbouring scores within the `poolable` classes may be forgotten."""
    for name, ids in (("clusters", clusters), ("strata", strata)):
        if ids is not None:
            raise ValueError(f"{name} needs rows, as {NO_PAIRING}; pass the rows in place of table")
    require_hard_labels(table)
    pooled = pooled_runs(table, poolable, band)
    return Observed(rank_table(pooled), pooled, table)


def refuse_table(table: Any) -> None:
    if table is not None:
        raise ValueError(
            f"a paired comparison needs rows, as {NO_PAIRING}; pass the rows in place of table"
        )

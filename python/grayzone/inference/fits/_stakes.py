"""The cost per case, where each row's error is multiplied by its stake."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grayzone._band import Band
from grayzone._types import Floats
from grayzone.inference.fits._of_scores import Added
from grayzone.inference.sample._sample import Sample
from grayzone.stats._of_cells import Cost
from grayzone.stats._ratios import FN, FP, INDET_NEG, INDET_POS, class_scales
from grayzone.stats._statistic import Statistic, band_read_by
from grayzone.table._table import ScoreTable, contents_of


@dataclass(frozen=True)
class CostAtStakes(Statistic):
    cost: Cost

    @property
    def label(self) -> str:
        return self.cost.label

    @property
    def bounds(self) -> tuple[float, float]:
        return 0, math.inf

    def scales(self, totals: Floats) -> Floats:
        """For each class, the share of all the cases that a weight of 1 in it is."""
        prevalence = self.cost.prevalence
        scales = class_scales(totals, prevalence) if prevalence else np.ones(2)
        return scales / (scales @ totals)

    def compute(self, table: ScoreTable, band: Band | None = None) -> float:
        contents, cost = contents_of(table), self.cost
        band = band_read_by(cost, contents, band)
        errors = contents.at_stake.cells(band)[[FP, FN]] * [cost.fp, cost.fn]
        reviews = contents.cells(band)[[INDET_NEG, INDET_POS]] * cost.indet
        return float((errors + reviews) @ self.scales(contents.totals))


def at_stakes(statistics: Mapping[str, Statistic], sample: Sample) -> Mapping[str, Statistic]:
    """The same statistics, with each cost priced by the sample's stakes if it has any."""
    if sample.stakes is None:
        return statistics
    return {k: CostAtStakes(each) if type(each) is Cost else each for k, each in statistics.items()}


class StakedCost(Added):
    """A weighted mean of what each row costs."""

    statistic: CostAtStakes

    @cached_property
    def _if_wrong(self) -> Floats:
        """What each row would cost as an error."""
        assert self.sample.stakes is not None
        cost = self.statistic.cost
        return np.array([cost.fp, cost.fn])[self.sample.labels] * self.sample.stakes

    def influence(self) -> Floats:
        assert self.band is not None
        sample, labels, cost = self.sample, self.sample.labels, self.statistic.cost
        calls = self.band.decide(sample.scores)
        costs = np.where(calls == 2, cost.indet, self._if_wrong * (calls != labels))
        means = np.full(2, self.apparent)
        if cost.prevalence:  # each class's share is then fixed
            means = np.bincount(labels, costs * sample.case_weights(), 2) / sample.class_weights
        scales = self.statistic.scales(sample.class_weights)
        return sample.by_unit((costs - means[labels]) * scales[labels])

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        """The unseen case costs nothing, or is an error on a large stake of its class.

        Stakes are skewed, so that stake is Σs² / Σs: the size of the row that a random unit of
        money belongs to.
        """
        sample, cost = self.sample, self.statistic.cost
        shares = sample.typical_weights * self.statistic.scales(sample.class_weights)
        shares = np.nan_to_num(shares) * sample.rows_that_move_together
        amounts = self._if_wrong * sample.case_weights()
        sums, squares = (
            np.bincount(sample.labels, each, 2) for each in (amounts, amounts * self._if_wrong)
        )
        dearest = np.fmax(squares / sums, cost.indet)
        return shares.max() * self.apparent, max(np.max(shares * (dearest - self.apparent)), 0)

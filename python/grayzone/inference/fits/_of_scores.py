"""Statistics that read the scores themselves: the AUROC, added statistics and thresholds."""

import math
from functools import cached_property

import numpy as np

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.binary import LabelledRows
from grayzone._types import Floats
from grayzone.inference.fits._fit import Draws, Fit, extreme_effects
from grayzone.inference.fits._of_cells import UNSEEN_CASES
from grayzone.inference.resample._jackknife import group_influences
from grayzone.inference.resample._reweighing import Reweighing
from grayzone.inference.sample._sample import FEW_EVENTS, Sample, sum_by, unbiasing
from grayzone.stats._given import checked
from grayzone.stats._statistic import Statistic, rank_traits
from grayzone.table._contents import sum_of, tabulate
from grayzone.table._table import ScoreTable

_ROUNDING = 1e-30


class Auroc(Fit):
    def __init__(self, sample: Sample, draws: Draws) -> None:
        self._squares = None
        if sample.weights is sample.repeats is sample.units is None and not sample.is_stratified:
            area, self._squares = _core.placement_moments(*sample.by_class(sample.scores))
        else:
            area = auroc_of(sample.of_cases)
        super().__init__("Area under the ROC curve", sample, area, draws)

    @property
    def misranked_cases(self) -> float:
        """The rarer class's effective size times the lesser of the AUROC and 1 - AUROC."""
        return self.sample.rarer_cases * min(self.apparent, 1 - self.apparent)

    @property
    def has_few_misranked(self) -> bool:
        return self.misranked_cases < FEW_EVENTS

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        return self.moved_towards_bounds(np.nanmax(self.sample.unseen_shares))

    @cached_property
    def influence_by_class(self) -> Floats:
        """Shape (2, units): the influence of each unit's negatives, and of its positives."""
        sample = self.sample
        placed = [1 - sample.placed(0, among=1), sample.placed(1, among=0)]
        area = (
            np.sum(placed[1] * sample.by_class(sample.row_weights())[1]) / sample.class_weights[1]
        )
        units = np.arange(len(sample.scores)) if sample.units is None else sample.units
        columns = placed, sample.by_class(units), sample.by_class(sample.case_weights())
        return np.array(
            [
                sum_by(of_class, weights * (places - area) / total, int(sample.strata.sum()))
                for places, of_class, weights, total in zip(
                    *columns, sample.class_weights, strict=True
                )
            ]
        )

    def influence(self) -> Floats:
        return self.influence_by_class.sum(axis=0)

    @cached_property
    def variance(self) -> float:
        if self._squares is None:
            return delong_variance(self.sample, self.influence_by_class)
        sizes = self.sample.class_sizes
        return _shown(
            sum(each * unbiasing(n) for each, n in zip(self._squares, sizes, strict=True)), sizes
        )


def auroc_of(sample: Sample) -> float:
    weights = sample.by_class(sample.row_weights())[1]
    return float(np.minimum(np.sum(sample.placed(1, among=0) * weights) / weights.sum(), 1))


def delong_variance(sample: Sample, influence_by_class: Floats) -> float:
    """DeLong's variance, in Obuchowski's form for clusters. It is 0 if the rows cannot show one."""
    holding = sample.class_sizes
    if sample.is_clustered and sample.units is not None:
        holding = [int(np.count_nonzero(np.bincount(c))) for c in sample.by_class(sample.units)]
    if sample.is_stratified:
        return _shown(sample.variance(influence_by_class.sum(axis=0)), holding)
    negatives, positives = influence_by_class
    products = negatives**2, positives**2, 2 * negatives * positives
    terms = zip(products, [*holding, sample.num_units], strict=True)
    return _shown(sum(sample.repeated(each).sum() * unbiasing(n) for each, n in terms), holding)


def _shown(variance: float, units_by_class: list[int]) -> float:
    return float(variance) if min(units_by_class) > 1 and variance > _ROUNDING else 0.0


class Added(Fit):
    """Any statistic, of which nothing is known but its values."""

    def __init__(
        self, statistic: Statistic, sample: Sample, band: Band | None, value: float, draws: Draws
    ) -> None:
        super().__init__(statistic.label, sample, value, draws, statistic.bounds)
        self.statistic, self.band = statistic, band

    def group_influence(self) -> Floats:
        rows, alone = Reweighing(self.sample), {"": self.statistic}
        return group_influences(self.sample, lambda times: rows.values(alone, times, self.band)[""])

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        """Cases of each class are tried at the least and at the greatest score."""
        sample, contents = self.sample, self.sample.contents
        weights = np.nan_to_num(sample.typical_weights, nan=1) * sample.rows_that_move_together
        tables = [contents]
        for label, weight in enumerate(weights * sample.weight_unit):
            for score in contents.scores[[0, -1]]:
                added = LabelledRows(
                    np.full(UNSEEN_CASES, score),
                    contents.score_type,
                    np.full(UNSEEN_CASES, label, np.uint8),
                    None if weight == 1 else np.full(UNSEEN_CASES, weight),
                )
                tables.append(sum_of(contents, tabulate(added)))
        own, *others = (
            checked(self.statistic, self.statistic.compute(ScoreTable(each), self.band))
            for each in tables
        )
        return extreme_effects((np.array(others) - own) / UNSEEN_CASES)


class OfRanks(Added):
    """A built-in statistic of the ROC or the precision-recall curve."""

    def __init__(self, statistic: Statistic, sample: Sample, value: float, draws: Draws) -> None:
        super().__init__(statistic, sample, None, value, draws)
        traits = rank_traits(statistic)
        assert traits is not None
        self.moves_in_jumps, self._shares_read = traits.moves_in_jumps, traits.shares_read

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        return self.moved_towards_bounds(np.nanmax(self.sample.unseen_shares / self._shares_read))


class Threshold(Fit):
    digits = 6

    def __init__(
        self,
        label: str,
        sample: Sample,
        value: float,
        draws: Draws,
        quantile: tuple[int, float] | None,
    ) -> None:
        """`quantile` is a class and the share of it below the threshold, if a target sets that."""
        super().__init__(label, sample, value, draws, (-math.inf, math.inf))
        self.quantile = quantile

    def influence(self) -> Floats:
        """A threshold moves in jumps, so it has no derivative to show."""
        return np.zeros(self.sample.strata.sum())

    def score_of_rank(self, rank: int) -> float:
        """The score with this rank in the quantile's class, from 1. Beyond them, infinity."""
        assert self.quantile is not None
        sample, label = self.sample, self.quantile[0]
        if not 0 < rank <= sample.class_sizes[label]:
            return math.inf if rank else -math.inf
        reached = np.cumsum(sample.by_class(sample.cases())[label])
        return float(sample.by_class(sample.scores)[label][reached.searchsorted(rank)])

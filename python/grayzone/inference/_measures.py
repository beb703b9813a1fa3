"""The kinds of thing that get a bootstrap interval. `_cases.py` says which interval each gets."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from grayzone._band import Band
from grayzone._types import Array, Floats
from grayzone.inference._cells import Cells
from grayzone.inference._delong import precision_of
from grayzone.inference._limits import ROUNDING
from grayzone.inference._model import BandModel
from grayzone.inference._ranking import Ranking
from grayzone.inference._results import AUROC_LABEL, THRESHOLD_LABELS
from grayzone.stats._ratios import (
    DECIDED_ZONES,
    INDETERMINATE_SHARES,
    Ratio,
)


class Measure(ABC):
    """A statistic on the rows as they are, and in each resample."""

    label: str
    estimate: float
    distribution: Floats
    ranking: Ranking
    possible: tuple[float, float] = 0, 1
    digits: int | None = None
    is_tuned = False
    is_held_at_target = False

    @property
    def is_certain(self) -> bool:
        """Whether the design leaves it no other value."""
        return False

    @property
    def out_of_bag(self) -> float | None:
        return None

    @cached_property
    def optimism(self) -> float:
        return 0.0

    @property
    def counts(self) -> tuple[float, float] | None:
        """The numerator and the denominator, if it is a proportion."""
        return None

    @abstractmethod
    def influence(self) -> Floats:
        """Each unit's influence on the statistic, with the band held still."""

    def acceleration_from(self, influence: Floats) -> float:
        return acceleration(influence, self.ranking.strata, self.ranking.repeats)

    @cached_property
    def acceleration(self) -> float:
        """What BCa allows for the way that the spread changes with the value."""
        return self.acceleration_from(self.influence())

    @cached_property
    def ordered(self) -> Floats:
        """The resampled values that are defined."""
        return np.sort(self.distribution[~np.isnan(self.distribution)])

    @cached_property
    def bias(self) -> float:
        """The resamples' lean, which the estimate has too, and which percentiles would double."""
        return float(self.ordered.mean() - self.estimate) if len(self.ordered) else 0.0


class OfModel(Measure):
    """One that two scores can be compared by."""

    model: BandModel

    @abstractmethod
    def in_model(self, model: BandModel) -> "OfModel":
        """The same statistic of another model."""


class OfBand(OfModel):
    """A share or a likelihood ratio."""

    def __init__(self, model: BandModel, name: str, statistic: Ratio) -> None:
        self.model, self.name, self.statistic = model, name, statistic
        self.label, self.ranking = statistic.label, model.ranking
        self.estimate = statistic.of(model.cells.weights)
        self.distribution = statistic.of(model.resamples["cells"])
        self.possible = 0, math.inf if statistic.divided_by else 1
        self.is_tuned = model.rule is not None and name != "prevalence"
        self.is_held_at_target = name in model.held_at_target
        self.is_at_limit = self.estimate in self.possible
        # No case can be indeterminate under this band, though a resample's band may differ.
        self.is_ruled_out = name in INDETERMINATE_SHARES and model.has_one_threshold

    def in_model(self, model: BandModel) -> "OfBand":
        return OfBand(model, self.name, self.statistic)

    @property
    def counts(self) -> tuple[float, float] | None:
        return self.statistic.counts(self.model.cells.weights * self.ranking.weight_unit)

    @property
    def is_certain(self) -> bool:
        if self.name == "prevalence":  # strata can set it
            is_steady = len(self.ranking.strata) > 1 and np.ptp(self.ordered) <= ROUNDING
            return bool(is_steady and not self.is_at_limit)
        return self.is_ruled_out and self.model.traits.has_one_threshold

    @property
    def out_of_bag(self) -> float | None:
        if not self.is_tuned:
            return None
        if math.isnan(self.estimate) or self._rests_on_empty_zone():
            return math.nan  # it would describe other bands than this one
        return float(self.statistic.of(self.model.pooled_out_of_bag))

    @cached_property
    def optimism(self) -> float:
        if not self.is_tuned:
            return 0.0
        top, *bottom = map(self.model.less_optimism, self.statistic.shares)
        return float(self.estimate - np.divide(top, math.prod(bottom)))

    def _rests_on_empty_zone(self) -> bool:
        share, cells = self.statistic.share, self.model.cells
        empty = {k for zone in cells.empty_zones() for k in DECIDED_ZONES[zone]}
        return set(share.part) <= empty or set(share.whole) - set(share.part) <= empty

    def influence(self) -> Floats:
        slope = self.statistic.gradient(self.model.cells.weights)
        return self.ranking.by_unit(slope[self.ranking.cell_of_row(self.model.band)])


class Area(OfModel):
    """The AUROC."""

    def __init__(self, model: BandModel) -> None:
        self.model, self.label, self.ranking = model, AUROC_LABEL, model.ranking
        self.estimate, self._of_rows = model.ranking.placements()
        self.distribution = model.resamples["auroc"][0].copy()

    def in_model(self, model: BandModel) -> "Area":
        return Area(model)

    def influence(self) -> Floats:
        return self.ranking.by_unit(self._of_rows)

    @cached_property
    def variance(self) -> float:
        return self.ranking.variance(self.influence())

    @property
    def delong(self) -> tuple[float, int, int]:
        return precision_of(self.ranking, self._of_rows)


class Threshold(Measure):
    possible, digits = (-math.inf, math.inf), 6

    def __init__(self, model: BandModel, name: str) -> None:
        self.model, self.name = model, name
        self.label, self.ranking = THRESHOLD_LABELS[name], model.ranking
        self.estimate = getattr(model.band, name)
        self.distribution = model.resamples["thresholds"][list(THRESHOLD_LABELS).index(name)].copy()

    def influence(self) -> Floats:
        """A threshold moves in jumps, so it has no derivative to show."""
        return np.zeros(self.ranking.strata.sum())


class Mean(Measure):
    """The weighted mean of a term for each row, from 0 to 1."""

    def __init__(self, label: str, ranking: Ranking, terms: Floats, distribution: Floats) -> None:
        self.label, self.ranking, self.terms = label, ranking, terms
        # Terms of both signs can round to just below 0.
        self.estimate = max(float(np.average(terms, weights=ranking.row_weights())), 0.0)
        self.distribution = np.maximum(distribution, 0)

    def influence(self) -> Floats:
        """Each unit's influence, times the total weight."""
        return self.ranking.by_unit(self.terms - self.estimate)

    @cached_property
    def cells(self) -> Cells:
        return self.ranking.cells(Band(0, 0))  # any band will do, as only the whole is asked about

    @cached_property
    def variance(self) -> float:
        return self.ranking.variance(self.influence() / self.cells.weights.sum())


def acceleration(influence: Floats, strata: Array, repeats: Array | None = None) -> float:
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

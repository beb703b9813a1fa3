"""The kinds of thing that get a bootstrap interval. `_cases.py` says which interval each gets."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from grayzone._types import Floats
from grayzone.inference._limits import ROUNDING
from grayzone.inference._model import BandModel
from grayzone.inference._ranking import Ranking
from grayzone.inference._results import AUROC_LABEL, THRESHOLD_LABELS
from grayzone.stats._ratios import (
    DECIDED_ZONES,
    INDETERMINATE_SHARES,
    RATIOS,
    Ratio,
    ratios_at,
)


class Measure(ABC):
    """A statistic on the rows as they are, and in each resample."""

    label: str
    estimate: float
    distribution: Floats
    ranking: Ranking
    possible: tuple[float, float] = 0, 1
    is_tuned = False
    is_held_at_target = False

    @property
    def is_certain(self) -> bool:
        """Whether the design leaves it no other value."""
        return False

    @property
    def out_of_bag(self) -> float | None:
        return None

    @property
    def optimism(self) -> float:
        return 0.0

    @abstractmethod
    def influence(self) -> Floats:
        """Of each unit, with the band held still."""

    @cached_property
    def ordered(self) -> Floats:
        """The resampled values that are defined."""
        return np.sort(self.distribution[~np.isnan(self.distribution)])


class OfBand(Measure):
    """A share or a likelihood ratio."""

    def __init__(self, model: BandModel, name: str, statistic: Ratio) -> None:
        self.model, self.name, self.statistic = model, name, statistic
        self.label, self.ranking = statistic.label, model.ranking
        self.estimate = statistic.of(model.cells.weights)
        self.distribution = statistic.of(model.resamples.cells)
        self.possible = 0, math.inf if statistic.divided_by else 1
        self.is_tuned = model.rule is not None and name != "prevalence"
        self.is_held_at_target = name in model.held_at_target
        self.is_at_limit = self.estimate in self.possible
        # No case can be indeterminate under this band, though a resample's band may differ.
        self.is_ruled_out = name in INDETERMINATE_SHARES and model.has_one_threshold

    @property
    def is_certain(self) -> bool:
        if self.name == "prevalence":  # strata can set it
            is_steady = len(self.ranking.strata) > 1 and np.ptp(self.ordered) <= ROUNDING
            return bool(is_steady and not self.is_at_limit)
        return self.is_ruled_out and self.model.always_has_one_threshold

    @property
    def out_of_bag(self) -> float | None:
        if not self.is_tuned:
            return None
        if math.isnan(self.estimate) or self._rests_on_empty_zone():
            return math.nan  # it would describe other bands than this one
        return float(self.statistic.of(self.model.pooled_out_of_bag))

    @property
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


class Area(Measure):
    """The AUROC."""

    def __init__(self, model: BandModel) -> None:
        self.model, self.label, self.ranking = model, AUROC_LABEL, model.ranking
        self.estimate, self._of_rows = model.ranking.auroc()
        self.distribution = model.resamples.areas.copy()

    def influence(self) -> Floats:
        return self.ranking.by_unit(self._of_rows)


class Threshold(Measure):
    possible = -math.inf, math.inf

    def __init__(self, model: BandModel, name: str) -> None:
        self.model, self.name = model, name
        self.label, self.ranking = THRESHOLD_LABELS[name], model.ranking
        self.estimate = getattr(model.band, name)
        self.distribution = model.resamples.thresholds[list(THRESHOLD_LABELS).index(name)].copy()

    def influence(self) -> Floats:
        """A threshold moves in jumps, so it has no derivative to show."""
        return np.zeros(self.ranking.num_units)


class Mean(Measure):
    """The weighted mean of a term for each row, from 0 to 1."""

    def __init__(self, label: str, ranking: Ranking, terms: Floats, distribution: Floats) -> None:
        self.label, self.ranking, self.terms = label, ranking, terms
        # Terms of both signs can round to just below 0.
        self.estimate = max(float(np.average(terms, weights=ranking.row_weights())), 0.0)
        self.distribution = np.maximum(distribution, 0)

    def influence(self) -> Floats:
        """Times the total weight."""
        return self.ranking.by_unit(self.terms - self.estimate)


class Difference(Measure):
    """One model's statistic minus another's, on the same rows."""

    def __init__(self, first: OfBand | Area, second: OfBand | Area) -> None:
        self.first, self.second = self.parts = first, second
        self.label, self.ranking = f"{first.label}, difference", first.ranking
        self.estimate = first.estimate - second.estimate
        self.distribution = first.distribution - second.distribution
        self.possible = -first.possible[1], first.possible[1]
        self.is_tuned = first.is_tuned or second.is_tuned
        self.is_held_at_target = first.is_held_at_target or second.is_held_at_target

    @property
    def is_certain(self) -> bool:
        return self.first.is_certain and self.second.is_certain

    @property
    def out_of_bag(self) -> float | None:
        first, second = self.first.out_of_bag, self.second.out_of_bag
        return None if first is None or second is None else first - second

    def without_confidence(self) -> "Difference | None":
        """The same without the rules' confidence, if either has one."""
        first, second = self.first, self.second
        if isinstance(first, Area) or not (
            first.model.without_confidence or second.model.without_confidence
        ):
            return None
        models = (each.model.without_confidence or each.model for each in (first, second))
        return Difference(*(OfBand(model, first.name, first.statistic) for model in models))

    def influence(self) -> Floats:
        return self.first.influence() - self.second.influence()


def measures_of(model: BandModel, prevalence: float | None) -> dict[str, Measure]:
    found: dict[str, Measure] = {
        name: OfBand(model, name, statistic) for name, statistic in ratios_at(prevalence).items()
    }
    thresholds = {name: Threshold(model, name) for name in THRESHOLD_LABELS if model.rule}
    return found | {"auroc": Area(model)} | thresholds


def differences_of(first: BandModel, second: BandModel) -> dict[str, Measure]:
    found: dict[str, Measure] = {
        name: Difference(OfBand(first, name, statistic), OfBand(second, name, statistic))
        for name, statistic in RATIOS.items()
        if name != "prevalence"
    }
    return found | {"auroc": Difference(Area(first), Area(second))}

"""What users pass as `statistics=`, and what their code returns."""

import math
import numbers
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone._types import Array, Floats
from grayzone.stats._ratios import advice_on, at_words, class_scales, ratios_at
from grayzone.stats._statistic import Statistic
from grayzone.table._table import ScoreTable, contents_of

GivenStatistics = Mapping[str, Statistic | Callable[..., Any]] | None
_USUAL_NAMES = {*ratios_at(0.5), "auroc", "lower", "upper"}


@dataclass(frozen=True)
class Function(Statistic):
    """A metric in scikit-learn's style."""

    name: str
    function: Callable[..., Any]
    prevalence: float | None = None
    """The weights that it is given scale the classes to this."""

    @property
    def label(self) -> str:
        return self.name + at_words(self.prevalence)

    @property
    def uses_band(self) -> bool:
        return False

    def of_rows(self, labels: Array, scores: Array, weights: Floats) -> float:
        if self.prevalence:
            totals = np.bincount(labels, weights, 2).astype(np.float64)
            if not totals.all():
                return math.nan
            weights = weights * class_scales(totals, self.prevalence)[labels]
        # As whole numbers, the labels would silently be positions in `y_score[y_true]`.
        return checked(self, self.function(labels.astype(bool), scores, sample_weight=weights))

    def compute(self, table: ScoreTable, band: Band | None = None) -> float:
        contents = contents_of(table)
        labels, places = np.nonzero(contents.weights.T)
        scores = contents.scores[places].astype(contents.score_type)
        return self.of_rows(labels, scores, contents.weights[places, labels] * contents.unit)


def as_statistics(given: Any) -> dict[str, Statistic]:
    if not isinstance(given, Mapping | None):
        raise ValueError(
            f"statistics = {given!r}; pass a dict of names to statistics, such as "
            '{"ap": grayzone.stats.AveragePrecision()}'
        )
    return {name: _as_statistic(name, each) for name, each in (given or {}).items()}


def _as_statistic(name: Any, given: Any) -> Statistic:
    if not isinstance(name, str) or name in _USUAL_NAMES:
        raise ValueError(
            f"statistics has the key {name!r}; each key must be text, and not the name of a "
            "usual statistic, such as 'sn'"
        )
    if isinstance(given, Statistic):
        return given
    if isinstance(given, type) and issubclass(given, Statistic):
        raise ValueError(f"statistics[{name!r}] is a class; pass {given.__name__}(...)")
    if not callable(given):
        raise ValueError(
            f"statistics[{name!r}] = {given!r}; pass one of grayzone.stats, or a function of "
            f"(y_true, y_score, sample_weight){advice_on(given)}"
        )
    return Function(name, given)


def checked(statistic: Statistic, value: Any) -> float:
    if isinstance(value, numbers.Real | np.bool_) or getattr(value, "shape", None) == ():
        return float(value)
    raise ValueError(
        f"the statistic {statistic.label!r} returned {reprlib.repr(value)}; return one number"
    )

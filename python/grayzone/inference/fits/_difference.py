"""One score's statistic minus another's, on the same rows."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from grayzone._types import Floats
from grayzone.inference.fits._fit import Draws, Fit
from grayzone.inference.fits._of_cells import CellFunction, Proportion
from grayzone.inference.fits._of_scores import Auroc, delong_variance
from grayzone.inference.sample._sample import FEW_EVENTS, Sample

if TYPE_CHECKING:  # a model reads the table of methods, which names these fits
    from grayzone.inference.fits._model import Model

DIFFERENCE = ", difference"
"""It follows the label of the statistic."""


class Difference(Fit):
    def __init__(self, first: Fit, second: Fit) -> None:
        (a_least, a_greatest), (b_least, b_greatest) = first.bounds, second.bounds
        super().__init__(
            first.label + DIFFERENCE,
            first.sample,
            first.apparent - second.apparent,
            Draws(lambda: first.distribution - second.distribution),
            (a_least - b_greatest, a_greatest - b_least),
        )
        self.first, self.second = self.parts = first, second
        self.digits, self.moves_in_jumps = first.digits, first.moves_in_jumps

    @cached_property
    def estimate(self) -> float:
        return self.first.estimate - self.second.estimate

    @property
    def is_tuned(self) -> bool:
        return self.first.is_tuned or self.second.is_tuned

    @property
    def is_fixed(self) -> bool:
        return self.first.is_fixed and self.second.is_fixed

    @property
    def is_held_at_target(self) -> bool:
        return self.first.is_held_at_target or self.second.is_held_at_target

    @property
    def has_few_scores(self) -> bool:
        return any(each.sample.has_few_scores for each in self.parts)

    @property
    def is_for_mover(self) -> bool:
        """Whether the two statistics' own intervals show how their difference varies.

        With clusters, a band's intervals are wide for errors that both scores would share.
        """
        is_of_cells = all(isinstance(each, CellFunction) for each in self.parts)
        return not (is_of_cells and self.sample.is_clustered)

    @property
    def units(self) -> float:
        return min(each.units for each in self.parts)

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        """The two scores could put one more row on different sides, either way round."""
        effect = max(each.effect_of_disagreeing for each in self.parts)
        return effect, effect

    def influence(self) -> Floats | None:
        first, second = self.first.influence(), self.second.influence()
        return None if first is None or second is None else first - second

    def group_influence(self) -> Floats:
        return self.first.group_influence() - self.second.group_influence()

    @cached_property
    def correlation(self) -> float:
        """That of the two statistics, from their influences or else from the resamples.

        As in Newcombe's method 10, a positive covariance loses half the square of one case's
        effect. Otherwise two scores that never disagree would seem certain to be equal.
        """
        first, second = self.first.basis, self.second.basis
        if (a := first.influence()) is not None and (b := second.influence()) is not None:
            both, *each = (self.sample.covariance(x, y) for x, y in ((a, b), (a, a), (b, b)))
        else:
            values = np.array([first.distribution, second.distribution])
            values = values[:, np.isfinite(values).all(axis=0)]
            a, b = values - values.sum(axis=1, keepdims=True) / values.shape[1]
            both, *each = (np.sum(x * y) / len(a) for x, y in ((a, b), (a, a), (b, b)))
        if both > 0:
            both = max(both - first.effect_of_disagreeing * second.effect_of_disagreeing / 2, 0)
        found = both / np.sqrt(math.prod(each))
        return float(np.clip(found, -1, 1)) if math.isfinite(found) else 0.0

    @cached_property
    def pairs(self) -> tuple[int, int, int, int] | None:
        """The cases that count for both scores, the first alone, the second alone, and neither.

        None unless both are plain proportions that are bound to be of the same cases.
        """
        first, second = self.parts
        if not (isinstance(first, Proportion) and isinstance(second, Proportion)):
            return None
        if self.is_tuned or not (first.is_of_whole_classes and second.is_of_whole_classes):
            return None
        a, b = (each.tally.by_unit(each.share.members[0]) for each in (first, second))
        both, (in_first, cases), in_second = np.sum(a * b), first.rows, second.rows[0]
        only_first, only_second = int(in_first - both), int(in_second - both)
        return int(both), only_first, only_second, int(cases - both) - only_first - only_second


class DifferenceOfMeans(Difference):
    """Each statistic is a mean of terms, and two like scores give a case nearly the same term."""

    @property
    def is_for_mover(self) -> bool:
        return False

    def typical_gap(self, term_of: Callable[[Sample], Floats]) -> float:
        """The root mean square of the gap between a case's two terms."""
        first, second = (each.sample.by_unit(term_of(each.sample)) for each in self.parts)
        sizes = self.sample.by_unit(np.ones(len(self.sample.scores)))
        return math.sqrt(np.sum((first - second) ** 2) / np.sum(sizes**2))


class AurocDifference(Difference):
    first: Auroc
    second: Auroc

    @cached_property
    def variance(self) -> float:
        influences = self.first.influence_by_class - self.second.influence_by_class
        return delong_variance(self.sample, influences)

    @property
    def freedom(self) -> float:
        return self.units - 1 if self.sample.is_clustered else math.inf

    @property
    def has_few_misranked(self) -> bool:
        return self.first.has_few_misranked or self.second.has_few_misranked

    @property
    def is_for_delong(self) -> bool:
        """Whether the scores disagree on enough cases to show the variance of their difference.

        On a scale of levels one case can move a long way, so the standard error must be more than
        one case's share.
        """
        is_below_one_case = math.sqrt(self.variance) < np.nanmax(self.sample.unseen_shares)
        is_doubtful = self.has_few_misranked or (self.has_few_scores and is_below_one_case)
        return bool(self.variance) and not is_doubtful


class DelongTest(AurocDifference):
    """For those who ask for that test by name, to match other software."""

    @property
    def is_for_delong(self) -> bool:
        return bool(self.variance)


class RuleDifference(Difference):
    """Between two tuned bands. It compares the scores, each at its ideal band."""

    def __init__(self, name: str, first: Fit, second: Fit, models: tuple["Model", "Model"]) -> None:
        super().__init__(first, second)
        self._name, self._models = name, models

    @cached_property
    def estimate(self) -> float:
        """An ideal band does better than a tuned one does on new cases, so nothing is taken off."""
        return self.apparent

    @property
    def is_fixed(self) -> bool:
        is_any_band_alike = all(model.traits.has_one_threshold for model in self._models)
        return super().is_fixed and is_any_band_alike and not self.distribution.any()

    @property
    def is_at_one_target(self) -> bool:
        first, second = (model.traits.goals.get(self._name) for model in self._models)
        return first == second and all(each.is_held_at_target for each in self.parts)

    @property
    def has_few_errors(self) -> bool:
        """Whether under three independent cases' worth are misranked by either score."""
        areas = (model.auroc.apparent for model in self._models)
        return self.sample.independent_cases * min(min(a, 1 - a) for a in areas) < FEW_EVENTS


def difference_of(
    name: str, first: Fit, second: Fit, models: tuple["Model", "Model"]
) -> Difference:
    if isinstance(first, Auroc):
        return AurocDifference(first, second)
    if first.is_tuned and second.is_tuned:
        return RuleDifference(name, first, second, models)
    return Difference(first, second)

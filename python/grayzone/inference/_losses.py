"""The figures of a risk-coverage curve as measures."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from grayzone._inputs.binary import Sample
from grayzone._inputs.losses import Losses
from grayzone._text import percent
from grayzone._types import Array, Floats, Formula
from grayzone.abstention._curve import RiskCoverage, curve_of, excess_over, value_on
from grayzone.inference._design import rank_with_values
from grayzone.inference._difference import Paired
from grayzone.inference._engine import Resampling, resample
from grayzone.inference._jackknife import group_influences, groups_in_strata
from grayzone.inference._jobs import Answers, SelectiveJob
from grayzone.inference._measures import Measure, acceleration
from grayzone.inference._ranking import Ranking
from grayzone.inference._score import OF_A_CLUSTER

_UNSEEN_LOSS = 1.5
_OTHER_DIGITS = {"coverage": None, "coverage_at_risk": None, "threshold_at_risk": 6}
"""Risks can be tiny, so they print three significant digits. Shares print three decimals."""


class Figure(NamedTuple):
    label: str
    formula: Formula | None = None
    """For a point of the curve. The figures of the whole curve need none."""


def figures_for(
    risk: float | None, coverage: float | None, threshold: float | None
) -> dict[str, Figure]:
    figures = {
        "aurc": Figure("AURC"),
        "excess_aurc": Figure("Excess AURC"),
        "augrc": Figure("AUGRC"),
        "mean_loss": Figure("Mean loss of all rows"),
    }
    if risk is not None:
        for what in ("coverage", "threshold"):
            label = f"{what.capitalize()} at a risk of {risk:.10g}"
            figures[f"{what}_at_risk"] = Figure(label, (f"{what} at", {"risk": risk}))
    if coverage is not None:
        label = f"Risk at {percent(coverage)} coverage"
        figures["risk_at_coverage"] = Figure(label, ("risk at", {"coverage": coverage}))
    if threshold is not None:
        for what in ("coverage", "risk"):
            label = f"{what.capitalize()} from a score of {threshold:.6g}"
            figures[what] = Figure(label, (what, {"threshold": threshold}))
    return figures


@dataclass(frozen=True)
class LossModel:
    """One score's rows with their losses, and what became of them in the resamples."""

    ranking: Ranking
    """It has one class and the scores' negatives, so that the first row is answered first."""
    losses: Floats
    figures: Mapping[str, Figure]
    resamples: Answers

    def rows_taken(self, times: Floats) -> Losses:
        weights = times * self.ranking.case_weights() * self.ranking.weight_unit
        return Losses(0 - self.ranking.scores, self.losses, weights)

    @cached_property
    def curve(self) -> RiskCoverage:
        if self.ranking.weights is None and self.ranking.weight_unit == 1:
            return curve_of(Losses(0 - self.ranking.scores, self.losses, None))
        return curve_of(self.rows_taken(self.ranking.cases()))

    def values_on(self, curve: RiskCoverage) -> dict[str, float]:
        found = {name: getattr(curve, name) for name in ("aurc", "excess_aurc", "augrc")}
        points = {name: value_on(curve, f) for name, (_, f) in self.figures.items() if f}
        return found | {"mean_loss": curve.risk_at(1)} | points

    @cached_property
    def estimates(self) -> dict[str, float]:
        return self.values_on(self.curve)

    @cached_property
    def distributions(self) -> dict[str, Floats]:
        names = [name for name, each in self.figures.items() if each.formula]
        found = dict(zip(names, self.resamples["figures"].copy("C"), strict=True))
        found |= {name: self.resamples[name][0].copy() for name in ("aurc", "augrc", "mean_loss")}
        return found | {
            "excess_aurc": excess_over(found["aurc"], self.resamples["perfect_aurc"][0])
        }

    @cached_property
    def influences(self) -> dict[str, Floats]:
        """Each group of units' influence on each figure, which only BCa needs."""

        def values_with(times: Floats) -> list[float]:
            return list(self.values_on(curve_of(self.rows_taken(times))).values())

        return dict(zip(self.figures, group_influences(self.ranking, values_with).T, strict=True))

    @cached_property
    def loss_range(self) -> tuple[float, float]:
        """From 0 to somewhat beyond the largest loss seen, but not beyond 1 if none is."""
        least, greatest = min(self.losses.min(), 0), max(self.losses.max(), 0)
        beyond = _UNSEEN_LOSS * greatest if greatest - least > 1e-150 else 1
        return float(_UNSEEN_LOSS * least), float(min(beyond, 1) if greatest <= 1 else beyond)

    def effective_losses(self, coverage: float = 1) -> float:
        """How many equal and independent losses would be as informative as those answered."""
        of_units = self.ranking.by_unit(np.abs(self.losses) * self._is_answered(coverage))
        return float(np.nan_to_num(of_units.sum() ** 2 / np.sum(of_units**2)))

    def _is_answered(self, coverage: float) -> Array:
        point = self.curve.coverage.searchsorted(coverage)
        return self.ranking.scores <= -self.curve.threshold[point]

    def unseen_share(self, coverage: float = 1) -> float:
        """The share of the answered rows that one more row, or part of a cluster, would be."""
        is_answered = self._is_answered(coverage)
        weights = self.ranking.case_weights()[is_answered]
        units = self.ranking.by_unit(is_answered * 1.0)
        of_row, of_unit = (np.sum(each**2) / each.sum() ** 2 for each in (weights, units))
        return float(max(of_row, OF_A_CLUSTER * of_unit))


def resampled_losses(
    given: Sequence[Losses],
    figures: Mapping[str, Figure],
    resampling: Resampling,
    design: Mapping[str, Any],
) -> list[LossModel]:
    """A model for each score, all from the same resamples."""
    ranked = ranked_losses(given, design)
    formulas = [each.formula for each in figures.values() if each.formula]
    jobs = [job_for(ranking, losses, formulas) for ranking, losses in ranked]
    found = zip(ranked, resample(jobs, resampling), strict=True)
    return [LossModel(*each, figures, answers) for each, answers in found]


def ranked_losses(
    given: Sequence[Losses], design: Mapping[str, Any]
) -> list[tuple[Ranking, Floats]]:
    """Each score's rows in the order in which they are answered, and their losses in that order."""
    one_class, float64 = np.zeros(len(given[0].scores), np.uint8), np.dtype(np.float64)
    samples = [
        Sample(0 - each.scores, float64, one_class, each.weights, each.shape) for each in given
    ]
    return rank_with_values(samples, [each.losses for each in given], **design, rows_name="loss")


def job_for(ranking: Ranking, losses: Floats, formulas: list[Formula]) -> SelectiveJob:
    levels = np.unique(losses)
    return SelectiveJob(ranking, levels, levels.searchsorted(losses).astype(np.uint32), formulas)


class OfLosses(Measure):
    def __init__(self, model: LossModel, name: str) -> None:
        self.model, self.name, self.ranking = model, name, model.ranking
        self.label, formula = model.figures[name]
        self.parameters = formula[1] if formula else {}
        self.estimate, self.distribution = model.estimates[name], model.distributions[name]
        self.digits = _OTHER_DIGITS.get(name, 3)
        least, greatest = model.loss_range
        self.possible = {
            "excess_aurc": (0, greatest - least),
            "augrc": (least / 2, greatest / 2),
            "coverage": (0, 1),
            "coverage_at_risk": (0, 1),
            "threshold_at_risk": (-math.inf, math.inf),
        }.get(name, (least, greatest))

    @property
    def is_certain(self) -> bool:
        return self.name == "coverage" and math.isinf(self.parameters["threshold"])

    @property
    def is_read_at_a_risk(self) -> bool:
        return "risk" in self.parameters

    @cached_property
    def unseen_share(self) -> float:
        if self.name == "risk":
            return self.model.unseen_share(self.model.estimates["coverage"])
        return self.model.unseen_share(self.parameters.get("coverage", 1))

    def influence(self) -> Floats:
        return self.model.influences[self.name]

    def acceleration_from(self, influence: Floats) -> float:
        return acceleration(influence, groups_in_strata(self.ranking))


class LossDifference(Paired[OfLosses]):
    def __init__(self, first: OfLosses, second: OfLosses, *, shares_losses: bool) -> None:
        super().__init__(first, second)
        self.shares_losses = shares_losses
        (a_least, a_greatest), (b_least, b_greatest) = first.possible, second.possible
        self.possible = a_least - b_greatest, a_greatest - b_least

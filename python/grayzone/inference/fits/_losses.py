"""The figures of a risk-coverage curve."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from grayzone._inputs.binary import LabelledRows
from grayzone._inputs.losses import Losses
from grayzone._text import percent
from grayzone._types import Array, Floats, Formula
from grayzone.abstention._curve import RiskCoverage, curve_of, excess_over, value_on
from grayzone.inference.fits._difference import Difference, DifferenceOfMeans
from grayzone.inference.fits._fit import Draws, Fit
from grayzone.inference.fits._of_cells import Proportion
from grayzone.inference.resample._engine import Resamples, Settings
from grayzone.inference.resample._jackknife import group_influences
from grayzone.inference.resample._jobs import SelectiveJob
from grayzone.inference.sample._ordering import sorted_samples_with_values
from grayzone.inference.sample._sample import Sample
from grayzone.inference.sample._tally import Tally
from grayzone.stats._ratios import EVERYONE, FN, POSITIVES, TN, Share

_PROPORTIONS = {
    "coverage": Share((TN, FN), EVERYONE),
    "risk": Share((FN,), (TN, FN)),
    "mean_loss": Share(POSITIVES, EVERYONE),
}
"""In a 2x3 table where a loss counts as a positive, and an answer as a negative call."""
_TYPICAL_EFFECTS = {"aurc": 2, "excess_aurc": 2}
"""An error at coverage u adds e = -ln(u) rows' share to these areas, and Σe² / Σe is 2."""
_AREA_TERMS: dict[str, Callable[[Floats], Floats]] = {
    "aurc": np.log,
    "excess_aurc": np.log,
    "augrc": np.positive,
}
"""What a loss at coverage u adds to each area, but for its sign and a constant."""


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
            label = f"{what.capitalize()} from a score of {_shown(threshold)}"
            figures[what] = Figure(label, (what, {"threshold": threshold}))
    return figures


def _shown(threshold: float) -> str:
    """In full where six digits would make it look whole, as confidences crowd just below 1."""
    short = f"{threshold:.6g}"
    return short if float(short) == threshold or not float(short).is_integer() else repr(threshold)


def sorted_losses(
    given: Sequence[Losses], design: Mapping[str, Any]
) -> list[tuple[Sample, Floats]]:
    """Each score's rows in the order in which they are answered, and their losses in that order.

    A sample has one class and the scores' negatives, so that its first row is answered first.
    """
    one_class, float64 = np.zeros(len(given[0].scores), np.uint8), np.dtype(np.float64)
    rows = [
        LabelledRows(0 - each.scores, float64, one_class, each.weights, each.shape)
        for each in given
    ]
    losses = [each.losses for each in given]
    return sorted_samples_with_values(rows, losses, **design, rows_name="loss")


class LossModel:
    """One score's sample with its losses, and the fit of each figure."""

    def __init__(
        self, sample: Sample, losses: Floats, figures: Mapping[str, Figure], settings: Settings
    ) -> None:
        self.sample, self.losses, self.figures = sample, losses, figures
        formulas = [each.formula for each in figures.values() if each.formula]
        self.resamples = Resamples(SelectiveJob.of(sample, losses, formulas), settings)
        self.are_binary = bool(np.isin(losses, (0, 1)).all())

    def fits(self) -> dict[str, Fit]:
        return {name: self._fit(name) for name in self.figures}

    def _fit(self, name: str) -> Fit:
        draws = Draws(lambda: self._distributions[name])
        if name in ("coverage_at_risk", "threshold_at_risk"):
            return AtRisk(self, name, draws)
        if not (name == "coverage" or (name in _PROPORTIONS and self.are_binary)):
            return OfLosses(self, name, draws)
        label, formula = self.figures[name]
        threshold = formula[1]["threshold"] if formula else 0
        cells = 3 * (self.losses > 0) + (self.sample.scores > -threshold)
        is_possible = np.array([threshold < math.inf, threshold > -math.inf, False] * 2)
        fit = Proportion(
            label, _PROPORTIONS[name], Tally.of_rows(self.sample, cells, is_possible), draws
        )
        fit.digits = None if name == "coverage" else OfLosses.digits
        return fit

    @cached_property
    def curve(self) -> RiskCoverage:
        if self.sample.weights is None and self.sample.weight_unit == 1:
            return curve_of(Losses(0 - self.sample.scores, self.losses, None))
        return self._curve_with(self.sample.cases())

    def _curve_with(self, times: Floats) -> RiskCoverage:
        weights = times * self.sample.case_weights() * self.sample.weight_unit
        return curve_of(Losses(0 - self.sample.scores, self.losses, weights))

    def _values_on(self, curve: RiskCoverage) -> dict[str, float]:
        found = {name: getattr(curve, name) for name in ("aurc", "excess_aurc", "augrc")}
        points = {name: value_on(curve, f) for name, (_, f) in self.figures.items() if f}
        return found | {"mean_loss": curve.risk_at(1)} | points

    @cached_property
    def values(self) -> dict[str, float]:
        return self._values_on(self.curve)

    @cached_property
    def _distributions(self) -> dict[str, Floats]:
        answers = self.resamples.answers
        names = [name for name, each in self.figures.items() if each.formula]
        found = dict(zip(names, answers["figures"], strict=True))
        found |= {name: answers[name][0].copy() for name in ("aurc", "augrc", "mean_loss")}
        return found | {"excess_aurc": excess_over(found["aurc"], answers["perfect_aurc"][0])}

    @cached_property
    def group_influences(self) -> dict[str, Floats]:
        def values_with(times: Floats) -> list[float]:
            return list(self._values_on(self._curve_with(times)).values())

        return dict(zip(self.figures, group_influences(self.sample, values_with).T, strict=True))

    @cached_property
    def extreme_losses(self) -> tuple[float, float]:
        """The least and the greatest loss seen, with 0 between them. If all are 0, one may be 1."""
        least, greatest = float(min(self.losses.min(), 0)), float(max(self.losses.max(), 0))
        return least, greatest if greatest - least > 1e-150 else 1.0

    @cached_property
    def unseen_weight(self) -> float:
        """The weight of one more independent case."""
        sample = self.sample
        together = max(sample.rows_that_move_together, sample.design_effect(self.losses))
        return float(sample.typical_weights[0] * together)

    def is_answered(self, coverage: float) -> Array:
        return (
            self.sample.scores <= -self.curve.threshold[self.curve.coverage.searchsorted(coverage)]
        )


class OfLosses(Fit):
    """A figure on the scale of the losses."""

    digits: int | None = 3

    def __init__(self, model: LossModel, name: str, draws: Draws) -> None:
        (label, formula), (least, greatest) = model.figures[name], model.extreme_losses
        bounds = (
            (-math.inf if least < 0 and name != "excess_aurc" else 0),
            (math.inf if greatest > 1 or least < 0 else 1),
        )
        super().__init__(label, model.sample, model.values[name], draws, bounds)
        self.model, self.name, self.parameters = model, name, formula[1] if formula else {}
        self.moves_in_jumps = bool(self.parameters.keys() & {"risk", "coverage"})

    def group_influence(self) -> Floats:
        return self.model.group_influences[self.name]

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        """An answered case could have the least or the greatest loss that was seen."""
        model, (least, greatest) = self.model, self.model.extreme_losses
        coverage = self.parameters.get("coverage", 1)
        coverage = model.values["coverage"] if self.name == "risk" else coverage
        answered = self.sample.case_weights()[model.is_answered(coverage)].sum()
        share = min(_TYPICAL_EFFECTS.get(self.name, 1) * model.unseen_weight / answered, 1)
        return share * max(self.apparent - least, 0), share * max(greatest - self.apparent, 0)


class AtRisk(OfLosses):
    """The largest coverage whose risk is within a stated one, or the threshold that gives it."""

    def __init__(self, model: LossModel, name: str, draws: Draws) -> None:
        super().__init__(model, name, draws)
        self.is_threshold = name == "threshold_at_risk"
        self.bounds = (-math.inf, math.inf) if self.is_threshold else (0, 1)
        self.digits = 6 if self.is_threshold else None

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        return self.moved_towards_bounds(self.model.unseen_weight / self.sample.class_weights[0])

    @cached_property
    def risks(self) -> tuple[Floats, Floats, Floats]:
        """At each point of the curve: the risk, its variance, and an unseen case's share."""
        model, sample, risk = self.model, self.sample, self.model.curve.risk
        weights, losses = sample.case_weights(), model.losses
        ends = np.flatnonzero(np.r_[sample.scores[1:] != sample.scores[:-1], True])
        plain, by_loss, by_square = (np.cumsum(weights**2 * losses**k)[ends] for k in range(3))
        answered = np.cumsum(weights)[ends]
        variance = np.maximum(by_square - 2 * risk * by_loss + risk**2 * plain, 0) / answered**2
        unseen = np.minimum(model.unseen_weight / answered, 1)
        return risk, variance * sample.design_effect(losses), unseen


class AreaDifference(DifferenceOfMeans):
    """Between two orders in which the same losses are answered."""

    first: OfLosses

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        """One more loss moves it only as far as the two scores place that case apart."""
        model, term = self.first.model, _AREA_TERMS[self.first.name]
        gap = self.typical_gap(lambda each: term(each.placed(0, among=0)))
        share = model.unseen_weight / self.sample.class_weights[0]
        effect = float(share * gap * np.ptp(model.extreme_losses))
        return effect, effect


def difference_of(name: str, first: Fit, second: Fit, are_losses_shared: bool) -> Difference:
    is_of_orders = are_losses_shared and name in _AREA_TERMS
    return AreaDifference(first, second) if is_of_orders else Difference(first, second)

"""One score's rows with a band or a rule, and what became of them in the resamples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone._types import Floats
from grayzone.inference._cells import Cells
from grayzone.inference._engine import Resampling, resample
from grayzone.inference._jobs import Answers, BandJob, value_key
from grayzone.inference._observed import Observed
from grayzone.inference._ranking import Ranking
from grayzone.inference._reweighing import Reweighing
from grayzone.rules._rule import Rule, Traits, traits_of
from grayzone.rules._select import band_by
from grayzone.stats._given import Function
from grayzone.stats._ratios import RATIOS, Share
from grayzone.stats._statistic import Statistic, is_built_in

HELD_SPREAD = 0.5
"""A rule holds a statistic whose spread is under this part of what it is with the band fixed."""


@dataclass(frozen=True)
class BandModel:
    observed: Observed
    given_band: Band | None
    """What was given or chosen. None if only what needs no band was asked for."""
    rule: Rule | None
    estimates: Mapping[str, float]
    """The added statistics' values on the rows as they are."""
    resamples: Answers
    without_confidence: "BandModel | None" = None
    """For a rule with a confidence: the same without it, which is what aims at the ideal band."""

    @property
    def ranking(self) -> Ranking:
        return self.observed.ranking

    @cached_property
    def band(self) -> Band:
        return self.given_band or self.ranking.middle_band()

    @cached_property
    def cells(self) -> Cells:
        return self.ranking.cells(self.band)

    @cached_property
    def traits(self) -> Traits:
        if self.rule is None:
            return Traits(has_one_threshold=self.has_one_threshold)
        return traits_of(self.rule)

    @property
    def has_one_threshold(self) -> bool:
        return self.band.lower == self.band.upper

    @cached_property
    def held_at_target(self) -> tuple[str, ...]:
        """What the rule sets to its target, so that resamples hardly move it."""
        if self.rule is None:
            return ()
        if (declared := self.rule.held_at_target) is None:
            return tuple(
                name for name in RATIOS if all(map(self._hardly_moves, RATIOS[name].shares))
            )
        return () if self.has_one_threshold and not self.traits.has_one_threshold else declared

    def _hardly_moves(self, share: Share) -> bool:
        values = defined(share.of(self.resamples["cells"]))
        held_still = self.cells.variance(share.gradient(self.cells.weights))
        return bool(len(values) and values.var() < HELD_SPREAD**2 * held_still)

    @cached_property
    def pooled_out_of_bag(self) -> Floats:
        return np.nansum(self.resamples["cells_out_of_bag"], axis=1)

    def optimism(self, of_cells: Callable[[Floats], Any]) -> float:
        """Efron's correction: what a band gains in its own resample over the original rows."""
        gains = self.gains(of_cells)
        return float(gains.mean()) if len(gains) else 0.0

    def gains(self, of_cells: Callable[[Floats], Any]) -> Floats:
        return defined(of_cells(self.resamples["cells"]) - of_cells(self._original_cells))

    def less_optimism(self, share: Share) -> float:
        return float(np.clip(share.of(self.cells.weights) - self.optimism(share.of), 0, 1))

    @cached_property
    def _original_cells(self) -> Floats:
        """The cells of the original rows under each resample's band."""
        return self.ranking.cells_at(*self.resamples["thresholds"])


def defined(values: Floats) -> Floats:
    return values[~np.isnan(values)]


@np.errstate(all="ignore")
def resampled_models(
    choices: Sequence[Band | Rule | None],
    observations: Sequence[Observed],
    statistics: Mapping[str, Statistic],
    resampling: Resampling,
    known: Sequence[Band | None] = (),
) -> list[BandModel]:
    """A model for each score, all from the same resamples. `known` has bands chosen already.

    All the bands are oriented.
    """
    asked = list(zip(choices, observations, strict=True))
    without_confidence = {
        k: (plain, observed)
        for k, (choice, observed) in enumerate(asked)
        if resampling.method == "auto"
        and isinstance(choice, Rule)
        and (plain := traits_of(choice).without_confidence)
    }
    models = _resampled([*asked, *without_confidence.values()], statistics, resampling, known)
    extra = dict(zip(without_confidence, models[len(asked) :], strict=True))
    return [replace(models[k], without_confidence=extra.get(k)) for k in range(len(asked))]


def _resampled(
    asked: list[tuple[Band | Rule | None, Observed]],
    statistics: Mapping[str, Statistic],
    resampling: Resampling,
    known: Sequence[Band | None],
) -> list[BandModel]:
    # Bands and estimates come first, so that what cannot work fails before the long work.
    rest = asked[len(known) :]
    bands = [
        *known,
        *(
            band_by(choice, each.tabulated(), each.low_is_positive)
            if isinstance(choice, Rule)
            else choice
            for choice, each in rest
        ),
    ]
    estimates = [
        estimates_of(statistics, each.ranking.of_cases, band)
        for (_, each), band in zip(asked, bands, strict=True)
    ]
    jobs = [BandJob(each.ranking, choice, statistics) for choice, each in asked]
    found = zip(asked, bands, estimates, resample(jobs, resampling), strict=True)
    models = [
        BandModel(each, band, choice if isinstance(choice, Rule) else None, values, answers)
        for (choice, each), band, values, answers in found
    ]
    return [_without_binning_error(model, statistics) for model in models]


def _without_binning_error(model: BandModel, statistics: Mapping[str, Statistic]) -> BandModel:
    """Resamples of binned scores centre on the bins' figures. Move them to the cases' own."""
    ranking = model.ranking
    if ranking.of_cases is ranking:
        return model
    binned = estimates_of(statistics, ranking, model.given_band)
    errors = {value_key(name): value - model.estimates[name] for name, value in binned.items()}
    errors["auroc"] = Ranking.placements(ranking)[0] - ranking.of_cases.placements()[0]
    moved = {key: values - errors.get(key, 0) for key, values in model.resamples.items()}
    return replace(model, resamples=moved)


def estimates_of(
    statistics: Mapping[str, Statistic], ranking: Ranking, band: Band | None
) -> dict[str, float]:
    if not statistics:
        return {}
    reweighing = Reweighing(ranking)
    values: dict[str, float] = {}
    for name, each in statistics.items():
        try:
            values |= reweighing.values({name: each}, ranking.cases(), band)
            if isinstance(each, Function):
                reweighing.require_weights_used(each)
        except Exception as error:
            if not is_built_in(each):
                error.add_note(f"This came from statistics[{name!r}]. {_hint(each, band)}".strip())
            raise
    for name, value in values.items():
        least, greatest = statistics[name].bounds
        if max(least - value, value - greatest) > 1e-9 * max(1, abs(value)):
            raise ValueError(
                f"the statistic {statistics[name].label!r} is {value}, outside its bounds "
                f"{(least, greatest)}; correct one of the two"
            )
    return values


def _hint(statistic: Statistic, band: Band | None) -> str:
    if isinstance(statistic, Function):
        return (
            "It is called as f(y_true, y_score, sample_weight=...), with scores. For decisions, "
            "use grayzone.stats.FScore, Mcc or a Statistic of your own."
        )
    return "No band was given." if band is None and statistic.uses_band else ""

"""One score's sample with a band or a rule, and the fit of each of its statistics."""

import math
from collections.abc import Collection, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone._types import Floats
from grayzone.inference._guarantee import band_for, rule_for_resamples
from grayzone.inference.fits._fit import Draws, Fit
from grayzone.inference.fits._of_cells import CellFunction, Proportion, Quotient, Transformed
from grayzone.inference.fits._of_scores import Added, Auroc, OfRanks, Threshold, auroc_of
from grayzone.inference.fits._stakes import CostAtStakes, StakedCost, at_stakes
from grayzone.inference.resample._engine import Resamples, Settings
from grayzone.inference.resample._jobs import Answers, BandJob, original_key, value_key
from grayzone.inference.resample._reweighing import values_of
from grayzone.inference.sample._sample import Sample
from grayzone.inference.sample._tally import OfCells, Tally, cells_at
from grayzone.rules._rule import Rule, Traits, traits_of
from grayzone.stats._of_cells import FScore
from grayzone.stats._ratios import FN, FP, RATIOS, TP, Ratio, Share, label_at, ratios_at
from grayzone.stats._statistic import (
    Statistic,
    band_read_by,
    follows_from_cells,
    has_closed_form,
    rank_traits,
    value_of_cells,
)

THRESHOLD_LABELS = {"lower": "Lower threshold", "upper": "Upper threshold"}
_JACCARD = Share((TP,), (TP, FP, FN))
"""F1 is 2J / (1 + J) of this proportion."""
_ANY_BAND = Band(0, 0)
"""The prevalence is the same under every band."""


class Model:
    """A sample with the band or the rule to be judged on it. It makes the fit of each statistic.

    High scores mean positive here. What cannot work fails at once, before any resample is drawn.
    """

    def __init__(
        self,
        sample: Sample,
        choice: Band | Rule | None,
        added: Mapping[str, Statistic],
        settings: Settings,
        band: Band | None = None,
    ) -> None:
        """`band` is what the rule chooses on this sample, if the caller knows that already."""
        added = at_stakes(added, sample)
        self.sample, self.added, self.settings = sample, added, settings
        self.rule = choice if isinstance(choice, Rule) else None
        if isinstance(choice, Rule):
            self.band: Band | None = band or band_for(choice, sample)
        else:
            self.band = choice
        self.tally = Tally.of_band(sample, self.band or _ANY_BAND)
        self.is_tuned = self.rule is not None and not settings.is_textbook
        """Whether the band is chosen again in each resample, which the textbook methods omit."""
        self._of_scores = {k: each for k, each in added.items() if not self._is_of_tally(each)}
        self._values = values_of(self._of_scores, sample.of_cases, self.band)
        self.auroc = Auroc(sample, Draws(partial(self._answer, "auroc")))
        self._resampled_choice: Band | Rule | None = self.band
        if self.is_tuned and self.rule and self.band:
            self._resampled_choice = rule_for_resamples(self.rule, sample, self.band)
        job = BandJob(
            sample, self._resampled_choice, added, auroc=self.auroc.apparent, values=self._values
        )
        self.resamples = Resamples(job, settings)

    @property
    def _held_at_target(self) -> Collection[str] | None:
        return self.rule.held_at_target if self.rule else None

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self.rule) if self.rule else Traits()

    def fits(self, prevalence: float | None = None) -> dict[str, Fit]:
        """The usual statistics, and then the added ones."""
        ratios = ratios_at(prevalence) if self.band else {"prevalence": RATIOS["prevalence"]}
        fits = {name: self._of_ratio(name, ratio) for name, ratio in ratios.items()}
        if prevalence:
            for name, ratio in ("ppv", "lr_pos"), ("npv", "lr_neg"):
                bayes = partial(_predictive_value, name, prevalence)
                fits[name] = Transformed(label_at(RATIOS[name], prevalence), fits[ratio], bayes)
        added = {name: self._of_added(name, each) for name, each in self.added.items()}
        return fits | {"auroc": self.auroc} | added

    def thresholds(self) -> dict[str, Fit]:
        """Only a band that is chosen again in each resample has thresholds that vary."""
        if not (self.is_tuned and self.band):
            return {}
        quantiles = dict(self.traits.quantiles)
        if self.band.lower == self.band.upper:  # two targets that meet set no quantile
            lone = quantiles.values() if self.traits.has_one_threshold else ()
            quantiles = {name: each for name in THRESHOLD_LABELS for each in lone}
        return {
            name: Threshold(
                label,
                self.sample,
                getattr(self.band, name),
                Draws(partial(self._answer, "thresholds", row)),
                quantiles.get(name),
            )
            for row, (name, label) in enumerate(THRESHOLD_LABELS.items())
        }

    def thresholds_read(self) -> list[float]:
        """Those at which a table's cases are counted. A rule chooses ones that are on its grid."""
        if (table := self.sample.table) is None:
            return []
        own = (band_read_by(s, table, None) for s in self._of_scores.values() if has_closed_form(s))
        bands = [None if self.rule else self.band, *own]
        return [threshold for each in bands if each for threshold in (each.lower, each.upper)]

    def _of_ratio(self, name: str, ratio: Ratio) -> Fit:
        held = self._held_at_target
        draws = self._draws_of_cells(ratio.of)._replace(
            is_held=None if held is None else name in held
        )
        if ratio.divided_by:
            top, bottom = (self._proportion(ratio.label, share) for share in ratio.shares)
            return Quotient(ratio.label, top, bottom, draws)
        draws = draws._replace(is_flattered=ratio.higher_is_better is not None)
        draws = Draws(draws.values) if name == "prevalence" else draws  # it ignores the band
        return Proportion(ratio.label, ratio.share, self.tally, draws)

    def _proportion(self, label: str, share: Share) -> Proportion:
        return Proportion(label, share, self.tally, self._draws_of_cells(share.of))

    def _of_added(self, name: str, statistic: Statistic) -> Fit:
        label, draws = statistic.label, Draws(partial(self._answer, value_key(name)))
        if has_closed_form(statistic):
            if statistic == FScore(beta=1):
                return Transformed(label, self._proportion(label, _JACCARD), _f1)
            of, tally = partial(value_of_cells, statistic), self.tally
            if self._is_of_tally(statistic):
                draws = self._draws_of_cells(of)
            else:
                tally = Tally.of_band(
                    self.sample, band_read_by(statistic, self.sample.contents, None)
                )
            return CellFunction(label, of, tally, draws, statistic.bounds)
        if rank_traits(statistic):
            return OfRanks(statistic, self.sample, self._values[name], draws)
        if self.is_tuned and statistic.uses_band:
            draws = draws._replace(on_original=partial(self._answer, original_key(name)))
        kind = StakedCost if isinstance(statistic, CostAtStakes) else Added
        return kind(statistic, self.sample, self.band, self._values[name], draws)

    def _is_of_tally(self, statistic: Statistic) -> bool:
        return self.band is not None and follows_from_cells(statistic)

    def _draws_of_cells(self, of: OfCells) -> Draws:
        on_original = (lambda: of(self._original_cells)) if self.is_tuned else None
        return Draws(lambda: of(self._answers["cells"]), on_original)

    def _answer(self, key: str, row: int = 0) -> Floats:
        return self._answers[key][row]

    @cached_property
    def _original_cells(self) -> Floats:
        """The cells of the original rows under each resample's band."""
        return cells_at(self.sample, *self._answers["thresholds"])

    @cached_property
    def _answers(self) -> Answers:
        """With buckets, the resamples are shifted from the binned figures to the exact ones."""
        answers = self.resamples.answers
        if self.sample.of_cases is self.sample:
            return answers
        binned = values_of(self._of_scores, self.sample, self.band)
        errors = {value_key(name): value - self._values[name] for name, value in binned.items()}
        errors["auroc"] = auroc_of(self.sample) - self.auroc.apparent
        return {key: values - errors.get(key, 0) for key, values in answers.items()}

    @property
    def resamples_without_band(self) -> int:
        if not (self.is_tuned and self.resamples.are_drawn):
            return 0
        return sum(map(math.isnan, self._answer("thresholds")))


def _predictive_value(name: str, prevalence: float, likelihood_ratio: Any) -> Any:
    """Bayes' rule."""
    odds = np.multiply(likelihood_ratio, prevalence / (1 - prevalence))
    return 1 / (1 + (1 / odds if name == "ppv" else odds))


def _f1(jaccard: Any) -> Any:
    return 2 * jaccard / (1 + jaccard)

"""One score's rows with a band or a rule, and what became of them in the resamples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grayzone._band import Band
from grayzone._inputs.binary import Sample
from grayzone._types import Floats
from grayzone.inference._cells import Cells
from grayzone.inference._engine import Job, Resampling, resample
from grayzone.inference._ranking import Ranking
from grayzone.stats._ratios import Share
from grayzone.thresholds._rules import Budget, Rule, Targets, band_by, core_rule


@dataclass(frozen=True)
class Resamples:
    """What Rust returns for a band or a rule, by name. Each has a column for each resample."""

    areas: Floats
    cells: Floats
    thresholds: Floats
    """Empty for a fixed band, as is the next."""
    cells_out_of_bag: Floats

    @classmethod
    def of(cls, values: Floats) -> "Resamples":
        return cls(values[0], values[1:7], values[7:9], values[9:15])


@dataclass(frozen=True)
class BandModel:
    ranking: Ranking
    band: Band
    rule: Rule | None
    resamples: Resamples
    without_confidence: "BandModel | None" = None
    """For a rule with a confidence: the same without it, which is what aims at the ideal band."""

    @cached_property
    def cells(self) -> Cells:
        return self.ranking.cells(self.band)

    @property
    def has_one_threshold(self) -> bool:
        return self.band.lower == self.band.upper

    @property
    def always_has_one_threshold(self) -> bool:
        return self.rule == Budget(0) or (self.rule is None and self.has_one_threshold)

    @property
    def held_at_target(self) -> tuple[str, ...]:
        """What the rule sets to its target, so that resamples hardly move it."""
        if not isinstance(self.rule, Targets) or self.has_one_threshold:
            return ()
        return ("sn_rule_out", "sp_rule_in") if self.rule.sn else ("npv", "ppv")

    @cached_property
    def pooled_out_of_bag(self) -> Floats:
        return np.nansum(self.resamples.cells_out_of_bag, axis=1)

    def less_optimism(self, share: Share) -> float:
        """Efron's correction: what a band gains in its own resample over the original rows."""
        gains = share.of(self.resamples.cells) - share.of(self._original_cells)
        gains = gains[~np.isnan(gains)]
        optimism = gains.mean() if len(gains) else 0.0
        return float(np.clip(share.of(self.cells.weights) - optimism, 0, 1))

    @cached_property
    def _original_cells(self) -> Floats:
        """Of the original rows, under each resample's band."""
        return self.ranking.cells_at(*self.resamples.thresholds)


def resampled_models(
    choices: Sequence[Band | Rule],
    samples: Sequence[Sample],
    rankings: Sequence[Ranking],
    resampling: Resampling,
) -> list[BandModel]:
    """A model for each score, all from the same resamples."""
    asked = list(zip(choices, samples, rankings, strict=True))
    without_confidence = {
        k: (replace(choice, confidence=None), sample, ranking)
        for k, (choice, sample, ranking) in enumerate(asked)
        if resampling.method == "auto" and isinstance(choice, Targets) and choice.confidence
    }
    models = _resampled([*asked, *without_confidence.values()], resampling)
    extra = dict(zip(without_confidence, models[len(asked) :], strict=True))
    return [replace(models[k], without_confidence=extra.get(k)) for k in range(len(asked))]


def _resampled(
    asked: list[tuple[Band | Rule, Sample, Ranking]], resampling: Resampling
) -> list[BandModel]:
    # The bands come first, so that a rule that cannot be met fails before the long work.
    bands = [c if isinstance(c, Band) else band_by(c, sample) for c, sample, _ in asked]
    values = resample([_job(ranking, choice) for choice, _, ranking in asked], resampling)
    return [
        BandModel(ranking, band, choice if isinstance(choice, Rule) else None, Resamples.of(found))
        for (choice, _, ranking), band, found in zip(asked, bands, values, strict=True)
    ]


def _job(ranking: Ranking, choice: Band | Rule) -> Job:
    return ranking, [choice.lower, choice.upper] if isinstance(choice, Band) else core_rule(choice)

"""A band whose indeterminate and invalid rows go on to a second test, judged as one test."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone._inputs.binary import LabelledRows
from grayzone._types import Array, Floats
from grayzone.inference.fits._fit import Draws, Fit
from grayzone.inference.fits._model import Model
from grayzone.inference.fits._of_cells import Proportion
from grayzone.inference.resample._engine import Resamples, Settings
from grayzone.inference.resample._jobs import PathwayJob
from grayzone.inference.resample._pathway import Steps
from grayzone.inference.sample._ordering import sorted_samples_with_values
from grayzone.inference.sample._sample import Sample
from grayzone.inference.sample._tally import Tally
from grayzone.rules._rule import Rule
from grayzone.stats._ratios import PATHWAY_LABELS, RATIOS
from grayzone.stats._statistic import Statistic


def sample_with_steps(
    rows: LabelledRows, steps: Steps, clusters: Any, strata: Any, *, is_low: bool
) -> tuple[Sample, Steps]:
    """Sort the rows, and their steps with them."""
    both = 2.0 * steps.second_calls + steps.is_invalid
    ((sample, both),) = sorted_samples_with_values([rows], [both], clusters, strata, "y_true")
    return replace(sample, low_is_positive=is_low), Steps(both.astype(np.uint8) // 2, both % 2 > 0)


class Pathway(Model):
    """Its tally has the final calls. Any added statistics must follow from that alone."""

    def __init__(
        self,
        sample: Sample,
        steps: Steps,
        choice: Band | Rule,
        added: Mapping[str, Statistic],
        settings: Settings,
        band: Band | None = None,
    ) -> None:
        super().__init__(sample, choice, added, settings, band)
        assert self.band is not None
        can_refer = bool(steps.is_invalid.any()) or self.band.lower < self.band.upper
        self._tallies = {
            name: _tally(sample, cells, can_refer or name == "invalid_rate")
            for name, cells in steps.cells(sample, self.band).items()
        }
        self.tally = self._tallies["cells"]
        job = PathwayJob(sample, steps, self._resampled_choice or self.band)
        self.resamples = Resamples(job, settings)

    def fits(self, prevalence: float | None = None) -> dict[str, Fit]:
        """A pathway has no score, and so no AUROC."""
        fits = {name: fit for name, fit in super().fits(prevalence).items() if name != "auroc"}
        return fits | {"referred": self.share("referred")}

    def thresholds(self) -> dict[str, Fit]:
        """They belong to the first test, whose own result has their intervals."""
        return {}

    def share(self, name: str) -> Fit:
        """`name` is one of `PATHWAY_LABELS`."""
        share = RATIOS["indet_frac"].share
        draws = Draws(lambda: share.of(self._answers[name]))
        if self.is_tuned and name == "referred":
            draws = draws._replace(on_original=lambda: share.of(self._answers["original referred"]))
        return Proportion(PATHWAY_LABELS[name], share, self._tallies[name], draws)

    @property
    def _held_at_target(self) -> Collection[str] | None:
        return ()

    @cached_property
    def _original_cells(self) -> Floats:
        return self._answers["original cells"]


def _tally(sample: Sample, cells: Array, can_be_indeterminate: bool) -> Tally:
    return Tally.of_rows(sample, cells, np.array([True, True, can_be_indeterminate] * 2))

"""The resamples of a pathway: a band, and a second test for the rows that it leaves open."""

import math
from dataclasses import dataclass

import numpy as np

from grayzone import _core
from grayzone._band import Band
from grayzone._types import Array
from grayzone.inference.resample._reweighing import Reweighing
from grayzone.inference.sample._sample import Sample, sum_by
from grayzone.rules._rule import Rule
from grayzone.rules._select import chosen_by

CALLED_NEGATIVE, CALLED_POSITIVE, CALLED_INDETERMINATE = range(3)
"""The calls, as `Band.decide` numbers them."""


@dataclass(frozen=True)
class Steps:
    """What a pathway needs of each row beside its score, in the order of the sample."""

    second_calls: Array
    """Indeterminate where the second test was not done."""
    is_invalid: Array
    """Whether the first test failed. Such a row is referred, whatever its score."""

    def cells(self, sample: Sample, band: Band) -> dict[str, Array]:
        """Each row's cell in three tables, whose indeterminate cases are: those with no final
        answer, those that were referred, and those that were invalid."""
        first = np.where(self.is_invalid, CALLED_INDETERMINATE, band.decide(sample.scores))
        calls = {
            "cells": np.where(first == CALLED_INDETERMINATE, self.second_calls, first),
            "referred": first,
            "invalid_rate": CALLED_INDETERMINATE * self.is_invalid,
        }
        return {name: (3 * sample.labels + each).astype(np.uint8) for name, each in calls.items()}


def resampled(
    reweighing: Reweighing, steps: Steps, choice: Band | Rule, key: bytes, number: int
) -> dict[str, Array]:
    """One resample's thresholds and tables, and what its band makes of the original rows."""
    sample = reweighing.sample
    times = _core.times_drawn(sample, key, number)
    band: Band | None = choice if isinstance(choice, Band) else None
    if isinstance(choice, Rule):
        band = chosen_by(choice, reweighing.contents(times * ~steps.is_invalid))
    # Where no band meets the rule, every figure is NaN.
    used, scale = (band, 1.0) if band else (Band(0, 0), math.nan)
    found = {"thresholds": scale * np.array([used.lower, used.upper])}
    for name, cells in steps.cells(sample, used).items():
        found[name] = scale * sum_by(cells, times * sample.case_weights(), 6)
        found[f"original {name}"] = scale * sum_by(cells, sample.weights, 6)
    return found

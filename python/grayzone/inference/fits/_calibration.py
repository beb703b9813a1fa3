"""The Brier score and the ECE, and their changes from a baseline."""

from functools import cached_property

import numpy as np

from grayzone._proportions import normal_quantile
from grayzone._types import Array, Floats
from grayzone.calibration._noise import expected_gap
from grayzone.inference.fits._difference import Difference, DifferenceOfMeans
from grayzone.inference.fits._fit import Draws, Fit
from grayzone.inference.resample._engine import Resamples
from grayzone.inference.sample._sample import FEW_EVENTS, Sample


class Mean(Fit):
    """The weighted mean of a term for each row. It lies from 0 to 1."""

    def __init__(self, label: str, sample: Sample, terms: Floats, draws: Draws) -> None:
        mean = max(np.average(terms, weights=sample.row_weights()), 0)  # it can round to below 0
        super().__init__(label, sample, mean, draws)
        self.terms = terms

    def influence(self) -> Floats:
        return self.sample.by_unit(self.terms - self.apparent) / self.sample.class_weights.sum()

    @property
    def units(self) -> float:
        return self.sample.all_units

    @cached_property
    def unseen_share(self) -> float:
        """The share of all the weight that one more independent case would be."""
        sample = self.sample
        unseen = np.nanmax(sample.typical_weights) * sample.rows_that_move_together
        return float(unseen / sample.class_weights.sum())

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        return self.moved_towards_bounds(self.unseen_share)


class Brier(Mean):
    def __init__(self, sample: Sample, resamples: Resamples) -> None:
        draws = Draws(lambda: np.maximum(resamples.answers["brier"][0], 0))
        super().__init__("Brier score", sample, (sample.labels - sample.scores) ** 2, draws)

    @property
    def has_events(self) -> bool:
        """Whether each class has enough cases to show how large the errors on it can be."""
        return all(self.sample.class_sizes) and self.sample.independent_cases >= FEW_EVENTS


class Ece(Mean):
    def __init__(self, sample: Sample, bins: Array, resamples: Resamples) -> None:
        errors = sample.labels - sample.scores
        signs = np.sign(np.bincount(bins, sample.row_weights() * errors))[bins]
        draws = Draws(lambda: np.maximum(resamples.answers["ece"][0], 0))
        super().__init__("Expected calibration error", sample, signs * errors, draws)
        self._bins, self._resamples = bins, resamples

    @cached_property
    def under_truths(self) -> Floats:
        """What the resamples' noise gives under truths spaced evenly from 0 to the estimate."""
        return np.r_[self._resamples.answers["ece_under_truths"], self.distribution[None]]

    def noise_if_calibrated(self, level: float) -> float:
        """A high ECE for outcomes drawn from the predictions. Bins with one outcome need this."""
        sample, bins, p = self.sample, self._bins, self.sample.scores
        weights = sample.row_weights() / sample.row_weights().sum()
        variances = np.bincount(bins, weights**2 * p * (1 - p) / sample.cases())
        shares = np.bincount(bins, weights)
        gaps = shares * expected_gap(np.bincount(bins, weights * p) / shares, variances / shares**2)
        spread = np.sqrt(max(np.nansum(variances - gaps**2), 0))
        return float(np.nansum(gaps) + normal_quantile(level) * spread)


class BrierDifference(DifferenceOfMeans):
    first: Brier

    @cached_property
    def unseen_effects(self) -> tuple[float, float]:
        """One case moves it by up to twice the gap between its two predictions."""
        effect = self.first.unseen_share * min(2 * self.typical_gap(lambda each: each.scores), 1)
        return effect, effect


class EceDifference(Difference):
    """Noise raises two ECEs by different amounts, which only their own intervals allow for."""

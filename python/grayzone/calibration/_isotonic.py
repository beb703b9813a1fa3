"""The isotonic calibration curve, and the exact decomposition of the Brier score that it gives."""

import numpy as np

from grayzone import _core
from grayzone._types import Floats
from grayzone.table._contents import Contents


def isotonic_curve(contents: Contents) -> Floats:
    """At each score, the rising share of positives that fits the outcomes best."""
    return _core.rising_shares(np.ascontiguousarray(contents.weights))


def brier_parts(contents: Contents) -> dict[str, float]:
    """After Dimitriadis, Gneiting and Jordan (2021). No choice of bins enters."""
    negatives, positives = (contents.weights / contents.totals.sum()).T

    def brier(predicted: Floats | float) -> float:
        return float(np.sum(negatives * predicted**2 + positives * (1 - predicted) ** 2))

    given, best = brier(contents.scores), brier(isotonic_curve(contents))
    uncertainty = brier(contents.totals[1] / contents.totals.sum())
    return {
        "brier": given,
        "miscalibration": max(given - best, 0.0),
        "discrimination": max(uncertainty - best, 0.0),
        "uncertainty": uncertainty,
    }

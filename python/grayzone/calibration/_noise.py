"""How much of a bin's gap between accuracy and confidence is chance."""

import numpy as np

from grayzone._types import Floats

_NORMAL_FROM_VARIANCE = 1e4


def expected_gap(confidence: Floats, variance: Floats) -> Floats:
    """The mean absolute gap when the predictions are right and the accuracy has this variance.

    The hits are taken as binomial with the same mean and variance, whose mean deviation de Moivre
    gave. That is exact for equal predictions and, unlike a normal curve, good in sparse bins.
    """
    from scipy.special import gammaln

    rare = np.minimum(confidence, 1 - confidence)
    with np.errstate(all="ignore"):
        trials = np.maximum(rare * (1 - rare) / variance, 1)
        above = np.floor(trials * rare) + 1
        ways = gammaln(trials + 1) - gammaln(above + 1) - gammaln(trials - above + 1)
        log_mass = ways + above * np.log(rare) + (trials - above + 1) * np.log1p(-rare)
        binomial = 2 * above * np.exp(log_mass) / trials
        is_sparse = (trials * rare < _NORMAL_FROM_VARIANCE) & (rare > 0) & (trials < 1e11)
    return np.where(is_sparse, binomial, np.sqrt(2 / np.pi * variance))


def debiased_gap(gap: Floats, variance: Floats) -> Floats:
    """The gap, less what normal noise of this variance would add to a true gap of that size."""
    from scipy.special import erfc

    with np.errstate(all="ignore"):
        z = gap / np.sqrt(2 * variance)
        added = np.sqrt(2 / np.pi * variance) * np.exp(-z * z) - gap * erfc(z)
    return gap - np.where(variance > 0, added, 0)

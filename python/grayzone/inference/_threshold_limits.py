"""The interval of `method="auto"` for the thresholds of a rule's ideal band.

A threshold is placed by the errors beyond it, and no resample can put it past the last of them.
So with few errors, the interval also spans the scores at which the error rate could be the same
in the population (Woodruff's interval for a quantile).
"""

import math

import numpy as np

from grayzone._types import Floats
from grayzone.inference._limits import Limits
from grayzone.inference._measures import Threshold
from grayzone.inference._model import BandModel
from grayzone.inference._quantiles import percentile
from grayzone.inference._score import Proportion, proportion_in, weakest
from grayzone.stats._ratios import FN, FP, NEGATIVES, POSITIVES, Share

_FEW_ERRORS = 12
_ERROR_RATES = {"lower": Share((FN,), POSITIVES), "upper": Share((FP,), NEGATIVES)}


def threshold_limits(measure: Threshold, level: float) -> Limits:
    model = measure.model.without_confidence or measure.model
    found = percentile(Threshold(model, measure.name), level)
    if model.traits.couples_thresholds and math.isfinite(found.low + found.high + measure.estimate):
        # A sample's best band seldom spends a whole budget, so the resamples can lean inwards.
        mirrored = Limits(-found.high, -found.low, "").shifted(
            2 * measure.estimate, (model.ranking.scores.min(), model.ranking.scores.max())
        )
        found = found.reaching(mirrored, "mirrored-percentile")
    for name in model.traits.placed_by if model.has_one_threshold else [measure.name]:
        if _has_few_errors(model, name):
            found = found.reaching(_by_ranks(model, name, level), "percentile+ranks")
    return found.holding(measure.estimate)


def is_loosely_placed(model: BandModel) -> bool:
    """Whether a sample like this one can put a rule's band far from the ideal one."""
    return model.ranking.has_few_scores() or any(
        _has_few_errors(model, name) for name in model.traits.placed_by
    )


def _has_few_errors(model: BandModel, name: str) -> bool:
    rate = _error_rate(model, name)
    return rate.value * min(rate.below.cases, rate.above.cases) < _FEW_ERRORS


def _error_rate(model: BandModel, name: str) -> Proportion:
    rates = {key: proportion_in(share, model.cells) for key, share in _ERROR_RATES.items()}
    if not model.traits.couples_thresholds:
        return rates[name]
    # A budget balances the two rates, so the less certain one moves both thresholds.
    _, below, above = zip(*rates.values(), strict=True)
    return Proportion(rates[name].value, weakest(below), weakest(above))


def _by_ranks(model: BandModel, name: str, level: float) -> Limits:
    """A miss needs the percentile interval to miss too, so a lower level does: 90% for 95%."""
    ranking, rate = model.ranking, _error_rate(model, name).limits(level**2)
    scores, weights = map(ranking.by_class, (ranking.scores, ranking.row_weights()))
    if name == "lower":
        return Limits(*_around(scores[1], weights[1], rate), "ranks")
    high, low = _around(-scores[0][::-1], weights[0][::-1], rate)
    return Limits(0 - low, 0 - high, "ranks")


def _around(rising: Floats, weights: Floats, share: Limits) -> tuple[float, float]:
    """The scores that enclose every threshold with such a share of the weight below it."""
    shares = np.cumsum(weights) / weights.sum()
    below, above = shares.searchsorted([share.low, share.high], "right")
    padded = np.r_[-math.inf, rising, math.inf]
    return float(padded[below]), float(padded[above + 1])

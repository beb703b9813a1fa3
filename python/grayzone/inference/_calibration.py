"""The ECE and the Brier score as resampled statistics, and what resampling misses about them."""

from dataclasses import replace
from functools import partial

import numpy as np

from grayzone._inputs.arrays import Array, Floats
from grayzone._proportions import clopper_pearson, normal_quantile
from grayzone.calibration._noise import expected_gap
from grayzone.inference._ranking import Ranking
from grayzone.inference._resampled import Resampled
from grayzone.inference._results import Evaluation

# The rows of what Rust returns. The ECEs are under truths spaced evenly from 0 to the estimate.
_BRIER, _ECES, _ECE = 0, slice(1, None), -1


def calibration(ranking: Ranking, bins: Array, values: Floats) -> dict[str, Resampled]:
    weights, errors = ranking.row_weights(), ranking.labels - ranking.scores
    signs = np.sign(np.bincount(bins, weights * errors))[bins]

    def mean_of(label: str, terms: Floats, distribution: Floats) -> Resampled:
        mean = float(np.average(terms, weights=weights))
        influence = partial(ranking.by_unit, terms - mean)
        return Resampled(label, mean, distribution.copy(), (0, 1), influence)

    return {
        "ece": mean_of("Expected calibration error", signs * errors, values[_ECE]),
        "brier": mean_of("Brier score", errors**2, values[_BRIER]),
    }


def widened(result: Evaluation, ranking: Ranking, bins: Array, values: Floats) -> Evaluation:
    estimates, notes, level = dict(result), list(result.notes), result.confidence_level
    if np.abs(ranking.labels - ranking.scores).max() < 0.5:
        sizes = ranking.by_unit(np.ones(len(bins)))
        unseen = float(clopper_pearson(0.0, sizes.sum() ** 2 / np.sum(sizes**2), level)[1])
        for name, each in result.items():
            high = max(each.high, each.estimate + unseen * (1 - each.estimate))
            estimates[name] = replace(
                each, low=min(each.low, each.estimate * (1 - unseen)), high=high
            )
        notes.append("No case was misjudged, so the limits allow for rare ones that went unseen.")
    ece = estimates["ece"]
    reach = np.quantile(values[_ECES], (1 + level) / 2, axis=1)
    least = _least_true_ece(ece.estimate, np.maximum(reach, _model_noise(ranking, bins, level)))
    # The basic and BCa methods take too much noise off the upper limit.
    estimates["ece"] = replace(ece, low=min(ece.low, least), high=max(ece.high, float(reach[_ECE])))
    if least == 0:
        notes.append("Noise alone could give an ECE this large, so its interval starts at 0.")
    elif least < ece.low or reach[_ECE] > ece.high:
        notes.append("Noise raises an ECE, so its interval was widened to allow for that.")
    return replace(result, _estimates=estimates, notes=tuple(notes))


def _least_true_ece(estimate: float, reach: Floats) -> float:
    """The least truth that noise could raise to the estimate, from how high it raises each."""
    if estimate <= reach[0]:
        return 0.0
    truths = np.linspace(0, estimate, len(reach))
    return float(np.interp(estimate, np.maximum.accumulate(reach), truths))


def _model_noise(ranking: Ranking, bins: Array, level: float) -> float:
    """A high ECE for outcomes drawn from the predictions. Bins with one outcome need this."""
    weights, p = ranking.row_weights() / ranking.row_weights().sum(), ranking.scores
    shares, variances = np.bincount(bins, weights), np.bincount(bins, weights**2 * p * (1 - p))
    gaps = shares * expected_gap(np.bincount(bins, weights * p) / shares, variances / shares**2)
    spread = np.sqrt(max(np.nansum(variances - gaps**2), 0))
    return float(np.nansum(gaps) + normal_quantile(level) * spread)

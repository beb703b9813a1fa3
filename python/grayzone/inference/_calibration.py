"""The ECE and the Brier score as resampled statistics, and what resampling misses about them."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from grayzone._proportions import clopper_pearson, normal_quantile
from grayzone._types import Array, Floats
from grayzone.calibration._noise import expected_gap
from grayzone.inference._engine import Resampling
from grayzone.inference._measures import Mean, Measure
from grayzone.inference._note import Note
from grayzone.inference._ranking import Ranking
from grayzone.inference._results import Estimate
from grayzone.inference._score import student_stretch, unseen_reach

# The rows of what Rust returns. The ECEs are under truths spaced evenly from 0 to the estimate.
_BRIER, _ECES, _ECE = 0, slice(1, None), -1


def calibration_measures(ranking: Ranking, bins: Array, values: Floats) -> dict[str, Measure]:
    errors = ranking.labels - ranking.scores
    signs = np.sign(np.bincount(bins, ranking.row_weights() * errors))[bins]
    return {
        "ece": Mean("Expected calibration error", ranking, signs * errors, values[_ECE]),
        "brier": Mean("Brier score", ranking, errors**2, values[_BRIER]),
    }


def allow_for_noise(
    given: dict[str, Estimate],
    ranking: Ranking,
    bins: Array,
    values: Floats,
    resampling: Resampling,
) -> tuple[dict[str, Estimate], list[Note]]:
    """The estimates with wider limits where they need them, and notes that say why."""
    estimates, notes, level = dict(given), [], resampling.level
    # The intervals of "auto" always allow for an unseen case.
    if resampling.method != "auto" and np.abs(ranking.labels - ranking.scores).max() < 0.5:
        unseen = float(clopper_pearson(0.0, _kish_size(ranking), level)[1])
        for name, each in given.items():
            high = max(each.high, each.estimate + unseen * (1 - each.estimate))
            estimates[name] = replace(
                each, low=min(each.low, each.estimate * (1 - unseen)), high=high
            )
        sentence = "No case was misjudged, so the limits allow for rare ones that went unseen."
        notes.append(Note(sentence, "none-misjudged"))
    ece = estimates["ece"]
    tail = (1 + level) / 2
    if resampling.method == "auto":
        stretch = student_stretch(_kish_size(ranking), level)
        tail = NormalDist().cdf(stretch * normal_quantile(level))
    reach = np.quantile(values[_ECES], tail, axis=1)
    least = _least_true_ece(ece.estimate, np.maximum(reach, _model_noise(ranking, bins, level)))
    if resampling.method == "auto":  # misjudged cases that went unseen can close a gap, too
        unseen = unseen_reach(1 / _kish_size(ranking), level)
        ece = replace(ece, low=max(ece.estimate - math.hypot(ece.estimate - ece.low, unseen), 0.0))
    # The basic and BCa methods take too much noise off the upper limit.
    estimates["ece"] = replace(ece, low=min(ece.low, least), high=max(ece.high, float(reach[_ECE])))
    if least == 0:
        sentence = "Noise alone could give an ECE this large, so its interval starts at 0."
        notes.append(Note(sentence, "ece-within-noise"))
    elif least < ece.low or reach[_ECE] > ece.high:
        sentence = "Noise raises an ECE, so its interval was widened to allow for that."
        notes.append(Note(sentence, "ece-widened"))
    return estimates, notes


def _kish_size(ranking: Ranking) -> float:
    sizes = ranking.by_unit(np.ones(len(ranking.scores)))
    return float(sizes.sum() ** 2 / np.sum(sizes**2))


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

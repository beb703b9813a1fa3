"""Our own constructions, for statistics that have no published interval that holds."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from grayzone._proportions import normal_quantile
from grayzone.inference.fits._calibration import Ece
from grayzone.inference.fits._fit import Fit
from grayzone.inference.fits._losses import AtRisk
from grayzone.inference.intervals._formulas import Limits, t_quantile, wilson


def score_arms(margin: Any, drop: Any, rise: Any, z: float) -> tuple[Any, Any]:
    """How far an interval reaches below and above an estimate with this margin of error.

    If one more failure would lower a proportion by `drop`, and one more success raise it by `rise`,
    these are the arms of Wilson's interval to first order. Nothing in them is particular to
    proportions. Unlike the margin, they do not vanish in a sample that happens to have no errors.
    """
    lean, mean = z * z * (drop - rise) / 2, z * z * (drop + rise) / 2
    arm = np.hypot(margin, mean)
    # An unseen case can be far from a typical one, so it may lengthen an arm but not shorten one.
    return np.maximum(arm + lean, margin), np.maximum(arm - lean, margin)


def score(fit: Fit, level: float) -> Limits:
    margin = t_quantile(level, fit.units - 1) * np.sqrt(fit.variance)
    below, above = score_arms(margin, *fit.unseen_effects, normal_quantile(level))
    return fit.estimate - below, fit.estimate + above


def allowing_for_noise(ece: Ece, limits: Limits, level: float) -> Limits:
    """Noise raises an ECE. So the limits reach down to the least truth that it could have raised.

    They also reach up to the percentile limit, as the basic and BCa methods take too much off.
    """
    tail = NormalDist().cdf(t_quantile(level, ece.units - 1))
    reach = np.quantile(ece.under_truths, tail, axis=1)
    raised = np.maximum.accumulate(np.maximum(reach, ece.noise_if_calibrated(level)))
    truths = np.linspace(0, ece.estimate, len(reach))
    least = float(np.interp(ece.estimate, raised, truths)) if ece.estimate > raised[0] else 0.0
    return min(limits[0], least), max(limits[1], float(reach[-1]))


def inverted(fit: AtRisk, level: float) -> Limits:
    """From the last point of the curve that surely meets the risk, to the last that may meet it."""
    (risk, variance, unseen), (least, greatest) = fit.risks, fit.model.extreme_losses
    margin = t_quantile(level, fit.units - 1) * np.sqrt(variance)
    effects = unseen * (risk - least), unseen * (greatest - risk)
    below, above = score_arms(margin, *effects, normal_quantile(level))
    sure, possible = (
        int(np.flatnonzero(each <= fit.parameters["risk"]).max(initial=-1)) + 1
        for each in (risk + above, risk - below)
    )
    if fit.is_threshold:
        thresholds = np.r_[math.inf, fit.model.curve.threshold, -math.inf]
        return thresholds[possible + 1], thresholds[sure]
    # The share of the rows that reach each of those two points has an error of its own.
    coverages = np.r_[0, fit.model.curve.coverage]
    cases = fit.sample.class_weights[0] / fit.model.unseen_weight
    return wilson(coverages[sure], cases, level)[0], wilson(coverages[possible], cases, level)[1]

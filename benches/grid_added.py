"""The added statistics and the curves of the coverage grid, and their true values.

These studies turn their scores into probabilities, which net benefit and calibration need.
"""

from functools import cache, lru_cache

import numpy as np
from scipy.optimize import isotonic_regression

import grayzone as gz
from grid_studies import Population, Setting

STATISTICS = {
    "average_precision": gz.stats.AveragePrecision(),
    "partial_auc_sp": gz.stats.PartialAuc(sp=(0.9, 1)),
    "partial_auc_sn": gz.stats.PartialAuc(sn=(0.8, 1), corrected=True),
    "sensitivity_at": gz.stats.SensitivityAt(sp=0.9),
    "specificity_at": gz.stats.SpecificityAt(sn=0.8),
    "net_benefit": gz.stats.NetBenefit(0.2),
    "f1": gz.stats.FScore(),
    "mcc": gz.stats.Mcc(),
}
_OF_THE_BAND = "f1", "mcc"


def log_loss(y_true: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray) -> float:
    losses = -np.log(np.where(y_true, y_score, 1 - y_score))
    return losses @ sample_weight / sample_weight.sum()


def statistics_for(setting: Setting) -> dict:
    """A user's function is slow, so only small studies of normal scores have one."""
    if setting.rule:
        return {name: STATISTICS[name] for name in _OF_THE_BAND}
    has_own = setting.shape == "normal" and setting.rows < 1000
    return STATISTICS | ({"log_loss": log_loss} if has_own else {})


def curves_for(setting: Setting) -> list[str]:
    """With unequal spreads the true calibration curve falls, which its band rules out."""
    kinds = ["roc", "precision_recall", "net_benefit"]
    return kinds if setting.shape == "spread" else [*kinds, "calibration"]


@cache
def band_of_risks(population: Population) -> gz.Band:
    band = population.fixed_band
    return gz.Band(*population.risk(np.array([band.lower, band.upper]), 0))


@lru_cache(4)
def truth(setting: Setting, population: Population, band: gz.Band) -> dict[str, float]:
    table, found = population.risks, {}
    for name, each in statistics_for(setting).items():
        if name == "log_loss":
            weights = np.r_[table.negatives, table.positives]
            labels, risks = np.repeat([0, 1], len(table.scores)), np.tile(table.scores, 2)
            found[name] = each(*(column[weights > 0] for column in (labels, risks, weights)))
        else:
            found[name] = each.compute(table, band)
    zone = slice(*table.scores.searchsorted([band.lower, band.upper]))
    negatives, positives = (each[zone].sum() for each in _from_the_bottom(population))
    return found | {"prevalence_indet": positives / ((negatives + positives) or np.nan)}


def true_curve(population: Population, curve: gz.Curve) -> np.ndarray:
    scores, x = population.risks.scores, curve.x
    false, true = _called_positive(population)
    match curve.kind:
        case "roc":
            return np.where(x == 1, 1, np.interp(x * false[-1], false, true) / true[-1])
        case "precision_recall":
            found = np.maximum(x, 1e-9) * true[-1]
            return found / (found + np.interp(found, true, false))
        case "net_benefit":
            called = len(scores) - scores.searchsorted(x)
            return true[called] - false[called] * x / (1 - x)
    return np.interp(x, scores, _true_rates(population))


@cache
def _from_the_bottom(population: Population) -> tuple[np.ndarray, np.ndarray]:
    return population.risks.negatives, population.risks.positives


@cache
def _called_positive(population: Population) -> list[np.ndarray]:
    """The negatives and the positives above each threshold, from the top down."""
    return [np.r_[0, np.cumsum(each[::-1])] for each in _from_the_bottom(population)]


@cache
def _true_rates(population: Population) -> np.ndarray:
    negatives, positives = _from_the_bottom(population)
    return isotonic_regression(positives / (negatives + positives), weights=negatives + positives).x

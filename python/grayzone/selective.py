"""Abstaining among many classes: a model answers only where its score reaches a threshold."""

from grayzone.abstention._curve import RiskCoverage, risk_coverage
from grayzone.abstention._logits import fit_temperature, scores_from_logits
from grayzone.abstention._threshold import select_threshold
from grayzone.inference._selective import bootstrap_ci, bootstrap_difference

__all__ = [
    "RiskCoverage",
    "bootstrap_ci",
    "bootstrap_difference",
    "fit_temperature",
    "risk_coverage",
    "scores_from_logits",
    "select_threshold",
]

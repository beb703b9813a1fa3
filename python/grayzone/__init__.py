"""Exact thresholds, honest intervals and calibration for classifiers with an indeterminate zone."""

from grayzone._band import Band
from grayzone._core import VERSION as _VERSION
from grayzone._settings import get_max_pairs, get_num_threads, set_max_pairs, set_num_threads
from grayzone.calibration._functions import (
    brier_decomposition,
    brier_score,
    expected_calibration_error,
    expected_calibration_error_quantiles,
)
from grayzone.calibration._reliability import Reliability, reliability, top_label
from grayzone.inference._bootstrap import bootstrap_calibration, bootstrap_ci, bootstrap_difference
from grayzone.inference._evaluate import delong_test, evaluate
from grayzone.inference._results import Estimate, Evaluation
from grayzone.stats._ratios import cms_to_stats
from grayzone.thresholds._arrays import IndetRocCurve, IndetSnEqSpGraph, IndetSnSpArray
from grayzone.thresholds._functions import (
    binary_indet_confusion_matrix,
    bootstrap_confusion_matrix,
    midpoints_with_infs,
    pareto_2d_indices,
    running_argmax_indices,
)
from grayzone.thresholds._rules import Budget, Targets, select_band

__version__ = _VERSION

__all__ = [
    "Band",
    "Budget",
    "Estimate",
    "Evaluation",
    "IndetRocCurve",
    "IndetSnEqSpGraph",
    "IndetSnSpArray",
    "Reliability",
    "Targets",
    "binary_indet_confusion_matrix",
    "bootstrap_calibration",
    "bootstrap_ci",
    "bootstrap_confusion_matrix",
    "bootstrap_difference",
    "brier_decomposition",
    "brier_score",
    "cms_to_stats",
    "delong_test",
    "evaluate",
    "expected_calibration_error",
    "expected_calibration_error_quantiles",
    "get_max_pairs",
    "get_num_threads",
    "midpoints_with_infs",
    "pareto_2d_indices",
    "reliability",
    "running_argmax_indices",
    "select_band",
    "set_max_pairs",
    "set_num_threads",
    "top_label",
]

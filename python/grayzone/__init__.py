"""Exact thresholds, honest intervals and calibration for classifiers with an indeterminate zone."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from grayzone import ordinal, selective, stats
from grayzone._band import Band
from grayzone._bands import Bands
from grayzone._core import VERSION as _VERSION
from grayzone._settings import get_max_pairs, get_num_threads, set_max_pairs, set_num_threads
from grayzone.calibration._functions import (
    brier_decomposition,
    brier_score,
    expected_calibration_error,
    expected_calibration_error_quantiles,
)
from grayzone.calibration._reliability import Reliability, reliability, top_label
from grayzone.inference._calibration import bootstrap_calibration
from grayzone.inference._curve import Curve
from grayzone.inference._evaluate import bootstrap_ci, evaluate
from grayzone.inference._groups import compare_groups
from grayzone.inference._paired import bootstrap_difference, delong_test
from grayzone.inference._results import Estimate, Evaluation
from grayzone.inference._sample_size import sample_size
from grayzone.inference._select import select_band, select_bands
from grayzone.inference.curves._bootstrap import bootstrap_curve
from grayzone.report._api import Report, make_report
from grayzone.rules._budget import Budget
from grayzone.rules._costs import Costs
from grayzone.rules._rule import Rule
from grayzone.rules._targets import Targets
from grayzone.rules._youden import Youden
from grayzone.service._audit import Audit, plan_audit
from grayzone.service._cascade import Cascade, cascade
from grayzone.service._monitor import Monitor
from grayzone.stats._ratios import cms_to_stats
from grayzone.table._table import ScoreTable
from grayzone.thresholds._arrays import IndetRocCurve, IndetSnEqSpGraph, IndetSnSpArray
from grayzone.thresholds._functions import (
    binary_indet_confusion_matrix,
    bootstrap_confusion_matrix,
    midpoints_with_infs,
    pareto_2d_indices,
    running_argmax_indices,
)
from grayzone.thresholds._labeled_scores import BinaryLabeledScores

__version__ = _VERSION

__all__ = [
    "Audit",
    "Band",
    "Bands",
    "BinaryLabeledScores",
    "Budget",
    "Cascade",
    "Costs",
    "Curve",
    "Estimate",
    "Evaluation",
    "IndetRocCurve",
    "IndetSnEqSpGraph",
    "IndetSnSpArray",
    "Monitor",
    "Reliability",
    "Report",
    "Rule",
    "ScoreTable",
    "Targets",
    "Youden",
    "binary_indet_confusion_matrix",
    "bootstrap_calibration",
    "bootstrap_ci",
    "bootstrap_confusion_matrix",
    "bootstrap_curve",
    "bootstrap_difference",
    "brier_decomposition",
    "brier_score",
    "cascade",
    "cms_to_stats",
    "compare_groups",
    "delong_test",
    "evaluate",
    "expected_calibration_error",
    "expected_calibration_error_quantiles",
    "get_max_pairs",
    "get_num_threads",
    "make_report",
    "midpoints_with_infs",
    "ordinal",
    "pareto_2d_indices",
    "plan_audit",
    "reliability",
    "running_argmax_indices",
    "sample_size",
    "select_band",
    "select_bands",
    "selective",
    "set_max_pairs",
    "set_num_threads",
    "stats",
    "top_label",
]

_LAZY_MODULES = "keras", "plot", "sklearn", "torch"
"""They need an extra, or are slow to import, so they load when first used."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module 'grayzone' has no attribute {name!r}")
        return import_module(f"grayzone.{name}")

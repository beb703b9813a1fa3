"""Streaming metrics and layers that decide, for torch. Replaces `kirad.metrics`."""

from grayzone import (
    BinaryLabeledScores,
    IndetRocCurve,
    IndetSnEqSpGraph,
    IndetSnSpArray,
    binary_indet_confusion_matrix,
    bootstrap_confusion_matrix,
    midpoints_with_infs,
    pareto_2d_indices,
    running_argmax_indices,
)
from grayzone._messages import needs_extra as _needs_extra

with _needs_extra("torch", "grayzone.torch"):
    from grayzone.torch._concat import MultiCatMetric, pad_cat
    from grayzone.torch._layer import BandLayer
    from grayzone.torch._module import IndetSnSpTensorModule
    from grayzone.torch._ordinal import (
        MaxAccuracyOrdinalThresholding,
        MaxKappaOrdinalThresholding,
        MaxMacroF1OrdinalThresholding,
        MaxMacroPrecisionOrdinalThresholding,
        MaxMacroRecallOrdinalThresholding,
        MinAbsoluteErrorOrdinalThresholding,
        OptimalOrdinalThresholdingViaDynamicProgramming,
        OrdinalThresholding,
    )
    from grayzone.torch._search import BandSearch
    from grayzone.torch._selective import SelectiveRisk
    from grayzone.torch._sums import BandStatistic, BrierScore, ExpectedCalibrationError

__all__ = [
    "BandLayer",
    "BandSearch",
    "BandStatistic",
    "BinaryLabeledScores",
    "BrierScore",
    "ExpectedCalibrationError",
    "IndetRocCurve",
    "IndetSnEqSpGraph",
    "IndetSnSpArray",
    "IndetSnSpTensorModule",
    "MaxAccuracyOrdinalThresholding",
    "MaxKappaOrdinalThresholding",
    "MaxMacroF1OrdinalThresholding",
    "MaxMacroPrecisionOrdinalThresholding",
    "MaxMacroRecallOrdinalThresholding",
    "MinAbsoluteErrorOrdinalThresholding",
    "MultiCatMetric",
    "OptimalOrdinalThresholdingViaDynamicProgramming",
    "OrdinalThresholding",
    "SelectiveRisk",
    "binary_indet_confusion_matrix",
    "bootstrap_confusion_matrix",
    "midpoints_with_infs",
    "pad_cat",
    "pareto_2d_indices",
    "running_argmax_indices",
]

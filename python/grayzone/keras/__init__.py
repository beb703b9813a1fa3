"""Calibration and band metrics for Keras 3, on any backend. Replaces `keras_proba.metrics`."""

from grayzone._messages import needs_extra as _needs_extra

with _needs_extra("keras", "grayzone.keras"):
    from grayzone.keras._callback import BandTuner
    from grayzone.keras._functions import (
        brier_decomposition,
        brier_score,
        expected_calibration_error,
        expected_calibration_error_quantiles,
    )
    from grayzone.keras._layer import BandLayer
    from grayzone.keras._metrics import BandStatistic, BrierScore, ExpectedCalibrationError

__all__ = [
    "BandLayer",
    "BandStatistic",
    "BandTuner",
    "BrierScore",
    "ExpectedCalibrationError",
    "brier_decomposition",
    "brier_score",
    "expected_calibration_error",
    "expected_calibration_error_quantiles",
]

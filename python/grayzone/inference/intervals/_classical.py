"""The classical bootstrap intervals, for those who ask for one by name."""

import math
from collections.abc import Callable
from functools import partial

from grayzone.inference.fits._calibration import Ece, EceDifference
from grayzone.inference.fits._fit import Fit
from grayzone.inference.fits._of_scores import Auroc, Threshold
from grayzone.inference.intervals import _quantiles as quantiles
from grayzone.inference.intervals._formulas import Limits
from grayzone.inference.intervals._own import allowing_for_noise
from grayzone.inference.intervals._row import Row, always
from grayzone.inference.resample._engine import Settings


def _limits(formula: Callable[[Fit, float], Limits], fit: Fit, level: float) -> Limits:
    """They move with the estimate when that is corrected for optimism."""
    low, high = formula(fit, level)
    if isinstance(fit, Ece):
        return allowing_for_noise(fit, (low, high), level)
    optimism = fit.apparent - fit.estimate if fit.is_tuned else 0
    return low - optimism, high - optimism


CLASSICAL = {
    name: Row(
        "A statistic that resampling moves",
        Fit,
        always,
        name,
        f"the {title} bootstrap interval (Efron and Tibshirani, 1993)",
        partial(_limits, formula),
        is_resampled=True,
    )
    for name, title, formula in [
        ("percentile", "percentile", quantiles.percentile),
        ("basic", "basic", quantiles.basic),
        ("bca", "BCa", quantiles.bca),
    ]
}


def classical_row(fit: Fit, settings: Settings) -> Row | None:
    """None if none was asked for, or if the resamples cannot show the statistic's uncertainty."""
    if not settings.is_classical or _hides_uncertainty(fit := fit.basis, settings.level):
        return None
    is_finite = math.isfinite(fit.apparent + sum(quantiles.percentile(fit, settings.level)))
    if settings.method == "basic" and not is_finite:
        return CLASSICAL["percentile"]
    if settings.method == "bca" and not quantiles.bca_tails(fit, settings.level):
        return CLASSICAL["percentile"]
    return CLASSICAL[settings.method]


def _hides_uncertainty(fit: Fit, level: float) -> bool:
    low, high = quantiles.percentile(fit, level)
    if isinstance(fit, Threshold):
        return not low < high
    if isinstance(fit, EceDifference) or (isinstance(fit, Auroc) and not fit.variance):
        return True
    is_at_bound = not fit.bounds[0] < fit.apparent < fit.bounds[1]
    is_flat = not high - low > quantiles.ROUNDING
    return is_at_bound or is_flat or fit.is_fixed or fit.is_held_at_target

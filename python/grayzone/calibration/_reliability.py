"""The reliability table."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.arrays import refuse
from grayzone._inputs.classes import (
    as_bin_count,
    as_classes,
    as_forecasts,
    as_probabilities,
    require_class_axis,
)
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import as_choice, as_share
from grayzone._messages import warn
from grayzone._proportions import normal_quantile, wilson
from grayzone._stored import Stored
from grayzone._text import figure, with_interval
from grayzone._types import Array, Floats
from grayzone.calibration._bins import STRATEGIES, assign_bins, bin_edges
from grayzone.calibration._forecasts import Forecasts
from grayzone.calibration._isotonic import brier_parts
from grayzone.calibration._logistic import recalibration, standard_errors
from grayzone.calibration._noise import debiased_gap, expected_gap
from grayzone.table._table import ScoreTable, given_table


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Stored):
    """What `reliability` returns.

    Attributes
    ----------
    edges : ndarray of shape (num_bins + 1,)
        Bin k holds ``edges[k] <= p < edges[k + 1]``, and the last bin holds its upper edge too.
    count : ndarray of shape (num_bins,)
        The weight in each bin.
    confidence, accuracy : ndarray of shape (num_bins,)
        The mean prediction and the share of outcomes that are 1. NaN in an empty bin.
    accuracy_low, accuracy_high : ndarray of shape (num_bins,)
        Wilson limits at `confidence_level`, for independent rows.
    confidence_level : float
    ece, mce : float
        The count-weighted mean, and the largest, of the gaps between accuracy and confidence.
    ece_floor : float
        The mean ECE that these predictions would show if they were perfectly calibrated.
    ece_debiased : float
        The ECE less an estimate of what noise adds to it.
    slope, intercept : float
        Of the logistic regression of the outcome on the prediction's logit; 1 and 0 are perfect.
        NaN where no fit exists, and `why_no_slope` then says why.
    intercept_in_the_large : float
        The intercept with the slope held at 1.
    num_certain, num_certain_and_wrong : int
        Predictions of exactly 0 or 1, and those of them that did not come true. Those that were
        right do not change the regression, and one that was wrong makes it NaN.
    observed_to_expected : float
        The outcomes that are 1, over the sum of the predictions.
    slope_low, slope_high, intercept_low, intercept_high : float
        Wald limits at `confidence_level`, for independent rows. ``intercept_in_the_large`` has
        them too, and ``observed_to_expected`` has Wilson's for its numerator.
    brier : float
        The mean of ``(y_true - y_prob) ** 2``.
    miscalibration, discrimination, uncertainty : float
        ``brier`` is the first, minus the second, plus the third. They come from the isotonic
        calibration curve, and so from no choice of bins.

    Examples
    --------
    >>> table = gz.reliability(y_true=[0, 1, 1, 1], y_prob=[0.2, 0.4, 0.8, 0.8], num_bins=2)
    >>> table.count, table.accuracy
    (array([2., 2.]), array([0.5, 1. ]))
    """

    edges: Floats
    count: Floats
    confidence: Floats
    accuracy: Floats
    accuracy_low: Floats
    accuracy_high: Floats
    confidence_level: float
    ece: float
    mce: float
    ece_floor: float
    ece_debiased: float
    slope: float
    intercept: float
    intercept_in_the_large: float
    num_certain: int
    num_certain_and_wrong: int
    slope_low: float
    slope_high: float
    intercept_low: float
    intercept_high: float
    intercept_in_the_large_low: float
    intercept_in_the_large_high: float
    observed_to_expected: float
    observed_to_expected_low: float
    observed_to_expected_high: float
    brier: float
    miscalibration: float
    discrimination: float
    uncertainty: float

    @property
    def why_no_slope(self) -> str | None:
        """The reason, if `slope` is NaN."""
        if self.num_certain_and_wrong:
            return (
                "There is no slope or intercept, as no recalibration can mend predictions of "
                f"exactly 0 or 1 that were wrong, and there are {self.num_certain_and_wrong:,}. If "
                "rounding made them certain, use the unrounded probabilities."
            )
        if math.isnan(self.slope):
            return "There is no slope, as the predictions for the two outcomes do not overlap."
        return None

    def __repr__(self) -> str:
        lines = [
            f"ECE {self.ece:.4f} (noise floor {self.ece_floor:.4f}, debiased "
            f"{self.ece_debiased:.4f}), MCE {self.mce:.4f}",
            f"Slope {self._limited('slope')}, intercept {self._limited('intercept')}",
            *filter(None, [self.why_no_slope]),
            *([] if math.isnan(self.brier) else self._on_the_whole()),
            "bin                 count  confidence  accuracy  "
            f"{100 * self.confidence_level:g}% interval",
        ]
        lines += [
            f"{self.edges[k]:.3f} to {self.edges[k + 1]:.3f} {self.count[k]:10.8g} "
            f"{self.confidence[k]:11.3f} {self.accuracy[k]:9.3f}  "
            f"{self.accuracy_low[k]:.3f} to {self.accuracy_high[k]:.3f}"
            for k in np.flatnonzero(self.count)
        ]
        return "\n".join(lines)

    def _on_the_whole(self) -> list[str]:
        return [
            f"Observed over expected {self._limited('observed_to_expected')}",
            f"Brier {self.brier:.4f} = miscalibration {self.miscalibration:.4f} - discrimination "
            f"{self.discrimination:.4f} + uncertainty {self.uncertainty:.4f}",
        ]

    def _limited(self, name: str) -> str:
        value, low, high = (getattr(self, name + end) for end in ("", "_low", "_high"))
        return figure(value) if math.isnan(low) else with_interval(value, low, high)


@pairs_rows
def reliability(
    *,
    y_true: ArrayLike | None = None,
    y_prob: ArrayLike | None = None,
    num_bins: int = 15,
    weights: ArrayLike | None = None,
    table: ScoreTable | None = None,
    strategy: str = "uniform",
    confidence_level: float = 0.95,
) -> Reliability:
    """Compare predicted probabilities with how often the outcome happened.

    Parameters
    ----------
    y_true : array_like of 0 and 1
    y_prob : array_like
        The probability that `y_true` is 1. For several classes, see `top_label`.
    num_bins : int
    weights : array_like, optional
        How much each row counts. A row is still one observation, so the scale of the weights does
        not narrow the intervals.
    table : ScoreTable, optional
        Of probabilities, in place of the rows.
    strategy : {"uniform", "quantile"}
        Bins of equal width, or of about equal count with ties kept together.
    confidence_level : float

    Returns
    -------
    Reliability

    Examples
    --------
    >>> table = gz.reliability(y_true=[0, 1, 1, 1], y_prob=[0.2, 0.4, 0.8, 0.8], num_bins=2)
    >>> round(table.ece, 3), round(table.ece_floor, 3)
    (0.2, 0.27)
    """
    bins, level = as_bin_count("num_bins", num_bins), as_share("confidence_level", confidence_level)
    if contents := given_table(table, weights, y_true=y_true, y_prob=y_prob):
        forecasts = Forecasts.of_table(contents)
        if contents.grid:
            warn("table is coarse, so these figures are for its probabilities as rounded down")
    else:
        forecasts = Forecasts(*as_forecasts(y_true, y_prob, weights))
    outcomes, predicted, given_weights = forecasts.outcomes, forecasts.predicted, forecasts.weights
    edges = bin_edges(predicted, given_weights, bins, as_choice("strategy", strategy, STRATEGIES))
    bin_of_row = assign_bins(predicted, edges, strategy)
    predicted = predicted.astype(np.float64)
    weight, squares = forecasts.relative_weights()

    def total(values: Array) -> Array:
        return np.bincount(bin_of_row, values, bins)

    count = total(weight)
    with np.errstate(all="ignore"):
        confidence, accuracy = total(weight * predicted) / count, total(weight * outcomes) / count
        variance = total(squares * predicted * (1 - predicted)) / count**2
        low, high = wilson(accuracy, count**2 / total(squares), level)
    filled = count > 0
    shares, gaps = count[filled] / count.sum(), np.abs(accuracy - confidence)[filled]
    certain = (predicted == 0) | (predicted == 1)
    num_wrong = int(forecasts.cases()[certain & (predicted != outcomes) & (weight > 0)].sum())
    regression = _regression(forecasts, ~certain, level)
    return Reliability(
        edges=edges,
        count=count if given_weights is None else total(given_weights),
        confidence=confidence,
        accuracy=accuracy,
        accuracy_low=low,
        accuracy_high=high,
        confidence_level=level,
        ece=float(shares @ gaps),
        mce=float(gaps.max()),
        ece_floor=float(shares @ expected_gap(confidence[filled], variance[filled])),
        ece_debiased=max(0.0, float(shares @ debiased_gap(gaps, variance[filled]))),
        num_certain=int(forecasts.cases()[certain].sum()),
        num_certain_and_wrong=num_wrong,
        **(dict.fromkeys(regression, math.nan) if num_wrong else regression),
        **_observed_to_expected(forecasts, level),
        **brier_parts(forecasts.contents()),
    )


def _regression(forecasts: Forecasts, has_logit: Array, level: float) -> dict[str, float]:
    weights, squares = forecasts.relative_weights()
    kept = has_logit & (weights > 0)
    rows = forecasts.outcomes[kept], forecasts.predicted[kept], weights[kept]
    fit = np.array(recalibration(*rows))
    are_counts = np.array_equal(weights, squares)  # as the heaviest case has weight 1
    margins = normal_quantile(level) * standard_errors(
        *rows, None if are_counts else squares[kept], fit
    )
    names = "intercept", "slope", "intercept_in_the_large"
    ends = {"": fit, "_low": fit - margins, "_high": fit + margins}
    return {name + end: float(ends[end][k]) for k, name in enumerate(names) for end in ends}


def _observed_to_expected(forecasts: Forecasts, level: float) -> dict[str, float]:
    weights, squares = forecasts.relative_weights()
    total, outcomes = weights.sum(), forecasts.outcomes
    observed = min(np.sum(weights * outcomes) / total, 1.0)
    variance = np.sum(squares * (outcomes - observed) ** 2) / total**2
    cases = observed * (1 - observed) / variance if 0 < observed < 1 else total**2 / squares.sum()
    with np.errstate(all="ignore"):
        shares = np.array([observed, *wilson(observed, cases, level)])
        ratios = shares / np.average(forecasts.predicted, weights=weights)
    return {
        f"observed_to_expected{end}": float(ratios[k])
        for k, end in enumerate(("", "_low", "_high"))
    }


@pairs_rows
def top_label(*, y_true: ArrayLike, y_prob: ArrayLike) -> dict[str, Array]:
    """Turn class probabilities into whether the top class was right, and its probability.

    Parameters
    ----------
    y_true : array_like of shape (...)
        Class numbers.
    y_prob : array_like of shape (..., classes)
        Each row adds up to 1. Of equal classes, the first is the top one.

    Returns
    -------
    dict
        ``y_true`` and ``y_prob``, to pass on to `reliability` with ``**``.

    Examples
    --------
    >>> top = gz.top_label(y_true=[2, 0], y_prob=[[0.1, 0.2, 0.7], [0.3, 0.6, 0.1]])
    >>> top
    {'y_true': array([ True, False]), 'y_prob': array([0.7, 0.6])}
    >>> round(gz.reliability(**top, num_bins=1).ece, 2)
    0.15
    """
    matrix = as_probabilities("y_prob", y_prob)
    require_class_axis("y_prob", matrix.shape)
    sums = matrix.sum(axis=-1)
    remedy = "pass the probabilities of classes that exclude each other"
    refuse("the sum of y_prob", sums, np.abs(sums - 1) > 0.05, "is not 1", remedy)
    hits = matrix.argmax(axis=-1) == as_classes("y_true", y_true, matrix.shape)
    return {"y_true": hits, "y_prob": matrix.max(axis=-1)}

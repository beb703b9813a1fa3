"""`bootstrap_calibration`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.arrays import to_numpy
from grayzone._inputs.binary import LabelledRows
from grayzone._inputs.classes import as_bin_count, as_forecasts
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import Rng, as_choice
from grayzone._types import Array
from grayzone.calibration._bins import STRATEGIES, assign_bins, bin_edges
from grayzone.calibration._forecasts import Forecasts
from grayzone.inference import _checks as checks
from grayzone.inference._note import Note
from grayzone.inference._results import Evaluation
from grayzone.inference._summary import with_intervals
from grayzone.inference.fits._calibration import Brier, BrierDifference, Ece, EceDifference
from grayzone.inference.fits._fit import Fit
from grayzone.inference.resample._engine import Resamples, Settings, require_several_units
from grayzone.inference.resample._jobs import CalibrationJob
from grayzone.inference.sample._from_table import refuse_table, sample_of_table
from grayzone.inference.sample._ordering import sorted_samples
from grayzone.inference.sample._sample import Sample
from grayzone.table._table import ScoreTable, given_table


@np.errstate(all="ignore")
@pairs_rows
def bootstrap_calibration(
    *,
    y_true: ArrayLike | None = None,
    y_prob: ArrayLike | None = None,
    num_bins: int = 15,
    weights: ArrayLike | None = None,
    table: ScoreTable | None = None,
    baseline: ArrayLike | None = None,
    strategy: str = "uniform",
    clusters: Any = None,
    strata: Any = None,
    num_bootstrap: int = 2000,
    method: str = "auto",
    confidence_level: float = 0.95,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Give intervals for ``ece`` and ``brier``, or for their change from a baseline.

    ``brier`` is the mean of ``(y_true - y_prob) ** 2``, as in scikit-learn. Sampling noise makes an
    ECE too high, so with any method its interval reaches down to the least true ECE that could have
    given the estimate.

    Parameters
    ----------
    y_true, y_prob, num_bins, weights, table, strategy
        As in `reliability`. Every resample uses the bins of the whole sample.
    baseline : array_like, optional
        Other probabilities for the same rows, such as those before a recalibration. The result is
        then `y_prob`'s figures minus the baseline's, with P values. Below 0 is better.
    clusters, strata, num_bootstrap, method, confidence_level, rng, executor, progress
        As in `bootstrap_ci`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> rows = dict(y_true=[0, 1, 1, 1], y_prob=[0.5, 0.5, 1, 1], rng=0)
    >>> result = gz.bootstrap_calibration(**rows)
    >>> result["ece"].estimate, result["brier"].estimate
    (0.0, 0.125)
    >>> gz.bootstrap_calibration(**rows, baseline=[0.5] * 4)["brier"].estimate
    -0.125
    """
    settings = Settings(num_bootstrap, method, confidence_level, rng, executor, progress)
    bins = as_bin_count("num_bins", num_bins), as_choice("strategy", strategy, STRATEGIES)
    named = {"y_prob": y_prob}
    if baseline is not None:
        refuse_table(table)
        named["baseline"] = baseline
    if contents := given_table(table, weights, y_true=y_true, y_prob=y_prob):
        forecasts = [Forecasts.of_table(contents)]
        samples = [sample_of_table(contents, clusters, strata)]
    else:
        checked = [as_forecasts(y_true, p, weights, name) for name, p in named.items()]
        forecasts, shape = [Forecasts(*each) for each in checked], to_numpy("y_true", y_true).shape
        rows = [LabelledRows(p.astype(np.float64), p.dtype, y, w, shape) for y, p, w in checked]
        samples = sorted_samples(rows, clusters, strata)
    require_several_units(samples[0])

    resamples, eces, briers = [], [], []
    for sample, given in zip(samples, forecasts, strict=True):
        bin_of_row = _bins_of_rows(sample, given, *bins)
        resamples.append(Resamples(CalibrationJob(sample, bin_of_row), settings))
        eces.append(Ece(sample, bin_of_row, resamples[-1]))
        briers.append(Brier(sample, resamples[-1]))
    fits: dict[str, Fit] = {"ece": eces[0], "brier": briers[0]}
    if baseline is not None:
        fits = {"ece": EceDifference(*eces), "brier": BrierDifference(*briers)}

    def notes() -> Iterator[Note]:
        yield from checks.on_rows(samples[0])
        yield from checks.on_table(samples[0], [])

    return with_intervals(fits, resamples, notes)


def _bins_of_rows(sample: Sample, forecasts: Forecasts, count: int, strategy: str) -> Array:
    edges = bin_edges(forecasts.predicted, forecasts.weights, count, strategy)
    bins = assign_bins(sample.scores.astype(forecasts.predicted.dtype), edges, strategy)
    # Empty bins would cost time in every resample.
    return (np.cumsum(np.bincount(bins) > 0) - 1).astype(np.uint32)[bins]

"""`bootstrap_calibration`."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.arrays import to_numpy
from grayzone._inputs.binary import Sample
from grayzone._inputs.classes import as_bin_count, as_forecasts
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import Rng, as_choice
from grayzone._types import Array
from grayzone.calibration._bins import STRATEGIES, assign_bins, bin_edges
from grayzone.calibration._forecasts import Forecasts
from grayzone.inference import _notes as notes
from grayzone.inference._calibration import (
    calibration_difference_limits,
    calibration_limits,
    calibration_measures,
)
from grayzone.inference._cases import with_limits
from grayzone.inference._design import rank
from grayzone.inference._difference import Paired
from grayzone.inference._engine import Resampling, resample
from grayzone.inference._jobs import CalibrationJob
from grayzone.inference._note import Note
from grayzone.inference._observed import Observed, observe_table, refuse_table
from grayzone.inference._p_values import p_value
from grayzone.inference._results import Evaluation, resampled_result
from grayzone.inference._table_notes import on_table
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
    """Give bootstrap intervals for ``ece`` and ``brier``, or for their change from a baseline.

    ``brier`` is the mean of ``(y_true - y_prob) ** 2``, as in scikit-learn. Noise raises an ECE,
    so whatever the method, its interval reaches down to the least truth that could give it.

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
    resampling = Resampling(num_bootstrap, method, confidence_level, rng, executor, progress)
    bins = as_bin_count("num_bins", num_bins), as_choice("strategy", strategy, STRATEGIES)
    named = {"y_prob": y_prob}
    if baseline is not None:
        refuse_table(table)
        named["baseline"] = baseline
    if contents := given_table(table, weights, y_true=y_true, y_prob=y_prob):
        forecasts = [Forecasts.of_table(contents)]
        observations = [observe_table(contents, clusters, strata)]
    else:
        checked = [as_forecasts(y_true, p, weights, name) for name, p in named.items()]
        forecasts, shape = [Forecasts(*each) for each in checked], to_numpy("y_true", y_true).shape
        samples = [Sample(p.astype(np.float64), p.dtype, y, w, shape) for y, p, w in checked]
        observations = list(map(Observed, rank(samples, clusters, strata), samples))
    jobs = [
        CalibrationJob(each.ranking, _bins_of_rows(each, given, *bins))
        for each, given in zip(observations, forecasts, strict=True)
    ]
    measures, *of_baseline = (
        calibration_measures(job.ranking, job.bins, answers)
        for job, answers in zip(jobs, resample(jobs, resampling), strict=True)
    )

    estimates, on_noise = {}, dict[str, Note]()
    for name, measure in measures.items():
        if of_baseline:
            paired = Paired(measure, of_baseline[0][name])
            limits_at = partial(calibration_difference_limits, paired, resampling.method)
            estimates[name] = with_limits(
                paired,
                limits_at(resampling.level),
                p_value(limits_at, resampling.level, resampling.count),
            )
        else:
            limits, found = calibration_limits(measure, resampling.method, resampling.level)
            estimates[name] = with_limits(measure, limits)
            on_noise |= {note.code: note for note in found}
    remarks = [
        *notes.on_rows(observations[0]),
        *on_table(observations[0], [], reads_weights=True),
        *notes.on_resamples(estimates, [], resampling),
        *notes.on_design(jobs[0].ranking, resampling.method),
        *on_noise.values(),
    ]
    return resampled_result(estimates, remarks, resampling)


def _bins_of_rows(observed: Observed, forecasts: Forecasts, count: int, strategy: str) -> Array:
    edges = bin_edges(forecasts.predicted, forecasts.weights, count, strategy)
    bins = assign_bins(observed.ranking.scores.astype(forecasts.predicted.dtype), edges, strategy)
    # Empty bins would cost time in every resample.
    return (np.cumsum(np.bincount(bins) > 0) - 1).astype(np.uint32)[bins]

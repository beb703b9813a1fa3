"""The public bootstrap functions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._band import Band
from grayzone._inputs.arrays import to_numpy
from grayzone._inputs.binary import Sample, as_sample
from grayzone._inputs.classes import as_bin_count, as_forecasts
from grayzone._inputs.scalars import Rng, as_choice, as_share
from grayzone.calibration._bins import STRATEGIES, assign_bins, bin_edges
from grayzone.inference import _notes as notes
from grayzone.inference._calibration import allow_for_noise, calibration_measures
from grayzone.inference._cases import summary
from grayzone.inference._design import rank
from grayzone.inference._engine import Resampling, resample
from grayzone.inference._measures import Measure, differences_of, measures_of
from grayzone.inference._model import BandModel, resampled_models
from grayzone.inference._note import Note
from grayzone.inference._prevalence import at_prevalence
from grayzone.inference._results import Estimate, Evaluation, noted
from grayzone.thresholds._rules import Rule, is_assured


@np.errstate(all="ignore")
def bootstrap_ci(
    band: Band | Rule,
    *,
    y_true: ArrayLike,
    y_score: ArrayLike,
    weights: ArrayLike | None = None,
    clusters: Any = None,
    strata: Any = None,
    prevalence: float | None = None,
    num_bootstrap: int = 2000,
    method: str = "auto",
    confidence_level: float = 0.95,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Give intervals for every statistic of a band, and for the AUROC.

    They allow for clusters, strata, weights, and a band that was tuned on the same rows. The rows
    are sorted once, and each resample takes O(n).

    Parameters
    ----------
    band : Band, Budget or Targets
        A rule chooses the band again in every resample. That shows how much tuning flatters the
        band, and adds intervals for ``lower`` and ``upper``, and out-of-bag estimates.
    y_true, y_score, weights, prevalence
        As in `evaluate`.
    clusters : array_like, optional
        An id of any type for each row, such as its patient's. Whole clusters are resampled.
    strata : array_like, optional
        Resample within each of these groups, as ``strata=y_true`` does within each class.
    num_bootstrap : int
        From 2 to ten million.
    method : {"auto", "percentile", "basic", "bca"}
        "auto" gives each statistic the interval that covers best, which its ``method`` names. The
        others can be far too narrow with few errors, unequal weights, few clusters or a rule.
    confidence_level : float
    rng : int or numpy.random.Generator, optional
        The same seed gives the same bits on any number of threads or machines.
    executor : dask.distributed.Client or concurrent.futures.Executor, optional
        By default, this machine's threads do the work.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> y, s = [0] * 30 + [1] * 30, [*range(30), *range(25, 55)]
    >>> result = gz.bootstrap_ci(gz.Band(20, 28), y_true=y, y_score=s, rng=0)
    >>> result["sn"]
    Sensitivity, determinate cases: 1.000 (0.875 to 1.000, wilson)
    >>> result["lr_pos"].method, result["lr_pos"].distribution.shape
    ('mover', (2000,))
    """
    resampling = Resampling(num_bootstrap, method, confidence_level, rng, executor, progress)
    prevalence = None if prevalence is None else as_share("prevalence", prevalence)
    bands, scores = {"band": band}, {"y_score": y_score}
    (model,), shape = _models(bands, scores, y_true, weights, clusters, strata, resampling)
    measures = measures_of(model, prevalence)
    estimates = _summaries(measures, resampling)
    if prevalence:
        estimates = at_prevalence(estimates, prevalence)
    remarks = [
        *notes.on_rows(model.ranking, shape),
        *notes.on_band(model.ranking, model.cells),
        *notes.on_tuning([model], resampling),
        *notes.on_ideal_bands([model]),
        *notes.on_resamples(estimates, [model], resampling),
        *notes.on_design(model.ranking, resampling.method),
        *(
            notes.on_prevalence(prevalence)
            if prevalence
            else notes.on_sampled_prevalence(estimates)
        ),
    ]
    return replace(
        _result(estimates, remarks, resampling),
        band=model.band,
        rule=model.rule,
        table=model.cells.weights.reshape(2, 3) * model.ranking.weight_unit,
    )


@np.errstate(all="ignore")
def bootstrap_difference(
    band_a: Band | Rule,
    band_b: Band | Rule,
    *,
    y_true: ArrayLike,
    y_score_a: ArrayLike,
    y_score_b: ArrayLike,
    weights: ArrayLike | None = None,
    clusters: Any = None,
    strata: Any = None,
    num_bootstrap: int = 2000,
    method: str = "auto",
    confidence_level: float = 0.95,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Give paired intervals for model a's statistics minus model b's, on the same rows.

    Parameters
    ----------
    band_a, band_b : Band, Budget or Targets
        Each model's band or rule. A rule stands for its ideal band, and is applied again in every
        resample. With two rules, there are out-of-bag differences too.
    y_score_a, y_score_b : array_like
    y_true, weights, clusters, strata, num_bootstrap, method, confidence_level
        As in `bootstrap_ci`.
    rng, executor, progress
        Likewise.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> y, a, b = [0, 0, 1, 1] * 10, [1, 2, 3, 4] * 10, [1, 3, 2, 4] * 10
    >>> rule = gz.Budget(0)
    >>> result = gz.bootstrap_difference(rule, rule, y_true=y, y_score_a=a, y_score_b=b, rng=0)
    >>> result["auroc"].estimate, result["auroc"].low > 0
    (0.25, True)
    """
    resampling = Resampling(num_bootstrap, method, confidence_level, rng, executor, progress)
    scores = {"y_score_a": y_score_a, "y_score_b": y_score_b}
    bands = {"band_a": band_a, "band_b": band_b}
    (a, b), shape = _models(bands, scores, y_true, weights, clusters, strata, resampling)
    estimates = _summaries(differences_of(a, b), resampling)
    remarks = [
        *notes.on_rows(a.ranking, shape),
        *notes.on_band(a.ranking, a.cells, " of model a"),
        *notes.on_band(b.ranking, b.cells, " of model b"),
        *notes.on_tuning([a, b], resampling),
        *notes.on_pairing(a, b, resampling),
        *notes.on_ideal_bands([a, b]),
        *notes.on_resamples(estimates, [a, b], resampling),
        *notes.on_design(a.ranking, resampling.method),
    ]
    return _result(estimates, remarks, resampling)


@np.errstate(all="ignore")
def bootstrap_calibration(
    *,
    y_true: ArrayLike,
    y_prob: ArrayLike,
    num_bins: int = 15,
    weights: ArrayLike | None = None,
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
    """Give bootstrap intervals for ``ece`` and ``brier``.

    ``brier`` is the mean of ``(y_true - y_prob) ** 2``, as in scikit-learn. Noise raises an ECE,
    so whatever the method, its interval reaches down to the least truth that could give it.

    Parameters
    ----------
    y_true, y_prob, num_bins, weights, strategy
        As in `reliability`. Every resample uses the bins of the whole sample.
    clusters, strata, num_bootstrap, method, confidence_level, rng, executor, progress
        As in `bootstrap_ci`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> result = gz.bootstrap_calibration(y_true=[0, 1, 1, 1], y_prob=[0.5, 0.5, 1, 1], rng=0)
    >>> result["ece"].estimate, result["brier"].estimate
    (0.0, 0.125)
    """
    resampling = Resampling(num_bootstrap, method, confidence_level, rng, executor, progress)
    count, strategy = (
        as_bin_count("num_bins", num_bins),
        as_choice("strategy", strategy, STRATEGIES),
    )
    outcomes, predicted, row_weights = as_forecasts(y_true, y_prob, weights)
    shape = to_numpy("y_true", y_true).shape
    sample = Sample(predicted.astype(np.float64), predicted.dtype, outcomes, row_weights, shape)
    (ranking,) = rank([sample], clusters, strata)
    edges = bin_edges(predicted, row_weights, count, strategy)
    bins = assign_bins(ranking.scores.astype(predicted.dtype), edges, strategy)
    # Empty bins would cost time in every resample.
    bins = (np.cumsum(np.bincount(bins) > 0) - 1).astype(np.uint32)[bins]
    (values,) = resample([(ranking, bins)], resampling)
    estimates = _summaries(calibration_measures(ranking, bins, values), resampling)
    remarks = [
        *notes.on_rows(ranking, shape),
        *notes.on_resamples(estimates, [], resampling),
        *notes.on_design(ranking, resampling.method),
    ]
    estimates, on_noise = allow_for_noise(estimates, ranking, bins, values, resampling)
    return _result(estimates, remarks + on_noise, resampling)


def _models(
    bands: dict[str, Any],
    scores: dict[str, Any],
    y_true: Any,
    weights: Any,
    clusters: Any,
    strata: Any,
    resampling: Resampling,
) -> tuple[list[BandModel], tuple[int, ...]]:
    """Check the arguments and resample. Also give the shape that the labels came in."""
    for name, band in bands.items():
        if not isinstance(band, Band | Rule):
            raise ValueError(f"{name} = {band!r}; pass a grayzone.Band, Budget or Targets")
        if is_assured(band) and clusters is not None:
            raise ValueError(
                "confidence holds only for independent cases; remove either it or clusters"
            )
    samples = [as_sample(y_true, s, weights, soft=False, score_name=n) for n, s in scores.items()]
    rankings = rank(samples, clusters, strata)
    return resampled_models(list(bands.values()), samples, rankings, resampling), samples[0].shape


def _summaries(measures: dict[str, Measure], resampling: Resampling) -> dict[str, Estimate]:
    return {
        name: summary(each, resampling.method, resampling.level) for name, each in measures.items()
    }


def _result(
    estimates: dict[str, Estimate], remarks: Iterable[Note], resampling: Resampling
) -> Evaluation:
    return Evaluation(
        _estimates=estimates,
        confidence_level=resampling.level,
        method=resampling.method,
        seed=resampling.seed,
        num_bootstrap=resampling.count,
        **noted(remarks),
    )

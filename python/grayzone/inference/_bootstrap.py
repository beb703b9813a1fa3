"""The public bootstrap functions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.binary import Sample, as_sample
from grayzone._inputs.classes import as_bin_count, as_forecasts
from grayzone._inputs.scalars import Rng, as_choice, as_share
from grayzone.calibration._bins import STRATEGIES, assign_bins, bin_edges
from grayzone.inference._calibration import calibration, widened
from grayzone.inference._design import rank
from grayzone.inference._engine import Options, resample
from grayzone.inference._formulas import (
    at_prevalence,
    few_cases_notes,
    is_substitute,
    prevalence_note,
)
from grayzone.inference._measures import BandModel, differences
from grayzone.inference._ranking import Ranking
from grayzone.inference._resampled import Resampled
from grayzone.inference._results import Estimate, Evaluation
from grayzone.thresholds._band import Band
from grayzone.thresholds._rules import Rule, is_assured

SUBSTITUTE_NOTE = (
    "Resampling shows too little uncertainty for a value at its limit or held at a target, "
    "so these have an exact or a formula's interval"
)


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
    method: str = "percentile",
    confidence_level: float = 0.95,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Give bootstrap intervals for every statistic of a band, and for the AUROC.

    The rows are sorted once, and each resample takes O(n). Where resampling cannot show the
    uncertainty, as with 30 of 30 detected, the interval is an exact one and says so.

    Parameters
    ----------
    band : Band, Budget or Targets
        A rule chooses the band again in every resample. That adds intervals for ``lower`` and
        ``upper``, and out-of-bag estimates of how the band will do on new rows.
    y_true, y_score, weights, prevalence
        As in `evaluate`.
    clusters : array_like, optional
        An id of any type for each row, such as its patient's. Whole clusters are resampled.
    strata : array_like, optional
        Resample within each of these groups, as ``strata=y_true`` does within each class.
    num_bootstrap : int
        From 2 to ten million.
    method : {"percentile", "basic", "bca"}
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
    Sensitivity, determinate cases: 1.000 (0.872 to 1.000, clopper-pearson)
    >>> result["sp"].method, result["sp"].distribution.shape
    ('percentile', (2000,))
    """
    options = Options(num_bootstrap, method, confidence_level, rng, executor, progress)
    prevalence = None if prevalence is None else as_share("prevalence", prevalence)
    (model,) = _models({"band": band}, {"y_score": y_score}, y_true, weights, clusters, strata)
    (values,) = resample([model.job], options)
    estimates = _summaries(model.statistics(values, options.level), model.ranking, options)
    if prevalence:
        estimates = at_prevalence(estimates, prevalence)
    result = _result(estimates, model.ranking, options)
    return replace(
        result,
        band=model.band,
        rule=model.rule,
        table=model.cells.weights.reshape(2, 3) * model.ranking.weight_unit,
        notes=result.notes + ((prevalence_note(prevalence),) if prevalence else ()),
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
    method: str = "percentile",
    confidence_level: float = 0.95,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Give paired intervals for model a's statistics minus model b's, on the same rows.

    Parameters
    ----------
    band_a, band_b : Band, Budget or Targets
        Each model's band or rule. With two rules, there are out-of-bag differences too.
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
    options = Options(num_bootstrap, method, confidence_level, rng, executor, progress)
    scores = {"y_score_a": y_score_a, "y_score_b": y_score_b}
    bands = {"band_a": band_a, "band_b": band_b}
    models = _models(bands, scores, y_true, weights, clusters, strata)
    values = resample([model.job for model in models], options)
    ranking = models[0].ranking
    estimates = _summaries(differences(models, values, options.level), ranking, options)
    return _result(estimates, ranking, options)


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
    method: str = "percentile",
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
    options = Options(num_bootstrap, method, confidence_level, rng, executor, progress)
    count, strategy = (
        as_bin_count("num_bins", num_bins),
        as_choice("strategy", strategy, STRATEGIES),
    )
    outcomes, predicted, row_weights = as_forecasts(y_true, y_prob, weights)
    sample = Sample(predicted.astype(np.float64), predicted.dtype, outcomes, row_weights)
    (ranking,) = rank([sample], clusters, strata)
    edges = bin_edges(predicted, row_weights, count, strategy)
    bins = assign_bins(ranking.scores.astype(predicted.dtype), edges, strategy)
    # Empty bins would cost time in every resample.
    bins = (np.cumsum(np.bincount(bins) > 0) - 1).astype(np.uint32)[bins]
    (values,) = resample([(ranking, bins)], options)
    estimates = _summaries(calibration(ranking, bins, values), ranking, options)
    return widened(_result(estimates, ranking, options), ranking, bins, values)


def _models(
    bands: dict[str, Any],
    scores: dict[str, Any],
    y_true: Any,
    weights: Any,
    clusters: Any,
    strata: Any,
) -> list[BandModel]:
    for name, band in bands.items():
        if not isinstance(band, Band | Rule):
            raise ValueError(f"{name} = {band!r}; pass a grayzone.Band, Budget or Targets")
        if is_assured(band) and clusters is not None:
            raise ValueError(
                "confidence holds only for independent cases; remove either it or clusters"
            )
    samples = [as_sample(y_true, s, weights, soft=False, score_name=n) for n, s in scores.items()]
    return list(map(BandModel, bands.values(), samples, rank(samples, clusters, strata)))


def _summaries(
    statistics: dict[str, Resampled], ranking: Ranking, options: Options
) -> dict[str, Estimate]:
    return {name: each.summary(options, ranking.strata) for name, each in statistics.items()}


def _result(estimates: dict[str, Estimate], ranking: Ranking, options: Options) -> Evaluation:
    return Evaluation(
        _estimates=estimates,
        confidence_level=options.level,
        method=options.method,
        seed=options.seed,
        num_bootstrap=options.resamples,
        notes=tuple(_notes(estimates, ranking, options)),
    )


def _notes(estimates: dict[str, Estimate], ranking: Ranking, options: Options) -> Iterator[str]:
    if any(each.out_of_bag is not None for each in estimates.values()):
        yield (
            "The band was tuned on these rows, which flatters the estimates. The out-of-bag "
            "figures show how a band chosen in this way does on new rows."
        )
    if exact := [name for name, each in estimates.items() if is_substitute(each)]:
        yield f"{SUBSTITUTE_NOTE}: {', '.join(exact)}."
    failed = estimates["lower"].num_undefined if "lower" in estimates else 0
    if failed:
        yield (
            f"No band met the rule in {failed:,} of the {options.resamples:,} resamples. The "
            "band's intervals come from the others, so they are too hopeful."
        )
    gaps = [(name, each.num_undefined) for name, each in estimates.items() if each.method != "none"]
    if listed := ", ".join(f"{name} in {count:,}" for name, count in gaps if count > failed):
        yield f"Some resamples left a statistic undefined, and its interval omits them: {listed}."
    yield from few_cases_notes(ranking)
    if len(ranking.strata) > max(1, ranking.num_units / 10):
        yield (
            "The strata average under 10 rows or clusters, which makes the intervals too narrow. "
            "Merge them, or give matched sets as clusters."
        )
    if options.resamples * (1 - options.level) < 20:
        yield f"{options.resamples:,} resamples are too few for steady limits at this level."

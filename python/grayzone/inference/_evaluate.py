"""`evaluate` and `bootstrap_ci`: the statistics of one score, with their intervals."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._band import Band, direction_of
from grayzone._inputs.binary import as_calls, as_labelled_rows, as_table_of_counts
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import Rng, as_share
from grayzone.inference import _checks as checks
from grayzone.inference._arguments import (
    as_choice_of_band,
    require_cost,
    require_usable_design,
    statistics_of_rules,
)
from grayzone.inference._note import Note
from grayzone.inference._results import Evaluation, result_in_own_units, without_scores
from grayzone.inference._summary import with_intervals
from grayzone.inference.fits._model import Model
from grayzone.inference.fits._pathway import Pathway, sample_with_steps
from grayzone.inference.resample._engine import TEXTBOOK_METHODS, Settings
from grayzone.inference.resample._pathway import Steps
from grayzone.inference.sample._from_rows import sample_of_rows_or_table
from grayzone.inference.sample._from_table import BETWEEN_CALLS, sample_of_counts
from grayzone.rules._rule import Rule, traits_of
from grayzone.stats._at_prevalence import restated
from grayzone.stats._given import GivenStatistics, as_statistics
from grayzone.stats._statistic import Statistic, follows_from_cells
from grayzone.table._table import ScoreTable, given_table


@np.errstate(all="ignore")
@pairs_rows
def evaluate(
    band: Band | Rule | None = None,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    clusters: Any = None,
    strata: Any = None,
    stakes: ArrayLike | None = None,
    table: ScoreTable | None = None,
    counts: ArrayLike | Mapping[str, int] | None = None,
    then: ArrayLike | None = None,
    low_is_positive: bool | None = None,
    statistics: GivenStatistics = None,
    prevalence: float | None = None,
    method: str = "auto",
    confidence_level: float = 0.95,
    num_bootstrap: int = 2000,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Give the 2x3 table and every statistic of a band, each with a confidence interval.

    The intervals allow for weights, clusters and strata, and for a band that a rule tunes on the
    same rows. docs/reference/methods.md has the methods, with their references. Where no interval
    is reliable, the limits are NaN, and a note says why.

    Parameters
    ----------
    band : Band or Rule, optional
        A band that was chosen on other rows, or a rule to choose one on these. Tuning flatters a
        band, so a rule's estimates are corrected for that. With neither, the result has only what
        needs no band, such as the AUROC.
    y_true : array_like of 0 and 1
    y_score : array_like
    weights : array_like, optional
        How much each row counts. A row is still one case, so scaling all the weights changes no
        interval.
    clusters : array_like, optional
        An id of any type for each row, such as its patient's, where rows are not independent.
    strata : array_like, optional
        The groups that the rows were sampled within, such as ``y_true`` in a case-control study.
    stakes : array_like, optional
        What each row's error is multiplied by in a cost, such as a payment's value. It needs a
        `Costs` rule, or a `grayzone.stats.Cost` among the `statistics`.
    table : ScoreTable, optional
        In place of the rows.
    counts : array_like of shape (6,) or dict, optional
        A published 2x3 table, in place of the band and the rows:
        ``tn, fp, indet_neg, fn, tp, indet_pos``, in that order or by those names.
    then : array_like, optional
        The calls of a second test, which settles the rows that the band leaves indeterminate: 0,
        1 or 2, as from `Band.decide`, and NaN where it was not done. The statistics are then those
        of the whole pathway, with the share that was ``referred`` in place of the AUROC. A
        referred row with no second result is indeterminate.
    low_is_positive : bool, optional
        Whether low scores mean positive. Leave it out with a `Band`, which knows its direction.
    statistics : dict, optional
        More statistics, by the names that you give them. Each is one of `grayzone.stats`, a
        `Statistic` of your own, or a function ``f(y_true, y_score, sample_weight=...)``.
    prevalence : float, optional
        Give ``ppv``, ``npv`` and the `statistics` at this prevalence, and not at the sample's. It
        also adds ``accuracy_at_prevalence`` and ``indet_frac_at_prevalence``. A rule's own
        prevalence is the default.
    method : {"auto", "wilson", "clopper-pearson"}
        The last two give the textbook intervals, to match other software: that method for
        proportions, Koopman's for likelihood ratios and DeLong's for the AUROC. They apply only to
        rows with no weights, clusters or strata, and make no correction for tuning.
    confidence_level : float
    num_bootstrap : int
        From 2 to ten million. Resamples are drawn only for a rule, and for added statistics that
        have no formula.
    rng : int or numpy.random.Generator, optional
        The same seed gives the same bits on any number of threads or machines.
    executor : dask.distributed.Client or concurrent.futures.Executor, optional
        By default, this machine's threads draw the resamples.
    progress : bool
        Show a progress bar for the resamples.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> y, s = [0] * 30 + [1] * 30, [*range(30), *range(15, 45)]
    >>> gz.evaluate(gz.Band(20, 28), y_true=y, y_score=s)["sn"]
    Sensitivity, determinate cases: 0.773 (0.566 to 0.899, modified-wilson)
    >>> table = dict(tn=45, indet_neg=10, fp=5, fn=0, indet_pos=8, tp=30)
    >>> gz.evaluate(counts=table, method="clopper-pearson")["sn"]
    Sensitivity, determinate cases: 1.000 (0.884 to 1.000, clopper-pearson)
    """
    settings = Settings(
        num_bootstrap,
        method,
        confidence_level,
        rng,
        executor,
        progress,
        methods=TEXTBOOK_METHODS,
        keeps_distributions=False,
    )
    rows = {"y_true": y_true, "y_score": y_score, "weights": weights, "table": table}
    rows |= {"clusters": clusters, "strata": strata, "stakes": stakes, "then": then}
    if counts is None:
        return _of_scores(band, low_is_positive, statistics, prevalence, settings, **rows)
    if any(given is not None for given in (band, *rows.values())):
        raise ValueError("counts stands for the band and the rows; pass it without them")
    return _of_counts(counts, statistics, prevalence, settings)


@np.errstate(all="ignore")
@pairs_rows
def bootstrap_ci(
    band: Band | Rule | None = None,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    clusters: Any = None,
    strata: Any = None,
    stakes: ArrayLike | None = None,
    table: ScoreTable | None = None,
    then: ArrayLike | None = None,
    low_is_positive: bool | None = None,
    statistics: GivenStatistics = None,
    prevalence: float | None = None,
    method: str = "auto",
    confidence_level: float = 0.95,
    num_bootstrap: int = 2000,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Do what `evaluate` does, and keep every statistic's resampled values as its ``distribution``.

    Whole clusters are drawn, within any strata. Without weights or clusters, the cost of a resample
    hardly grows with the rows.

    Parameters
    ----------
    band, y_true, y_score, weights, clusters, strata, stakes, table, then, low_is_positive
        As in `evaluate`.
    statistics, prevalence
        Likewise.
    method : {"auto", "percentile", "basic", "bca"}
        "auto" gives the limits of `evaluate`. The others are the classical bootstrap intervals,
        which can be far too narrow with few errors, unequal weights, few clusters or a rule.
    confidence_level, num_bootstrap, rng, executor, progress
        As in `evaluate`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> y, s = [0] * 30 + [1] * 30, [*range(30), *range(15, 45)]
    >>> result = gz.bootstrap_ci(gz.Band(20, 28), y_true=y, y_score=s, method="bca", rng=0)
    >>> result["sn"].method, result["sn"].distribution.shape
    ('bca', (2000,))
    """
    settings = Settings(num_bootstrap, method, confidence_level, rng, executor, progress)
    rows = {"y_true": y_true, "y_score": y_score, "weights": weights, "table": table}
    rows |= {"clusters": clusters, "strata": strata, "stakes": stakes, "then": then}
    return _of_scores(band, low_is_positive, statistics, prevalence, settings, **rows)


def _of_scores(
    band: Any,
    low_is_positive: bool | None,
    statistics: GivenStatistics,
    prevalence: float | None,
    settings: Settings,
    *,
    y_true: Any,
    y_score: Any,
    weights: Any,
    clusters: Any,
    strata: Any,
    stakes: Any,
    table: Any,
    then: Any,
) -> Evaluation:
    choice, is_low = as_choice_of_band("band", band, clusters), direction_of(band, low_is_positive)
    prevalence = _as_prevalence(prevalence, choice)
    added = restated(statistics_of_rules([choice]) | as_statistics(statistics), prevalence)
    require_cost(stakes, added)
    if then is not None:
        if stakes is not None:
            raise ValueError("stakes cannot be used with a second test; leave out stakes or then")
        if given_table(table, weights, y_true=y_true, y_score=y_score) or choice is None:
            raise ValueError(
                "then is a second test for the rows that a band leaves indeterminate; pass a "
                "band, y_true and y_score with it"
            )
        rows = as_labelled_rows(y_true, y_score, weights, soft=False, low_is_positive=is_low)
        calls = as_calls("then", then, rows.labels.reshape(rows.shape))
        steps = Steps(calls, is_invalid=np.zeros(len(calls), bool))
        sample, steps = sample_with_steps(rows, steps, clusters, strata, is_low=is_low)
        require_usable_design(sample)
        _require_no_scores(added, "a pathway has none; leave it or then out")
        pathway = Pathway(sample, steps, choice, added, settings)
        return result_in_own_units(evaluation_of(pathway, prevalence), is_low)
    sample = sample_of_rows_or_table(
        y_true=y_true,
        y_score=y_score,
        weights=weights,
        table=table,
        clusters=clusters,
        strata=strata,
        stakes=stakes,
        is_low=is_low,
    )
    require_usable_design(sample)
    model = Model(sample, choice, added, settings)
    sample.require_on_grid(model.thresholds_read())
    return result_in_own_units(evaluation_of(model, prevalence), is_low)


def _of_counts(
    counts: Any, statistics: GivenStatistics, prevalence: float | None, settings: Settings
) -> Evaluation:
    prevalence = _as_prevalence(prevalence, BETWEEN_CALLS)
    added = restated(as_statistics(statistics), prevalence)
    _require_no_scores(added, "counts has none; pass the rows in its place")
    model = Model(sample_of_counts(as_table_of_counts(counts)), BETWEEN_CALLS, added, settings)
    return without_scores(evaluation_of(model, prevalence))


def _require_no_scores(added: Mapping[str, Statistic], remedy: str) -> None:
    for each in added.values():
        if not follows_from_cells(each):
            raise ValueError(f"{each.label} needs scores, and {remedy}")


def _as_prevalence(prevalence: Any, choice: Band | Rule | None) -> float | None:
    if prevalence is None:
        return traits_of(choice).prevalence if isinstance(choice, Rule) else None
    prevalence = as_share("prevalence", prevalence)
    if choice is None:
        raise ValueError(
            "prevalence applies only to the statistics of a band; pass a band, or give the classes "
            "weights that make that prevalence"
        )
    return prevalence


@np.errstate(all="ignore")
def evaluation_of(model: Model, prevalence: float | None = None) -> Evaluation:
    """A model's result, with its band and thresholds still oriented."""
    sample, fits = model.sample, model.fits(prevalence) | model.thresholds()

    def notes() -> Iterator[Note]:
        yield from checks.on_rows(sample)
        yield from checks.on_table(sample, model.thresholds_read())
        yield from checks.on_model(model)
        if model.rule and model.settings.method != "auto":
            yield Note("tuned")
        if not prevalence and (model.band or model.added):
            yield from checks.on_strata_that_set("sampled-prevalence", sample, sample.labels)
        if model.band and sample.is_stratified and not sample.is_weighted:
            zones = model.tally.cell_of_row() % 3
            yield from checks.on_strata_that_set("sampled-zones", sample, zones)

    # pROC's test between two groups counts all the rows, and the textbook methods match it.
    is_like_proc = sample.is_plain and model.settings.is_textbook
    units = sample.num_units if is_like_proc else sample.rarer_units
    return replace(
        with_intervals(fits, [model.resamples], notes),
        band=model.band,
        rule=model.rule,
        table=model.tally.weights.reshape(2, 3) * sample.weight_unit if model.band else None,
        auroc_error_bound=sample.table.auroc_error()
        if sample.table and sample.table.grid
        else None,
        _delong=(math.sqrt(model.auroc.variance), units),
    )

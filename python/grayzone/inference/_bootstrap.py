"""`bootstrap_ci` and `bootstrap_difference`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._band import Band, direction_of, oriented_band
from grayzone._inputs.direction import for_two_scores
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import Rng, as_share
from grayzone.inference import _notes as notes
from grayzone.inference._added import added_measure
from grayzone.inference._cases import summary
from grayzone.inference._difference import Difference
from grayzone.inference._engine import Resampling
from grayzone.inference._measures import Area, Measure, OfBand, OfModel, Threshold
from grayzone.inference._model import BandModel, resampled_models
from grayzone.inference._observed import observe_rows, observe_table, refuse_table
from grayzone.inference._prevalence import at_prevalence, ratios_for
from grayzone.inference._results import (
    THRESHOLD_LABELS,
    Evaluation,
    resampled_result,
    result_in_own_units,
)
from grayzone.inference._table_notes import on_table, require_on_grid, thresholds_read
from grayzone.rules._rule import Rule, traits_of
from grayzone.stats._at_prevalence import restated
from grayzone.stats._given import GivenStatistics, as_statistics
from grayzone.stats._ratios import RATIOS, Ratio
from grayzone.stats._statistic import Statistic, classes_poolable_for
from grayzone.table._table import ScoreTable, given_table


@np.errstate(all="ignore")
@pairs_rows
def bootstrap_ci(
    band: Band | Rule | None = None,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    table: ScoreTable | None = None,
    low_is_positive: bool | None = None,
    statistics: GivenStatistics = None,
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
    """Give intervals for every statistic of a band, for the AUROC, and for any that you add.

    They allow for clusters, strata, weights, and a band that was tuned on the same rows. The rows
    are sorted once, and each resample takes O(n).

    Parameters
    ----------
    band : Band or Rule, optional
        A rule chooses the band again in every resample. That shows how much tuning flatters the
        band, and adds intervals for ``lower`` and ``upper``, and out-of-bag estimates. With
        neither, the result has only what needs no band.
    y_true, y_score, weights, table, low_is_positive, prevalence
        As in `evaluate`. The cost of resampling a table does not grow with its rows. A rule's own
        prevalence is the default for `prevalence`.
    statistics : dict, optional
        More statistics, by the names that you give them. Each is one of `grayzone.stats`, a
        `Statistic` of your own, or a function ``f(y_true, y_score, sample_weight=...)``.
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
    >>> added = {"ap": gz.stats.AveragePrecision()}
    >>> list(gz.bootstrap_ci(y_true=y, y_score=s, statistics=added, rng=0))
    ['prevalence', 'auroc', 'ap']
    """
    resampling = Resampling(num_bootstrap, method, confidence_level, rng, executor, progress)
    prevalence = None if prevalence is None else as_share("prevalence", prevalence)
    _check_choices({"band": band}, clusters)
    is_low, choice = direction_of(band, low_is_positive), _oriented(band)
    if isinstance(choice, Rule):
        prevalence = prevalence or traits_of(choice).prevalence
    ratios_for(choice is not None, prevalence)  # which refuses a prevalence without a band
    added = restated(_of_rules([choice]) | as_statistics(statistics), prevalence)
    fixed = None if isinstance(choice, Rule) else choice
    if contents := given_table(table, weights, y_true=y_true, y_score=y_score):
        poolable = () if isinstance(choice, Rule) else classes_poolable_for(added.values())
        contents = contents.oriented(is_low)
        observed = observe_table(contents, clusters, strata, poolable, fixed, is_low=is_low)
    else:
        scores = {"y_score": y_score}
        (observed,) = observe_rows(y_true, scores, weights, clusters, strata, are_low=[is_low])
    of_scores = [each for each in added.values() if fixed or not each.uses_band]
    require_on_grid(observed, thresholds_read(observed, fixed, of_scores))
    (model,) = resampled_models([choice], [observed], added, resampling)
    return result_in_own_units(intervals_of(model, added, prevalence, resampling), is_low)


@np.errstate(all="ignore")
def intervals_of(
    model: BandModel,
    added: Mapping[str, Statistic],
    prevalence: float | None,
    resampling: Resampling,
) -> Evaluation:
    """`bootstrap_ci` from its resamples, on the oriented scores."""
    band, observed = model.given_band, model.observed
    ratios = ratios_for(band is not None, prevalence)
    measures: dict[str, Measure] = {**_measures(model, ratios, added)}
    measures |= {name: Threshold(model, name) for name in THRESHOLD_LABELS if model.rule}
    estimates = {name: summary(each, resampling) for name, each in measures.items()}
    if prevalence:
        estimates = at_prevalence(estimates, prevalence)
    remarks = [
        *notes.on_rows(observed),
        *on_table(
            observed,
            thresholds_read(observed, model.given_band, added.values()),
            reads_weights=True,
        ),
        *notes.on_band(model.ranking, model.cells if band else None),
        *notes.on_tuning([model], resampling),
        *notes.on_ideal_bands([model]),
        *notes.on_jumps(added, [observed]),
        *notes.on_resamples(estimates, [model], resampling),
        *notes.on_design(model.ranking, resampling.method),
        *notes.on_prevalence(prevalence),
        *notes.on_sampled_prevalence(estimates, is_stated=prevalence is not None),
    ]
    return replace(
        resampled_result(estimates, remarks, resampling),
        band=model.given_band,
        rule=model.rule,
        table=model.cells.weights.reshape(2, 3) * model.ranking.weight_unit if band else None,
        auroc_error_bound=observed.auroc_error_bound,
        _delong=area.delong if isinstance(area := measures["auroc"], Area) else None,
    )


@np.errstate(all="ignore")
@pairs_rows
def bootstrap_difference(
    band_a: Band | Rule | None = None,
    band_b: Band | Rule | None = None,
    *,
    y_true: ArrayLike | None = None,
    y_score_a: ArrayLike | None = None,
    y_score_b: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    table: None = None,
    low_is_positive: bool | tuple[bool, bool] | None = None,
    statistics: GivenStatistics = None,
    clusters: Any = None,
    strata: Any = None,
    num_bootstrap: int = 2000,
    method: str = "auto",
    confidence_level: float = 0.95,
    rng: Rng = None,
    executor: Any = None,
    progress: bool = False,
) -> Evaluation:
    """Give paired intervals and P values for model a's statistics minus model b's.

    Parameters
    ----------
    band_a, band_b : Band or Rule, optional
        Each model's band or rule. A rule stands for its ideal band, and is applied again in every
        resample. With two rules, there are out-of-bag differences too. With neither, only what
        needs no band is compared. A rule's prevalence chooses its band, but predictive values are
        compared at the sample's.
    y_score_a, y_score_b : array_like
        For the same rows.
    table
        Refused, as a table has no pairing.
    low_is_positive : bool or pair of bool, optional
        As in `evaluate`: for both scores, or for each.
    y_true, weights, statistics, clusters, strata, num_bootstrap, method, confidence_level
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
    refuse_table(table)
    _check_choices({"band_a": band_a, "band_b": band_b}, clusters)
    added = _of_rules([band_a, band_b]) | as_statistics(statistics)
    if (band_a is None) != (band_b is None):
        raise ValueError("only one of band_a and band_b was given; pass both, or neither")
    scores = {"y_score_a": y_score_a, "y_score_b": y_score_b}
    are_low = list(map(direction_of, (band_a, band_b), for_two_scores(low_is_positive)))
    observations = observe_rows(y_true, scores, weights, clusters, strata, are_low=are_low)
    a, b = resampled_models([_oriented(band_a), _oriented(band_b)], observations, added, resampling)
    return differences_of(a, b, added, resampling)


@np.errstate(all="ignore")
def differences_of(
    a: BandModel, b: BandModel, added: Mapping[str, Statistic], resampling: Resampling
) -> Evaluation:
    """`bootstrap_difference` from two models of the same resamples."""
    band_a, band_b = a.given_band, b.given_band
    estimates = {
        name: summary(Difference(each, each.in_model(b)), resampling)
        for name, each in _measures(a, ratios_for(band_a is not None, None), added).items()
        if name != "prevalence"
    }
    remarks = [
        *notes.on_rows(a.observed),
        *notes.on_band(a.ranking, a.cells if band_a else None, " of model a"),
        *notes.on_band(b.ranking, b.cells if band_b else None, " of model b"),
        *notes.on_tuning([a, b], resampling),
        *notes.on_pairing(a, b, resampling),
        *notes.on_ideal_bands([a, b]),
        *notes.on_jumps(added, [a.observed, b.observed]),
        *notes.on_resamples(estimates, [a, b], resampling),
        *notes.on_design(a.ranking, resampling.method),
    ]
    return resampled_result(estimates, remarks, resampling)


def _oriented(choice: Band | Rule | None) -> Band | Rule | None:
    return oriented_band(choice) if isinstance(choice, Band) else choice


def _check_choices(choices: Mapping[str, Any], clusters: Any) -> None:
    for name, choice in choices.items():
        if not isinstance(choice, Band | Rule | None):
            raise ValueError(
                f"{name} = {choice!r}; pass a grayzone.Band, or a Rule such as Targets(...)"
                + ", and a table as table=" * isinstance(choice, ScoreTable)
            )
        held = choice.held_at_target if isinstance(choice, Rule) else None
        if held is not None and (isinstance(held, str) or not set(held) <= RATIOS.keys()):
            raise ValueError(
                f"{name}.held_at_target = {held!r}; give a tuple of names from {', '.join(RATIOS)}"
            )
        if isinstance(choice, Rule) and choice.needs_independent_rows and clusters is not None:
            raise ValueError(
                f"{name} = {choice!r} holds only for independent cases; "
                "remove clusters, or use a rule with no confidence"
            )


def _of_rules(choices: Sequence[Band | Rule | None]) -> dict[str, Statistic]:
    """The statistics that the rules bring, unless they bring different ones."""
    brought = [traits_of(each).statistics for each in choices if isinstance(each, Rule)]
    brought = [each for each in brought if each]
    return dict(brought[0]) if brought and brought[0] == brought[-1] else {}


def _measures(
    model: BandModel, ratios: Mapping[str, Ratio], added: Mapping[str, Statistic]
) -> dict[str, OfModel]:
    return {
        **{name: OfBand(model, name, ratio) for name, ratio in ratios.items()},
        "auroc": Area(model),
        **{name: added_measure(model, name, each) for name, each in added.items()},
    }

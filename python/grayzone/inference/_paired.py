"""`bootstrap_difference` and `delong_test`: two scores compared on the same rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._band import Band, direction_of
from grayzone._inputs.direction import for_two_scores
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import Rng
from grayzone.inference import _checks as checks
from grayzone.inference._arguments import (
    as_choice_of_band,
    require_cost,
    require_usable_design,
    statistics_of_rules,
)
from grayzone.inference._note import Note
from grayzone.inference._results import Estimate, Evaluation
from grayzone.inference._summary import with_intervals
from grayzone.inference.fits._difference import DelongTest, difference_of
from grayzone.inference.fits._model import Model
from grayzone.inference.intervals._estimate import estimate_of
from grayzone.inference.intervals._table import row_for
from grayzone.inference.resample._engine import Settings
from grayzone.inference.sample._from_rows import samples_of_rows
from grayzone.inference.sample._from_table import refuse_table
from grayzone.rules._direction import WrongDirectionError
from grayzone.rules._rule import Rule
from grayzone.stats._given import GivenStatistics, as_statistics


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
    stakes: ArrayLike | None = None,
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
        Each model's band or rule. Two rules are applied again in every resample, and compare the
        scores, each at the band that unlimited data would give. With neither, only what needs no
        band is compared. A rule's prevalence chooses its band, but predictive values are compared
        at the sample's.
    y_score_a, y_score_b : array_like
        For the same rows.
    table
        Not accepted, as a table does not know which two scores belong to one case.
    low_is_positive : bool or pair of bool, optional
        As in `evaluate`: for both scores, or for each.
    y_true, weights, statistics, clusters, strata, num_bootstrap, method, confidence_level
        As in `bootstrap_ci`.
    stakes, rng, executor, progress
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
    settings = Settings(num_bootstrap, method, confidence_level, rng, executor, progress)
    rows = y_true, y_score_a, y_score_b, weights, clusters, strata, stakes
    refuse_table(table)
    return differences_of(*_models((band_a, band_b), rows, low_is_positive, statistics, settings))


@np.errstate(all="ignore")
@pairs_rows
def delong_test(
    *,
    y_true: ArrayLike | None = None,
    y_score_a: ArrayLike | None = None,
    y_score_b: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    table: None = None,
    low_is_positive: bool | tuple[bool, bool] | None = None,
    clusters: Any = None,
    confidence_level: float = 0.95,
) -> Estimate:
    """Compare the AUROC of two models on the same rows by DeLong's test, in O(n log n).

    With few misranked cases, that test's P values are too small. `bootstrap_difference` uses it
    only where it is reliable.

    Parameters
    ----------
    y_true : array_like of 0 and 1
    y_score_a, y_score_b : array_like
    weights : array_like, optional
        As in `evaluate`.
    table
        Not accepted, as a table does not know which two scores belong to one case.
    low_is_positive : bool or pair of bool, optional
        Whether low scores mean positive: for both scores, or for each. If it is left out, high
        ones do, and a score that clearly runs the other way is an error.
    clusters : array_like, optional
        As in `evaluate`. The test is then Obuchowski's, with Student's t.
    confidence_level : float

    Returns
    -------
    Estimate
        Of a's AUROC minus b's, with a `p_value`. Where the rows show no variance, it combines the
        two AUROCs' own intervals. With weights and few misranked cases, the limits are withheld.

    Examples
    --------
    >>> y, a, b = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 4, 5, 2, 3, 6]
    >>> gz.delong_test(y_true=y, y_score_a=a, y_score_b=b)
    Area under the ROC curve, difference: 0.333 (-0.200 to 0.867, delong-paired), p = 0.221
    """
    settings = Settings(2, "auto", confidence_level, 0, None, False)
    rows = y_true, y_score_a, y_score_b, weights, clusters, None, None
    refuse_table(table)
    a, b = _models((None, None), rows, low_is_positive, None, settings)
    if not all(sizes := a.sample.class_sizes):
        raise ValueError(
            f"y_true is {int(sizes[1] > 0)} in every row that counts; an AUROC needs both classes"
        )
    return delong_test_of(a, b)


def _models(
    bands: Sequence[Any],
    rows: tuple[Any, ...],
    low_is_positive: Any,
    statistics: GivenStatistics,
    settings: Settings,
) -> list[Model]:
    y_true, y_score_a, y_score_b, weights, clusters, strata, stakes = rows
    choices = [
        as_choice_of_band(f"band_{k}", b, clusters) for k, b in zip("ab", bands, strict=True)
    ]
    if choices.count(None) == 1:
        raise ValueError("only one of band_a and band_b was given; pass both, or neither")
    added = statistics_of_rules(choices) | as_statistics(statistics)
    require_cost(stakes, added)
    scores = {"y_score_a": y_score_a, "y_score_b": y_score_b}
    are_low = list(map(direction_of, bands, for_two_scores(low_is_positive)))
    samples = samples_of_rows(
        y_true, scores, weights, clusters, strata, are_low=are_low, stakes=stakes
    )
    require_usable_design(samples[0])
    models = []
    for name, sample, choice in zip(scores, samples, choices, strict=True):
        try:
            models.append(model := Model(sample, choice, added, settings))
            if choice is low_is_positive is None and checks.runs_the_other_way(model):
                raise WrongDirectionError(model.auroc.apparent, low_is_positive=False)
        except WrongDirectionError as error:
            raise ValueError(
                f"{error.finding(name)}; pass low_is_positive with each score's direction, such "
                "as (True, False), or check which label is positive"
            ) from None
    return models


@np.errstate(all="ignore")
def differences_of(a: Model, b: Model) -> Evaluation:
    """The models' samples must have the same units."""
    of_a, of_b = a.fits(), b.fits()
    fits = {k: difference_of(k, of_a[k], of_b[k], (a, b)) for k in of_a if k != "prevalence"}

    def notes() -> Iterator[Note]:
        yield from checks.on_rows(a.sample)
        yield from checks.on_model(a, " of model a")
        yield from checks.on_model(b, " of model b")

    return with_intervals(fits, [a.resamples, b.resamples], notes)


@np.errstate(all="ignore")
def delong_test_of(a: Model, b: Model) -> Estimate:
    fit = DelongTest(a.auroc, b.auroc)
    return estimate_of("auroc", fit, row_for(fit), a.settings.level)

"""DeLong's variance of an AUROC, with Obuchowski's form for clusters, and the paired test."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.direction import as_direction, for_two_scores
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import as_share
from grayzone._types import Floats
from grayzone.inference import _textbook as textbook
from grayzone.inference._observed import observe_rows, refuse_table
from grayzone.inference._ranking import Ranking
from grayzone.inference._results import Estimate, estimate_of


@np.errstate(all="ignore")
@pairs_rows
def delong_test(
    *,
    y_true: ArrayLike | None = None,
    y_score_a: ArrayLike | None = None,
    y_score_b: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    table: None = None,
    low_is_positive: bool | tuple[bool, bool] = False,
    clusters: Any = None,
    confidence_level: float = 0.95,
) -> Estimate:
    """Compare the AUROC of two models on the same rows, in O(n log n).

    Parameters
    ----------
    y_true : array_like of 0 and 1
    y_score_a, y_score_b : array_like
    weights : array_like, optional
        As in `evaluate`.
    table
        Refused, as a table has no pairing.
    low_is_positive : bool or pair of bool
        Whether low scores mean positive: for both scores, or for each.
    clusters : array_like, optional
        As in `bootstrap_ci`. The variance is then Obuchowski's, which is too small with few
        clusters; `bootstrap_difference` allows for that.
    confidence_level : float

    Returns
    -------
    Estimate
        Of a's AUROC minus b's, with a `p_value`. Where the rows show no variance, the interval is
        an exact bound, and `p_value` is 1 for equal areas and NaN for others.

    Examples
    --------
    >>> y, a, b = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 4, 5, 2, 3, 6]
    >>> gz.delong_test(y_true=y, y_score_a=a, y_score_b=b)
    Difference in AUROC: 0.333 (-0.200 to 0.867, delong), p = 0.221
    """
    level = as_share("confidence_level", confidence_level)
    named = {"y_score_a": y_score_a, "y_score_b": y_score_b}
    refuse_table(table)
    are_low = list(map(as_direction, for_two_scores(low_is_positive)))
    observations = observe_rows(y_true, named, weights, clusters, are_low=are_low)
    first, second = (each.ranking for each in observations)
    if not all(sizes := first.cases_in_classes()):
        raise ValueError(
            f"y_true is {int(sizes[1] > 0)} in every row that counts; an AUROC needs both classes"
        )
    return paired_test(first, second, level)


@np.errstate(all="ignore")
def paired_test(first: Ranking, second: Ranking, level: float) -> Estimate:
    (area_a, of_a), (area_b, of_b) = first.placements(), second.placements()
    difference = area_a - area_b
    if error := _of_units(_by_unit(first, of_a) - _by_unit(second, of_b), _units_holding(first)):
        limits = textbook.normal_limits(difference, error, level, (-1, 1), "delong")
        p_value = math.erfc(abs(difference) / error / math.sqrt(2))
    else:
        pairs = textbook.independent_pairs(first.cells(Band(0, 0)))
        limits = textbook.difference_bound(difference, pairs, level)
        p_value = math.nan if difference else 1.0
    return replace(estimate_of("Difference in AUROC", difference, limits), p_value=p_value)


@np.errstate(all="ignore")
def area_with_errors(ranking: Ranking) -> tuple[float, float, tuple[float, int, int]]:
    """The AUROC, the variance that its units' influences give, and `precision_of` it."""
    if not ranking.is_plain:
        area, of_rows = ranking.placements()
        return area, ranking.variance(ranking.by_unit(of_rows)), precision_of(ranking, of_rows)
    area, squares = _core.placement_moments(*ranking.by_class(ranking.scores))
    sizes = ranking.cases_in_classes()
    return area, sum(squares), (_from_sums(squares, sizes), ranking.num_units, min(sizes))


def precision_of(ranking: Ranking, of_rows: Floats) -> tuple[float, int, int]:
    """The AUROC's standard error from each row's influence, the units, and the rarer class's units.

    The error is 0 if the rows cannot show one.
    """
    if ranking.units is None:
        squares = ranking.by_class(ranking.repeated(ranking.by_unit(of_rows) ** 2))
        holding = ranking.cases_in_classes()
        error = _from_sums([np.sum(each) for each in squares], holding)
    else:
        holding = _units_holding(ranking)
        error = _of_units(_by_unit(ranking, of_rows), holding)
    return error, ranking.num_units, min(holding)


def _by_unit(ranking: Ranking, of_rows: Floats) -> Floats:
    """Shape (2, units): the influence of each unit's negatives, and of its positives."""
    units = np.arange(len(of_rows)) if ranking.units is None else ranking.units
    classes = zip(*map(ranking.by_class, (units, of_rows * ranking.case_weights())), strict=True)
    return np.array([np.bincount(each, values, ranking.num_units) for each, values in classes])


def _units_holding(ranking: Ranking) -> list[int]:
    """How many have a negative, and how many a positive."""
    if ranking.units is None:
        return ranking.cases_in_classes()
    holds = np.zeros((2, ranking.num_units), bool)
    for label, units in enumerate(ranking.by_class(ranking.units)):
        holds[label, units] = True
    return np.count_nonzero(holds, axis=1).tolist()


def _of_units(influences: Floats, holding: list[int]) -> float:
    (of_negatives, both), (_, of_positives) = np.einsum("iu,ju->ij", influences, influences)
    return _from_sums([of_negatives, of_positives, 2 * both], [*holding, influences.shape[1]])


def _from_sums(sums: list[Any], units: list[int]) -> float:
    if min(units) < 2:
        return 0.0
    variance = sum(each * n / (n - 1) for each, n in zip(sums, units, strict=True))
    return math.sqrt(variance) if variance > 1e-30 else 0.0  # less is rounding

"""`select_band` and `select_bands`: a rule, applied to rows with their design."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._band import Band, in_own_units
from grayzone._bands import Bands, as_cuts
from grayzone._inputs.arrays import as_ordered, require_rows
from grayzone._inputs.direction import as_direction
from grayzone._inputs.pairing import pairs_rows
from grayzone.inference._arguments import as_choice_of_band, require_usable_design
from grayzone.inference._guarantee import band_for
from grayzone.inference.sample._from_rows import sample_of_rows_or_table
from grayzone.rules._costs import Costs
from grayzone.rules._guarantee import guarantee_of
from grayzone.rules._rule import Rule
from grayzone.rules._select import band_by, require_rule
from grayzone.table._table import ScoreTable, rows_or_table


@pairs_rows
def select_band(
    rule: Rule,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    clusters: Any = None,
    strata: Any = None,
    stakes: ArrayLike | None = None,
    table: ScoreTable | None = None,
    low_is_positive: bool = False,
) -> Band:
    """Choose the two thresholds exactly, in O(n log n).

    The band looks better on these rows than it will on others. Evaluate it on held-out rows, or
    pass the rule to `evaluate`, whose intervals allow for that.

    Parameters
    ----------
    rule : Rule
        `Targets`, `Costs`, `Budget`, `Youden`, or your own.
    y_true : array_like of 0 and 1
        Both classes must be present.
    y_score : array_like
    weights : array_like, optional
        How much each row counts.
    clusters, strata : array_like, optional
        How the rows were sampled, as in `evaluate`. A rule with a ``confidence`` allows for these
        and for the weights, and its guarantee is then approximate.
    stakes : array_like, optional
        For `Costs`: what each row's ``fp`` or ``fn`` is multiplied by, such as a payment's value.
        The cost of a review and the cap on reviews still count rows.
    table : ScoreTable, optional
        In place of the rows.
    low_is_positive : bool
        Whether low scores mean positive. A score that clearly runs the other way is an error.

    Returns
    -------
    Band
        In the scores' own units. Each threshold lies halfway between two scores, or is infinite.
        From a coarse table, it lies where the grid parts the scores.

    Examples
    --------
    >>> gz.select_band(gz.Targets(sn=1, sp=1), y_true=[0, 0, 1, 1], y_score=[1, 2, 3, 4])
    Band(lower=2.5, upper=2.5)
    >>> gz.select_band(gz.Youden(), y_true=[1, 1, 0], y_score=[1, 2, 3], low_is_positive=True)
    Band(lower=2.5, upper=2.5, low_is_positive=True)
    """
    rule, is_low = require_rule(rule), as_direction(low_is_positive)
    as_choice_of_band("rule", rule, clusters)
    if stakes is not None and not isinstance(rule, Costs):
        raise ValueError(f"stakes price errors, which {rule!r} does not; pass Costs, or no stakes")
    rows = {"y_true": y_true, "y_score": y_score, "weights": weights, "table": table}
    return _band_of(rule, is_low, clusters, strata, stakes, **rows)


@pairs_rows
def select_bands(
    rule: Rule,
    *,
    y_true: ArrayLike,
    y_score: ArrayLike,
    cuts: ArrayLike,
    weights: ArrayLike | None = None,
    low_is_positive: bool = False,
) -> Bands:
    """Choose a band for each cut of an ordinal grade, where a grade above the cut is positive.

    Parameters
    ----------
    rule : Rule
        It is applied to each cut alone, so a budget or a confidence holds for each, not for all.
    y_true : array_like
        The grades, as numbers.
    y_score : array_like
        One score for each row, which is higher for higher grades.
    cuts : sequence of float
        Rising. Each needs grades above it, and grades that are not.
    weights : array_like, optional
    low_is_positive : bool
        Whether the score is lower for higher grades instead.

    Returns
    -------
    Bands

    Examples
    --------
    >>> rows = dict(y_true=[3, 12, 9, 11, 20, 15], y_score=[1, 2, 3, 4, 5, 6])
    >>> bands = gz.select_bands(gz.Targets(sn=1, sp=1), **rows, cuts=[9, 14])
    >>> list(bands)
    [Band(lower=1.5, upper=3.5), Band(lower=4.5, upper=4.5)]
    >>> bands.decide([1, 2, 4, 6])
    (array([0, 0, 1, 2]), array([0, 1, 1, 2]))
    """
    rule, rising, bands = require_rule(rule), as_cuts(cuts), []
    grades, is_low = as_ordered("y_true", y_true), as_direction(low_is_positive)
    require_rows("y_true", grades)
    if np.ndim(y_score) > grades.ndim and np.shape(y_score)[-1] > 1:
        raise ValueError(
            f"y_score has shape {np.shape(y_score)}; pass one score for each row, such as the "
            "expected grade"
        )
    for cut in rising:
        is_above = grades > cut  # in the grades' own type, so that float32's 0.1 is not above 0.1
        if is_above.all() or not is_above.any():
            raise ValueError(
                f"cuts has {cut:.10g}, and y_true runs from {grades.min()} to {grades.max()}; "
                "pass cuts from the least grade to below the greatest"
            )
        rows = {"y_true": is_above, "y_score": y_score, "weights": weights, "table": None}
        try:
            bands.append(_band_of(rule, is_low, **rows))
        except ValueError as error:
            raise ValueError(f"for grades above {cut:.10g}, {error}") from error
    return Bands(bands, rising)


def _band_of(
    rule: Rule,
    is_low: bool,
    clusters: Any = None,
    strata: Any = None,
    stakes: Any = None,
    **rows: Any,
) -> Band:
    """A table of the scores is all that most rules need, and it is quicker to make."""
    if not guarantee_of(rule) and all(each is None for each in (clusters, strata, stakes)):
        return in_own_units(
            band_by(rule, rows_or_table(**rows, low_is_positive=is_low), is_low), is_low
        )
    design = {"clusters": clusters, "strata": strata, "stakes": stakes}
    sample = sample_of_rows_or_table(**rows, **design, is_low=is_low)
    require_usable_design(sample)
    return in_own_units(band_for(rule, sample), is_low)

"""Applying a rule, and checking what it returns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._band import Band, in_own_units
from grayzone._bands import Bands, as_cuts
from grayzone._inputs.arrays import as_ordered, require_rows
from grayzone._inputs.direction import as_direction
from grayzone._inputs.pairing import pairs_rows
from grayzone.rules._direction import require_right_direction
from grayzone.rules._rule import Rule, why_unmet
from grayzone.table._contents import Contents
from grayzone.table._table import ScoreTable, require_both_classes, rows_or_table


@pairs_rows
def select_band(
    rule: Rule,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    table: ScoreTable | None = None,
    low_is_positive: bool = False,
) -> Band:
    """Choose the two thresholds exactly, in O(n log n).

    The band looks better on these rows than it will on others. Evaluate it on held-out rows, or
    pass the rule to `bootstrap_ci`, whose intervals allow for that.

    Parameters
    ----------
    rule : Rule
        `Targets`, `Costs`, `Budget`, `Youden`, or your own.
    y_true, y_score, weights, table
        As in `IndetSnSpArray.build`. Both classes must be present.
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
    contents = rows_or_table(table, y_true, y_score, weights, is_low)
    return in_own_units(band_by(rule, contents, is_low), is_low)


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
        contents = rows_or_table(None, is_above, y_score, weights, is_low)
        try:
            bands.append(in_own_units(band_by(rule, contents, is_low), is_low))
        except ValueError as error:
            raise ValueError(f"for grades above {cut:.10g}, {error}") from error
    return Bands(bands, rising)


def require_rule(rule: Any) -> Rule:
    if not isinstance(rule, Rule):
        raise ValueError(
            f"rule = {rule!r}; pass a grayzone.Budget(...), Targets(...), Costs(...) or other Rule"
        )
    return rule


def band_by(rule: Rule, contents: Contents, low_is_positive: bool) -> Band:
    """The table and the band are oriented. The direction that was stated is for the error."""
    require_both_classes(contents, "choosing a band")
    require_right_direction(contents, low_is_positive)
    if (band := chosen_by(rule, contents)) is None:
        raise ValueError(why_unmet(rule, contents))
    return band


def chosen_by(rule: Rule, contents: Contents) -> Band | None:
    band = rule.choose(ScoreTable(contents)) if contents.totals.all() else None
    if not isinstance(band, Band | None):
        raise ValueError(
            f"{type(rule).__name__}.choose returned {band!r}; return a grayzone.Band, or None"
        )
    if band and band.low_is_positive:
        raise ValueError(
            f"{type(rule).__name__}.choose returned {band!r}, but high scores in its table always "
            "mean positive; leave out low_is_positive there, and pass it beside the rule"
        )
    return band

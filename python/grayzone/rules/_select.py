"""Applying a rule, and checking what it returns."""

from typing import Any

from numpy.typing import ArrayLike

from grayzone._band import Band
from grayzone.rules._rule import Rule, why_unmet
from grayzone.table._contents import Contents
from grayzone.table._table import ScoreTable, require_both_classes, rows_or_table


def select_band(
    rule: Rule,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    table: ScoreTable | None = None,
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

    Returns
    -------
    Band
        Each threshold lies halfway between two neighbouring scores, or is infinite. From a coarse
        table, it lies on the grid. With a guarantee on a predictive value, it is a score, so
        use it on scores that are rounded as these were.

    Examples
    --------
    >>> gz.select_band(gz.Targets(sn=1, sp=1), y_true=[0, 0, 1, 1], y_score=[1, 2, 3, 4])
    Band(lower=2.5, upper=2.5)
    """
    return band_by(require_rule(rule), rows_or_table(table, y_true, y_score, weights))


def require_rule(rule: Any) -> Rule:
    if not isinstance(rule, Rule):
        raise ValueError(
            f"rule = {rule!r}; pass a grayzone.Budget(...), Targets(...), Costs(...) or other Rule"
        )
    return rule


def band_by(rule: Rule, contents: Contents) -> Band:
    require_both_classes(contents, "choosing a band")
    if (band := chosen_by(rule, contents)) is None:
        raise ValueError(why_unmet(rule, contents))
    return band


def chosen_by(rule: Rule, contents: Contents) -> Band | None:
    band = rule.choose(ScoreTable(contents)) if contents.totals.all() else None
    if not isinstance(band, Band | None):
        raise ValueError(
            f"{type(rule).__name__}.choose returned {band!r}; return a grayzone.Band, or None"
        )
    return band

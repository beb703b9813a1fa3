"""Applying a rule, and checking what it returns."""

from typing import Any

from grayzone._band import Band
from grayzone.rules._direction import require_right_direction
from grayzone.rules._rule import Rule, why_unmet
from grayzone.table._contents import Contents
from grayzone.table._table import ScoreTable, require_both_classes


def require_rule(rule: Any) -> Rule:
    if not isinstance(rule, Rule):
        raise ValueError(
            f"rule = {rule!r}; pass a grayzone.Budget(...), Targets(...), Costs(...) or other Rule"
        )
    return rule


def require_choosable(contents: Contents, low_is_positive: bool) -> None:
    require_both_classes(contents, "choosing a band")
    require_right_direction(contents, low_is_positive)


def band_by(rule: Rule, contents: Contents, low_is_positive: bool) -> Band:
    """The table and the band are oriented. The direction that was stated is for the error."""
    require_choosable(contents, low_is_positive)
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

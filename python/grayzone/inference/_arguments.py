"""Checks on the bands, rules and statistics that the functions for one score and for two share."""

from collections.abc import Mapping, Sequence
from typing import Any

from grayzone._band import Band, oriented_band
from grayzone.inference.resample._engine import require_several_units
from grayzone.inference.sample._sample import Sample
from grayzone.rules._guarantee import refuses_clusters
from grayzone.rules._rule import Rule, traits_of
from grayzone.stats._of_cells import Cost
from grayzone.stats._ratios import RATIOS
from grayzone.stats._statistic import Statistic
from grayzone.table._table import ScoreTable


def as_choice_of_band(name: str, choice: Any, clusters: Any) -> Band | Rule | None:
    """A rule, an oriented band, or None."""
    if isinstance(choice, Band | None):
        return choice and oriented_band(choice)
    if not isinstance(choice, Rule):
        raise ValueError(
            f"{name} = {choice!r}; pass a grayzone.Band, or a Rule such as Targets(...)"
            + ", and a table as table=" * isinstance(choice, ScoreTable)
        )
    held = choice.held_at_target
    if held is not None and (isinstance(held, str) or not set(held) <= RATIOS.keys()):
        raise ValueError(
            f"{name}.held_at_target = {held!r}; give a tuple of names from {', '.join(RATIOS)}"
        )
    if clusters is not None and refuses_clusters(choice):
        raise ValueError(
            f"{name} = {choice!r} holds only for independent cases; remove clusters, or use "
            "another rule"
        )
    return choice


def statistics_of_rules(choices: Sequence[Band | Rule | None]) -> dict[str, Statistic]:
    """The statistics that the rules bring, unless they bring different ones."""
    brought = [traits_of(each).statistics for each in choices if isinstance(each, Rule)]
    brought = [each for each in brought if each]
    return dict(brought[0]) if brought and brought[0] == brought[-1] else {}


def require_usable_design(sample: Sample) -> None:
    if sample.is_clustered or sample.is_stratified:
        require_several_units(sample)


def require_cost(stakes: Any, statistics: Mapping[str, Statistic]) -> None:
    if stakes is not None and not any(type(each) is Cost for each in statistics.values()):
        raise ValueError(
            'stakes price errors, and there is no cost; pass a Costs rule, or statistics={"cost": '
            "grayzone.stats.Cost(fp=, fn=, indet=)}"
        )

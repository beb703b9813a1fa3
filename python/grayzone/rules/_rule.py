"""What every rule is, and what the built-in ones add."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np

from grayzone._band import Band
from grayzone._types import Formula
from grayzone.stats._statistic import Statistic
from grayzone.table._contents import Contents
from grayzone.table._table import ScoreTable, contents_of


class Rule(ABC):
    """A way to choose a band from a table. Subclass it, and write `choose`.

    Your rule then works in `select_band` and in the bootstrap, which applies it again to every
    resample. The other members have safe defaults.

    Examples
    --------
    >>> class Overlap(gz.Rule):
    ...     def choose(self, table):
    ...         first_positive = np.flatnonzero(table.positives)[0]
    ...         last_negative = np.flatnonzero(table.negatives)[-1]
    ...         return gz.Band(*sorted(table.thresholds[[first_positive, last_negative + 1]]))
    >>> gz.select_band(Overlap(), y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
    Band(lower=1.5, upper=3.5)
    """

    @abstractmethod
    def choose(self, table: ScoreTable) -> Band | None:
        """Return the band for a table, which has both classes, or None if no band will do.

        High scores in the table always mean positive: with ``low_is_positive=True`` they are the
        marker's negatives, and the band is then turned back to the marker's units for you.

        The bootstrap counts the resamples that give None. An exception ends it.
        """

    @property
    def held_at_target(self) -> tuple[str, ...] | None:
        """The names of the usual statistics that the rule sets, which resampling hardly moves.

        The percentile, basic and BCa intervals of these would be too narrow, so the default one
        stands in. With None, the default, they are found from the resamples.
        """
        return None

    @property
    def needs_independent_rows(self) -> bool:
        """Whether clusters would void what `choose` guarantees, so that they must be refused."""
        return False

    def describe(self) -> str:
        """Return a sentence for a methods section."""
        return f"The thresholds were chosen by the rule {self!r}."

    def to_dict(self) -> dict[str, Any]:
        """Return what a result's JSON says of the rule: by default, its class and attributes."""
        return {"name": type(self).__name__} | _settings(self)

    def __repr__(self) -> str:
        settings = (f"{name}={value!r}" for name, value in _settings(self).items())
        return f"{type(self).__name__}({', '.join(settings)})"


def _settings(rule: Rule) -> dict[str, Any]:
    names = [each.name for each in fields(rule)] if is_dataclass(rule) else vars(rule)
    public = {name: getattr(rule, name) for name in names if not name.startswith("_")}
    return {name: v.item() if isinstance(v, np.generic) else v for name, v in public.items()}


def without_unset(record: dict[str, Any], *names: str) -> dict[str, Any]:
    """A rule's record, less those of these settings that are None or 0."""
    return {name: value for name, value in record.items() if value or name not in names}


@dataclass(frozen=True)
class Traits:
    """What the bootstrap knows of a rule. The defaults are safe for one that it has never seen."""

    search: Formula | None = None
    """What Rust runs in each resample, in place of `Rule.choose`."""
    has_one_threshold: bool = False
    """Whether every band that the rule chooses is a single threshold."""
    quantiles: Mapping[str, tuple[int, float]] = field(default_factory=dict)
    """For each threshold that is a quantile: the class, and the share of it that lies below."""
    promised: tuple[str, ...] = ()
    """The usual statistics that it has targets for, which a report leads with."""
    goals: Mapping[str, float] = field(default_factory=dict)
    """The floors and ceilings that it keeps to, which held-out rows may then miss."""
    title: str = ""
    """A few words that name it in a table."""
    prevalence: float | None = None
    """The prevalence that it chooses for, at which a result then gives the predictive values."""
    statistics: Mapping[str, Statistic] = field(default_factory=dict)
    """What a result gives beside the usual statistics."""


class BuiltInRule(Rule):
    """A rule whose search is in Rust."""

    @abstractmethod
    def _traits(self) -> Traits: ...

    def _searched(self, contents: Contents) -> Contents:
        """The table that the search is to see, if it can use this one."""
        return contents

    def _why_unmet(self, contents: Contents) -> str | None:
        """What a user is told where no band meets the rule."""
        return None

    def choose(self, table: ScoreTable) -> Band | None:
        contents, search = self._searched(contents_of(table)), self._traits().search
        assert search is not None
        return contents.band_by(search)


def why_unmet(rule: Rule, contents: Contents) -> str:
    reason = None
    if isinstance(rule, BuiltInRule) and traits_of(rule).search:
        reason = rule._why_unmet(rule._searched(contents))
    return reason or f"no band meets {rule!r}; loosen the rule, or add cases"


def traits_of(rule: Rule) -> Traits:
    """A subclass that overrides `choose` gets the safe defaults, and not its parent's traits."""
    if isinstance(rule, BuiltInRule) and type(rule).choose is BuiltInRule.choose:
        return rule._traits()
    return Traits(promised=tuple(rule.held_at_target or ()))

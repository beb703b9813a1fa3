"""Which columns hold what, and how their cells are meant, as the options of the same names say."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from grayzone._messages import OptionError
from grayzone.files._dialect import Dialect

PLAIN_CALLS = "negative", "indeterminate", "positive"
"""The calls of a published table, and by default those of a second test."""
AUDIT_COLUMNS = "stratum", "weight"
"""What `grayzone sample` adds to the rows that it draws."""


@dataclass(frozen=True)
class Roles:
    label: str
    scores: Sequence[str]
    compare: str | None = None
    then: str | None = None
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    exclude: Sequence[str] = ()
    invalid: Sequence[str] = ()
    calls: Sequence[str] | None = None
    then_calls: Sequence[str] | None = None
    """None if the second test is a score."""
    weight: str | None = None
    count: str | None = None
    cluster: str | None = None
    strata: str | None = None
    stake: str | None = None
    by: Sequence[str] = ()
    cut: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """For a column of `by` that holds numbers, the edges of its groups."""
    split: str | None = None
    test_value: str = "test"
    tune_value: str | None = None
    risks: Sequence[str] = ()
    """The scores that are probabilities."""
    censored: bool = False
    drop_incomplete: bool = False
    own_rows: bool = False
    unverified: bool = False
    dialect: Dialect = field(default_factory=Dialect)

    def __post_init__(self) -> None:
        if self.cluster is not None and self.cluster in self.by:
            raise ValueError(
                f"{self.cluster!r} holds the clusters' ids, which must not be printed as the names "
                "of groups; if they are sites and not people, group by a copy of that column"
            )
        if len(set(self.by)) < len(self.by):
            raise OptionError("a {by} column is given twice; give each once")
        if self.split is None and (self.tune_value or self.test_value != "test"):
            raise OptionError("{test_value} and {tune_value} need {split}")
        if self.then_calls and self.then is None:
            raise OptionError("{then_calls} needs {then}")
        if self.count is not None and self.count in (self.weight, self.label, *self.test_columns):
            raise OptionError(
                "{name!r} is given as {count} and in another role too; use a different column for "
                "each",
                name=self.count,
            )
        self._check_calls()
        self._check_edges()

    def _check_calls(self) -> None:
        for option, calls in ("calls", self.calls), ("then_calls", self.then_calls):
            spellings = [*(calls or ()), *self.invalid]
            keys = {each if self.dialect.match_case else each.casefold() for each in spellings}
            if calls and (len(calls) != 3 or len(keys) < len(spellings)):
                raise OptionError(
                    f"{{{option}}} takes three different words, for negative, indeterminate and "
                    "positive, and none that is {invalid}; make one up for a call that never occurs"
                )

    def _check_edges(self) -> None:
        for name, edges in self.cut.items():
            if name not in self.by:
                raise OptionError("{name!r} has a {cut}, so give it as {by} too", name=name)
            if not edges or not all(a < b for a, b in pairwise([-math.inf, *edges, math.inf])):
                raise OptionError(
                    "the {cut} of {name!r} is {edges}; give one or more numbers that rise",
                    name=name,
                    edges=list(edges),
                )

    @property
    def test_columns(self) -> list[str]:
        """The columns that hold a test's results."""
        names = *self.scores, self.compare, self.then
        return [name for name in dict.fromkeys(names) if name is not None]

    def calls_in(self, column: str) -> Sequence[str] | None:
        """How the three calls are spelled, or None for a column of scores."""
        return self.calls if column in (*self.scores, self.compare) else self.then_calls

    def wanted(self) -> list[str]:
        names = self.label, *self.test_columns, self.weight, self.count, self.cluster, *self.by
        return [
            name
            for name in dict.fromkeys([*names, self.split, self.strata, self.stake])
            if name is not None
        ]

    def condition(self, shown: Mapping[str, str]) -> str:
        """How the positives are marked, as in "outcome = Poor", with the names in `shown`."""
        label = shown.get(self.label, self.label)
        if not label:
            return "the condition"
        if self.negative and not self.positive:
            return f"{label} other than {' or '.join(self.negative)}"
        return f"{label} = {' or '.join(self.positive or ['1'])}"

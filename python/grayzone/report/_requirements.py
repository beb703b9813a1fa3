"""`--require`: goals that a statistic's whole interval must meet."""

import math
import operator
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from grayzone._text import figure
from grayzone.stats._at_prevalence import follows_prevalence
from grayzone.stats._ratios import advice_on

if TYPE_CHECKING:
    from grayzone.report._analysis import Entry

_FORM = re.compile(r"(?s)(.+)([<>]=?)\s*+(-?(?:\d++\.?\d*+|\.\d++))([eE][-+]?\d{1,3})?\s*+(%?)")
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True)
class Requirement:
    statistic: str
    sign: str
    goal: float

    @classmethod
    def parse(cls, text: str, ranges: Mapping[str, tuple[float, float]]) -> "Requirement":
        """`ranges` has the statistics that the report will give, each with its range."""
        match = _FORM.fullmatch(text.replace("≥", ">=").replace("≤", "<=").strip())
        shown = repr(text[:200])
        if not match or match[1].rstrip().endswith(("<", ">", "=")):
            raise ValueError(
                f'--require {shown} is not like "ppv>=0.99"; keep the quotes, or the shell takes '
                "the > for itself"
            )
        name, sign, digits, exponent, percent = match.groups()
        if (name := _as_spelled_in(ranges, name.strip())) not in ranges:
            raise ValueError(
                f"--require {shown}: this report has no {name[:200]!r}; choose from "
                f"{', '.join(ranges)}{advice_on(name)}"
            )
        goal = float(f"{digits}e{int((exponent or 'e0')[1:]) - 2 * len(percent)}")
        least, greatest = ranges[name]
        if not (least <= goal <= greatest and math.isfinite(goal)):
            raise ValueError(
                f"--require {shown}: {name} lies from {least:g} to {greatest:g}; write a share as "
                "0.99 or 99%"
            )
        return cls(name, sign, goal)

    def __str__(self) -> str:
        return f"{self.statistic} {self.sign} {str(self.goal).removesuffix('.0')}"


def _as_spelled_in(names: Collection[str], name: str) -> str:
    """Letter case does not count, unless two names differ only in that."""
    alike = [each for each in names if each.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


@dataclass(frozen=True)
class Verdict:
    requirement: Requirement
    entry: "Entry"
    group: tuple[str, str] | None
    """The column and the name of a subgroup."""
    prevalence: float | None
    """The stated one, if the statistic is judged at that."""
    limit: float
    """The interval's limit on the side of the goal. NaN, where there is none, meets nothing."""

    @property
    def is_met(self) -> bool:
        return _COMPARISONS[self.requirement.sign](self.limit, self.requirement.goal)

    @property
    def limit_text(self) -> str:
        """With enough digits to show which side of the goal it is on."""
        goal = self.requirement.goal
        texts = (figure(self.limit, digits) for digits in (None, *range(4, 18)))
        if not math.isfinite(self.limit):
            return next(texts)
        side = (self.limit > goal, self.limit < goal)
        return next(text for text in texts if (float(text) > goal, float(text) < goal) == side)


def judged(requirements: Sequence[Requirement], entry: "Entry") -> Iterator[Verdict]:
    """A subgroup with no rows left has no result, and so meets nothing."""
    groups = {
        (column, name): entry.subgroups[column].get(name)
        for column, names in entry.roster.groups.items()
        for name in names
    }
    for requirement in (each for each in requirements if each.statistic in entry.result):
        name, side = requirement.statistic, "high" if "<" in requirement.sign else "low"
        is_restated = name in ("ppv", "npv") or name.endswith("_at_prevalence")
        is_restated |= name in entry.arm.statistics and follows_prevalence(
            entry.arm.statistics[name]
        )
        prevalences = entry.arm.prevalences if is_restated and entry.arm.prevalences else [None]
        for at, (group, rows) in product(prevalences, [(None, entry), *groups.items()]):
            limit = math.nan if rows is None else getattr(rows.at[at][name], side)
            yield Verdict(requirement, entry, group, at, limit)

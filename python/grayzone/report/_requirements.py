"""`--require`: goals that a statistic's whole interval must meet."""

import math
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import grayzone as gz
from grayzone._text import figure
from grayzone.stats._ratios import advice_on

_FORM = re.compile(r"\s*(\w+)\s*(>=|<=|>|<)\s*(-?(?:\d+\.?\d*|\.\d+))(e-?\d{1,3})?\s*(%?)\s*")
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True)
class Requirement:
    statistic: str
    sign: str
    goal: float

    @classmethod
    def parse(cls, text: str, ranges: Mapping[str, tuple[float, float]]) -> "Requirement":
        """`ranges` has the statistics that the report will give, each with its range."""
        typed = text.lower().replace("≥", ">=").replace("≤", "<=")
        if not (match := _FORM.fullmatch(typed)):
            raise ValueError(
                f'--require {text!r} is not like "ppv>=0.99"; keep the quotes, or the shell takes '
                "the > for itself"
            )
        name, sign, digits, exponent, percent = match.groups()
        if name not in ranges:
            raise ValueError(
                f"--require {text!r}: this report has no {name!r}; choose from {', '.join(ranges)}"
                f"{advice_on(name)}"
            )
        goal = float(f"{digits}e{int((exponent or 'e0')[1:]) - 2 * len(percent)}")
        least, greatest = ranges[name]
        if not (least <= goal <= greatest and math.isfinite(goal)):
            raise ValueError(
                f"--require {text!r}: {name} lies from {least:g} to {greatest:g}; "
                "write a share as 0.99 or 99%"
            )
        return cls(name, sign, goal)

    def __str__(self) -> str:
        return f"{self.statistic} {self.sign} {self.goal:.15g}"


@dataclass(frozen=True)
class Verdict:
    requirement: Requirement
    group: str | None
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

    def __str__(self) -> str:
        where = "" if self.group is None else f" in the group {self.group!r}"
        side = "lower" if ">" in self.requirement.sign else "upper"
        return f"{self.requirement}{where}, as its {side} limit is {self.limit_text}"


def verdicts(
    requirements: Sequence[Requirement],
    overall: gz.Evaluation,
    subgroups: Mapping[str, gz.Evaluation],
) -> Iterator[Verdict]:
    for requirement in requirements:
        for group, result in [(None, overall), *subgroups.items()]:
            each = result[requirement.statistic]
            low, high = each.low, each.high
            if result.method != "auto" and each.out_of_bag_low is not None:
                # The named methods' own intervals are flattered by tuning.
                low, high = each.out_of_bag_low, each.out_of_bag_high or math.nan
            yield Verdict(requirement, group, low if ">" in requirement.sign else high)

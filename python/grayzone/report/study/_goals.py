"""Goals that a statistic's whole interval must meet."""

import math
import operator
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from grayzone.stats._ratios import advice_on

OF_DIFFERENCE = "_difference"
"""It ends the name of a paired difference, as in "sn_difference"."""
_FORM = re.compile(r"(?s)(.+)([<>]=?)\s*+(-?(?:\d++\.?\d*+|\.\d++))([eE][-+]?\d{1,3})?\s*+(%?)")
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True)
class Goal:
    statistic: str
    sign: str
    bound: float
    is_overall: bool = False
    """Whether it is for the whole cohort alone, and not for each subgroup too."""

    @classmethod
    def parse(cls, text: str, ranges: Mapping[str, tuple[float, float]]) -> "Goal":
        """`ranges` has the statistics that the report will give, each with its range."""
        match = _FORM.fullmatch(text.replace("≥", ">=").replace("≤", "<=").strip())
        shown = repr(text[:200])
        if not match or match[1].rstrip().endswith(("<", ">", "=")):
            raise ValueError(
                f'the goal {shown} is not like "ppv>=0.99"; keep the quotes, or the shell takes '
                "the > for itself"
            )
        name, sign, digits, exponent, percent = match.groups()
        if (name := _as_spelled_in(ranges, name.strip())) not in ranges:
            raise ValueError(
                f"the goal {shown}: there is no {name[:200]!r} here; choose from "
                f"{', '.join(ranges)}{advice_on(name)}"
            )
        goal = float(f"{digits}e{int((exponent or 'e0')[1:]) - 2 * len(percent)}")
        least, greatest = ranges[name]
        if not (least <= goal <= greatest and math.isfinite(goal)):
            raise ValueError(
                f"the goal {shown}: {name} lies from {least:g} to {greatest:g}; write a share as "
                "0.99 or 99%"
            )
        return cls(name, sign, goal)

    @property
    def is_floor(self) -> bool:
        return ">" in self.sign

    @property
    def is_on_difference(self) -> bool:
        return self.statistic.endswith(OF_DIFFERENCE)

    def is_met_by(self, limit: float) -> bool:
        """NaN, where there is no interval, meets nothing."""
        return _COMPARISONS[self.sign](limit, self.bound)

    def __str__(self) -> str:
        return f"{self.statistic} {self.sign} {str(self.bound).removesuffix('.0')}"


def _as_spelled_in(names: Collection[str], name: str) -> str:
    """Letter case does not count, unless two names differ only in that."""
    alike = [each for each in names if each.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name

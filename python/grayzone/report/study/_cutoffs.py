"""Thresholds as a user typed them."""

import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from grayzone._band import Band

_CONDITION = re.compile(r"\s*(<=|>=|<|>)\s*(\S+)\s*")
Condition = tuple[str, float]


class Thresholds(NamedTuple):
    """Two numbers that take their direction from their marker."""

    lower: float
    upper: float

    def as_cutoffs(self, *, low_is_positive: bool) -> "Cutoffs":
        Band(self.lower, self.upper)  # which refuses them the wrong way round
        if low_is_positive:
            return Cutoffs((">", self.upper), ("<=", self.lower))
        return Cutoffs(("<", self.lower), (">=", self.upper))


@dataclass(frozen=True)
class Cutoffs:
    """Two thresholds in the marker's own units, each end included or not."""

    negative: Condition
    positive: Condition

    def __post_init__(self) -> None:
        if self.negative[0][0] == self.positive[0][0]:
            raise ValueError(
                "the cut-offs for negative and positive point the same way; use < and >"
            )
        try:
            self.band(np.dtype(np.float64))
        except ValueError:
            negative, positive = (
                f"{sign} {at:.15g}" for sign, at in (self.negative, self.positive)
            )
            raise ValueError(
                f"a score that is {negative} and {positive} would be both negative and positive; "
                "swap the two thresholds, or include only one end"
            ) from None

    @classmethod
    def parse(cls, negative: str, positive: str) -> "Cutoffs":
        def condition(text: str) -> Condition:
            match = _CONDITION.fullmatch(str(text).replace("≥", ">=").replace("≤", "<="))
            try:
                if match and "_" not in match[2] and not math.isnan(float(match[2])):
                    return match[1], float(match[2])
            except ValueError:
                pass
            raise ValueError(
                f'the cut-off {text!r} is not like "<=0.0037"; give a sign and a number'
            )

        return cls(condition(negative), condition(positive))

    @property
    def low_is_positive(self) -> bool:
        return ">" in self.negative[0]

    @np.errstate(over="ignore")
    def band(self, kind: np.dtype[Any]) -> Band:
        """They take the column's precision, so that 0.7 is not above float32's 0.7."""

        def threshold(sign: str, typed: float) -> float:
            value = float(kind.type(typed))
            if self.low_is_positive:
                return value if sign in (">", "<=") else math.nextafter(value, -math.inf)
            return value if sign in ("<", ">=") else math.nextafter(value, math.inf)

        negative, positive = threshold(*self.negative), threshold(*self.positive)
        return Band(positive, negative, True) if self.low_is_positive else Band(negative, positive)

"""Refusing a score that runs the other way than was said, on which no rule finds a useful band."""

import math

import numpy as np

from grayzone import _core
from grayzone._types import Floats
from grayzone.table._contents import Contents

_CLEARLY_UNDER_HALF = 0.49


class WrongDirectionError(ValueError):
    """It holds the facts, so that the command and the estimators can word their own remedy."""

    def __init__(self, auroc: float, low_is_positive: bool) -> None:
        super().__init__(auroc, low_is_positive)
        self.auroc, self.low_is_positive = auroc, low_is_positive

    def finding(self, score: str) -> str:
        taken, other = ("low", "high") if self.low_is_positive else ("high", "low")
        return (
            f"{score} has an AUROC of {self.auroc:.3f} with {taken} values taken as positive, so "
            f"its {other} values seem to mean positive"
        )

    def __str__(self) -> str:
        return (
            f"{self.finding('the score')}; pass low_is_positive={not self.low_is_positive}, or "
            "check which label is positive"
        )


def require_right_direction(contents: Contents, low_is_positive: bool) -> None:
    """Refuse oriented scores whose AUROC is clearly under 0.5."""
    if (area := _core.auroc(contents.sums)) >= _CLEARLY_UNDER_HALF:
        return
    with np.errstate(all="ignore"):
        sizes = contents.totals**2 / contents.tallies.squares.sum(axis=0)
    if is_clearly_under_half(area, sizes):
        raise WrongDirectionError(area, low_is_positive)


@np.errstate(all="ignore")
def is_clearly_under_half(area: float, sizes: Floats) -> bool:
    """By three standard errors of a useless score (Mann and Whitney's), for classes of these sizes.

    An AUROC near 0 varies less, so two are enough there, which catches a tiny study too.
    """
    error = np.sqrt((sizes.sum() + 1) / (12 * sizes.prod()))
    return bool(area + max(2, 6 * math.sqrt(area * (1 - area))) * error < _CLEARLY_UNDER_HALF)

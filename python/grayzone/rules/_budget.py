"""`Budget`. Pickles name this module, so it must stay."""

from dataclasses import dataclass

from grayzone._inputs.scalars import as_share
from grayzone._text import percent
from grayzone.rules._rule import BuiltInRule, Traits


@dataclass(frozen=True)
class Budget(BuiltInRule):
    """The band with the highest ``min(sn, sp)`` that leaves at most a given share indeterminate.

    Parameters
    ----------
    indet_frac : float
        From 0 to 1.

    Examples
    --------
    >>> gz.select_band(gz.Budget(0.5), y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
    Band(lower=1.5, upper=3.5)
    """

    indet_frac: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "indet_frac", as_share("the budget", self.indet_frac, ends=True))

    @property
    def held_at_target(self) -> tuple[str, ...]:
        return ()

    def describe(self) -> str:
        return (
            "An exact search over all pairs of thresholds chose the pair that maximised the lesser "
            "of sensitivity and specificity among determinate cases, with at most "
            f"{percent(self.indet_frac)} of cases indeterminate."
        )

    def _traits(self) -> Traits:
        search = "budget", {"indet_frac": self.indet_frac}
        return Traits(search, has_one_threshold=self.indet_frac == 0)

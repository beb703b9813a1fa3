"""`Budget`."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from grayzone._inputs.scalars import as_share
from grayzone._text import percent
from grayzone.rules._rule import BuiltInRule, Traits, without_unset


@dataclass(frozen=True, repr=False)
class Budget(BuiltInRule):
    """The band with the highest ``min(sn, sp)`` that leaves at most a given share indeterminate.

    Parameters
    ----------
    indet_frac : float
        The greatest share of the cases that may be indeterminate, from 0 to 1.
    sn, sp : float, optional
        A floor on one of the two, among determinate cases. The other is then maximised.

    Examples
    --------
    >>> gz.select_band(gz.Budget(0.5), y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4])
    Band(lower=1.5, upper=3.5)
    """

    indet_frac: float
    _: KW_ONLY
    sn: float | None = None
    sp: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "indet_frac", as_share("the budget", self.indet_frac, ends=True))
        if self.sn is not None and self.sp is not None:
            raise ValueError(
                f"sn = {self.sn} and sp = {self.sp} leave nothing to maximise; pass a floor on one "
                "of them, or use Targets"
            )
        for name in self.held_at_target:
            if (least := as_share(name, getattr(self, name), ends=True)) == 0:
                raise ValueError(f"{name} = 0 is no floor; pass a fraction such as 0.8")
            object.__setattr__(self, name, least)

    def __repr__(self) -> str:
        floor = "".join(f", {name}={getattr(self, name)}" for name in self.held_at_target)
        return f"{type(self).__name__}(indet_frac={self.indet_frac}{floor})"

    def to_dict(self) -> dict[str, Any]:
        return without_unset(super().to_dict(), "sn", "sp")

    @property
    def held_at_target(self) -> tuple[str, ...]:
        return tuple(name for name in ("sn", "sp") if getattr(self, name) is not None)

    def describe(self) -> str:
        aim, floor = "the lesser of sensitivity and specificity", ""
        if least := self.sn or self.sp:
            held = "sensitivity" if self.sn else "specificity"
            aim = "specificity" if self.sn else "sensitivity"
            floor = f"a {held} of at least {percent(least)} among them and "
        return (
            f"An exact search over all pairs of thresholds chose the pair that maximised {aim} "
            f"among determinate cases, with {floor}at most {percent(self.indet_frac)} of cases "
            "indeterminate."
        )

    def _traits(self) -> Traits:
        search, parameters = "budget", {"indet_frac": self.indet_frac}
        if least := self.sn or self.sp:
            search = "floor"
            parameters |= {"label": 1 if self.sn else 0, "least": least}
        floors = {name: getattr(self, name) for name in self.held_at_target}
        title = f"at most {percent(self.indet_frac)} indeterminate"
        if least:
            title += f", {'sensitivity' if self.sn else 'specificity'} {percent(least)}"
        return Traits(
            (search, parameters),
            has_one_threshold=self.indet_frac == 0,
            goals={"indet_frac": self.indet_frac} | floors,
            title=title,
        )

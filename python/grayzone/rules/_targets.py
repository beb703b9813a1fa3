"""`Targets`. Pickles name this module, so it must stay."""

import math
from dataclasses import dataclass, fields, replace

import numpy as np

from grayzone._inputs.scalars import as_share
from grayzone._text import percent
from grayzone.rules._rule import BuiltInRule, Traits
from grayzone.table._contents import Contents


@dataclass(frozen=True, kw_only=True, repr=False)
class Targets(BuiltInRule):
    """The narrowest band that meets two targets: `sn` and `sp`, or `npv` and `ppv`.

    Where single thresholds meet both, it is the one of those with the highest sensitivity plus
    specificity.

    Parameters
    ----------
    sn, sp : float
        The least ``sn_rule_out`` and ``sp_rule_in``.
    npv, ppv : float
        The least predictive values, at the sample's prevalence.
    confidence : float, optional
        The probability with which `sn` and `sp` must both hold in the population, and not just in
        the sample. The rows must be independent and unweighted.

    Examples
    --------
    >>> gz.select_band(gz.Targets(sn=1, sp=0.6), y_true=[0, 1, 0, 0, 1], y_score=[1, 2, 3, 4, 5])
    Band(lower=1.5, upper=3.5)
    """

    sn: float | None = None
    sp: float | None = None
    npv: float | None = None
    ppv: float | None = None
    confidence: float | None = None

    def __post_init__(self) -> None:
        given = self._given()
        if set(given) not in ({"sn", "sp"}, {"sn", "sp", "confidence"}, {"npv", "ppv"}):
            raise ValueError(
                f"Targets got {' and '.join(given) or 'no target'}; "
                "pass sn and sp, with or without confidence, or else npv and ppv"
            )
        for name, value in given.items():
            share = as_share(name, value, ends=self.confidence is None)
            if share == 0:
                raise ValueError(f"{name} = 0 is no target; pass a fraction such as 0.95")
            object.__setattr__(self, name, share)

    def _given(self) -> dict[str, float]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def __repr__(self) -> str:
        return f"Targets({', '.join(f'{name}={value}' for name, value in self._given().items())})"

    @property
    def held_at_target(self) -> tuple[str, ...]:
        return ("sn_rule_out", "sp_rule_in") if self.sn else ("npv", "ppv")

    @property
    def needs_independent_rows(self) -> bool:
        return self.confidence is not None

    def describe(self) -> str:
        names = "rule-out sensitivity and rule-in specificity" if self.sn else "NPV and PPV"
        first, second = (
            percent(self._given()[k]) for k in (("sn", "sp") if self.sn else ("npv", "ppv"))
        )
        text = f"the narrowest pair with {names} of at least {first} and {second}"
        if self.npv:
            text += " at the sample's prevalence"
        if self.confidence:
            text += f", both assured with {percent(self.confidence)} confidence by order statistics"
        return f"An exact search over all pairs of thresholds chose {text}."

    def _traits(self) -> Traits:
        given = self._given()
        if self.confidence is None:
            name = "rates" if self.sn else "predictive values"
            return Traits((name, given), couples_thresholds=False)
        # The two classes are independent samples, so their chances multiply.
        search = "assured rates", given | {"confidence": math.sqrt(self.confidence)}
        return Traits(search, replace(self, confidence=None), couples_thresholds=False)

    def _searched(self, contents: Contents) -> Contents:
        if (cases := contents.as_cases() if self.confidence else contents) is None:
            raise ValueError(
                "confidence needs independent cases that count alike; pass no weights and labels "
                "of 0 and 1, or leave out confidence"
            )
        return cases

    def _why_unmet(self, contents: Contents) -> str:
        return self._too_few(contents) if self.confidence else self._out_of_reach(contents)

    def _too_few(self, contents: Contents) -> str:
        sn, sp, confidence = map(self._given().__getitem__, ("sn", "sp", "confidence"))
        risk = math.log1p(-math.sqrt(confidence))
        needed = [max(1, math.ceil(risk / math.log(target))) for target in (sn, sp)]
        negatives, positives = contents.totals
        return (
            f"{self} takes at least {needed[0]:,} positives and {needed[1]:,} negatives, and there "
            f"are {positives:,.0f} and {negatives:,.0f}; add cases, or lower a target or the "
            "confidence"
        )

    def _out_of_reach(self, contents: Contents) -> str:
        least_npv, least_ppv = self._given()["npv"], self._given()["ppv"]
        below = contents.sums[0]
        above = contents.sums[1] if len(contents.sums) > 1 else below[-1] - below
        with np.errstate(invalid="ignore"):
            npv, ppv = below[:, 0] / below.sum(axis=1), above[:, 1] / above.sum(axis=1)
        advice = "lower the target that is above that"
        if np.nanmax(npv) >= least_npv and np.nanmax(ppv) >= least_ppv:
            with_npv = np.nanmax(ppv[np.argmax(npv >= least_npv) :], initial=0)
            advice = f"but with npv {least_npv}, ppv reaches only {_rounded_down(with_npv)}"
        best_npv, best_ppv = (_rounded_down(np.nanmax(values)) for values in (npv, ppv))
        return f"no band meets {self}: at best npv reaches {best_npv} and ppv {best_ppv}; {advice}"


def _rounded_down(share: float) -> float:
    """So that a figure in a message can itself be asked for."""
    return math.floor(share * 1e4) / 1e4

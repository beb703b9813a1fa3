"""`Targets`."""

import math
from dataclasses import dataclass
from typing import Any

from grayzone._inputs.scalars import as_confidence, as_share, as_split_seed
from grayzone._text import listed, percent
from grayzone.rules._rule import BuiltInRule, Traits, without_unset
from grayzone.rules._unmet import why_targets_unmet
from grayzone.table._contents import Contents

TARGETED = {"sn": "sn_rule_out", "sp": "sp_rule_in", "npv": "npv", "ppv": "ppv"}
_WORDS = {"sn": "rule-out sensitivity", "sp": "rule-in specificity", "npv": "NPV", "ppv": "PPV"}
_AT_ONE_THRESHOLD = {"sn": ("sn", "sn_itd"), "sp": ("sp", "sp_itd")}
"""With no case indeterminate, these equal the statistic that the target is for."""
_AT_A_PREVALENCE = {"npv": "lr_neg", "ppv": "lr_pos"}
"""At a stated prevalence, a target on a predictive value is one on its likelihood ratio."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Targets(BuiltInRule):
    """The narrowest band that meets all the targets that are given.

    `sn` and `npv` bound the lower threshold, and `sp` and `ppv` the upper. With targets on one side
    alone, the band is the single threshold that is best for the other class. Where single
    thresholds meet both sides, it is the one with the highest sensitivity plus specificity.

    Parameters
    ----------
    sn, sp : float, optional
        The least sensitivity and specificity, with indeterminate cases counted as right. A result
        calls these ``sn_rule_out`` and ``sp_rule_in``.
    npv, ppv : float, optional
        The least predictive values.
    confidence : float, optional
        The probability with which all the targets must hold in the population, and not just in
        the sample. The guarantee is exact for independent, unweighted rows. With weights, clusters
        or strata it is approximate.
    prevalence : float, optional
        Meet the predictive values at this prevalence, and not at the sample's. It cannot go with
        `confidence`.
    seed : int
        A guarantee on a predictive value sets a random tenth of the rows aside, and this fixes
        which. Trying seeds until one gives a pleasing band voids the guarantee.

    Examples
    --------
    >>> rows = dict(y_true=[0, 1, 0, 0, 1], y_score=[1, 2, 3, 4, 5])
    >>> gz.select_band(gz.Targets(sn=1, sp=0.6), **rows)
    Band(lower=1.5, upper=3.5)
    >>> gz.select_band(gz.Targets(ppv=0.9), **rows)
    Band(lower=4.5, upper=4.5)
    """

    sn: float | None = None
    sp: float | None = None
    npv: float | None = None
    ppv: float | None = None
    confidence: float | None = None
    prevalence: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not self._targets:
            raise ValueError("Targets got no target; pass one or more of sn, sp, npv and ppv")
        if self.confidence is not None:
            object.__setattr__(self, "confidence", as_confidence(self.confidence))
        if self.prevalence is not None:
            object.__setattr__(self, "prevalence", as_share("prevalence", self.prevalence))
        for name, value in self._targets.items():
            share = as_share(name, value, ends=self.confidence is None)
            if share == 0:
                raise ValueError(f"{name} = 0 is no target; pass a fraction such as 0.95")
            object.__setattr__(self, name, share)
        object.__setattr__(self, "seed", as_split_seed(self.seed))
        if self.confidence and self.prevalence:
            raise ValueError(
                f"prevalence = {self.prevalence} cannot go with confidence, as a guarantee holds "
                "only at the prevalence that was sampled; pass one of the two"
            )

    @property
    def _targets(self) -> dict[str, float]:
        return {name: v for name in TARGETED if (v := getattr(self, name)) is not None}

    @property
    def _is_one_sided(self) -> bool:
        return not ((self.sn or self.npv) and (self.sp or self.ppv))

    @property
    def _quantiles(self) -> dict[str, tuple[int, float]]:
        lower = {"lower": (1, 1 - self.sn)} if self.sn and not self.npv else {}
        return lower | ({"upper": (0, self.sp)} if self.sp and not self.ppv else {})

    def __repr__(self) -> str:
        given = (f"{k}={value}" for k, value in self.to_dict().items() if value and k != "name")
        return f"Targets({', '.join(given)})"

    def to_dict(self) -> dict[str, Any]:
        return without_unset(super().to_dict(), "prevalence", "seed")

    @property
    def held_at_target(self) -> tuple[str, ...]:
        statistics = TARGETED | (_AT_A_PREVALENCE if self.prevalence else {})
        same = _AT_ONE_THRESHOLD if self._is_one_sided else {}
        return tuple(k for name in self._targets for k in (statistics[name], *same.get(name, ())))

    @property
    def needs_independent_rows(self) -> bool:
        return self.confidence is not None

    def describe(self) -> str:
        return f"{self._search_in_words()} {how_assured(self)}".rstrip()

    def _search_in_words(self) -> str:
        if self._is_one_sided:
            other = "specificity" if self.sn or self.npv else "sensitivity"
            return (
                f"An exact search chose the single threshold with the highest {other} among those "
                f"with {conditions_of(self)}."
            )
        return (
            "An exact search over all pairs of thresholds chose the narrowest pair with "
            f"{conditions_of(self)}."
        )

    def _traits(self) -> Traits:
        targets = self._targets
        settings = {"prevalence": self.prevalence} if self.prevalence else {}
        if self.confidence:
            each = 1 - (1 - self.confidence) / len(targets)
            if targets.keys() == {"sn", "sp"}:  # the classes are independent samples
                each = math.sqrt(self.confidence)
            settings = {"each_confidence": each, "seed": self.seed}
        return Traits(
            ("targets", targets | settings),
            has_one_threshold=self._is_one_sided,
            quantiles=self._quantiles,
            promised=tuple(TARGETED[name] for name in targets),
            goals={TARGETED[name]: value for name, value in targets.items()},
            title=listed(f"{_WORDS[name]} {percent(value)}" for name, value in targets.items())
            + (f", assured at {percent(self.confidence)}" if self.confidence else ""),
            prevalence=self.prevalence,
        )

    def _searched(self, contents: Contents) -> Contents:
        if (cases := contents.as_cases() if self.confidence else contents) is None:
            raise ValueError(
                "a rule with confidence needs labels of 0 and 1, and here it takes no weights; "
                "leave out confidence, or for weighted rows choose the band with "
                "grayzone.select_band"
            )
        return cases

    def _why_unmet(self, contents: Contents) -> str:
        search = self._traits().search
        assert search is not None
        return why_targets_unmet(contents, self._targets, search[1], self.confidence)


def conditions_of(rule: Targets) -> str:
    """The targets as words that can follow "with"."""
    targets = rule._targets
    names, values = listed(_WORDS[name] for name in targets), listed(map(percent, targets.values()))
    text = f"{names} of at least {values}"
    if rule.npv or rule.ppv:
        where = percent(rule.prevalence) if rule.prevalence else "the sample's"
        text += f" at {where} prevalence"
    if rule.confidence:
        each = {1: "", 2: "both "}.get(len(targets), "all ")
        text += f", {each}assured with {percent(rule.confidence)} confidence"
    return text


def how_assured(rule: Targets | None, *, is_exact: bool | None = None) -> str:
    """The sentence on a guarantee's method. Where the design is not known, it covers both."""
    if rule is None or not rule.confidence:
        return ""
    tests = []
    if rule.sn or rule.sp:
        tests.append("by order statistics")
    if rule.npv or rule.ppv:
        tests.append(
            "by exact binomial tests in a fixed sequence, at candidate thresholds from a random "
            f"tenth of the rows (seed {rule.seed}) and in zones with no error"
        )
    exact = f"is exact, {listed(tests)}."
    approximate = "is approximate, as it rests on one-sided confidence limits for the design."
    if is_exact is None:
        return (
            f"For independent, unweighted rows the guarantee {exact} With weights, clusters or "
            f"strata it {approximate}"
        )
    return f"The guarantee {exact if is_exact else approximate}"

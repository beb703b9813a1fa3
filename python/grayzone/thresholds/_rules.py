"""The rules that choose a band. Pickles name this module, so it must stay."""

import math
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from grayzone import _core
from grayzone._band import Band
from grayzone._inputs.binary import Sample, as_sample, require_both_classes
from grayzone._inputs.scalars import as_share
from grayzone.thresholds._table import CountTable, tabulate

CoreRule = tuple[str, list[float]]


@dataclass(frozen=True)
class Budget:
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


@dataclass(frozen=True, kw_only=True, repr=False)
class Targets:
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


Rule = Budget | Targets


def select_band(
    rule: Rule, *, y_true: ArrayLike, y_score: ArrayLike, weights: ArrayLike | None = None
) -> Band:
    """Choose the two thresholds exactly, in O(n log n).

    The band looks better on these rows than it will on others. Evaluate it on held-out rows, or
    pass the rule to `bootstrap_ci` for out-of-bag estimates.

    Parameters
    ----------
    rule : Budget or Targets
    y_true, y_score, weights : array_like
        As in `IndetSnSpArray.build`. Both classes must be present.

    Returns
    -------
    Band
        Each threshold lies halfway between two neighbouring scores, or is infinite.

    Examples
    --------
    >>> gz.select_band(gz.Targets(sn=1, sp=1), y_true=[0, 0, 1, 1], y_score=[1, 2, 3, 4])
    Band(lower=2.5, upper=2.5)
    """
    if not isinstance(rule, Rule):
        raise ValueError(f"rule = {rule!r}; pass a grayzone.Budget or grayzone.Targets")
    return band_by(rule, as_sample(y_true, y_score, weights))


def band_by(rule: Rule, sample: Sample) -> Band:
    require_both_classes(sample, "choosing a band")
    if is_assured(rule):
        sample = _as_plain_cases(sample)
    table = tabulate(sample)
    cuts = _core.choose_cuts(table.sums, core_rule(rule))
    if cuts is None:
        assert isinstance(rule, Targets)
        raise ValueError(_too_few(rule, table) if is_assured(rule) else _out_of_reach(rule, table))
    return Band(*map(table.default_cut, cuts))


def is_assured(rule: object) -> bool:
    return isinstance(rule, Targets) and rule.confidence is not None


def core_rule(rule: Rule) -> CoreRule:
    if isinstance(rule, Budget):
        return "budget", [rule.indet_frac]
    given = rule._given()
    if "npv" in given:
        return "predictive values", [given["npv"], given["ppv"]]
    # The two classes are independent samples, so their chances multiply.
    each = [] if rule.confidence is None else [math.sqrt(rule.confidence)]
    return "rates", [given["sp"], given["sn"], *each]


def _as_plain_cases(sample: Sample) -> Sample:
    weights = np.ones(1) if sample.weights is None else sample.weights
    if sample.has_soft_labels or np.any(weights[weights > 0] != weights.max()):
        raise ValueError(
            "confidence needs independent cases that count alike; pass no weights and labels of "
            "0 and 1, or leave out confidence"
        )
    return sample if sample.weights is None else replace(sample, weights=np.sign(weights))


def _too_few(rule: Targets, table: CountTable) -> str:
    sp, sn, each = core_rule(rule)[1]
    needed = [max(1, math.ceil(math.log1p(-each) / math.log(target))) for target in (sn, sp)]
    negatives, positives = table.sums[0, -1]
    return (
        f"{rule} takes at least {needed[0]:,} positives and {needed[1]:,} negatives, and there "
        f"are {positives:,.0f} and {negatives:,.0f}; add cases, or lower a target or the confidence"
    )


def _out_of_reach(rule: Targets, table: CountTable) -> str:
    below = table.sums[0]
    above = table.sums[1] if len(table.sums) > 1 else below[-1] - below
    with np.errstate(invalid="ignore"):
        npv, ppv = below[:, 0] / below.sum(axis=1), above[:, 1] / above.sum(axis=1)
    # Rounded down, so that each figure can itself be asked for.
    best_npv, best_ppv = (math.floor(np.nanmax(values) * 1e4) / 1e4 for values in (npv, ppv))
    advice = "lower the target that is above that"
    assert rule.npv is not None
    assert rule.ppv is not None
    if np.nanmax(npv) >= rule.npv and np.nanmax(ppv) >= rule.ppv:
        with_npv = np.nanmax(ppv[np.argmax(npv >= rule.npv) :], initial=0)
        advice = f"but with npv {rule.npv}, ppv reaches only {math.floor(with_npv * 1e4) / 1e4}"
    return f"no band meets {rule}: at best npv reaches {best_npv} and ppv {best_ppv}; {advice}"

"""`compare_groups`, and Holm's adjustment for making several comparisons."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from grayzone._proportions import normal_quantile, wilson_at
from grayzone.inference._limits import NO_LIMITS, Limits
from grayzone.inference._note import Note
from grayzone.inference._results import Estimate, Evaluation, estimate_of, noted
from grayzone.inference._score import FEW_EVENTS
from grayzone.stats._ratios import SHARES

_MOST_Z = 37.0
"""Its P value is about the least that a float holds."""
_FLATTERED = Note(
    "A result is of a band that was tuned on its own rows, with intervals that do not allow for "
    'that, so it is flattered in these differences. The method "auto" allows for that.',
    "tuned",
)
_TOO_FEW = Note(
    "A result rests on so few events that its intervals, and so these intervals and P values, may "
    'be too hopeful. The method "auto" allows for that.',
    "few-events",
)


@np.errstate(all="ignore")
def compare_groups(a: Evaluation, b: Evaluation) -> Evaluation:
    """Give each statistic of `a` minus that of `b`, where the two have no case in common.

    A difference combines the two results' own intervals, so it allows for whatever they do:
    clusters, weights or tuning. For two Wilson intervals, that is Newcombe's method. The AUROC gets
    Welch's test on DeLong's variances. For two scores of one case, use `bootstrap_difference`.

    Parameters
    ----------
    a, b : Evaluation
        Of two subgroups or cohorts, at one confidence level, from `evaluate` or `bootstrap_ci`.

    Returns
    -------
    Evaluation
        With the statistics that both have. Each `p_value` is the least ``1 - level`` at which the
        interval leaves out 0, and is not adjusted for multiplicity.

    Examples
    --------
    >>> women = gz.evaluate(counts=[45, 5, 10, 14, 56, 8])
    >>> men = gz.evaluate(counts=[50, 9, 7, 32, 48, 4])
    >>> gz.compare_groups(women, men)["sn"]
    Sensitivity, determinate cases, difference: 0.200 (0.052 to 0.334, newcombe), p = 0.00813
    """
    for name, result in (("a", a), ("b", b)):
        if not isinstance(result, Evaluation):
            raise ValueError(f"{name} = {result!r}; pass a result of evaluate or bootstrap_ci")
        if any(each.p_value is not None for each in result.values()):
            raise ValueError(f"{name} holds differences already; pass one group's own result")
    if (level := a.confidence_level) != b.confidence_level:
        raise ValueError(
            f"a has confidence_level = {level} but b has {b.confidence_level}; give both the same"
        )
    estimates = {}
    for name in filter(b.__contains__, a):
        if a[name].label != b[name].label:
            raise ValueError(
                f"{name} is {a[name].label!r} in a but {b[name].label!r} in b; give both the same "
                "prevalence and statistics"
            )
        welch = _welch(a, b) if name == "auroc" else None
        limits, p_value = welch or _from_limits(
            a[name], b[name], name in SHARES or name == "auroc", level
        )
        label, difference = f"{a[name].label}, difference", a[name].estimate - b[name].estimate
        estimates[name] = replace(estimate_of(label, difference, limits), p_value=p_value)
    notes = [_FLATTERED] * any(each.rule and each.method != "auto" for each in (a, b))
    notes += [_TOO_FEW] * any({"few-events", "few-cases"} & {*each.note_codes} for each in (a, b))
    return Evaluation(_estimates=estimates, confidence_level=level, method="auto", **noted(notes))


def _welch(a: Evaluation, b: Evaluation) -> tuple[Limits, float] | None:
    """None where so few cases are misranked that a variance cannot be trusted, or is 0."""
    from scipy.special import stdtr, stdtrit

    if a._delong is None or b._delong is None or not (a._delong[0] and b._delong[0]):
        return None
    if a.method == b.method == "auto" and (_has_few_misranked(a) or _has_few_misranked(b)):
        return None
    errors, units, _ = np.transpose([a._delong, b._delong])
    error, difference = math.hypot(*errors), a["auroc"].estimate - b["auroc"].estimate
    freedom = error**4 / np.sum(errors**4 / (units - 1))
    margin = -stdtrit(freedom, (1 - a.confidence_level) / 2) * error
    limits = Limits(-margin, margin, "delong").shifted(difference, (-1, 1))
    return limits, float(2 * stdtr(freedom, -abs(difference) / error))


def _has_few_misranked(result: Evaluation) -> bool:
    area = result["auroc"].estimate
    return result._delong is not None and result._delong[2] * min(area, 1 - area) < FEW_EVENTS


def _from_limits(a: Estimate, b: Estimate, is_share: bool, level: float) -> tuple[Limits, float]:
    from scipy.optimize import brentq

    difference, z = a.estimate - b.estimate, normal_quantile(level)
    if math.isnan(difference + a.low + b.low) or math.isinf(difference):
        return NO_LIMITS, math.nan
    arm = partial(_arm, is_share=is_share, own_z=z)

    def below(at: float) -> float:
        return math.hypot(arm(a.estimate, a.low, at), arm(b.estimate, b.high, at))

    def above(at: float) -> float:
        return math.hypot(arm(a.estimate, a.high, at), arm(b.estimate, b.low, at))

    def clearance(at: float) -> float:
        return abs(difference) - min((below if difference > 0 else above)(at), 1e300)

    method = "newcombe" if a.method == b.method == "wilson" else "mover"
    limits = Limits(difference - below(z), difference + above(z), method)
    if clearance(1e-9) <= 0:
        return limits, 1.0
    reached = _MOST_Z if clearance(_MOST_Z) > 0 else brentq(clearance, 1e-9, _MOST_Z)
    return limits, math.erfc(reached / math.sqrt(2))


def _arm(value: float, limit: float, z: float, *, is_share: bool, own_z: float) -> float:
    """How far a limit at `own_z` standard errors would lie from the value at `z`."""
    if not (is_share and 0 < limit < 1 and limit != value):
        return abs(limit - value) * z / own_z
    cases = own_z**2 * limit * (1 - limit) / (limit - value) ** 2  # for which it is Wilson's
    return abs(float(wilson_at(value, cases, z)[limit > value]) - value)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted P values. An undefined one is no test, and stays so."""
    tested = sorted((p, k) for k, p in enumerate(p_values) if not math.isnan(p))
    adjusted, reached = list(p_values), 0.0
    for rank, (p, k) in enumerate(tested):
        adjusted[k] = reached = min(max(reached, p * (len(tested) - rank)), 1)
    return adjusted

"""`compare_groups`, and Holm's adjustment for making several comparisons."""

import math
from collections.abc import Sequence

import numpy as np

from grayzone.inference._checks import on_withheld
from grayzone.inference._results import Estimate, Evaluation, noted, notes_of
from grayzone.inference.fits._difference import DIFFERENCE
from grayzone.inference.fits._groups import GroupDifference
from grayzone.inference.intervals._estimate import p_value_by, reason_of
from grayzone.inference.intervals._table import limits_by, row_for
from grayzone.stats._ratios import SHARES

_WITHOUT_VARIANCE = "birnbaum-klose"
"""An AUROC gets this method where its variance cannot be trusted."""
_INHERITED_NOTES = "tuned", "few-cases", "few-events", "one-unit"


@np.errstate(all="ignore")
def compare_groups(a: Evaluation, b: Evaluation) -> Evaluation:
    """Give each statistic of `a` minus that of `b`, where the two have no case in common.

    A difference combines the two results' own intervals, so it allows for their clusters, weights
    and tuning. Plain proportions get Newcombe's interval and Fisher's exact test, and the AUROC
    Welch's test. For two scores of the same cases, use `bootstrap_difference`.

    Parameters
    ----------
    a, b : Evaluation
        Of two subgroups or cohorts, at one confidence level, from `evaluate` or `bootstrap_ci`.

    Returns
    -------
    Evaluation
        With the statistics that both have. No `p_value` is adjusted for multiplicity.

    Examples
    --------
    >>> women = gz.evaluate(counts=[45, 5, 10, 14, 56, 8])
    >>> men = gz.evaluate(counts=[50, 9, 7, 32, 48, 4])
    >>> gz.compare_groups(women, men)["sn"]
    Sensitivity, determinate cases, difference: 0.200 (0.052 to 0.334, newcombe), p = 0.0125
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
    estimates, rows = {}, {}
    for name in filter(b.__contains__, a):
        if a[name].label != b[name].label:
            raise ValueError(
                f"{name} is {a[name].label!r} in a but {b[name].label!r} in b; give both the same "
                "prevalence and statistics"
            )
        is_auroc = name == "auroc"
        errors = _auroc_errors(a, b) if is_auroc else ()
        fit = GroupDifference((a[name], b[name]), level, is_auroc or name in SHARES, errors)
        row = rows[name] = row_for(fit)
        low, high = limits_by(row, fit, level)
        estimates[name] = Estimate(
            label=a[name].label + DIFFERENCE,
            estimate=fit.estimate,
            low=low,
            high=high,
            method=row.name,
            p_value=p_value_by(row, fit, level),
            reason=reason_of(row, name),
        )
    notes = {n.code: n for each in (a, b) for n in notes_of(each) if n.code in _INHERITED_NOTES}
    return Evaluation(
        _estimates=estimates,
        confidence_level=level,
        method="auto",
        **noted([*notes.values(), *on_withheld(rows)]),
    )


def _auroc_errors(a: Evaluation, b: Evaluation) -> tuple[tuple[float, float], ...]:
    found = tuple(
        (each._delong[0], each._delong[1])
        for each in (a, b)
        if each._delong and each._delong[0] and each["auroc"].method != _WITHOUT_VARIANCE
    )
    return found if len(found) == 2 else ()


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted P values. An undefined one is no test, and stays so."""
    tested = sorted((p, k) for k, p in enumerate(p_values) if not math.isnan(p))
    adjusted, reached = list(p_values), 0.0
    for rank, (p, k) in enumerate(tested):
        adjusted[k] = reached = min(max(reached, p * (len(tested) - rank)), 1)
    return adjusted

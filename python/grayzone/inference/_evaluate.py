"""Intervals that need no resampling."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.arrays import Floats
from grayzone._inputs.binary import as_sample, as_table_of_counts, require_both_classes
from grayzone._inputs.scalars import as_choice, as_share
from grayzone._proportions import normal_quantile
from grayzone._statistics import STATISTICS
from grayzone.inference import _formulas as formulas
from grayzone.inference._design import rank
from grayzone.inference._ranking import Cells, Ranking
from grayzone.inference._results import Estimate, Evaluation
from grayzone.thresholds._band import Band


@np.errstate(all="ignore")
def evaluate(
    band: Band | None = None,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    counts: ArrayLike | Mapping[str, int] | None = None,
    prevalence: float | None = None,
    method: str = "wilson",
    confidence_level: float = 0.95,
) -> Evaluation:
    """Give the 2x3 table and every statistic of a band, with intervals in closed form.

    The intervals assume independent rows that played no part in choosing the band. Otherwise, use
    `bootstrap_ci`. Likelihood ratios get Koopman's score interval, and the AUROC DeLong's.

    Parameters
    ----------
    band : Band
    y_true : array_like of 0 and 1
    y_score : array_like
    weights : array_like, optional
        How much each row counts. A row is still one case, so their scale changes no interval.
    counts : array_like of shape (6,) or dict, optional
        A published table in place of all the above: ``tn, fp, indet_neg, fn, tp, indet_pos``, in
        that order or by those names.
    prevalence : float, optional
        Give ``ppv`` and ``npv`` at this prevalence, and not at the sample's.
    method : {"wilson", "clopper-pearson"}
        For the proportions.
    confidence_level : float

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> table = dict(tn=45, indet_neg=10, fp=5, fn=0, indet_pos=8, tp=30)
    >>> gz.evaluate(counts=table, method="clopper-pearson")["sn"]
    Sensitivity, determinate cases: 1.000 (0.884 to 1.000, clopper-pearson)
    """
    level = as_share("confidence_level", confidence_level)
    method = as_choice("method", method, formulas.PROPORTION_METHODS)
    prevalence = None if prevalence is None else as_share("prevalence", prevalence)
    if counts is not None:
        if any(given is not None for given in (band, y_true, y_score, weights)):
            raise ValueError("counts stands for the band and the rows; pass it without them")
        table = as_table_of_counts(counts)
        ranking, cells = None, Cells(table, table, np.diag(table))
    elif isinstance(band, Band) and y_true is not None and y_score is not None:
        (ranking,) = rank([as_sample(y_true, y_score, weights, soft=False)])
        cells = ranking.cells(band)
    else:
        raise ValueError(
            f"band = {band!r}; pass a Band with y_true and y_score, or counts alone. "
            "For a rule, call select_band on other rows first, or use bootstrap_ci"
        )

    estimates, notes = {}, []
    for name, statistic in STATISTICS.items():
        limits = formulas.limits_by_formula(name, cells, method, level)
        if band and band.lower == band.upper and name in formulas.INDETERMINATE_SHARES:
            limits = limits if limits is formulas.NO_LIMITS else formulas.NO_BAND_LIMITS
        estimates[name] = formulas.estimate_of(statistic.label, statistic.of(cells.weights), limits)
    if ranking:
        notes += formulas.few_cases_notes(ranking)
        area, influence = ranking.auroc()
        if error := _standard_error(ranking, ranking.by_unit(influence)):
            limits = _normal_limits(area, error, level, least=0)
        else:
            limits = formulas.auroc_bound(area, cells, level)
        estimates["auroc"] = formulas.estimate_of(formulas.AUROC_LABEL, area, limits)
    if prevalence:
        estimates = formulas.at_prevalence(estimates, prevalence)
        notes.append(formulas.prevalence_note(prevalence))
    return Evaluation(
        _estimates=estimates,
        confidence_level=level,
        method=method,
        band=band,
        table=cells.weights.reshape(2, 3) * (ranking.weight_unit if ranking else 1),
        notes=tuple(notes),
    )


@np.errstate(all="ignore")
def delong_test(
    *,
    y_true: ArrayLike,
    y_score_a: ArrayLike,
    y_score_b: ArrayLike,
    weights: ArrayLike | None = None,
    confidence_level: float = 0.95,
) -> Estimate:
    """Compare the AUROC of two models on the same independent rows, in O(n log n).

    Parameters
    ----------
    y_true : array_like of 0 and 1
    y_score_a, y_score_b : array_like
    weights : array_like, optional
        As in `evaluate`.
    confidence_level : float

    Returns
    -------
    Estimate
        Of a's AUROC minus b's, with a `p_value`. Where the rows show no variance, the interval is
        an exact bound, and `p_value` is 1 for equal areas and NaN for others.

    Examples
    --------
    >>> y, a, b = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 4, 5, 2, 3, 6]
    >>> gz.delong_test(y_true=y, y_score_a=a, y_score_b=b)
    Difference in AUROC: 0.333 (-0.200 to 0.867, delong), p = 0.221
    """
    level = as_share("confidence_level", confidence_level)
    named = {"y_score_a": y_score_a, "y_score_b": y_score_b}
    samples = [as_sample(y_true, s, weights, soft=False, score_name=n) for n, s in named.items()]
    require_both_classes(samples[0], "an AUROC")
    first, second = rank(samples)
    (area_a, influence_a), (area_b, influence_b) = first.auroc(), second.auroc()
    difference = area_a - area_b
    if error := _standard_error(first, first.by_unit(influence_a) - second.by_unit(influence_b)):
        limits = _normal_limits(difference, error, level, least=-1)
        p_value = math.erfc(abs(difference) / error / math.sqrt(2))
    else:
        pairs = formulas.independent_pairs(first.cells(Band(0, 0)))
        limits = formulas.difference_bound(difference, pairs, level)
        p_value = math.nan if difference else 1.0
    return replace(formulas.estimate_of("Difference in AUROC", difference, limits), p_value=p_value)


def _standard_error(ranking: Ranking, influence: Floats) -> float:
    """DeLong's, or 0 if the rows cannot show one."""
    classes = np.split(influence, [ranking.negatives])
    if min(map(len, classes)) < 2:
        return 0.0
    error = math.sqrt(sum(np.sum(part**2) * len(part) / (len(part) - 1) for part in classes))
    return error if error > 1e-15 else 0.0  # less is rounding


def _normal_limits(value: float, error: float, level: float, least: float) -> formulas.Limits:
    margin = normal_quantile(level) * error
    return max(value - margin, least), min(value + margin, 1), "delong"

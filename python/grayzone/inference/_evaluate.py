"""Intervals that need no resampling."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._band import Band, direction_of, oriented_band
from grayzone._inputs.binary import as_table_of_counts
from grayzone._inputs.pairing import pairs_rows
from grayzone._inputs.scalars import as_choice, as_share
from grayzone.inference import _notes as notes
from grayzone.inference import _textbook as textbook
from grayzone.inference._cells import Cells
from grayzone.inference._delong import area_with_errors
from grayzone.inference._limits import NO_LIMITS, Limits, fixed_at
from grayzone.inference._margins import limits_of_cells
from grayzone.inference._model import estimates_of
from grayzone.inference._observed import Observed, observe_rows, observe_table
from grayzone.inference._prevalence import at_prevalence, ratios_for
from grayzone.inference._ranking import Ranking
from grayzone.inference._results import (
    AUROC_LABEL,
    Estimate,
    Evaluation,
    estimate_of,
    noted,
    result_in_own_units,
)
from grayzone.inference._score import FEW_EVENTS, mean_limits, statistic_limits
from grayzone.inference._table_notes import on_table, require_on_grid, thresholds_read
from grayzone.stats._at_prevalence import restated
from grayzone.stats._given import GivenStatistics, as_statistics
from grayzone.stats._ratios import CLASSES, INDETERMINATE_SHARES, Ratio
from grayzone.stats._statistic import (
    Statistic,
    band_read_by,
    classes_poolable_for,
    has_closed_form,
    value_of_cells,
)
from grayzone.table._table import ScoreTable, given_table

_METHODS = *textbook.PROPORTION_METHODS, "auto"
_FEW_MISRANKED = 13
_FEW_STANDARD_ERRORS = 5.75


@np.errstate(all="ignore")
@pairs_rows
def evaluate(
    band: Band | None = None,
    *,
    y_true: ArrayLike | None = None,
    y_score: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    table: ScoreTable | None = None,
    low_is_positive: bool | None = None,
    statistics: GivenStatistics = None,
    counts: ArrayLike | Mapping[str, int] | None = None,
    prevalence: float | None = None,
    method: str | None = None,
    confidence_level: float = 0.95,
) -> Evaluation:
    """Give the 2x3 table and every statistic of a band, with intervals in closed form.

    The intervals assume independent rows that played no part in choosing the band. Otherwise, use
    `bootstrap_ci`.

    Parameters
    ----------
    band : Band, optional
        Without one, the result has only what needs no band, such as the AUROC.
    y_true : array_like of 0 and 1
    y_score : array_like
    weights : array_like, optional
        How much each row counts. A row is still one case, so their scale changes no interval.
    table : ScoreTable, optional
        In place of those three.
    low_is_positive : bool, optional
        Whether low scores mean positive. A band has its own direction, so it needs none.
    statistics : dict, optional
        As in `bootstrap_ci`. `Cost`, `FScore`, `Mcc` and `NetBenefit` have intervals in closed
        form, and the others get only an estimate.
    counts : array_like of shape (6,) or dict, optional
        A published 2x3 table, in place of the band and the rows:
        ``tn, fp, indet_neg, fn, tp, indet_pos``, in that order or by those names.
    prevalence : float, optional
        Give ``ppv``, ``npv`` and the `statistics` at this prevalence, and not at the sample's. It
        also adds ``accuracy_at_prevalence`` and ``indet_frac_at_prevalence``.
    method : {"wilson", "clopper-pearson", "auto"}, optional
        The first two are for the proportions, and come with Koopman's interval for likelihood
        ratios and DeLong's for the AUROC. "auto" gives those of `bootstrap_ci`, which also hold
        with few events or unequal weights. The default is "wilson", or "auto" if weights differ.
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
    method = None if method is None else as_choice("method", method, _METHODS)
    prevalence = None if prevalence is None else as_share("prevalence", prevalence)
    added, observed = restated(as_statistics(statistics), prevalence), None
    is_low = direction_of(band, low_is_positive)
    ratios = ratios_for(band is not None or counts is not None, prevalence)
    if counts is not None:
        if any(given is not None for given in (band, y_true, y_score, weights, table)):
            raise ValueError("counts stands for the band and the rows; pass it without them")
        cells, unit = Cells.of_counts(as_table_of_counts(counts)), 1.0
        method, remarks = method or "wilson", [*notes.on_counts(cells)]
    else:
        band = _as_band(band)
        observed = _observe(band, table, y_true, y_score, weights, added, is_low)
        require_on_grid(observed, thresholds_read(observed, band, added.values()))
        ranking, unit = observed.ranking, observed.ranking.weight_unit
        method = method or ("wilson" if ranking.weights is None else "auto")
        cells = ranking.cells(band or ranking.middle_band())
        remarks = [
            *notes.on_rows(observed),
            *on_table(
                observed,
                thresholds_read(observed, band, added.values()),
                reads_weights=method == "auto" or bool(added or prevalence),
            ),
            *notes.on_band(ranking, cells if band else None),
            *notes.on_design(ranking, method),
        ]

    estimates, sparse, delong = {}, [], None
    for name, ratio in ratios.items():
        limits, value = _limits(ratio, cells, method, level), ratio.of(cells.weights)
        if band and band.lower == band.upper and name in INDETERMINATE_SHARES:
            limits = limits if limits is NO_LIMITS else fixed_at(0)
        estimates[name] = estimate_of(
            ratio.label, value, limits, ratio.counts(cells.weights * unit)
        )
        if limits.method in ("wilson", "koopman") and _events(ratio, cells) < FEW_EVENTS:
            sparse.append(name)
    if observed:
        area, variance, delong = area_with_errors(ranking)
        limits = _auroc_limits(area, variance, delong[0], cells, method, level)
        estimates["auroc"] = estimate_of(AUROC_LABEL, area, limits)
        sparse += ["auroc"] if _is_skewed(area, variance, ranking) else []
    if prevalence:
        estimates = at_prevalence(estimates, prevalence)
    estimates |= {k: _added(k, each, observed, band, cells, level) for k, each in added.items()}
    remarks += [
        *notes.on_few_events([] if method == "auto" else sparse),
        *notes.on_prevalence(prevalence),
        *notes.on_no_closed_form(
            [name for name, each in added.items() if not has_closed_form(each)]
        ),
    ]
    result = Evaluation(
        _estimates=estimates,
        confidence_level=level,
        method=method,
        band=band,
        table=cells.weights.reshape(2, 3) * unit if band or not observed else None,
        auroc_error_bound=observed.auroc_error_bound if observed else None,
        _delong=delong,
        **noted(remarks),
    )
    return result_in_own_units(result, is_low)


def _as_band(band: Any) -> Band | None:
    """Oriented."""
    if not isinstance(band, Band | None):
        raise ValueError(
            f"band = {band!r}; pass a Band with y_true and y_score or with table=, or counts "
            "alone. For a rule, call select_band on other rows first, or use bootstrap_ci"
        )
    return band and oriented_band(band)


def _observe(
    band: Band | None,
    table: Any,
    y_true: Any,
    y_score: Any,
    weights: Any,
    added: Mapping[str, Statistic],
    is_low: bool,
) -> Observed:
    if contents := given_table(table, weights, y_true=y_true, y_score=y_score):
        # Pooling would blur the weights, and a single pass does not need it.
        poolable = () if contents.weighted else classes_poolable_for(added.values())
        return observe_table(contents.oriented(is_low), poolable=poolable, band=band, is_low=is_low)
    return observe_rows(y_true, {"y_score": y_score}, weights, are_low=[is_low])[0]


def _added(
    name: str,
    statistic: Statistic,
    observed: Observed | None,
    band: Band | None,
    cells: Cells,
    level: float,
) -> Estimate:
    if observed is None and not (has_closed_form(statistic) and statistic.uses_band):
        raise ValueError(f"{statistic.label} needs scores; pass the rows in place of counts")
    if not has_closed_form(statistic):
        assert observed is not None
        value = estimates_of({name: statistic}, observed.ranking, band)[name]
        return estimate_of(statistic.label, value, NO_LIMITS)
    if observed and not (band and statistic.uses_band):
        cells = observed.ranking.cells(band_read_by(statistic, observed.contents, band))
    of = partial(value_of_cells, statistic)
    limits = limits_of_cells(of, cells, statistic.bounds, level)
    return estimate_of(statistic.label, float(of(cells.weights)), limits)


def _limits(statistic: Ratio, cells: Cells, method: str, level: float) -> Limits:
    if method == "auto":
        return statistic_limits(statistic, cells, level)
    return textbook.textbook_limits(statistic, cells, method, level)


def _events(statistic: Ratio, cells: Cells) -> float:
    """The fewest rows on either side of a share that the statistic is made of."""
    counts = [share.counts(cells.rows) for share in statistic.shares]
    return float(min(min(part, whole - part) for part, whole in counts))


def _auroc_limits(
    area: float, variance: float, error: float, cells: Cells, method: str, level: float
) -> Limits:
    if method == "auto":
        return mean_limits(area, variance, CLASSES, cells, level)
    if error:
        return textbook.normal_limits(area, error, level, (0, 1), "delong")
    return textbook.auroc_bound(area, cells, level)


def _is_skewed(area: float, variance: float, ranking: Ranking) -> bool:
    """Whether the AUROC is too near 0 or 1 for a symmetric interval, as the coverage grid shows."""
    room = min(area, 1 - area)
    is_near = room < _FEW_STANDARD_ERRORS * math.sqrt(variance)
    return is_near or ranking.units_in_smaller_class() * room < _FEW_MISRANKED

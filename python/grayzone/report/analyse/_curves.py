"""Calibration, and the curves that the figures show. None of them holds a row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grayzone._band import Band, oriented_band
from grayzone._types import Floats
from grayzone.calibration._reliability import reliability
from grayzone.inference._calibration import bootstrap_calibration
from grayzone.inference._curve import Curve
from grayzone.inference.curves._bootstrap import curve_of
from grayzone.inference.resample._engine import Settings
from grayzone.inference.sample._from_table import sample_of_table
from grayzone.report._results import INVALID, UNLABELLED, Calibration, Curves, Dots, Roc
from grayzone.report.analyse._evaluating import Evaluator
from grayzone.report.analyse._measured import Measured, by_cohort, first_of_each_marker
from grayzone.report.load._cases import zones_of
from grayzone.report.study._study import Study
from grayzone.report.study._tests import Marker
from grayzone.rules._budget import Budget
from grayzone.table._contents import Contents
from grayzone.table._histogram import Histogram, histogram_of
from grayzone.table._table import ScoreTable, contents_of
from grayzone.thresholds._arrays import IndetSnEqSpGraph, IndetSnSpArray

MOST_ROWS_FOR_A_BAND = 200_000
"""Beyond this a curve's confidence band is as thin as its line, and would double the time."""
_MOST_DOTS, _LEVELS_OF_DOTS = 400, 48
_FEWEST_IN_A_BIN = 10
"""A smaller bin says little, and could show one patient's risk and outcome."""
_MOST_POINTS = 2000
"""A curve uses at most this many thresholds. More would not show."""


def calibrations_of(evaluator: Evaluator, evaluated: Sequence[Measured]) -> Iterator[Calibration]:
    study, settings = evaluator.study, evaluator.bootstrap_settings
    options: dict[str, Any] = {"strategy": study.bin_strategy, "confidence_level": settings.level}
    firsts = [each for some in by_cohort(evaluated).values() for each in first_of_each_marker(some)]
    for each in sorted(firsts, key=lambda each: study.markers.index(each.result.test.marker)):
        marker = each.result.test.marker
        if marker.name not in study.roles.risks or marker.role == "baseline":
            continue
        options["num_bins"] = study.num_bins
        if study.bin_strategy == "quantile":
            room = each.result.zones.rows[:UNLABELLED, :INVALID].sum() // _FEWEST_IN_A_BIN
            options["num_bins"] = int(np.clip(room, 1, study.num_bins))
        rows, design = each.cases.forecasts(marker)
        intervals = bootstrap_calibration(
            **rows,
            **options,
            **design,
            num_bootstrap=settings.count,
            method=settings.method,
            rng=settings.seed,
            executor=settings.executor,
            progress=settings.progress,
        )
        table = reliability(**rows, **options)
        yield Calibration(marker, each.result.cohort, table, intervals, risk_curves(study, each))


def risk_curves(study: Study, measured: Measured) -> dict[str, Curve]:
    has_both = all(measured.cases.sample(measured.result.test.marker).class_sizes)
    kinds = ("calibration", "net_benefit") if study.has_figures and has_both else ()
    return {kind: _curve(study, kind, measured) for kind in kinds}


def curves_of(
    evaluator: Evaluator, everything: Sequence[Measured], evaluated: Sequence[Measured]
) -> Curves:
    study, rocs = evaluator.study, {}

    def scored(of_cohort: Sequence[Measured]) -> list[Measured]:
        return [m for m in first_of_each_marker(of_cohort) if not m.result.test.marker.calls]

    for of_cohort in map(scored, by_cohort(everything).values()):
        for each in of_cohort:
            sample = each.cases.sample(each.result.test.marker)
            if all(sample.class_sizes) and sample.num_units > 1:
                is_wanted = (study.roc_bands or len(of_cohort) == 1) and _can_have_band(each)
                below = _outline(sample.contents)[1]
                x, y = 1 - (below / below[-1]).T[:, ::-1]
                rocs[each.result] = Roc(x, y, _curve(study, "roc", each) if is_wanted else None)
    first_cohort = next(iter(by_cohort(evaluated).values()))
    spreads = {each.result: _spread(study, each) for each in scored(first_cohort)}
    budgeted = (
        m for m in everything if isinstance(r := m.result.test.rule, Budget) and r.indet_frac
    )
    first = next(budgeted, None)
    return Curves(spreads, rocs, {first.result.test.marker: _by_budget(first)} if first else {})


def _can_have_band(measured: Measured) -> bool:
    cohort = measured.result.cohort
    is_in_buckets = cohort.is_counted and cohort.clusters is not None
    return cohort.labelled <= MOST_ROWS_FOR_A_BAND and not is_in_buckets


def _curve(study: Study, kind: str, measured: Measured) -> Curve:
    """Where it can have no confidence band, its limits are its estimate."""
    sample, level = measured.cases.sample(measured.result.test.marker), study.confidence_level
    if _can_have_band(measured):
        resamples = min(study.num_bootstrap, 2000)
        return curve_of(kind, sample, Settings(resamples, "auto", level, study.seed, None, False))
    kept = () if sample.contents.grid else np.arange(1, 100) / 100  # the risks of a decision curve
    coarse = sample_of_table(contents_of(ScoreTable(sample.contents).coarsen(10, keep=kept)))
    curve = curve_of(kind, coarse, Settings(2, "auto", level, 0, None, False))
    return replace(curve, low=curve.estimate, high=curve.estimate)


def _outline(table: Contents) -> tuple[Floats, Floats]:
    """Some of the scores, and each class's weight up to each and before the first."""
    cuts = np.unique(np.linspace(0, len(table.scores), _MOST_POINTS).round().astype(int))
    return table.scores[cuts[1:] - 1], table.sums[0][cuts]


def _spread(study: Study, measured: Measured) -> Histogram | Dots:
    marker, band = measured.result.test.marker, measured.result.sampled.band
    table = measured.cases.sample(marker).contents
    is_log = marker.name not in study.roles.risks and _is_skewed(table, marker)
    own = table.oriented(marker.low_is_positive)
    histogram = histogram_of(own, [band.lower, band.upper] if band else [], is_log=is_log)
    is_small = own.weighted is None and own.totals.sum() <= _MOST_DOTS
    is_drawable = np.abs(own.scores).max() < 1e100 and (own.scores[0] > 0 or not is_log)
    return _dots(own, band, is_log) if is_small and is_drawable else histogram


def _dots(table: Contents, band: Band | None, is_log: bool) -> Dots:
    """Values are pooled only within a zone, so that none is drawn across a threshold."""
    places = np.log(table.scores) if is_log else table.scores
    step = float(np.ptp(places)) / _LEVELS_OF_DOTS or 1.0
    turned = -table.scores if band and band.low_is_positive else table.scores
    zones = zones_of(turned, band and oriented_band(band))
    _, pools = np.unique(3 * np.rint((places - places[0]) / step) + zones, return_inverse=True)
    counts = np.array([np.bincount(pools, each) for each in table.weights.T])
    means = np.bincount(pools, places * table.weights.sum(axis=1)) / counts.sum(axis=0)
    rounded = np.rint(means / step * 20) * step / 20
    return Dots(np.exp(rounded) if is_log else rounded, counts.astype(np.int64), is_log)


def _is_skewed(table: Contents, marker: Marker) -> bool:
    scores, below = _outline(table)
    reached, values = below[1:].sum(axis=1), np.sort(marker.oriented(table.scores[[0, -1]]))
    middles = scores[reached.searchsorted(reached[-1] * np.array([0.02, 0.5, 0.98]))]
    low, middle, high = np.sort(marker.oriented(middles))
    is_measured = values[0] >= 0 and len(scores) >= 20 and high < 1e300
    return bool(
        is_measured and middle > 0 and high - middle > 3 * (middle - low) and high > 8 * low
    )


def _by_budget(measured: Measured) -> IndetSnEqSpGraph:
    """The best band for each whole percent of budget."""
    table = measured.cases.sample(measured.result.test.marker).contents
    cuts = table.thresholds()
    cuts = cuts[np.linspace(0, len(cuts) - 1, min(len(cuts), _MOST_POINTS)).round().astype(int)]
    graph = IndetSnSpArray.build(cuts, table=ScoreTable(table)).sn_eq_sp_graph()
    rows = np.unique(graph.indet_frac.searchsorted(np.linspace(0, 1, 101), "right") - 1)
    return IndetSnEqSpGraph(*graph._take(rows))

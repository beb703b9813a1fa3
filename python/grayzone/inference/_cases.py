"""Which interval each measure gets. In each table, the first case that fits decides.

docs/intervals.md gives the same tables in words, and `benches/grid.py` measures their coverage.
Whatever the method, `_calibration.py` then extends an ECE's interval for noise.
"""

import math
from dataclasses import replace
from functools import partial

from grayzone.inference import _automatic as automatic
from grayzone.inference import _difference_limits as differences
from grayzone.inference import _loss_limits as losses
from grayzone.inference import _stand_ins as stand_ins
from grayzone.inference._added import Added
from grayzone.inference._difference import Difference, Paired
from grayzone.inference._engine import Resampling
from grayzone.inference._limits import NO_LIMITS, Limits, fixed_at
from grayzone.inference._losses import LossDifference, OfLosses
from grayzone.inference._measures import Area, Mean, Measure, OfBand, OfModel, Threshold
from grayzone.inference._p_values import p_value
from grayzone.inference._quantiles import QUANTILE_METHODS
from grayzone.inference._results import Estimate, estimate_of
from grayzone.inference._threshold_limits import threshold_limits


def summary(measure: Measure, resampling: Resampling) -> Estimate:
    method, level = resampling.method, resampling.level
    limits_at = partial(limits_of, measure, method)
    limits = limits_at(level)
    test = p_value(limits_at, level, resampling.count) if isinstance(measure, Paired) else None
    found = with_limits(measure, limits, test)
    if (value := measure.out_of_bag) is None:
        return found
    low, high, _ = _out_of_bag(measure, value, limits, method, level)
    return replace(found, out_of_bag=value, out_of_bag_low=float(low), out_of_bag_high=float(high))


def with_limits(measure: Measure, limits: Limits, test: float | None = None) -> Estimate:
    return replace(
        estimate_of(measure.label, measure.estimate, limits, measure.counts),
        p_value=test,
        _digits=measure.digits,
        distribution=measure.distribution,
        num_undefined=len(measure.distribution) - len(measure.ordered),
    )


def limits_of(measure: Measure, method: str, level: float) -> Limits:
    return _auto(measure, level) if method == "auto" else _named(measure, method, level)


def _auto(measure: Measure, level: float) -> Limits:
    match measure:
        case _ if math.isnan(measure.estimate):
            return NO_LIMITS
        case _ if measure.is_certain:
            return fixed_at(measure.estimate)
        case OfBand(is_ruled_out=True):
            return fixed_at(0)
        case OfBand(is_tuned=True):
            return automatic.score_less_optimism(measure, level)
        case Added(is_tuned=True):
            return automatic.added_less_optimism(measure, level)
        case OfModel():
            return automatic.untuned_limits(measure, level)
        case Mean():
            return automatic.mean(measure, level)
        case OfLosses():
            return losses.of_one_model(measure, level)
        case LossDifference():
            return losses.of_difference(measure, level)
        case Threshold():
            return threshold_limits(measure, level)
        case Difference() if differences.has_no_percentile(measure):
            return differences.between_extremes(measure, level)
        case Difference() if measure.first.is_tuned and measure.second.is_tuned:
            return differences.of_two_rules(measure, level)
        case Difference(is_tuned=True):
            return differences.of_one_rule(measure, level)
        case Difference():
            return differences.of_fixed_bands(measure, level)
    raise NotImplementedError(f"no interval is set for {measure.label}")


def _named(measure: Measure, method: str, level: float) -> Limits:
    """The method that was asked for, unless resampling cannot show the uncertainty."""
    resampled = QUANTILE_METHODS[method](measure, level)
    is_flat = not resampled.has_width
    match measure:
        case _ if math.isnan(measure.estimate):
            return NO_LIMITS
        case _ if measure.is_certain:
            return fixed_at(measure.estimate)
        case OfBand(is_ruled_out=True):
            return resampled
        case OfBand() if is_flat or measure.is_held_at_target or measure.is_at_limit:
            return stand_ins.exact(measure, level)
        case Area() if is_flat or measure.ranking.units_in_smaller_class() < 2:
            return stand_ins.area(measure, level)
        case Added(is_held_at_target=True):
            return stand_ins.held(measure, level)
        case Added() | Difference(first=Added()) if is_flat:
            return stand_ins.unseen(measure, level)
        case Difference() if is_flat or measure.is_held_at_target:
            return stand_ins.difference(measure, level)
        case OfLosses() | LossDifference() if is_flat:
            return _auto(measure, level)
        case _:
            return resampled


def _out_of_bag(measure: Measure, value: float, own: Limits, method: str, level: float) -> Limits:
    """The resamples' own spread is that of a third of the rows, which is far too wide."""
    match measure:
        case _ if math.isnan(value):
            return NO_LIMITS
        case _ if measure.is_certain or method == "auto":  # `own` aims at the same truth
            return own.holding(value)
        case OfBand():
            return stand_ins.wilson_out_of_bag(measure, level)
        case Added():
            return own.shifted(value - measure.estimate, measure.possible)
        case Difference():
            held_still = stand_ins.difference(measure, level)
            return held_still.shifted(value - measure.estimate, measure.possible)
    raise NotImplementedError(f"no out-of-bag interval is set for {measure.label}")

"""From the options of `grayzone report` to a band or a rule. Errors name options, not arguments."""

import math
from collections.abc import Mapping
from types import SimpleNamespace as Options
from typing import Any

import numpy as np
from click import UsageError

import grayzone as gz
from grayzone._text import listed
from grayzone.files._names import folded
from grayzone.report._cohort import Marker
from grayzone.report._requirements import Requirement
from grayzone.rules._rule import Traits, traits_of
from grayzone.stats._ratios import ratios_at

_TARGETS = "sn", "sp", "npv", "ppv"
_COSTS = "cost_fp", "cost_fn", "cost_indet"
_STAND_ALONE = "youden", "thresholds", "band", "calls"
_FOR_SCORES = "low_is_positive", "probabilities", "censored", "compare_direction", "save_band"
_BETWEEN_CALLS = gz.Band(0.5, 1.5)
"""Calls are read as the scores 0, 1 and 2."""


def choice_of(options: Options, marker: Marker) -> gz.Band | gz.Rule:
    targets, costs = _given(options, _TARGETS), _given(options, _COSTS)
    choosing_costs = () if options.band or options.thresholds or options.calls else _COSTS
    ways = _given(options, (*_STAND_ALONE, "budget", *_TARGETS, *choosing_costs))
    if not ways or (len(ways) > 1 and _given(options, _STAND_ALONE)):
        raise UsageError(
            (f"{_named(ways)} do not go together; " if ways else "")
            + "give the band in exactly one way: targets (--sn, --sp, --npv, --ppv), costs "
            "(--cost-fp and --cost-fn), --budget, --youden, --thresholds, --band or --calls"
        )
    if options.confidence and not targets:
        raise UsageError(
            "--confidence is for targets; add one, or use --level for the intervals' level"
        )
    if options.tune_prevalence and not (costs or options.npv or options.ppv):
        raise UsageError(
            "--tune-prevalence changes only costs, --npv and --ppv; to report at one, use "
            "--prevalence"
        )
    if options.calls:
        return _calls(options)
    if options.band:
        return gz.Band.load(options.band, negated_scores=marker.low_is_positive)
    if options.thresholds:
        return marker.band(gz.Band(*options.thresholds))
    if options.youden:
        return gz.Youden()
    if costs:
        return _costs(options, _targets(options, targets) if targets else None)
    if options.budget is not None:
        return _budget(options, targets)
    return _targets(options, targets)


def rule_traits(options: Options, choice: gz.Band | gz.Rule) -> Traits:
    """A given band has none, unless there are costs to price it with."""
    if isinstance(choice, gz.Rule):
        return traits_of(choice)
    if not _given(options, _COSTS):
        return Traits()
    if options.cost_indet is None and choice.lower < choice.upper:
        raise UsageError("to price a band with indeterminate cases, add --cost-indet, even 0")
    return traits_of(_costs(options, None))


def in_precision(options: Options, choice: gz.Band | gz.Rule, kind: np.dtype[Any]) -> Any:
    """Typed thresholds take the column's precision, so that 0.7 is not above float32's 0.7."""
    if not (options.thresholds and isinstance(choice, gz.Band)):
        return choice
    with np.errstate(over="ignore"):
        return gz.Band(*np.array([choice.lower, choice.upper]).astype(kind).tolist())


def requirements_of(
    options: Options, added: Mapping[str, gz.stats.Statistic], prevalence: float | None
) -> list[Requirement]:
    ranges = {k: (0.0, math.inf if r.divided_by else 1) for k, r in ratios_at(prevalence).items()}
    ranges |= {} if options.calls else {"auroc": (0, 1)}
    ranges |= {name: each.bounds for name, each in added.items()}
    try:
        return [Requirement.parse(text, ranges) for text in options.require]
    except ValueError as error:
        raise UsageError(str(error)) from None


def _calls(options: Options) -> gz.Band:
    if given := _given(options, _FOR_SCORES):
        raise UsageError(f"--calls has no scores; remove {_named(given)}")
    if "average_precision" in options.statistic:
        raise UsageError("--calls has no scores; remove --statistic average_precision")
    if len({folded(call, match_case=options.match_case) for call in options.calls}) < 3:
        raise UsageError("--calls takes three different words; for a call that never occurs, any")
    return _BETWEEN_CALLS


def _given(options: Options, names: tuple[str, ...]) -> dict[str, float]:
    values = {name: getattr(options, name) for name in names}
    return {
        name: value for name, value in values.items() if value is not None and value is not False
    }


def _named(names: dict[str, float]) -> str:
    return listed(f"--{name.replace('_', '-')}" for name in names)


def _targets(options: Options, targets: dict[str, float]) -> gz.Targets:
    prevalence = options.tune_prevalence if options.npv or options.ppv else None
    if options.confidence:
        if perfect := {name: value for name, value in targets.items() if value == 1}:
            raise UsageError(f"no sample can guarantee 100%; lower {_named(perfect)}")
        if prevalence:
            raise UsageError(
                "--confidence holds only at the sampled prevalence; remove it or --tune-prevalence"
            )
    sn, sp, npv, ppv = map(targets.get, _TARGETS)
    return gz.Targets(
        sn=sn, sp=sp, npv=npv, ppv=ppv, confidence=options.confidence, prevalence=prevalence
    )


def _costs(options: Options, targets: gz.Targets | None) -> gz.Costs:
    if options.cost_fp is None or options.cost_fn is None:
        raise UsageError("costs need both --cost-fp and --cost-fn")
    if options.budget and options.cost_indet is None:
        raise UsageError("with costs, --budget caps indeterminate cases; add --cost-indet, even 0")
    return gz.Costs(
        fp=options.cost_fp,
        fn=options.cost_fn,
        indet=options.cost_indet,
        max_indet=options.budget,
        prevalence=options.tune_prevalence,
        targets=targets,
    )


def _budget(options: Options, floors: dict[str, float]) -> gz.Budget:
    if options.confidence or set(floors) not in (set(), {"sn"}, {"sp"}):
        raise UsageError(
            "--budget takes one floor, --sn or --sp, and no --confidence. To cap a band that "
            "meets targets, add --cost-fp, --cost-fn and --cost-indet"
        )
    return gz.Budget(options.budget, sn=options.sn, sp=options.sp)

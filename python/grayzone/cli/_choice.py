"""From the options of `grayzone report` to a band or a rule. Errors name options, not arguments."""

from types import SimpleNamespace as Options

from click import UsageError

import grayzone as gz
from grayzone._text import listed
from grayzone.report._analysis import Marker
from grayzone.rules._rule import Traits, traits_of

_TARGETS = "sn", "sp", "npv", "ppv"
_COSTS = "cost_fp", "cost_fn", "cost_indet"
_STAND_ALONE = "youden", "thresholds", "band"


def choice_of(options: Options, marker: Marker) -> gz.Band | gz.Rule:
    targets, costs = _given(options, _TARGETS), _given(options, _COSTS)
    choosing_costs = () if options.band or options.thresholds else _COSTS
    ways = _given(options, (*_STAND_ALONE, "budget", *_TARGETS, *choosing_costs))
    if not ways or (len(ways) > 1 and _given(options, _STAND_ALONE)):
        raise UsageError(
            (f"{_named(ways)} do not go together; " if ways else "")
            + "give the band in exactly one way: targets (--sn, --sp, --npv, --ppv), costs "
            "(--cost-fp and --cost-fn), --budget, --youden, --thresholds or --band"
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

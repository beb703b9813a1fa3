"""From the options of `grayzone report` to rules. Errors name options, not arguments."""

from types import SimpleNamespace as Options
from typing import Any

from click import UsageError

import grayzone as gz
from grayzone._text import listed

TARGETS = "sn", "sp", "npv", "ppv"
COSTS = "cost_fp", "cost_fn", "cost_indet"
_FOR_ALL_IF_ONCE = "confidence", "tune_prevalence"


def given(options: Options, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(options, name) for name in names}
    return {k: v for k, v in values.items() if v is not None and v is not False and v != ()}


def named(names: dict[str, Any]) -> str:
    return listed(f"--{name.replace('_', '-')}" for name in names)


def settings_of_rules(options: Options) -> list[Options]:
    """The k-th of each option together make the k-th rule."""
    names = *TARGETS, *COSTS, "budget", *_FOR_ALL_IF_ONCE
    values = given(options, names)
    counts = {k: len(v) for k, v in values.items() if v[1:] or k not in _FOR_ALL_IF_ONCE}
    if len(set(counts.values())) > 1:
        found = listed(f"{count} of {named({name: count})}" for name, count in counts.items())
        raise UsageError(
            f"there are {found}; the first values make the first rule, and so on, so give each "
            "option equally often"
        )
    if "confidence" in values and not given(options, TARGETS):
        raise UsageError(
            "--confidence is for targets; add one, or use --level for the intervals' level"
        )
    if "tune_prevalence" in values and not given(options, (*COSTS, "npv", "ppv")):
        raise UsageError(
            "--tune-prevalence changes only costs, --npv and --ppv; to report at one, use "
            "--prevalence"
        )
    return [
        Options(
            **dict.fromkeys(names) | {name: each[k % len(each)] for name, each in values.items()}
        )
        for k in range(max(counts.values(), default=0))
    ]


def rule_of(settings: Options) -> gz.Rule:
    targets = given(settings, TARGETS)
    if given(settings, COSTS):
        return _costs(settings, _targets(settings, targets) if targets else None)
    return _targets(settings, targets) if settings.budget is None else _budget(settings, targets)


def _targets(options: Options, targets: dict[str, float]) -> gz.Targets:
    prevalence = options.tune_prevalence if options.npv or options.ppv else None
    if options.confidence:
        if perfect := {name: value for name, value in targets.items() if value == 1}:
            raise UsageError(f"no sample can guarantee 100%; lower {named(perfect)}")
        if prevalence:
            raise UsageError(
                "--confidence holds only at the sampled prevalence; remove it or --tune-prevalence"
            )
    sn, sp, npv, ppv = map(targets.get, TARGETS)
    return gz.Targets(
        sn=sn, sp=sp, npv=npv, ppv=ppv, confidence=options.confidence, prevalence=prevalence
    )


def _costs(options: Options, targets: gz.Targets | None) -> gz.Costs:
    if options.cost_fp is None or options.cost_fn is None:
        raise UsageError("costs need both --cost-fp and --cost-fn")
    if options.budget and options.cost_indet is None:
        raise UsageError(
            "with costs, --budget caps indeterminate cases; add --cost-indet, which may be 0"
        )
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
            "--budget goes with only one of --sn and --sp, and not with --confidence. To cap a "
            "band that meets targets, add --cost-fp, --cost-fn and --cost-indet"
        )
    return gz.Budget(options.budget, sn=options.sn, sp=options.sp)

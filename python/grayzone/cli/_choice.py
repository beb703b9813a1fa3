"""From the options of `grayzone report` to its plan."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace as Options

import numpy as np
from click import UsageError

import grayzone as gz
from grayzone._band import BandRecord, on_other_score, read_band
from grayzone.cli._options import STATISTICS
from grayzone.cli._rules import COSTS, TARGETS, given, named, rule_of, settings_of_rules
from grayzone.files._names import folded
from grayzone.inference.sample._from_table import BETWEEN_CALLS
from grayzone.report._cohort import Marker
from grayzone.report._plan import Cutoffs, Given, Names, Plan, arms_of, markers_of
from grayzone.report._roles import Roles
from grayzone.rules._rule import Traits, traits_of

_GIVEN = "thresholds", "cutoffs", "band", "calls"
_FOR_SCORES = (
    "low",
    "low_is_positive",
    "risk",
    "probabilities",
    "censored",
    "compare_direction",
    "save_band",
)
Choice = tuple[gz.Rule | Given, Marker | None]


def plan_of(options: Options, roles: Roles, typed: Sequence[str]) -> Plan:
    """`typed` has the options' names in the order that they were typed, which orders the rules."""
    cutoffs = [(name, Cutoffs.parse(*pair)) for name, *pair in options.cutoffs]
    saved = {path: _saved(options, path) for path in options.band}
    markers = _markers(options, [*cutoffs, *((name, band) for band, name, _ in saved.values())])
    by_name = {each.name: each for each in reversed(markers)}
    is_priced = given(options, _GIVEN) and not given(options, (*TARGETS, "budget"))
    rules = list(map(rule_of, settings_of_rules(options)))
    warnings = [on_other_score(p, about.score, name) for p, (_, name, about) in saved.items()]
    by_option: dict[str, list[Choice]] = {
        "rules": [] if is_priced else [(rule, None) for rule in rules],
        "youden": [(gz.Youden(), None)] * options.youden,
        "thresholds": list(_thresholds(options, markers)),
        "cutoffs": [(each, by_name[name]) for name, each in cutoffs],
        "band": [(band, by_name[name]) for band, name, _ in saved.values()],
        "calls": [(BETWEEN_CALLS, None)] * bool(options.calls),
    }
    order = [
        "rules" if name in (*TARGETS, *COSTS, "budget") else name for name in [*typed, "calls"]
    ]
    choices = [each for name in dict.fromkeys(order) for each in by_option.get(name, ())]
    if not choices:
        raise UsageError(
            "give the band in at least one way: targets (--sn, --sp, --npv, --ppv), costs "
            "(--cost-fp and --cost-fn), --budget, --youden, --thresholds, --cutoffs, --band or "
            "--calls"
        )
    if options.calls:
        _check_calls(options, choices)
    statistics = {name: STATISTICS[name] for name in options.statistic}
    pricing = _pricing(options, rules, choices) if is_priced and rules else None
    shown = dict(options.name)
    return Plan(
        arms_of(markers, choices, statistics, options.prevalence, pricing),
        Names(roles.condition(shown), options.title, options.classes, shown, dict(options.unit)),
        by=roles.by,
        risks=roles.risks,
        calls=options.calls,
        method=options.method,
        bins={"num_bins": options.bins, "strategy": options.bin_strategy},
        resampling={
            "num_bootstrap": options.resamples,
            "confidence_level": options.level,
            "rng": options.seed,
        },
        warnings=list(filter(None, warnings)),
        saved_as={band: about for band, _, about in saved.values() if about.score or about.rule},
    )


def _markers(options: Options, stated: Sequence[tuple[str, Given]]) -> list[Marker]:
    low = [*options.low, *options.score * options.low_is_positive]
    if options.compare is None:
        return markers_of(options.score, low, stated)
    is_low = options.low_is_positive
    if options.compare_direction is not None:
        is_low = options.compare_direction == "low"
    if options.compare in options.score:  # it may be compared with itself turned round
        markers = [*markers_of(options.score, low, stated), Marker(options.compare, is_low)]
    else:
        low += [options.compare] * is_low
        markers = markers_of([*options.score, options.compare], low, stated)
    return [*markers[:-1], replace(markers[-1], is_baseline=True)]


def _thresholds(options: Options, markers: Sequence[Marker]) -> Iterator[Choice]:
    if options.thresholds and options.score[1:]:
        raise UsageError(
            '--thresholds is for a lone score; use --cutoffs COLUMN "<LOWER" ">=UPPER"'
        )
    for lower, upper in options.thresholds:
        gz.Band(lower, upper)  # which refuses them the wrong way round
        yield (
            Cutoffs.of_thresholds(lower, upper, low_is_positive=markers[0].low_is_positive),
            markers[0],
        )


def _saved(options: Options, path: Path) -> tuple[gz.Band, str, BandRecord]:
    """A file's band, the score that it is applied to, and what else the file says."""
    band, about = read_band(path)
    names = [*options.score, *[options.compare] * (options.compare is not None)]
    own = [name for name in names if not on_other_score(path, about.score or "", name)]
    if options.score[1:] and not own:
        raise UsageError(f"{path} does not name one of the scores; report its score alone")
    return band, own[0] if options.score[1:] else names[0], about


def _pricing(options: Options, rules: Sequence[gz.Rule], choices: Sequence[Choice]) -> Traits:
    """Beside given thresholds, costs only price them."""
    if rules[1:]:
        raise UsageError("beside given thresholds, costs only price them; give one set")
    bands = (c.band(np.dtype(np.float64)) if isinstance(c, Cutoffs) else c for c, _ in choices)
    if not options.cost_indet and any(isinstance(b, gz.Band) and b.lower < b.upper for b in bands):
        raise UsageError("to price a band with indeterminate cases, add --cost-indet, even 0")
    return traits_of(rules[0])


def _check_calls(options: Options, choices: Sequence[Choice]) -> None:
    if choices[1:]:
        raise UsageError("a test's calls have no scores to set thresholds on; give no other band")
    if unfit := given(options, _FOR_SCORES):
        raise UsageError(f"a test's calls have no scores; remove {named(unfit)}")
    if "average_precision" in options.statistic:
        raise UsageError("a test's calls have no scores; remove --statistic average_precision")
    if len({folded(call, match_case=options.match_case) for call in options.calls}) < 3:
        raise UsageError("--calls takes three different words; for a call that never occurs, any")

"""From the options of `grayzone report` to its study."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from types import SimpleNamespace as Options
from typing import Any

import numpy as np
from click import UsageError

import grayzone as gz
from grayzone._band import BandRecord, on_other_score, read_band
from grayzone.cli._options import STATISTICS, dialect_of
from grayzone.cli._rules import COSTS, TARGETS, given, named, rule_of, settings_of_rules
from grayzone.report.study._cutoffs import Cutoffs, Thresholds
from grayzone.report.study._describing import described
from grayzone.report.study._names import Names
from grayzone.report.study._roles import Roles
from grayzone.report.study._study import Study
from grayzone.report.study._tests import Choice

_GIVEN = "thresholds", "cutoffs", "band", "calls"


def study_of(options: Options, typed: Sequence[str], command: str) -> Study:
    """`typed` has the options' names in the order that they were typed, which orders the rules."""
    roles = _roles(options)
    if options.thresholds and options.score[1:]:
        raise UsageError(
            '--thresholds is for a lone score; use --cutoffs COLUMN "<LOWER" ">=UPPER"'
        )
    if options.calls and (unfit := given(options, ("censored", "compare_direction"))):
        raise UsageError(f"a test's calls have no scores; remove {named(unfit)}")
    saved = [_saved(options, roles, path) for path in options.band]
    rules = list(map(rule_of, settings_of_rules(options)))
    is_priced = bool(rules and given(options, _GIVEN) and not given(options, (*TARGETS, "budget")))
    by_option: dict[str, list[Choice]] = {
        "rules": [] if is_priced else [(rule, None) for rule in rules],
        "youden": [(gz.Youden(), None)] * options.youden,
        "thresholds": [(Thresholds(*pair), options.score[0]) for pair in options.thresholds],
        "cutoffs": [(Cutoffs.parse(*pair), name) for name, *pair in options.cutoffs],
        "band": [(band, name) for band, name, _ in saved],
    }
    order = ["rules" if name in (*TARGETS, *COSTS, "budget") else name for name in typed]
    choices = [each for name in dict.fromkeys(order) for each in by_option.get(name, ())]
    direction = options.compare_direction
    study = described(
        roles,
        choices,
        low=[*options.low, *options.score * options.low_is_positive],
        is_baseline_low=options.low_is_positive if direction is None else direction == "low",
        prevalences=options.prevalence,
        prices=_prices(rules) if is_priced else None,
        require=options.require,
        require_overall=options.require_overall,
        names=Names(options.title, options.classes, dict(options.name), dict(options.unit)),
        statistics={name: STATISTICS[name] for name in options.statistic},
        compare_scores=options.compare_scores,
        compare_cohorts=options.compare_cohorts,
        method=options.method,
        confidence_level=options.level,
        num_bootstrap=options.resamples,
        seed=options.seed,
        num_bins=options.bins,
        bin_strategy=options.bin_strategy,
        has_figures=bool(options.html or options.docx or options.export),
        roc_bands=options.roc_bands,
        saved_as={band: about for band, _, about in saved if about.score or about.rule},
        command=command,
    )
    bands = (test.given_band(np.dtype(np.float64)) for test in study.tests)
    if is_priced and not options.cost_indet and any(b and b.lower < b.upper for b in bands):
        raise UsageError(
            "to price a band with indeterminate cases, add --cost-indet, which may be 0"
        )
    return study


def _roles(options: Options) -> Roles:
    values: dict[str, Any] = vars(options) | {
        "scores": options.score,
        "risks": list(dict.fromkeys([*options.score * options.probabilities, *options.risk])),
        "cut": dict(options.cut),
        "dialect": dialect_of(options),
    }
    return Roles(**{field.name: values[field.name] for field in fields(Roles)})


def _saved(options: Options, roles: Roles, path: Path) -> tuple[gz.Band, str, BandRecord]:
    """A file's band, the score that it is applied to, and what else the file says."""
    band, about = read_band(path)
    if options.band_score is not None:
        return band, options.band_score, about
    if about.score is None and not options.score[1:]:
        return band, options.score[0], about
    for name in roles.test_columns if about.score is not None else ():
        if not on_other_score(path, about.score, name):
            return band, name, about
    saved_for = "names no score" if about.score is None else f"was saved for {about.score!r}"
    raise UsageError(
        f"the band in {path} {saved_for}, and on another measurement its calls would mean nothing; "
        "if a score here is that one in the same units, name it with --band-score"
    )


def _prices(rules: Sequence[gz.Rule]) -> gz.Costs:
    if rules[1:] or not isinstance(rules[0], gz.Costs):
        raise UsageError(
            "with given thresholds, the costs only price that band; give each cost option once"
        )
    return rules[0]

"""Makes a `Study` of what a front end was given, and checks it before any row is read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from grayzone._inputs.classes import as_bin_count
from grayzone._inputs.scalars import as_choice, as_share
from grayzone._messages import OptionError
from grayzone.calibration._bins import STRATEGIES
from grayzone.report.study._goal_checks import goal_ranges, require_judgeable
from grayzone.report.study._goals import Goal
from grayzone.report.study._roles import PLAIN_CALLS, Roles
from grayzone.report.study._study import Study
from grayzone.report.study._tests import (
    Choice,
    index_tests,
    markers_of,
    pathways,
    require_result,
)
from grayzone.rules._costs import Costs
from grayzone.rules._guarantee import refuses_clusters
from grayzone.stats._of_cells import Cost


def described(
    roles: Roles,
    choices: Sequence[Choice],
    *,
    low: Sequence[str] = (),
    is_baseline_low: bool = False,
    prevalences: Sequence[float] = (),
    prices: Costs | None = None,
    require: Sequence[str] = (),
    require_overall: Sequence[str] = (),
    **fields: Any,
) -> Study:
    """Whatever is wrong with the options alone is an error here. `fields` are those of `Study`."""
    if roles.then is not None and roles.then not in (name for _, name in choices):
        roles = replace(roles, then_calls=roles.then_calls or PLAIN_CALLS)
    markers = markers_of(roles, choices, low, is_baseline_low)
    tests = index_tests(markers, choices, [as_share("prevalence", p) for p in prevalences], prices)
    if roles.then is not None:
        tests += pathways(tests, roles.then)
    study = Study(roles=roles, tests=tests, **fields)
    study = replace(
        study,
        method=study.settings().method,
        num_bins=as_bin_count("num_bins", study.num_bins),
        bin_strategy=as_choice("bin_strategy", study.bin_strategy, STRATEGIES),
    )
    ranges = goal_ranges(study)
    goals = [Goal.parse(text, ranges) for text in require]
    goals += [replace(Goal.parse(text, ranges), is_overall=True) for text in require_overall]
    study = replace(study, goals=goals)
    _check_scores(study)
    _check_design(study)
    for goal in goals:
        require_judgeable(goal, study)
    return study


def _check_scores(study: Study) -> None:
    roles = study.roles
    for name in [*roles.risks, *study.names.units]:
        require_result(name, roles)
    for marker in (each for each in study.markers if each.name in roles.risks):
        if marker.calls:
            raise OptionError("a test's calls are not probabilities; remove {risk}")
        if marker.low_is_positive and marker.role != "baseline":
            raise ValueError(
                f"{marker.name} is a probability of disease, so low values cannot mean positive; "
                "give it one role or the other"
            )
    for name, each in study.statistics.items():
        if not any(name in study.added_to(test) for test in study.tests):
            lacking = "a band" if each.uses_band and not roles.calls else "scores, and not calls"
            raise ValueError(f"the statistic {name} needs {lacking}; leave it out")
    if study.compare_scores and not study.compared_markers:
        raise OptionError("{compare_scores} needs two scores; add one")


def _check_design(study: Study) -> None:
    roles = study.roles
    for option in ("cluster", "strata"):
        if study.is_textbook and getattr(roles, option) is not None:
            raise OptionError(
                f"{{method}} {{name}} is for independent rows; remove it or {{{option}}}",
                name=study.method,
            )
    if roles.cluster is not None and any(t.rule and refuses_clusters(t.rule) for t in study.tests):
        raise OptionError("a rule holds only for independent rows; remove it or {cluster}")
    if roles.stake is not None:
        if not any(type(s) is Cost for test in study.tests for s in study.added_to(test).values()):
            raise OptionError("{stake} prices errors, and there is no cost; add {costs}")
        if roles.then is not None or roles.invalid:
            raise OptionError(
                "{stake} prices one test's errors; remove it, or {then} and {invalid}"
            )
    if roles.unverified and (study.has_rule or study.tests[0].source is None):
        raise OptionError(
            "{unverified} weights the rows by the zones that decided which were verified; give "
            "the first score those thresholds, and no rule"
        )

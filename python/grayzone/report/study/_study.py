"""The one description of a study, which the command and `make_report` both fill in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from grayzone._band import Band, BandRecord
from grayzone._inputs.classes import as_bin_count
from grayzone._inputs.scalars import as_choice, as_share
from grayzone._messages import OptionError
from grayzone.calibration._bins import STRATEGIES
from grayzone.inference.resample._engine import CLASSICAL_METHODS, TEXTBOOK_METHODS, Settings
from grayzone.report.study._goals import DIFFERENCE, Goal
from grayzone.report.study._names import Names
from grayzone.report.study._roles import PLAIN_CALLS, Roles
from grayzone.report.study._tests import (
    Choice,
    IndexTest,
    Marker,
    index_tests,
    markers_of,
    pathways,
    require_result,
)
from grayzone.rules._costs import Costs
from grayzone.stats._ratios import ratios_at
from grayzone.stats._statistic import Statistic, follows_from_cells

METHODS = "auto", *CLASSICAL_METHODS, *TEXTBOOK_METHODS


@dataclass(frozen=True, kw_only=True)
class Study:
    roles: Roles
    tests: Sequence[IndexTest]
    """Those of one marker stand together, and any pathways come last."""
    names: Names = field(default_factory=Names)
    statistics: Mapping[str, Statistic] = field(default_factory=dict)
    """Those to give beside the usual ones."""
    goals: Sequence[Goal] = ()
    compare_scores: bool = False
    compare_cohorts: bool = False
    method: str = "auto"
    confidence_level: float = 0.95
    num_bootstrap: int = 2000
    seed: int = 0
    num_bins: int = 15
    bin_strategy: str = "quantile"
    has_figures: bool = True
    """If False, the curves that only figures show are not worked out."""
    roc_bands: bool = False
    saved_as: Mapping[Band, BandRecord] = field(default_factory=dict)
    """For a band from a file, what that said of it."""
    command: str | None = None

    @property
    def markers(self) -> list[Marker]:
        return list(dict.fromkeys(test.marker for test in self.tests))

    @property
    def compared_markers(self) -> list[Marker]:
        """Those whose paired differences are asked for."""
        markers = [each for each in self.markers if each.role != "second"]
        is_asked = self.compare_scores or self.roles.compare is not None
        is_asked |= any(goal.is_on_difference for goal in self.goals)
        return markers if is_asked and markers[1:] else []

    @property
    def has_rule(self) -> bool:
        return any(test.rule for test in self.tests)

    @property
    def is_textbook(self) -> bool:
        return self.method in TEXTBOOK_METHODS

    def settings(self, executor: Any = None, progress: bool = False) -> Settings:
        options = self.num_bootstrap, self.method, self.confidence_level, self.seed
        keeps = self.method in CLASSICAL_METHODS
        return Settings(
            *options, executor, progress, methods=METHODS[1:], keeps_distributions=keeps
        )

    def added_to(self, test: IndexTest) -> dict[str, Statistic]:
        """The statistics that this test has beside the usual ones."""
        added = {**test.costs, **self.statistics}
        if test.source is None:
            return {name: each for name, each in added.items() if not each.uses_band}
        if test.then or test.marker.calls:
            return {name: each for name, each in added.items() if follows_from_cells(each)}
        return added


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
        roles = replace(roles, then_calls=roles.then_calls or roles.calls or PLAIN_CALLS)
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
    ranges = _ranges(study)
    goals = [Goal.parse(text, ranges) for text in require]
    goals += [replace(Goal.parse(text, ranges), is_overall=True) for text in require_overall]
    study = replace(study, goals=goals)
    _check_scores(study)
    _check_design(study)
    return study


def _ranges(study: Study) -> dict[str, tuple[float, float]]:
    """The statistics that a goal can be on, each with its range."""

    def of(test: IndexTest, prevalence: float | None) -> dict[str, tuple[float, float]]:
        ratios = (
            ratios_at(prevalence) if test.source else {"prevalence": ratios_at(None)["prevalence"]}
        )
        ranges = {name: (0.0, math.inf if r.divided_by else 1.0) for name, r in ratios.items()}
        ranges |= {} if test.marker.calls or test.then else {"auroc": (0, 1)}
        return ranges | {name: each.bounds for name, each in study.added_to(test).items()}

    ranges: dict[str, tuple[float, float]] = {}
    for test in (each for each in study.tests if each.marker.role == "score"):
        ranges |= of(test, next(iter(test.prevalences), None))
    ranges |= {"referred": (0, 1)} if study.roles.then is not None else {}
    ranges |= {"invalid_rate": (0, 1)} if study.roles.invalid else {}
    alone = [each for each in study.tests if each.marker.role != "second" and not each.then]
    for first, second in ((a, b) for a in alone for b in alone if a.marker != b.marker):
        both = of(first, None).keys() & of(second, None).keys() - {"prevalence"}
        if not (first.source and first.title == second.title):
            both &= {"auroc"}
        ranges |= {
            name + DIFFERENCE: (-ranges[name][1], ranges[name][1])
            for name in sorted(both)
            if name in ranges
        }
    return ranges


def _check_scores(study: Study) -> None:
    roles = study.roles
    for name in [*roles.risks, *study.names.units]:
        require_result(name, roles)
    for marker in (each for each in study.markers if each.name in roles.risks):
        if marker.calls:
            raise OptionError("a test's calls are no probabilities; remove {risk}")
        if marker.low_is_positive and marker.role != "baseline":
            raise ValueError(
                f"{marker.name} is a probability of disease, so low values cannot mean positive"
            )
    for name, each in study.statistics.items():
        if not any(name in study.added_to(test) for test in study.tests):
            lacking = "a band" if each.uses_band and not roles.calls else "scores, and not calls"
            raise ValueError(f"the statistic {name} needs {lacking}; leave it out")
    if study.compare_scores and not study.compared_markers:
        raise OptionError("{compare_scores} needs two scores; add one")


def _check_design(study: Study) -> None:
    roles = study.roles
    if study.is_textbook and roles.cluster is not None:
        raise OptionError(
            "{method} {name} is for independent rows; remove it or {cluster}", name=study.method
        )
    if roles.cluster is not None and any(
        t.rule and t.rule.needs_independent_rows for t in study.tests
    ):
        raise OptionError("{confidence} holds only for independent rows; remove it or {cluster}")
    if roles.unverified and (study.has_rule or study.tests[0].source is None):
        raise OptionError(
            "{unverified} weights the rows by the zones that decided which were verified; give "
            "the first score those thresholds, and no rule"
        )
    for goal in (each for each in study.goals if each.is_on_difference):
        if roles.by and not goal.is_overall:
            raise OptionError(
                "scores are compared on a whole cohort, and not in its groups; give {goal!r} as "
                "{require_overall}",
                goal=str(goal),
            )

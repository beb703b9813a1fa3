"""Which goals a study can judge. One that would pass over a test is refused, as that would pass."""

import math

from grayzone._messages import OptionError
from grayzone.report.study._goals import OF_DIFFERENCE, Goal
from grayzone.report.study._study import Study
from grayzone.report.study._tests import IndexTest
from grayzone.stats._at_prevalence import follows_prevalence
from grayzone.stats._ratios import RATIOS, ratios_at

Ranges = dict[str, tuple[float, float]]


def goal_ranges(study: Study) -> Ranges:
    """The statistics that some score has, and their differences, each with its range."""
    ranges = {k: v for test in _judged(study) for k, v in _ranges_of(test, study).items()}
    if sum(marker.role != "second" for marker in study.markers) < 2:
        return ranges
    alone = ("prevalence", "referred", "invalid_rate")
    paired = {k: v for k, v in ranges.items() if k not in alone and not k.endswith("_prevalence")}
    return ranges | {name + OF_DIFFERENCE: (-most, most) for name, (_, most) in paired.items()}


def is_restated(name: str, test: IndexTest, study: Study) -> bool:
    """Whether a goal on this statistic is judged at each stated prevalence."""
    added = study.added_to(test).get(name)
    follows = name in ("ppv", "npv") or name.endswith("_at_prevalence")
    return bool(test.prevalences) and (follows or (added is not None and follows_prevalence(added)))


def require_judgeable(goal: Goal, study: Study) -> None:
    name = goal.statistic.removesuffix(OF_DIFFERENCE)
    for test in _judged(study):
        if name not in _ranges_of(test, study):
            raise ValueError(
                f"{_called(test)} has no {name}, so the goal {str(goal)!r} cannot hold for every "
                "score and rule; report that one apart, or give it a band"
            )
    if goal.is_on_difference:
        _require_pairs(goal, name, study)


def _judged(study: Study) -> list[IndexTest]:
    """A pathway is judged in place of its first test, so it is not among these."""
    scores = (test for test in study.tests if test.marker.role == "score")
    return [test for test in scores if not test.then and test.marker.name != study.roles.then]


def _ranges_of(test: IndexTest, study: Study) -> Ranges:
    ratios = ratios_at(next(iter(test.prevalences), None))
    ratios = ratios if test.source else {"prevalence": RATIOS["prevalence"]}
    ranges = {name: (0.0, math.inf if each.divided_by else 1.0) for name, each in ratios.items()}
    shares = {
        "auroc": not test.marker.calls,
        "referred": test.source is not None and study.roles.then is not None,
        "invalid_rate": bool(study.roles.invalid),
    }
    ranges |= {name: (0, 1) for name, has_it in shares.items() if has_it}
    return ranges | {name: each.bounds for name, each in study.added_to(test).items()}


def _require_pairs(goal: Goal, name: str, study: Study) -> None:
    roles, tests = study.roles, _judged(study)
    if roles.by and not goal.is_overall:
        reason = "scores are compared on a whole cohort, and not in its groups"
        raise OptionError(reason + "; give {goal!r} as {require_overall}", goal=str(goal))
    if name == "auroc":
        return
    if roles.then is not None:
        reason = "a pathway is not compared with other scores; leave out {then}"
    elif any(is_restated(name, test, study) for test in tests):
        reason = "scores are compared at the sample's prevalence only; leave out {prevalence}"
    else:
        first = [test for test in tests if roles.compare or test.marker.name == roles.scores[0]]
        others = [m for m in study.markers if m not in {test.marker for test in first}]
        titles = {(test.marker, test.title) for test in study.tests if test.source}
        if all((other, test.title) in titles for test in first for other in others):
            return
        reason = "the scores do not all have the same rules; give each the rule, or its cut-offs"
    raise OptionError("the goal {goal!r} cannot be judged, as " + reason, goal=str(goal))


def _called(test: IndexTest) -> str:
    return test.marker.name + (f" with {test.title}" if test.source else "")

"""Whether each goal is met, whatever the labels of the rows that have none."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from grayzone._messages import OptionError
from grayzone._types import Array
from grayzone.inference._results import Estimate, Evaluation
from grayzone.report._results import UNLABELLED, Family, Result, Verdict
from grayzone.report.analyse._evaluating import Evaluator
from grayzone.report.analyse._measured import Measured
from grayzone.report.load._cases import Unlabelled
from grayzone.report.study._goal_checks import is_restated
from grayzone.report.study._goals import OF_DIFFERENCE, Goal
from grayzone.stats._statistic import Statistic, follows_from_cells
from grayzone.table._contents import Contents

Evaluations = Mapping[float | None, Evaluation]


def verdicts_of(
    evaluator: Evaluator, evaluated: Sequence[Measured], families: Sequence[Family]
) -> Iterator[Verdict]:
    """Where there is a second step, a test alone is judged only on what its pathway lacks."""
    goals, results = evaluator.study.goals, [each.result for each in evaluated]
    for measured in (each for each in evaluated if each.result.test.marker.role == "score"):
        result = measured.result
        later = [each for each in results if _is_pathway_of(each, result)]
        own = [
            goal
            for goal in goals
            if goal.statistic in result.stated
            and not any(goal.statistic in p.stated for p in later)
        ]
        yield from _on_result(evaluator, own, measured) if own else ()
    for goal in (each for each in goals if each.is_on_difference):
        yield from _on_differences(evaluator, goal, families)


def _is_pathway_of(pathway: Result, result: Result) -> bool:
    """Whether `result` is either step of it."""
    test, other = pathway.test, result.test
    is_first = (test.marker, test.title) == (other.marker, other.title) and not other.then
    return test.then is not None and (is_first or test.then is other)


def _on_result(evaluator: Evaluator, goals: Sequence[Goal], whole: Measured) -> Iterator[Verdict]:
    """A subgroup with no rows left has no result, and so meets nothing."""
    result, sets = whole.result, dict[tuple[str, str] | None, Measured | None]({None: whole})
    if not all(goal.is_overall for goal in goals):
        for column, names in result.cohort.groups.items():
            sets |= {(column, name): whole.subgroups[column].get(name) for name in names}
    worst = {group: _with_any_labels(evaluator, each) for group, each in sets.items() if each}
    for goal in goals:
        name, prevalences = goal.statistic, list[float | None]([None])
        if is_restated(name, result.test, evaluator.study):
            prevalences = list(result.test.prevalences)
        if any(worst.values()):
            _require_known_worst(goal, evaluator.study.added_to(result.test).get(name))
        for at, group in product(prevalences, [None] if goal.is_overall else sets):
            if (each := sets[group]) is None:
                yield Verdict(goal, result, math.nan, group, at)
                continue
            limit = _limit(
                goal, each.result.at[at][name], [other[at][name] for other in worst[group]]
            )
            needs_labels = worst[group] and name != "invalid_rate"
            unlabelled = int(each.result.zones.rows[UNLABELLED].sum()) if needs_labels else 0
            yield Verdict(goal, result, limit, group, at, unlabelled=unlabelled)


def _require_known_worst(goal: Goal, added: Statistic | None) -> None:
    is_of_ranks = added is not None and not follows_from_cells(added)
    if is_of_ranks or goal.is_on_difference or (goal.statistic == "auroc" and not goal.is_floor):
        raise OptionError(
            "the goal {goal!r} cannot be judged while rows have no label; fill those in, or add "
            "{unverified}",
            goal=str(goal),
        )


def _limit(goal: Goal, own: Estimate, others: Sequence[Estimate]) -> float:
    """The `others` hold the band fixed, so they get the correction for tuning that `own` has."""
    optimism = 0.0 if own.apparent is None else own.apparent - own.estimate
    side = "low" if goal.is_floor else "high"
    limits = [getattr(own, side), *(getattr(each, side) - optimism for each in others)]
    return float(np.min(limits) if goal.is_floor else np.max(limits))


def _with_any_labels(evaluator: Evaluator, measured: Measured) -> list[Evaluations]:
    """The results under those labels of the unlabelled rows that can be the worst for a goal.

    A statistic of the 2x3 table is at its worst when the rows of each zone all have one label.
    """
    test, cases, band = measured.result.test, measured.cases, measured.band
    if evaluator.study.roles.unverified or not measured.result.zones.rows[UNLABELLED].any():
        return []
    rows = cases.unlabelled(test, band)
    zones, zone_of_rows = np.unique(rows.zones, return_inverse=True)
    choices = product([False, True], repeat=len(zones))
    labellings = [np.array(each)[zone_of_rows] for each in choices]
    labellings.append(_worst_for_ranking(cases.table(test.marker), rows))
    return [
        evaluator.evaluations(test, cases.labelled_as(test.marker, y), band) for y in labellings
    ]


@np.errstate(all="ignore")
def _worst_for_ranking(table: Contents, rows: Unlabelled) -> Array:
    """The AUROC is least when the unlabelled rows below some score are positive, and no others."""
    is_valid = ~np.isnan(rows.scores)
    scores, places = np.unique(rows.scores[is_valid], return_inverse=True)
    weights = np.bincount(places, rows.weights[is_valid], len(scores)) / table.unit
    sides = (table.sums[0][table.scores.searchsorted(scores, side)] for side in ("left", "right"))
    below = np.mean(list(sides), axis=0)
    negatives, positives = table.totals
    wins = table.weights[:, 1] @ (table.sums[0, :-1, 0] + table.sums[0, 1:, 0]) / 2
    as_negatives = weights * (positives - below[:, 1])
    gains = np.r_[0, np.cumsum(weights * below[:, 0] - as_negatives)]
    turned = np.r_[0, np.cumsum(weights)]
    pairs = (positives + turned) * (negatives + turned[-1] - turned)
    areas = np.nan_to_num((wins + as_negatives.sum() + gains) / pairs, nan=1)
    return rows.scores < np.r_[scores, np.inf][areas.argmin()]


def _on_differences(evaluator: Evaluator, goal: Goal, families: Sequence[Family]) -> list[Verdict]:
    roles, name = evaluator.study.roles, goal.statistic.removesuffix(OF_DIFFERENCE)
    subtracted, verdicts = roles.compare, dict[tuple[object, ...], Verdict]()
    for family in (each for each in families if each.among == "markers"):
        for contrast in family.contrasts:
            first, second = contrast.names
            is_meant = first == roles.scores[0] if subtracted is None else second == subtracted
            if not is_meant or (each := contrast.shown(name)) is None:
                continue
            result = next(r for r in family.results if r.test.marker.name == first)
            if result.cohort.unlabelled and not roles.unverified:
                _require_known_worst(goal, None)
            limit = each.low if goal.is_floor else each.high
            rule = None if name == "auroc" else result.test  # the AUROC is the same under each
            key = contrast.names, result.cohort, rule
            verdicts.setdefault(key, Verdict(goal, result, limit, minus=second))
    tuned = any(r.is_tuned for each in families if each.among == "markers" for r in each.results)
    if roles.invalid and tuned and name.endswith("_itd"):
        raise OptionError(
            "the goal {goal!r} cannot be judged, as invalid results are compared only under bands "
            "that were not tuned on the same rows; give {cutoffs}, {test} or {split}",
            goal=str(goal),
        )
    return list(verdicts.values())

"""What a report says of its goals."""

import math
from collections.abc import Iterator

from grayzone._text import figure, hundredths, percent
from grayzone.report._document import Alert, Block, Table
from grayzone.report._results import Verdict
from grayzone.report.study._goals import OF_DIFFERENCE
from grayzone.report.write._wording import TITLES, Wording
from grayzone.stats._ratios import SHARES

_MOST_MISSES_NAMED = 3


def misses(wording: Wording) -> Iterator[str]:
    for each in (verdict for verdict in wording.results.verdicts if not verdict.is_met):
        where = f" for {rows}" if (rows := _whose(wording, each)) else ""
        side = "lower" if each.goal.is_floor else "upper"
        against = f" with the {each.unlabelled:,} unlabelled cases against it" * bool(
            each.unlabelled
        )
        limit = _limit_text(wording, each)
        yield f"Missed: {_goal_text(wording, each)}{where}, as its {side} limit is {limit}{against}"


def summary_of_goals(wording: Wording) -> Iterator[str]:
    missed, verdicts = list(misses(wording)), wording.results.verdicts
    if verdicts and not missed:
        yield "Every goal was met."
    elif missed:
        more = len(missed) - _MOST_MISSES_NAMED
        others = f" The table of goals has {more} more." * (more > 0)
        yield Alert(" ".join(f"{each}." for each in missed[:_MOST_MISSES_NAMED]) + others)


def table_of_goals(wording: Wording) -> Iterator[Block]:
    if not (verdicts := wording.results.verdicts):
        return
    rows = [["Goal", "Cases", "Limit", "Result"]]
    for each in verdicts:
        where, outcome = _whose(wording, each) or "all", "met" if each.is_met else "MISSED"
        rows.append([_goal_text(wording, each), where, _limit_text(wording, each), outcome])
    caption = (
        f"Whether each goal is met. Each is judged by a limit of the {wording.level} interval, "
        f"which is a one-sided test at {percent((1 - wording.study.confidence_level) / 2)}."
    )
    if any(each.unlabelled for each in verdicts):
        caption += " The cases with no reference result are counted against each goal."
    yield Table("requirements", caption, rows)


def _is_in_percent(wording: Wording, verdict: Verdict) -> bool:
    return wording.in_percent and verdict.goal.statistic.removesuffix(OF_DIFFERENCE) in SHARES


def _goal_text(wording: Wording, verdict: Verdict) -> str:
    """As it was typed, or for a paper in words."""
    goal, name = verdict.goal, verdict.goal.statistic.removesuffix(OF_DIFFERENCE)
    if not wording.in_percent:
        return str(goal)
    title = TITLES.get(name) or verdict.result.stated[name].label
    bound = percent(goal.bound) if _is_in_percent(wording, verdict) else f"{goal.bound:.15g}"
    return f"{title}{', difference' * goal.is_on_difference} {goal.sign} {bound}"


def _limit_text(wording: Wording, verdict: Verdict) -> str:
    """With enough digits to show which side of the goal it is on."""
    limit, bound = verdict.limit, verdict.goal.bound
    texts = (figure(limit, digits) for digits in (None, *range(4, 18)))
    if not math.isfinite(limit):
        return next(texts)
    side = (limit > bound, limit < bound)
    text = next(each for each in texts if (float(each) > bound, float(each) < bound) == side)
    return f"{hundredths(text)}%" if _is_in_percent(wording, verdict) else text


def _whose(wording: Wording, verdict: Verdict) -> str:
    """The cases that a verdict is about, or "" if there is only one answer to that."""
    is_one_result = len({each.result for each in wording.results.verdicts}) == 1
    place = "" if is_one_result and not verdict.minus else wording.place(verdict.result)
    place += f" minus {wording.names.of(verdict.minus)}" if verdict.minus else ""
    group = f"{wording.names.of(verdict.group[0])} = {verdict.group[1]}" if verdict.group else ""
    at = f"{percent(verdict.prevalence)} prevalence" if verdict.prevalence else ""
    return ", ".join(filter(None, [place, group, at]))

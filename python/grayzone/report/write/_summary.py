"""What a report leads with: a summary in plain words, or on a terminal the figures to quote."""

import math
from collections.abc import Iterator

from grayzone._text import listed, percent
from grayzone.inference._results import Evaluation
from grayzone.report._document import Alert
from grayzone.report._results import INDETERMINATE, INVALID, Participants, Result
from grayzone.report.write._goals import summary_of_goals
from grayzone.report.write._wording import Wording, applies

_SIGNS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}


def summary(wording: Wording) -> Iterator[str]:
    results, first = wording.results, wording.results.first
    for cohort in results.evaluated_cohorts:
        yield _on_cases(wording, cohort)
        for each in results.leading(cohort):
            yield " ".join(_on_result(wording, each, is_brief=cohort is not first.cohort))
    text = (
        f"In brackets are {wording.level} confidence intervals: the range of true values that "
        "these data agree with."
    )
    if first.is_tuned:
        text += f" The thresholds were chosen on these same cases. {on_tuning(first.stated)}"
    if wording.has_further_rules:
        text += " Other ways to set the thresholds are under Results."
    yield text
    yield from _on_missed_targets(wording)
    yield from summary_of_goals(wording)


def on_tuning(result: Evaluation) -> str:
    """What was done about a band's being tuned on the rows of its result."""
    if result["sn"].apparent is not None:
        return (
            "That overstates their accuracy, so the estimates are corrected for optimism, and "
            "differ from the apparent counts."
        )
    return "That overstates their accuracy, and the estimates are not corrected for it."


def _on_cases(wording: Wording, cohort: Participants) -> str:
    names, is_held_out = wording.names, wording.results.is_held_out
    text = f"The cohort {cohort.name} has" if is_held_out else "We analysed"
    text += f" {cohort.labelled:,} cases: {cohort.positives:,} {names.having(1)}"
    text += (
        "" if names.classes or wording.condition in names.having(1) else f" ({wording.condition})"
    )
    text += f" and {cohort.negatives:,} {names.having(0)}."
    if (column := wording.study.roles.cluster) is not None and cohort.clusters:
        about = "about " * cohort.are_clusters_estimated
        text += f" They come from {about}{cohort.clusters:,} clusters ({names.of(column)})."
    if is_held_out and wording.results.first.test.rule:
        text += " They played no part in choosing the thresholds."
    if cohort.unlabelled:
        fate = "are allowed for by weights" if wording.study.roles.unverified else "are left out"
        text += f" A further {cohort.unlabelled:,} have no reference result, and {fate}."
    if wording.study.roles.weight is not None:
        text += " The cases are weighted, so the counts beside the figures are sums of weights."
    return text


def _on_result(wording: Wording, result: Result, *, is_brief: bool) -> Iterator[str]:
    test, subject = result.test, wording.marker(result.test)

    def of(name: str, at: float | None = None, *, with_counts: bool = False) -> str:
        each = result.at[at][name]
        if math.isnan(each.estimate):
            return "undefined"
        text, counts = wording.limited(name, each), wording.counts(each) * with_counts
        return f"{text[:-1]}; {counts})" if counts else text

    if not result.has_calls:
        yield f"The area under the ROC curve (AUROC) of {subject} was {of('auroc')}."
        return
    if test.then:
        yield f"{wording.decision_rule(result)} That referred {of('referred', with_counts=True)}."
    elif not (is_brief or test.marker.calls):
        yield _on_thresholds(wording, result)
    is_always_answered = not result.zones.rows[:, [INDETERMINATE, INVALID]].any()
    among = "" if is_always_answered else ", among the cases that got an answer"
    yield (
        f"The sensitivity of {'the whole pathway' if test.then else subject} was "
        f"{of('sn', with_counts=True)} and its specificity {of('sp', with_counts=True)}{among}."
    )
    lacking = {"indet_frac": "indeterminate (no answer)", "invalid_rate": "invalid"}
    shares = [
        f"{words} in {of(name, with_counts=True)}"
        for name, words in lacking.items()
        if applies(result, name)
    ]
    if shares:
        yield f"The result was {listed(shares)}."
    if is_brief:
        return
    if not is_always_answered:
        yield (
            f"With those counted as wrong, sensitivity was {of('sn_itd')} and specificity "
            f"{of('sp_itd')}."
        )
    yield f"A positive result was right in {of('ppv')}, and a negative one in {of('npv')}."
    for at in test.prevalences[:1]:
        share = f"{percent(at)} of cases had {wording.names.illness}"
        yield f"If {share}, those two would be {of('ppv', at)} and {of('npv', at)}."


def _on_thresholds(wording: Wording, result: Result) -> str:
    name = wording.marker(result.test)
    negative, positive = map(_in_words, wording.conditions(result.test))
    first = f"negative if {name} {negative}" if negative else "never negative"
    second = (
        f"positive if {'it' if negative else name} {positive}" if positive else "never positive"
    )
    return f"The result is {first}, and {second}."


def _in_words(condition: str) -> str:
    sign, _, rest = condition.partition(" ")
    return f"is {_SIGNS[sign]} {rest}" if sign in _SIGNS else condition


def _on_missed_targets(wording: Wording) -> Iterator[str]:
    results = wording.results.evaluated
    if missed := [(r, name, each) for r in results for name, each in r.missed_targets.items()]:
        clear = sum(not x.low <= r.test.traits.goals[name] <= x.high for r, name, x in missed)
        where = listed(dict.fromkeys(result.cohort.name for result, _, _ in missed))
        some = "1 target was" if len(missed) == 1 else f"{len(missed)} targets were"
        yield Alert(
            f"The thresholds were chosen to meet targets. In {where}, {some} missed, "
            f"{clear or 'none'} by more than chance would explain. They are named under Results."
        )


def to_quote(wording: Wording, result: Result) -> str:
    stated, traits = result.stated, result.test.traits

    def of(name: str) -> str:
        return wording.limited(name, stated[name])

    if not result.has_calls:
        return f"To quote: AUROC {of('auroc')}. In brackets is its {wording.level} interval."
    text = f"To quote: sensitivity {of('sn')} and specificity {of('sp')}"
    if not traits.has_one_threshold:
        text += f" among determinate cases, with a share of {of('indet_frac')} indeterminate"
    text += "."
    if "invalid_rate" in stated:
        text += (
            f" A share of {of('invalid_rate')} is invalid. By intention to diagnose, sensitivity "
            f"is {of('sn_itd')} and specificity {of('sp_itd')}."
        )
    if {"sn_rule_out", "sp_rule_in"}.intersection(traits.promised) and not traits.has_one_threshold:
        text += (
            f" Rule-out sensitivity is {of('sn_rule_out')}, and rule-in specificity "
            f"{of('sp_rule_in')}."
        )
    prevalence = next(iter(result.test.prevalences), None)
    if prevalence or {"npv", "ppv"}.intersection(traits.promised):
        where = f"At {percent(prevalence)} prevalence, " if prevalence else ""
        text += f" {where}NPV is {of('npv')}, and PPV {of('ppv')}."
    if prevalence and not traits.has_one_threshold:
        text += f" There, a share of {of('indet_frac_at_prevalence')} is indeterminate."
    for name in result.test.costs:
        text += f" {stated[name].label} is {of(name)}."
    text += f" In brackets are {wording.level} confidence intervals."
    if stated.rule:
        text += f" The thresholds were tuned on the same rows. {on_tuning(stated)}"
    return text

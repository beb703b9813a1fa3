"""Sentences for a reader who is no statistician: the summary, and what each term means."""

import math
from collections.abc import Iterator

from grayzone._text import listed, percent
from grayzone.report._analysis import Entry
from grayzone.report._blocks import Alert
from grayzone.report._remarks import on_tuning, quoted
from grayzone.report._study import Roster
from grayzone.report._voice import Voice

_SIGNS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}
_TERMS = {
    "accuracy": "Accuracy is the share of the answers that are right.",
    "ppv": (
        "PPV, the positive predictive value, is the share of the positive results that are right."
    ),
    "npv": "NPV, the negative predictive value, is the same for the negative results.",
    "sn": "Sensitivity is the share of the answered cases {ill} that are called positive.",
    "sp": "Specificity is the share of the answered cases {well} that are called negative.",
    "indet_frac": "Indeterminate is the share of all the cases that get no answer.",
    "rule-out": (
        "Rule-out sensitivity is the share of all the cases {ill} that are not called negative, "
        "and rule-in specificity the share of all those {well} that are not called positive."
    ),
    "auroc": (
        "The AUROC, or area under the ROC curve, is the chance that the marker ranks a case {ill} "
        "as more suspect than one {well}: 0.5 is guessing, and 1 is perfect."
    ),
    "weights": "Rows are weighted, so counts are sums of weights.",
    "derivation": (
        "The thresholds were chosen on the derivation cohort. A validation cohort played no part "
        "in that, so its figures are the ones to quote."
    ),
    "p": (
        "A P value is the chance of a difference at least this large if there were truly none. "
        "Many comparisons make a small one likely by luck, which an adjusted P value allows for."
    ),
    "prevalence": (
        "Prevalence is the share of cases {ill}. Where it is lower, more of the positive results "
        "are wrong, and fewer of the negative ones."
    ),
    "band": (
        "The band is the pair of thresholds, and a zone is the range of values that gives one "
        "result. A determinate case is one that got an answer. To tune a band is to choose it from "
        "data."
    ),
    "lr": (
        "A likelihood ratio says how many times more often a result occurs in cases {ill} than in "
        "those {well}. Intention to diagnose counts every indeterminate result as wrong."
    ),
    "resample": (
        "A resample is a random redrawing of the cases, which shows how a figure would vary."
    ),
    "calibration": (
        "A risk is calibrated if it comes true as often as it says. The expected calibration error "
        "(ECE) is the average gap between the two, and the Brier score is the average squared "
        "error of the risks; lower is better for both. A slope under 1 means that the risks are "
        "too extreme, and a calibration in the large under 0 that they are too high."
    ),
    "benefit": (
        "Net benefit is the share of cases rightly treated, less those wrongly treated weighed by "
        "the odds of the risk from which one would treat."
    ),
    "budget": "A budget is the largest share of the cases that may be left without an answer.",
}


class Glossary:
    """Defines each term the first time that it is asked for, and then never again."""

    def __init__(self, voice: Voice) -> None:
        self._words = {"well": voice.names.having(0), "ill": voice.names.having(1)}
        self._left = dict(_TERMS)

    def __call__(self, *terms: str) -> str:
        new = (self._left.pop(term) for term in terms if term in self._left)
        return " ".join(text.format_map(self._words) for text in new)


def summary(voice: Voice) -> Iterator[str]:
    analysis, first = voice.analysis, voice.analysis.first
    for roster in voice.study.evaluated:
        yield _on_cases(voice, roster)
        entries = [each for each in analysis.leading(roster) if each.band]
        yield from (_on_entry(voice, each, is_brief=roster is not first.roster) for each in entries)
    text = (
        f"In brackets are {voice.level} confidence intervals: the range of true values that these "
        "data agree with."
    )
    if first.is_tuned:
        text += f" The thresholds were chosen on these same cases. {on_tuning(first.result)}"
    if any(voice.plan.number_of(arm) for arm in voice.plan.arms):
        text += " Other ways to set the thresholds are under Results."
    yield text
    missed = [(e, k, each) for e in analysis.evaluated for k, each in e.missed_targets.items()]
    if missed:
        clear = sum(not x.low <= e.arm.traits.goals[k] <= x.high for e, k, x in missed)
        where = listed(dict.fromkeys(entry.roster.name for entry, _, _ in missed))
        some = "1 target was" if len(missed) == 1 else f"{len(missed)} targets were"
        yield Alert(
            f"The thresholds were chosen to meet targets. In {where}, {some} missed, "
            f"{clear or 'none'} by more than chance would explain. They are named under Results."
        )


def _on_cases(voice: Voice, roster: Roster) -> str:
    names, (well, ill) = voice.names, roster.cases.sizes
    text = f"The cohort {roster.name} has" if voice.study.is_held_out else "This report tests"
    text += f" {well + ill:,} cases: {ill:,} {names.having(1)}"
    text += "" if names.classes or names.condition in names.having(1) else f" ({names.condition})"
    text += f" and {well:,} {names.having(0)}."
    if voice.study.is_held_out and voice.analysis.first.arm.rule:
        text += " They played no part in choosing the thresholds."
    return text


def _on_entry(voice: Voice, entry: Entry, *, is_brief: bool) -> str:
    def of(name: str, at: float | None = None) -> str:
        """Empty where the figure is undefined."""
        return "" if math.isnan(entry.at[at][name].estimate) else quoted(voice, entry.at[at], name)

    parts = [] if is_brief or voice.plan.calls else [_on_thresholds(voice, entry)]
    subject = voice.marker(entry)
    if not entry.has_one_threshold:
        meaning = "Otherwise it is indeterminate: the test gives no answer. That happened"
        lead = meaning if parts else f"With {subject}, the result was indeterminate (no answer)"
        parts.append(f"{lead} in {of('indet_frac')} of the cases.")
    if right := of("accuracy"):
        when = "When it did answer, it"
        if entry.has_one_threshold:
            when = "It" if parts else f"With {subject}, the result"
        parts.append(f"{when} was right in {right}.")
    if is_brief:
        return " ".join(parts)
    for name, call in (("ppv", "positive"), ("npv", "negative")):
        parts += [f"A {call} result was right in {of(name)}."] * bool(of(name))
    for at in entry.arm.prevalences[:1]:
        if (ppv := of("ppv", at)) and (npv := of("npv", at)):
            share = f"{percent(at)} of cases had {voice.names.illness}"
            parts.append(f"If {share}, those two would be {ppv} and {npv}.")
    return " ".join(parts)


def _on_thresholds(voice: Voice, entry: Entry) -> str:
    name, (negative, positive) = voice.marker(entry), map(_in_words, voice.conditions(entry))
    first = f"negative if {name} {negative}" if negative else "never negative"
    second = (
        f"positive if {'it' if negative else name} {positive}" if positive else "never positive"
    )
    return f"The result is {first}, and {second}."


def _in_words(condition: str) -> str:
    sign, _, rest = condition.partition(" ")
    return f"is {_SIGNS[sign]} {rest}" if sign in _SIGNS else condition

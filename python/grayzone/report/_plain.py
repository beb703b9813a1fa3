"""Sentences for a reader who is no statistician: the summary, and what each term means."""

import math
from collections.abc import Iterator

from grayzone._text import percent
from grayzone.report._analysis import Entry
from grayzone.report._remarks import quoted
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
        "Rule-out sensitivity is the share of all the cases {ill} that are not called "
        "negative, and "
        "rule-in specificity the share of all those {well} that are not called positive."
    ),
    "auroc": (
        "The AUROC, or area under the ROC curve, is the chance that the marker ranks a case {ill} "
        "as more suspect than one {well}: 0.5 is guessing, and 1 is perfect."
    ),
    "weights": "Rows are weighted, so counts are sums of weights.",
    "derivation": (
        "The thresholds were chosen on the derivation cohort. A validation cohort "
        "played no part in "
        "that, so its figures are the ones to quote."
    ),
    "p": (
        "A P value is the chance of a difference at least this large if there were truly none. "
        "Many comparisons make a small one likely by luck, which an adjusted P value allows for."
    ),
    "prevalence": (
        "Prevalence is the share of cases {ill}. Where it is lower, more of the "
        "positive results are wrong, and fewer of the negative ones."
    ),
    "band": (
        "The band is the pair of thresholds, and a zone is the range of values that "
        "gives one result. "
        "A determinate case is one that got an answer. To tune a band is to choose it from data."
    ),
    "lr": (
        "A likelihood ratio says how many times more often a result occurs in cases {ill} than in "
        "those {well}. Intention to diagnose counts every indeterminate result as wrong."
    ),
    "resample": (
        "A resample is a random redrawing of the cases, which shows how a figure "
        "would vary. Out of "
        "bag means measured on the cases that a resample left out."
    ),
    "calibration": (
        "A risk is calibrated if it comes true as often as it says. The expected calibration error "
        "(ECE) is the average gap between the two, and the Brier score is the average "
        "squared error of "
        "the risks; lower is better for both. A slope under 1 means that the risks "
        "are too extreme, "
        "and a calibration in the large under 0 that they are too high."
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
    first, names = voice.analysis.first, voice.names
    well, ill = first.roster.cases.sizes
    text = f"This report tests {well + ill:,} cases: {ill:,} {names.having(1)}"
    text += "" if names.classes or names.condition in names.having(1) else f" ({names.condition})"
    text += f" and {well:,} {names.having(0)}."
    if voice.study.is_held_out:
        text += f" They are the cohort {first.roster.name}"
        text += ", which played no part in choosing the thresholds." if first.arm.rule else "."
    yield text
    yield from (
        _on_entry(voice, each) for each in voice.analysis.leading(first.roster) if each.band
    )
    text = (
        f"In brackets are {voice.level} confidence intervals: the range of true values that these "
        "data agree with."
    )
    if first.is_tuned:
        text += " The thresholds were chosen on these same cases, which flatters the figures"
        text += "." if voice.plan.is_textbook else "; the intervals allow for that."
    if len(voice.analysis.evaluated) > len(voice.plan.markers):
        text += " The other thresholds and cohorts are under Results."
    yield text


def _on_entry(voice: Voice, entry: Entry) -> str:
    result, name = entry.sampled, voice.marker(entry)
    negative, positive = (_in_words(each) for each in voice.conditions(entry))
    calls = [f"negative if {name} {negative}" if negative else "never negative"]
    calls += [
        f"positive if {'it' if negative else name} {positive}" if positive else "never positive"
    ]
    text = f"The result is {', and '.join(calls)}."
    if not entry.has_one_threshold:
        text += " Otherwise it is indeterminate: the test gives no answer."
        text += f" That happened in {quoted(voice, result, 'indet_frac')} of the cases."
    if not math.isnan(result["accuracy"].estimate):
        when = "The test was" if entry.has_one_threshold else "When it did answer, it was"
        text += f" {when} right in {quoted(voice, result, 'accuracy')}."
    for statistic, call in (("ppv", "positive"), ("npv", "negative")):
        if not math.isnan(result[statistic].estimate):
            text += f" A {call} result was right in {quoted(voice, result, statistic)}."
    for at in entry.arm.prevalences[:1]:
        ppv, npv = (quoted(voice, entry.at[at], each) for each in ("ppv", "npv"))
        text += (
            f" If {percent(at)} of cases had {voice.names.illness}, those two would be "
            f"{ppv} and {npv}."
        )
    return text


def _in_words(condition: str) -> str:
    sign, _, rest = condition.partition(" ")
    return f"is {_SIGNS[sign]} {rest}" if sign in _SIGNS else condition

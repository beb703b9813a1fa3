"""What each term means, for a reader who is no statistician."""

from collections.abc import Iterator

from grayzone.report.write._wording import Wording, applies

_TERMS = {
    "accuracy": "Accuracy is the share of the answers that are right.",
    "ppv": (
        "PPV, the positive predictive value, is the share of the positive results that are right."
    ),
    "npv": (
        "NPV, the negative predictive value, is the share of the negative results that are right."
    ),
    "sn": "Sensitivity is the share of the answered cases {ill} that are called positive.",
    "sp": "Specificity is the share of the answered cases {well} that are called negative.",
    "indet_frac": "Indeterminate is the share of all the cases that get no answer.",
    "rule-out": (
        "Rule-out sensitivity is the share of all the cases {ill} that are not called negative, "
        "and rule-in specificity the share of all those {well} that are not called positive."
    ),
    "itd": "Intention to diagnose counts every case that gets no answer as wrong.",
    "invalid": (
        "Invalid is the share of all the cases in which the test failed. The other figures are "
        "among the valid results, but for those by intention to diagnose."
    ),
    "referred": "Referred is the share of all the cases that go on to the second test.",
    "auroc": (
        "The AUROC, or area under the ROC curve, is the chance that the marker ranks a case {ill} "
        "as more suspect than one {well}: 0.5 is guessing, and 1 is perfect."
    ),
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
        "those {well}."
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


def glossary(wording: Wording) -> Iterator[str]:
    """Of the terms that this report uses."""
    results, study = wording.results, wording.study

    def has(name: str) -> bool:
        return any(applies(each, name) for each in results.by_test)

    is_used = {name: has(name) for name in ("sn", "sp", "indet_frac", "ppv", "npv", "accuracy")}
    is_used |= {
        "rule-out": has("sn_rule_out"),
        "itd": has("sn_itd"),
        "invalid": has("invalid_rate"),
        "referred": has("referred"),
        "auroc": has("auroc"),
        "lr": has("lr_pos"),
        "prevalence": True,
        "band": has("sn"),
        "derivation": study.has_rule and results.is_held_out,
        "resample": any(each.sampled.num_bootstrap for each in results.by_test),
        "p": bool(results.families),
        "calibration": bool(results.calibrations),
        "benefit": bool(results.calibrations),
        "budget": bool(results.curves.budgets),
    }
    words = {"well": wording.names.having(0), "ill": wording.names.having(1)}
    return (_TERMS[term].format_map(words) for term, used in is_used.items() if used)

"""The sentences of a report."""

from collections.abc import Iterator
from itertools import compress, count

import numpy as np

import grayzone as gz
from grayzone._text import percent
from grayzone.report._analysis import Analysis, Marker, Study
from grayzone.report._cases import Cases

_METHOD_NAMES = {"percentile": "percentile", "basic": "basic", "bca": "BCa"}


def threshold_texts(
    study: Study, marker: Marker, band: gz.Band, column: str = "score"
) -> list[str]:
    """Both thresholds of a band in the user's units, short, but deciding every row as it does."""
    columns = [getattr(cases, column) for cases in (study.cases, study.tuning) if cases]

    def rows_up_to(threshold: float) -> int:
        compare = np.less_equal if marker.low_is_positive else np.less
        return sum(int(np.count_nonzero(compare(c, threshold, signature="dd->?"))) for c in columns)

    exact = [rows_up_to(band.lower), rows_up_to(band.upper)]
    fewest_digits = 15 if isinstance(study.choice, gz.Band) else 6
    candidates = ([f"{band.lower:.{k}g}", f"{band.upper:.{k}g}"] for k in count(fewest_digits))
    return next(texts for texts in candidates if [rows_up_to(float(t)) for t in texts] == exact)


def decision_rule(study: Study, marker: Marker, band: gz.Band, column: str = "score") -> str:
    lower, upper = threshold_texts(study, marker, band, column)
    between = "" if band.lower == band.upper else "; otherwise indeterminate"
    if marker.low_is_positive:
        return (
            f"Positive if {marker.name} <= {lower}; negative if {marker.name} > {upper}{between}."
        )
    return f"Negative if {marker.name} < {lower}; positive if {marker.name} >= {upper}{between}."


def described(cases: Cases) -> str:
    rows, positives = len(cases.y_true), int(np.count_nonzero(cases.y_true))
    text = f"{rows:,} rows ({positives:,} positive, {rows - positives:,} negative)"
    return text + (f" from {len(_cluster_keys(cases)):,} clusters" if cases.cluster else "")


def _cluster_keys(cases: Cases) -> set[str]:
    if cases.cluster is None:
        return set()
    return set(compress(cases.cluster.keys, np.bincount(cases.cluster.codes).tolist()))


def data_sentences(study: Study) -> Iterator[str]:
    if isinstance(study.choice, gz.Band):
        yield f"The thresholds were given, and evaluated on {described(study.cases)}."
    elif study.tuning:
        yield (
            f"The band was tuned on {described(study.tuning)}, and evaluated on held-out data: "
            f"{described(study.cases)}."
        )
    else:
        yield f"The band was tuned and evaluated on the same {described(study.cases)}."
    if study.dropped:
        yield f"Incomplete rows dropped: {study.dropped:,}."


def warnings(analysis: Analysis) -> Iterator[str]:
    study, comparison = analysis.study, analysis.comparison
    for marker, result in (
        (study.marker, analysis.result),
        (study.other, comparison and comparison.result),
    ):
        if marker and result and result["auroc"].estimate < 0.5:
            side = "high" if marker.low_is_positive else "low"
            yield f"The AUROC of {marker.name} is below 0.5. Do {side} values mean positive?"
    if study.tuning and (shared := _cluster_keys(study.cases) & _cluster_keys(study.tuning)):
        yield (
            f"{len(shared):,} cluster ids are in both the tuning and the test rows. If they are "
            "the same patients, the test rows are not truly held out."
        )
    if analysis.result.table is not None and not analysis.result.table.sum(axis=1).all():
        yield "The evaluated rows hold one class only, so many statistics are undefined."


def aim(rule: gz.Budget | gz.Targets) -> str:
    if isinstance(rule, gz.Budget):
        return (
            "the pair that maximised the lesser of sensitivity and specificity among determinate "
            f"cases, with at most {percent(rule.indet_frac)} of cases indeterminate"
        )
    names = ("rule-out sensitivity", "rule-in specificity") if rule.sn else ("NPV", "PPV")
    first, second = (percent(target) for target in (rule.sn, rule.sp, rule.npv, rule.ppv) if target)
    text = f"the narrowest pair with {names[0]} and {names[1]} of at least {first} and {second}"
    if rule.npv:
        text += " at the sample's prevalence"
    if rule.confidence:
        text += f", both assured with {percent(rule.confidence)} confidence by order statistics"
    return text


def methods(analysis: Analysis) -> Iterator[str]:
    study, result, cases = analysis.study, analysis.result, analysis.study.cases
    yield from data_sentences(study)
    if not isinstance(study.choice, gz.Band):
        yield f"An exact search over all pairs of thresholds chose {aim(study.choice)}."
    yield decision_rule(study, study.marker, study.marker.band(analysis.band))
    if cases.weight is not None:
        yield "Rows were weighted; each still counted as one observation."
    units = "whole clusters" if cases.cluster else "rows"
    yield (
        f"Intervals are {percent(result.confidence_level)} {_METHOD_NAMES[result.method]} "
        f"bootstrap intervals from {result.num_bootstrap:,} resamples of {units}."
    )
    if result.rule:
        yield (
            "The thresholds were chosen again in every resample. Out-of-bag estimates pool the "
            "rows that each resample left out, and have score intervals."
        )
    yield (
        "Where resampling could not show the uncertainty, as for a proportion of 0 or 1, "
        "Clopper-Pearson intervals were used, and Koopman's for likelihood ratios."
    )
    if study.prevalence:
        stated = percent(study.prevalence)
        yield f"Predictive values follow from the likelihood ratios at a prevalence of {stated}."
    if analysis.subgroups:
        yield "Subgroups used the overall thresholds, with no adjustment for multiplicity."
    if analysis.comparison:
        test = ", and their AUROC by DeLong's test" if analysis.comparison.delong else ""
        yield f"The two scores were compared on the same resamples{test}."
    if analysis.calibration:
        yield f"Calibration used {len(analysis.calibration[0].count)} bins of equal width."
    yield f"The analysis used grayzone {gz.__version__} with seed {result.seed}."

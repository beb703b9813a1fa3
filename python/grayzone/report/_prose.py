"""The sentences of a report."""

import math
from collections.abc import Iterator
from itertools import compress, count

import numpy as np

import grayzone as gz
from grayzone._text import listed, percent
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
    low_call, high_call = ("positive", "negative")[:: 1 if marker.low_is_positive else -1]
    under, over = ("<=", ">") if marker.low_is_positive else ("<", ">=")
    below = f"{low_call} if {marker.name} {under} {lower}"
    above = f"{high_call} if {marker.name} {over} {upper}"
    if band.upper == -math.inf or band.lower == math.inf:
        return f"Always {high_call if band.upper == -math.inf else low_call}."
    parts = [
        f"never {low_call}" if band.lower == -math.inf else below,
        f"never {high_call}" if band.upper == math.inf else above,
        *(["otherwise indeterminate"] if band.lower < band.upper else []),
    ]
    sentence = "; ".join(parts)
    return f"{sentence[0].upper()}{sentence[1:]}."


def described(cases: Cases) -> str:
    rows, positives = len(cases.y_true), int(np.count_nonzero(cases.y_true))
    text = f"{rows:,} rows ({positives:,} positive, {rows - positives:,} negative)"
    return text + (f" from {len(cluster_keys(cases)):,} clusters" if cases.cluster else "")


def cluster_keys(cases: Cases) -> set[str]:
    if cases.cluster is None:
        return set()
    return set(compress(cases.cluster.keys, np.bincount(cases.cluster.codes).tolist()))


def origin(study: Study) -> Iterator[str]:
    """Where the band came from, and the rows that it was evaluated on."""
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
    if not isinstance(study.choice, gz.Band):
        yield study.choice.describe()


def methods(analysis: Analysis) -> Iterator[str]:
    study, result, cases = analysis.study, analysis.result, analysis.study.cases
    yield from origin(study)
    yield decision_rule(study, study.marker, study.marker.band(analysis.band))
    if cases.weight is not None:
        yield "Rows were weighted; each still counted as one observation."
    yield from _auto_methods(analysis) if result.method == "auto" else _named_methods(analysis)
    if study.prevalence:
        yield (
            "Predictive values follow from the likelihood ratios at a prevalence of "
            f"{percent(study.prevalence)}, to which accuracy and the indeterminate share were also "
            "standardised."
        )
    if analysis.subgroups:
        yield "Subgroups used the overall thresholds, with no adjustment for multiplicity."
    if analysis.comparison:
        test = ", and their AUROC by DeLong's test" if analysis.comparison.delong else ""
        yield f"The two scores were compared on the same resamples{test}."
    if analysis.calibration:
        yield f"Calibration used {len(analysis.calibration[0].count)} bins of equal width."
    yield f"The analysis used grayzone {gz.__version__} with seed {result.seed}."


def _resamples(analysis: Analysis) -> str:
    units = "whole clusters" if analysis.study.cases.cluster else "rows"
    return f"{analysis.result.num_bootstrap:,} bootstrap resamples of {units}"


def _auto_methods(analysis: Analysis) -> Iterator[str]:
    result, cases = analysis.result, analysis.study.cases
    yield (
        f"Proportions have {percent(result.confidence_level)} Wilson intervals, extended to "
        "the one-sided exact limit toward 0 or 1 with three events or fewer (after Brown, Cai and "
        "DasGupta, 2001). Likelihood ratios combine those by the method of variance estimates "
        "recovery (MOVER)."
    )
    means = "AUROC and the calibration measures have" if analysis.calibration else "AUROC has"
    yield f"The {means} Wilson's interval at an effective sample size."
    design = {"clustering": cases.cluster, "the weights": cases.weight}
    if allowed := " and ".join(name for name, column in design.items() if column is not None):
        yield f"All sample sizes were replaced by effective ones that allow for {allowed}."
    if analysis.study.statistics:
        labels = (each.label.partition(",")[0] for each in analysis.study.statistics.values())
        names = listed(f'"{label}"' for label in labels)
        yield (
            f"For {names}, intervals from the delta method or {_resamples(analysis)} were extended "
            "for cases too rare to be seen."
        )
    if result.rule:
        yield (
            f"The thresholds were chosen again in each of {_resamples(analysis)}, and each "
            "interval was extended to cover that of the optimism-corrected estimate. The "
            "thresholds have percentile intervals, extended where errors are few or the choice is "
            "unstable. Out-of-bag estimates pool the rows that each resample left out."
        )
    if analysis.comparison:
        yield (
            f"Differences have percentile intervals from {_resamples(analysis)}, widened for "
            "disagreements too rare to be seen. Their P values invert those intervals."
        )
    if analysis.calibration:
        yield f"The ECE's interval was widened for the noise in {_resamples(analysis)}."


def _named_methods(analysis: Analysis) -> Iterator[str]:
    result = analysis.result
    yield (
        f"Intervals are {percent(result.confidence_level)} {_METHOD_NAMES[result.method]} "
        f"intervals from {_resamples(analysis)}."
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

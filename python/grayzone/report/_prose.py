"""The sentences of a report."""

import math
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

import grayzone as gz
from grayzone._text import listed, percent
from grayzone.inference._buckets import BUCKETS
from grayzone.report._analysis import Analysis, Study
from grayzone.report._cohort import Cohort, Marker
from grayzone.report._counted import Counted

_METHOD_NAMES = {"percentile": "percentile", "basic": "basic", "bca": "BCa"}


def threshold_texts(study: Study, marker: Marker, band: gz.Band) -> list[str]:
    """Both thresholds of a band in the user's units, short, but deciding every row as it does."""
    cohorts, exact = (
        [each for each in (study.cases, study.tuning) if each],
        [band.lower, band.upper],
    )

    def places(thresholds: Iterable[float]) -> list[float]:
        return [each.place_of(marker, marker.scores(t)) for t in thresholds for each in cohorts]

    @np.errstate(over="ignore")
    def as_typed(numbers: Iterable[float | str]) -> list[float]:
        return np.array(list(map(float, numbers))).astype(study.cases.score_type(marker)).tolist()

    def texts_from(digits: int) -> Iterator[list[str]]:
        return ([f"{threshold:.{k}g}" for threshold in exact] for k in count(digits))

    can_be_typed, is_given = as_typed(exact) == exact, isinstance(study.choice, gz.Band)
    if is_given and can_be_typed and study.cases.score_type(marker) == np.float32:
        return next(texts for texts in texts_from(6) if as_typed(texts) == exact)
    wanted = places(exact)
    return next(
        texts
        for texts in texts_from(15 if is_given else 6)
        if places(map(float, texts)) == wanted
        and (not can_be_typed or places(as_typed(texts)) == wanted)
    )


def decision_rule(study: Study, marker: Marker, band: gz.Band | None) -> str:
    if band is None or study.calls:
        negative, indeterminate, positive = map(repr, study.calls or ())
        return (
            f"Negative if {marker.name} is {negative}; indeterminate if {indeterminate}; "
            f"positive if {positive}."
        )
    lower, upper = threshold_texts(study, marker, band)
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


def described(cases: Cohort) -> str:
    (negatives, positives), ids = cases.sizes, cases.cluster_ids
    text = f"{negatives + positives:,} rows ({positives:,} positive, {negatives:,} negative)"
    if ids is None or cases.has_all_ids:
        return text + ("" if ids is None else f" from {len(ids):,} clusters")
    # Hashes are spread evenly, so the last of the lowest shows how dense they all are.
    estimate = (len(ids) - 1) * 2.0**64 / float(ids[-1])
    return f"{text} from about {float(f'{estimate:.2g}'):,.0f} clusters"


def origin(study: Study) -> Iterator[str]:
    """Where the band came from, and the rows that it was evaluated on."""
    if study.calls:
        yield f"The test's own calls were evaluated on {described(study.cases)}."
    elif isinstance(study.choice, gz.Band):
        yield f"The thresholds were given, and evaluated on {described(study.cases)}."
    elif study.tuning:
        yield (
            f"The band was tuned on {described(study.tuning)}, and evaluated on held-out data: "
            f"{described(study.cases)}."
        )
    else:
        yield f"The band was tuned and evaluated on the same {described(study.cases)}."
    if study.reading.dropped:
        yield f"Incomplete rows dropped: {study.reading.dropped:,}."
    if study.reading.excluded:
        yield f"Rows excluded for their label: {study.reading.excluded:,}."
    if not isinstance(study.choice, gz.Band):
        yield study.choice.describe()


def methods(analysis: Analysis) -> Iterator[str]:
    study, result, cases = analysis.study, analysis.result, analysis.study.cases
    yield from origin(study)
    yield decision_rule(study, study.marker, study.marker.band(analysis.band))
    if study.reading.limits:
        yield "Values beyond a limit of detection were ranked just beyond that limit."
    if cases.is_weighted:
        yield "Rows were weighted; each still counted as one observation."
    yield from on_tables(analysis)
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


def on_tables(analysis: Analysis) -> Iterator[str]:
    study, cases = analysis.study, analysis.study.cases
    if not isinstance(cases, Counted):
        return
    bounds = [each.auroc_error_bound for each in (analysis.result, *analysis.subgroups.values())]
    overall, in_groups = bounds[0], [each for each in bounds[1:] if each and each > 0]
    if (bits := cases.table(study.marker).bits) is None:
        yield "The rows were counted into an exact table of their scores."
    else:
        moved = (
            f", which moved the AUROC by at most {overall:.2g}" if overall and overall > 0 else ""
        )
        yield (
            f"The rows were counted into a table of their scores, rounded down to {bits} "
            f"significant bits{moved}. The counts at the thresholds are exact."
        )
    if in_groups:
        yield f"Rounding moved a subgroup's AUROC by at most {max(in_groups):.2g}."
    if cases.is_clustered:
        yield f"Clusters were hashed into {BUCKETS:,} buckets, and whole buckets were resampled."
    elif study.other:
        yield f"For the comparison, rows were hashed into {BUCKETS:,} buckets to resample."


def _resamples(analysis: Analysis) -> str:
    units = "whole clusters" if analysis.study.cases.is_clustered else "rows"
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
    if "auroc" in result:
        yield f"The {means} Wilson's interval at an effective sample size."
    design = {"clustering": cases.is_clustered, "the weights": cases.is_weighted}
    if allowed := " and ".join(name for name, applies in design.items() if applies):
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

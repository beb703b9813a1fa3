"""The methods paragraph."""

from collections.abc import Iterator

import grayzone as gz
from grayzone._text import listed, percent
from grayzone.inference._buckets import BUCKETS
from grayzone.report._analysis import Entry
from grayzone.report._cohort import Cohort
from grayzone.report._contrasts import Contrasts
from grayzone.report._counted import Counted
from grayzone.report._voice import Voice

_METHOD_NAMES = {
    "percentile": "percentile",
    "basic": "basic",
    "bca": "BCa",
    "wilson": "Wilson",
    "clopper-pearson": "Clopper-Pearson",
}


def described(cases: Cohort) -> str:
    (negatives, positives), ids = cases.sizes, cases.cluster_ids
    text = f"{negatives + positives:,} rows ({positives:,} positive, {negatives:,} negative)"
    if ids is None or cases.has_all_ids:
        return text + ("" if ids is None else f" from {len(ids):,} clusters")
    # Hashes are spread evenly, so the last of the lowest shows how dense they all are.
    estimate = (len(ids) - 1) * 2.0**64 / float(ids[-1])
    return f"{text} from about {float(f'{estimate:.2g}'):,.0f} clusters"


def origin(voice: Voice, entry: Entry) -> Iterator[str]:
    """Where the band came from, and the rows that it was evaluated on."""
    study, rows = voice.study, described(entry.roster.cases)
    if voice.plan.calls:
        yield f"The test's own calls were evaluated on {rows}."
    elif entry.arm.rule is None:
        yield f"The thresholds were given, and evaluated on {rows}."
    elif study.is_held_out:
        tuning = described(study.rosters[0].cases)
        yield f"The band was tuned on {tuning}, and evaluated on held-out data: {rows}."
    else:
        yield f"The band was tuned and evaluated on the same {rows}."
    among = " from all the cohorts" * study.is_held_out
    if study.reading.dropped:
        yield f"Incomplete rows dropped{among}: {study.reading.dropped:,}."
    if study.reading.excluded:
        yield f"Rows excluded{among}: {study.reading.excluded:,}."
    if entry.arm.rule:
        yield entry.arm.rule.describe()


def methods(voice: Voice, contrasts: Contrasts) -> Iterator[str]:
    plan, analysis, first = voice.plan, voice.analysis, voice.analysis.first
    yield from origin(voice, first)
    yield voice.decision_rule(first)
    if any(arm.source for arm in plan.arms[1:]):
        yield f"Those are for {voice.arm(first)}; the main table has the other thresholds."
    told = [first.roster, *voice.study.rosters[: first.arm.rule is not None]]
    for roster in (each for each in voice.study.rosters if each not in told):
        yield f"The cohort {roster.name} had {described(roster.cases)}."
    for title, rule in {arm.title: arm.rule for arm in plan.arms}.items():
        if rule and title != first.arm.title:
            yield f'For the rule "{title}": {rule.describe()}'
    if voice.study.reading.limits:
        yield "Values beyond a limit of detection were ranked just beyond that limit."
    if first.roster.cases.is_weighted:
        yield "Rows were weighted; each still counted as one observation."
    yield from on_tables(voice)
    kind = _textbook_methods if plan.is_textbook else _named_methods
    yield from (_auto_methods if plan.method == "auto" else kind)(voice)
    if stated := list(dict.fromkeys(at for arm in plan.arms for at in arm.prevalences)):
        yield (
            "Predictive values follow from the likelihood ratios at a prevalence of "
            f"{listed(map(percent, stated))}, to which accuracy and the indeterminate share were "
            "also standardised."
        )
    if plan.by:
        yield "Subgroups used the overall thresholds."
    yield from _on_contrasts(voice, contrasts)
    if analysis.calibrations:
        size = "equal counts" if plan.bins.get("strategy") == "quantile" else "equal width"
        yield f"Calibration used {len(analysis.calibrations[0].table.count)} bins of {size}."
        if plan.bootstrap["method"] == "auto":
            yield (
                "Its measures have Wilson's interval at an effective sample size, and the ECE's "
                f"was widened for the noise in {_resamples(voice)}."
            )
    yield f"The analysis used grayzone {gz.__version__} with seed {voice.study.resampling.seed}."


def on_tables(voice: Voice) -> Iterator[str]:
    counted = [each for each in voice.analysis.entries if isinstance(each.roster.cases, Counted)]
    if not counted or (voice.plan.calls and not counted[0].roster.cases.is_clustered):
        return
    bits = [b for each in counted if (b := each.roster.cases.table(each.arm.marker).bits)]
    groups = [
        r.sampled for each in counted for named in each.subgroups.values() for r in named.values()
    ]
    overall, in_groups = (
        [bound for result in results if (bound := result.auroc_error_bound or 0) > 0]
        for results in ([each.result for each in counted], groups)
    )
    if bits:
        moved = f", which moved the AUROC by at most {max(overall):.2g}" if overall else ""
        yield (
            f"The rows were counted into a table of their scores, rounded down to {min(bits)} "
            f"significant bits{moved}. The counts at the thresholds are exact."
        )
        if any(e.is_tuned and e.roster.cases.table(e.arm.marker).bits for e in counted):
            yield "The search for thresholds was among the rounded scores."
    else:
        yield "The rows were counted into an exact table of their scores."
    if in_groups:
        yield f"Rounding moved a subgroup's AUROC by at most {max(in_groups):.2g}."
    if counted[0].roster.cases.is_clustered:
        yield f"Clusters were hashed into {BUCKETS:,} buckets, and whole buckets were resampled."
    elif voice.plan.markers[1:]:
        yield f"For the comparison, rows were hashed into {BUCKETS:,} buckets to resample."


def _resamples(voice: Voice) -> str:
    units = "whole clusters" if voice.analysis.first.roster.cases.is_clustered else "rows"
    return f"{voice.study.resampling.count:,} bootstrap resamples of {units}"


def _is_any_tuned(voice: Voice) -> bool:
    return any(each.is_tuned for each in voice.analysis.entries)


def _auto_methods(voice: Voice) -> Iterator[str]:
    cases = voice.analysis.first.roster.cases
    yield (
        f"Proportions have {voice.level} Wilson intervals, extended to the one-sided exact limit "
        "toward 0 or 1 with three events or fewer (after Brown, Cai and DasGupta, 2001). "
        "Likelihood ratios combine those by the method of variance estimates recovery (MOVER)."
    )
    if not voice.plan.calls:
        yield "The AUROC has Wilson's interval at an effective sample size."
    design = {"clustering": cases.is_clustered, "the weights": cases.is_weighted}
    if allowed := " and ".join(name for name, applies in design.items() if applies):
        yield f"All sample sizes were replaced by effective ones that allow for {allowed}."
    if added := [each.label for arm in voice.plan.arms for each in arm.statistics.values()]:
        names = listed(dict.fromkeys(f'"{label.partition(",")[0]}"' for label in added))
        yield (
            f"For {names}, intervals from the delta method or {_resamples(voice)} were extended "
            "for cases too rare to be seen."
        )
    if _is_any_tuned(voice):
        where = "In the derivation cohort, the" if voice.study.is_held_out else "The"
        yield (
            f"{where} thresholds were chosen again in each of {_resamples(voice)}, and each "
            "interval was extended to cover that of the optimism-corrected estimate. The "
            "thresholds have percentile intervals, extended where errors are few or the choice is "
            "unstable. Out-of-bag estimates pool the rows that each resample left out."
        )


def _named_methods(voice: Voice) -> Iterator[str]:
    name = _METHOD_NAMES[voice.plan.method]
    yield f"Intervals are {voice.level} {name} intervals from {_resamples(voice)}."
    if _is_any_tuned(voice):
        where = "In the derivation cohort, the" if voice.study.is_held_out else "The"
        yield (
            f"{where} thresholds were chosen again in every resample. Out-of-bag estimates pool "
            "the rows that each resample left out, and have score intervals."
        )
    yield (
        "Where resampling could not show the uncertainty, as for a proportion of 0 or 1, "
        "Clopper-Pearson intervals were used, and Koopman's for likelihood ratios."
    )


def _textbook_methods(voice: Voice) -> Iterator[str]:
    area = "" if voice.plan.calls else ", and the AUROC DeLong's"
    yield (
        f"Proportions have {voice.level} {_METHOD_NAMES[voice.plan.method]} intervals, likelihood "
        f"ratios Koopman's{area}."
    )
    if _is_any_tuned(voice):
        yield "They do not allow for the choice of thresholds in the rows that those were tuned on."


def _on_contrasts(voice: Voice, contrasts: Contrasts) -> Iterator[str]:
    if contrasts.markers:
        yield f"The scores were compared on the same {_resamples(voice)}."
        if voice.plan.bootstrap["method"] == "auto":
            yield (
                "Differences have percentile intervals, widened for disagreements too rare to be "
                "seen."
            )
        yield "Their P values invert the intervals."
        if contrasts.markers[0].contrasts[0].prefers_delong:
            clustered = voice.analysis.first.roster.cases.is_clustered
            yield (
                "The AUROC was compared by DeLong's "
                f"test{', in the form of Obuchowski' * clustered}."
            )
    kinds = ["subgroups"] * bool(contrasts.subgroups) + ["cohorts"] * bool(contrasts.cohorts)
    if kinds:
        area = (
            ""
            if voice.plan.calls
            else (
                ", and their AUROC by Welch's test on DeLong's variances unless few cases were "
                "misranked"
            )
        )
        yield (
            f"The {listed(kinds)} were compared as independent samples, by combining their "
            f"intervals as Newcombe's method does{area}."
        )
    families = [*contrasts.markers, *contrasts.cohorts, *contrasts.subgroups]
    if any(each.contrasts[1:] for each in families):
        yield (
            "Holm's method adjusted the P values of one statistic, under one rule, for all the "
            "pairs of markers, of cohorts, or of one column's subgroups."
        )
    if families:
        yield "Nothing was adjusted for the number of statistics or rules, and no interval was."

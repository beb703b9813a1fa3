"""The methods paragraph."""

import re
from collections.abc import Iterator

import grayzone as gz
from grayzone._text import listed, percent
from grayzone.inference.intervals._estimate import rows_named
from grayzone.inference.sample._buckets import BUCKETS
from grayzone.report._analysis import Entry
from grayzone.report._cohort import Cohort
from grayzone.report._contrasts import Contrasts
from grayzone.report._counted import Counted
from grayzone.report._voice import Voice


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
    yield from _on_intervals(voice, contrasts)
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
    is_seeded = any(each.seed is not None for each in _results(voice, contrasts))
    seed = f" with seed {voice.study.settings.seed}" * is_seeded
    yield f"The analysis used grayzone {gz.__version__}{seed}."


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
        yield f"Clusters were hashed into {BUCKETS:,} buckets, which stood for them."
    elif voice.plan.markers[1:]:
        yield f"For the comparison, rows were hashed into {BUCKETS:,} buckets."


def _results(voice: Voice, contrasts: Contrasts) -> Iterator[gz.Evaluation]:
    for entry in voice.analysis.entries:
        yield from entry.at.values()
        yield from (each.sampled for named in entry.subgroups.values() for each in named.values())
    yield from (each.intervals for each in voice.analysis.calibrations)
    for family in (*contrasts.markers, *contrasts.cohorts, *contrasts.subgroups):
        yield from (contrast.difference for contrast in family.contrasts)


def _on_intervals(voice: Voice, contrasts: Contrasts) -> Iterator[str]:
    """A sentence for each row of the table of methods that was used."""
    yield f"Intervals are at {voice.level}."
    if voice.analysis.has_former_methods:
        yield "They were stored by an earlier version of grayzone, whose manual has their methods."
        return
    results = list(_results(voice, contrasts))
    estimates = [each for result in results for each in result.values()]
    estimates += [
        c.delong
        for family in contrasts.markers
        for c in family.contrasts
        if c.delong and c.prefers_delong
    ]
    sentences = [
        f"{row.case} has {row.interval}."
        for row in rows_named({e.method for e in estimates}, voice.plan.method)
    ]
    yield from sentences
    if any("K" in re.findall(r"\w+", each) for each in sentences):
        yield "K is Kish's effective number of clusters, or of rows where there are none."
    if any("†" in each for each in sentences):
        yield "A dagger marks a choice of grayzone's own."
    units = "whole clusters" if voice.analysis.first.roster.cases.is_clustered else "rows"
    if any(result.num_bootstrap for result in results):
        yield f"The bootstrap drew {voice.study.settings.count:,} resamples of {units}."
    if any(each.is_tuned for each in voice.analysis.entries):
        where = "In the derivation cohort, the" if voice.study.is_held_out else "The"
        yield (
            f"{where} estimates do not allow for the choice of thresholds."
            if voice.plan.is_textbook
            else f"{where} thresholds were chosen again in each resample, and the estimates were "
            "corrected by the mean optimism (Efron, 1983)."
        )


def _on_contrasts(voice: Voice, contrasts: Contrasts) -> Iterator[str]:
    if contrasts.markers:
        yield "The scores were compared on the same rows."
    kinds = ["subgroups"] * bool(contrasts.subgroups) + ["cohorts"] * bool(contrasts.cohorts)
    if kinds:
        yield f"The {listed(kinds)} were compared as independent samples."
    families = [*contrasts.markers, *contrasts.cohorts, *contrasts.subgroups]
    if any(each.contrasts[1:] for each in families):
        yield (
            "Holm's method adjusted the P values of one statistic, under one rule, for all the "
            "pairs of markers, of cohorts, or of one column's subgroups."
        )
    if families:
        yield "Where no test is named, a P value comes from inverting the interval."
        yield "Nothing was adjusted for the number of statistics or rules, and no interval was."

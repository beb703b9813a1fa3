"""The methods: what this report holds and nothing else, with its references."""

import re
from collections.abc import Iterator

from grayzone._text import listed, percent
from grayzone.inference._results import Estimate, Evaluation
from grayzone.inference.intervals._estimate import rows_named
from grayzone.inference.sample._buckets import BUCKETS
from grayzone.report._results import Participants, Result, Results
from grayzone.report.study._tests import IndexTest
from grayzone.report.write._differences import shown_in
from grayzone.report.write._references import cited_in
from grayzone.report.write._wording import Wording, applies
from grayzone.rules._guarantee import description_of
from grayzone.rules._youden import Youden


def methods(wording: Wording) -> list[str]:
    """A paragraph on the cases and the tests, one on the statistics, and then each reference."""
    parts = [list(_on_tests(wording)), list(_on_statistics(wording))]
    return [*map(" ".join, parts), *cited_in([*parts[0], *parts[1]], wording.results.version)]


def _cases_in(cohort: Participants) -> str:
    text = (
        f"{cohort.labelled:,} cases ({cohort.positives:,} positive, {cohort.negatives:,} negative)"
    )
    if cohort.clusters is None:
        return text
    if cohort.are_clusters_estimated:
        return f"{text} from about {float(f'{cohort.clusters:.2g}'):,.0f} clusters"
    return f"{text} from {cohort.clusters:,} clusters"


def origin(wording: Wording, result: Result) -> Iterator[str]:
    """Where the band came from, and the cases that it was evaluated on."""
    results, test, cases = wording.results, result.test, _cases_in(result.cohort)
    if test.marker.calls:
        yield f"The test's own calls were evaluated on {cases}."
    elif test.source is None:
        yield f"No thresholds were set, and the ranking was evaluated on {cases}."
    elif test.rule is None:
        yield f"The thresholds were given, and evaluated on {cases}."
    elif results.is_held_out:
        tuning = _cases_in(results.cohorts[0])
        yield f"The band was tuned on {tuning}, and evaluated on held-out data: {cases}."
    else:
        yield f"The band was tuned and evaluated on the same {cases}."
    among = " from all the cohorts" * results.is_held_out
    if results.reading.dropped:
        yield f"Incomplete rows dropped{among}: {results.reading.dropped:,}."
    if results.reading.excluded:
        yield f"Rows excluded{among}: {results.reading.excluded:,}."
    if test.rule:
        yield _rule_in_words(results, test)
    if (stake := results.study.roles.stake) is not None:
        yield f"The cost of each error was multiplied by the row's {wording.names.of(stake)}."


def _rule_in_words(results: Results, test: IndexTest) -> str:
    assert test.rule is not None
    codes = (each.sampled.note_codes for each in results.by_test if each.test is test)
    return description_of(test.rule, is_exact=not any("approximate-guarantee" in c for c in codes))


def _on_tests(wording: Wording) -> Iterator[str]:
    results, study, roles, first = (
        wording.results,
        wording.study,
        wording.study.roles,
        wording.results.first,
    )
    yield from origin(wording, first)
    if first.has_calls:
        yield wording.decision_rule(first)
    if any(test.source and not test.then for test in study.tests[1:]):
        yield f"Those are for {wording.test(first.test)}; the main table has the other thresholds."
    told = [first.cohort, *results.cohorts[: first.test.rule is not None]]
    for cohort in (each for each in results.cohorts if each not in told):
        yield f"The cohort {cohort.name} had {_cases_in(cohort)}."
    for title, test in {test.title: test for test in study.tests}.items():
        if test.rule and title != first.test.title:
            yield f'For the rule "{title}": {_rule_in_words(results, test)}'
    if any(isinstance(test.rule, Youden) for test in study.tests):
        yield "The sum of sensitivity and specificity, less 1, is Youden's (1950) index."
    if roles.then is not None:
        yield (
            f"In the pathway, {wording.names.of(roles.then)} decided the cases that the first test "
            "left without an answer. A referred case with no second result was indeterminate."
        )
    if any(applies(each, "indet_frac") for each in results.by_test):
        yield "Sensitivity, specificity and accuracy were calculated among determinate results."
    if roles.invalid:
        yield (
            "Invalid results were kept as an outcome of the test. They counted as wrong by "
            "intention to diagnose, and the other figures were among valid results."
        )
    if roles.own_rows:
        yield "Each marker was evaluated on all the cases that had a result for it."
    if roles.unverified:
        yield (
            "Missing reference results were taken as missing at random within each zone of "
            f"{wording.marker(first.test)}, and the verified cases were weighted by zone (Begg and "
            "Greenes, 1983)."
        )
    if results.reading.limits:
        yield "Values beyond a limit of detection were ranked just beyond that limit."
    if roles.weight is not None:
        yield "Rows were weighted; each still counted as one observation."
    if roles.strata is not None:
        yield f"The rows were sampled within strata of {wording.names.of(roles.strata)}."
    yield from on_tables(results)
    if first.has_calls:
        yield "The flow of cases is drawn as STARD recommends (Bossuyt et al., 2015)."


def on_tables(results: Results) -> Iterator[str]:
    """For cases that were too many to hold."""
    counted = [each for each in results.by_test if each.cohort.is_counted]
    if not counted or (results.study.roles.calls and not counted[0].cohort.clusters):
        return
    bits = [each.bits for each in counted if each.bits]
    groups = [g for each in counted for named in each.subgroups.values() for g in named.values()]
    overall, in_groups = (
        [bound for each in some if (bound := each.sampled.auroc_error_bound or 0) > 0]
        for some in (counted, groups)
    )
    if bits:
        moved = f", which moved the AUROC by at most {max(overall):.2g}" if overall else ""
        yield (
            f"The rows were counted into a table of their scores, rounded down to {min(bits)} "
            f"significant bits{moved}. The counts at the thresholds are exact."
        )
        if any(each.is_tuned and each.bits for each in counted):
            yield "The search for thresholds was among the rounded scores."
    else:
        yield "The rows were counted into an exact table of their scores."
    if in_groups:
        yield f"Rounding moved a subgroup's AUROC by at most {max(in_groups):.2g}."
    if counted[0].cohort.clusters:
        yield f"Clusters were hashed into {BUCKETS:,} buckets, which stood for them."
    elif results.among("markers"):
        yield f"For the comparison, rows were hashed into {BUCKETS:,} buckets."


def _on_statistics(wording: Wording) -> Iterator[str]:
    results, study = wording.results, wording.study
    yield from _on_intervals(wording)
    if stated := list(dict.fromkeys(at for test in study.tests for at in test.prevalences)):
        yield (
            "Predictive values follow from the likelihood ratios at a prevalence of "
            f"{listed(map(percent, stated))}, to which accuracy and the indeterminate share were "
            "also standardised."
        )
    if study.roles.by and results.first.has_calls:
        yield "Subgroups used the overall thresholds."
    yield from _on_differences(results)
    if results.verdicts:
        yield "A goal was met only if its whole interval met it."
    if any(each.unlabelled for each in results.verdicts):
        yield "For that, the cases with no reference result were given the least favourable ones."
    if results.calibrations:
        size = "equal counts" if study.bin_strategy == "quantile" else "equal width"
        yield f"Calibration used {len(results.calibrations[0].table.count)} bins of {size}."
    is_seeded = any(each.seed is not None for each in _evaluations(results))
    yield f"The analysis used grayzone {results.version}{f' with seed {study.seed}' * is_seeded}."


def _evaluations(results: Results) -> Iterator[Evaluation]:
    for result in results.by_test:
        yield from result.at.values()
        yield from (each.sampled for named in result.subgroups.values() for each in named.values())
    yield from (each.intervals for each in results.calibrations)
    yield from (contrast.difference for each in results.families for contrast in each.contrasts)


def _shown_estimates(results: Results) -> Iterator[Estimate | None]:
    for each in _evaluations(results):
        yield from (estimate for estimate in each.values() if estimate.p_value is None)
    for family in results.families:
        yield from (c.shown(name) for c in family.contrasts for name in shown_in(results, family))


def _on_intervals(wording: Wording) -> Iterator[str]:
    """A sentence for each row of the table of methods that was used."""
    results, study = wording.results, wording.study
    yield f"Confidence intervals are two-sided, at {wording.level}."
    if results.has_former_methods:
        yield "They were stored by an earlier version of grayzone, whose manual has their methods."
        return
    rows = rows_named({each.method for each in _shown_estimates(results) if each}, study.method)
    rows.sort(key=lambda row: (row.case.startswith("Any"), len(row.case)))  # the plain cases first
    sentences = [
        f"For {row.case[0].lower()}{row.case[1:]}, we used {row.interval}." for row in rows
    ]
    yield from sentences
    if any("K" in re.findall(r"\w+", each) for each in sentences):
        is_plain = not (
            results.first.cohort.clusters or study.roles.weight or study.roles.unverified
        )
        units = "clusters" if results.first.cohort.clusters else "cases"
        yield f"K is {'the' if is_plain else 'the effective'} number of {units}."
    if any("†" in each for each in sentences):
        yield "A dagger (†) marks what is grayzone's own, and not in the work that is cited."
    if any(each.num_bootstrap for each in _evaluations(results)):
        units = "whole clusters" if results.first.cohort.clusters else "cases"
        yield f"The bootstrap drew {study.num_bootstrap:,} resamples of {units}."
    if any(each.is_tuned for each in results.by_test):
        where = "In the derivation cohort, the" if results.is_held_out else "The"
        yield (
            f"{where} estimates do not allow for the choice of thresholds."
            if study.is_textbook
            else f"{where} thresholds were chosen again in each resample, and the estimates were "
            "corrected by the mean optimism (Efron, 1983)."
        )


def _on_differences(results: Results) -> Iterator[str]:
    if results.among("markers"):
        yield "The scores were compared on the same cases."
    if kinds := [kind for kind in ("subgroups", "cohorts") if results.among(kind)]:
        yield f"The {listed(kinds)} were compared as independent samples."
    if kinds := [
        kind
        for kind in ("markers", "cohorts", "subgroups")
        if any(f.contrasts[1:] for f in results.among(kind))
    ]:
        yield (
            "Holm's (1979) method adjusted the P values of one statistic, under one rule, for the "
            f"number of pairs of {listed(kinds)}."
        )
    if results.families:
        yield "Where no test is named, a P value comes from inverting the interval."
        yield "P values were not adjusted across statistics or rules, and intervals not at all."

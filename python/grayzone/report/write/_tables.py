"""The tables of the figures themselves. `_differences` has those of differences."""

import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby

import numpy as np

from grayzone._text import figure, percent, value_and_interval, with_interval
from grayzone.inference._printing import stored_out_of_bag
from grayzone.inference._results import Estimate
from grayzone.inference.fits._model import THRESHOLD_LABELS
from grayzone.report._document import Block, Table
from grayzone.report._results import INVALID, UNLABELLED, ZONES, Calibration, Result
from grayzone.report.write import _remarks
from grayzone.report.write._wording import MAIN, TITLES, Wording, applies, count_text, has_stand_in

_MOST_TESTS_ACROSS = 3
_GROUPS = {
    "Determinate cases only": ["sn", "sp", "accuracy", "accuracy_at_prevalence", "ppv", "npv"],
    "Indeterminate counted as right": ["sn_rule_out", "sp_rule_in"],
    "Indeterminate counted as wrong": ["sn_itd", "sp_itd"],
    "Indeterminate cases": [
        "indet_frac",
        "indet_frac_at_prevalence",
        "indet_frac_pos",
        "indet_frac_neg",
        "prevalence_indet",
    ],
    "Shares of all the cases": ["invalid_rate", "referred"],
    "Likelihood ratios": ["lr_pos", "lr_neg", "lr_indet"],
    "Whatever the band": ["auroc", "prevalence"],
    "Thresholds": list(THRESHOLD_LABELS),
}


def footnote(shown: Iterable[Estimate]) -> str:
    """It ends a caption, so that it goes wherever the table does."""
    return (
        " * By the default method, as resampling shows too little uncertainty for a value that is "
        "at its limit or held at a target."
    ) * any(map(has_stand_in, shown))


def participants(wording: Wording) -> Table:
    cohorts, names = wording.results.cohorts, wording.names
    everyone = [each.labelled + each.unlabelled + sum(each.left_out.values()) for each in cohorts]
    counts = {"Rows in the data": everyone}
    for column, fault in dict.fromkeys(reason for each in cohorts for reason in each.left_out):
        title = f"Left out, as {names.of(column)} {fault}"
        counts[title] = [each.left_out.get((column, fault), 0) for each in cohorts]
    if any(each.unlabelled for each in cohorts):
        counts["With no reference result"] = [each.unlabelled for each in cohorts]
    counts |= {
        "Analysed": [each.labelled for each in cohorts],
        f"Analysed, {names.having(1)}": [each.positives for each in cohorts],
        f"Analysed, {names.having(0)}": [each.negatives for each in cohorts],
    }
    rows = [[title, *(f"{n:,}" for n in numbers)] for title, numbers in counts.items()]
    return Table("participants", "The flow of cases.", [["", *(c.name for c in cohorts)], *rows])


def main(wording: Wording) -> Table:
    """One cohort's few tests stand side by side. Otherwise the cohorts do, under each test."""
    results = wording.results
    is_across = len(results.cohorts) == 1 and 1 < len(results.by_test) <= _MOST_TESTS_ACROSS
    if is_across:
        rows = [["", *(wording.test(each.test) for each in results.by_test)]]
        rows += _figures(wording, results.by_test)
    else:
        rows = [["", *(each.name for each in results.cohorts)]]
        for test, some in groupby(results.by_test, lambda each: each.test):
            of_test = list(some)
            rows.append([f"{wording.test(test)}. {wording.decision_rule(of_test[0])}"])
            rows += _figures(wording, of_test)
    shown = (each.sampled[name] for each in results.by_test for name in _main_names(each))
    caption = f"Main results: each figure with its {wording.level} interval, and its counts."
    if wording.study.roles.weight is not None:
        caption += " The counts are sums of weights."
    if wording.study.roles.unverified:
        caption = (
            f"Main results, with {wording.level} intervals, corrected for partial verification."
        )
    if any(applies(each, "indet_frac") for each in results.by_test):
        caption += " Sensitivity, specificity and accuracy are among determinate cases."
    for each in results.by_test if is_across else ():
        caption += f" For {wording.test(each.test)}: {wording.decision_rule(each)}"
    return Table("main", caption + footnote(shown), rows)


def _main_names(result: Result) -> list[str]:
    promised = [name for name in result.test.traits.goals if name.startswith(("sn_", "sp_"))]
    on_failures = ["invalid_rate", "sn_itd", "sp_itd"] * ("invalid_rate" in result.sampled)
    names = *MAIN, "referred", *on_failures, *promised, *result.added, "auroc"
    return [name for name in names if applies(result, name)]


def _figures(wording: Wording, columns: Sequence[Result]) -> Iterator[list[str]]:
    def cell(result: Result, name: str) -> str:
        if name not in _main_names(result):
            return ""
        each = result.sampled[name]
        return wording.counted(name, each) + ", target missed" * (
            result.missed_targets.get(name) is each
        )

    labels = {name: r.sampled[name].label for r in columns for name in _main_names(r)}
    for name, label in labels.items():
        yield [TITLES.get(name, label), *(cell(each, name) for each in columns)]


def zones(wording: Wording) -> Iterator[Table]:
    roles = wording.study.roles
    if not (results := [each for each in wording.results.by_test if each.has_calls]):
        return
    kept = [zone for zone in range(len(ZONES)) if zone != INVALID or roles.invalid]
    rows = [["Cases", *(ZONES[zone].title() for zone in kept), "Total"]]
    is_weighted = roles.weight is not None and not roles.unverified
    for result in results:
        cells = (result.zones.weights if is_weighted else result.zones.rows)[:, kept]
        well, ill, unlabelled = np.c_[cells, cells.sum(axis=1)]
        shares = [
            wording.number("ppv", a / b) if b else "" for a, b in zip(ill, ill + well, strict=True)
        ]
        rows += [[wording.place(result)]] * bool(wording.place(result))
        rows += [[wording.with_label(1), *map(count_text, ill)]]
        rows += [[wording.with_label(0), *map(count_text, well)]]
        rows += [["No reference result", *map(count_text, unlabelled)]] * bool(unlabelled.any())
        rows += [["Total", *map(count_text, ill + well + unlabelled)]]
        among = ", of the verified" * bool(unlabelled.any())
        rows += [[f"Share {wording.names.having(1)}{among}", *shares]]
    weighted = " The cells are sums of weights." * is_weighted
    yield Table("zones", f"The test's result against the reference.{weighted}", rows)


def counts_by_zone(result: Result) -> Table:
    """For a terminal."""
    kept = [
        zone for zone in range(len(ZONES)) if zone != INVALID or "invalid_rate" in result.stated
    ]
    header = ["", "called negative", "indeterminate", "called positive", "invalid"]
    named = zip(
        ("negatives", "positives", "unlabelled"), result.zones.weights.round(12), strict=True
    )
    rows = [[name, *(f"{count:,.10g}" for count in cells[kept])] for name, cells in named]
    has_unlabelled = result.zones.rows[UNLABELLED].any()
    return Table("zones", "", [header[: len(kept) + 1], *rows[: 2 + bool(has_unlabelled)]])


def at_prevalences(wording: Wording) -> Iterator[Table]:
    names = "ppv", "npv", "accuracy_at_prevalence", "indet_frac_at_prevalence"
    rows = [["Prevalence", "PPV", "NPV", "Accuracy", "Indeterminate"]]
    for result in (each for each in wording.results.evaluated if each.test.prevalences):
        rows += [[wording.place(result)]] * bool(wording.place(result))
        for at in result.test.prevalences:
            cells = (wording.cell(k, result.at[at][k]) * applies(result, k) for k in names)
            rows.append([percent(at), *cells])
    if rows[1:]:
        yield Table("prevalences", f"At other prevalences, with {wording.level} intervals.", rows)


def statistics(wording: Wording, result: Result) -> Iterator[Block]:
    stated = result.stated
    rows = [["", f"Estimate ({wording.level} interval)", "Apparent", "Out of bag"]]
    for title, names in (_GROUPS | {"Added statistics": list(result.added)}).items():
        if any(name in stated for name in names):
            rows.append([title])
        for name in filter(stated.__contains__, names):
            each, cell = stated[name], wording.cell(name, stated[name])
            if name in THRESHOLD_LABELS:
                cell = _threshold_cell(
                    wording, wording.results.thresholds[result.test][name == "upper"], each
                )
            label = "AUROC" if name == "auroc" else each.label
            if name not in result.added:
                label = label.replace(", determinate cases", "")
            apparent = "" if each.apparent is None else wording.number(name, each.apparent)
            rows.append([label, cell, apparent, stored_out_of_bag(each)])
    place = f" for {wording.place(result)}" * bool(wording.place(result))
    caption = f"Every statistic{place}.{footnote(stated.values())}"
    yield Table("statistics", caption, without_empty_columns(rows))
    yield from _remarks.notes(stated, shown=stated)
    if result.has_calls and stated["sn"].apparent is not None:
        yield "An apparent value is the one on the rows that tuned the band, before the correction."
    thresholds = [stated[name] for name in THRESHOLD_LABELS if name in stated]
    if any(each.reason is None for each in thresholds):
        yield "A threshold's interval is for where the population just meets the target."
    if any(each.reason for each in thresholds):
        yield (
            f"A threshold's range holds the middle {wording.level} of the resamples' thresholds. "
            "It "
            "shows how much the choice varies, and is not a confidence interval."
        )


def _threshold_cell(wording: Wording, exact: str, each: Estimate) -> str:
    digits = max(6, len(Decimal(exact).as_tuple().digits))  # which decide every row
    if each.reason is None:
        return with_interval(float(exact), each.low, each.high, digits)
    ends = _resampled_range(each, wording.study.confidence_level)
    return "{} (range {})".format(*value_and_interval(float(exact), *ends, digits))


def without_empty_columns(rows: list[list[str]]) -> list[list[str]]:
    """The first row is the header, and a row of one cell is a heading."""
    full = [row for row in rows[1:] if row[1:]]
    kept = [k for k in range(len(rows[0])) if k < 2 or any(row[k] for row in full)]
    return [[row[k] for k in kept if k < len(row)] for row in rows]


def _resampled_range(threshold: Estimate, level: float) -> tuple[float, float]:
    """The middle of a threshold's resampled values. It is no confidence interval."""
    assert threshold.distribution is not None
    values = np.sort(threshold.distribution[~np.isnan(threshold.distribution)])
    if not len(values):
        return math.nan, math.nan
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2], method="nearest")
    return float(low), float(high)


def subgroups(wording: Wording, column: str, names: Sequence[str]) -> Iterator[Table]:
    results = [each for each in wording.results.evaluated if each.subgroups]
    if not (names := [name for name in names if any(applies(each, name) for each in results)]):
        return
    rows, shown = [["", "Total", *(TITLES[name] for name in names)]], list[Estimate]()
    for result in results:
        rows += [[wording.place(result)]] * (len(results) > 1)
        for group, each in result.subgroups[column].items():
            found = {name: each.sampled[name] for name in names if applies(result, name)}
            cells = (wording.cell(k, found[k]) if k in found else "" for k in names)
            rows.append([group, count_text(each.zones.weights[:UNLABELLED].sum()), *cells])
            shown += found.values()
    caption = f"By {wording.names.of(column)}, with {wording.level} intervals."
    yield Table("subgroups", caption + footnote(shown), rows)


def calibration(wording: Wording, found: Calibration) -> Iterator[Block]:
    table, intervals = found.table, found.intervals

    def limited(name: str) -> str:
        """These limits assume independent rows, so clusters get none."""
        value, low, high = (getattr(table, name + end) for end in ("", "_low", "_high"))
        return figure(value) if found.cohort.clusters else with_interval(value, low, high)

    rows = [
        ["", "Estimate"],
        *([each.label, wording.cell(name, each)] for name, each in intervals.items()),
        ["ECE expected from noise alone", figure(table.ece_floor)],
        ["Brier score due to miscalibration", figure(table.miscalibration)],
        ["Observed over expected (1 is ideal)", limited("observed_to_expected")],
        ["Calibration slope (1 is ideal)", limited("slope")],
        ["Calibration in the large (0 is ideal)", limited("intercept_in_the_large")],
    ]
    caption = f"Calibration of {wording.names.of(found.marker.name)}{wording.within(found.cohort)}."
    yield Table("calibration", caption, rows)
    yield from _remarks.notes(intervals, shown=intervals)
    yield table.why_no_slope or ""

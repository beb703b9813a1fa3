"""The tables of the figures themselves. `_contrast_tables` has those of differences."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby

import grayzone as gz
from grayzone._text import figure, percent, value_and_interval, with_interval
from grayzone.inference._printing import stored_out_of_bag
from grayzone.inference.fits._model import THRESHOLD_LABELS
from grayzone.report import _remarks
from grayzone.report._analysis import Calibration, Entry
from grayzone.report._blocks import Block, Table
from grayzone.report._plan import PUBLISHED_CALLS
from grayzone.report._voice import TITLES, Voice, has_stand_in

MAIN = "accuracy", "ppv", "npv", "sn", "sp", "indet_frac"
_OF_TWO_THRESHOLDS = "indet_frac", "sn_rule_out", "sp_rule_in", "sn_itd", "sp_itd"
"""With one threshold, these are 0 or repeat the sensitivity and the specificity."""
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
    "Likelihood ratios": ["lr_pos", "lr_neg", "lr_indet"],
    "Whatever the band": ["auroc", "prevalence"],
    "Thresholds": list(THRESHOLD_LABELS),
}


def footnote(shown: Iterable[gz.Estimate]) -> str:
    """It ends a caption, so that it goes wherever the table does."""
    return (
        " * By the default method, as resampling shows too little uncertainty for a value that is "
        "at its limit or held at a target."
    ) * any(map(has_stand_in, shown))


def applies(entry: Entry, name: str) -> bool:
    return not (entry.has_one_threshold and name.startswith(_OF_TWO_THRESHOLDS))


def _by_arm(entries: Sequence[Entry]) -> list[list[Entry]]:
    return [list(some) for _, some in groupby(entries, lambda each: each.arm)]


def participants(voice: Voice) -> Table:
    rosters = voice.study.rosters
    reasons = dict.fromkeys(reason for each in rosters for reason in each.left_out)
    counts = {"Rows in the data": [sum(r.cases.sizes) + sum(r.left_out.values()) for r in rosters]}
    for column, fault in reasons:
        title = f"Left out, as {voice.names.of(column)} {fault}"
        counts[title] = [each.left_out.get((column, fault), 0) for each in rosters]
    counts |= {"Analysed": [sum(r.cases.sizes) for r in rosters]}
    counts |= {
        f"Analysed, {voice.names.having(k)}": [r.cases.sizes[k] for r in rosters] for k in (1, 0)
    }
    rows = [[title, *(f"{n:,}" for n in numbers)] for title, numbers in counts.items()]
    return Table("participants", "The flow of cases.", [["", *(r.name for r in rosters)], *rows])


def main(voice: Voice) -> Iterator[Block]:
    rows, shown = [["", *(each.name for each in voice.study.rosters)]], []
    for entries in _by_arm(voice.analysis.entries):
        first, names = entries[0], ["auroc"]
        if first.band:
            promised = [name for name in first.arm.traits.goals if name.startswith(("sn_", "sp_"))]
            names = [*MAIN, *promised, *first.arm.statistics, "auroc"]
            if voice.plan.calls is not PUBLISHED_CALLS:
                rows.append([f"{voice.arm(first)}. {voice.decision_rule(first)}"])
        else:
            side = "Low" if first.arm.marker.low_is_positive else "High"
            rows.append([f"{voice.arm(first)} has no thresholds. {side} values count as positive."])
        for name in (each for each in names if each in first.sampled and applies(first, each)):
            shown += (estimates := [each.sampled[name] for each in entries])
            cells = [
                voice.counted(name, each)
                + ", target missed" * (entry.missed_targets.get(name) is each)
                for entry, each in zip(entries, estimates, strict=True)
            ]
            rows.append([TITLES.get(name, estimates[0].label), *cells])
    caption = f"Main results: each figure with its {voice.level} interval, and its counts."
    yield Table("main", caption + footnote(shown), rows)


def zones(voice: Voice) -> Table:
    rows = [["Cases", "Negative", "Indeterminate", "Positive", "Total"]]
    for entry in (each for each in voice.analysis.entries if each.band):
        assert entry.result.table is not None
        healthy, ill = ([*row[[0, 2, 1]], row.sum()] for row in entry.result.table)
        totals = [a + b for a, b in zip(healthy, ill, strict=True)]
        shares = [voice.number("ppv", a / b) if b else "" for a, b in zip(ill, totals, strict=True)]
        having = [voice.names.having(label) for label in (0, 1)]
        rows += [[voice.place(entry)]] * bool(voice.place(entry))
        rows += [
            [f"W{having[1][1:]}", *map(_count, ill)],
            [f"W{having[0][1:]}", *map(_count, healthy)],
        ]
        rows += [["Total", *map(_count, totals)], [f"Share {having[1]}", *shares]]
    weighted = " The cells are sums of weights." * voice.analysis.first.roster.cases.is_weighted
    return Table("zones", f"The test's result against the truth.{weighted}", rows)


def at_prevalences(voice: Voice) -> Iterator[Table]:
    names = "ppv", "npv", "accuracy_at_prevalence", "indet_frac_at_prevalence"
    rows = [["Prevalence", "PPV", "NPV", "Accuracy", "Indeterminate"]]
    for entry in (each for each in voice.analysis.evaluated if each.arm.prevalences):
        rows += [[voice.place(entry)]] * bool(voice.place(entry))
        for at in entry.arm.prevalences:
            cells = (voice.cell(k, entry.at[at][k]) * applies(entry, k) for k in names)
            rows.append([percent(at), *cells])
    if rows[1:]:
        yield Table("prevalences", f"At other prevalences, with {voice.level} intervals.", rows)


def requirements(voice: Voice) -> Iterator[Block]:
    if not (verdicts := voice.analysis.verdicts):
        return
    rows = [["", "Rows", "Limit", "Result"]]
    for each in verdicts:
        where = _remarks.whose(voice, each) or "all rows"
        rows.append(
            [str(each.requirement), where, each.limit_text, "met" if each.is_met else "MISSED"]
        )
    yield Table("requirements", "Whether each goal is met.", rows)
    yield (
        f"Each is judged by a limit of the {voice.level} interval, which is a one-sided test at "
        f"{percent((1 - voice.study.settings.level) / 2)}."
    )


def statistics(voice: Voice, entry: Entry) -> Iterator[Block]:
    result = entry.result
    rows = [["", f"Estimate ({voice.level} interval)", "Apparent", "Out of bag"]]
    for title, names in (_GROUPS | {"Added statistics": list(entry.arm.statistics)}).items():
        if any(name in result for name in names):
            rows.append([title])
        for name in filter(result.__contains__, names):
            each, cell = result[name], voice.cell(name, result[name])
            if name in THRESHOLD_LABELS:
                cell = _threshold_cell(voice, voice.thresholds(entry)[name == "upper"], each)
            label = "AUROC" if name == "auroc" else each.label
            if name not in entry.arm.statistics:
                label = label.replace(", determinate cases", "")
            apparent = "" if each.apparent is None else voice.number(name, each.apparent)
            rows.append([label, cell, apparent, stored_out_of_bag(each)])
    place = f" for {voice.place(entry)}" * bool(voice.place(entry))
    caption = f"Every statistic{place}.{footnote(result.values())}"
    yield Table("statistics", caption, without_empty_columns(rows))
    yield from _remarks.notes(result, shown=result)
    if result["prevalence" if entry.band is None else "sn"].apparent is not None:
        yield "An apparent value is the one on the rows that tuned the band, before the correction."
    thresholds = [result[name] for name in THRESHOLD_LABELS if name in result]
    if any(each.reason is None for each in thresholds):
        yield "A threshold's interval is for where the population just meets the target."
    if any(each.reason for each in thresholds):
        yield (
            f"A threshold's range holds the middle {voice.level} of the resamples' thresholds. It "
            "shows how much the choice varies, and is not a confidence interval."
        )


def _threshold_cell(voice: Voice, exact: str, each: gz.Estimate) -> str:
    digits = max(6, len(Decimal(exact).as_tuple().digits))  # which decide every row
    if each.reason is None:
        return with_interval(float(exact), each.low, each.high, digits)
    ends = _remarks.resampled_range(each, voice.study.settings.level)
    return "{} (range {})".format(*value_and_interval(float(exact), *ends, digits))


def without_empty_columns(rows: list[list[str]]) -> list[list[str]]:
    """The first row is the header, and a row of one cell is a heading."""
    full = [row for row in rows[1:] if row[1:]]
    kept = [k for k in range(len(rows[0])) if k < 2 or any(row[k] for row in full)]
    return [[row[k] for k in kept if k < len(row)] for row in rows]


def subgroups(voice: Voice, column: str, names: Sequence[str]) -> Table:
    entries = [each for each in voice.analysis.evaluated if each.band and each.subgroups]
    names = [k for k in names if k in entries[0].result and any(applies(e, k) for e in entries)]
    rows, shown = [["", "Total", *(TITLES[name] for name in names)]], list[gz.Estimate]()
    for entry in entries:
        rows += [[voice.place(entry)]] * (len(entries) > 1)
        for group, each in entry.subgroups[column].items():
            result = each.sampled
            assert result.table is not None
            cells = (voice.cell(name, result[name]) * applies(entry, name) for name in names)
            rows.append([group, _count(result.table.sum()), *cells])
            shown += (result[name] for name in names)
    caption = f"By {voice.names.of(column)}, with {voice.level} intervals."
    return Table("subgroups", caption + footnote(shown), rows)


def _count(weight: float) -> str:
    return f"{weight:,.0f}" if weight % 1 == 0 or weight > 1000 else f"{weight:.4g}"


def calibration(voice: Voice, found: Calibration) -> Iterator[Block]:
    table, intervals = found.table, found.intervals

    def limited(name: str) -> str:
        """These limits assume independent rows, so clusters get none."""
        value, low, high = (getattr(table, name + end) for end in ("", "_low", "_high"))
        return figure(value) if found.roster.cases.is_clustered else with_interval(value, low, high)

    rows = [
        ["", "Estimate"],
        *([each.label, voice.cell(name, each)] for name, each in intervals.items()),
        ["ECE expected from noise alone", figure(table.ece_floor)],
        ["Brier score due to miscalibration", figure(table.miscalibration)],
        ["Observed over expected (1 is ideal)", limited("observed_to_expected")],
        ["Calibration slope (1 is ideal)", limited("slope")],
        ["Calibration in the large (0 is ideal)", limited("intercept_in_the_large")],
    ]
    caption = f"Calibration of {voice.names.of(found.marker.name)}{voice.within(found.roster)}."
    yield Table("calibration", caption, rows)
    yield from _remarks.notes(intervals, shown=intervals)
    yield table.why_no_slope or ""

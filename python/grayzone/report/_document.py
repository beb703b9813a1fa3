"""A report's sections, which the terminal and the page both show; and its JSON."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import grayzone as gz
from grayzone._text import aligned, figure, interval, percent, with_interval
from grayzone.inference import _stand_ins as stand_ins
from grayzone.inference._results import (
    THRESHOLD_LABELS,
    count_rows,
    estimate_record,
    for_json,
    out_of_bag_text,
    p_value_text,
)
from grayzone.report import _prose, _remarks
from grayzone.report._analysis import Analysis

Table = list[list[str]]
"""The first row is the header."""

HEADLINE = {
    "sn": "Sensitivity",
    "sp": "Specificity",
    "indet_frac": "Indeterminate",
    "auroc": "AUROC",
}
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
_COMPARED = "auroc", "sn", "sp", "sn_rule_out", "sp_rule_in", "sn_itd", "sp_itd", "indet_frac"


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: list[str | Table]
    """Paragraphs and tables. A row of one cell is a heading within its table."""


def headline(analysis: Analysis) -> dict[str, str]:
    return {name: title for name, title in HEADLINE.items() if name in analysis.result}


def sections(analysis: Analysis) -> Iterator[Section]:
    study, result = analysis.study, analysis.result
    assert result.table is not None
    rule = _prose.decision_rule(study, study.marker, result.band)
    alerts = [f"Warning: {text}" for text in _remarks.warnings(analysis)]
    weighted = ["The table holds sums of weights."] * study.cases.is_weighted
    about = " ".join(_prose.origin(study))
    lead = [about, rule, *alerts, _remarks.to_quote(analysis)]
    yield Section("band", "The band", [*lead, count_rows(result.table), *weighted])
    if study.requirements:
        yield Section("requirements", "Requirements", list(_requirements(analysis)))
    yield Section("statistics", "Statistics", list(_statistics(analysis)))
    if analysis.subgroups:
        yield Section("subgroups", f"By {study.by}", list(_subgroups(analysis)))
    if study.other:
        title = f"{study.marker.name} against {study.other.name}"
        yield Section("comparison", title, list(_comparison(analysis)))
    if analysis.calibration:
        blocks = _calibration(*analysis.calibration, is_clustered=study.cases.is_clustered)
        yield Section("calibration", "Calibration", list(blocks))
    if read := [*study.reading.notes, *filter(None, [" ".join(_prose.on_tables(analysis))])]:
        yield Section("reading", "How the data was read", list(read))


def _requirements(analysis: Analysis) -> Iterator[str | Table]:
    rows = [["", analysis.study.by or "Rows", "Limit", "Result"]]
    for each in analysis.verdicts:
        group = "all rows" if each.group is None else each.group
        rows.append(
            [str(each.requirement), group, each.limit_text, "met" if each.is_met else "MISSED"]
        )
    yield rows
    level = analysis.result.confidence_level
    yield (
        f"Each is judged by a limit of the {percent(level)} interval, which is a one-sided test at "
        f"{percent((1 - level) / 2)}."
    )


def _cell(each: gz.Estimate) -> str:
    return with_interval(each.estimate, each.low, each.high) + " *" * _has_stand_in(each)


def _out_of_bag_cell(each: gz.Estimate, result: gz.Evaluation) -> str:
    """The one interval of "auto" serves both estimates."""
    if each.out_of_bag is None or _remarks.quotes_out_of_bag(result):
        return out_of_bag_text(each)
    return figure(each.out_of_bag)


def _has_stand_in(each: gz.Estimate) -> bool:
    return each.method in stand_ins.METHODS


def _footnote(shown: Iterable[gz.Estimate]) -> list[str]:
    text = (
        "* From a formula, as resampling shows too little uncertainty for a value that is at its "
        "limit or held at a target."
    )
    return [text] if any(map(_has_stand_in, shown)) else []


def _statistics(analysis: Analysis) -> Iterator[str | Table]:
    study, result = analysis.study, analysis.result
    level = f" ({percent(result.confidence_level)} interval)"
    rows = [["", "Estimate" + level, *(["Out of bag"] if result.rule else [])]]
    if _remarks.quotes_out_of_bag(result):
        rows = [["", "Apparent" + level, "Out of bag" + level]]
    exact = _prose.threshold_texts(study, study.marker, result.band) if result.band else []
    thresholds = dict(zip(THRESHOLD_LABELS, exact, strict=False))
    for title, names in (_GROUPS | {"Added statistics": list(study.statistics)}).items():
        if any(name in result for name in names):
            rows.append([title])
        for name in filter(result.__contains__, names):
            each, cell = result[name], _cell(result[name])
            if name in thresholds:
                cell = f"{thresholds[name]} ({interval(each.low, each.high, 6)})"
            label = "AUROC" if name == "auroc" else each.label
            label = label if name in study.statistics else label.removesuffix(", determinate cases")
            rows.append([label, cell, _out_of_bag_cell(each, result)][: len(rows[0])])
    yield rows
    yield from _footnote(result.values())
    yield from _remarks.notes(result, shown=result)
    if result.rule and not _remarks.quotes_out_of_bag(result):
        yield (
            "Out of bag is how the resamples' bands did on rows that they had not seen. It is free "
            "of flattery, but it describes those bands, and not this very one."
        )
    if result.rule:
        yield "The thresholds' intervals are for the band that unlimited data would give."


def _subgroups(analysis: Analysis) -> Iterator[str | Table]:
    shown = headline(analysis)
    rows = [["", "Total", *shown.values()]]
    for name, result in analysis.subgroups.items():
        assert result.table is not None
        rows.append([name, f"{result.table.sum():,.10g}", *(_cell(result[key]) for key in shown)])
    yield rows
    yield from _footnote(r[key] for r in analysis.subgroups.values() for key in shown)
    yield "Sensitivity and specificity are among determinate cases, at the overall thresholds."
    if analysis.result.rule:
        yield "These rows also tuned the thresholds, which the intervals do not allow for."
    yield from _remarks.on_subgroups(analysis, shown)


def _comparison(analysis: Analysis) -> Iterator[str | Table]:
    study, comparison = analysis.study, analysis.comparison
    assert comparison is not None
    assert study.other is not None
    if comparison.result.table is not None:
        yield _prose.decision_rule(study, study.other, comparison.result.band)
    else:
        side = "Low" if study.other.low_is_positive else "High"
        yield f"{side} {study.other.name} counts as positive."
        yield "It has no thresholds, so only what needs no band is compared."
    level = percent(analysis.result.confidence_level)
    header = ["", study.marker.name, study.other.name, f"Difference ({level} interval)", "P"]
    rows = [[*header, "Difference out of bag"] if analysis.result.rule else header]
    shown = {
        name: each
        for name in (*_COMPARED, *study.statistics)
        if (each := comparison.difference.get(name))
    }
    for name, each in shown.items():
        own = [figure(result[name].estimate) for result in (analysis.result, comparison.result)]
        label = "AUROC" if name == "auroc" else analysis.result[name].label
        rows.append(
            [label, *own, _cell(each), p_value_text(each), _out_of_bag_cell(each, analysis.result)][
                : len(rows[0])
            ]
        )
    yield rows
    yield from _footnote(shown.values())
    yield from _remarks.on_comparison(analysis, shown)
    if (test := comparison.delong) and test.p_value is not None:
        p = "p < 1e-300" if test.p_value < 1e-300 else f"p = {figure(test.p_value, 3)}"
        difference = with_interval(test.estimate, test.low, test.high)
        yield f"DeLong's test of the AUROC: {difference}, {p}."


def _calibration(
    table: gz.Reliability, intervals: gz.Evaluation, *, is_clustered: bool
) -> Iterator[str | Table]:
    def limited(name: str) -> str:
        """These limits assume independent rows, so clusters get none."""
        value, low, high = (getattr(table, name + end) for end in ("", "_low", "_high"))
        return figure(value) if is_clustered else with_interval(value, low, high)

    yield [
        ["", "Estimate"],
        *([each.label, _cell(each)] for each in intervals.values()),
        ["ECE expected from noise alone", figure(table.ece_floor)],
        ["Brier score due to miscalibration", figure(table.miscalibration)],
        ["Observed over expected (1 is ideal)", limited("observed_to_expected")],
        ["Calibration slope (1 is ideal)", limited("slope")],
        ["Calibration in the large (0 is ideal)", limited("intercept_in_the_large")],
    ]
    yield from _remarks.notes(intervals, shown=intervals)
    if table.num_certain:
        yield f"The last two leave out {table.num_certain:,} predictions of exactly 0 or 1."


def printable(text: str) -> str:
    """With escapes for control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def terminal_text(title: str, parts: Sequence[Section]) -> str:
    lines = [printable(title)]
    for section in parts:
        lines += ["", printable(section.title), "-" * min(len(section.title), 100)]
        for block in section.blocks:
            lines.append(
                textwrap.fill(printable(block), 100)
                if isinstance(block, str)
                else _table_text(block)
            )
    return "\n".join(lines)


def _table_text(table: Table) -> str:
    indent = "  " if any(len(row) == 1 for row in table) else ""
    rows = [
        [indent + row[0], *row[1:]] if row[1:] else row + [""] * (len(table[0]) - 1)
        for row in table
    ]
    return aligned([list(map(printable, row)) for row in rows])


def json_text(analysis: Analysis, command: str) -> str:
    def record(result: gz.Evaluation) -> dict[str, Any]:
        return json.loads(result.to_json())

    study, comparison = analysis.study, analysis.comparison
    is_given = isinstance(study.choice, gz.Band)
    rule = study.choice.to_dict() if isinstance(study.choice, gz.Rule) else None
    content = {
        "command": command,
        "score": vars(study.marker),
        "rows": sum(study.cases.sizes),
        "tuning_rows": sum(study.tuning.sizes) if study.tuning and not is_given else None,
        "dropped_rows": study.reading.dropped,
        "excluded_rows": study.reading.excluded,
        "reading": [*study.reading.notes, *_prose.on_tables(analysis)],
        "stated_prevalence": study.prevalence,
        **record(analysis.result),
        "format": "grayzone.report",
        "version": 1,
        "rule": rule,
        "warnings": list(_remarks.warnings(analysis)),
        "methods": " ".join(_prose.methods(analysis)),
        "requirements": [
            {**vars(each.requirement), "group": each.group, "limit": each.limit, "met": each.is_met}
            for each in analysis.verdicts
        ],
        "subgroups": {name: record(result) for name, result in analysis.subgroups.items()},
        "comparison": comparison
        and {
            "score": vars(study.other),
            **record(comparison.result),
            "rule": rule,
            "difference": record(comparison.difference),
            "delong": comparison.delong and estimate_record(comparison.delong),
        },
        "calibration": analysis.calibration
        and {
            **record(analysis.calibration[1]),
            "reliability": {
                k: np.asarray(v).tolist() for k, v in vars(analysis.calibration[0]).items()
            },
        },
    }
    return json.dumps(for_json(content), indent=2, allow_nan=False, default=repr) + "\n"

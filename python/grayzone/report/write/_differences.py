"""The tables of differences, with their P values."""

import math
from collections.abc import Iterator, Sequence

from grayzone.inference._printing import is_least_p_value, stored_out_of_bag
from grayzone.inference._results import Estimate
from grayzone.report._document import Block, Table
from grayzone.report._results import Contrast, Family, Results
from grayzone.report.study._goals import OF_DIFFERENCE
from grayzone.report.write import _remarks
from grayzone.report.write._tables import footnote, without_empty_columns
from grayzone.report.write._wording import HEADLINE, MAIN, TITLES, Wording, applies

_LEAST_SHOWN = 0.001


def shown_in(results: Results, family: Family) -> list[str]:
    """The statistics whose differences a document shows. The JSON has all of them."""
    first = family.results[0]
    if family.among == "subgroups":
        names = [*HEADLINE] if first in results.leading(first.cohort) else []
    else:
        goals = (
            g.statistic.removesuffix(OF_DIFFERENCE)
            for g in results.study.goals
            if g.is_on_difference
        )
        names = ["auroc", *MAIN, *first.added, *(goals if family.among == "markers" else ())]
    in_all = family.contrasts[0].difference
    return [
        k
        for k in dict.fromkeys(names)
        if k in in_all and any(applies(r, k) for r in family.results)
    ]


def p_text(each: Estimate, p_value: float | None) -> str:
    """`p_value` is the estimate's own, or that adjusted."""
    if p_value is None or math.isnan(p_value):
        return ""
    if p_value < _LEAST_SHOWN:
        return f"< {_LEAST_SHOWN}"
    is_borderline = f"{p_value:.2g}" == "0.05"
    return f"{'<= ' * is_least_p_value(each)}{p_value:#.{2 + is_borderline}g}"


def p_clause(each: Estimate, p_value: float | None) -> str:
    text = p_text(each, p_value)
    return text and (f"P {text}" if text.startswith("<") else f"P = {text}")


def among_markers(wording: Wording) -> Iterator[Block]:
    families, with_area = wording.results.among("markers"), set()
    for family in families:
        first, names = family.results[0], shown_in(wording.results, family)
        if first.cohort in with_area:  # the AUROC is the same under every rule
            names = [name for name in names if name != "auroc"]
        with_area.add(first.cohort)
        has_bands = "sn" in family.contrasts[0].difference
        rule = f" with {first.test.title}" * (has_bands and not first.test.marker.calls)
        shared = (
            f"{family.shared_rows:,} cases with a valid result of each"
            if family.shared_rows
            else "same cases"
        )
        caption = f"Markers compared on the {shared}{rule}{wording.within(first.cohort)}."
        if not all(each.has_calls for each in family.results):
            caption += " Not all have thresholds, so only what needs none is compared."
        elif all(each.is_tuned for each in family.results):
            caption += (
                " The figures are the apparent ones, not corrected for tuning, so quote a marker's "
                "own from the main table."
            )
        yield from _table(wording, "markers", caption, [(family, names)])
    yield from _remarks.on_markers(wording, families)


def among_cohorts(wording: Wording) -> Iterator[Block]:
    results = wording.results
    if not (families := [(each, shown_in(results, each)) for each in results.among("cohorts")]):
        return
    yield from _table(wording, "cohorts", "Each later cohort minus an earlier one.", families)
    if wording.study.has_rule:
        tuning = results.cohorts[0].name
        yield (
            f"The thresholds were chosen on {tuning}, so a fall in other cohorts is to be expected."
        )


def among_subgroups(wording: Wording, column: str) -> Iterator[Block]:
    results = wording.results
    shown = [(f, shown_in(results, f)) for f in results.among("subgroups") if f.by == column]
    if not (shown := [(family, names) for family, names in shown if names]):
        return
    columns = [name for name in HEADLINE if any(name in names for _, names in shown)]
    rows = [["", *(TITLES[name] for name in columns)]]
    for family, names in shown:
        rows += [[wording.place(family.results[0])]] * (len(shown) > 1)
        kind = "adjusted " * (len(family.contrasts) > 1)
        for contrast, adjusted in zip(family.contrasts, family.adjusted, strict=True):
            cells = dict.fromkeys(columns, "")
            for name in names:
                test = p_clause(each := contrast.difference[name], adjusted[name])
                cells[name] = wording.cell(name, each) + f", {kind}{test}" * bool(test)
            rows.append([" minus ".join(contrast.names), *cells.values()])
    caption = f"Each group of {wording.names.of(column)} against the largest."
    yield Table("subgroups-compared", f"{caption} {_legend(wording, [f for f, _ in shown])}", rows)
    if results.first.cohort.clusters:
        yield (
            "The differences take the two sides as independent, which they are not if a cluster "
            "has rows in both."
        )


def _table(
    wording: Wording, key: str, caption: str, shown: Sequence[tuple[Family, Sequence[str]]]
) -> Iterator[Block]:
    families, is_paired = [family for family, _ in shown], key == "markers"

    def named(contrast: Contrast) -> list[str]:
        return [wording.names.of(name) if is_paired else name for name in contrast.names]

    is_adjusted = len(families[0].contrasts) > 1
    sides = ["First", "Second"] if is_paired else ["Later", "Earlier"]
    header = ["", *(sides if is_adjusted else named(families[0].contrasts[0])), "Difference", "P"]
    rows, estimates = [header + ["Adjusted P"] * is_adjusted + ["Out of bag"]], []
    for family, names in shown:
        for contrast, adjusted in zip(family.contrasts, family.adjusted, strict=True):
            heading = [wording.test(family.results[0].test)] * (len(families) > 1)
            heading += [" minus ".join(named(contrast))] * is_adjusted
            rows += [[": ".join(heading)]] * bool(heading)
            for name in names:
                if (each := contrast.shown(name)) is None or each.low == each.high == 0:
                    continue
                label = TITLES.get(name, contrast.own[0][name].label)
                own = [wording.number(name, _compared(side[name], each)) for side in contrast.own]
                row = [label, *own, wording.cell(name, each), p_text(each, each.p_value)]
                row += [p_text(each, adjusted[name])] * is_adjusted
                rows.append([*row, stored_out_of_bag(each)])
                estimates.append(each)
    caption = f"{caption} {_legend(wording, families)}{footnote(estimates)}"
    yield Table(f"{key}-compared", caption, without_empty_columns(rows))


def _legend(wording: Wording, families: Sequence[Family]) -> str:
    points = ", and those of percentages are in points" * wording.in_percent
    text = f"Differences have {wording.level} intervals{points}."
    if any(each.contrasts[1:] for each in families):
        text += " Holm's method adjusts each statistic's P values for the number of its tests."
    return text


def _compared(own: Estimate, difference: Estimate) -> float:
    """A difference between two rules is of their apparent values, so those are shown."""
    is_uncorrected = difference.apparent == difference.estimate
    return own.apparent if is_uncorrected and own.apparent is not None else own.estimate

"""The tables of differences, with their P values."""

import math
from collections.abc import Iterator, Sequence

import grayzone as gz
from grayzone.inference._printing import is_least_p_value, stored_out_of_bag
from grayzone.report import _remarks
from grayzone.report._blocks import Block, Table
from grayzone.report._contrasts import Contrast, Family
from grayzone.report._tables import MAIN, applies, footnote, without_empty_columns
from grayzone.report._voice import TITLES, Voice

_LEAST_SHOWN = 0.001


def p_text(each: gz.Estimate, p_value: float | None) -> str:
    """`p_value` is the estimate's own, or that adjusted."""
    if p_value is None or math.isnan(p_value):
        return ""
    if p_value < _LEAST_SHOWN:
        return f"< {_LEAST_SHOWN}"
    is_borderline = f"{p_value:.2g}" == "0.05"
    return f"{'<= ' * is_least_p_value(each)}{p_value:#.{2 + is_borderline}g}"


def p_clause(each: gz.Estimate, p_value: float | None) -> str:
    text = p_text(each, p_value)
    return text and (f"P {text}" if text.startswith("<") else f"P = {text}")


def among_markers(voice: Voice, families: Sequence[Family]) -> Iterator[Block]:
    is_lone = len(families) == len(families[0].contrasts) == 1
    with_area = set()
    for family in families:
        first, names = family.entries[0], [*MAIN]
        names += ["sn_rule_out", "sp_rule_in", "sn_itd", "sp_itd"] * is_lone
        names = [name for name in names if any(applies(each, name) for each in family.entries)]
        names += first.arm.statistics
        if first.roster not in with_area:  # the AUROC is the same under every rule
            names.insert(0, "auroc")
            with_area.add(first.roster)
        has_bands = "sn" in family.contrasts[0].difference
        rule = f" with {first.arm.title}" * (has_bands and not voice.plan.calls)
        caption = f"Markers compared on the same cases{rule}{voice.within(first.roster)}."
        if not all(each.band for each in family.entries):
            caption += " Not all have thresholds, so only what needs none is compared."
        elif all(each.is_tuned for each in family.entries):
            caption += (
                " The figures are the apparent ones, not corrected for tuning, so quote a marker's "
                "own from the main table."
            )
        yield from _table(voice, "markers", caption, [family], names, is_paired=True)
    yield from _remarks.on_markers(voice, families)


def among_cohorts(voice: Voice, families: Sequence[Family]) -> Iterator[Block]:
    caption = "Each later cohort minus an earlier one."
    yield from _table(voice, "cohorts", caption, families, [*MAIN, "auroc"])
    if any(each.rule for each in voice.plan.arms):
        tuning = voice.study.rosters[0].name
        yield (
            f"The thresholds were chosen on {tuning}, so a fall in other cohorts is to be expected."
        )
    yield on_independence(voice)


def on_independence(voice: Voice) -> str:
    return (
        "The differences take the two sides as independent, which they are not if a cluster has "
        "rows in both."
    ) * voice.analysis.first.roster.cases.is_clustered


def among_subgroups(
    voice: Voice, families: Sequence[Family], names: Sequence[str]
) -> Iterator[Block]:
    if not families:
        return
    entries = [family.entries[0] for family in families]
    names = [k for k in names if k in entries[0].result and any(applies(e, k) for e in entries)]
    rows = [["", *(TITLES[name] for name in names)]]
    for family in families:
        rows += [[voice.place(family.entries[0])]] * (len(families) > 1)
        for contrast, adjusted in zip(family.contrasts, family.adjusted, strict=True):
            cells = []
            for name in names:
                each = contrast.difference[name]
                test = p_clause(each, adjusted[name])
                kind = "adjusted " * (len(family.contrasts) > 1)
                cell = voice.cell(name, each) + f", {kind}{test}" * bool(test)
                cells.append(cell * applies(family.entries[0], name))
            rows.append([" minus ".join(contrast.names), *cells])
    caption = f"Each group of {voice.names.of(str(families[0].by))} against the largest."
    yield Table("subgroups-compared", f"{caption} {_legend(voice, families)}", rows)


def _table(
    voice: Voice,
    key: str,
    caption: str,
    families: Sequence[Family],
    names: Sequence[str],
    *,
    is_paired: bool = False,
) -> Iterator[Block]:
    def named(contrast: Contrast) -> list[str]:
        return [voice.names.of(name) if is_paired else name for name in contrast.names]

    is_adjusted = len(families[0].contrasts) > 1
    sides = ["First", "Second"] if is_paired else ["Later", "Earlier"]
    header = ["", *(sides if is_adjusted else named(families[0].contrasts[0])), "Difference", "P"]
    rows = [header + ["Adjusted P"] * is_adjusted + ["Out of bag"]]
    shown = []
    for family in families:
        for contrast, adjusted in zip(family.contrasts, family.adjusted, strict=True):
            heading = [voice.arm(family.entries[0])] * (len(families) > 1)
            heading += [" minus ".join(named(contrast))] * is_adjusted
            rows += [[": ".join(heading)]] * bool(heading)
            for name in names:
                if (each := contrast.shown(name)) is None or each.low == each.high == 0:
                    continue
                label = TITLES.get(name, contrast.own[0][name].label)
                own = [voice.number(name, _compared(result[name], each)) for result in contrast.own]
                row = [label, *own, voice.cell(name, each), p_text(each, each.p_value)]
                row += [p_text(each, adjusted[name])] * is_adjusted
                rows.append([*row, stored_out_of_bag(each)])
                shown.append(each)
    caption = f"{caption} {_legend(voice, families)}{footnote(shown)}"
    yield Table(f"{key}-compared", caption, without_empty_columns(rows))


def _legend(voice: Voice, families: Sequence[Family]) -> str:
    points = ", and those of percentages are in points" * voice.in_percent
    text = f"Differences have {voice.level} intervals{points}."
    if (count := max(len(each.contrasts) for each in families)) > 1:
        text += f" Holm's method adjusts each statistic's P values for its {count} comparisons."
    return text


def _compared(own: gz.Estimate, difference: gz.Estimate) -> float:
    """Two rules are compared by their apparent values, which stand for their ideal bands'."""
    is_uncorrected = difference.apparent == difference.estimate
    return own.apparent if is_uncorrected and own.apparent is not None else own.estimate

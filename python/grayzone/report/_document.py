"""The order of a report's sections: for a paper, and more briefly for a terminal."""

from collections.abc import Iterator

from grayzone.inference._results import count_rows
from grayzone.report import _contrast_tables as contrasted
from grayzone.report import _plain, _prose, _remarks, _tables
from grayzone.report._blocks import Alert, Block, Document, Section, Table
from grayzone.report._contrasts import Contrasts
from grayzone.report._voice import TITLES, Voice

_HEADLINE = "sn", "sp", "indet_frac", "auroc"


def for_terminal(voice: Voice, contrasts: Contrasts) -> Document:
    analysis, first = voice.analysis, voice.analysis.first
    assert first.result.table is not None
    has_many = len(analysis.entries) > 1
    lead: list[Block] = [" ".join(_prose.origin(voice, first)), voice.decision_rule(first)]
    lead += [*_alerts(voice), _remarks.to_quote(voice, first)]
    lead += [Table("zones", "", count_rows(first.result.table))]
    lead += ["The table holds sums of weights." * first.roster.cases.is_weighted]
    has_many_prevalences = any(
        arm.prevalences[0 if voice.plan.arms[1:] else 1 :] for arm in voice.plan.arms
    )
    sections = [
        Section(
            "band", "The band" + f" for {voice.place(first)}" * bool(voice.plan.arms[1:]), lead
        ),
        Section("requirements", "Requirements", [*_tables.requirements(voice)]),
        Section("results", "Results", [*_results(voice)] if has_many else []),
        Section("statistics", "Statistics", [*_tables.statistics(voice, first)]),
        Section(
            "prevalences", "Prevalence", [*_tables.at_prevalences(voice)] * has_many_prevalences
        ),
        *(
            Section("subgroups", f"By {voice.names.of(by)}", [*_subgroups(voice, contrasts, by)])
            for by in voice.plan.by
        ),
        *_comparisons(voice, contrasts),
        Section(
            "calibration",
            "Calibration",
            [block for each in analysis.calibrations for block in _tables.calibration(voice, each)],
        ),
        _reading(voice),
    ]
    return Document(voice.title, sections).numbered()


def for_paper(voice: Voice, contrasts: Contrasts, command: str | None) -> Document:
    """The sections are made in the order that they are read, so that `define` can be."""
    from grayzone.report import _figures

    analysis, plan, define = voice.analysis, voice.plan, _plain.Glossary(voice)
    alerts, has_two = (
        _alerts(voice),
        any(not each.has_one_threshold for each in analysis.entries if each.band),
    )
    summary = [*_plain.summary(voice), define("band") if alerts else "", *alerts]
    summary += map(Alert, _remarks.on_misses(voice))
    is_derived = voice.study.is_held_out and any(arm.rule for arm in plan.arms)
    participants: list[Block] = [define("derivation") * is_derived, _tables.participants(voice)]
    terms = ["accuracy", "ppv", "npv", "sn", "sp", *["indet_frac"] * has_two]
    terms += ["rule-out"] * any(
        {"sn_rule_out", "sp_rule_in"} & {*a.traits.goals} for a in plan.arms
    )
    terms += ["auroc"] * (not plan.calls) + ["weights"] * analysis.first.roster.cases.is_weighted
    results = [define(*terms), *_results(voice, define), _tables.zones(voice)]
    results += [*_figures.distributions(voice), *_figures.roc_curves(voice)]
    sections = [
        Section("summary", "Summary", summary),
        Section("participants", "Participants", participants),
        Section("results", "Results", results),
        Section("requirements", "Requirements", [*_tables.requirements(voice)]),
        *(
            Section(each.key, each.title, [define("p", "band", "resample"), *each.blocks])
            for each in _comparisons(voice, contrasts)
            if each.blocks
        ),
    ]
    for column in plan.by:
        blocks = [define("p", "band"), *_subgroups(voice, contrasts, column, has_predictive=True)]
        blocks += _figures.forests(voice, contrasts, column)
        sections.append(Section("subgroups", f"By {voice.names.of(column)}", blocks))
    blocks = [*_tables.at_prevalences(voice), *_figures.over_prevalences(voice)]
    sections.append(
        Section("prevalences", "At other prevalences", blocks and [define("prevalence"), *blocks])
    )
    blocks = [
        block
        for each in analysis.calibrations
        for block in (*_tables.calibration(voice, each), *_figures.calibration(voice, each))
    ]
    sections.append(
        Section(
            "calibration", "Calibration", blocks and [define("calibration", "benefit"), *blocks]
        )
    )
    blocks = [*_figures.budgets(voice)]
    sections.append(Section("budgets", "Other budgets", blocks and [define("budget"), *blocks]))
    terms = ["band", "rule-out", "lr", "prevalence", *["resample"] * (not plan.is_textbook)]
    sections += [
        Section(
            "statistics",
            "Further statistics",
            [define(*terms), *_tables.statistics(voice, analysis.first)],
        ),
        _reading(voice),
        Section("methods", "Methods", [" ".join(_prose.methods(voice, contrasts))]),
    ]
    return Document(voice.title, sections, command).numbered()


def _alerts(voice: Voice) -> list[Alert]:
    return [Alert(f"Warning: {text}") for text in _remarks.warnings(voice)]


def _results(voice: Voice, define: _plain.Glossary | None = None) -> Iterator[Block]:
    yield from _tables.main(voice.with_percent())
    if tuned := [each for each in voice.analysis.entries if each.is_tuned]:
        allowed = "do" if voice.plan.method == "auto" else "do not"
        where = f"the cohort {tuned[0].roster.name}" if voice.study.is_held_out else "these cases"
        yield (
            f"Thresholds that were chosen on {where} look better there than they are. The "
            f"intervals {allowed} allow for that."
        )
    yield from _remarks.on_missed_targets(voice.with_percent())
    if notes := _remarks.on_other_entries(voice, TITLES):
        yield define("band", "resample") if define else ""
        yield from notes


def _subgroups(
    voice: Voice, contrasts: Contrasts, column: str, *, has_predictive: bool = False
) -> Iterator[Block]:
    yield from _tables.subgroups(voice, column, _HEADLINE)
    if has_predictive:
        yield from _tables.subgroups(voice, column, ("accuracy", "ppv", "npv"))
    families = [each for each in contrasts.subgroups if each.by == column]
    yield from contrasted.among_subgroups(voice, families, _HEADLINE)
    yield "Sensitivity and specificity are among determinate cases, at the overall thresholds."
    if any(each.is_tuned for each in voice.analysis.evaluated):
        yield "These rows also tuned the thresholds, which the intervals do not allow for."
    if families and voice.analysis.first.roster.cases.is_clustered:
        yield (
            "The differences take the groups as independent, which they are not if a cluster has "
            "rows in several."
        )
    yield from _remarks.on_subgroups(voice, column, _HEADLINE)


def _comparisons(voice: Voice, contrasts: Contrasts) -> Iterator[Section]:
    if contrasts.markers:
        yield Section(
            "markers", "Markers compared", [*contrasted.among_markers(voice, contrasts.markers)]
        )
    if contrasts.cohorts:
        yield Section(
            "cohorts", "Cohorts compared", [*contrasted.among_cohorts(voice, contrasts.cohorts)]
        )


def _reading(voice: Voice) -> Section:
    blocks = [*voice.study.reading.notes, " ".join(_prose.on_tables(voice))]
    return Section("reading", "How the data was read", blocks)

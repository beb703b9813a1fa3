"""The order of a report's sections: for a paper, and more briefly for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from grayzone.inference._printing import count_rows
from grayzone.report import _contrast_tables as contrasted
from grayzone.report import _plain, _prose, _remarks, _tables
from grayzone.report._blocks import Alert, Block, Document, Section, Table
from grayzone.report._contrasts import Contrasts
from grayzone.report._voice import TITLES, Voice

_HEADLINE = "sn", "sp", "indet_frac", "auroc"


def for_terminal(voice: Voice, contrasts: Contrasts) -> Document:
    analysis, plan, first = voice.analysis, voice.plan, voice.analysis.first
    sections: list[Section] = []

    def add(key: str, title: str, blocks: Iterable[Block]) -> None:
        sections.append(Section(key, title, list(blocks)))

    assert first.result.table is not None
    lead: list[Block] = [" ".join(_prose.origin(voice, first)), voice.decision_rule(first)]
    lead += [*_alerts(voice), _remarks.to_quote(voice, first)]
    lead += [Table("zones", "", count_rows(first.result.table))]
    lead += ["The table holds sums of weights." * first.roster.cases.is_weighted]
    add("band", f"The band for {voice.place(first)}" if plan.arms[1:] else "The band", lead)
    add("requirements", "Requirements", _tables.requirements(voice))
    if analysis.entries[1:]:
        add("results", "Results", [*_results(voice), *_remarks.on_other_entries(voice, TITLES)])
    add("statistics", "Statistics", _tables.statistics(voice, first))
    if sum(len(each.arm.prevalences) for each in analysis.evaluated) > 1:
        add("prevalences", "Prevalence", _tables.at_prevalences(voice))
    for column in plan.by:
        add("subgroups", f"By {voice.names.of(column)}", _subgroups(voice, contrasts, column))
    sections += _comparisons(voice, contrasts)
    calibrations = (_tables.calibration(voice, each) for each in analysis.calibrations)
    add("calibration", "Calibration", chain.from_iterable(calibrations))
    return Document(voice.title, [*sections, _reading(voice)]).numbered()


def for_paper(voice: Voice, contrasts: Contrasts, command: str | None) -> Document:
    """The sections are made in the order that they are read, so that each term is defined first."""
    from grayzone.report import _figures

    analysis, plan, define = voice.analysis, voice.plan, _plain.Glossary(voice)
    sections: list[Section] = []

    def add(key: str, title: str, terms: Sequence[str], *parts: Iterable[Block]) -> None:
        if blocks := list(chain(*parts)):
            sections.append(Section(key, title, [define(*terms), *blocks]))

    summary = [*_plain.summary(voice), define("band") if (alerts := _alerts(voice)) else ""]
    add("summary", "Summary", [], summary, alerts, map(Alert, _remarks.on_misses(voice)))
    is_tuned = any(each.is_tuned for each in analysis.entries)
    derivation = ["derivation"] * (is_tuned and voice.study.is_held_out)
    add("participants", "Participants", derivation, [_tables.participants(voice)])
    notes = _remarks.on_other_entries(voice, TITLES)
    terms = _terms_of_results(voice) + ["band", "resample"] * bool(notes)
    figures = [*_figures.distributions(voice), *_figures.roc_curves(voice)]
    add("results", "Results", terms, _results(voice), notes, [_tables.zones(voice)], figures)
    add("requirements", "Requirements", [], _tables.requirements(voice))
    for each in _comparisons(voice, contrasts):
        terms = ["p", "band", "resample"] if each.key == "markers" else ["p"]
        add(each.key, each.title, terms, each.blocks)
    for column in plan.by:
        tables = _subgroups(voice, contrasts, column, has_predictive=True)
        forests = _figures.forests(voice, contrasts) if column == plan.by[-1] else ()
        add("subgroups", f"By {voice.names.of(column)}", ["p", "band"], tables, forests)
    curves = _figures.over_prevalences(voice)
    add(
        "prevalences", "At other prevalences", ["prevalence"], _tables.at_prevalences(voice), curves
    )
    calibrations = (
        chain(_tables.calibration(voice, each), _figures.calibration(voice, each))
        for each in analysis.calibrations
    )
    add("calibration", "Calibration", ["calibration", "benefit"], *calibrations)
    add("budgets", "Other budgets", ["budget"], _figures.budgets(voice))
    methods = " ".join(_prose.methods(voice, contrasts))
    terms = ["band", "rule-out", "lr", "prevalence", *["resample"] * ("resample" in methods)]
    add("statistics", "Further statistics", terms, _tables.statistics(voice, analysis.first))
    sections += [_reading(voice), Section("methods", "Methods", [methods])]
    return Document(voice.title, sections, command).numbered()


def _terms_of_results(voice: Voice) -> list[str]:
    entries, terms = voice.analysis.entries, ["accuracy", "ppv", "npv", "sn", "sp"]
    if any(each.band and not each.has_one_threshold for each in entries):
        terms.append("indet_frac")
    if any({"sn_rule_out", "sp_rule_in"} & {*each.arm.traits.goals} for each in entries):
        terms.append("rule-out")
    return (
        terms
        + ["auroc"] * (not voice.plan.calls)
        + ["weights"] * entries[0].roster.cases.is_weighted
    )


def _alerts(voice: Voice) -> list[Alert]:
    return [Alert(f"Warning: {text}") for text in _remarks.warnings(voice)]


def _results(voice: Voice) -> Iterator[Block]:
    yield from _tables.main(voice.with_percent())
    if tuned := [each for each in voice.analysis.entries if each.is_tuned]:
        where = f"the cohort {tuned[0].roster.name}" if voice.study.is_held_out else "these cases"
        yield f"Thresholds were chosen on {where}. {_remarks.on_tuning(tuned[0].result)}"
        yield "The counts are as they were found." * (tuned[0].result["sn"].apparent is not None)
    yield from _remarks.on_missed_targets(voice.with_percent())


def _subgroups(
    voice: Voice, contrasts: Contrasts, column: str, *, has_predictive: bool = False
) -> Iterator[Block]:
    yield _tables.subgroups(voice, column, _HEADLINE)
    if has_predictive:
        yield _tables.subgroups(voice, column, ("accuracy", "ppv", "npv"))
    families = [each for each in contrasts.subgroups if each.by == column]
    yield from contrasted.among_subgroups(voice, families, _HEADLINE)
    yield "Sensitivity and specificity are among determinate cases, at the overall thresholds."
    if any(each.is_tuned for each in voice.analysis.evaluated):
        yield "These rows also tuned the thresholds, which the intervals do not allow for."
    if families:
        yield contrasted.on_independence(voice)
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

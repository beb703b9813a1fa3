"""The order of a report's sections: for a paper, and more briefly for a terminal."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from grayzone.report._document import Alert, Block, Document, Reference, Section
from grayzone.report._results import Results
from grayzone.report.write import _differences, _figures, _goals, _methods, _remarks, _tables
from grayzone.report.write._glossary import glossary
from grayzone.report.write._summary import on_tuning, summary, to_quote
from grayzone.report.write._wording import HEADLINE, TITLES, Wording


def for_terminal(results: Results) -> Document:
    wording, study, first = Wording(results, in_percent=False), results.study, results.first
    lead: list[Block] = [" ".join(_methods.origin(wording, first)), wording.decision_rule(first)]
    lead += [*_alerts(wording), to_quote(wording, first)]
    if first.has_calls:
        is_weighted = study.roles.weight is not None or study.roles.unverified
        lead += [_tables.counts_by_zone(first), "The table holds sums of weights." * is_weighted]
    title = "The band" if first.has_calls else "The AUROC"
    has_prevalences = sum(len(each.test.prevalences) for each in results.evaluated) > 1
    sections = [
        _section("band", title + f" for {wording.place(first)}" * bool(study.tests[1:]), lead),
        _section("requirements", "Requirements", _goals.table_of_goals(wording)),
        _section(
            "results",
            "Results",
            _main_results(wording) if results.by_test[1:] else (),
            _remarks.on_other_results(wording, TITLES),
        ),
        _section("statistics", "Statistics", _tables.statistics(wording, first)),
        _section(
            "prevalences", "Prevalence", _tables.at_prevalences(wording) if has_prevalences else ()
        ),
        *(_subgroups(wording, column) for column in study.roles.by),
        *_comparisons(wording),
        _section(
            "calibration",
            "Calibration",
            *(_tables.calibration(wording, each) for each in results.calibrations),
        ),
        _reading(wording),
    ]
    return Document(wording.title, sections).numbered()


def for_paper(results: Results) -> Document:
    """The main text has what a journal asks of such a study, and a supplement has the rest."""
    wording = Wording(results, in_percent=True)
    supplement = [replace(each, is_supplement=True) for each in _supplement(wording)]
    sections = [*_main_text(wording), *supplement]
    return Document(wording.title, sections, results.study.command).numbered()


def _main_text(wording: Wording) -> Iterator[Section]:
    results, cohorts = wording.results, wording.results.evaluated_cohorts
    yield _section("summary", "Summary", summary(wording), _alerts(wording))
    yield _section(
        "participants",
        "Participants",
        [_tables.participants(wording)] * (results.is_held_out or not results.first.has_calls),
        *(_figures.flow(wording, each) for each in cohorts),
    )
    yield _section(
        "results",
        "Results",
        _main_results(wording),
        _goals.table_of_goals(wording),
        _tables.zones(wording),
        _figures.distributions(wording),
        *(_figures.roc_curves(wording, each) for each in results.cohorts),
    )
    yield from _comparisons(wording)
    yield _section("subgroups", "Subgroups", *(_figures.forests(wording, each) for each in cohorts))
    yield _section(
        "prevalences",
        "At other prevalences",
        _tables.at_prevalences(wording),
        _figures.over_prevalences(wording),
    )
    yield _section(
        "calibration",
        "Calibration",
        *(
            chain(_tables.calibration(wording, each), _figures.risk_curves(wording, each))
            for each in results.calibrations
        ),
    )
    methods = _methods.methods(wording)
    yield _section("methods", "Methods", (t for t in methods if not isinstance(t, Reference)))
    yield _section("references", "References", (t for t in methods if isinstance(t, Reference)))


def _supplement(wording: Wording) -> Iterator[Section]:
    results = wording.results
    yield _section("terms", "Terms", [" ".join(glossary(wording))])
    if not results.is_held_out and results.first.has_calls:
        yield _section("participants", "Cases", [_tables.participants(wording)])
    further = [results.first, *(r for r in results.leading(results.first.cohort) if r.test.then)]
    yield _section(
        "statistics",
        "Further statistics",
        *(_tables.statistics(wording, each) for each in further),
        _remarks.on_other_results(wording, TITLES),
    )
    for column in wording.study.roles.by:
        more = "ppv", "npv", "accuracy", "invalid_rate", "referred"
        yield _subgroups(wording, column, _tables.subgroups(wording, column, more))
    yield _section(
        "bins",
        "Calibration in bins",
        (_figures.bins(wording, each) for each in results.calibrations),
    )
    yield _section("budgets", "Other budgets", _figures.budgets(wording))
    yield _reading(wording)


def _section(key: str, title: str, *parts: Iterable[Block]) -> Section:
    """One with no blocks is left out of the document."""
    return Section(key, title, list(chain(*parts)))


def _alerts(wording: Wording) -> list[Alert]:
    return [Alert(f"Warning: {text}") for text in _remarks.warnings(wording)]


def _main_results(wording: Wording) -> Iterator[Block]:
    yield _tables.main(wording.with_percent())
    if tuned := [each for each in wording.results.by_test if each.is_tuned]:
        is_held_out = wording.results.is_held_out
        where = f"the cohort {tuned[0].cohort.name}" if is_held_out else "these cases"
        yield f"Thresholds were chosen on {where}. {on_tuning(tuned[0].stated)}"
    yield from _remarks.on_missed_targets(wording.with_percent())


def _subgroups(wording: Wording, column: str, more: Iterable[Block] = ()) -> Section:
    evaluated = wording.results.evaluated
    remarks = [
        "Sensitivity and specificity are among determinate cases, at the overall thresholds."
        * any(each.has_calls for each in evaluated),
        "These rows also tuned the thresholds, which the intervals do not allow for."
        * any(each.is_tuned for each in evaluated),
    ]
    return _section(
        "subgroups",
        f"By {wording.names.of(column)}",
        _tables.subgroups(wording, column, HEADLINE),
        more,
        _differences.among_subgroups(wording, column),
        remarks,
        _remarks.on_subgroups(wording, column, HEADLINE),
    )


def _comparisons(wording: Wording) -> Iterator[Section]:
    yield _section("markers", "Markers compared", _differences.among_markers(wording))
    yield _section("cohorts", "Cohorts compared", _differences.among_cohorts(wording))


def _reading(wording: Wording) -> Section:
    on_tables = " ".join(_methods.on_tables(wording.results))
    return _section("reading", "How the data was read", wording.results.reading.notes, [on_tables])

"""From a study and its sources to its results, for the command and for `make_report` alike."""

from collections.abc import Sequence

from grayzone._messages import OptionError, Terms, needs_extra
from grayzone.files._parts import Source
from grayzone.report._document import printable
from grayzone.report._results import Reading, Results
from grayzone.report.analyse._analysis import analyse
from grayzone.report.analyse._evaluating import Evaluator
from grayzone.report.load._cases import Cohort
from grayzone.report.load._overlap import require_other_cases, require_other_files
from grayzone.report.load._workers import Workers
from grayzone.report.study._names import COHORT_NAMES
from grayzone.report.study._study import Study
from grayzone.report.study._tests import MarkerDirectionError

_ROWS_DRAWN_FOR_A_BAR = 10**8


def run(study: Study, sources: Sequence[Source], workers: Workers, terms: Terms) -> Results:
    """An `OptionError` is left for the front end to word, but `terms` word the remarks."""
    check_sources(study, sources)
    with needs_extra("report", "a report"):
        from grayzone.report.load._loading import load
    cohorts, reading = load(study, sources, workers, terms)
    require_other_cases(cohorts, study.markers)
    work = sum(sum(each.cases.sizes) for each in cohorts) * study.num_bootstrap
    shows_progress = workers.shows_progress and work > _ROWS_DRAWN_FOR_A_BAR
    try:
        return analyse(Evaluator(study, workers.executor, shows_progress), cohorts, reading)
    except (ValueError, MarkerDirectionError) as error:
        for text in reading.warnings:  # which may be the cause
            error.add_note(printable(f"Warning: {text}"))
        raise


def results_of(study: Study, cohorts: Sequence[Cohort]) -> Results:
    """For cases that were read from no file."""
    return analyse(Evaluator(study), cohorts, Reading())


def check_sources(study: Study, sources: Sequence[Source]) -> None:
    """Before the long work, so that none of it is lost."""
    roles = study.roles
    known = [*roles.wanted(), *(each.name for each in sources), *COHORT_NAMES]
    known += filter(None, [roles.test_value, roles.tune_value])
    if unknown := [name for name in study.names.shown if name not in known]:
        raise ValueError(f"there is no column or cohort {unknown[0]!r} to rename; check its name")
    if sources[1:] and roles.split is not None:
        raise OptionError("{test} and {split} both choose the test rows; give one")
    if study.compare_cohorts and not (sources[1:] or roles.split is not None):
        raise OptionError("{compare_cohorts} needs a second cohort; add {test} or {split}")
    require_other_files(sources)

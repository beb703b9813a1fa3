"""From a plan to its outputs, for the command and for `make_report` alike."""

from collections.abc import Sequence
from dataclasses import replace

from grayzone._messages import needs_extra
from grayzone.files._parts import Source
from grayzone.report._analysis import analyse
from grayzone.report._blocks import printable
from grayzone.report._contrasts import contrasts_of
from grayzone.report._outputs import Outputs
from grayzone.report._plan import Plan, require_score
from grayzone.report._roles import Roles
from grayzone.report._study import COHORT_NAMES, Study
from grayzone.report._workers import Workers

NOTHING_HELD_OUT = "--test has rows that another cohort has, so nothing is held out; leave it out"


def run(
    plan: Plan,
    roles: Roles,
    sources: Sequence[Source],
    workers: Workers,
    command: str | None = None,
) -> Outputs:
    _check(plan, roles, sources)
    with needs_extra("report", "a report"):
        from grayzone.report._loading import load
    study = load(plan, roles, sources, workers)
    work = sum(sum(each.cases.sizes) for each in study.rosters) * study.settings.count
    shown = {"progress": workers.shows_progress and work > 10**8}
    return outputs_of(
        replace(study, plan=replace(plan, resampling={**plan.resampling, **shown})), command
    )


def outputs_of(study: Study, command: str | None) -> Outputs:
    try:
        analysis = analyse(study)
        return Outputs(analysis, contrasts_of(analysis), command)
    except ValueError as error:
        if not study.reading.warnings:
            raise
        hints = [printable(f"Warning: {text}") for text in study.reading.warnings]
        raise ValueError("\n".join([str(error), *hints])) from None  # they may be the cause


def _check(plan: Plan, roles: Roles, sources: Sequence[Source]) -> None:
    """Before the long work, so that none of it is lost."""
    _ = Study(plan, []).settings
    for name in [*plan.risks, *plan.names.units]:
        require_score(name, roles.scores)
    if low := [
        each.name for each in plan.markers if each.low_is_positive and each.name in plan.risks
    ]:
        raise ValueError(
            f"{low[0]} is a probability of disease, so low values cannot mean positive"
        )
    known = [*roles.wanted(), *(each.name for each in sources), *COHORT_NAMES]
    known += filter(None, [roles.test_value, roles.tune_value])
    if unknown := [name for name in plan.names.shown if name not in known]:
        raise ValueError(f"there is no column or cohort {unknown[0]!r} to rename; check its name")
    if len(set(plan.by)) < len(plan.by):
        raise ValueError("a --by column is given twice; give each once")
    files = [each.identity for source in sources for each in source.parts]
    if len(set(files)) < len(files):
        raise ValueError(NOTHING_HELD_OUT)

"""A result together with the cases behind it, which the later steps of an analysis still need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from grayzone._band import Band
from grayzone.report._results import Participants, Result, leading
from grayzone.report.load._cases import Cases


@dataclass(frozen=True)
class Measured:
    result: Result
    cases: Cases
    band: Band | None
    """Oriented. The result has it in the marker's own units."""
    subgroups: Mapping[str, Mapping[str, "Measured"]] = field(default_factory=dict)

    def with_subgroups(self, subgroups: Mapping[str, Mapping[str, "Measured"]]) -> "Measured":
        results = {by: {k: m.result for k, m in named.items()} for by, named in subgroups.items()}
        return replace(self, result=replace(self.result, subgroups=results), subgroups=subgroups)


def by_cohort(measured: Sequence[Measured]) -> dict[Participants, list[Measured]]:
    cohorts: dict[Participants, list[Measured]] = {}
    for each in measured:
        cohorts.setdefault(each.result.cohort, []).append(each)
    return cohorts


def first_of_each_marker(of_cohort: Sequence[Measured]) -> list[Measured]:
    firsts = leading([each.result for each in of_cohort if not each.result.test.then])
    return [each for each in of_cohort if each.result in firsts]

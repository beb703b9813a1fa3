"""Reads a source into memory, if it has few enough cases or the study needs every row."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from grayzone._messages import OptionError
from grayzone.files._batch import Batch, regrouped, release_memory
from grayzone.files._formats import stated_rows
from grayzone.files._parts import Part, Source
from grayzone.report.load._findings import Findings
from grayzone.report.load._held import HeldCases
from grayzone.report.load._reading import batches_of, read_cases
from grayzone.report.load._workers import Workers
from grayzone.report.study._roles import Roles
from grayzone.report.study._study import Study
from grayzone.rules._guarantee import guarantee_of
from grayzone.table._sums import tree_sum

MOST_ROWS_HELD = 20_000_000
MOST_REPEATED_ROWS = 100_000_000
"""Of a frequency table whose study needs every row."""


def held(
    study: Study, roles: Roles, source: Source, workers: Workers
) -> tuple[HeldCases, Findings] | None:
    """None if the rows must be counted instead."""
    needs_rows = _needs_rows(study)
    most = math.inf if needs_rows or source.parts[0].frame is not None else MOST_ROWS_HELD
    if any(rows > most for rows in accumulate(stated_rows(each) or 0 for each in source.parts)):
        return None
    parts, room = [], most
    with workers.progress("Reading", " rows", None) as bar:
        for part in source.parts:
            whole = next(regrouped(_batches(part, roles, bar), room + 1))
            if (room := room - len(whole.rows)) < 0:
                return None
            parts.append(read_cases(whole, roles))
    del whole
    release_memory()
    findings = tree_sum((each for _, each in parts), Findings.__add__)
    assert findings is not None
    cases = HeldCases.joined([each for each, _ in parts])
    total = 0 if cases.count is None else cases.count.sum(dtype=np.float64)
    if total > MOST_ROWS_HELD and not needs_rows:
        return None
    if total > MOST_REPEATED_ROWS:
        raise OptionError(
            "the {count} column adds up to {total:,.0f}, and these options need a row for each "
            "case, of which there may be {most:,}; report on fewer cases, or with fewer options",
            total=total,
            most=MOST_REPEATED_ROWS,
        )
    return cases.repeated(), findings.concluded(source, roles)


def _needs_rows(study: Study) -> bool:
    """Whether it needs something that tables do not keep."""
    roles, is_clustered = study.roles, study.roles.cluster is not None
    is_more_than_counts = is_clustered or roles.weight is not None or study.compared_markers
    return bool(
        roles.then is not None
        or roles.invalid
        or roles.own_rows
        or roles.unverified
        or roles.strata is not None
        or roles.stake is not None
        or (is_clustered and any(test.rule and guarantee_of(test.rule) for test in study.tests))
        or (roles.risks and is_clustered)
        or (roles.count is not None and is_more_than_counts)
    )


def _batches(part: Part, roles: Roles, bar: Any) -> Iterator[Batch]:
    for batch in batches_of(part, roles, 1):
        bar.update(len(batch.rows))
        yield batch

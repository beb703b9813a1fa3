"""Refuses cohorts that share cases, as then nothing is truly held out."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from grayzone._messages import OptionError
from grayzone.files._parts import Source
from grayzone.report.load._cases import Cases, Cohort
from grayzone.report.study._tests import Marker


def require_other_files(sources: Sequence[Source]) -> None:
    files = [part.identity for source in sources for part in source.parts]
    if len(set(files)) < len(files):
        raise OptionError(
            "{test} has rows that another cohort has, so nothing is held out; leave it out"
        )


def require_other_cases(cohorts: Sequence[Cohort], markers: Sequence[Marker]) -> None:
    for first, second in combinations(cohorts, 2):
        names = {"first": first.name, "second": second.name}
        if _is_copy(first.cases, second.cases, markers):
            raise OptionError(
                "{second} has exactly the same labels and results as {first}, so nothing is held "
                "out; give {test} or {split} other cases, or leave it out",
                **names,
            )
        ids = first.cases.cluster_ids, second.cases.cluster_ids
        if ids[0] is None or ids[1] is None:
            continue
        if shared := len(np.intersect1d(ids[0], ids[1], assume_unique=True)):
            has_all = first.cases.has_all_ids and second.cases.has_all_ids
            raise OptionError(
                "{shared} {cluster} ids are in both {first} and {second}, so the rows are not "
                "truly held out; keep each cluster in one cohort, or if different clusters share "
                "an id, rename them",
                shared=f"{shared:,}" if has_all else "some",
                **names,
            )


def _is_copy(first: Cases, second: Cases, markers: Sequence[Marker]) -> bool:
    """In any order and type of file. The scores may have been saved with fewer digits."""

    def is_alike(marker: Marker) -> bool:
        a, b = first.table(marker), second.table(marker)
        if len(a.scores) != len(b.scores) or not np.array_equal(a.tallies.rows, b.tallies.rows):
            return False
        pairs = (a.scores, b.scores), (a.weights * a.unit, b.weights * b.unit)
        return all(np.allclose(x, y, rtol=1e-6, atol=0) for x, y in pairs)

    return first.sizes == second.sizes and all(map(is_alike, markers))

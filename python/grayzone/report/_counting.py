"""One pass over a source's parts, which leaves only tables. It may run on any thread or machine."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from grayzone._inputs.binary import as_sample
from grayzone._inputs.groups import distinct
from grayzone._types import Array, Floats
from grayzone.files._parts import Part
from grayzone.files._words import Words
from grayzone.inference._buckets import count_in_buckets
from grayzone.report._cases import Cases
from grayzone.report._cohort import Marker
from grayzone.report._columns import batches_of, read_cases
from grayzone.report._counted import IDS_KEPT
from grayzone.report._findings import Findings
from grayzone.report._roles import Roles
from grayzone.table._bounded import Bound
from grayzone.table._contents import Contents, sum_of
from grayzone.table._grid import Grid

MOST_SCORES = 100_000
MOST_SCORES_IN_A_GROUP = 20_000
_ROWS_AT_A_TIME = 2**21


class Key(NamedTuple):
    marker: Marker
    group: str | None = None
    """The key of a --by group, or None for all the rows."""


@dataclass(frozen=True)
class Tally:
    findings: Findings
    tables: dict[Key, Contents]
    sizes: dict[str | None, Array]
    """For each group and for all, the negative and the positive rows."""
    lowest_ids: Array | None

    @property
    def grids(self) -> dict[Key, Grid]:
        return {key: table.grid for key, table in self.tables.items() if table.grid}


@dataclass(frozen=True)
class Pass:
    roles: Roles
    kept: Mapping[Marker, tuple[float, ...]]
    """The markers, each with the thresholds that must stay exact. Groups have only the first."""
    chosen_rows: Callable[[Words, Roles], Array] | None = None
    """Which side of the split to count."""
    has_groups: bool = False
    edges: Mapping[Key, Floats] | None = None
    """If given, these tables are counted by bucket, in these bins."""
    needed: Mapping[Key, Grid] = field(default_factory=dict)
    """Grids that other parts have needed."""

    def after_first_rows(self, part: Part) -> "Pass":
        """Finding a grid takes longer than counting on it, so it is not done for every part."""
        return replace(self, needed=next(self._tallies(part, 0)).grids)

    def count(self, part: Part, number: int, stop: threading.Event | None = None) -> Tally:
        """`number` tells this part's rows from those of the others."""
        tallies = self._tallies(part, number)
        total = next(tallies)
        while not (stop and stop.is_set()) and (later := next(tallies, None)):
            total = later
        return total

    def add(self, first: Tally, second: Tally) -> Tally:
        findings, tables, sizes = (
            first.findings + second.findings,
            dict(first.tables),
            dict(first.sizes),
        )
        for key, table in second.tables.items():
            add = sum_of if self.edges else self._bound(key).add
            tables[key] = add(tables[key], table) if key in tables else table
        for group, counts in second.sizes.items():
            sizes[group] = sizes.get(group, 0) + counts
        ids = None
        if first.lowest_ids is not None:
            ids = distinct(np.r_[first.lowest_ids, second.lowest_ids])[:IDS_KEPT]
        return Tally(findings, tables, sizes, ids)

    def _tallies(self, part: Part, number: int) -> Iterator[Tally]:
        """The running total after each batch."""
        total, needed, rows = None, dict(self.needed), 0
        for batch in batches_of(part, self.roles, _ROWS_AT_A_TIME):
            cases, findings = read_cases(batch, self.roles)
            if self.chosen_rows and cases.split:
                cases = cases[self.chosen_rows(cases.split, self.roles)]
            if self.edges and cases.cluster is None:  # for pairing, each row is its own cluster
                places = np.arange(rows, rows := rows + len(cases.y_true), dtype=np.uint64)
                cases = replace(cases, cluster=places + np.uint64(number << 40))
            tally = self._of_cases(cases, findings, needed)
            total = self.add(total, tally) if total else tally
            needed |= total.grids
            yield total

    def _of_cases(self, cases: Cases, findings: Findings, needed: Mapping[Key, Grid]) -> Tally:
        tables, sizes = {}, {}
        for group, some in self._groups(cases):
            sizes[group] = np.array(some.sizes)
            for marker in list(self.kept)[: None if group is None else 1]:
                key, rows = Key(marker, group), some.arguments(marker)
                sample = as_sample(**rows, may_be_empty=True)
                if not self.edges:
                    tables[key] = self._bound(key).count(sample, needed.get(key))
                elif key in self.edges and some.cluster is not None:
                    tables[key] = count_in_buckets(sample, some.cluster, self.edges[key])
        ids = None if self.edges else cases.cluster_ids
        return Tally(findings, tables, sizes, None if ids is None else ids[:IDS_KEPT].copy())

    def _groups(self, cases: Cases) -> Iterator[tuple[str | None, Cases]]:
        yield None, cases
        if self.has_groups and cases.by:
            yield from ((key, cases[rows]) for key, rows in cases.by.rows_by_key().items())

    def _bound(self, key: Key) -> Bound:
        most = MOST_SCORES if key.group is None else MOST_SCORES_IN_A_GROUP
        return Bound(most, self.kept[key.marker])

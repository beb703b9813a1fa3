"""One pass over a source's parts, which leaves only counts. It may run on any thread or machine."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from grayzone._inputs.groups import distinct
from grayzone._types import Array, Floats
from grayzone.files._parts import Part
from grayzone.files._words import Words
from grayzone.inference.sample._buckets import count_in_buckets
from grayzone.report.load._counted import IDS_KEPT
from grayzone.report.load._findings import Findings
from grayzone.report.load._held import HeldCases
from grayzone.report.load._reading import batches_of, read_cases
from grayzone.report.study._roles import Roles
from grayzone.report.study._tests import Marker
from grayzone.table._bounded import Bound
from grayzone.table._contents import Contents, sum_of
from grayzone.table._grid import Grid

MOST_SCORES = 100_000
MOST_SCORES_IN_A_GROUP = 20_000
_ROWS_AT_A_TIME = 2**21

Side = Callable[[Words, Roles], Array] | None
"""It picks the rows of one side of the split."""
Group = tuple[str, str] | None
"""A --by column and the key of one of its words, or None for all the rows."""


class Key(NamedTuple):
    marker: Marker
    group: Group = None
    is_labelled: bool = True


@dataclass(frozen=True)
class Totals:
    findings: Findings
    counts: dict[Key, Contents]
    sizes: dict[Group, Array]
    """The negative and the positive rows."""
    lowest_ids: Array | None


@dataclass(frozen=True)
class Pass(ABC):
    roles: Roles
    markers: Sequence[Marker]
    side: Side
    has_groups: bool

    def after_first_rows(self, part: Part) -> "Pass":
        """The same pass, with whatever a few rows show that makes the others quicker."""
        return self

    def count(self, part: Part, number: int, stop: threading.Event | None = None) -> Totals:
        """`number` tells this part's rows from those of the others."""
        running = self._running_totals(part, number)
        total = next(running)
        while not (stop and stop.is_set()) and (later := next(running, None)):
            total = later
        return total

    def add(self, first: Totals, second: Totals) -> Totals:
        findings = first.findings + second.findings
        counts, sizes, ids = dict(first.counts), dict(first.sizes), None
        for key, each in second.counts.items():
            counts[key] = self._sum(key, counts[key], each) if key in counts else each
        for group, rows in second.sizes.items():
            sizes[group] = sizes.get(group, 0) + rows
        if first.lowest_ids is not None:
            ids = distinct(np.r_[first.lowest_ids, second.lowest_ids])[:IDS_KEPT]
        return Totals(findings, counts, sizes, ids)

    @abstractmethod
    def _counted(self, key: Key, cases: HeldCases, so_far: Totals | None) -> Contents: ...

    @abstractmethod
    def _sum(self, key: Key, first: Contents, second: Contents) -> Contents: ...

    def _prepared(self, cases: HeldCases, first_place: int) -> HeldCases:
        return cases

    def _running_totals(self, part: Part, number: int) -> Iterator[Totals]:
        total, place = None, number << 40
        for batch in batches_of(part, self.roles, _ROWS_AT_A_TIME):
            cases, findings = read_cases(batch, self.roles)
            if self.side and cases.split:
                cases = cases[self.side(cases.split, self.roles)]
            ids = None if cases.cluster is None else distinct(cases.cluster)[:IDS_KEPT].copy()
            of_batch = Totals(findings, {}, {}, ids)
            for group, some in self._groups(self._prepared(cases, place)):
                of_batch.sizes[group] = np.array(some.sizes)
                kinds = {True: some.own()}
                if some.num_unlabelled:
                    kinds[False] = some[some.is_unlabelled]
                for marker, (is_labelled, rows) in product(self.markers, kinds.items()):
                    key = Key(marker, group, is_labelled)
                    of_batch.counts[key] = self._counted(key, rows, total)
            total, place = self.add(total, of_batch) if total else of_batch, place + len(batch.rows)
            yield total

    def _groups(self, cases: HeldCases) -> Iterator[tuple[Group, HeldCases]]:
        yield None, cases
        for column, words in cases.by.items() if self.has_groups else ():
            yield from (((column, key), cases[rows]) for key, rows in words.rows_by_key().items())


@dataclass(frozen=True)
class TablePass(Pass):
    kept: Mapping[Marker, tuple[float, ...]]
    """The thresholds that must stay exact."""
    needed: Mapping[Key, Grid | None] = field(default_factory=dict)
    """Grids that other parts have needed."""

    def after_first_rows(self, part: Part) -> Pass:
        """Finding a grid takes longer than counting on it, so it is not done for every part."""
        tables = next(self._running_totals(part, 0)).counts
        return replace(self, needed={key: table.grid for key, table in tables.items()})

    def _counted(self, key: Key, cases: HeldCases, so_far: Totals | None) -> Contents:
        earlier = so_far.counts.get(key) if so_far else None
        grid = earlier.grid if earlier else self.needed.get(key)
        if cases.count is None:
            return self._bound(key).count(cases.rows(key.marker), grid)
        table = self._bound(key).count(replace(cases, weight=cases.count).rows(key.marker), grid)
        return replace(table, unit=1.0).with_entries(table.scores, table.weights * table.unit)

    def _sum(self, key: Key, first: Contents, second: Contents) -> Contents:
        return self._bound(key).add(first, second)

    def _bound(self, key: Key) -> Bound:
        most = MOST_SCORES if key.group is None else MOST_SCORES_IN_A_GROUP
        return Bound(most, self.kept[key.marker])


@dataclass(frozen=True)
class BucketPass(Pass):
    edges: Mapping[Key, Floats]

    def _prepared(self, cases: HeldCases, first_place: int) -> HeldCases:
        if cases.cluster is not None:
            return cases
        places = np.arange(first_place, first_place + len(cases.y_true), dtype=np.uint64)
        return replace(cases, cluster=places)  # for pairing, each row is a cluster

    def _counted(self, key: Key, cases: HeldCases, so_far: Totals | None) -> Contents:
        assert cases.cluster is not None
        edges = self.edges.get(key, np.zeros(1))
        return count_in_buckets(cases.rows(key.marker), cases.cluster, edges)

    def _sum(self, key: Key, first: Contents, second: Contents) -> Contents:
        return sum_of(first, second)

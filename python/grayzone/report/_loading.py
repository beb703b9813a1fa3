"""From sources to the cohorts of a study: as rows if one file holds few enough, or else as tables.

Tables take up to three passes. One chooses the band, one counts with that band kept exact, and one
counts by bucket, for clusters or a comparison.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import grayzone as gz
from grayzone._types import Array
from grayzone.files._batch import Batch, regrouped
from grayzone.files._formats import in_pieces, stated_rows
from grayzone.files._parts import Part, Source
from grayzone.files._remarks import Remarks
from grayzone.files._words import Words
from grayzone.inference._buckets import Bucketed, bin_edges
from grayzone.report._analysis import Reading, band_for
from grayzone.report._cases import EMPTY_GROUP, Cases
from grayzone.report._cohort import Cohort, Marker
from grayzone.report._columns import batches_of, read_cases
from grayzone.report._counted import Counted
from grayzone.report._counting import Key, Pass, Tally
from grayzone.report._findings import Findings, narrowest
from grayzone.report._labels import negative_names, test_rows, tuning_rows
from grayzone.report._roles import Roles
from grayzone.report._workers import Workers

MOST_ROWS_HELD = 20_000_000
Side = Callable[[Words, Roles], Array] | None
Bands = Mapping[Marker, gz.Band]


def load(
    source: Source,
    test: Source | None,
    roles: Roles,
    markers: Sequence[Marker],
    choice: gz.Band | gz.Rule,
    workers: Workers,
) -> tuple[Cohort, Cohort | None, Reading]:
    """The cohort to evaluate, any other to tune on, and what the reader should know."""
    loaders = [_Loader(source, replace(roles, by=None) if test else roles, markers, workers)]
    is_held_out, tuning = test is not None or roles.split is not None, None
    if test or (is_held_out and isinstance(choice, gz.Rule)):
        tuning = loaders[0].for_tuning(None if test else tuning_rows)
    if test:
        if roles.positive:  # so that a label new to the test file is not taken as negative
            known = negative_names(loaders[0].findings.words["label"], roles)
            roles = replace(roles, negative=[*roles.negative, *known])
        loaders.append(_Loader(test, roles, markers, workers))
    last = loaders[-1]
    cohort: Cohort
    if last.cases is not None:
        cohort = last.rows_of(test_rows)
    else:
        if isinstance(choice, gz.Band):
            bands = dict.fromkeys(markers, choice)
        else:
            chosen_on = tuning or last.for_tuning(None)
            bands = {each: band_for(choice, chosen_on, each) for each in markers}
        cohort = last.counted(bands, is_tuned=isinstance(choice, gz.Rule) and not is_held_out)
    return cohort, tuning, _reading([each.findings for each in loaders])


def _reading(findings: Sequence[Findings]) -> Reading:
    remarks = Remarks.sum(each.remarks for each in findings)
    return Reading(
        notes=remarks.sentences(warnings=False),
        warnings=remarks.sentences(warnings=True),
        dropped=sum(each.dropped for each in findings),
        excluded=sum(each.excluded for each in findings),
        limits=narrowest(*(each.limits for each in findings)),
    )


@dataclass
class _Loader:
    source: Source
    roles: Roles
    markers: Sequence[Marker]
    workers: Workers

    def __post_init__(self) -> None:
        self.findings: Findings
        self._unsplit: Tally | None = None
        self.cases = self._held() if self.source.is_one_file else None
        if self.cases is None and self._needs_rows:
            raise ValueError(
                "calibration with --cluster needs each row's probability, which the tables of many "
                "files do not keep; leave out --probabilities, or give the rows as one file"
            )

    @property
    def _needs_rows(self) -> bool:
        return self.roles.probabilities and self.roles.cluster is not None

    def _held(self) -> Cases | None:
        """None if the file has too many rows."""
        (part,), most = self.source.parts, math.inf if self._needs_rows else MOST_ROWS_HELD
        if (stated_rows(part) or 0) > most:
            return None

        def batches() -> Iterator[Batch]:
            for batch in batches_of(part, self.roles, 1):
                bar.update(len(batch.rows))
                yield batch

        with self.workers.progress("Reading", " rows", None) as bar:
            whole = next(regrouped(batches(), most + 1))
        if len(whole.rows) > most:
            return None
        cases, self.findings = read_cases(whole, self.roles)
        self.findings.conclude(self.source, self.roles)
        return cases

    def rows_of(self, side: Side) -> Cases:
        assert self.cases is not None
        split = self.cases.split
        return self.cases[side(split, self.roles)] if side and split else self.cases

    def for_tuning(self, side: Side) -> Cohort:
        if self.cases is not None:
            return self.rows_of(side)
        tally = self._counted(Pass(self.roles, dict.fromkeys(self.markers, ()), side), "Tuning")
        self._unsplit = None if side else tally
        return self._cohort(tally, None)

    def counted(self, bands: Bands, *, is_tuned: bool) -> Counted:
        kept = {marker: _thresholds(band) for marker, band in bands.items()}
        job, tally = Pass(self.roles, kept, test_rows, has_groups=True), self._unsplit
        if tally is None or self.roles.by is not None:
            # The band lies on the grid that it was chosen on, so that table stays.
            tuned_on, tally = tally.tables if tally else {}, self._counted(job, "Counting")
            tally.tables.update(tuned_on)
        buckets = {}
        is_clustered = self.roles.cluster is not None
        if is_clustered or self.markers[1:]:
            edges = {
                key: bin_edges(table, kept[key.marker], is_tuned=is_tuned and key.group is None)
                for key, table in tally.tables.items()
                if len(table.scores) and (is_clustered or key.group is None)
            }
            job = replace(job, edges=edges, has_groups=is_clustered)
            counts = self.workers.run(job, self._pieces, "Counting by bucket").tables
            buckets = {k: Bucketed(tally.tables[k], edges[k], counts[k]) for k in edges}
        by = self.findings.words.get("by")
        subgroups = {
            name or EMPTY_GROUP: self._cohort(tally, group, buckets)
            for group, name in (by.names() if by else {}).items()
            if (table := tally.tables.get(Key(self.markers[0], group))) and len(table.scores)
        }
        return replace(self._cohort(tally, None, buckets), subgroups=subgroups)

    @cached_property
    def _pieces(self) -> list[Part]:
        return in_pieces(self.source.parts)

    def _counted(self, job: Pass, what: str) -> Tally:
        tally = self.workers.run(job, self._pieces, what)
        self.findings = tally.findings
        self.findings.conclude(self.source, self.roles)
        if not len(tally.tables[Key(self.markers[0])].scores):
            raise ValueError(f"every weight in {self.source.name} is 0; check --weight")
        return tally

    def _cohort(
        self, tally: Tally, group: str | None, buckets: Mapping[Key, Bucketed] = {}
    ) -> Counted:
        negatives, positives = tally.sizes[group].tolist()
        return Counted(
            rows=(negatives, positives),
            tables={key.marker: each for key, each in tally.tables.items() if key.group == group},
            types=self.findings.types,
            has_weights=self.roles.weight is not None,
            lowest_ids=tally.lowest_ids,
            buckets={key.marker: each for key, each in buckets.items() if key.group == group},
        )


def _thresholds(band: gz.Band) -> tuple[float, ...]:
    """As they are and as float32, which typed ones become if the column turns out to be that."""
    given = np.array([band.lower, band.upper])
    with np.errstate(over="ignore"):
        both = np.r_[given, given.astype(np.float32)]
    return tuple(np.unique(both[np.isfinite(both)] + 0.0).tolist())

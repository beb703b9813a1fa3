"""The passes that count one source's rows into tables.

One counts the scores, which is enough to choose a band. Groups and unlabelled rows need another
if that band was not known before, and clusters or a comparison one more, by bucket.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grayzone._band import Band
from grayzone.files._formats import in_pieces
from grayzone.files._parts import Part, Source
from grayzone.inference.sample._buckets import (
    BINS,
    BINS_IN_A_GROUP,
    BINS_TO_COMPARE,
    Bucketed,
    bin_edges,
)
from grayzone.report._results import EMPTY_GROUP
from grayzone.report.load._counted import CountedCases
from grayzone.report.load._counting import BucketPass, Group, Key, Side, TablePass, Totals
from grayzone.report.load._workers import Workers
from grayzone.report.study._roles import Roles
from grayzone.report.study._tests import Marker

Bands = Sequence[tuple[Marker, Band]]


@dataclass(frozen=True)
class Stream:
    source: Source
    roles: Roles
    side: Side
    markers: Sequence[Marker]
    workers: Workers

    @cached_property
    def _pieces(self) -> list[Part]:
        return in_pieces(self.source.parts)

    def tables(self, exact: Bands, *, has_groups: bool) -> Totals:
        kept = {marker: _thresholds(exact, marker) for marker in self.markers}
        job = TablePass(self.roles, self.markers, self.side, has_groups, kept)
        totals = self.workers.run(job, self._pieces, "Counting")
        totals = replace(totals, findings=totals.findings.concluded(self.source, self.roles))
        return totals

    def buckets(
        self, totals: Totals, exact: Bands, tuned: Bands, *, is_compared: bool
    ) -> dict[Key, Bucketed]:
        """`tuned` has the bands that were chosen on these very rows."""
        is_clustered = self.roles.cluster is not None
        if not (is_clustered or is_compared):
            return {}
        edges = {}
        for key, table in totals.counts.items():
            if len(table.scores) and key.is_labelled and (is_clustered or key.group is None):
                bins = BINS_IN_A_GROUP if key.group else BINS_TO_COMPARE if is_compared else BINS
                moving = () if key.group else _thresholds(tuned, key.marker)
                edges[key] = bin_edges(table, bins, _thresholds(exact, key.marker), moving)
        job = BucketPass(self.roles, self.markers, self.side, any(k.group for k in edges), edges)
        counts = self.workers.run(job, self._pieces, "Counting by bucket").counts
        return {key: Bucketed(totals.counts[key], edges[key], counts[key]) for key in edges}

    def cases(self, totals: Totals, buckets: Mapping[Key, Bucketed]) -> CountedCases:
        def of(group: Group) -> CountedCases:
            negatives, positives = totals.sizes[group].tolist()
            keys = [Key(marker, group) for marker in self.markers]
            return CountedCases(
                rows=(negatives, positives),
                tables={key.marker: totals.counts[key] for key in keys},
                types=totals.findings.types,
                lowest_ids=totals.lowest_ids,
                buckets={key.marker: buckets[key] for key in keys if key in buckets},
                without_labels={
                    key.marker: table
                    for key, table in totals.counts.items()
                    if key.group == group and not key.is_labelled
                },
            )

        subgroups = {
            column: {
                name or EMPTY_GROUP: of((column, key))
                for key, name in words.names().items()
                if (column, key) in totals.sizes
            }
            for column, words in totals.findings.groups.items()
        }
        return replace(of(None), subgroups=subgroups)


def _thresholds(bands: Bands, marker: Marker) -> tuple[float, ...]:
    values = np.array([(band.lower, band.upper) for whose, band in bands if whose == marker])
    return tuple(np.unique(values[np.isfinite(values)] + 0.0).tolist())

"""The passes that count one source's rows into a cohort of tables.

One counts the scores, which is enough to choose a band. Groups need another if that band was not
known before, and clusters or a comparison one more, by bucket.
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
from grayzone.report._cases import EMPTY_GROUP
from grayzone.report._cohort import Marker
from grayzone.report._counted import Counted
from grayzone.report._counting import BucketPass, Group, Key, Side, TablePass, Tally
from grayzone.report._roles import Roles
from grayzone.report._workers import Workers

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

    def tables(self, exact: Bands, *, has_groups: bool) -> Tally:
        kept = {marker: _thresholds(exact, marker) for marker in self.markers}
        job = TablePass(self.roles, self.markers, self.side, has_groups, kept)
        tally = self.workers.run(job, self._pieces, "Counting")
        tally = replace(tally, findings=tally.findings.concluded(self.source, self.roles))
        if not len(tally.counts[Key(self.markers[0])].scores):
            raise ValueError(f"every weight in {self.source.name} is 0; check --weight")
        return tally

    def buckets(
        self, tally: Tally, exact: Bands, tuned: Bands, *, is_compared: bool
    ) -> dict[Key, Bucketed]:
        """`tuned` has the bands that were chosen on these very rows."""
        is_clustered = self.roles.cluster is not None
        if not (is_clustered or is_compared):
            return {}
        edges = {}
        for key, table in tally.counts.items():
            if len(table.scores) and (is_clustered or key.group is None):
                bins = BINS_IN_A_GROUP if key.group else BINS_TO_COMPARE if is_compared else BINS
                moving = () if key.group else _thresholds(tuned, key.marker)
                edges[key] = bin_edges(table, bins, _thresholds(exact, key.marker), moving)
        job = BucketPass(self.roles, self.markers, self.side, any(k.group for k in edges), edges)
        counts = self.workers.run(job, self._pieces, "Counting by bucket").counts
        return {key: Bucketed(tally.counts[key], edges[key], counts[key]) for key in edges}

    def cohort(self, tally: Tally, buckets: Mapping[Key, Bucketed]) -> Counted:
        def of(group: Group) -> Counted:
            negatives, positives = tally.sizes[group].tolist()
            keys = [Key(marker, group) for marker in self.markers]
            return Counted(
                rows=(negatives, positives),
                tables={key.marker: tally.counts[key] for key in keys},
                types=tally.findings.types,
                has_weights=self.roles.weight is not None,
                lowest_ids=tally.lowest_ids,
                buckets={key.marker: buckets[key] for key in keys if key in buckets},
            )

        def has_weight(group: Group) -> bool:
            return (
                group in tally.sizes and len(tally.counts[Key(self.markers[0], group)].scores) > 0
            )

        subgroups = {
            column: {
                name or EMPTY_GROUP: of((column, key))
                for key, name in words.names().items()
                if has_weight((column, key))
            }
            for column, words in tally.findings.groups.items()
        }
        return replace(of(None), subgroups=subgroups)


def _thresholds(bands: Bands, marker: Marker) -> tuple[float, ...]:
    values = np.array([(band.lower, band.upper) for whose, band in bands if whose == marker])
    return tuple(np.unique(values[np.isfinite(values)] + 0.0).tolist())

"""What reading found beside the cases. The findings of batches add up to those of the source."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grayzone.files._names import folded, quoted
from grayzone.files._parts import Source
from grayzone.files._remarks import Remarks
from grayzone.files._words import Vocabulary, merged_spellings
from grayzone.report._labels import check_labels, check_split
from grayzone.report._roles import Roles

MOST_GROUPS = 200
_MOST_WORDS = 100_000
"""Of labels or of the split, where only a wrong column has so many."""
NO_LIMITS = -math.inf, math.inf


@dataclass
class Findings:
    part: str
    """The name of the first."""
    names: list[str]
    """Of all its columns."""
    types: dict[str, np.dtype[Any]] = field(default_factory=dict)
    """Of the scores."""
    words: dict[str, Vocabulary] = field(default_factory=dict)
    """By role: "label", "by" or "split"."""
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For a censored score: the highest limit after a <, and the lowest after a >."""
    rows: int = 0
    dropped: int = 0
    excluded: int = 0
    remarks: Remarks = field(default_factory=Remarks)

    def __add__(self, other: "Findings") -> "Findings":
        self._require_same_columns(other)
        total = Findings(
            self.part,
            self.names,
            self.types,
            {role: each + other.words[role] for role, each in self.words.items()},
            narrowest(self.limits, other.limits),
            self.rows + other.rows,
            self.dropped + other.dropped,
            self.excluded + other.excluded,
            Remarks.sum([self.remarks, other.remarks]),
        )
        total.require_few_words(other.part)
        return total

    def require_few_words(self, source: str) -> None:
        for role, each in self.words.items():
            most = MOST_GROUPS if role == "by" else _MOST_WORDS
            if len(each.spellings) > most:
                raise ValueError(
                    f"--{role} has {len(each.spellings):,} different values by the end of "
                    f"{source}; check the column, or merge them to {most:,} or fewer"
                )

    def _require_same_columns(self, other: "Findings") -> None:
        own, others = ({folded(n): n for n in each.names if n.strip()} for each in (self, other))
        if odd := [(own | others)[key] for key in sorted(own.keys() ^ others.keys())]:
            raise ValueError(
                f"{other.part} has other columns than {self.part}: only one of them has "
                f"{quoted(odd)}; move the odd part away, or give all the same columns"
            )
        for name, kind in self.types.items():
            if other.types[name] != kind:
                raise ValueError(
                    f"{other.part} holds {name!r} as {other.types[name]}, but {self.part} as "
                    f"{kind}, so equal scores would not tie; save all the parts with one type"
                )

    def conclude(self, source: Source, roles: Roles) -> None:
        """The checks and the remarks that need all the rows."""
        if not self.rows:
            raise ValueError(
                f"{source.name} has no complete rows under its header; check the columns"
            )
        self.remarks = Remarks.sum([source.remarks, self.remarks])
        check_labels(self.words["label"], roles, source.name, self.remarks)
        if "split" in self.words:
            check_split(self.words["split"], roles, self.remarks)
        for role, each in self.words.items():
            if merged := each.merged():
                remark = merged_spellings(getattr(roles, role), is_warning=role == "by")
                self.remarks.add(remark, *merged)


def narrowest(*limits: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    """For each score, the range within which every value is known."""
    ranges = {
        name: [each.get(name, NO_LIMITS) for each in limits] for one in limits for name in one
    }
    return {k: (max(r[0] for r in both), min(r[1] for r in both)) for k, both in ranges.items()}

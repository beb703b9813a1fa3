"""What reading found beside the cases. The findings of batches add up to those of the source."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from grayzone._messages import OptionError
from grayzone.files._names import folded, quoted
from grayzone.files._numbers import Form, check_forms
from grayzone.files._parts import Source
from grayzone.files._remarks import Remark, Remarks
from grayzone.files._words import Vocabulary, case_in_doubt, may_differ_by_case, merged_spellings
from grayzone.report._results import EMPTY_GROUP
from grayzone.report.load._labels import check_labels, check_split
from grayzone.report.study._roles import Roles

MOST_GROUPS = 200
_MOST_WORDS = 100_000
"""Of labels or of the split, where only a wrong column has so many."""
NO_LIMITS = -math.inf, math.inf


class Reason(NamedTuple):
    """Why rows were left out."""

    column: str
    fault: str
    bias: str = ""
    """The warning that it always deserves, if any."""
    is_exclusion: bool = False
    lacks_only_label: bool = False
    """Such rows are in no statistic, but are still counted in their zones."""


class LeftOut(NamedTuple):
    reason: Reason
    is_positive: bool | None
    """None where the label itself is at fault."""
    split: str | None
    """The key of the rows' value in the split column."""


@dataclass
class Findings:
    part: str
    """The name of the first."""
    names: list[str]
    """Of all its columns."""
    sizes: Any = field(default_factory=lambda: np.zeros(2, int))
    """The negative and the positive rows that were kept."""
    types: dict[str, np.dtype[Any]] = field(default_factory=dict)
    forms: dict[str, Form] = field(default_factory=dict)
    words: dict[str, Vocabulary] = field(default_factory=dict)
    """By role: "label" or "split"."""
    groups: dict[str, Vocabulary] = field(default_factory=dict)
    """By column, among the rows to evaluate, whether they were kept or not."""
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For a censored score: the highest limit after a <, and the lowest after a >."""
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    remarks: Remarks = field(default_factory=Remarks)

    def __add__(self, other: "Findings") -> "Findings":
        if self.sizes.any() and other.sizes.any():  # an empty part may have no true types
            self._require_alike(other)
        total = replace(
            self if self.sizes.any() else other,
            sizes=self.sizes + other.sizes,
            forms={name: each | other.forms[name] for name, each in self.forms.items()},
            words={role: each + other.words[role] for role, each in self.words.items()},
            groups={name: each + other.groups[name] for name, each in self.groups.items()},
            limits=narrowest(self.limits, other.limits),
            left_out=self.left_out + other.left_out,
            remarks=Remarks.sum([self.remarks, other.remarks]),
        )
        total.require_few_words(other.part)
        return total

    def require_few_words(self, source: str) -> None:
        limited = [(f"{{{role}}}", "", each, _MOST_WORDS) for role, each in self.words.items()]
        limited += [("{by} {name}", name, each, MOST_GROUPS) for name, each in self.groups.items()]
        for option, name, each, most in limited:
            if len(each.spellings) > most:
                raise OptionError(
                    option + " has {found:,} different values by the end of {source}; check the "
                    "column, or merge them to {most:,} or fewer" + ", as {cut} does" * bool(name),
                    name=name,
                    found=len(each.spellings),
                    source=source,
                    most=most,
                )

    def _require_alike(self, other: "Findings") -> None:
        own, others = ({folded(n): n for n in each.names if n.strip()} for each in (self, other))
        odd = [(own | others)[key] for key in sorted(own.keys() ^ others.keys())]
        if odd and own and others:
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
        for first, second in zip(self._vocabularies, other._vocabularies, strict=True):
            if (code := first.clash(second)) is not None:
                raise ValueError(
                    f"{other.part} labels the code {code} {second.value_labels[code]!r}, but an "
                    f"earlier part {first.value_labels[code]!r}; give all the parts one coding"
                )

    @property
    def _vocabularies(self) -> list[Vocabulary]:
        return [*self.words.values(), *self.groups.values()]

    def concluded(self, source: Source, roles: Roles) -> "Findings":
        """After the checks, and with the remarks, that need all the rows."""
        if not self.sizes.any():
            raise ValueError(
                f"{source.name} has no complete rows under its header; check the columns"
            )
        remarks = Remarks.sum([source.remarks, self.remarks])
        check_labels(self.words["label"], roles, source.name, remarks)
        if "split" in self.words:
            check_split(self.words["split"], roles, remarks)
        for name, forms in self.forms.items():
            check_forms(name, forms, source.name)
        for name, each in self.groups.items() if roles.dialect.match_case is None else ():
            for spellings in filter(may_differ_by_case, each.spellings.values()):
                raise case_in_doubt(f"in {name!r}, the groups {quoted(sorted(spellings))}")
        named = [(getattr(roles, role), each) for role, each in self.words.items()]
        for name, each in [*named, *self.groups.items()]:
            if merged := each.merged():
                remarks.add(merged_spellings(name), *merged)
        for reason in dict.fromkeys(each.reason for each in self.left_out):
            if not (reason.lacks_only_label and roles.unverified):
                self._note(reason, source.name, remarks)
        return replace(self, remarks=remarks)

    def _note(self, reason: Reason, source: str, remarks: Remarks) -> None:
        by_class = Counter[bool | None]()
        for each, count in self.left_out.items():
            by_class[each.is_positive] += count * (each.reason == reason)
        lost, count = np.array([by_class[False], by_class[True]]), by_class.total()
        detail = f"{count:,}" + f" ({lost[1]:,} positive, {lost[0]:,} negative)" * bool(lost.any())
        bias = reason.bias
        if not (bias or reason.is_exclusion or could_be_chance(count, lost, self.sizes)):
            bias = (
                "They are too many, or too often of one class, to be chance, so that may bias the "
                "results."
            )
        subject = f"Rows left out as the cell in {reason.column!r} {reason.fault}"
        remarks.add(Remark(subject, bias, is_warning=bool(bias)), f"{detail} in {source}")

    def reasons(self, splits: Collection[str] | None) -> dict[Reason, int]:
        """How many rows were left out for each, among those with these values in the split."""
        counts = Counter[Reason]()
        for each, count in self.left_out.items():
            if splits is None or each.split in splits:
                counts[each.reason] += count
        return dict(counts)

    def group_names(self, column: str) -> list[str]:
        return [name or EMPTY_GROUP for name in self.groups[column].names().values()]


def could_be_chance(count: int, lost: Any, kept: Any) -> bool:
    """Whether so many missing cells may be spared. `lost` and `kept` are counts by class."""
    if count > max(1, (count + kept.sum()) / 3):
        return False
    from scipy.special import bdtr

    shares = (lost + kept) / max((lost + kept).sum(), 1)
    return bool(bdtr(lost, lost.sum(), shares).min() > 0.005)


def narrowest(*limits: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    """For each score, the range within which every value is known."""
    ranges = {
        name: [each.get(name, NO_LIMITS) for each in limits] for one in limits for name in one
    }
    return {k: (max(r[0] for r in both), min(r[1] for r in both)) for k, both in ranges.items()}

"""What a report is asked for, before any row is read."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from grayzone._band import Band, BandRecord, oriented_band
from grayzone.inference.resample._engine import CLASSICAL_METHODS, TEXTBOOK_METHODS
from grayzone.report._cohort import Marker
from grayzone.report._requirements import Requirement
from grayzone.rules._rule import Rule, Traits, traits_of
from grayzone.stats._ratios import ratios_at
from grayzone.stats._statistic import Statistic

PUBLISHED_CALLS = "negative", "indeterminate", "positive"
"""Those of a published table, which has no spellings of its own."""
METHODS = "auto", *CLASSICAL_METHODS, *TEXTBOOK_METHODS
MOST_MARKERS, MOST_CHOICES = 20, 20
_CONDITION = re.compile(r"\s*(<=|>=|<|>)\s*(\S+)\s*")

Condition = tuple[str, float]


@dataclass(frozen=True)
class Cutoffs:
    """Thresholds as a user typed them: in the marker's own units, each end included or not."""

    negative: Condition
    positive: Condition

    def __post_init__(self) -> None:
        if self.negative[0][0] == self.positive[0][0]:
            raise ValueError(
                "the cut-offs for negative and positive point the same way; use < and >"
            )
        try:
            self.band(np.dtype(np.float64))
        except ValueError:
            negative, positive = (
                f"{sign} {at:.15g}" for sign, at in (self.negative, self.positive)
            )
            raise ValueError(
                f"a score that is {negative} and {positive} would be both negative and positive; "
                "swap the two thresholds, or include only one end"
            ) from None

    @classmethod
    def parse(cls, negative: str, positive: str) -> "Cutoffs":
        def condition(text: str) -> Condition:
            match = _CONDITION.fullmatch(str(text).replace("≥", ">=").replace("≤", "<="))
            try:
                if match and "_" not in match[2] and not math.isnan(float(match[2])):
                    return match[1], float(match[2])
            except ValueError:
                pass
            raise ValueError(
                f'the cut-off {text!r} is not like "<=0.0037"; give a sign and a number'
            )

        return cls(condition(negative), condition(positive))

    @classmethod
    def of_thresholds(cls, lower: float, upper: float, *, low_is_positive: bool) -> "Cutoffs":
        if low_is_positive:
            return cls((">", upper), ("<=", lower))
        return cls(("<", lower), (">=", upper))

    @property
    def low_is_positive(self) -> bool:
        return ">" in self.negative[0]

    @np.errstate(over="ignore")
    def band(self, kind: np.dtype[Any]) -> Band:
        """They take the column's precision, so that 0.7 is not above float32's 0.7."""

        def threshold(sign: str, typed: float) -> float:
            value = float(kind.type(typed))
            if self.low_is_positive:
                return value if sign in (">", "<=") else math.nextafter(value, -math.inf)
            return value if sign in ("<", ">=") else math.nextafter(value, math.inf)

        negative, positive = threshold(*self.negative), threshold(*self.positive)
        return Band(positive, negative, True) if self.low_is_positive else Band(negative, positive)


Given = Cutoffs | Band
"""Both are in the marker's own units. A band is never rounded."""


@dataclass(frozen=True, eq=False)
class Arm:
    """One marker with one way to its band. Arms that share a title are compared."""

    marker: Marker
    source: Rule | Given | None
    title: str = ""
    statistics: Mapping[str, Statistic] = field(default_factory=dict)
    """Those to report beside the usual ones."""
    prevalences: Sequence[float] = ()

    @property
    def rule(self) -> Rule | None:
        return self.source if isinstance(self.source, Rule) else None

    @property
    def traits(self) -> Traits:
        return traits_of(self.rule) if self.rule else Traits()

    def given_band(self, kind: np.dtype[Any]) -> Band | None:
        """Oriented."""
        band = self.source.band(kind) if isinstance(self.source, Cutoffs) else self.source
        return oriented_band(band) if isinstance(band, Band) else None


@dataclass(frozen=True)
class Names:
    """What the reader is to see."""

    condition: str = "the label"
    """How the positives are marked in the data, as in "outcome = Poor"."""
    title: str | None = None
    classes: Sequence[str] | None = None
    """What the negatives and the positives have."""
    shown: Mapping[str, str] = field(default_factory=dict)
    """For columns and cohorts."""
    units: Mapping[str, str] = field(default_factory=dict)

    def of(self, name: str) -> str:
        return self.shown.get(name, name)

    def with_unit(self, column: str, number: str) -> str:
        return f"{number} {self.units.get(column, '')}".rstrip()

    @property
    def illness(self) -> str:
        return self.classes[1] if self.classes else "the condition"

    def having(self, label: int) -> str:
        """Words that can follow "cases"."""
        if self.classes:
            return f"with {self.classes[label]}"
        return ("without the condition", "with the condition")[label]


@dataclass(frozen=True)
class Plan:
    arms: Sequence[Arm]
    """Those of one marker stand together."""
    names: Names = field(default_factory=Names)
    by: Sequence[str] = ()
    risks: Sequence[str] = ()
    calls: Sequence[str] | None = None
    """If given, the columns hold these three calls, and the band only parts their codes."""
    requirements: Sequence[Requirement] = ()
    method: str = "auto"
    bins: Mapping[str, Any] = field(default_factory=dict)
    """Arguments for calibration."""
    resampling: Mapping[str, Any] = field(default_factory=dict)
    """Arguments for every bootstrap, but its method."""
    warnings: Sequence[str] = ()
    saved_as: Mapping[Band, BandRecord] = field(default_factory=dict)
    """For a band from a file, what that said of it."""

    @property
    def markers(self) -> list[Marker]:
        return list(dict.fromkeys(arm.marker for arm in self.arms))

    def number_of(self, arm: Arm) -> int:
        """Its place among the arms of its marker, from 0."""
        return [each for each in self.arms if each.marker == arm.marker].index(arm)

    @property
    def is_textbook(self) -> bool:
        return self.method in TEXTBOOK_METHODS

    @property
    def bootstrap(self) -> dict[str, Any]:
        defaults = {"num_bootstrap": 2000, "confidence_level": 0.95, "executor": None, "rng": 0}
        method = "auto" if self.is_textbook else self.method
        return {**defaults, "progress": False, **self.resampling, "method": method}

    def requiring(self, goals: Sequence[str]) -> "Plan":
        at = next((p for arm in self.arms for p in arm.prevalences), None)
        ranges = {k: (0.0, math.inf if r.divided_by else 1) for k, r in ratios_at(at).items()}
        ranges |= {} if self.calls else {"auroc": (0, 1)}
        ranges |= {k: each.bounds for arm in self.arms for k, each in arm.statistics.items()}
        return replace(self, requirements=[Requirement.parse(text, ranges) for text in goals])


def arms_of(
    markers: Sequence[Marker],
    choices: Sequence[tuple[Rule | Given, Marker | None]],
    statistics: Mapping[str, Statistic],
    prevalences: Sequence[float],
    pricing: Traits | None = None,
) -> list[Arm]:
    """A choice is for one marker, or with None for all. `pricing` has the costs for given bands."""
    if len(set(markers)) < len(markers):
        raise ValueError("a score is given twice; give each once")
    if len(markers) > MOST_MARKERS or len(choices) > MOST_CHOICES + len(markers):
        raise ValueError(f"a report takes {MOST_MARKERS} scores and {MOST_CHOICES} rules; split it")
    arms: list[Arm] = []
    for marker in markers:
        titles: list[str] = []
        for source in (source for source, whose in choices if whose in (None, marker)):
            traits = traits_of(source) if isinstance(source, Rule) else pricing or Traits()
            title = (
                (traits.title or repr(source)) if isinstance(source, Rule) else "given thresholds"
            )
            titles.append(title)
            title += f" ({titles.count(title)})" * (titles.count(title) > 1)
            stated = list(dict.fromkeys(filter(None, [*prevalences, traits.prevalence])))
            arms.append(Arm(marker, source, title, {**traits.statistics, **statistics}, stated))
        if not titles:
            arms.append(Arm(marker, None, "", without_band(statistics)))
    if arms[0].source is None:
        later = ", or put it after a score that has one" * bool(choices)
        raise ValueError(f"{markers[0].name} has no band; give it a rule or cut-offs{later}")
    return arms


def without_band(statistics: Mapping[str, Statistic]) -> dict[str, Statistic]:
    return {name: each for name, each in statistics.items() if not each.uses_band}


def markers_of(
    scores: Sequence[str], low: Sequence[str], given: Sequence[tuple[str, Given]]
) -> list[Marker]:
    """A marker's direction is stated by `low`, by the signs of its cut-offs, or by its band."""
    for name in [*low, *(name for name, _ in given)]:
        require_score(name, scores)
    markers = []
    for name in scores:
        stated = {each.low_is_positive for whose, each in given if whose == name}
        if False in stated and (name in low or True in stated):
            raise ValueError(
                f"both low and high {name} are said to mean positive; its cut-offs and bands must "
                "agree, and a band for low values is Band(lower, upper, low_is_positive=True)"
            )
        markers.append(Marker(name, low_is_positive=name in low or True in stated))
    return markers


def require_score(name: str, scores: Sequence[str]) -> None:
    if name not in scores:
        raise ValueError(f"{name!r} is not a score; choose from {', '.join(map(repr, scores))}")

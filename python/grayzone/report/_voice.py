"""How one report words its names and numbers."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

import grayzone as gz
from grayzone._band import in_own_units
from grayzone._text import (
    figure,
    in_percent,
    listed,
    percent,
    percent_with_interval,
    with_interval,
)
from grayzone.inference._printing import counts_text
from grayzone.report._analysis import Analysis, Entry
from grayzone.report._cohort import Marker
from grayzone.report._plan import PUBLISHED_CALLS, Arm, Cutoffs, Names, Plan
from grayzone.report._study import Roster, Study
from grayzone.stats._ratios import SHARES

TITLES = {
    "accuracy": "Accuracy",
    "ppv": "PPV",
    "npv": "NPV",
    "sn": "Sensitivity",
    "sp": "Specificity",
    "indet_frac": "Indeterminate",
    "auroc": "AUROC",
    "sn_rule_out": "Rule-out sensitivity",
    "sp_rule_in": "Rule-in specificity",
}


@dataclass(frozen=True)
class Voice:
    analysis: Analysis
    in_percent: bool
    _thresholds: dict[Arm, list[str]] = field(default_factory=dict)
    """Those that were worked out, as that reads every row."""

    def with_percent(self) -> "Voice":
        return replace(self, in_percent=True)

    @property
    def study(self) -> Study:
        return self.analysis.study

    @property
    def plan(self) -> Plan:
        return self.study.plan

    @property
    def names(self) -> Names:
        return self.plan.names

    @cached_property
    def level(self) -> str:
        return percent(self.study.settings.level)

    @property
    def title(self) -> str:
        markers = listed(self.names.of(marker.name) for marker in self.plan.markers)
        condition = self.names.classes[1] if self.names.classes else self.names.condition
        return self.names.title or f"Accuracy of {markers} in detecting {condition}"

    def marker(self, entry: Entry) -> str:
        return self.names.of(entry.arm.marker.name)

    def arm(self, entry: Entry) -> str:
        title = "" if self.plan.calls else entry.arm.title
        return self.marker(entry) + f" with {title}" * bool(title)

    def place(self, entry: Entry) -> str:
        """As much of its marker, rule and cohort as tells it from the other entries."""
        cohort = entry.roster.name * self.study.is_held_out
        return self.arm(entry) + f" ({cohort})" * bool(cohort) if self.plan.arms[1:] else cohort

    def within(self, roster: Roster) -> str:
        """Words that end a caption."""
        return f", in the cohort {roster.name}" * self.study.is_held_out

    def number(self, name: str, value: float, unit: str = "%") -> str:
        is_share = self.in_percent and name in SHARES and not math.isnan(value)
        return in_percent(value) + unit if is_share else figure(value)

    def limited(self, name: str, value: float, low: float, high: float, unit: str = "%") -> str:
        if self.in_percent and name in SHARES:
            return percent_with_interval(value, low, high, unit)
        return with_interval(value, low, high)

    def cell(self, name: str, each: gz.Estimate) -> str:
        unit = "%" if each.p_value is None else ""  # a difference is in points
        return self.limited(name, each.estimate, each.low, each.high, unit) + " *" * has_stand_in(
            each
        )

    def counted(self, name: str, each: gz.Estimate) -> str:
        return ", ".join(filter(None, [self.cell(name, each), counts_text(each)]))

    def conditions(self, entry: Entry) -> tuple[str, str]:
        """What makes a result negative and positive, as "< 2.5"; or "" if nothing does."""
        arm, band = entry.arm, entry.band
        assert band is not None
        if self.plan.calls:
            return f"is {self.plan.calls[0]!r}", f"is {self.plan.calls[2]!r}"
        if isinstance(arm.source, Cutoffs):
            typed = [
                (sign, f"{at:.15g}") for sign, at in (arm.source.negative, arm.source.positive)
            ]
        else:
            lower, upper = self.thresholds(entry)
            typed = (
                [(">", upper), ("<=", lower)]
                if arm.marker.low_is_positive
                else [("<", lower), (">=", upper)]
            )
        negative, positive = (
            f"{sign} {self.names.with_unit(arm.marker.name, at)}" for sign, at in typed
        )
        return negative * (band.lower > -math.inf), positive * (band.upper < math.inf)

    def decision_rule(self, entry: Entry) -> str:
        band, name = entry.band, self.marker(entry)
        assert band is not None
        if band.upper == -math.inf or band.lower == math.inf:
            return f"Always {'positive' if band.upper == -math.inf else 'negative'}."
        if self.plan.calls is PUBLISHED_CALLS:
            return "The table has each case as negative, indeterminate or positive."
        calls = zip(("negative", "positive"), self.conditions(entry), strict=True)
        parts = [f"{call} if {name} {when}" if when else f"never {call}" for call, when in calls]
        parts = parts[::-1] if entry.arm.marker.low_is_positive else parts
        sentence = "; ".join([*parts, *["otherwise indeterminate"] * (band.lower < band.upper)])
        return f"{sentence[0].upper()}{sentence[1:]}."

    def thresholds(self, entry: Entry) -> list[str]:
        """Both thresholds in the user's units, short, but deciding every row as the band does."""
        if entry.arm not in self._thresholds:
            assert entry.band is not None
            marker, is_given = entry.arm.marker, entry.arm.rule is None
            found = _threshold_texts(
                self.study, marker, in_own_units(entry.band, marker.low_is_positive), is_given
            )
            self._thresholds[entry.arm] = found
        return self._thresholds[entry.arm]


def has_stand_in(each: gz.Estimate) -> bool:
    return each._is_stand_in


def _threshold_texts(study: Study, marker: Marker, band: gz.Band, is_given: bool) -> list[str]:
    cohorts, exact = [each.cases for each in study.rosters], [band.lower, band.upper]

    def places(thresholds: Iterable[float]) -> list[float]:
        return [each.place_of(marker, marker.oriented(t)) for t in thresholds for each in cohorts]

    @np.errstate(over="ignore")
    def as_typed(numbers: Iterable[float | str]) -> list[float]:
        return np.array(list(map(float, numbers))).astype(cohorts[-1].score_type(marker)).tolist()

    def texts_from(digits: int) -> Iterator[list[str]]:
        return ([f"{threshold:.{k}g}" for threshold in exact] for k in count(digits))

    can_be_typed, wanted = as_typed(exact) == exact, places(exact)
    if is_given and can_be_typed and cohorts[-1].score_type(marker) == np.float32:
        return next(texts for texts in texts_from(6) if as_typed(texts) == exact)
    return next(
        texts
        for texts in texts_from(15 if is_given else 6)
        if places(map(float, texts)) == wanted
        and (not can_be_typed or places(as_typed(texts)) == wanted)
    )

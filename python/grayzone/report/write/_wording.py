"""How one report words its names and numbers."""

import math
from dataclasses import dataclass, replace

from grayzone._text import figure, in_percent, listed, percent, percent_with_interval, with_interval
from grayzone.inference._printing import counts_text
from grayzone.inference._results import Estimate
from grayzone.report._results import Participants, Result, Results
from grayzone.report.study._cutoffs import Cutoffs
from grayzone.report.study._names import Names
from grayzone.report.study._roles import PLAIN_CALLS
from grayzone.report.study._study import Study
from grayzone.report.study._tests import IndexTest
from grayzone.stats._ratios import SHARES

TITLES = {
    "sn": "Sensitivity",
    "sp": "Specificity",
    "indet_frac": "Indeterminate",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
    "auroc": "AUROC",
    "sn_rule_out": "Rule-out sensitivity",
    "sp_rule_in": "Rule-in specificity",
    "sn_itd": "Sensitivity, intention to diagnose",
    "sp_itd": "Specificity, intention to diagnose",
    "invalid_rate": "Invalid",
    "referred": "Referred",
}
MAIN = "sn", "sp", "indet_frac", "ppv", "npv", "accuracy"
HEADLINE = "sn", "sp", "indet_frac", "auroc"
_OF_TWO_THRESHOLDS = "indet_frac", "sn_rule_out", "sp_rule_in"
_OF_NO_ANSWERS = "sn_itd", "sp_itd"


def applies(result: Result, name: str) -> bool:
    """With one threshold, some statistics are 0, or repeat the sensitivity and the specificity."""
    repeats = _OF_TWO_THRESHOLDS + _OF_NO_ANSWERS * ("invalid_rate" not in result.sampled)
    return name in result.stated and not (result.answers_all and name.startswith(repeats))


@dataclass(frozen=True)
class Wording:
    results: Results
    in_percent: bool

    def with_percent(self) -> "Wording":
        return replace(self, in_percent=True)

    @property
    def study(self) -> Study:
        return self.results.study

    @property
    def names(self) -> Names:
        return self.study.names

    @property
    def level(self) -> str:
        return percent(self.study.confidence_level)

    @property
    def title(self) -> str:
        markers = listed(self.names.of(marker.name) for marker in self.study.markers)
        condition = self.names.classes[1] if self.names.classes else self.condition
        return self.names.title or f"Accuracy of {markers} in detecting {condition}"

    @property
    def condition(self) -> str:
        return self.study.roles.condition(self.names.shown)

    @property
    def has_further_rules(self) -> bool:
        """Whether some marker has more than the one band that the summary and the figures show."""
        return sum(not test.then for test in self.study.tests) > len(self.study.markers)

    def with_label(self, label: int) -> str:
        """Such as "With cancer"."""
        return f"W{self.names.having(label)[1:]}"

    def marker(self, test: IndexTest) -> str:
        """For a pathway, both its markers."""
        name = self.names.of(test.marker.name)
        return f"{name} then {self.marker(test.then)}" if test.then else name

    def test(self, test: IndexTest) -> str:
        """With its rule, unless its marker has only one band, and that was given."""
        others = [t for t in self.study.tests if t.marker == test.marker and not t.then]
        is_titled = test.rule or others[1:]
        name = self.names.of(test.marker.name) + f" with {test.title}" * bool(is_titled)
        if test.then is None:
            return name
        return f"{name}{',' * bool(is_titled)} then {self.marker(test.then)}"

    def place(self, result: Result) -> str:
        """As much of its marker, rule and cohort as tells it from the other results."""
        cohort = result.cohort.name * self.results.is_held_out
        if not self.study.tests[1:]:
            return cohort
        return self.test(result.test) + f" ({cohort})" * bool(cohort)

    def within(self, cohort: Participants) -> str:
        """Words that end a caption."""
        return f", in the cohort {cohort.name}" * self.results.is_held_out

    def number(self, name: str, value: float) -> str:
        is_share = self.in_percent and name in SHARES and not math.isnan(value)
        return f"{in_percent(value)}%" if is_share else figure(value)

    def limited(self, name: str, each: Estimate) -> str:
        if self.in_percent and name in SHARES:
            unit = "%" if each.p_value is None else ""  # a difference is in points
            return percent_with_interval(each.estimate, each.low, each.high, unit)
        return with_interval(each.estimate, each.low, each.high)

    def cell(self, name: str, each: Estimate) -> str:
        return self.limited(name, each) + " *" * has_stand_in(each)

    def counted(self, name: str, each: Estimate) -> str:
        return ", ".join(filter(None, [self.cell(name, each), self.counts(each)]))

    def counts(self, each: Estimate) -> str:
        """A tuned band's estimate is corrected, and so differs from its counts."""
        if self.study.roles.unverified or not (text := counts_text(each)):
            return ""
        return text if each.apparent is None else f"apparent {text}"

    def conditions(self, test: IndexTest) -> tuple[str, str]:
        """What makes a result negative and positive, as "< 2.5"; or "" if nothing does."""
        if calls := test.marker.calls:
            return f"is {calls[0]!r}", f"is {calls[2]!r}"
        if isinstance(test.source, Cutoffs):
            typed = [(s, f"{at:.15g}") for s, at in (test.source.negative, test.source.positive)]
        else:
            lower, upper = self.results.thresholds[test]
            is_low = test.marker.low_is_positive
            typed = [(">", upper), ("<=", lower)] if is_low else [("<", lower), (">=", upper)]
        negative, positive = (
            f"{sign} {self.names.with_unit(test.marker.name, at)}"
            * (at != ("-inf" if "<" in sign else "inf"))
            for sign, at in typed
        )
        return negative, positive

    def decision_rule(self, result: Result) -> str:
        test, band = result.test, result.sampled.band
        name, is_low = self.names.of(test.marker.name), test.marker.low_is_positive
        if test.then:
            left_open = "indeterminate" + " or invalid" * bool(self.study.roles.invalid)
            return f"Where {name} is {left_open}, {self.marker(test.then)} decides."
        if not result.has_calls:
            side = "low" if is_low else "high"
            return f"{side.capitalize()} values count as positive."
        if test.marker.calls == PLAIN_CALLS:
            return "Each case is called negative, indeterminate or positive."
        if band and (band.upper == -math.inf or band.lower == math.inf):
            return f"Always {'positive' if (band.upper == -math.inf) != is_low else 'negative'}."
        calls = zip(("negative", "positive"), self.conditions(test), strict=True)
        parts = [f"{call} if {name} {when}" if when else f"never {call}" for call, when in calls]
        parts = parts[::-1] if is_low else parts
        sentence = "; ".join([*parts, *["otherwise indeterminate"] * (not result.answers_all)])
        return f"{sentence[0].upper()}{sentence[1:]}."


def has_stand_in(each: Estimate) -> bool:
    return each._is_stand_in


def count_text(weight: float) -> str:
    return f"{weight:,.0f}" if weight % 1 == 0 or weight > 1000 else f"{weight:.4g}"

"""The index tests of a study: each marker, with each way to its band."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from grayzone._band import Band, oriented_band
from grayzone._inputs.direction import oriented
from grayzone._messages import OptionError
from grayzone._text import listed, percent
from grayzone.inference._guarantee import band_for
from grayzone.inference.sample._from_table import BETWEEN_CALLS
from grayzone.inference.sample._sample import Sample
from grayzone.report.study._cutoffs import Cutoffs, Thresholds
from grayzone.report.study._roles import Roles
from grayzone.rules._costs import Costs
from grayzone.rules._direction import WrongDirectionError
from grayzone.rules._rule import Rule, Traits, traits_of
from grayzone.rules._targets import Targets
from grayzone.stats._statistic import Statistic

MOST_MARKERS, MOST_CHOICES = 20, 20
Choice = tuple[Rule, None] | tuple[Cutoffs | Thresholds | Band, str]
"""A rule for every score, or thresholds in the units of the one that is named."""


@dataclass(frozen=True)
class Marker:
    name: str
    low_is_positive: bool = False
    role: Literal["score", "baseline", "second"] = "score"
    """A baseline is only there to be compared with. A second test follows the scores."""
    calls: tuple[str, ...] | None = None
    """If its column holds calls, how they are spelled. They are read as the scores 0, 1 and 2."""

    def oriented(self, values: Any) -> Any:
        return oriented(values, self.low_is_positive)


class MarkerDirectionError(Exception):
    """A rule was asked for on a marker that runs the other way. Each front end adds its remedy."""

    def __init__(self, marker: Marker, error: WrongDirectionError) -> None:
        super().__init__(error.finding(marker.name))
        self.marker = marker


@dataclass(frozen=True, eq=False)
class IndexTest:
    """One marker with one way to its band, or with none. Tests that share a title are compared."""

    marker: Marker
    source: Rule | Cutoffs | Band | None
    title: str = ""
    number: int = 0
    """Its place among the tests of its column."""
    costs: Mapping[str, Statistic] = field(default_factory=dict)
    prevalences: Sequence[float] = ()
    then: "IndexTest | None" = None
    """For a pathway, the test that settles what this one leaves open."""

    @property
    def rule(self) -> Rule | None:
        return self.source if isinstance(self.source, Rule) else None

    @property
    def traits(self) -> Traits:
        return traits_of(self.rule) if self.rule else Traits()

    def given_band(self, score_type: np.dtype[Any]) -> Band | None:
        """Oriented. Cut-offs take the column's precision, and a band is never rounded."""
        band = self.source.band(score_type) if isinstance(self.source, Cutoffs) else self.source
        return oriented_band(band) if isinstance(band, Band) else None

    def tuned_band(self, sample: Sample) -> Band:
        """Oriented, as the sample is."""
        assert self.rule is not None
        try:
            return band_for(self.rule, sample)
        except WrongDirectionError as error:
            raise MarkerDirectionError(self.marker, error) from None
        except ValueError as error:
            raise ValueError(f"for {self.marker.name} with {self.title}, {error}") from None


def markers_of(
    roles: Roles, choices: Sequence[Choice], low: Sequence[str], is_baseline_low: bool
) -> list[Marker]:
    """A marker's direction is stated by `low`, by the signs of its cut-offs, or by its band."""
    for name in [*low, *(name for _, name in choices if name is not None)]:
        require_result(name, roles)

    def marker(name: str, role: Any, is_low: bool) -> Marker:
        given = (each for each, whose in choices if whose == name)
        stated = {each.low_is_positive for each in given if isinstance(each, Cutoffs | Band)}
        if False in stated and (is_low or True in stated):
            raise ValueError(
                f"both low and high {name} are said to mean positive; its cut-offs and bands must "
                "agree, and a band for low values is Band(lower, upper, low_is_positive=True)"
            )
        calls = roles.calls_in(name)
        return Marker(name, is_low or True in stated, role, tuple(calls) if calls else None)

    markers = [marker(name, "score", name in low) for name in roles.scores]
    if len(set(markers)) < len(markers):
        raise ValueError("a score is given twice; give each once")
    if roles.compare in roles.scores:  # a score may be compared with itself turned round
        own = markers[roles.scores.index(roles.compare)]
        markers.append(replace(own, low_is_positive=is_baseline_low, role="baseline"))
    elif roles.compare is not None:
        markers.append(marker(roles.compare, "baseline", is_baseline_low or roles.compare in low))
    if roles.then is not None and roles.then not in (*roles.scores, roles.compare):
        markers.append(marker(roles.then, "second", roles.then in low))
    return markers


def require_result(name: str, roles: Roles) -> None:
    if name not in roles.test_columns:
        choices = ", ".join(map(repr, roles.test_columns))
        raise ValueError(f"{name!r} is not a score; choose from {choices}")


def index_tests(
    markers: Sequence[Marker],
    choices: Sequence[Choice],
    prevalences: Sequence[float],
    prices: Costs | None,
) -> list[IndexTest]:
    """Those of one marker stand together. `prices` has the costs of given bands."""
    given = Counter(name for _, name in choices)
    most = given.pop(None, 0) + max(given.values(), default=0)
    if len(markers) > MOST_MARKERS or most > MOST_CHOICES:
        raise ValueError(f"a report takes {MOST_MARKERS} scores and {MOST_CHOICES} rules; split it")
    tests, owners = list[IndexTest](), {each.name: each for each in reversed(markers)}
    for marker in markers:
        sources = [
            _fitted(source, marker, prevalences)
            for source, name in choices
            if (marker.role != "second" if name is None else owners[name] is marker)
        ]
        if marker.calls and (sources or marker.low_is_positive):
            raise ValueError(
                f"{marker.name} holds a test's calls, which have no scores to set thresholds on; "
                "give it no rule, cut-offs or direction"
            )
        titles: list[str] = []
        for source in [BETWEEN_CALLS] if marker.calls else sources:
            rule = source if isinstance(source, Rule) else prices
            traits = traits_of(rule) if rule else Traits()
            titles.append((traits.title or repr(rule)) if rule is source else "given thresholds")
            uses = titles.count(titles[-1])
            title = titles[-1] + f" ({uses})" * (uses > 1)
            stated = list(dict.fromkeys(filter(None, [*prevalences, traits.prevalence])))
            tests.append(
                IndexTest(marker, source, title, _count(tests, marker), traits.statistics, stated)
            )
        if not titles:
            tests.append(IndexTest(marker, None, number=_count(tests, marker)))
    if tests[0].source is None and (prevalences or choices):
        raise ValueError(
            f"{markers[0].name} has no band; give it a rule or cut-offs, or put it after a score "
            "that has one"
        )
    return tests


def pathways(tests: Sequence[IndexTest], then: str) -> list[IndexTest]:
    """Each test of a score that has a band, followed by the second test."""
    seconds = [each for each in tests if each.marker.name == then and each.source and not each.rule]
    if len(seconds) != 1:
        raise OptionError(
            "{name!r} is the second test, and has {number} sets of {cutoffs}; give it one",
            name=then,
            number=len(seconds),
        )
    firsts = [t for t in tests if t.marker.role == "score" and t.source and t.marker.name != then]
    if not firsts:
        raise OptionError("{then} settles what another score's band leaves open; give such a band")
    return [
        replace(each, then=seconds[0], number=each.number + _count(tests, each.marker))
        for each in firsts
    ]


def _count(tests: Sequence[IndexTest], marker: Marker) -> int:
    return sum(each.marker.name == marker.name for each in tests)


def _fitted(
    source: Rule | Cutoffs | Thresholds | Band, marker: Marker, prevalences: Sequence[float]
) -> Rule | Cutoffs | Band:
    """Thresholds get their marker's direction, and a rule the prevalence that was stated."""
    if isinstance(source, Thresholds):
        return source.as_cutoffs(low_is_positive=marker.low_is_positive)
    if not (prevalences and isinstance(source, Targets | Costs)):
        return source
    targets = source if isinstance(source, Targets) else source.targets
    is_predictive = targets is not None and bool(targets.npv or targets.ppv)
    if traits_of(source).prevalence or not (is_predictive or isinstance(source, Costs)):
        return source
    if len(set(prevalences)) > 1:
        raise OptionError(
            "the band for {title} depends on the prevalence, and {stated} are stated; say which "
            "it is for with {tune_prevalence}",
            title=traits_of(source).title,
            stated=listed(map(percent, prevalences)),
        )
    if is_predictive and targets and targets.confidence:
        raise OptionError(
            "{confidence} holds only at the sampled prevalence; remove it or {prevalence}"
        )
    return replace(source, prevalence=prevalences[0])

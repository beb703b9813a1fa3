"""The library calls behind a report.

The library takes high scores as positive, so a marker where low means positive is negated on the
way in. `Marker` turns thresholds back into the user's units.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import grayzone as gz
from grayzone._band import negated
from grayzone._types import Array
from grayzone.inference._note import Note
from grayzone.inference._results import with_negated_scores, without_intervals
from grayzone.report._cases import Cases
from grayzone.rules._rule import Rule

_ONE_UNIT = Note(
    "One row or cluster cannot show an uncertainty, so there is no interval.", "one-unit"
)


@dataclass(frozen=True)
class Marker:
    name: str
    low_is_positive: bool = False

    def scores(self, values: Array) -> Array:
        """What the library is given, in which high means positive."""
        return -values if self.low_is_positive else values

    def band(self, band: gz.Band) -> gz.Band:
        """From the user's units to the library's, or back."""
        return negated(band) if self.low_is_positive else band

    def in_own_units(self, result: gz.Evaluation) -> gz.Evaluation:
        return with_negated_scores(result) if self.low_is_positive else result


@dataclass(frozen=True)
class Study:
    """What to analyse. `cases` are evaluated; a rule is tuned on `tuning`, or else on them too."""

    title: str
    marker: Marker
    choice: gz.Band | Rule
    """A band is in the library's units."""
    cases: Cases
    tuning: Cases | None = None
    other: Marker | None = None
    by: str | None = None
    dropped: int = 0
    probabilities: bool = False
    prevalence: float | None = None
    statistics: dict[str, gz.stats.Statistic] = field(default_factory=dict)
    """The statistics to report beside the usual ones."""
    resampling: dict[str, Any] = field(default_factory=dict)
    """Arguments for every bootstrap."""


@dataclass(frozen=True)
class Comparison:
    result: gz.Evaluation
    """The second score's own, in its units."""
    difference: gz.Evaluation
    delong: gz.Estimate | None


@dataclass(frozen=True)
class Analysis:
    study: Study
    band: gz.Band
    """In the library's units. The results have it in the user's."""
    result: gz.Evaluation
    subgroups: dict[str, gz.Evaluation]
    comparison: Comparison | None
    calibration: tuple[gz.Reliability, gz.Evaluation] | None


def analyse(study: Study) -> Analysis:
    cases, marker = study.cases, study.marker
    is_assured = isinstance(study.choice, Rule) and study.choice.needs_independent_rows
    if is_assured and cases.cluster is not None:
        raise ValueError("--confidence holds only for independent rows; remove it or --cluster")
    weights = (study.tuning or cases).weight
    if is_assured and weights is not None and len(np.unique(weights[weights > 0])) > 1:
        raise ValueError("--confidence holds only for rows that count alike; remove it or --weight")
    choice = _choice(study, marker, "score")
    result = _evaluated(study, choice, cases, marker.scores(cases.score))
    assert result.band is not None
    subgroups = {}
    for key, name in cases.by.present().items() if cases.by else ():
        assert cases.by is not None
        group = cases[cases.by.among([key])]
        if group.weight is None or group.weight.any():
            found = _evaluated(study, result.band, group, marker.scores(group.score))
            subgroups[name] = marker.in_own_units(found)
    try:
        comparison = _comparison(study, choice)
    except ValueError as error:
        raise ValueError(f"for the --compare column, {error}") from None
    return Analysis(
        study,
        result.band,
        marker.in_own_units(result),
        subgroups,
        comparison,
        _calibration(study) if study.probabilities else None,
    )


def _choice(study: Study, marker: Marker, column: str) -> gz.Band | Rule:
    tuning = study.tuning
    if tuning is None or isinstance(study.choice, gz.Band):
        return study.choice
    scores = marker.scores(getattr(tuning, column))
    return gz.select_band(study.choice, y_true=tuning.y_true, y_score=scores, weights=tuning.weight)


def _design(study: Study, cases: Cases) -> dict[str, Any]:
    clusters = cases.cluster and cases.cluster.codes
    return {
        "y_true": cases.y_true,
        "weights": cases.weight,
        "clusters": clusters,
        **study.resampling,
    }


def _evaluated(study: Study, choice: gz.Band | Rule, cases: Cases, scores: Array) -> gz.Evaluation:
    design = _design(study, cases)
    counted = np.ones(len(scores), bool) if cases.weight is None else cases.weight > 0
    is_one_unit = np.ptp(cases.cluster.codes[counted]) == 0 if cases.cluster else counted.sum() == 1
    if cases is study.cases or not is_one_unit:
        return gz.bootstrap_ci(
            choice,
            y_score=scores,
            prevalence=study.prevalence,
            statistics=study.statistics,
            **design,
        )
    assert isinstance(choice, gz.Band)
    alone = gz.evaluate(
        choice,
        y_true=cases.y_true,
        y_score=scores,
        weights=cases.weight,
        prevalence=study.prevalence,
        statistics=study.statistics,
        confidence_level=design.get("confidence_level", 0.95),
    )
    return without_intervals(alone, _ONE_UNIT)


def _comparison(study: Study, choice: gz.Band | Rule) -> Comparison | None:
    cases, other = study.cases, study.other
    if other is None or cases.compare is None:
        return None
    second, design = other.scores(cases.compare), _design(study, cases)
    scores: Any = {"y_score_a": study.marker.scores(cases.score), "y_score_b": second}
    if isinstance(study.choice, gz.Band):  # given thresholds say nothing about the second score
        added = {name: each for name, each in study.statistics.items() if not each.uses_band}
        result = gz.bootstrap_ci(y_score=second, statistics=added, **design)
        difference = gz.bootstrap_difference(**scores, statistics=added, **design)
    else:
        its_choice, added = _choice(study, other, "compare"), study.statistics
        result = other.in_own_units(_evaluated(study, its_choice, cases, second))
        difference = gz.bootstrap_difference(
            choice, its_choice, **scores, statistics=added, **design
        )
    delong = None
    if cases.cluster is None and np.isfinite(result["auroc"].estimate):
        level = result.confidence_level
        delong = gz.delong_test(
            y_true=cases.y_true, **scores, weights=cases.weight, confidence_level=level
        )
    return Comparison(result, difference, delong)


def _calibration(study: Study) -> tuple[gz.Reliability, gz.Evaluation]:
    cases = study.cases
    intervals = gz.bootstrap_calibration(y_prob=cases.score, **_design(study, cases))
    level = intervals.confidence_level
    table = gz.reliability(
        y_true=cases.y_true, y_prob=cases.score, weights=cases.weight, confidence_level=level
    )
    return table, intervals

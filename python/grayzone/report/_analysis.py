"""The library calls behind a report.

The library takes high scores as positive, so a marker where low means positive is negated on the
way in. `Marker` turns thresholds back into the user's units.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import grayzone as gz
from grayzone._band import negated
from grayzone._types import Array
from grayzone.inference._note import Note
from grayzone.inference._results import noted, notes_of
from grayzone.report._cases import Cases
from grayzone.thresholds._rules import Rule, is_assured

_ON_THE_BAND = "empty-zone", "prevalence"
_ONE_UNIT = Note(
    "One row or cluster cannot show an uncertainty, so there is no interval.", "one-unit"
)


@dataclass(frozen=True)
class Marker:
    name: str
    low_is_positive: bool = False

    def oriented(self, scores: Array) -> Array:
        return -scores if self.low_is_positive else scores

    def band(self, band: gz.Band) -> gz.Band:
        """From the user's units to the library's, or back."""
        return negated(band) if self.low_is_positive else band

    def in_own_units(self, result: gz.Evaluation) -> gz.Evaluation:
        if not (self.low_is_positive and result.band):
            return result
        estimates = dict(result)
        for name, other in (("lower", "upper"), ("upper", "lower")) if result.rule else ():
            each = result[other]
            numbers: Any = {
                "estimate": 0 - each.estimate,
                "low": 0 - each.high,
                "high": 0 - each.low,
            }
            estimates[name] = replace(each, label=result[name].label, distribution=None, **numbers)
        return replace(result, _estimates=estimates, band=negated(result.band))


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
    if is_assured(study.choice) and cases.cluster is not None:
        raise ValueError("--confidence holds only for independent rows; remove it or --cluster")
    choice = _choice(study, marker, "score")
    result = _evaluated(study, choice, cases, marker.oriented(cases.score))
    assert result.band is not None
    subgroups = {}
    for key, name in cases.by.present().items() if cases.by else ():
        assert cases.by is not None
        group = cases[cases.by.among([key])]
        if group.weight is None or group.weight.any():
            found = _evaluated(study, result.band, group, marker.oriented(group.score))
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
    scores = marker.oriented(getattr(tuning, column))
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
        return gz.bootstrap_ci(choice, y_score=scores, prevalence=study.prevalence, **design)
    assert isinstance(choice, gz.Band)
    alone = gz.evaluate(
        choice,
        y_true=cases.y_true,
        y_score=scores,
        weights=cases.weight,
        prevalence=study.prevalence,
        confidence_level=design.get("confidence_level", 0.95),
    )
    without = {
        name: replace(e, low=np.nan, high=np.nan, method="none") for name, e in alone.items()
    }
    return replace(alone, _estimates=without, method="none", **noted([_ONE_UNIT]))


def _comparison(study: Study, choice: gz.Band | Rule) -> Comparison | None:
    cases, other = study.cases, study.other
    if other is None or cases.compare is None:
        return None
    other_choice, second = _choice(study, other, "compare"), other.oriented(cases.compare)
    scores: Any = {"y_score_a": study.marker.oriented(cases.score), "y_score_b": second}
    results = [
        other.in_own_units(_evaluated(study, other_choice, cases, second)),
        gz.bootstrap_difference(choice, other_choice, **scores, **_design(study, cases)),
    ]
    if isinstance(study.choice, gz.Band):  # given thresholds say nothing about the second score
        results = list(map(_auroc_alone, results))
    delong = None
    if cases.cluster is None and np.isfinite(results[0]["auroc"].estimate):
        level = results[0].confidence_level
        delong = gz.delong_test(
            y_true=cases.y_true, **scores, weights=cases.weight, confidence_level=level
        )
    return Comparison(results[0], results[1], delong)


def _auroc_alone(result: gz.Evaluation) -> gz.Evaluation:
    notes = (note.about(["auroc"]) for note in notes_of(result) if note.code not in _ON_THE_BAND)
    kept = {"auroc": result["auroc"]}
    return replace(result, _estimates=kept, band=None, table=None, **noted(filter(None, notes)))


def _calibration(study: Study) -> tuple[gz.Reliability, gz.Evaluation]:
    cases = study.cases
    intervals = gz.bootstrap_calibration(y_prob=cases.score, **_design(study, cases))
    level = intervals.confidence_level
    table = gz.reliability(
        y_true=cases.y_true, y_prob=cases.score, weights=cases.weight, confidence_level=level
    )
    return table, intervals

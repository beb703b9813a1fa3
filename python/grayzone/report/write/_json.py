"""Every figure of a report, for programs. docs/reference/formats.md lists the keys."""

import json
from typing import Any

import numpy as np

from grayzone._band import for_json
from grayzone.inference._results import Evaluation, estimate_record
from grayzone.report._results import ZONES, Family, Participants, Result, Results, Verdict
from grayzone.report.write import _methods, _remarks
from grayzone.report.write._wording import Wording


def json_text(results: Results) -> str:
    wording, first, reading = Wording(results, in_percent=False), results.first, results.reading
    is_tuned_elsewhere = results.is_held_out and first.test.rule is not None
    first_groups = next(iter(first.subgroups.values()), {})
    content = {
        "command": results.study.command,
        "score": _score(first),
        "rows": first.cohort.labelled,
        "tuning_rows": results.cohorts[0].labelled if is_tuned_elsewhere else None,
        "dropped_rows": reading.dropped,
        "excluded_rows": reading.excluded,
        "reading": [*reading.notes, *_methods.on_tables(results)],
        "stated_prevalence": next(iter(first.test.prevalences), None),
        **_record(first.stated),
        "format": "grayzone.report",
        "version": 1,
        "grayzone": results.version,
        "rule": _rule(first),
        "warnings": _remarks.warnings(wording),
        "missed_targets": list(_remarks.on_missed_targets(wording)),
        "methods": " ".join(_methods.methods(wording)),
        "requirements": list(map(_verdict, results.verdicts)),
        "subgroups": {name: _record(each.stated) for name, each in first_groups.items()},
        "comparison": _second_score(results),
        "calibration": _calibration(results, first),
        "cohorts": [_cohort(results, each) for each in results.cohorts],
        "results": [_result(results, each) for each in results.by_test],
        "differences": [record for each in results.families for record in _differences(each)],
    }
    return json.dumps(for_json(content), indent=2, allow_nan=False, default=repr) + "\n"


def _record(evaluation: Evaluation) -> dict[str, Any]:
    return json.loads(evaluation.to_json())


def _score(result: Result) -> dict[str, Any]:
    return {"name": result.test.marker.name, "low_is_positive": result.test.marker.low_is_positive}


def _rule(result: Result) -> dict[str, Any] | None:
    return result.test.rule.to_dict() if result.test.rule else None


def _key(result: Result) -> dict[str, Any]:
    test = result.test
    rule = {"rule_number": test.number, "rule_title": test.title}
    then = {"then": test.then.marker.name} if test.then else {}
    return {"marker": test.marker.name, **rule, **then, "cohort": result.cohort.name}


def _cohort(results: Results, cohort: Participants) -> dict[str, Any]:
    left_out = {" ".join(reason): count for reason, count in cohort.left_out.items()}
    if cohort.unlabelled:
        left_out[f"{results.study.roles.label} is a missing value"] = cohort.unlabelled
    sizes = {"negatives": cohort.negatives, "positives": cohort.positives}
    return {"name": cohort.name, **sizes, "left_out": left_out}


def _verdict(verdict: Verdict) -> dict[str, Any]:
    goal, (by, group) = verdict.goal, verdict.group or (None, None)
    return {
        "statistic": goal.statistic,
        "sign": goal.sign,
        "goal": goal.bound,
        **_key(verdict.result),
        **({"minus": verdict.minus} if verdict.minus else {}),
        "by": by,
        "group": group,
        "prevalence": verdict.prevalence,
        "limit": verdict.limit,
        "met": verdict.is_met,
    }


def _calibration(results: Results, result: Result) -> dict[str, Any] | None:
    for found in results.calibrations if not result.test.then else ():
        if found.marker == result.test.marker and found.cohort is result.cohort:
            table = {name: np.asarray(value).tolist() for name, value in vars(found.table).items()}
            return _record(found.intervals) | {"reliability": table}
    return None


def _result(results: Results, result: Result) -> dict[str, Any]:
    labelled = zip(
        ("negatives", "positives", "unlabelled"), result.zones.rows.tolist(), strict=True
    )
    zones = {name: dict(zip(ZONES, counts, strict=True)) for name, counts in labelled}
    return {
        **_key(result),
        "low_is_positive": result.test.marker.low_is_positive,
        "is_tuned_here": result.is_tuned,
        **_record(result.sampled),
        "rule": _rule(result),
        "zones": zones if result.has_calls else None,
        "at_prevalences": [
            {"prevalence": at, "statistics": _record(result.at[at])["statistics"]}
            for at in result.test.prevalences
        ],
        "subgroups": {
            column: {name: _record(each.sampled) for name, each in named.items()}
            for column, named in result.subgroups.items()
        },
        "calibration": _calibration(results, result),
    }


def _second_score(results: Results) -> dict[str, Any] | None:
    """The first that is compared with the first score, under that one's rule if it has that too."""
    families = [each for each in results.among("markers") if each.results[0] is results.first]
    for family in sorted(families, key=lambda each: "sn" not in each.contrasts[0].difference):
        contrast = family.contrasts[0]
        second = next(r for r in family.results[1:] if r.test.marker.name == contrast.names[1])
        return {
            "score": _score(second),
            **_record(second.stated),
            "rule": _rule(second),
            "difference": _record(contrast.difference),
            "delong": contrast.delong and estimate_record(contrast.delong),
        }
    return None


def _differences(family: Family) -> list[dict[str, Any]]:
    varied = {"markers": "marker", "cohorts": "cohort"}.get(family.among)
    shared = {name: None if name == varied else v for name, v in _key(family.results[0]).items()}
    return [
        {
            "among": family.among,
            **shared,
            "by": family.by,
            "first": contrast.names[0],
            "second": contrast.names[1],
            "statistics": _record(contrast.difference)["statistics"],
            "delong": contrast.delong and estimate_record(contrast.delong),
            "adjusted_p_values": adjusted,
        }
        for contrast, adjusted in zip(family.contrasts, family.adjusted, strict=True)
    ]

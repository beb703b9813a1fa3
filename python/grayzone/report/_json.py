"""Every figure of a report, for programs. docs/command-line.md lists the keys."""

import json
from typing import Any

import numpy as np

import grayzone as gz
from grayzone._band import for_json
from grayzone.inference._results import estimate_record
from grayzone.report import _prose, _remarks
from grayzone.report._analysis import Calibration, Entry
from grayzone.report._contrasts import Contrasts, Family
from grayzone.report._voice import Voice


def json_text(voice: Voice, contrasts: Contrasts, command: str | None) -> str:
    analysis, study, first = voice.analysis, voice.study, voice.analysis.first
    is_tuned_elsewhere = study.is_held_out and first.arm.rule is not None
    own = (c for c in analysis.calibrations if c.is_of(first))
    first_groups = next(iter(first.subgroups.values()), {})
    content = {
        "command": command,
        "score": _score(first),
        "rows": sum(first.roster.cases.sizes),
        "tuning_rows": sum(study.rosters[0].cases.sizes) if is_tuned_elsewhere else None,
        "dropped_rows": study.reading.dropped,
        "excluded_rows": study.reading.excluded,
        "reading": [*study.reading.notes, *_prose.on_tables(voice)],
        "stated_prevalence": next(iter(first.arm.prevalences), None),
        **_record(first.result),
        "format": "grayzone.report",
        "version": 1,
        "rule": _rule(first),
        "warnings": _remarks.warnings(voice),
        "missed_targets": list(_remarks.on_missed_targets(voice)),
        "methods": " ".join(_prose.methods(voice, contrasts)),
        "requirements": [
            vars(each.requirement)
            | _key(voice, each.entry)
            | dict(zip(("by", "group"), each.group or (None, None), strict=True))
            | {"prevalence": each.prevalence, "limit": each.limit, "met": each.is_met}
            for each in analysis.verdicts
        ],
        "subgroups": {name: _record(each.result) for name, each in first_groups.items()},
        "comparison": _second_score(voice, contrasts),
        "calibration": next(map(_calibration, own), None),
        "cohorts": [
            {
                "name": r.name,
                "negatives": r.cases.sizes[0],
                "positives": r.cases.sizes[1],
                "left_out": {" ".join(reason): count for reason, count in r.left_out.items()},
            }
            for r in study.rosters
        ],
        "results": [_entry(voice, each) for each in analysis.entries],
        "differences": [
            record
            for among, families in vars(contrasts).items()
            for family in families
            for record in _differences(voice, among, family)
        ],
    }
    return json.dumps(for_json(content), indent=2, allow_nan=False, default=repr) + "\n"


def _record(result: gz.Evaluation) -> dict[str, Any]:
    return json.loads(result.to_json())


def _score(entry: Entry) -> dict[str, Any]:
    return {"name": entry.arm.marker.name, "low_is_positive": entry.arm.marker.low_is_positive}


def _rule(entry: Entry) -> dict[str, Any] | None:
    return entry.arm.rule.to_dict() if entry.arm.rule else None


def _key(voice: Voice, entry: Entry) -> dict[str, Any]:
    rule = {"rule_number": voice.plan.number_of(entry.arm), "rule_title": entry.arm.title}
    return {"marker": entry.arm.marker.name, **rule, "cohort": entry.roster.name}


def _calibration(found: Calibration) -> dict[str, Any]:
    table = {name: np.asarray(value).tolist() for name, value in vars(found.table).items()}
    return _record(found.intervals) | {"reliability": table}


def _entry(voice: Voice, entry: Entry) -> dict[str, Any]:
    own = (c for c in voice.analysis.calibrations if c.is_of(entry))
    return {
        **_key(voice, entry),
        "low_is_positive": entry.arm.marker.low_is_positive,
        "is_tuned_here": entry.is_tuned,
        **_record(entry.sampled),
        "rule": _rule(entry),
        "at_prevalences": [
            {"prevalence": at, "statistics": _record(entry.at[at])["statistics"]}
            for at in entry.arm.prevalences
        ],
        "subgroups": {
            column: {name: _record(each.sampled) for name, each in named.items()}
            for column, named in entry.subgroups.items()
        },
        "calibration": next(map(_calibration, own), None),
    }


def _second_score(voice: Voice, contrasts: Contrasts) -> dict[str, Any] | None:
    """Against the first, under the first's rule if it has that too."""
    first = voice.analysis.first
    for family in sorted(
        contrasts.markers, key=lambda each: "sn" not in each.contrasts[0].difference
    ):
        if family.entries[0] is first and family.entries[1].arm.marker == voice.plan.markers[1]:
            second, contrast = family.entries[1], family.contrasts[0]
            return {
                "score": _score(second),
                **_record(second.result),
                "rule": _rule(second),
                "difference": _record(contrast.difference),
                "delong": contrast.delong and estimate_record(contrast.delong),
            }
    return None


def _differences(voice: Voice, among: str, family: Family) -> list[dict[str, Any]]:
    varied = {"markers": "marker", "cohorts": "cohort"}.get(among)
    shared = {
        name: None if name == varied else each
        for name, each in _key(voice, family.entries[0]).items()
    }
    return [
        {
            "among": among,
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

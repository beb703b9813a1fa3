"""What a report tells its reader beside the figures: what to quote, warnings and notes."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

import grayzone as gz
from grayzone._text import interval, percent, with_interval
from grayzone.inference._results import notes_of
from grayzone.report._analysis import Analysis, Study
from grayzone.report._cohort import Marker
from grayzone.rules._rule import Traits, traits_of

_WARNING_CODES = "one-class", "constant-score", "empty-zone"
"""These go at the top of the report."""
_TOLD_ELSEWHERE = "stand-in", "coarse"
_MOST_GROUPS_NAMED = 5


def quotes_out_of_bag(result: gz.Evaluation) -> bool:
    """Only the intervals of "auto" allow for tuning."""
    return result.rule is not None and result.method != "auto"


def to_quote(analysis: Analysis) -> str:
    result, rule = analysis.result, analysis.study.choice

    def quoted(name: str) -> str:
        each = result[name]
        own = each.estimate, each.low, each.high
        held_out = each.out_of_bag, each.out_of_bag_low, each.out_of_bag_high
        chosen = held_out if quotes_out_of_bag(result) else own
        return with_interval(*(float(number) for number in chosen if number is not None))

    traits = traits_of(rule) if isinstance(rule, gz.Rule) else Traits()
    text = f"To quote: sensitivity {quoted('sn')} and specificity {quoted('sp')}"
    if not traits.has_one_threshold:
        text += f" among determinate cases, with a share of {quoted('indet_frac')} indeterminate"
    text += "."
    if {"sn_rule_out", "sp_rule_in"}.intersection(traits.promised) and not traits.has_one_threshold:
        text += (
            f" Rule-out sensitivity is {quoted('sn_rule_out')}, and rule-in specificity "
            f"{quoted('sp_rule_in')}."
        )
    if (stated := analysis.study.prevalence) or {"npv", "ppv"}.intersection(traits.promised):
        where = f"At {percent(stated)} prevalence, " if stated else ""
        text += f" {where}NPV is {quoted('npv')}, and PPV {quoted('ppv')}."
    if stated and not traits.has_one_threshold:
        text += f" There, a share of {quoted('indet_frac_at_prevalence')} is indeterminate."
    for name, each in analysis.study.statistics.items():
        if isinstance(each, gz.stats.Cost):
            where = " at the sample's prevalence" if stated and not each.prevalence else ""
            text += f" {each.label}{where} is {quoted(name)}."
    text += f" In brackets are {percent(result.confidence_level)} intervals for how "
    if quotes_out_of_bag(result):
        text += (
            "bands chosen in this way do on new cases: these are the out-of-bag figures. For this "
            "very band, use --method auto."
        )
    else:
        text += "this band will do on new cases like these."
        text += " They allow for its being tuned on the same rows." if result.rule else ""
    if result.rule and traits.has_one_threshold:
        limits = interval(result["lower"].low, result["lower"].high, 6)
        text += f" The cut-off that unlimited data would give has an interval of {limits}."
    return text


def warnings(analysis: Analysis) -> Iterator[str]:
    study, comparison = analysis.study, analysis.comparison
    yield from study.reading.warnings
    yield from (note.text() for note in notes_of(analysis.result) if note.code in _WARNING_CODES)
    if study.other and comparison:
        for note in notes_of(comparison.result):
            if note.code in _WARNING_CODES and note.code != "one-class":
                yield f"For {study.other.name}: {note.text()}"
    for marker, result in (
        (study.marker, analysis.result),
        (study.other, comparison and comparison.result),
    ):
        if marker and result and result.band:
            yield from _on_limits(study, marker, result.band)
        if marker and result and "auroc" in result and result["auroc"].estimate < 0.5:
            side = "high" if marker.low_is_positive else "low"
            yield f"The AUROC of {marker.name} is below 0.5. Do {side} values mean positive?"
    traits = traits_of(study.choice) if isinstance(study.choice, gz.Rule) else Traits()
    depends_on_prevalence = traits.statistics or {"npv", "ppv"}.intersection(traits.promised)
    if study.prevalence and depends_on_prevalence and not traits.prevalence:
        yield (
            f"The band was chosen for the sample's prevalence, not {percent(study.prevalence)}. "
            "To choose it for that, use --tune-prevalence."
        )
    yield from _on_shared_clusters(study)


def _on_limits(study: Study, marker: Marker, band: gz.Band) -> Iterator[str]:
    low, high = study.reading.limits.get(marker.name, (-math.inf, math.inf))
    for threshold in filter(math.isfinite, sorted({band.lower, band.upper})):
        if not low <= threshold <= high:
            cell = f"<{low:g}" if threshold < low else f">{high:g}"
            yield (
                f"The threshold {threshold:g} lies beyond a limit of detection of {marker.name}, "
                f"so it is unknown on which side of it a value such as {cell} falls."
            )


def _on_shared_clusters(study: Study) -> Iterator[str]:
    if study.tuning is None:
        return
    tested, tuned = study.cases.cluster_ids, study.tuning.cluster_ids
    if tested is None or tuned is None:
        return
    if shared := len(np.intersect1d(tested, tuned, assume_unique=True)):
        count = f"{shared:,}" if study.cases.has_all_ids and study.tuning.has_all_ids else "Some"
        yield (
            f"{count} cluster ids are in both the tuning and the test rows. If they are the same "
            "patients, the test rows are not truly held out."
        )


def notes(
    result: gz.Evaluation, shown: Collection[str], without: Collection[str] = _WARNING_CODES
) -> list[str]:
    """The notes that bear on the statistics `shown`, less those that are told elsewhere."""
    labels = {name: f'"{each.label}"' for name, each in result.items()}
    kept = (n.about(shown) for n in notes_of(result) if n.code not in (*without, *_TOLD_ELSEWHERE))
    return [note.text(labels) for note in kept if note]


def on_subgroups(analysis: Analysis, shown: Collection[str]) -> Iterator[str]:
    """Each note once, with the groups that it is about."""
    groups = defaultdict(list)
    for name, result in analysis.subgroups.items():
        for text in notes(result, shown, without=("prevalence", "few-resamples")):
            groups[text].append(name)
    for text, names in groups.items():
        more = len(names) - _MOST_GROUPS_NAMED
        listed = ", ".join(names[:_MOST_GROUPS_NAMED]) + (f" and {more:,} more" if more > 0 else "")
        yield f"For {listed}: {text}"


def on_comparison(analysis: Analysis, shown: Collection[str]) -> Iterator[str]:
    study, comparison = analysis.study, analysis.comparison
    assert comparison is not None
    assert study.other is not None
    # Two scores can fail in as many resamples, so that note is never a repeat.
    told = {note.text() for note in notes_of(analysis.result) if note.code != "no-band"}
    own = notes(comparison.result, shown, (*_WARNING_CODES, "loose-band"))
    yield from (f"For {study.other.name}: {text}" for text in own if text not in told)
    if on_both := [text for text in notes(comparison.difference, shown) if text not in told]:
        yield f"For the differences: {' '.join(on_both)}"

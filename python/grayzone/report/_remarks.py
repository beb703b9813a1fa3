"""What a report tells its reader beside the figures: what to quote, warnings and notes."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

import grayzone as gz
from grayzone._text import percent
from grayzone.inference._results import notes_of
from grayzone.inference.fits._difference import DIFFERENCE
from grayzone.report._analysis import Entry
from grayzone.report._contrasts import Family
from grayzone.report._requirements import Verdict
from grayzone.report._voice import TITLES, Voice

_WARNING_CODES = "one-class", "constant-score", "empty-zone"
"""These go at the top of the report."""
_TOLD_ELSEWHERE = "stand-in", "coarse", "threshold", "wrong-direction"
_MOST_NAMED = 5
_TERMS = {
    "auto": "the default method",
    "clusters": "clusters",
    "low": "its direction",
    "prevalence": "a stated prevalence",
    "resamples": "their number",
}
"""The notes' words for a reader, who may have used the command, `make_report`, or neither."""


def quoted(voice: Voice, result: gz.Evaluation, name: str) -> str:
    return voice.limited(name, result[name].estimate, result[name].low, result[name].high)


def on_tuning(result: gz.Evaluation) -> str:
    """What was done about a band's being tuned on the rows of its result."""
    if result["sn"].apparent is not None:
        return "That flatters a band, so the estimates are corrected for optimism."
    return "That flatters a band, and the estimates are not corrected for it."


def resampled_range(threshold: gz.Estimate, level: float) -> tuple[float, float]:
    """The middle of a threshold's resampled values. It is no confidence interval."""
    assert threshold.distribution is not None
    values = np.sort(threshold.distribution[~np.isnan(threshold.distribution)])
    if not len(values):
        return math.nan, math.nan
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2], method="nearest")
    return float(low), float(high)


def to_quote(voice: Voice, entry: Entry) -> str:
    result, traits = entry.result, entry.arm.traits

    def of(name: str) -> str:
        return quoted(voice, result, name)

    text = f"To quote: sensitivity {of('sn')} and specificity {of('sp')}"
    if not traits.has_one_threshold:
        text += f" among determinate cases, with a share of {of('indet_frac')} indeterminate"
    text += "."
    if {"sn_rule_out", "sp_rule_in"}.intersection(traits.promised) and not traits.has_one_threshold:
        text += (
            f" Rule-out sensitivity is {of('sn_rule_out')}, and rule-in specificity "
            f"{of('sp_rule_in')}."
        )
    stated = next(iter(entry.arm.prevalences), None)
    if stated or {"npv", "ppv"}.intersection(traits.promised):
        where = f"At {percent(stated)} prevalence, " if stated else ""
        text += f" {where}NPV is {of('npv')}, and PPV {of('ppv')}."
    if stated and not traits.has_one_threshold:
        text += f" There, a share of {of('indet_frac_at_prevalence')} is indeterminate."
    for name, each in entry.arm.statistics.items():
        if isinstance(each, gz.stats.Cost):
            text += f" {result[name].label} is {of(name)}."
    text += f" In brackets are {voice.level} intervals for how this band will do on new cases."
    if result.rule:
        text += f" It was tuned on the same rows. {on_tuning(result)}"
    return text


def warnings(voice: Voice) -> list[str]:
    study, entries = voice.study, voice.analysis.entries
    first = voice.analysis.first
    about = [(each, text) for each in [first, *entries] for text in _on_entry(voice, each)]
    of_first = [text for each, text in about if each is first]
    others = ((voice.place(each), text) for each, text in about if text not in of_first)
    found = [*study.plan.warnings, *study.reading.warnings, *of_first, *_gathered(others)]
    found += [*_on_directions(voice), *_on_lost_groups(voice), *_on_shared_clusters(voice)]
    return list(dict.fromkeys(found))


def _on_entry(voice: Voice, entry: Entry) -> Iterator[str]:
    arm, traits = entry.arm, entry.arm.traits
    yield from (note.text(_TERMS) for note in notes_of(entry.result) if note.code in _WARNING_CODES)
    low, high = voice.study.reading.limits.get(arm.marker.name, (-math.inf, math.inf))
    for threshold in sorted({band.lower, band.upper}) if (band := entry.result.band) else ():
        # An included end is the next float, which is not truly beyond.
        is_within = (
            low <= math.nextafter(threshold, math.inf)
            and math.nextafter(threshold, -math.inf) <= high
        )
        if math.isfinite(threshold) and not (low <= threshold <= high if arm.rule else is_within):
            cell = f"<{low:g}" if threshold < low else f">{high:g}"
            yield (
                f"The threshold {threshold:g} lies beyond a limit of detection of "
                f"{arm.marker.name}, so it is unknown on which side of it a value such as {cell} "
                "falls."
            )
    depends_on_prevalence = traits.statistics or {"npv", "ppv"}.intersection(traits.promised)
    if arm.prevalences and depends_on_prevalence and not traits.prevalence:
        yield (
            f"The band was chosen for the sample's prevalence, not {percent(arm.prevalences[0])}. "
            "To choose it for that, use --tune-prevalence."
        )
    if voice.plan.is_textbook and entry.is_tuned and not voice.study.is_held_out:
        yield (
            "The band was tuned on these rows, which flatters its figures, and the intervals of "
            f"--method {voice.plan.method} do not allow for that. Hold rows out, or use --method "
            "auto."
        )


def _on_directions(voice: Voice) -> Iterator[str]:
    for roster in voice.study.rosters:
        for entry in voice.analysis.leading(roster):
            marker = entry.arm.marker
            if "auroc" in entry.result and entry.result["auroc"].estimate < 0.5:
                side = "high" if marker.low_is_positive else "low"
                hint = " Say so with --compare-direction." * marker.is_baseline
                yield (
                    f"The AUROC of {marker.name} is below 0.5. Do {side} values mean "
                    f"positive?{hint}"
                )


def _on_lost_groups(voice: Voice) -> Iterator[str]:
    for roster in voice.study.evaluated:
        entry = voice.analysis.leading(roster)[0]
        for column, names in roster.groups.items():
            if lost := [repr(name) for name in names if name not in entry.subgroups[column]]:
                yield (
                    f"These groups of {column} have no rows that count{voice.within(roster)}: "
                    f"{_some(lost)}."
                )


def _on_shared_clusters(voice: Voice) -> Iterator[str]:
    tuning, *held_out = (each.cases for each in voice.study.rosters)
    for cases in held_out:
        tested, tuned = cases.cluster_ids, tuning.cluster_ids
        if tested is None or tuned is None:
            return
        if shared := len(np.intersect1d(tested, tuned, assume_unique=True)):
            count = f"{shared:,}" if cases.has_all_ids and tuning.has_all_ids else "Some"
            yield (
                f"{count} cluster ids are in both the tuning and the test rows. If they are the "
                "same patients, the test rows are not truly held out."
            )


def on_missed_targets(voice: Voice) -> Iterator[str]:
    for entry in voice.analysis.evaluated:
        for name, each in entry.missed_targets.items():
            goal = entry.arm.traits.goals[name]
            found = voice.limited(name, each.estimate, each.low, each.high)
            doubt = "The whole interval misses it."
            if each.low <= goal <= each.high:
                doubt = "The interval includes the target, so that may be chance."
            yield (
                f'For {voice.place(entry)}, the target of {percent(goal)} for "{TITLES[name]}" was '
                f"missed, with {found}. {doubt}"
            )


def whose(voice: Voice, verdict: Verdict) -> str:
    """The rows that a verdict is about, or "" if there is only one answer to that."""
    verdicts = voice.analysis.verdicts
    place = voice.place(verdict.entry) * (verdicts[0].entry is not verdicts[-1].entry)
    group = " = ".join(verdict.group) if verdict.group else ""
    at = f"{percent(verdict.prevalence)} prevalence" if verdict.prevalence else ""
    return ", ".join(filter(None, [place, group, at]))


def on_misses(voice: Voice) -> Iterator[str]:
    for each in (verdict for verdict in voice.analysis.verdicts if not verdict.is_met):
        where = f" for {rows}" if (rows := whose(voice, each)) else ""
        side = "lower" if ">" in each.requirement.sign else "upper"
        yield f"Missed: {each.requirement}{where}, as its {side} limit is {each.limit_text}"


def notes(
    result: gz.Evaluation, shown: Collection[str], without: Collection[str] = _WARNING_CODES
) -> list[str]:
    """The notes that bear on the statistics `shown`, less those that are told elsewhere."""
    labels = {k: f'"{each.label.removesuffix(DIFFERENCE)}"' for k, each in result.items()}
    kept = (n.about(shown) for n in notes_of(result) if n.code not in (*without, *_TOLD_ELSEWHERE))
    return [note.text(_TERMS, labels) for note in kept if note]


def on_other_entries(voice: Voice, shown: Collection[str]) -> list[str]:
    """The first entry's notes go with its own table."""
    first, skipped = voice.analysis.first, (*_WARNING_CODES, "tuned")
    told = {note.text(_TERMS) for note in notes_of(first.result) if note.code != "no-band"}
    return _gathered(
        (voice.place(each), text)
        for each in voice.analysis.entries
        if each is not first
        for text in notes(each.sampled, shown, skipped)
        if text not in told
    )


def on_subgroups(voice: Voice, column: str, shown: Collection[str]) -> list[str]:
    """A small group may lack a class or a zone, for which the advice on a whole cohort is wrong."""
    about = []
    for entry in (each for each in voice.analysis.evaluated if each.subgroups):
        cohort = f" ({entry.roster.name})" * (len(voice.study.evaluated) > 1)
        for name, group in entry.subgroups[column].items():
            texts = notes(group.sampled, shown, without=("few-resamples", *_WARNING_CODES))
            if set(group.sampled.note_codes) & set(_WARNING_CODES):
                texts.append(
                    "A class or a result is absent, so some figures say little or nothing."
                )
            about += [(name + cohort, text) for text in texts]
    return _gathered(about)


def on_markers(voice: Voice, families: Sequence[Family]) -> Iterator[str]:
    told = {
        note.text(_TERMS)
        for note in notes_of(voice.analysis.first.result)
        if note.code != "no-band"
    }
    differences = (each.difference for family in families for each in family.contrasts)
    texts = (text for each in differences for text in notes(each, TITLES) if text not in told)
    if on_all := list(dict.fromkeys(texts)):
        yield f"For the differences: {' '.join(on_all)}"


def _gathered(about: Iterable[tuple[str, str]]) -> list[str]:
    """Each text once, with whatever it is about."""
    subjects = defaultdict(list)
    for subject, text in about:
        subjects[text].append(subject)
    return [f"For {_some(names)}: {text}" for text, names in subjects.items()]


def _some(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    more = len(names) - _MOST_NAMED
    separator = "; " if any("," in name for name in names) else ", "
    return separator.join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")

"""What a report tells its reader beside the figures: warnings and notes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from grayzone._text import percent
from grayzone.inference._results import Evaluation, notes_of
from grayzone.inference.fits._difference import DIFFERENCE
from grayzone.report._results import Family, Result
from grayzone.report.write._wording import TITLES, Wording

_WARNING_CODES = "one-class", "constant-score", "empty-zone"
"""These go at the top of the report."""
_TOLD_ELSEWHERE = "stand-in", "coarse", "threshold", "wrong-direction", "approximate-guarantee"
_MOST_NAMED = 5
_TERMS = {
    "auto": "the default method",
    "clusters": "clusters",
    "low": "its direction",
    "prevalence": "a stated prevalence",
    "resamples": "their number",
}
"""The notes' words for a reader, who may have used the command, `make_report`, or neither."""


def warnings(wording: Wording) -> list[str]:
    results, first = wording.results, wording.results.first
    alone = [first, *(each for each in results.by_test if not each.test.then)]
    about = [(each, text) for each in alone for text in _on_result(wording, each)]
    of_first = [text for each, text in about if each is first]
    others = ((wording.place(each), text) for each, text in about if text not in of_first)
    found = [*results.reading.warnings, *of_first, *_gathered(others)]
    return list(dict.fromkeys([*found, *_on_directions(wording), *_on_lost_groups(wording)]))


def _on_result(wording: Wording, result: Result) -> Iterator[str]:
    yield from (n.text(_TERMS) for n in notes_of(result.stated) if n.code in _WARNING_CODES)
    if wording.study.is_textbook and result.is_tuned and not wording.results.is_held_out:
        yield (
            "The band was tuned on these rows, which overstates its accuracy, and the intervals of "
            f"the method {wording.study.method} do not allow for that. Hold rows out, or use the "
            "default method."
        )


def _on_directions(wording: Wording) -> Iterator[str]:
    for result in wording.results.by_test:
        if "auroc" in result.sampled and result.sampled["auroc"].estimate < 0.5:
            marker = result.test.marker
            side = "high" if marker.low_is_positive else "low"
            yield f"The AUROC of {marker.name} is below 0.5. Do {side} values mean positive?"


def _on_lost_groups(wording: Wording) -> Iterator[str]:
    for cohort in wording.results.evaluated_cohorts:
        result = wording.results.leading(cohort)[0]
        for column, names in cohort.groups.items():
            if lost := [repr(name) for name in names if name not in result.subgroups[column]]:
                yield (
                    f"These groups of {column} have no rows that count{wording.within(cohort)}: "
                    f"{_some(lost)}."
                )


def on_missed_targets(wording: Wording) -> Iterator[str]:
    for result in wording.results.evaluated:
        for name, each in result.missed_targets.items():
            goal = result.test.traits.goals[name]
            found = wording.limited(name, each)
            doubt = "The whole interval misses it."
            if each.low <= goal <= each.high:
                doubt = "The interval includes the target, so that may be chance."
            yield (
                f'For {wording.place(result)}, the target of {percent(goal)} for "{TITLES[name]}" '
                "was "
                f"missed, with {found}. {doubt}"
            )


def notes(
    result: Evaluation, shown: Collection[str], without: Collection[str] = _WARNING_CODES
) -> list[str]:
    """The notes that bear on the statistics `shown`, less those that are told elsewhere."""
    labels = {k: f'"{each.label.removesuffix(DIFFERENCE)}"' for k, each in result.items()}
    kept = (n.about(shown) for n in notes_of(result) if n.code not in (*without, *_TOLD_ELSEWHERE))
    return [note.text(_TERMS, labels) for note in kept if note]


def on_other_results(wording: Wording, shown: Collection[str]) -> list[str]:
    """The first result's notes go with its own table."""
    first, skipped = wording.results.first, (*_WARNING_CODES, "tuned")
    told = {note.text(_TERMS) for note in notes_of(first.stated) if note.code != "no-band"}
    return _gathered(
        (wording.place(each), text)
        for each in wording.results.by_test
        if each is not first
        for text in notes(each.sampled, shown, skipped)
        if text not in told
    )


def on_subgroups(wording: Wording, column: str, shown: Collection[str]) -> list[str]:
    """A small group may lack a class or a zone, for which the advice on a whole cohort is wrong."""
    about = []
    for result in (each for each in wording.results.evaluated if each.subgroups):
        cohort = f" ({result.cohort.name})" * (len(wording.results.evaluated_cohorts) > 1)
        for name, group in result.subgroups[column].items():
            texts = notes(group.sampled, shown, without=("few-resamples", *_WARNING_CODES))
            if set(group.sampled.note_codes) & set(_WARNING_CODES):
                texts.append(
                    "A class or a result is absent, so some figures say little or nothing."
                )
            about += [(name + cohort, text) for text in texts]
    return _gathered(about)


def on_markers(wording: Wording, families: Sequence[Family]) -> Iterator[str]:
    told = {
        note.text(_TERMS)
        for note in notes_of(wording.results.first.stated)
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

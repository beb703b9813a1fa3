"""Counts the events and the rows of each period, for `grayzone monitor`."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from types import SimpleNamespace as Options

import numpy as np

from grayzone._messages import OptionError
from grayzone._types import Array, Floats
from grayzone.cli._scored import NO_SCORE, Scored
from grayzone.files._batch import Batch
from grayzone.files._numbers import read_numbers
from grayzone.files._parts import Part
from grayzone.files._periods import Moment, moments_of, read_periods
from grayzone.files._remarks import Remark, Remarks
from grayzone.files._words import MISSING, Vocabulary, read_words
from grayzone.report.load._labels import check_labels, outcomes
from grayzone.report.load._reading import refuse_unweighted_audit
from grayzone.report.study._roles import Roles
from grayzone.service._monitor import Period

MOST_PERIODS = 100_000
_MOST_LABELS = 1000


def history_of(files: Scored, names: Sequence[str], options: Options) -> dict[Moment, list[Period]]:
    """In order of time, with a `Period` for each of the named statistics."""
    roles = Roles(
        options.label, [files.score], positive=options.positive, negative=options.negative
    )
    request = files.request(
        options.time, options.label, options.weight, has_own_weights=options.weight is not None
    )
    by_spelling = defaultdict[str, list[Period]](lambda: [Period()] * len(names))
    labels, with_rows = Vocabulary({}, {}, match_case=False), set[str]()
    for batch, scores in files.batches(request):
        calls, periods = files.calls(scores), read_periods(batch, options.time, options.per)
        rows_and_events = {"indet_frac": (calls != NO_SCORE, calls == 2)}
        if options.label is not None:
            words = read_words(batch, options.label, match_case=False)
            is_blank, is_positive = words.like(MISSING), outcomes(words, roles)
            has_label = ~is_blank & ~words.among(words.vocabulary.keys_of(options.exclude))
            labels += words[has_label].vocabulary
            if len(labels.spellings) > _MOST_LABELS:
                break  # check_labels refuses these
            rows_and_events["npv"] = has_label & (calls == 0), is_positive
            rows_and_events["ppv"] = has_label & (calls == 1), ~is_positive
            watched = [call for call, name in enumerate(("npv", "ppv")) if name in names]
            _check_blanks(batch, options, is_blank & np.isin(calls, watched))
        if len(batch.rows):
            with_rows.add(batch.source)
        is_used = np.any([rows_and_events[name][0] for name in names], axis=0)
        weights = _weights(batch, files, options.weight, is_used)
        for place, name in enumerate(names):
            is_counted, is_event = rows_and_events[name]
            columns = (each[is_counted] for each in (periods.codes, is_event, weights))
            for spelling, period in zip(
                periods.keys, _by_period(len(periods.keys), *columns), strict=True
            ):
                by_spelling[spelling][place] = by_spelling[spelling][place].plus(period)
        if len(by_spelling) > MOST_PERIODS:
            raise OptionError(
                "the {time} column has over {most:,} periods; if it holds times, add {per} day",
                most=MOST_PERIODS,
            )
    _refuse_equal_files([part for part in files.source.parts if part.name in with_rows])
    if options.label is not None:
        check_labels(labels, roles, files.source.name, Remarks())
    history = defaultdict[Moment, list[Period]](lambda: [Period()] * len(names))
    for spelling, moment in moments_of(by_spelling, options.time, options.per).items():
        history[moment] = list(map(Period.plus, history[moment], by_spelling[spelling]))
    return dict(sorted(history.items()))


def _check_blanks(batch: Batch, options: Options, is_blank: Array) -> None:
    """An audit's skipped rows may be its hard ones, or those that nobody ticked."""
    if not is_blank.any():
        return
    if options.weight is not None:
        is_drawn = is_blank & ~read_words(batch, options.weight, match_case=False).like(MISSING)
        if is_drawn.any():
            raise ValueError(
                f"{batch.describe(options.label, int(is_drawn.argmax()))} is in a row that was "
                "drawn for an audit; label every drawn row, or leave the file out until it is done"
            )
    subject = "Rows that have no label, and so do not count towards a predictive value"
    batch.remarks.add(Remark(subject), count=int(is_blank.sum()))


def _refuse_equal_files(parts: Sequence[Part]) -> None:
    """Rows with the same periods would count as new evidence."""
    by_size = defaultdict[int, list[Part]](list)
    for part in parts:
        by_size[part.path.stat().st_size].append(part)
    seen: dict[bytes, Part] = {}
    for part in (each for alike in by_size.values() if alike[1:] for each in alike):
        with part.path.open("rb") as file:
            first = seen.setdefault(hashlib.file_digest(file, "sha256").digest(), part)
        if first is not part:
            raise ValueError(f"{first.name} and {part.name} are the same; leave one out")


def _weights(batch: Batch, files: Scored, name: str | None, is_used: Array) -> Floats:
    if name is None:
        refuse_unweighted_audit(batch)
        return np.ones(len(batch.rows))
    weights = read_numbers(batch, name, files.dialect).values.astype(np.float64)
    if (is_bad := is_used & ~((weights > 0) & (weights < 1e100))).any():
        cell = batch.describe(name, int(is_bad.argmax()))
        raise ValueError(f"{cell} is not a weight; give every row a finite number above 0")
    return weights


def _by_period(count: int, codes: Array, is_event: Array, weights: Floats) -> list[Period]:
    heaviest = np.zeros(count)
    np.maximum.at(heaviest, codes, weights)
    sums = (np.bincount(codes, each, count) for each in (None, weights, weights * is_event))
    return list(map(Period, *(each.tolist() for each in (*sums, heaviest))))

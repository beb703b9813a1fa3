"""From a batch of cells to labelled cases, or to an error that names the cell and the remedy.

An error offers to drop only cells that could be missing by chance. Values beyond a limit of
detection, words in place of numbers, and missing ids seldom are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from grayzone._messages import OptionError
from grayzone._types import Array
from grayzone.files._batch import Batch, regrouped
from grayzone.files._formats import read_batches
from grayzone.files._names import folded, quoted
from grayzone.files._numbers import Censored, read_numbers
from grayzone.files._parts import Part
from grayzone.files._remarks import Remark
from grayzone.files._request import Request
from grayzone.files._words import FORMULA_ERRORS, MISSING, Vocabulary, Words, read_ids, read_words
from grayzone.report.load._findings import Findings, LeftOut, Reason, could_be_chance
from grayzone.report.load._held import HeldCases
from grayzone.report.load._labels import outcomes, test_rows
from grayzone.report.study._roles import AUDIT_COLUMNS, PLAIN_CALLS, Roles

_MOST_IN_A_COUNT = 1e12
_NUMBERED_CALLS = "0", "2", "1"
"""Negative, indeterminate and positive, as `Band.decide` numbers them."""


def batches_of(part: Part, roles: Roles, size: int) -> Iterator[Batch]:
    has_own_weights = roles.weight is not None or roles.count is not None
    request = Request(roles.wanted(), roles.dialect, has_own_weights)
    return regrouped(read_batches(part, request), size)


def refuse_unweighted_audit(batch: Batch) -> None:
    """`grayzone sample` favours some scores, so its rows give wrong rates without their weights."""
    if AUDIT_COLUMNS in pairwise(batch.names):
        raise OptionError(
            "{source} has the columns 'stratum' and 'weight', as an audit does, and its rows do "
            "not count alike; give the column 'weight' as {weight}, or rename it if it holds no "
            "sampling weights",
            source=batch.source,
        )


def read_cases(batch: Batch, roles: Roles) -> tuple[HeldCases, Findings]:
    if roles.weight is None:
        refuse_unweighted_audit(batch)
    rows = _Rows(batch, roles)
    scores = {name: rows.results(name) for name in roles.test_columns}
    if roles.own_rows:
        rows.lose_those_without_results(scores)
    weight = None if roles.weight is None else rows.amounts(roles.weight, "weight")
    stake = None if roles.stake is None else rows.amounts(roles.stake, "stake")
    stratum = None if roles.strata is None else rows.ids(roles.strata, "stratum")
    cluster = None if roles.cluster is None else rows.ids(roles.cluster, "cluster")
    by = {name: rows.groups(name) for name in roles.by}  # empty cells are a group too
    split = None if roles.split is None else rows.present(roles.split, rows.words(roles.split))
    for name in roles.risks:
        is_outside = (scores[name] < 0) | (scores[name] > 1)
        rows.refuse(name, is_outside, "is not a probability; leave out {risk}")
    may_lack_labels = roles.drop_incomplete or roles.unverified
    cases = HeldCases(
        rows.y_true,
        scores,
        weight,
        cluster,
        by,
        split,
        is_unlabelled=rows.is_unlabelled if may_lack_labels else None,
        is_invalid=rows.is_invalid,
        count=rows.count,
        stratum=stratum,
        stake=stake,
    )
    findings, labels = rows.findings, rows.labels
    findings.groups = {name: rows.all_groups(name, words, split) for name, words in by.items()}
    rows.count_left_out(split)
    if not (is_used := rows.kept & ~rows.is_unlabelled).all():
        cases, labels = cases[rows.kept], labels[is_used]
    words = {"label": labels, "split": cases.split}
    findings.words = {role: each.vocabulary for role, each in words.items() if each is not None}
    findings.types = {name: values.dtype for name, values in scores.items()}
    findings.sizes = np.array(cases.sizes)
    findings.require_few_words(batch.source)
    return cases, findings


class _Rows:
    """Reads the labels and then one column after another, and strikes out what is left out."""

    def __init__(self, batch: Batch, roles: Roles) -> None:
        self.batch, self.roles, self.kept = batch, roles, np.ones(len(batch.rows), bool)
        self.findings = Findings(batch.source, list(batch.names), remarks=batch.remarks)
        self.is_invalid: dict[str, Array] = {}
        self.is_unlabelled = np.zeros(len(batch.rows), bool)
        self._struck: list[tuple[Reason, Array]] = []
        self._unlabelled: dict[Reason, Array] = {}
        self.count = None if roles.count is None else self._counts(roles.count)
        self.labels = self.words(name := roles.label)
        self.y_true = outcomes(self.labels, roles)
        for typed in roles.exclude:
            reason = Reason(name, f"is {typed!r}, which is excluded", is_exclusion=True)
            words = self.words(name, with_reasons=True)
            self._strike(reason, words.among(words.vocabulary.keys_of([typed])))
        self.present(name, self.labels)

    def words(self, name: str, *, with_reasons: bool = False) -> Words:
        match_case = bool(self.roles.dialect.match_case)
        return read_words(self.batch, name, match_case=match_case, with_reasons=with_reasons)

    def present(self, name: str, words: Words) -> Words:
        self._lose_errors(name, words.like(FORMULA_ERRORS))
        self._lose_missing(name, words.like(MISSING))
        return words

    def groups(self, name: str) -> Words:
        if name not in self.roles.cut:
            return self.words(name)
        values, edges = self._numbers(name), self.roles.cut[name]
        is_empty = self.words(name).like(MISSING)
        self.refuse(name, np.isnan(values) & ~is_empty, "is not a number, which {cut} needs")
        places = np.array(edges, values.dtype).searchsorted(values, "right")
        keys = list(map(str, range(len(edges) + 1)))
        names = dict(zip(keys, _ranges_between(edges), strict=True))
        codes = np.where(np.isnan(values), len(keys), places)
        return Words(codes, [*keys, ""], [*keys, ""], names, False, all_occur=False)

    def all_groups(self, name: str, words: Words, split: Words | None) -> Vocabulary:
        """Those of the rows to evaluate, whether they are kept or not."""
        if name in self.roles.cut:  # each range was asked for, even one with no rows
            rows = np.arange(len(words.codes)) if split is None else test_rows(split, self.roles)
            codes = np.r_[words.codes[rows], : len(words.value_labels)]
            return replace(words, codes=codes).vocabulary
        if split is not None:
            return words[test_rows(split, self.roles)].vocabulary
        if (value := self.batch.partition.get(name)) is not None and not len(words.codes):
            key = folded(value, match_case=words.match_case)
            return replace(words.vocabulary, spellings={key: frozenset([value.strip()])})
        return (words if self.count is None else words[self.count > 0]).vocabulary

    def results(self, name: str) -> Array:
        """Scores, or for calls 0, 1 and 2 from negative to positive. NaN is no valid result."""
        is_optional = self.roles.own_rows or name not in (*self.roles.scores, self.roles.compare)
        is_invalid = is_void = np.zeros(len(self.kept), bool)
        if self.roles.invalid or is_optional:
            words = self.words(name, with_reasons=True)
            is_invalid = self.is_invalid[name] = words.among(
                words.vocabulary.keys_of(self.roles.invalid)
            )
            is_void = is_invalid | (words.like(MISSING) & is_optional)
        typed = self.roles.calls_in(name)
        values = self._calls(name, typed, is_void) if typed else self._scores(name, is_void)
        return np.where(is_void, np.nan, values) if is_void.any() else values

    def _calls(self, name: str, typed: Sequence[str], is_void: Array) -> Array:
        words, spellings = self.words(name, with_reasons=True), [[each] for each in typed]
        if name not in (*self.roles.scores, self.roles.compare) and typed == PLAIN_CALLS:
            # The first test's spellings serve too, and count before the numbers.
            own = self.roles.calls or PLAIN_CALLS
            are_numbered = not set(own) & set(_NUMBERED_CALLS)
            spellings = list(
                map(list, zip(typed, own, _NUMBERED_CALLS if are_numbered else own, strict=True))
            )
            if are_numbered and words.among(_NUMBERED_CALLS).any():
                subject = (
                    f"In {name!r}, 0 was read as negative, 1 as positive, and 2 as indeterminate"
                )
                self.batch.remarks.add(Remark(subject))
        called = [words.among(words.vocabulary.keys_of(each)) for each in spellings]
        is_other = ~np.any(called, axis=0) & ~is_void
        is_missing = is_other & words.like(MISSING)
        remedy = "give the column its {cutoffs} if it is a score, or its {then_calls}"
        if name in (*self.roles.scores, self.roles.compare):
            remedy = "correct it or {calls}, or name it with {invalid}"
        fault = "is none of the calls {typed}; " + remedy
        self.refuse(name, is_other & ~is_missing, fault, typed=quoted(typed))
        self._lose_missing(name, is_missing)
        return called[1] + 2.0 * called[2]

    def _scores(self, name: str, is_void: Array) -> Array:
        numbers = read_numbers(self.batch, name, self.roles.dialect)
        self.findings.forms[name], values = numbers.forms, numbers.values
        if (censored := numbers.censored) and self.roles.censored:
            values[censored.rows] = censored.values
            self._note_limits(name, censored)
        elif censored:
            bias = "That biases the results, as they are the most extreme; {censored} keeps them."
            self._lose(
                Reason(name, "is beyond a limit of detection", bias),
                np.isin(np.arange(len(values)), censored.rows) & ~is_void,
                "to rank such values just beyond it, add {censored}",
            )
        remedy = (
            "correct it, write a limit of detection as <1.5, or name a failed test with {invalid}"
        )
        if len(values) and np.isnan(values[0]) and np.isnan(values).all():
            remedy = "if these are a test's calls, give {calls} NEGATIVE INDETERMINATE POSITIVE"
        self._require_numbers(name, np.isnan(values) & ~is_void, remedy)
        return values

    def lose_those_without_results(self, scores: dict[str, Array]) -> None:
        are_absent = [np.isnan(values) & ~self.is_invalid[name] for name, values in scores.items()]
        reason = Reason(self.roles.scores[0], "is a missing value, as every other score is")
        self._strike(reason, np.all(are_absent, axis=0))

    def amounts(self, name: str, kind: str) -> Array:
        values = self._numbers(name)
        self._require_numbers(name, np.isnan(values), "correct it")
        fault = f"is not a {kind}; use finite numbers from 0 up"
        self.refuse(name, (values < 0) | np.isinf(values), fault)
        return values

    def _counts(self, name: str) -> Array:
        values = self._numbers(name)
        is_count = (values >= 0) & (values <= _MOST_IN_A_COUNT) & (values == np.rint(values))
        fault = "is not a count; use whole numbers from 0 to a trillion, or give it as {weight}"
        self.refuse(name, ~is_count, fault)
        self.kept &= values > 0
        return values.astype(np.int64)

    def _numbers(self, name: str) -> Array:
        numbers = read_numbers(self.batch, name, self.roles.dialect)
        self.findings.forms[name] = numbers.forms
        return numbers.values

    def ids(self, name: str, kind: str) -> Array:
        ids, is_missing = read_ids(self.batch, name, match_case=self.roles.dialect.match_case)
        bias = f"If an id stands only in its {kind}'s first row, that biases the results."
        remedy = f"give every row its {kind}'s id, and rename one that reads as missing, such as NA"
        self._lose(Reason(name, "is no id", bias), is_missing, remedy)
        return ids

    def refuse(self, name: str, bad: Array, fault: str, **facts: Any) -> None:
        if count := np.count_nonzero(bad := bad & self.kept):
            cell = self.batch.describe(name, int(bad.argmax()))
            more = f" (the first of {count:,})" if count > 1 else ""
            raise OptionError("{cell} " + fault, cell=cell + more, **facts)

    def count_left_out(self, split: Words | None) -> None:
        lacking = [(r, np.flatnonzero(rows & self.kept)) for r, rows in self._unlabelled.items()]
        for reason, rows in [*lacking, *self._struck]:
            by_split = split[rows].rows_by_key() if split else {None: np.arange(len(rows))}
            for key, some in by_split.items():
                has_no_label = self.is_unlabelled[rows[some]] | (reason.column == self.roles.label)
                kinds = np.where(has_no_label, 2, self.y_true[rows[some]])
                counts = np.bincount(kinds, None if self.count is None else self.count[rows[some]])
                for is_positive, count in zip((False, True, None), counts, strict=False):
                    if count:
                        self.findings.left_out[LeftOut(reason, is_positive, key)] += int(count)

    def _require_numbers(self, name: str, is_no_number: Array, remedy: str) -> None:
        if not len(rows := np.flatnonzero(is_no_number & self.kept)):
            return
        words = read_words(self.batch.only(name, rows), name, match_case=False, with_reasons=True)
        is_missing, is_error, is_text = np.zeros((3, len(self.kept)), bool)
        is_missing[rows], is_error[rows] = words.among(MISSING), words.among(FORMULA_ERRORS)
        is_text[rows] = ~(is_missing | is_error)[rows]
        self._lose_errors(name, is_error)
        bias = "If such cells stand for very low or very high values, that biases the results."
        self._lose(Reason(name, "is not a number", bias), is_text, remedy)
        self._lose_missing(name, is_missing)

    def _lose_errors(self, name: str, is_error: Array) -> None:
        self._lose(Reason(name, "is a formula's error"), is_error, "correct the formula")

    def _lose_missing(self, name: str, missing: Array) -> None:
        if not (missing.any() and (count := np.count_nonzero(missing & self.kept))):
            return
        reason, is_label = Reason(name, "is a missing value"), name == self.roles.label
        if is_label and self.roles.unverified:
            self._strike(reason, missing)
            return
        labelled = self.kept & ~self.is_unlabelled
        lost, kept = (
            np.bincount(self.y_true[m & labelled], minlength=2) for m in (missing, ~missing)
        )
        remedy = "correct it, or if such cells are missing by chance, add {drop_incomplete}"
        if count > 1 and missing.all():
            remedy = "check the column, and if it holds formulas, open and save the workbook"
        elif not could_be_chance(int(count), lost * (not is_label), kept):
            remedy = "fill these in, as they are too many, or too often of one class, to spare"
        if is_label and not missing.all():
            remedy += "; or if the test's result decided who was verified, add {unverified}"
        self._lose(reason, missing, remedy)

    def _lose(self, reason: Reason, bad: Array, remedy: str) -> None:
        """Refuse these rows, or leave them out if that was asked for."""
        if bad.any() and not self.roles.drop_incomplete:
            self.refuse(reason.column, bad, f"{reason.fault}; {remedy}")
        self._strike(reason, bad)

    def _strike(self, reason: Reason, bad: Array) -> None:
        if not (bad.any() and len(rows := np.flatnonzero(bad & self.kept))):
            return
        if reason.column == self.roles.label and not reason.is_exclusion:
            self._unlabelled[reason._replace(lacks_only_label=True)] = bad
            self.is_unlabelled[rows], self.y_true[rows] = True, False
        else:
            self._struck.append((reason, rows))
            self.kept[rows] = False

    def _note_limits(self, name: str, censored: Censored) -> None:
        is_kept, has_side = self.kept[censored.rows], ~np.isnan(censored.limits)
        if count := np.count_nonzero(is_kept & ~has_side):
            remark = Remark(f"Values of {name!r} with a star that were read as their number")
            self.batch.remarks.add(remark, count=int(count))
        below, above = (
            censored.limits[is_kept & has_side & (censored.is_above == up)] for up in (False, True)
        )
        self.findings.limits[name] = below.max(initial=-np.inf), above.min(initial=np.inf)
        for side, limits in (("below", below), ("above", above)):
            if len(limits):
                remark = Remark(f"Values of {name!r} that were ranked just {side} their limit")
                self.batch.remarks.add(remark, count=len(limits))


def _ranges_between(edges: Sequence[float]) -> list[str]:
    texts = [f"{edge:.15g}" for edge in edges]
    inner = [f"{low} to under {high}" for low, high in pairwise(texts)]
    return [f"under {texts[0]}", *inner, f"{texts[-1]} or more"]

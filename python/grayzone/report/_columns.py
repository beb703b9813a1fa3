"""From a batch of cells to labelled cases, or to an error that names the cell and the remedy.

An error offers --drop-incomplete only for cells that could be missing by chance. Values beyond a
limit of detection, words in place of numbers, and missing ids seldom are.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from grayzone._types import Array
from grayzone.files._batch import Batch, Request, regrouped
from grayzone.files._formats import read_batches
from grayzone.files._names import folded, quoted
from grayzone.files._numbers import Censored, read_numbers
from grayzone.files._parts import Part
from grayzone.files._remarks import Remark
from grayzone.files._words import FORMULA_ERRORS, MISSING, Vocabulary, Words, read_ids, read_words
from grayzone.report._cases import Cases
from grayzone.report._findings import Findings, LeftOut, Reason, could_be_chance
from grayzone.report._labels import outcomes, test_rows
from grayzone.report._roles import Roles


def batches_of(part: Part, roles: Roles, size: int) -> Iterator[Batch]:
    return regrouped(read_batches(part, Request(roles.wanted(), roles.sheet, roles.encoding)), size)


def read_cases(batch: Batch, roles: Roles) -> tuple[Cases, Findings]:
    rows = _Rows(batch, roles)
    scores = {name: rows.calls(name) if roles.calls else rows.scores(name) for name in roles.scores}
    weight = None if roles.weight is None else rows.weights(roles.weight)
    cluster = None if roles.cluster is None else rows.ids(roles.cluster)
    by = {name: rows.words(name) for name in roles.by}  # empty cells are a group too
    split = None if roles.split is None else rows.present(roles.split, rows.words(roles.split))
    for name in roles.risks:
        is_outside = (scores[name] < 0) | (scores[name] > 1)
        rows.refuse(name, is_outside, "is not a probability; leave out --probabilities or --risk")
    cases, labels = Cases(rows.y_true, scores, weight, cluster, by, split), rows.labels
    findings = rows.findings
    findings.groups = {name: rows.groups(name, words, split) for name, words in by.items()}
    if not rows.kept.all():
        rows.count_left_out(split)
        cases, labels = cases[rows.kept], labels[rows.kept]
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
        self._struck: list[tuple[Reason, Array]] = []
        self.labels = self.words(roles.label)
        self.y_true = outcomes(self.labels, roles)
        self._exclude(roles.label, self.labels)
        self.present(roles.label, self.labels)

    def words(self, name: str) -> Words:
        return read_words(self.batch, name, match_case=self.roles.match_case)

    def present(self, name: str, words: Words) -> Words:
        self._lose_errors(name, words.like(FORMULA_ERRORS))
        self._lose_missing(name, words.like(MISSING))
        return words

    def groups(self, name: str, words: Words, split: Words | None) -> Vocabulary:
        if split is not None:
            return words[test_rows(split, self.roles)].vocabulary
        if (value := self.batch.partition.get(name)) is not None and not len(words.codes):
            key = folded(value, match_case=self.roles.match_case)
            return replace(words.vocabulary, spellings={key: frozenset([value.strip()])})
        return words.vocabulary

    def calls(self, name: str) -> Array:
        """0 for negative, 1 for indeterminate and 2 for positive."""
        words, typed = self.words(name), self.roles.calls or ()
        self._exclude(name, words)
        called = [words.among(words.vocabulary.keys_of([each])) for each in typed]
        is_other = ~np.any(called, axis=0)
        is_missing = is_other & words.like(MISSING)
        fault = f"is none of --calls {quoted(typed)}; correct it, or name it with --exclude"
        self.refuse(name, is_other & ~is_missing, fault)
        self._lose_missing(name, is_missing)
        return called[1] + 2.0 * called[2]

    def scores(self, name: str) -> Array:
        numbers = read_numbers(self.batch, name, self.roles.decimal)
        self.findings.forms[name], values = numbers.forms, numbers.values
        if (censored := numbers.censored) and self.roles.censored:
            values[censored.rows] = censored.values
            self._note_limits(name, censored)
        elif censored:
            bias = "That biases the results, as they are the most extreme; --censored keeps them."
            self._lose(
                Reason(name, "is beyond a limit of detection", bias),
                np.isin(np.arange(len(values)), censored.rows),
                "to rank such values just beyond it, add --censored",
            )
        remedy = "correct it, and write a limit of detection as <1.5"
        if len(values) and np.isnan(values[0]) and np.isnan(values).all():
            remedy = "if these are a test's calls, give --calls NEGATIVE INDETERMINATE POSITIVE"
        return self._complete(name, values, remedy)

    def weights(self, name: str) -> Array:
        numbers = read_numbers(self.batch, name, self.roles.decimal)
        self.findings.forms[name] = numbers.forms
        values = self._complete(name, numbers.values, "correct it")
        fault = "is not a weight; use finite numbers from 0 up"
        self.refuse(name, (values < 0) | np.isinf(values), fault)
        return values

    def ids(self, name: str) -> Array:
        ids, is_missing = read_ids(self.batch, name, match_case=self.roles.match_case)
        bias = "If an id stands only in its cluster's first row, that biases the results."
        remedy = "give every row its cluster's id, and rename one that reads as missing, such as NA"
        self._lose(Reason(name, "is no id", bias), is_missing, remedy)
        return ids

    def refuse(self, name: str, bad: Array, fault: str) -> None:
        if count := np.count_nonzero(bad := bad & self.kept):
            more = f" (the first of {count:,})" if count > 1 else ""
            raise ValueError(f"{self.batch.describe(name, int(bad.argmax()))}{more} {fault}")

    def count_left_out(self, split: Words | None) -> None:
        for reason, rows in self._struck:
            by_split = split[rows].rows_by_key() if split else {None: np.arange(len(rows))}
            for key, some in by_split.items():
                for label, count in enumerate(np.bincount(self.y_true[rows[some]]).tolist()):
                    is_positive = None if reason.column == self.roles.label else bool(label)
                    self.findings.left_out[LeftOut(reason, is_positive, key)] += count

    def _exclude(self, name: str, words: Words) -> None:
        for typed in self.roles.exclude:
            reason = Reason(name, f"is {typed!r}, which is excluded", is_exclusion=True)
            self._strike(reason, words.among(words.vocabulary.keys_of([typed])))

    def _complete(self, name: str, values: Array, remedy: str) -> Array:
        if not len(rows := np.flatnonzero(np.isnan(values) & self.kept)):
            return values
        words = read_words(self.batch.only(name, rows), name, match_case=False)
        is_missing, is_error, is_text = np.zeros((3, len(values)), bool)
        is_missing[rows], is_error[rows] = words.among(MISSING), words.among(FORMULA_ERRORS)
        is_text[rows] = ~(is_missing | is_error)[rows]
        self._lose_errors(name, is_error)
        bias = "If such cells stand for very low or very high values, that biases the results."
        self._lose(Reason(name, "is not a number", bias), is_text, remedy)
        self._lose_missing(name, is_missing)
        return values

    def _lose_errors(self, name: str, is_error: Array) -> None:
        self._lose(Reason(name, "is a formula's error"), is_error, "correct the formula")

    def _lose_missing(self, name: str, missing: Array) -> None:
        if not (missing.any() and (count := np.count_nonzero(missing & self.kept))):
            return
        lost, kept = (
            np.bincount(self.y_true[m & self.kept], minlength=2) for m in (missing, ~missing)
        )
        remedy = "correct it, or if such cells are missing by chance, add --drop-incomplete"
        if count > 1 and missing.all():
            remedy = "check the column, and if it holds formulas, open and save the workbook"
        elif not could_be_chance(int(count), lost * (name != self.roles.label), kept):
            remedy = "fill these in, as they are too many, or too often of one class, to spare"
        self._lose(Reason(name, "is a missing value"), missing, remedy)

    def _lose(self, reason: Reason, bad: Array, remedy: str) -> None:
        """Refuse these rows, or with --drop-incomplete leave them out."""
        if bad.any() and not self.roles.drop_incomplete:
            self.refuse(reason.column, bad, f"{reason.fault}; {remedy}")
        self._strike(reason, bad)

    def _strike(self, reason: Reason, bad: Array) -> None:
        if bad.any() and len(rows := np.flatnonzero(bad & self.kept)):
            self._struck.append((reason, rows))
            self.kept[rows] = False

    def _note_limits(self, name: str, censored: Censored) -> None:
        is_kept = self.kept[censored.rows]
        below, above = (
            censored.limits[is_kept & (censored.is_above == up)] for up in (False, True)
        )
        self.findings.limits[name] = below.max(initial=-np.inf), above.min(initial=np.inf)
        for side, limits in (("below", below), ("above", above)):
            if len(limits):
                remark = Remark(f"Values of {name!r} that were ranked just {side} their limit")
                self.batch.remarks.add(remark, count=len(limits))

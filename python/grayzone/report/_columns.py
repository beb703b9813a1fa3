"""From a batch of cells to labelled cases, or to an error that names the cell and the remedy.

An error offers --drop-incomplete only for a minority of truly missing cells. Values beyond a limit
of detection, words in place of numbers, and missing ids are seldom missing by chance.
"""

from collections.abc import Iterator

import numpy as np

from grayzone._types import Array
from grayzone.files._batch import Batch, Request, regrouped
from grayzone.files._formats import read_batches
from grayzone.files._names import quoted
from grayzone.files._numbers import Numbers, read_numbers
from grayzone.files._parts import Part
from grayzone.files._remarks import Remark
from grayzone.files._words import FORMULA_ERRORS, MISSING, Words, read_ids, read_words
from grayzone.report._cases import Cases
from grayzone.report._findings import Findings
from grayzone.report._labels import outcomes
from grayzone.report._roles import Roles


def batches_of(part: Part, roles: Roles, size: int) -> Iterator[Batch]:
    return regrouped(read_batches(part, Request(roles.wanted(), roles.sheet, roles.encoding)), size)


def read_cases(batch: Batch, roles: Roles) -> tuple[Cases, Findings]:
    rows = _Rows(batch, roles)
    labels = rows.labels()
    scores = {name: rows.calls(name) if roles.calls else rows.scores(name) for name in roles.scores}
    weight = None if roles.weight is None else rows.weights(roles.weight)
    cluster = None if roles.cluster is None else rows.ids(roles.cluster)
    by = None if roles.by is None else rows.words(roles.by)  # empty cells are a group too
    split = None if roles.split is None else rows.present_words(roles.split)
    if roles.probabilities:
        values = scores[name := roles.scores[0]]
        fault = "is not a probability; leave out --probabilities"
        rows.refuse(name, (values < 0) | (values > 1), fault)
    cases = Cases(outcomes(labels, roles), scores, weight, cluster, by, split)
    if not rows.kept.all():
        cases, labels = cases[rows.kept], labels[rows.kept]
    words = {"label": labels, "by": cases.by, "split": cases.split}
    findings = rows.findings
    findings.words = {role: each.vocabulary for role, each in words.items() if each is not None}
    findings.types = {name: values.dtype for name, values in scores.items()}
    findings.rows = len(cases.y_true)
    findings.require_few_words(batch.source)
    return cases, findings


class _Rows:
    """Reads one column after another, and strikes out the rows that are left out."""

    def __init__(self, batch: Batch, roles: Roles) -> None:
        self.batch, self.roles, self.kept = batch, roles, np.ones(len(batch.rows), bool)
        self.findings = Findings(batch.source, list(batch.names), remarks=batch.remarks)

    def words(self, name: str) -> Words:
        return read_words(self.batch, name, match_case=self.roles.match_case)

    def present_words(self, name: str, words: Words | None = None) -> Words:
        words = words or self.words(name)
        self._lose(name, words.like(FORMULA_ERRORS), "is a formula's error; correct the formula")
        self._lose_missing(name, words.like(MISSING))
        return words

    def labels(self) -> Words:
        words = self.words(self.roles.label)
        for typed in self.roles.exclude:
            remark = Remark(f"Rows excluded for the label {typed!r}")
            excluded = words.among(words.vocabulary.keys_of([typed]))
            self.findings.excluded += self._strike(excluded, remark)
        return self.present_words(self.roles.label, words)

    def calls(self, name: str) -> Array:
        """0 for negative, 1 for indeterminate and 2 for positive."""
        words, typed = self.words(name), self.roles.calls or ()
        called = [words.among(words.vocabulary.keys_of([each])) for each in typed]
        is_other = ~np.any(called, axis=0)
        is_missing = is_other & words.like(MISSING)
        self.refuse(name, is_other & ~is_missing, f"is none of --calls {quoted(typed)}; correct it")
        self._lose_missing(name, is_missing)
        return called[1] + 2.0 * called[2]

    def scores(self, name: str) -> Array:
        numbers = read_numbers(self.batch, name, self.roles.decimal)
        values = numbers.values
        if numbers.sides is not None and self.roles.censored:
            values = numbers.censored()
            self._note_limits(name, numbers, numbers.sides * self.kept)
        elif numbers.sides is not None:
            fault = (
                "is beyond a limit of detection; to rank such values just beyond it, add --censored"
            )
            bias = "That biases the results, as they are the most extreme; --censored keeps them."
            self._lose(name, numbers.sides != 0, fault, bias)
        return self._complete(name, values, may_be_calls=True)

    def weights(self, name: str) -> Array:
        values = self._complete(name, read_numbers(self.batch, name, self.roles.decimal).values)
        fault = "is not a weight; use finite numbers from 0 up"
        self.refuse(name, (values < 0) | np.isinf(values), fault)
        return values

    def ids(self, name: str) -> Array:
        ids, is_missing = read_ids(self.batch, name, match_case=self.roles.match_case)
        bias = "If an id stands only in its cluster's first row, that biases the results."
        self._lose(name, is_missing, "is no id; give every row its cluster's id", bias)
        return ids

    def refuse(self, name: str, bad: Array, fault: str) -> None:
        if count := np.count_nonzero(bad := bad & self.kept):
            more = f" (the first of {count:,})" if count > 1 else ""
            raise ValueError(f"{self.batch.describe(name, int(bad.argmax()))}{more} {fault}")

    def _complete(self, name: str, values: Array, *, may_be_calls: bool = False) -> Array:
        if not len(rows := np.flatnonzero(np.isnan(values) & self.kept)):
            return values
        words = read_words(self.batch.only(name, rows), name, match_case=False)
        is_missing, is_error, is_text = np.zeros((3, len(values)), bool)
        is_missing[rows], is_error[rows] = words.among(MISSING), words.among(FORMULA_ERRORS)
        is_text[rows] = ~(is_missing | is_error)[rows]
        remedy = "correct it"
        if may_be_calls and np.isnan(values).all():
            remedy += (
                ", or if these are a test's calls, give --calls NEGATIVE INDETERMINATE POSITIVE"
            )
        self._lose(name, is_error, "is a formula's error; correct the formula")
        bias = "If such cells stand for very low or very high values, that biases the results."
        self._lose(name, is_text, f"is not a number; {remedy}", bias)
        self._lose_missing(name, is_missing)
        return values

    def _lose_missing(self, name: str, missing: Array) -> None:
        if not missing.any():
            return
        fault = "is a missing value"
        if np.count_nonzero(missing & self.kept) <= max(1, np.count_nonzero(self.kept) / 3):
            remedy = "correct it, or if such cells are missing by chance, add --drop-incomplete"
            self._lose(name, missing, f"{fault}; {remedy}")
        else:
            bias = "So many are seldom missing by chance, so that may bias the results."
            self._lose(
                name, missing, f"{fault}; fill these in, as they are too many to spare", bias
            )

    def _lose(self, name: str, bad: Array, fault: str, bias: str = "") -> None:
        """Refuse these rows, or with --drop-incomplete leave them out and warn of any `bias`."""
        if not bad.any():
            return
        if not self.roles.drop_incomplete:
            self.refuse(name, bad, fault)
        subject = f"Rows left out as the cell in {name!r} {fault.partition(';')[0]}"
        self.findings.dropped += self._strike(bad, Remark(subject, bias, is_warning=bool(bias)))

    def _strike(self, rows: Array, remark: Remark) -> int:
        if count := int(np.count_nonzero(rows & self.kept)):
            self.batch.remarks.add(remark, count=count)
            self.kept &= ~rows
        return count

    def _note_limits(self, name: str, numbers: Numbers, sides: Array) -> None:
        assert numbers.limits is not None
        below, above = numbers.limits[sides < 0], numbers.limits[sides > 0]
        self.findings.limits[name] = below.max(initial=-np.inf), above.min(initial=np.inf)
        for side, limits in (("below", below), ("above", above)):
            if len(limits):
                remark = Remark(f"Values of {name!r} that were ranked just {side} their limit")
                self.batch.remarks.add(remark, count=len(limits))

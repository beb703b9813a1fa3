"""From a file's columns to labelled cases."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from grayzone._types import Array

if TYPE_CHECKING:
    from grayzone.report._sheet import Sheet

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "<na>"}
_KNOWN_LABELS = {"1": True, "true": True, "0": False, "false": False}
_MOST_GROUPS = 200


def folded(text: str) -> str:
    """What is left of a name when spaces, letter case and a whole number's ".0" do not count."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text) if text.endswith("0") else text


def listed(names: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(repr(name[:80]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


@dataclass(frozen=True)
class Words:
    """A column of text. Spellings that fold alike share a code."""

    codes: Array
    names: list[str]
    keys: list[str]

    def __getitem__(self, rows: Any) -> "Words":
        return replace(self, codes=self.codes[rows])

    def among(self, keys: Collection[str]) -> Array:
        return np.array([key in keys for key in self.keys], bool)[self.codes]

    def present(self) -> dict[str, str]:
        """The name of each key that some row has, with numbers in their natural order."""
        seen = np.zeros(len(self.keys), bool)
        seen[self.codes] = True
        found = [(self.keys[code], self.names[code]) for code in np.flatnonzero(seen)]
        return dict(sorted(found, key=lambda pair: (len(pair[0]) * pair[0].isdecimal(), pair[0])))


def words_from(codes: Array, spellings: Sequence[str]) -> Words:
    names: dict[str, str] = {}
    keys = list(map(folded, spellings))
    for key, spelling in zip(keys, spellings, strict=True):
        name = unicodedata.normalize("NFC", spelling.strip())
        names[key] = min(name, names.get(key, name))
    numbers = {key: number for number, key in enumerate(names)}
    merged = np.array([numbers[key] for key in keys], codes.dtype)
    return Words(merged[codes], list(names.values()), list(names))


@dataclass(frozen=True)
class ColumnRoles:
    """Which columns hold what, as the options of the same names say."""

    label: str
    score: str
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    compare: str | None = None
    weight: str | None = None
    cluster: str | None = None
    by: str | None = None
    split: str | None = None
    probabilities: bool = False
    drop_incomplete: bool = False

    def wanted(self) -> list[str]:
        names = self.label, self.score, self.compare, self.weight, self.cluster, self.by, self.split
        return [name for name in dict.fromkeys(names) if name is not None]


@dataclass(frozen=True)
class Cases:
    y_true: Array
    score: Array
    compare: Array | None = None
    weight: Array | None = None
    cluster: Words | None = None
    by: Words | None = None
    split: Words | None = None

    def __getitem__(self, rows: Any) -> "Cases":
        return replace(self, **{k: v[rows] for k, v in vars(self).items() if v is not None})


def read_cases(sheet: "Sheet", columns: ColumnRoles) -> tuple[Cases, int, list[str]]:
    """The complete rows, how many were dropped, and the labels of the negatives."""
    filled = ~sheet.blank_rows()
    kept, found = filled.copy(), {}

    def refuse(name: str, bad: Array, fault: str) -> None:
        if (bad := bad & kept).any():
            others = np.count_nonzero(bad) - 1
            more = f" (the first of {others + 1:,})" if others else ""
            raise ValueError(f"{sheet.describe(name, int(bad.argmax()))}{more} {fault}")

    values: Any
    for role in ("label", "score", "compare", "weight", "cluster", "by", "split"):
        if (name := getattr(columns, role)) is None:
            continue
        if role in ("score", "compare", "weight"):
            values, fault = sheet.numbers(name), "is not a number"
            missing = np.isnan(values)
        else:
            values, fault = sheet.words(name), "is a missing value"
            missing = values.among({""} if role == "by" else _MISSING)  # NA can be a region
        if not columns.drop_incomplete:
            refuse(
                name,
                missing,
                f"{fault}; correct it, or if such rows can be spared, add --drop-incomplete",
            )
        kept &= ~missing
        found[role] = values

    if not kept.any():
        raise ValueError(f"{sheet.path} has no complete rows under its header; check the columns")
    if columns.weight is not None:
        bad = (found["weight"] < 0) | np.isinf(found["weight"])
        refuse(columns.weight, bad, "is not a weight; use finite numbers from 0 up")
    if columns.probabilities:
        bad = (found["score"] < 0) | (found["score"] > 1)
        refuse(columns.score, bad, "is not a probability; leave out --probabilities")
    if not kept.all():
        found = {role: values[kept] for role, values in found.items()}
    if "by" in found and (groups := len(found["by"].present())) > _MOST_GROUPS:
        raise ValueError(
            f"--by {columns.by} makes {groups:,} groups; merge them to {_MOST_GROUPS} or fewer"
        )
    labels = found.pop("label")
    y_true = _outcomes(labels, columns, f"{sheet.path}, column {columns.label!r}")
    return Cases(y_true, **found), int(filled.sum() - kept.sum()), list(labels[~y_true].present())


def _outcomes(labels: Words, columns: ColumnRoles, where: str) -> Array:
    present = labels.present()
    holds = f"{where} holds {listed(list(present.values()))}"
    positive, negative = (set(map(folded, given)) for given in (columns.positive, columns.negative))
    if not positive:
        if negative or not present.keys() <= _KNOWN_LABELS.keys():
            raise ValueError(f"{holds}; say which means disease with --positive")
        return labels.among([key for key, is_positive in _KNOWN_LABELS.items() if is_positive])
    for chosen in (positive, negative):  # 1 and TRUE are one label to a spreadsheet
        chosen |= {k for k, v in _KNOWN_LABELS.items() if v in map(_KNOWN_LABELS.get, chosen)}
    if positive & negative:
        raise ValueError(
            f"{min(positive & negative)!r} is both --positive and --negative; choose one"
        )
    if len(present) > 1 and not positive & present.keys():
        raise ValueError(f"{holds}, and no {listed(columns.positive)}; correct --positive")
    others = [name for key, name in present.items() if key not in positive | negative]
    if len(others) > (0 if negative else 1):
        raise ValueError(
            f"{holds}, and one may be a typing error; "
            f"correct it, or name each of {listed(others)} with --positive or --negative"
        )
    return labels.among(positive)


def split_cases(cases: Cases, test_value: str, tune_value: str | None) -> tuple[Cases, Cases]:
    """The rows to tune on, and those to test on."""
    assert cases.split is not None
    present, test = cases.split.present(), folded(test_value)
    holds = f"the --split column holds {listed(list(present.values()))}"
    if test not in present:
        raise ValueError(f"{holds}; say which marks the held-out rows with --test-value")
    others = [
        key for key in present if key != test and (tune_value is None or key == folded(tune_value))
    ]
    if len(others) != 1:
        raise ValueError(
            f"{holds}; say which other value marks the rows to tune on with --tune-value"
        )
    return cases[cases.split.among(others)], cases[cases.split.among([test])]

"""A column's cells as words: a few that recur, such as labels, or the ids of many patients."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from grayzone import _core
from grayzone._inputs.groups import distinct
from grayzone._messages import OptionError
from grayzone._types import Array
from grayzone.files._batch import TEXT, Batch, Column
from grayzone.files._names import folded, quoted
from grayzone.files._remarks import Remark

MISSING = "", "na", "n/a", "#n/a", "nan", "null", "<na>"
"""Folded."""
FORMULA_ERRORS = "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"
_GARBLED = re.compile(r"[^\x00-\x7f]{4}|(?<![!-~])[^\x00-\x7f\xa0]{2,}(?![!-~])")
"""Western words mix their accented letters with plain ones. Other scripts, misread, do not."""
_NEEDS_FULL_FOLDING = r"[^ -~]|  |[.,]0+$"


@dataclass(frozen=True)
class Vocabulary:
    """The words of a column. A word's *key* is its spelling folded. Those of many batches add."""

    spellings: Mapping[str, frozenset[str]]
    value_labels: Mapping[str, str]
    match_case: bool

    def __add__(self, other: "Vocabulary") -> "Vocabulary":
        more = {k: v | self.spellings.get(k, frozenset()) for k, v in other.spellings.items()}
        labels = {**other.value_labels, **self.value_labels}
        return replace(self, spellings={**self.spellings, **more}, value_labels=labels)

    def clash(self, other: "Vocabulary") -> str | None:
        """A code that the two label differently."""
        others = other.value_labels
        return next((k for k, v in self.value_labels.items() if others.get(k, v) != v), None)

    def keys_of(self, typed: Iterable[str]) -> set[str]:
        """A user may type a code of SPSS or Stata, or its label."""
        fold = partial(folded, match_case=self.match_case)
        codes = {fold(label): fold(code) for code, label in self.value_labels.items()}
        return {codes.get(key, key) for key in map(fold, typed)}

    def names(self) -> dict[str, str]:
        """What to call each key, with numbers in their natural order."""
        uses = Counter(self.value_labels.values())
        labels = {k: v if uses[v] == 1 else f"{v} ({k})" for k, v in self.value_labels.items()}
        keys = sorted(self.spellings, key=_in_natural_order)
        return {key: labels.get(name := min(self.spellings[key]), name) for key in keys}

    def merged(self) -> list[str]:
        """The spellings of each word that has several."""
        return sorted(quoted(sorted(each)) for each in self.spellings.values() if len(each) > 1)


def _in_natural_order(key: str) -> list[Any]:
    """So that "site 2" comes before "site 10"."""
    pieces = re.split(r"([0-9]+)", key)
    return [(len(piece), piece) if k % 2 else piece for k, piece in enumerate(pieces)]


@dataclass(frozen=True)
class Words:
    codes: Array
    spellings: list[str]
    """Of each code."""
    keys: list[str]
    value_labels: Mapping[str, str]
    match_case: bool
    all_occur: bool = True

    def __getitem__(self, rows: Any) -> "Words":
        return replace(self, codes=self.codes[rows], all_occur=False)

    @classmethod
    def joined(cls, parts: Sequence["Words"]) -> "Words":
        starts = np.cumsum([0, *(len(each.keys) for each in parts)], dtype=np.int32)
        return cls(
            np.concatenate([each.codes + k for each, k in zip(parts, starts, strict=False)]),
            [spelling for each in parts for spelling in each.spellings],
            [key for each in parts for key in each.keys],
            {code: label for each in parts for code, label in each.value_labels.items()},
            parts[0].match_case,
            all(each.all_occur for each in parts),
        )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        found = defaultdict(set)
        for code in (
            range(len(self.keys)) if self.all_occur else np.bincount(self.codes).nonzero()[0]
        ):
            found[self.keys[code]].add(self.spellings[code])
        spellings = {key: frozenset(each) for key, each in found.items()}
        return Vocabulary(spellings, self.value_labels, self.match_case)

    def among(self, keys: Collection[str]) -> Array:
        chosen = [code for code, key in enumerate(self.keys) if key in keys]
        if len(chosen) < 2:  # much quicker, and the usual case
            return self.codes == chosen[0] if chosen else np.zeros(len(self.codes), bool)
        return np.isin(self.codes, chosen, kind="table")

    def like(self, keys: Collection[str]) -> Array:
        """`among`, in any letter case even where that otherwise counts."""
        return self.among({key for key in self.keys if key.casefold() in keys})

    def rows_by_key(self) -> dict[str, Array]:
        numbers = {key: number for number, key in enumerate(dict.fromkeys(self.keys))}
        of_codes = np.array([numbers[key] for key in self.keys], np.min_scalar_type(len(numbers)))
        of_rows = of_codes[self.codes]
        ends = np.cumsum(np.bincount(of_rows, minlength=len(numbers)))
        runs = np.split(np.argsort(of_rows, kind="stable"), ends)
        return {key: rows for key, rows in zip(numbers, runs, strict=False) if len(rows)}


def read_words(batch: Batch, name: str, *, match_case: bool, with_reasons: bool = False) -> Words:
    """With `with_reasons`, a missing code that has a label is that label, and not empty."""
    column = batch.columns[name] if with_reasons else batch.columns[name].without_reasons()
    if column.text is None:  # so that only the distinct numbers are spelled
        coded = pc.dictionary_encode(column.typed, null_encoding="encode")
        seen = Column(typed=coded.dictionary).spelled()
        if pa.types.is_floating(column.typed.type) and not column.value_labels:
            seen = pc.replace_substring_regex(seen, r"^(-?\d+)$", r"\1.0")  # as the file shows it
    else:
        text = column.text if column.typed is None else column.spelled()
        coded = pc.dictionary_encode(text, null_encoding="encode")
        seen = Column(text=coded.dictionary).spelled()
    spellings = [unicodedata.normalize("NFC", each) for each in seen.to_pylist()]
    if batch.may_be_garbled:
        _refuse_garbled([*spellings, *column.value_labels.values()], name, batch.source)
    keys = [folded(each, match_case=match_case) for each in spellings]
    return Words(coded.indices.to_numpy(), spellings, keys, column.value_labels, match_case)


def _refuse_garbled(words: Iterable[str], name: str, source: str) -> None:
    if word := next(filter(_GARBLED.search, words), None):
        raise OptionError(
            "{source}, column {name!r} has {word!r}, which looks garbled; give the file's "
            "{encoding}, such as gbk or cp1251, or cp1252 if that is right",
            source=source,
            name=name,
            word=word[:80],
        )


def may_differ_by_case(spellings: Collection[str]) -> bool:
    """Whether letter case may be what tells them apart, as in the genotypes Aa and AA.

    It does not where a longer word is in capitals, in small letters, or has capital initials.
    """
    cased = {folded(each, match_case=True) for each in spellings}
    are_short = all(re.fullmatch(r"[^\W\d]\W?[^\W\d]?", each) for each in cased)
    are_usual = all(s in (s.lower(), s.upper(), s.title(), s.capitalize()) for s in cased)
    return len(cased) > 1 and (are_short or not are_usual)


def case_in_doubt(where: str) -> OptionError:
    return OptionError(
        "{where} differ only in letter case; say whether that tells them apart, with {match_case} "
        "or {ignore_case}",
        where=where,
    )


def read_ids(batch: Batch, name: str, *, match_case: bool | None) -> tuple[Array, Array]:
    """A uint64 for each row that only equal ids share, on any machine; and which are missing."""
    column = batch.columns[name].without_reasons()
    is_ready = column.typed is None and not column.text.null_count and _is_plain(column.text)
    spelled = column.text if is_ready else column.spelled()
    lowered = pc.ascii_lower(spelled) if is_ready else _all_folded(spelled, match_case=False)
    is_missing = pc.is_in(lowered, pa.array([*MISSING, *FORMULA_ERRORS], TEXT))
    is_missing = is_missing.to_numpy(zero_copy_only=False)
    keys = _all_folded(spelled, match_case=True) if match_case else lowered
    ids = _hashes(keys)
    is_in_one_case = is_ready and pc.ascii_upper(spelled).equals(spelled)
    if not (is_in_one_case or keys.equals(spelled)):
        _note_merged_ids(batch, name, spelled, ids, is_missing, is_stated=match_case is not None)
    return ids, is_missing


def merged_spellings(name: str) -> Remark:
    advice = "If letter case tells them apart, add {match_case}."
    return Remark(f"Spellings in {name!r} that were taken as one", advice)


def _all_folded(text: Any, *, match_case: bool) -> Any:
    """`folded` of each, which for most ids is only a matter of letter case."""
    keys = text if match_case else pc.ascii_lower(text)
    if _is_plain(text):
        return keys
    is_hard = pc.match_substring_regex(text, _NEEDS_FULL_FOLDING)
    if not is_hard.true_count:
        return keys
    hard = pc.dictionary_encode(text.filter(is_hard))
    words = [folded(each, match_case=match_case) for each in hard.dictionary.to_pylist()]
    return pc.replace_with_mask(keys, is_hard, pa.array(words, TEXT).take(hard.indices))


def _is_plain(text: Any) -> bool:
    """Whether no cell has a space, an accent, a point or a comma. A pattern is slow to show it."""
    content = np.frombuffer(text.buffers()[2] or b"", np.uint8)
    blocks = (content[k : k + 2**18] for k in range(0, len(content), 2**18))
    return not any(
        each.min() <= ord(" ") or each.max() > ord("~") or ord(".") in each or ord(",") in each
        for each in blocks
    )


def _hashes(text: Any) -> Array:
    _, ends, content = text.buffers()
    offsets = np.frombuffer(ends, np.uint64)[text.offset : text.offset + len(text) + 1]
    return _core.hash_texts(np.frombuffer(content or b"", np.uint8), offsets)


def _note_merged_ids(
    batch: Batch, name: str, spelled: Any, ids: Array, is_missing: Array, *, is_stated: bool
) -> None:
    as_spelled = _hashes(spelled)
    with ThreadPoolExecutor(2) as threads:
        if len({len(each) for each in threads.map(distinct, [as_spelled, ids])}) == 1:
            return
    firsts = np.unique(as_spelled, return_index=True)[1]
    firsts = np.sort(firsts[~is_missing[firsts]])
    found, counts = np.unique(ids[firsts], return_counts=True)
    twins = defaultdict(list)
    for row in firsts[np.isin(ids[firsts], found[counts > 1])]:
        twins[ids[row]].append(row)
    # An id may be a patient's name, so only the rows' numbers are told.
    places = [
        f"{batch.source}, rows {batch.rows[a]} and {batch.rows[b]}" for a, b, *_ in twins.values()
    ]
    for place, rows in zip(places, twins.values(), strict=True):
        if not is_stated and may_differ_by_case([spelled[row].as_py() for row in rows]):
            raise case_in_doubt(f"the ids in {place}")
    if places:
        batch.remarks.add(merged_spellings(name), *places)

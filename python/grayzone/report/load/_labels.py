"""Which labels mean disease, and which rows are held out. Neither is ever guessed.

A batch is coded by the options alone. The checks read the words of all the batches together.
"""

from collections.abc import Sequence

from grayzone._messages import OptionError
from grayzone._types import Array
from grayzone.files._names import quoted
from grayzone.files._remarks import Remark, Remarks
from grayzone.files._words import Vocabulary, Words
from grayzone.report.study._roles import Roles

_KNOWN_LABELS = {"1": True, "true": True, "0": False, "false": False}


def outcomes(labels: Words, roles: Roles) -> Array:
    return labels.among(_positive_keys(labels.vocabulary, roles))


def negative_names(labels: Vocabulary, roles: Roles) -> list[str]:
    positive = _positive_keys(labels, roles)
    return [name for key, name in labels.names().items() if key not in positive]


def _positive_keys(labels: Vocabulary, roles: Roles) -> set[str]:
    if roles.negative and not roles.positive:
        return labels.spellings.keys() - _keys(labels, roles.negative)
    return _keys(labels, roles.positive or ["1"])


def _keys(labels: Vocabulary, typed: Sequence[str]) -> set[str]:
    """1 and TRUE are one label to a spreadsheet."""
    keys = labels.keys_of(typed)
    meanings = {_KNOWN_LABELS.get(key.casefold()) for key in keys} - {None}
    return keys | {k for k in labels.spellings if _KNOWN_LABELS.get(k.casefold()) in meanings}


def check_labels(labels: Vocabulary, roles: Roles, source: str, remarks: Remarks) -> None:
    present = labels.names()
    holds = f"{source}, column {roles.label!r} holds {quoted(list(present.values()))}"
    positive, negative = _keys(labels, roles.positive), _keys(labels, roles.negative)
    if both := positive & negative:
        raise OptionError("{key!r} is both {positive} and {negative}; choose one", key=min(both))
    if not (positive or negative or {k.casefold() for k in present} <= _KNOWN_LABELS.keys()):
        raise OptionError("{holds}; say which is the positive class with {positive}", holds=holds)
    option, typed = ("{positive}", roles.positive) if positive else ("{negative}", roles.negative)
    if typed and len(present) > 1 and not (positive or negative) & present.keys():
        raise OptionError(
            "{holds}, and no {typed}; correct " + option, holds=holds, typed=quoted(typed)
        )
    others = [name for key, name in present.items() if key not in positive | negative]
    if (positive or negative) and len(others) > (0 if positive and negative else 1):
        raise OptionError(
            "{holds}, so it is unclear how to count {others}; correct any typing error, and name "
            "each other label with {positive}, {negative} or {exclude}",
            holds=holds,
            others=quoted(others),
        )
    if not positive and (negative or labels.value_labels):
        names = [name for key, name in present.items() if key in _positive_keys(labels, roles)]
        subject = f"The label that counts as positive is {quoted(names) or 'absent'}"
        remarks.add(Remark(subject))


def test_rows(split: Words, roles: Roles) -> Array:
    return split.among(split_keys(split.vocabulary, roles)[1])


def tuning_rows(split: Words, roles: Roles) -> Array:
    return split.among(split_keys(split.vocabulary, roles)[0])


def split_keys(split: Vocabulary, roles: Roles) -> tuple[set[str], set[str]]:
    """Those of the rows to tune on, and of the rows to test on."""
    test = split.keys_of([roles.test_value])
    others = split.spellings.keys() - test
    return others if roles.tune_value is None else others & split.keys_of([roles.tune_value]), test


def check_split(split: Vocabulary, roles: Roles, remarks: Remarks) -> None:
    present = split.names()
    holds, values = "the {split} column holds {values}; ", quoted(list(present.values()))
    tuning, test = split_keys(split, roles)
    if not test <= present.keys():
        raise OptionError(
            holds + "say which marks the held-out rows with {test_value}", values=values
        )
    if len(tuning) != 1:
        raise OptionError(
            holds + "say which other value marks the rows to tune on with {tune_value}",
            values=values,
        )
    if unused := [name for key, name in present.items() if key not in test | tuning]:
        remarks.add(Remark(f"Rows with {quoted(unused)} in {roles.split!r} were not used"))

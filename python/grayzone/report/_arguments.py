"""The arguments of `make_report`, turned into the parts of a study."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from grayzone._band import Band
from grayzone._inputs.arrays import as_ordered
from grayzone._messages import OptionError
from grayzone.files._parts import Part, Source, exists, find_source
from grayzone.files._remarks import Remarks
from grayzone.report.study._cutoffs import Cutoffs
from grayzone.report.study._names import Names
from grayzone.report.study._roles import Roles
from grayzone.report.study._tests import Choice, MarkerDirectionError
from grayzone.rules._rule import Rule

_FLAGS = (
    "censored",
    "drop_incomplete",
    "match_case",
    "own_rows",
    "unverified",
    "keep_codes",
    "short_rows",
)
_TERMS = {
    **{name: f"`{name}=True`" for name in _FLAGS},
    "costs": "a `Costs` rule, or a `Cost` statistic",
    "ignore_case": "`match_case=False`",
    "has_row_names": "`row_names=True`",
    "no_row_names": "`row_names=False`",
    "point": '`decimal="."`',
    "comma": '`decimal=","`',
    "tune_prevalence": "the rule's own `prevalence`",
}


def term(option: str) -> str:
    return _TERMS.get(option, f"`{option}`")


def in_own_terms(error: OptionError | MarkerDirectionError) -> ValueError:
    if isinstance(error, OptionError):
        message = error.worded(term)
    else:
        remedy = "take it out of `low`" if error.marker.low_is_positive else "add it to `low`"
        message = f"{error}; {remedy}, or check which label is `positive`"
    return ValueError("\n".join([message, *getattr(error, "__notes__", ())]))


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def words(value: Any) -> list[str]:
    return list(map(str, as_list(value)))


def word(name: str, value: Any) -> str | None:
    if not isinstance(value, str | int | float | None):
        raise ValueError(f"{name} is a {type(value).__name__}; pass a name or a value in the data")
    return None if value is None else str(value)


def scores(value: Any) -> list[str]:
    if not (columns := words(value)):
        raise ValueError("score is empty; pass the name of a column")
    return columns


def edges(cut: Mapping[str, Any]) -> dict[str, list[float]]:
    return {str(k): as_ordered(f"cut[{k!r}]", each).ravel().tolist() for k, each in cut.items()}


def sources(data: Any, test: Any, scratch: Path) -> list[Source]:
    others = (replace(_source(k, each, scratch), name=k) for k, each in _tests(test).items())
    return [_source("data", data, scratch), *others]


def choices(roles: Roles, rules: Any, cutoffs: Mapping[str, Sequence[str]]) -> list[Choice]:
    found: list[Choice] = []
    for each in as_list(rules):
        if not isinstance(each, Rule | Band):
            raise ValueError(
                f"rules has {each!r}; pass a Rule such as grayzone.Youden(), or a Band"
            )
        if isinstance(each, Band) and roles.scores[1:]:
            raise ValueError(f"rules has {each!r}, which cannot be for every score; use cutoffs")
        found.append((each, None) if isinstance(each, Rule) else (each, roles.scores[0]))
    for name, pair in cutoffs.items():
        if len(words(pair)) != 2:
            raise ValueError(f'cutoffs[{name!r}] = {pair!r}; pass a pair such as ("<=1", ">3")')
        found.append((Cutoffs.parse(*words(pair)), str(name)))
    return found


def names(
    test: Any,
    title: str | None,
    classes: Sequence[str] | None,
    shown: Mapping[str, str],
    units: Mapping[str, str],
) -> Names:
    if classes is not None and len(words(classes)) != 2:
        raise ValueError(f"classes = {classes!r}; pass what the negatives and the positives have")
    if isinstance(test, Mapping) and _tests(test).keys() == test.keys():
        shown = {**{name: name for name in test}, **shown}  # a dict's keys are shown as they are
    shown, units = ({str(k): str(v) for k, v in each.items()} for each in (shown, units))
    return Names(title, words(classes) or None, shown, units)


def _tests(test: Any) -> dict[str, Any]:
    """The validation cohorts by name."""

    def is_data(each: Any) -> bool:
        return isinstance(each, str | os.PathLike | Mapping) or _is_frame(each)

    def name_of(each: Any, otherwise: str) -> str:
        return os.fspath(each) if isinstance(each, str | os.PathLike) else otherwise

    if test is None:
        return {}
    if isinstance(test, Mapping) and all(map(is_data, test.values())):
        return {str(name): each for name, each in test.items()}
    if isinstance(test, list | tuple):
        return {name_of(each, f"test {k}"): each for k, each in enumerate(test, start=1)}
    return {name_of(test, "test"): test}


def _is_frame(data: Any) -> bool:
    """The type is asked, as a lazy frame would work out its columns."""
    return hasattr(type(data), "columns")


def _source(name: str, data: Any, scratch: Path) -> Source:
    if isinstance(data, Mapping) or (_is_frame(data) and not hasattr(data, "dask")):
        return Source(name, [Part(name, Path(), frame=data)], Remarks())
    paths = data if isinstance(data, list | tuple) else [data]
    if not paths or not all(isinstance(each, str | os.PathLike) for each in paths):
        raise ValueError(f"{name} is a {type(data).__name__}; pass a DataFrame in memory, or paths")
    if absent := [each for each in paths if not exists(os.fspath(each))]:
        raise FileNotFoundError(
            f"{name} = {os.fspath(absent[0])!r} does not exist, and no file matches it"
        )
    return find_source(list(map(os.fspath, paths)), scratch)

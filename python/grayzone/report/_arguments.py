"""The arguments of `make_report`, checked and turned into what a report runs on."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from grayzone._band import Band
from grayzone._inputs.classes import as_bin_count
from grayzone._inputs.scalars import as_choice, as_share
from grayzone.calibration._bins import STRATEGIES
from grayzone.files._parts import Part, Source, exists, find_source
from grayzone.files._remarks import Remarks
from grayzone.inference.sample._from_table import BETWEEN_CALLS
from grayzone.report._cohort import Marker
from grayzone.report._outputs import Outputs
from grayzone.report._plan import (
    METHODS,
    Arm,
    Cutoffs,
    Given,
    Names,
    Plan,
    arms_of,
    markers_of,
)
from grayzone.report._roles import Roles
from grayzone.report._running import run
from grayzone.report._study import MarkerDirectionError
from grayzone.report._workers import Workers
from grayzone.rules._rule import Rule
from grayzone.stats._given import GivenStatistics, as_statistics


def words(value: Any) -> list[str]:
    return [] if value is None else list(map(str, _as_list(value)))


def word(name: str, value: Any) -> str | None:
    if not isinstance(value, str | int | float | None):
        raise ValueError(f"{name} is a {type(value).__name__}; pass a name or a value in the data")
    return None if value is None else str(value)


def scores(value: Any) -> list[str]:
    if not (columns := words(value)):
        raise ValueError("score is empty; pass the name of a column")
    return columns


def calls(value: Any) -> list[str]:
    if len(spellings := words(value)) not in (0, 3):
        raise ValueError(f"calls = {spellings}; pass the negative, indeterminate and positive one")
    return spellings


def sources(data: Any, test: Any, roles: Roles, scratch: Path) -> list[Source]:
    found = [_source("data", data, scratch)]
    for name, each in _tests(test).items():
        found.append(replace(_source(name, each, scratch), name=name))
    if found[1:] and roles.split is not None:
        raise ValueError("test and split both choose the test rows; pass one")
    return found


def arms(
    roles: Roles,
    rules: Any,
    cutoffs: Mapping[str, Sequence[str]],
    low: Any,
    statistics: GivenStatistics,
    prevalence: Any,
) -> list[Arm]:
    parsed = []
    for name, pair in cutoffs.items():
        if len(words(pair)) != 2:
            raise ValueError(f'cutoffs[{name!r}] = {pair!r}; pass a pair such as ("<=1", ">3")')
        parsed.append((name, Cutoffs.parse(*words(pair))))
    rules = _as_list(rules)
    bands = [(roles.scores[0], each) for each in rules if isinstance(each, Band)]
    markers = markers_of(roles.scores, words(low), [*parsed, *bands])
    choices: list[tuple[Rule | Given, Marker | None]] = []
    for each in rules:
        if not isinstance(each, Rule | Band):
            raise ValueError(
                f"rules has {each!r}; pass a Rule such as grayzone.Youden(), or a Band"
            )
        if isinstance(each, Band) and markers[1:]:
            raise ValueError(f"rules has {each!r}, which cannot be for every score; use cutoffs")
        choices.append((each, None if isinstance(each, Rule) else markers[0]))
    choices += [(each, markers[roles.scores.index(name)]) for name, each in parsed]
    if roles.calls:
        if choices or words(low) or roles.risks:
            raise ValueError("calls are not scores; pass no rules, cutoffs, low or risk")
        choices = [(BETWEEN_CALLS, None)]
    prevalences = [as_share("prevalence", p) for p in _as_list(prevalence) if p is not None]
    return arms_of(markers, choices, as_statistics(statistics), prevalences)


def names(
    roles: Roles,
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
    return Names(roles.condition(shown), title, words(classes) or None, shown, units)


def plan(
    roles: Roles,
    arms: Sequence[Arm],
    names: Names,
    *,
    method: str,
    num_bins: int,
    bin_strategy: str,
    **resampling: Any,
) -> Plan:
    return Plan(
        arms,
        names,
        by=roles.by,
        risks=roles.risks,
        calls=roles.calls or None,
        method=as_choice("method", str(method).lower(), METHODS),
        bins={
            "num_bins": as_bin_count("num_bins", num_bins),
            "strategy": as_choice("bin_strategy", bin_strategy, STRATEGIES),
        },
        resampling=resampling,
    )


def outputs(plan: Plan, roles: Roles, sources: Sequence[Source]) -> Outputs:
    """Any executor can resample, but only Dask's workers read files."""
    executor = plan.resampling["executor"]
    is_dask = hasattr(executor, "scheduler_info")
    try:
        return run(plan, roles, sources, Workers(executor if is_dask else None))
    except MarkerDirectionError as error:
        remedy = "take it out of `low`" if error.marker.low_is_positive else "add it to `low`"
        raise ValueError(f"{error}; {remedy}, or check which label is `positive`") from None


@contextmanager
def in_place_of_options(function: Callable[..., Any]) -> Iterator[None]:
    """An error that names an option of the command names the function's argument instead."""
    try:
        yield
    except ValueError as error:
        if type(error) is ValueError:
            arguments = [*inspect.signature(function).parameters, "confidence"]  # that of Targets
            by_option = {f"--{name.replace('_', '-')}": name for name in arguments}
            by_option |= {"--probabilities or --risk": "risk"}
            text = f" {error}"
            for option in sorted(by_option, key=len, reverse=True):  # --test-value before --test
                text = text.replace(f" {option}", f" `{by_option[option]}`")
            error.args = (text[1:],)
        raise


def _tests(test: Any) -> dict[str, Any]:
    """The validation cohorts by name."""

    def is_data(each: Any) -> bool:
        return isinstance(each, str | os.PathLike | Mapping) or hasattr(each, "columns")

    def name_of(each: Any, otherwise: str) -> str:
        return os.fspath(each) if isinstance(each, str | os.PathLike) else otherwise

    if test is None:
        return {}
    if isinstance(test, Mapping) and all(map(is_data, test.values())):
        return {str(name): each for name, each in test.items()}
    if isinstance(test, list | tuple):
        return {name_of(each, f"test {k}"): each for k, each in enumerate(test, start=1)}
    return {name_of(test, "test"): test}


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _source(name: str, data: Any, scratch: Path) -> Source:
    if isinstance(data, Mapping) or (hasattr(data, "columns") and not hasattr(data, "dask")):
        return Source(name, [Part(name, Path(), frame=data)], True, Remarks())
    paths = data if isinstance(data, list | tuple) else [data]
    if not paths or not all(isinstance(each, str | os.PathLike) for each in paths):
        raise ValueError(f"{name} is a {type(data).__name__}; pass a DataFrame in memory, or paths")
    if absent := [each for each in paths if not exists(os.fspath(each))]:
        raise FileNotFoundError(
            f"{name} = {os.fspath(absent[0])!r} does not exist, and no file matches it"
        )
    return find_source(list(map(os.fspath, paths)), scratch)

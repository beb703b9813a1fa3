"""From the arguments of `make_report` to a plan and its sources."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from grayzone._band import Band
from grayzone._inputs.classes import as_bin_count
from grayzone._inputs.scalars import as_choice, as_seed, as_share
from grayzone.calibration._bins import STRATEGIES
from grayzone.files._parts import Part, Source, exists, find_source
from grayzone.files._remarks import Remarks
from grayzone.report._cohort import Marker
from grayzone.report._outputs import Outputs
from grayzone.report._plan import (
    BETWEEN_CALLS,
    METHODS,
    Cutoffs,
    Given,
    Names,
    Plan,
    arms_of,
    markers_of,
)
from grayzone.report._roles import Roles
from grayzone.report._running import run
from grayzone.report._workers import Workers
from grayzone.rules._rule import Rule
from grayzone.stats._given import as_statistics

_READING = [f.name for f in fields(Roles) if f.name not in ("label", "scores", "by", "risks")]
_LISTS_OF_WORDS = "positive", "negative", "exclude", "calls"


def analysed(arguments: Mapping[str, Any], scratch: Path) -> Outputs:
    given = SimpleNamespace(**arguments)
    roles = _roles(given)
    sources = [_source("data", given.data, scratch)]
    tests = _tests(given.test)
    sources += [replace(_source(name, each, scratch), name=name) for name, each in tests.items()]
    if isinstance(given.test, Mapping) and tests.keys() == given.test.keys():
        given.names = {name: name for name in tests} | dict(given.names or {})  # shown as they are
    if sources[1:] and roles.split is not None:
        raise ValueError("test and split both choose the test rows; pass one")
    is_dask = hasattr(given.executor, "scheduler_info")
    return run(_plan(given, roles), roles, sources, Workers(given.executor if is_dask else None))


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


def _words(value: Any) -> list[str]:
    return [] if value is None else list(map(str, _as_list(value)))


def _roles(given: SimpleNamespace) -> Roles:
    reading: dict[str, Any] = {name: getattr(given, name) for name in _READING}
    reading |= {name: _words(reading[name]) for name in _LISTS_OF_WORDS}
    for name in ("test_value", "tune_value", "cluster", "weight", "split", "sheet"):
        if not isinstance(value := reading.get(name), str | int | float | None):
            raise ValueError(
                f"{name} is a {type(value).__name__}; pass a name or a value in the data"
            )
        reading |= {} if value is None else {name: str(value)}
    as_choice("decimal", reading.get("decimal") or ".", ".,")
    if len(reading.get("calls") or "...") != 3:
        raise ValueError(
            f"calls = {reading['calls']}; pass the negative, indeterminate and positive one"
        )
    if not (scores := _words(given.score)):
        raise ValueError("score is empty; pass the name of a column")
    return Roles(str(given.label), scores, by=_words(given.by), risks=_words(given.risk), **reading)


def _plan(given: SimpleNamespace, roles: Roles) -> Plan:
    cutoffs = []
    for name, pair in (given.cutoffs or {}).items():
        if len(_words(pair)) != 2:
            raise ValueError(f'cutoffs[{name!r}] = {pair!r}; pass a pair such as ("<=1", ">3")')
        cutoffs.append((name, Cutoffs.parse(*_words(pair))))
    markers = markers_of(roles.scores, _words(given.low), cutoffs)
    choices: list[tuple[Rule | Given, Marker | None]] = []
    for each in _as_list(given.rules):
        if not isinstance(each, Rule | Band):
            raise ValueError(
                f"rules has {each!r}; pass a Rule such as grayzone.Youden(), or a Band"
            )
        if isinstance(each, Band) and markers[1:]:
            raise ValueError(f"rules has {each!r}, which cannot be for every score; use cutoffs")
        choices.append(
            (each, None) if isinstance(each, Rule) else (markers[0].band(each), markers[0])
        )
    choices += [(each, markers[roles.scores.index(name)]) for name, each in cutoffs]
    if roles.calls and (choices or given.low or given.risk):
        raise ValueError("calls are not scores; pass no rules, cutoffs, low or risk")
    if given.classes is not None and len(_words(given.classes)) != 2:
        raise ValueError(
            f"classes = {given.classes!r}; pass what the negatives and the positives have"
        )
    prevalences = [as_share("prevalence", p) for p in _as_list(given.prevalence) if p is not None]
    choices += [(BETWEEN_CALLS, None)] * bool(roles.calls)
    shown, units = (
        {str(k): str(v) for k, v in (each or {}).items()} for each in (given.names, given.units)
    )
    plan = Plan(
        arms_of(markers, choices, as_statistics(given.statistics), prevalences),
        Names(
            roles.condition(shown),
            given.title,
            given.classes and _words(given.classes),
            shown,
            units,
        ),
        by=roles.by,
        risks=roles.risks,
        calls=roles.calls or None,
        method=as_choice("method", str(given.method).lower(), METHODS),
        bins={
            "num_bins": as_bin_count("num_bins", given.num_bins),
            "strategy": as_choice("bin_strategy", given.bin_strategy, STRATEGIES),
        },
        resampling={
            "num_bootstrap": given.num_bootstrap,
            "confidence_level": given.confidence_level,
            "rng": as_seed(given.rng),
            "executor": given.executor,
        },
    )
    return plan.requiring(_words(given.require))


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

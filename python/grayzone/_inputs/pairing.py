"""Keeps each row's label with its score.

Rows are paired by position. That is in doubt where pandas' indexes pair them otherwise, and wrong
where Dask shuffles a DataFrame anew for each column that is computed.
"""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import wraps
from itertools import combinations
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def require_one_order(columns: Mapping[str, Any]) -> None:
    """Refuse Series or DataFrames whose indexes hold the same values in different orders."""
    if (pandas := sys.modules.get("pandas")) is None:
        return
    kinds = pandas.Series | pandas.DataFrame
    indexes = {name: each.index for name, each in columns.items() if isinstance(each, kinds)}
    for (name, index), (other_name, other) in combinations(indexes.items(), 2):
        is_comparable = len(index) == len(other) and index.nlevels == other.nlevels
        if not is_comparable or index.equals(other):
            continue
        if index.isin(other).all() and other.isin(index).all():
            raise ValueError(
                f"{name} and {other_name} have the same index values in different orders, so their "
                f"rows may not belong together. To pair them by index, pass {other_name}.loc"
                f"[{name}.index]; to pair them by position, pass {other_name}.to_numpy()"
            )


def is_dask(value: Any) -> bool:
    return "dask" in sys.modules and bool(sys.modules["dask"].is_dask_collection(value))


def as_one_frame(columns: Mapping[str, Any]) -> Any:
    """Dask series as one Dask DataFrame, or None unless all the columns are such series."""
    frames = sys.modules.get("dask.dataframe")
    if frames is None or not all(isinstance(each, frames.Series) for each in columns.values()):
        return None
    return frames.concat([each.rename(name) for name, each in columns.items()], axis=1)


def require_shared_shuffles(columns: Mapping[str, Any]) -> None:
    """An array that is taken from a Dask DataFrame keeps a shuffle of its own."""

    def shuffles(column: Any) -> set[Any]:
        steps = {key: sys.modules["dask"].utils.key_split(key) for key in column.dask}
        is_from_frame = hasattr(column, "divisions") or any("values" in s for s in steps.values())
        return {k for k, s in steps.items() if is_from_frame and ("shuffle" in s or "join" in s)}

    found = {name: shuffles(column) for name, column in columns.items()}
    for (name, own), (other_name, other) in combinations(found.items(), 2):
        if own != other:
            raise ValueError(
                f"{name} and {other_name} come from a merged or shuffled Dask DataFrame, whose "
                "rows may come in another order for each; pass its columns, and not arrays"
            )


def computed_together(columns: Mapping[str, Any]) -> dict[str, Any]:
    """The same columns, with those of Dask in memory if there are several."""
    lazy = {name: each for name, each in columns.items() if is_dask(each)}
    if len(lazy) < 2:
        return dict(columns)
    if (frame := as_one_frame(lazy)) is not None:
        return {**columns, **frame.compute()}
    require_shared_shuffles(lazy)
    return {**columns, **sys.modules["dask"].compute(lazy)[0]}


def paired(columns: Mapping[str, Any]) -> dict[str, Any]:
    require_one_order(columns := computed_together(columns))
    return columns


def pairs_rows(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Apply `paired` to all the arguments of a function that takes rows."""
    names = list(inspect.signature(function).parameters)

    @wraps(function)
    def with_paired_rows(*args: Any, **kwargs: Any) -> _Result:
        by_position = dict(zip(names, args, strict=False))
        if len(by_position) < len(args) or by_position.keys() & kwargs.keys():
            return function(*args, **kwargs)  # which raises Python's own TypeError
        given = paired(by_position | kwargs)
        return function(*(given[k] for k in by_position), **{k: given[k] for k in kwargs})

    return with_paired_rows

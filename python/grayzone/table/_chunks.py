"""A table from rows that come in chunks: from an iterable, or on the workers of Dask."""

import sys
from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from grayzone._inputs.binary import as_labelled_rows
from grayzone._inputs.pairing import as_one_frame, is_dask, paired, require_shared_shuffles
from grayzone.table._contents import Contents, no_rows, sum_of, tabulate
from grayzone.table._grid import Grid
from grayzone.table._sums import tree_sum

Columns = Mapping[str, Any]
"""By argument (y_true, y_score and perhaps weights): a column, or its name."""


def count_chunks(chunks: Any, names: Columns, grid: Grid | None) -> Contents:
    if is_dask(chunks) or isinstance(chunks, Mapping):
        return count_columns(_columns_of(chunks, names, "chunks"), grid)
    if hasattr(chunks, "scanner") and set(names.values()) <= set(chunks.schema.names):
        chunks = chunks.to_batches(columns=list(set(names.values())))  # an Arrow dataset
    elif hasattr(chunks, "to_batches"):
        chunks = chunks.to_batches()
    elif hasattr(chunks, "columns"):  # one DataFrame, which would iterate over its columns
        chunks = [chunks]
    if isinstance(chunks, str | bytes) or not isinstance(chunks, Iterable):
        raise ValueError(
            f"chunks = {chunks!r}; pass an iterable of DataFrames, Arrow batches or dicts of "
            "columns, or a Dask DataFrame"
        )
    tables = (
        _count(number, grid, **_columns_of(chunk, names, f"chunk {number}"))
        for number, chunk in enumerate(chunks)
    )
    return tree_sum(tables, sum_of) or no_rows(np.dtype(np.float64))


def count_columns(columns: Columns, grid: Grid | None) -> Contents:
    """Dask's columns are counted on its workers, and only the table comes back."""
    if not all(map(is_dask, columns.values())):
        return _count(None, grid, **columns)
    delayed = sys.modules["dask"].delayed
    if (frame := as_one_frame(columns)) is not None:
        blocks = [{name: part[name] for name in columns} for part in frame.to_delayed()]
    else:
        require_shared_shuffles(columns)
        by_column = _aligned_blocks(columns)
        blocks = [dict(zip(columns, b, strict=True)) for b in zip(*by_column.values(), strict=True)]
    tables = (delayed(partial(_count, k, grid))(**block) for k, block in enumerate(blocks))
    total: Any = tree_sum(tables, delayed(sum_of))
    return total.compute()


def _aligned_blocks(columns: Columns) -> dict[str, list[Any]]:
    """Each column's lazy blocks, such that the k-th of each holds the same rows."""
    labels, blocks = columns["y_true"], {}
    for name, column in columns.items():
        is_array = hasattr(column, "chunks") and hasattr(labels, "chunks")
        if is_array and column.shape == labels.shape and not np.isnan(labels.size):
            column = column.rechunk(labels.chunks)
        # Optimised apart, the columns would each repeat the work that they share.
        blocks[name] = list(np.ravel(column.to_delayed(optimize_graph=not is_array)))
        if len(blocks[name]) != len(blocks["y_true"]):
            raise ValueError(
                f"{name} has {len(blocks[name])} blocks but y_true has {len(blocks['y_true'])}; "
                "pass arrays of one shape, or columns of one DataFrame"
            )
    return blocks


def _columns_of(chunk: Any, names: Columns, where: str) -> dict[str, Any]:
    if isinstance(chunk, str | PathLike):
        raise ValueError(
            f"{where} is the path {chunk!r}, and not its rows; to read Parquet files, pass "
            "pyarrow.dataset.dataset(paths)"
        )
    columns = {}
    for argument, name in names.items():
        try:
            columns[argument] = chunk[name]
        except Exception as error:  # each library has its own
            raise ValueError(
                f"{argument} = {name!r} is not a column of {where}, a {type(chunk).__name__}; "
                "pass the name of one, or for tuples its position"
            ) from error
    return columns


def _count(number: int | None, grid: Grid | None, **columns: Any) -> Contents:
    try:
        return tabulate(
            as_labelled_rows(**paired({"weights": None} | columns), may_be_empty=True), grid
        )
    except ValueError as error:
        if number is None:
            raise
        raise ValueError(f"in chunk {number}, {error}") from None

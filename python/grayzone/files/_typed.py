"""The sources whose columns are Arrow's, or become those at once: Parquet, and frames."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from grayzone._inputs.pairing import paired
from grayzone._settings import get_num_threads
from grayzone.files._batch import TEXT, Batch, Column
from grayzone.files._nested import picked
from grayzone.files._parts import Part
from grayzone.files._request import Request

_ROWS_IN_A_BATCH = 2**20
_BYTES_IN_A_COPY = 2**25
_ROWS_IN_A_PIECE = 2**24
_TEXTS_BETWEEN_SIGNALS = 2**18


def read_parquet(part: Part, request: Request) -> Iterator[Batch]:
    with pq.ParquetFile(part.path, pre_buffer=False, page_checksum_verification=True) as file:
        schema = file.schema_arrow
        groups = range(file.num_row_groups) if part.row_groups is None else part.row_groups
        own = request.paths(part, schema.names)
        start = 1 + sum(file.metadata.row_group(k).num_rows for k in range(groups.start))
        wanted = list(dict.fromkeys(column for column, _ in own.values()))
        size = _ROWS_IN_A_BATCH
        if request.copies_rows:  # rows may then be wide
            wanted, size = schema.names, _rows_in_a_copy(file.metadata)
        batches = [pa.RecordBatch.from_pylist([], schema)]
        if groups and file.metadata.num_rows:
            threads = get_num_threads() > 1
            batches = file.iter_batches(size, groups, wanted, use_threads=threads)
        for batch in batches:
            columns = {k: picked(batch[c], steps, k, part.name) for k, (c, steps) in own.items()}
            copy = pa.Table.from_batches([batch]) if request.copies_rows else None
            rows, start = range(start, start + len(batch)), start + len(batch)
            yield Batch(part.name, schema.names, columns, rows, copy=copy)


def _rows_in_a_copy(footer: Any) -> int:
    size = sum(footer.row_group(k).total_byte_size for k in range(footer.num_row_groups))
    return min(1 + _BYTES_IN_A_COPY * footer.num_rows // max(size, 1), _ROWS_IN_A_BATCH)


def parquet_row_groups(part: Part) -> list[int]:
    """The number of rows in each."""
    footer = pq.read_metadata(part.path)
    return [footer.row_group(k).num_rows for k in range(footer.num_row_groups)]


def parquet_pieces(part: Part) -> list[Part]:
    """Runs of row groups, so that many threads or workers can read one large file."""
    sizes, starts, rows = parquet_row_groups(part), [0], 0
    for number, size in enumerate(sizes):
        if rows >= _ROWS_IN_A_PIECE:
            starts, rows = [*starts, number], 0
        rows += size
    return [replace(part, row_groups=range(*ends)) for ends in pairwise([*starts, len(sizes)])]


def read_frame(part: Part, request: Request) -> Iterator[Batch]:
    """Of pandas, polars or Arrow, or a dict of columns. Rows are counted from 0, as in Python."""
    frame = part.frame
    is_polars = hasattr(frame, "collect_schema")
    keys = frame.collect_schema() if is_polars else getattr(frame, "column_names", frame)
    names = list(map(str, keys := list(keys)))
    paths = request.paths(part, names)
    wanted = {column: keys[names.index(column)] for column, _ in paths.values()}
    frame = frame.lazy().select(list(wanted)).collect() if is_polars else frame
    own = paired({column: frame[key] for column, key in wanted.items()})
    if len(lengths := set(map(len, own.values()))) > 1:
        raise ValueError(
            f"{part.name} has columns of {sorted(lengths)} rows; make them equally long"
        )

    def column(name: str, values: Any, steps: list[str | int]) -> Column:
        try:
            array = _as_arrow(values)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # numbers and text together
            return Column.of_cells([c.item() if hasattr(c, "item") else c for c in values])
        return picked(array, steps, name, part.name)

    columns = {name: column(name, own[each], steps) for name, (each, steps) in paths.items()}
    yield Batch(part.name, names, columns, range(lengths.pop()))


def _as_arrow(values: Any) -> Any:
    if type(values).__module__.startswith("polars"):
        # By Arrow's stream interface, as `pa.array` would widen Float32.
        return pa.chunked_array(values).combine_chunks()
    if isinstance(values, np.ndarray) and values.dtype.kind == "U" and values.ndim == 1:
        pieces = np.array_split(values, 1 + len(values) // _TEXTS_BETWEEN_SIGNALS)
        return pa.chunked_array([pa.array(each).cast(TEXT) for each in pieces]).combine_chunks()
    array = pa.array(values, from_pandas=True)
    if isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
        # Arrow has only numbers for a period or an interval.
        cells = zip(values, array.is_valid().to_pylist(), strict=True)
        return pa.array([str(cell) if is_valid else None for cell, is_valid in cells], TEXT)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array

"""Reads a part of any format, and names it if it cannot be read."""

import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa

from grayzone._messages import needs_extra
from grayzone.files._batch import TEXT, Batch, Column
from grayzone.files._delimited import read_delimited
from grayzone.files._json import read_json
from grayzone.files._labelled import read_spss_or_stata
from grayzone.files._names import positions_of
from grayzone.files._parts import Format, Part
from grayzone.files._request import Request
from grayzone.files._typed import parquet_pieces, parquet_row_groups, read_frame, read_parquet
from grayzone.files._workbook import read_workbook

_READERS: dict[Format, Callable[[Part, Request], Iterator[Batch]]] = {
    Format.TEXT: read_delimited,
    Format.PARQUET: read_parquet,
    Format.JSON: read_json,
    Format.WORKBOOK: read_workbook,
    Format.SPSS: read_spss_or_stata,
    Format.STATA: read_spss_or_stata,
    Format.FRAME: read_frame,
}
_LARGEST_READ_WHOLE = 2**26
"""Bytes. A larger Parquet file is cut into pieces."""


def read_batches(part: Part, request: Request) -> Iterator[Batch]:
    """At least one batch, which has no rows if the part has none."""
    if part.path.suffix.lower() == ".npz":
        raise ValueError(
            f"{part.name} is a NumPy archive, and a report needs rows; give a Parquet or CSV file, "
            "or for a saved score table pass ScoreTable.load(...) to bootstrap_ci as table="
        )
    with _blaming(part), needs_extra("report", f"reading {part.name}"):
        for batch in _READERS[part.format](part, request):
            yield _with_partition(batch, part, request)


def in_pieces(parts: Sequence[Part]) -> list[Part]:
    pieces = []
    for part in parts:
        with _blaming(part):
            is_parquet = part.format is Format.PARQUET
            is_large = is_parquet and part.path.stat().st_size > _LARGEST_READ_WHOLE
            pieces += parquet_pieces(part) if is_large else [part]
    return pieces


def stated_rows(part: Part) -> int | None:
    """The number of rows, if the file tells it without being read."""
    with _blaming(part):
        return sum(parquet_row_groups(part)) if part.format is Format.PARQUET else None


def _with_partition(batch: Batch, part: Part, request: Request) -> Batch:
    names, values = list(part.partition), list(part.partition.values())
    absent = [name for name in request.wanted if name not in batch.columns]
    given = {n: values[k[0]] for n in absent if (k := positions_of(n, names, part.name))}
    added = {
        n: Column(text=pa.repeat(pa.scalar(v, TEXT), len(batch.rows))) for n, v in given.items()
    }
    copy = batch.copy
    for name, value in part.partition.items():
        if copy is not None and name not in copy.column_names:
            copy = copy.append_column(name, pa.repeat(value, len(copy)))
    return replace(batch, columns={**batch.columns, **added}, partition=given, copy=copy)


@contextmanager
def _blaming(part: Part) -> Iterator[None]:
    """These are what Arrow and zipfile raise for a damaged file. Ours name the part already."""
    try:
        yield
    except (pa.ArrowInvalid, OSError, zipfile.BadZipFile, zlib.error) as error:
        reason = str(error).strip().partition("\n")[0][:400]
        raise ValueError(f"cannot read {part.name} ({reason}); check that it is whole") from None

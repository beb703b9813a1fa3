"""The formats that name their columns and type their cells: Parquet, JSON, SPSS, Stata, frames."""

import glob
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from grayzone._inputs.pairing import paired
from grayzone._settings import get_num_threads
from grayzone.files._batch import EXACT_INTEGERS, TEXT, Batch, Column, Request
from grayzone.files._parts import Format, Part

_ROWS_IN_A_BATCH = 2**20
_ROWS_IN_A_PIECE = 2**24
_TEXTS_BETWEEN_SIGNALS = 2**18
_OBJECTS_SEARCHED = 10_000
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def read_parquet(part: Part, request: Request) -> Iterator[Batch]:
    with pq.ParquetFile(part.path, pre_buffer=False, page_checksum_verification=True) as file:
        schema, groups = file.schema_arrow, part.row_groups or range(file.num_row_groups)
        own = {name: schema.names[k] for name, k in request.positions(part, schema.names).items()}
        start = 1 + sum(file.metadata.row_group(k).num_rows for k in range(groups.start))
        if not (groups and file.metadata.num_rows):
            empty = {k: Column.of_arrow(pa.nulls(0, schema.field(n).type)) for k, n in own.items()}
            yield Batch(part.name, schema.names, empty, range(0))
            return
        wanted = list(dict.fromkeys(own.values()))
        threads = get_num_threads() > 1
        for batch in file.iter_batches(_ROWS_IN_A_BATCH, groups, wanted, use_threads=threads):
            columns = {name: Column.of_arrow(batch[each]) for name, each in own.items()}
            yield Batch(part.name, schema.names, columns, range(start, start + len(batch)))
            start += len(batch)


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


def read_json_lines(part: Part, request: Request) -> Iterator[Batch]:
    """The wanted keys are parameters, so no text from a file or a user enters a query."""
    import duckdb

    objects = "read_json_objects($1, compression = $2, hive_partitioning = false)"
    file = [glob.escape(str(part.path)), "gzip" if part.is_gzipped else "uncompressed"]
    with duckdb.connect(config=_OFFLINE) as database:
        database.execute("SET enable_progress_bar = false")
        query = f"SELECT json_keys(json) FROM {objects} LIMIT {_OBJECTS_SEARCHED}"
        keys = database.execute(query, file).fetchall()
        names = list(dict.fromkeys(name for (of_row,) in keys for name in of_row or ()))
        positions = request.positions(part, names)
        pointers = [
            "/" + names[k].replace("~", "~0").replace("/", "~1") for k in positions.values()
        ]
        cells = ", ".join(_number_and_text(f"cell[{k + 1}]") for k in range(len(pointers)))
        query = f"SELECT {cells} FROM (SELECT json_extract(json, $3) AS cell FROM {objects})"
        start = 1
        batches: Any = database.sql(query, params=[*file, pointers]).to_arrow_reader(100_000)
        for batch in batches:
            columns = {
                name: Column(batch.column(2 * k), batch.column(2 * k + 1).cast(TEXT))
                for k, name in enumerate(positions)
            }
            yield Batch(part.name, [], columns, range(start, start + len(batch)))
            start += len(batch)


def _number_and_text(cell: str) -> str:
    """SQL for the two arrays of a `Column`."""
    number = f"TRY_CAST({cell} AS DOUBLE)"
    is_whole = f"json_type({cell}) IN ('BIGINT', 'UBIGINT') AND abs({number}) < {EXACT_INTEGERS}"
    is_number = f"(json_type({cell}) = 'DOUBLE' OR {is_whole})"
    return f"if({is_number}, {number}, NULL), if({is_number}, NULL, {cell} ->> '$')"


def read_spss_or_stata(part: Part, request: Request) -> Iterator[Batch]:
    import pyreadstat

    read: Any = pyreadstat.read_sav if part.format is Format.SPSS else pyreadstat.read_dta
    options: dict[str, Any] = {"encoding": request.encoding, "output_format": "dict"}
    options |= {"user_missing": True} if part.format is Format.SPSS else {}
    names = read(str(part.path), metadataonly=True, **options)[1].column_names
    own = {name: names[k] for name, k in request.positions(part, names).items()}
    cells, about = read(str(part.path), usecols=list(set(own.values())), **options)

    def column(name: str) -> Column:
        labels, missing = (
            about.variable_value_labels.get(name, {}),
            about.missing_ranges.get(name, ()),
        )

        def cell(value: Any) -> Any:
            """A missing code can mean "below the limit", so one with a label reads as that."""
            if value is None or not any(each["lo"] <= value <= each["hi"] for each in missing):
                return value
            return None if "missing" in labels.get(value, "missing").lower() else labels[value]

        found = Column.of_cells(list(map(cell, cells[name])))
        codes = Column.of_cells(list(labels)).spelled().to_pylist()
        if about.readstat_variable_types[name] == "float":  # Stata's default has 32 bits
            found = Column(found.typed.cast(pa.float32()))
        return replace(found, value_labels=dict(zip(codes, labels.values(), strict=True)))

    columns, rows = {name: column(each) for name, each in own.items()}, len(cells[min(cells)])
    yield Batch(part.name, names, columns, range(1, 1 + rows))


def read_frame(part: Part, request: Request) -> Iterator[Batch]:
    """Of pandas, polars or Arrow, or a dict of columns. Rows are counted from 0, as in Python."""
    frame = part.frame
    keys = list(getattr(frame, "column_names", getattr(frame, "columns", frame)))
    names = list(map(str, keys))

    def column(values: Any) -> Column:
        if isinstance(values, np.ndarray) and values.dtype.kind == "U" and values.ndim == 1:
            pieces = np.array_split(values, 1 + len(values) // _TEXTS_BETWEEN_SIGNALS)
            return Column.of_arrow(pa.chunked_array([pa.array(each).cast(TEXT) for each in pieces]))
        try:
            array = pa.array(values, from_pandas=True)
            kind = getattr(array.type, "value_type", array.type)
            if isinstance(kind, pa.ExtensionType):  # a period or an interval, which Arrow numbers
                cells = zip(values, array.is_valid().to_pylist(), strict=True)
                return Column.of_cells(
                    [str(cell) if is_valid else None for cell, is_valid in cells]
                )
            return Column.of_arrow(array)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # numbers and text together
            plain = (each.item() if hasattr(each, "item") else each for each in values)
            return Column.of_cells(list(plain))

    own = paired({name: frame[keys[k]] for name, k in request.positions(part, names).items()})
    if len(lengths := set(map(len, own.values()))) > 1:
        raise ValueError(
            f"{part.name} has columns of {sorted(lengths)} rows; make them equally long"
        )
    yield Batch(part.name, names, {k: column(v) for k, v in own.items()}, range(lengths.pop()))

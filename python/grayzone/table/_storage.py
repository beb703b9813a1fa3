"""The named arrays of a table's file and pickle, which docs/reference/formats.md lists."""

import io
import math
import os
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from grayzone._inputs.arrays import contiguous, fits_float64
from grayzone._inputs.binary import as_weights
from grayzone._inputs.scalars import as_count
from grayzone._types import Array, Floats
from grayzone._writing import FileType, Output, write_whole
from grayzone.table._contents import Contents, Tallies, no_rows
from grayzone.table._grid import MOST_BITS, Grid

_FORMAT = "grayzone.table"
_VERSION = 1
_TABLE_FILE = FileType("a table file", rb"(?s)\APK.{28}format\.npy")
_SCORE_TYPES = "float16", "float32", "float64"
_TINY = 1e-200
"""A square below this may have lost its digits."""


def to_arrays(contents: Contents) -> dict[str, Array]:
    record: dict[str, Any] = {
        "format": _FORMAT,
        "version": _VERSION,
        "scores": contents.scores,
        "score_type": contents.score_type.name,
        "unit": contents.unit,
        "has_soft_labels": contents.has_soft_labels,
        **(contents.weighted._asdict() if contents.weighted else {"rows": contents.weights}),
        **(vars(contents.grid) if contents.grid else {}),
    }
    return {name: np.asarray(value) for name, value in record.items()}


def from_arrays(record: Mapping[str, Array]) -> Contents:
    if str(record.get("format")) != _FORMAT:
        raise ValueError(f'its format is not "{_FORMAT}"; write it with ScoreTable.save')
    if (version := _field(record, "version", "iu", 0).item()) != _VERSION:
        raise ValueError(
            f"its version is {version!r} and this grayzone reads {_VERSION}; upgrade grayzone"
        )
    scores, unit = _floats(record, "scores", 1), _floats(record, "unit", 0).item()
    _require(np.isfinite(scores).all() and np.all(scores[1:] > scores[:-1]), "scores")
    _require(str(record["score_type"]) in _SCORE_TYPES, "score_type")
    _require(0 < unit < np.inf, "unit")
    kind = replace(
        no_rows(np.dtype(str(record["score_type"]))),
        unit=unit,
        grid=_grid(record),
        has_soft_labels=_field(record, "has_soft_labels", "b", 0).item(),
    )
    with np.errstate(over="ignore"):
        entries = _entries(record, len(scores), kind)
        _require_scores_of(kind, scores)
    return kind.with_entries(scores, entries)


def _require_scores_of(kind: Contents, scores: Floats) -> None:
    """Thresholds are put between values of the table's type, or on its grid."""
    _require(kind.score_type == np.float64 or kind.grid is None, "score_type")
    _require(np.array_equal(scores.astype(kind.score_type, copy=False), scores), "score_type")
    if kind.grid:
        others = scores[replace(kind.grid, kept=()).floor(scores) != scores]
        _require(np.isin(others, kind.grid.kept).all(), "scores")


def _entries(record: Mapping[str, Array], size: int, kind: Contents) -> Tallies | Floats:
    rows = as_weights("rows", _floats(record, "rows", 2))
    _require(rows.shape == (size, 2) and np.array_equal(rows, np.rint(rows)), "rows")
    _require(rows.sum() < 2**53 and np.all(rows.any(axis=1)), "rows")
    is_plain = kind.unit == 1 and not kind.has_soft_labels
    if is_plain and record.keys().isdisjoint(["weights", "squares", "largest"]):
        return rows
    weights, largest = (as_weights(k, _floats(record, k, 2)) for k in ("weights", "largest"))
    squares = _floats(record, "squares", 2)  # those of extreme weights can be infinite
    _require(np.array_equal(weights > 0, rows > 0), "weights")
    _require(np.array_equal(largest > 0, rows > 0), "largest")
    _require(squares.shape == rows.shape and np.all(squares >= 0), "squares")
    # Each bound has a factor of 2 to spare, for rounding.
    _require(weights.sum() * max(kind.unit, 1) < 2e307, "weights")
    _require(np.all((largest <= 2 * weights) & (weights <= 2 * rows * largest)), "largest")
    least, most = (largest / 2) ** 2 - _TINY, 2 * weights * largest + _TINY
    _require(np.all((least <= squares) & (squares <= most) | (largest > 1e100)), "squares")
    return Tallies(weights, rows, squares, largest)


def _grid(record: Mapping[str, Array]) -> Grid | None:
    if record.keys().isdisjoint(["bits", "is_fine_near_one", "kept"]):
        return None
    bits = as_count("bits", _field(record, "bits", "iu", 0).item(), 1, MOST_BITS)
    _require(np.isfinite(kept := _floats(record, "kept", 1)).all(), "kept")
    is_fine_near_one = _field(record, "is_fine_near_one", "b", 0).item()
    return Grid(bits, is_fine_near_one, tuple(np.unique(kept).tolist()))


def _field(record: Mapping[str, Array], name: str, kinds: str, ndim: int) -> Array:
    """NumPy would convert text, dates and complex numbers, and take any of them for true."""
    _require(record[name].dtype.kind in kinds and record[name].ndim == ndim, name)
    return record[name]


def _floats(record: Mapping[str, Array], name: str, ndim: int) -> Floats:
    _require(fits_float64(array := _field(record, name, "iuf", ndim)), name)
    return contiguous(array)


def _require(is_sound: Any, name: str) -> None:
    if not is_sound:
        raise ValueError(f'its "{name}" is damaged; save the table again')


def write_table(contents: Contents, path: str | os.PathLike[str]) -> None:
    archive = io.BytesIO()
    arrays: dict[str, Any] = to_arrays(contents)
    np.savez(archive, **arrays)
    write_whole({Path(path): Output(archive.getvalue(), _TABLE_FILE)})


def read_table(path: str | os.PathLike[str]) -> Contents:
    with open(path, "rb") as file:
        try:
            return from_arrays(_arrays_in(file))
        except KeyError as error:
            reason = f"it lacks {error}; save the table again"
        except ValueError as error:
            reason = str(error)
    raise ValueError(f"{os.fspath(path)} is not a usable table file: {reason}")


def _arrays_in(file: BinaryIO) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(file) as archive:
            members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
            if sum(each.compress_size for each in members.values()) > file.seek(0, os.SEEK_END):
                raise ValueError("it is shorter than its arrays")
            return {name: _array_in(archive, each) for name, each in members.items()}
    except MemoryError:
        raise
    except Exception as error:  # damage can make the parsers of zip and NumPy raise anything
        raise ValueError(f"{str(error)[:200]}; write it with ScoreTable.save") from None


def _array_in(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    """`np.load` allocates whatever a header asks for, and can stop short of the checksum."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is not packed as NumPy does")  # the others can expand without bound
    stream = io.BytesIO(content := archive.read(member))
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if not dtype.hasobject and math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise ValueError(f"{member.filename} does not have the size that it states")
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)

"""A table as named arrays, which its file and its pickle both hold. docs/tables.md lists them."""

import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from grayzone._inputs.arrays import contiguous
from grayzone._inputs.binary import as_weights
from grayzone._inputs.scalars import as_count, as_number
from grayzone._types import Array, Floats
from grayzone._writing import write_whole
from grayzone.table._contents import Contents, Tallies, no_rows
from grayzone.table._grid import MOST_BITS, Grid

_FORMAT = "grayzone.table"
_VERSION = 1
_SCORE_TYPES = "float16", "float32", "float64"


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
    if (version := record["version"].tolist()) != _VERSION:
        raise ValueError(
            f"its version is {version!r} and this grayzone reads {_VERSION}; upgrade grayzone"
        )
    scores, unit = contiguous(record["scores"]), as_number("unit", record["unit"])
    _require(scores.ndim == 1 and np.isfinite(scores).all(), "scores")
    _require(np.all(scores[1:] > scores[:-1]), "scores")
    _require(str(record["score_type"]) in _SCORE_TYPES, "score_type")
    _require(0 < unit < np.inf, "unit")
    kind = replace(
        no_rows(np.dtype(str(record["score_type"]))),
        unit=unit,
        grid=_grid(record),
        has_soft_labels=bool(record["has_soft_labels"]),
    )
    return kind.with_entries(scores, _entries(record, len(scores)))


def _entries(record: Mapping[str, Array], size: int) -> Tallies | Floats:
    rows = as_weights("rows", record["rows"])
    _require(rows.shape == (size, 2) and np.array_equal(rows, np.rint(rows)), "rows")
    _require(rows.sum() < 2**53 and np.all(rows.any(axis=1)), "rows")
    if "weights" not in record:
        return rows
    weights, largest = (as_weights(name, record[name]) for name in ("weights", "largest"))
    squares = contiguous(record["squares"])  # those of extreme weights can be infinite
    _require(np.array_equal(weights > 0, rows > 0), "weights")
    _require(np.array_equal(largest > 0, rows > 0), "largest")
    _require(squares.shape == rows.shape and np.all(squares >= 0), "squares")
    return Tallies(weights, rows, squares, largest)


def _grid(record: Mapping[str, Array]) -> Grid | None:
    if "bits" not in record:
        return None
    bits, kept = as_count("bits", record["bits"], 1, MOST_BITS), contiguous(record["kept"])
    return Grid(bits, bool(record["is_fine_near_one"]), tuple(np.unique(kept).tolist()))


def _require(is_sound: Any, name: str) -> None:
    if not is_sound:
        raise ValueError(f'its "{name}" is damaged; save the table again')


def write_table(contents: Contents, path: str | os.PathLike[str]) -> None:
    archive = io.BytesIO()
    arrays: dict[str, Any] = to_arrays(contents)
    np.savez(archive, **arrays)
    write_whole({Path(path): archive.getvalue()})


def read_table(path: str | os.PathLike[str]) -> Contents:
    with open(path, "rb") as file:
        try:
            return from_arrays(dict(np.lib.npyio.NpzFile(file, allow_pickle=False)))
        except KeyError as error:
            reason = f"it lacks {error}; save the table again"
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            reason = f"{error}; write it with ScoreTable.save"
        except (ValueError, TypeError) as error:
            reason = str(error)
    raise ValueError(f"{os.fspath(path)} is not a usable table file: {reason}")

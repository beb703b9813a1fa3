"""From what was typed (files, folders, patterns, or - for standard input) to the files to read."""

import glob
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from urllib.parse import unquote

from grayzone.files._remarks import Remark, Remarks

STANDARD_INPUT = "-"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Format(Enum):
    """Each has the endings of its files' names."""

    TEXT = ".csv", ".tsv", ".txt", ".tab", ".dat"
    PARQUET = ".parquet", ".pq"
    JSON_LINES = ".jsonl", ".ndjson", ".json"
    XLSX = ".xlsx", ".xlsm"
    OTHER_WORKBOOK = ".xls", ".ods"
    SPSS = ".sav", ".zsav"
    STATA = (".dta",)


_BY_ENDING = {ending: each for each in Format for ending in each.value}
_BY_FIRST_BYTES = {b"PAR1": Format.PARQUET, b'{"': Format.JSON_LINES, b"PK\x03\x04": Format.XLSX}


@dataclass(frozen=True)
class Part:
    name: str
    """What messages call it."""
    path: Path
    """Absolute, as a worker may have another working folder."""
    row_groups: range | None = None
    """Of a large Parquet file that is read in pieces."""

    @property
    def format(self) -> Format:
        if known := _BY_ENDING.get(_ending(self.name)):
            return known
        return next((f for start, f in _BY_FIRST_BYTES.items() if self._has(start)), Format.TEXT)

    @property
    def is_gzipped(self) -> bool:
        return self._has(b"\x1f\x8b")

    @property
    def partition(self) -> dict[str, str]:
        """The columns that Hive's folder names give, as in site=north/part-0.parquet."""
        pairs = (map(unquote, f.split("=", 1)) for f in Path(self.name).parent.parts if "=" in f)
        return {name: "" if value == _HIVE_NULL else value for name, value in pairs}

    def _has(self, start: bytes) -> bool:
        with self.path.open("rb") as file:
            return file.read(len(start)) == start


@dataclass(frozen=True)
class Source:
    name: str
    parts: list[Part]
    is_one_file: bool
    """Whether one file was named. A folder or a pattern is not that, even while it holds one."""
    remarks: Remarks


def exists(typed: str) -> bool:
    return typed == STANDARD_INPUT or bool(_matches(typed))


def find_source(typed: Sequence[str], scratch: Path) -> Source:
    """A stream is copied into `scratch`, as the header is searched for before the rows are read."""
    remarks, first = Remarks(), typed[0]
    if len(typed) == 1 and (first == STANDARD_INPUT or Path(first).is_fifo()):
        copy, is_standard = scratch / os.urandom(8).hex(), first == STANDARD_INPUT
        with (
            nullcontext(sys.stdin.buffer) if is_standard else open(first, "rb") as stream,
            copy.open("wb") as file,
        ):
            shutil.copyfileobj(stream, file)
        name = "standard input" if is_standard else first
        return Source(name, [Part(name, copy)], True, remarks)
    if STANDARD_INPUT in typed:
        raise ValueError("- (standard input) cannot go with other files; give it alone")
    parts: dict[Path, Part] = {}
    for name in (file for each in typed for file in _files(each, remarks)):
        if (path := Path(name).resolve()) in parts:
            raise ValueError(f"{name} is given twice, so its rows would count twice; give it once")
        parts[path] = Part(name, path)
    name = first if len(typed) == 1 else f"{first} and {len(typed) - 1:,} more"
    if not parts:
        raise ValueError(f"{name} holds no data file; their names end in {', '.join(_BY_ENDING)}")
    is_one_file = len(typed) == 1 and Path(first).is_file()
    return Source(name, [parts[path] for path in sorted(parts)], is_one_file, remarks)


def _matches(typed: str) -> list[str]:
    if os.path.exists(typed):
        return [typed]
    matches = sorted(glob.glob(typed, recursive=True))
    # With **, a folder's files are among the matches already.
    return [each for each in matches if "**" not in typed or not os.path.isdir(each)]


def _files(typed: str, remarks: Remarks) -> Iterator[str]:
    for match in _matches(typed):
        if os.path.isdir(match):
            yield from _files_under(match, remarks)
        elif not _is_marker(match):
            yield match


def _is_marker(name: str) -> bool:
    """Spark leaves an empty _SUCCESS among its parts, which a shell's * takes too."""
    return Path(name).name in ("_SUCCESS", "_metadata", "_common_metadata")


def _files_under(folder: str, remarks: Remarks) -> Iterator[str]:
    if Path(folder, "_delta_log").exists() or any(Path(folder).glob("metadata/*.metadata.json")):
        raise ValueError(
            f"{folder} is a Delta or Iceberg table, whose files include deleted rows; "
            "export it as Parquet"
        )
    for entry in sorted(Path(folder).iterdir()):
        if entry.name.startswith((".", "_", "~$")) and "=" not in entry.name:
            continue  # the bookkeeping of writers and of Excel
        if entry.is_dir():
            yield from _files_under(str(entry), remarks)
        elif _ending(entry.name) in ("", *_BY_ENDING):
            yield str(entry)
        else:
            remarks.add(Remark("Passed over, as not named like data"), str(entry))


def _ending(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix

"""From what was typed (files, folders, patterns, or - for standard input) to the files to read."""

import filecmp
import glob
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from grayzone._writing import NO_INPUTS, Inputs, naming
from grayzone.files._remarks import Remark, Remarks

STANDARD_INPUT = "-"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Format(Enum):
    """Each has the endings of its files' names."""

    TEXT = ".csv", ".tsv", ".txt", ".tab", ".dat"
    PARQUET = ".parquet", ".pq"
    JSON = ".jsonl", ".ndjson", ".json"
    WORKBOOK = ".xlsx", ".xlsm", ".xls", ".ods"
    SPSS = ".sav", ".zsav"
    STATA = (".dta",)
    FRAME = ()


_BY_ENDING = {ending: each for each in Format for ending in each.value}
_BY_FIRST_BYTES = {
    b"PAR1": Format.PARQUET,
    b'{"': Format.JSON,
    b'[{"': Format.JSON,
    b"PK\x03\x04": Format.WORKBOOK,
    b"\xd0\xcf\x11\xe0": Format.WORKBOOK,
    b"$FL": Format.SPSS,
    b"<stata_dta>": Format.STATA,
}
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
_COMPRESSED_ENDING = re.compile(r"\.(gz|bz2|zst|zstd)$")
_OUR_OWN = b'{\n  "command": ', b'{\n  "format": "grayzone'
"""How a report's JSON and a band file start, which are never data."""


@dataclass(frozen=True)
class Part:
    name: str
    """What messages call it."""
    path: Path
    """Absolute, as a worker may have another working folder."""
    row_groups: range | None = None
    """Of a large Parquet file that is read in pieces."""
    frame: Any = None
    """A DataFrame that stands in for a file."""

    @property
    def format(self) -> Format:
        if self.frame is not None:
            return Format.FRAME
        known = _BY_ENDING.get(_ending(self.name))
        if known and known is not Format.WORKBOOK:  # instruments often save text as .xls
            return known
        with self.opened() as stream:
            start = stream.read(16)
        return next(
            (f for mark, f in _BY_FIRST_BYTES.items() if start.startswith(mark)), Format.TEXT
        )

    @property
    def identity(self) -> object:
        """What two names of one file share. Some network drives give every file the inode 0."""
        if self.frame is not None:
            return id(self.frame)
        status = self.path.stat()
        return (status.st_dev, status.st_ino) if status.st_ino else self.path.resolve()

    @property
    def compression(self) -> str | None:
        return next(
            (name for mark, name in _COMPRESSIONS.items() if _starts(self.path, mark)), None
        )

    def opened(self) -> Any:
        """Its bytes, decompressed."""
        import pyarrow

        return pyarrow.input_stream(self.path, self.compression)

    @property
    def partition(self) -> dict[str, str]:
        """The columns that Hive's folder names give, as in site=north/part-0.parquet."""
        pairs = (map(unquote, f.split("=", 1)) for f in Path(self.name).parent.parts if "=" in f)
        return {name: "" if value == _HIVE_NULL else value for name, value in pairs}


@dataclass(frozen=True)
class Source:
    name: str
    parts: list[Part]
    remarks: Remarks
    inputs: Inputs = NO_INPUTS
    """What no output may replace, or lie among."""


def exists(typed: str) -> bool:
    return typed == STANDARD_INPUT or bool(_matches(typed))


def find_source(typed: Sequence[str], scratch: Path) -> Source:
    """A stream is copied into `scratch`, as the header is searched for before the rows are read."""
    remarks, first = Remarks(), typed[0]
    if len(typed) == 1 and (first == STANDARD_INPUT or Path(first).is_fifo()):
        copy, is_standard = scratch / os.urandom(8).hex(), first == STANDARD_INPUT
        with (
            naming(copy),
            nullcontext(sys.stdin.buffer) if is_standard else open(first, "rb") as stream,
            copy.open("wb") as file,
        ):
            shutil.copyfileobj(stream, file)
        name = "standard input" if is_standard else first
        return Source(name, [Part(name, copy)], remarks)
    if STANDARD_INPUT in typed:
        raise ValueError("- (standard input) cannot go with other files; give it alone")
    parts: dict[Path, Part] = {}
    for name in (file for each in typed for file in _files(each, remarks, is_alone=not typed[1:])):
        if (path := Path(name).resolve()) in parts:
            raise ValueError(f"{name} is given twice, so its rows would count twice; give it once")
        parts[path] = Part(name, path)
    name = first if len(typed) == 1 else f"{first} and {len(typed) - 1:,} more"
    if not parts:
        raise ValueError(
            f"{name} holds no data file; a data file's name ends in {', '.join(_BY_ENDING)}"
        )
    _refuse_copies(list(parts.values()))
    _refuse_unfinished(list(parts.values()))
    inputs = Inputs(
        files=tuple(parts),
        folders=tuple(Path(each).resolve() for each in typed if os.path.isdir(each)),
        patterns=tuple(Path(each).resolve() for each in typed if not os.path.exists(each)),
    )
    return Source(name, [parts[path] for path in sorted(parts)], remarks, inputs)


def _matches(typed: str) -> list[str]:
    if os.path.exists(typed):
        return [typed]
    matches = sorted(glob.glob(typed, recursive=True))
    # With **, a folder's files are among the matches already.
    return [each for each in matches if "**" not in typed or not os.path.isdir(each)]


def _files(typed: str, remarks: Remarks, *, is_alone: bool) -> Iterator[str]:
    """A pattern, whether the shell expanded it or not, leaves out what a folder would."""
    if is_alone and os.path.isfile(typed):
        yield typed
        return
    for match in map(Path, _matches(typed)):
        wild = set(match.parts) - set(Path(typed).parts)
        if not is_alone and (match.is_dir() or not _ending(match.name)):
            wild.add(match.name)
        if any(map(_is_bookkeeping, wild)):
            _note_hidden(match, remarks)
            continue
        for folder in match.parents:
            _refuse_versioned(folder)
        yield from _files_under(match, remarks) if match.is_dir() else [str(match)]


def _is_bookkeeping(name: str) -> bool:
    """Such as Spark's _SUCCESS and _temporary, and Excel's lock files."""
    return name.startswith((".", "_", "~$")) and "=" not in name and name != ".."


def _note_hidden(path: Path, remarks: Remarks) -> None:
    if _ending(path.name) in _BY_ENDING and not path.name.startswith(("~$", "._")):
        remarks.add(Remark("Passed over, as its name starts with _ or a dot"), str(path))


def _refuse_versioned(folder: Path) -> None:
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise ValueError(
            f"{folder} is a Delta or Iceberg table, whose files include deleted rows; export it as "
            "Parquet"
        )


def _files_under(folder: Path, remarks: Remarks) -> Iterator[str]:
    _refuse_versioned(folder)
    for entry in sorted(folder.iterdir()):
        ending = _ending(entry.name)
        is_numbered = not ending and any(map(str.isdigit, entry.name))  # as Hive's 000000_0
        if _is_bookkeeping(entry.name):
            _note_hidden(entry, remarks)
        elif entry.is_dir():
            yield from _files_under(entry, remarks)
        elif (ending in _BY_ENDING and not _starts(entry, _OUR_OWN)) or is_numbered:
            yield str(entry)
        elif ending not in _BY_ENDING and _BY_ENDING.keys() & map(str.lower, entry.suffixes):
            raise ValueError(
                f"{entry} looks like a part, but one that is unfinished or cannot be read; rename "
                "or unpack it, or move it away"
            )
        else:
            remarks.add(Remark("Passed over, as not data"), str(entry))


def _refuse_copies(parts: Sequence[Part]) -> None:
    """Such as a.csv beside a.csv.gz or a.parquet, or beside an equal "a - Copy.csv"."""
    stems = sorted(
        (str(Path(_COMPRESSED_ENDING.sub("", part.name)).with_suffix("")), part.name)
        for part in parts
        if _ending(part.name) in _BY_ENDING
    )
    for (stem, name), (next_stem, other) in pairwise(stems):
        is_named_after = next_stem.startswith((f"{stem} ", f"{stem}(", f"{stem}_", f"{stem}-"))
        if stem == next_stem or (is_named_after and filecmp.cmp(name, other, shallow=False)):
            raise ValueError(
                f"{name} and {other} look like the same rows, which would count twice; move one "
                "away, or if they are not, rename it"
            )


def _refuse_unfinished(parts: Sequence[Part]) -> None:
    """Text has no other sign that it was cut short."""

    def ends_its_line(part: Part) -> bool:
        with part.path.open("rb") as file:
            file.seek(max(part.path.stat().st_size - 2, 0))
            return file.read().rstrip(b"\0")[-1:] in b"\r\n"

    texts = [each for each in parts if each.format is Format.TEXT and not each.compression]
    if 0 < len(cut := [each.name for each in texts if not ends_its_line(each)]) < len(texts):
        raise ValueError(
            f"{cut[0]} stops in the middle of a line, unlike the other parts, so it may have been "
            "cut short; copy it again, or if it is whole, end its last line"
        )


def _starts(path: Path, start: bytes | tuple[bytes, ...]) -> bool:
    with path.open("rb") as file:
        return file.read(32).startswith(start)


def _ending(name: str) -> str:
    return Path(_COMPRESSED_ENDING.sub("", name.lower())).suffix

"""The one way that grayzone writes files: whole or not at all, and never over a user's data."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

_BYTES_INSPECTED = 1 << 18


@dataclass(frozen=True)
class FileType:
    """What a writer writes, and so what it may replace."""

    name: str
    mark: bytes | None = None
    """A pattern that is found near either end of such a file."""
    endings: tuple[str, ...] = ()
    """A file with one of these is of the type too, unless it has the `mark_of_data`."""
    mark_of_data: bytes | None = None

    def fits(self, path: Path) -> bool:
        with path.open("rb") as file:
            ends = file.read(_BYTES_INSPECTED)
            file.seek(max(len(ends), path.stat().st_size - _BYTES_INSPECTED))
            ends += file.read()

        def has(mark: bytes | None) -> bool:
            return mark is not None and re.search(mark, ends) is not None

        is_named_so = path.suffix.lower() in self.endings and not has(self.mark_of_data)
        return not ends or has(self.mark) or is_named_so


def json_type(name: str, format_name: str) -> FileType:
    """Any other JSON object or array may be a user's rows."""
    mark = rb'"format"\s*:\s*"%b"' % re.escape(format_name).encode()
    return FileType(name, mark, (".json",), mark_of_data=rb"[{\[]")


class Output(NamedTuple):
    content: str | bytes
    file_type: FileType


@dataclass(frozen=True)
class Inputs:
    """What was read. All the paths are absolute."""

    files: tuple[Path, ...] = ()
    folders: tuple[Path, ...] = ()
    patterns: tuple[Path, ...] = ()

    def __add__(self, other: "Inputs") -> "Inputs":
        return Inputs(
            self.files + other.files, self.folders + other.folders, self.patterns + other.patterns
        )

    def has_file(self, target: Path) -> bool:
        return target.exists() and any(f.exists() and target.samefile(f) for f in self.files)

    def surround(self, target: Path) -> bool:
        """Whether reading the same folders and patterns again would come upon this path."""
        return any(
            place in self.folders or any(_matches(place, each) for each in self.patterns)
            for place in (target, *target.parents)
        )


NO_INPUTS = Inputs()


def _matches(path: Path, pattern: Path) -> bool:
    if "**" not in pattern.parts:
        return path.match(str(pattern))
    # fnmatch's * crosses folders, as ** does.
    return fnmatch(str(path), str(pattern).replace(f"**{os.sep}", "*"))


def require_writable(path: Path, file_type: FileType, inputs: Inputs = NO_INPUTS) -> Path:
    """Return the file that `path` leads to, if writing it would lose nothing."""
    target = path.resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file")
    if target.exists() and not target.is_file():  # a rename would replace the device
        raise OSError(f"{path} is not a regular file; give the name of one")
    if inputs.has_file(target):
        raise FileExistsError(f"{path} is an input; choose another name for the output")
    if inputs.surround(target):
        raise OSError(f"{path} would lie among the input files; write it to another folder")
    if target.exists() and not file_type.fits(target):
        raise FileExistsError(
            f"{path} exists and is not {file_type.name}, so it is not replaced; choose another "
            "name, or remove that file"
        )
    return target


def require_folder_of(path: Path) -> None:
    if not path.resolve().parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}; create its folder first")


def write_whole(
    outputs: Mapping[Path, Output], inputs: Inputs = NO_INPUTS, outdated: Iterable[Path] = ()
) -> None:
    """Write all the contents beside their files. Only then move them, and remove `outdated`."""
    drafts: dict[Path, Path] = {}
    try:
        for path, (content, file_type) in outputs.items():
            require_folder_of(path)
            target = require_writable(path, file_type, inputs)
            draft = drafts[target] = _beside(target)
            with naming(path):
                if isinstance(content, bytes):
                    draft.write_bytes(content)
                else:
                    draft.write_text(content, encoding="utf-8", errors="backslashreplace")
            if target.exists():
                shutil.copymode(target, draft)
        _move_all(drafts, outdated)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


@contextmanager
def drafted(path: Path, file_type: FileType, inputs: Inputs) -> Iterator[Path]:
    """For content that is too large to hold: a file to write, which replaces `path` at the end."""
    require_folder_of(path)
    draft = _beside(require_writable(path, file_type, inputs))
    try:
        yield draft
        target = require_writable(path, file_type, inputs)
        if target.exists():
            shutil.copymode(target, draft)
        _move_all({target: draft}, ())
    finally:
        draft.unlink(missing_ok=True)


def _beside(path: Path) -> Path:
    return path.with_name(f".grayzone-{os.urandom(8).hex()}.tmp")


def _move_all(drafts: Mapping[Path, Path], outdated: Iterable[Path]) -> None:
    """Windows refuses to move a file that is open, as in Word. Then every earlier move is undone.

    The last file needs no way back, so a lone one is replaced in a single step.
    """
    moves: list[tuple[Path, Path]] = []

    def move(source: Path, target: Path, shown: Path) -> None:
        with naming(shown):
            source.replace(target)
        moves.append((source, target))

    old = {path: _beside(path) for path in [*outdated, *list(drafts)[:-1]] if path.exists()}
    try:
        for path, aside in old.items():
            move(path, aside, path)
        for target, draft in drafts.items():
            move(draft, target, target)
    except BaseException:
        for source, target in reversed(moves):
            target.replace(source)
        raise
    for aside in old.values():
        aside.unlink()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The error of a full disk names no file, and that of a draft one that the user never gave."""
    try:
        yield
    except OSError as error:
        raise type(error)(error.errno, error.strerror or str(error), os.fspath(path)) from None

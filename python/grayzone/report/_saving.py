"""Where a report's files go. They are checked before the work, and written all or none."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from grayzone._band import BAND_FILE
from grayzone._messages import needs_extra
from grayzone._writing import (
    FileType,
    Inputs,
    Output,
    json_type,
    require_folder_of,
    require_writable,
    write_whole,
)
from grayzone.report._outputs import FinishedOutputs, Outputs

WORD_COMMENT = b"Written by grayzone"
"""It ends the zip archive. Word drops it on saving, so an edited paper is never replaced."""
FILE_TYPES = {
    "html": FileType("a page of grayzone's", rb'<meta name="generator" content="grayzone">'),
    "docx": FileType("an unedited Word file of grayzone's", rb"(?s)\APK.*%b\Z" % WORD_COMMENT),
    "json": json_type("a report's JSON", "grayzone.report"),
    "band": BAND_FILE,
}
_CAPTIONS = "captions.txt"
"""It names each table and figure of an export, and so tells the next one what to replace."""
_CAPTION_START = r"(table|figure)-[a-z0-9-]+(?=: (?:Table|Figure) \d)"
_CAPTIONS_FILE = FileType("an export's list of captions", rb"\A" + _CAPTION_START.encode())
_ENDINGS = {"table": (".csv", ".tex"), "figure": (".pdf", ".png")}
_NEW_IN_EXPORT = FileType("a file of an earlier export")
"""No existing file is of this type, as only the captions can show that an export wrote it."""
_LISTED_IN_EXPORT = replace(_NEW_IN_EXPORT, endings=(".csv", ".tex", ".pdf", ".png", ".txt"))


def content_of(kind: str, outputs: Outputs | FinishedOutputs) -> str | bytes:
    """`kind` is a key of `FILE_TYPES`."""
    if kind == "json":
        return outputs.json
    if kind == "band":
        if (band := outputs.band) is None:
            raise ValueError("a test's calls have no band to save")
        return band
    with needs_extra("report", f"--{kind}"):
        if kind == "html":
            from grayzone.report._html import page

            return page(outputs.paper)
        from grayzone.report._word import word_file

        return word_file(outputs.paper, WORD_COMMENT)


@dataclass(frozen=True)
class Destinations:
    files: Mapping[str, Path]
    """By the keys of `FILE_TYPES`."""
    export: Path | None

    def check(self, inputs: Inputs) -> None:
        folder = self.export and self.export.resolve()
        targets = [path.resolve() for path in self.files.values()]
        if repeated := [each for each in targets if each == folder or targets.count(each) > 1]:
            raise ValueError(f"two outputs go to {repeated[0].name}; give each its own name")
        for kind, path in self.files.items():
            require_writable(path, FILE_TYPES[kind], inputs)
            if path.resolve().parent != folder:
                require_folder_of(path)
        if self.export is None or folder is None:
            return
        if not (folder.is_dir() if folder.exists() else folder.parent.is_dir()):
            raise OSError(
                f"cannot export to {self.export}; give a folder, or a new one in one that exists"
            )
        if inputs.surround(folder) or any(each.parent == folder for each in inputs.files):
            raise OSError(f"{self.export} holds input data; export to another folder")
        require_writable(self.export / _CAPTIONS, _CAPTIONS_FILE, inputs)

    def write(self, outputs: Outputs | FinishedOutputs, inputs: Inputs) -> None:
        self.check(inputs)
        contents = {
            path: Output(content_of(kind, outputs), FILE_TYPES[kind])
            for kind, path in self.files.items()
        }
        if self.export is None:
            write_whole(contents, inputs)
            return
        with needs_extra("report", "--export"):
            from grayzone.report._export import exported
        earlier = _earlier_export(self.export)
        for name, content in exported(outputs.paper):
            if (path := self.export / name) in contents:
                raise ValueError(f"two outputs go to {name}; give each its own name")
            contents[path] = Output(
                content, _LISTED_IN_EXPORT if path in earlier else _NEW_IN_EXPORT
            )
        is_new = not self.export.exists()
        self.export.mkdir(exist_ok=True)
        try:
            write_whole(contents, inputs, outdated=earlier - contents.keys())
        except BaseException:
            with suppress(OSError):
                if is_new:
                    self.export.rmdir()
            raise


def _earlier_export(folder: Path) -> set[Path]:
    """The files that the last export wrote there. Any others are the user's."""
    if not (captions := folder / _CAPTIONS).exists():
        return set()
    listed = re.finditer(f"(?m)^{_CAPTION_START}", captions.read_text("utf-8", "replace"))
    return {captions, *(folder / (m[0] + ending) for m in listed for ending in _ENDINGS[m[1]])}

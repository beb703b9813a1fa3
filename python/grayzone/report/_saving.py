"""A report's outputs. Their places are checked before the work, and written all or none."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from grayzone._band import BAND_FILE, BandRecord, band_file_text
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
from grayzone.report._results import Results
from grayzone.report.render._terminal import terminal_text
from grayzone.report.study._study import Study
from grayzone.report.write._goals import misses
from grayzone.report.write._json import json_text
from grayzone.report.write._outline import for_paper, for_terminal
from grayzone.report.write._wording import Wording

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
_CAPTION_START = r"(table|figure)-[a-z0-9-]+(?=: (?:Table|Figure) S?\d)"
_CAPTIONS_FILE = FileType("an export's list of captions", rb"\A" + _CAPTION_START.encode())
_ENDINGS = {"table": (".csv", ".tex"), "figure": (".pdf", ".png")}
_NEW_IN_EXPORT = FileType("a file of an earlier export")
"""No existing file is of this type, as only the captions can show that an export wrote it."""
_LISTED_IN_EXPORT = replace(_NEW_IN_EXPORT, endings=(".csv", ".tex", ".pdf", ".png", ".txt"))


def content_of(kind: str, results: Results) -> str | bytes:
    """`kind` is "text", or a key of `FILE_TYPES`."""
    if kind == "text":
        return terminal_text(for_terminal(results))
    if kind == "json":
        return json_text(results)
    if kind == "band":
        return _band_file(results)
    with needs_extra("report", "a page or a Word file"):
        if kind == "html":
            from grayzone.report.render._html import page

            return page(for_paper(results))
        from grayzone.report.render._word import word_file

        return word_file(for_paper(results), WORD_COMMENT)


def missed_goals(results: Results) -> list[str]:
    return list(misses(Wording(results, in_percent=False)))


def require_band_to_save(study: Study) -> None:
    if study.tests[0].source is None or study.tests[0].marker.calls:
        raise ValueError("there is no band to save; give the first score a rule or cut-offs")


def _band_file(results: Results) -> str:
    """That of the first score and rule."""
    require_band_to_save(results.study)
    test, band = results.first.test, results.first.sampled.band
    assert band is not None
    about = BandRecord(test.marker.name, test.rule and test.rule.to_dict())
    return band_file_text(band, results.study.saved_as.get(band, about))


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

    def write(self, results: Results, inputs: Inputs) -> None:
        self.check(inputs)
        contents = {
            path: Output(content_of(kind, results), FILE_TYPES[kind])
            for kind, path in self.files.items()
        }
        if self.export is None:
            write_whole(contents, inputs)
            return
        with needs_extra("report", "an export"):
            from grayzone.report.render._export import exported
        earlier = _earlier_export(self.export)
        for name, content in exported(for_paper(results)):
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

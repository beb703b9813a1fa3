"""Renders an analysis in each form, and writes files all together or not at all."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grayzone._band import BandRecord, band_file_text
from grayzone._messages import needs_extra
from grayzone._writing import require_writable, write_whole
from grayzone.report._analysis import Analysis
from grayzone.report._blocks import Document
from grayzone.report._contrasts import Contrasts
from grayzone.report._document import for_paper, for_terminal
from grayzone.report._json import json_text
from grayzone.report._terminal import terminal_text
from grayzone.report._voice import Voice


@dataclass(frozen=True)
class Outputs:
    analysis: Analysis
    contrasts: Contrasts
    command: str | None = None

    @cached_property
    def voice(self) -> Voice:
        return Voice(self.analysis, in_percent=False)

    @cached_property
    def _paper(self) -> Document:
        with needs_extra("report", "a page, a Word file or an export"):
            return for_paper(self.voice.with_percent(), self.contrasts, self.command)

    def text(self) -> str:
        return terminal_text(for_terminal(self.voice, self.contrasts))

    def json(self) -> str:
        return json_text(self.voice, self.contrasts, self.command)

    def html(self) -> str:
        with needs_extra("report", "--html"):
            from grayzone.report._html import page
        return page(self._paper)

    def docx(self) -> bytes:
        with needs_extra("report", "--docx"):
            from grayzone.report._word import word_file
        return word_file(self._paper)

    def band(self) -> str:
        """That of the first score and rule."""
        first = self.analysis.first
        if first.band is None or self.analysis.study.plan.calls:
            raise ValueError("a test's calls have no band to save")
        marker, rule = first.arm.marker, first.arm.rule
        about = BandRecord(marker.name, rule.to_dict() if rule else None)
        about = self.analysis.study.plan.saved_as.get(first.band, about)
        return band_file_text(first.band, marker.low_is_positive, about)

    def write(self, paths: Mapping[str, Path], export: Path | None) -> None:
        """`paths` is by the name of the method that gives the content."""
        check_outputs(paths, export)
        contents: dict[Path, str | bytes] = {
            path: getattr(self, kind)() for kind, path in paths.items()
        }
        if export is None:
            write_whole(contents)
            return
        with needs_extra("report", "--export"):
            from grayzone.report._export import exported
        contents |= {export / name: content for name, content in exported(self._paper)}
        is_new = not export.exists()
        export.mkdir(exist_ok=True)
        try:
            write_whole(contents)
        except BaseException:
            with suppress(OSError):
                if is_new:
                    export.rmdir()
            raise


def check_outputs(paths: Mapping[str, Path], export: Path | None) -> None:
    targets = [require_writable(path) for path in paths.values() if path.parent != export]
    targets += [
        path.resolve()
        for path in (*paths.values(), export)
        if path and export in (path, path.parent)
    ]
    if repeated := [path for path in targets if targets.count(path) > 1]:
        raise ValueError(f"two outputs go to {repeated[0].name}; give each its own name")
    if export and not (export.is_dir() if export.exists() else export.resolve().parent.is_dir()):
        raise OSError(
            f"cannot export to {export}; give a folder, or a new one inside one that exists"
        )

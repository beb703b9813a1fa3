"""What a report gives its reader: made from the analysis when asked for, or finished beforehand."""

from dataclasses import dataclass
from functools import cached_property

from grayzone._band import BandRecord, band_file_text
from grayzone._messages import needs_extra
from grayzone.inference._results import Evaluation
from grayzone.report._analysis import Analysis
from grayzone.report._blocks import Document
from grayzone.report._contrasts import Contrasts
from grayzone.report._document import for_paper, for_terminal
from grayzone.report._json import json_text
from grayzone.report._remarks import on_misses
from grayzone.report._terminal import terminal_text
from grayzone.report._voice import Voice

Results = dict[tuple[str, int, str], Evaluation]


@dataclass(frozen=True)
class FinishedOutputs:
    """All that `Outputs` gives, with no row or id behind it. A pickled report holds this."""

    results: Results
    missed: list[str]
    text: str
    json: str
    band: str | None
    paper: Document

    def finished(self) -> "FinishedOutputs":
        return self


@dataclass(frozen=True)
class Outputs:
    analysis: Analysis
    contrasts: Contrasts
    command: str | None = None

    @cached_property
    def voice(self) -> Voice:
        return Voice(self.analysis, in_percent=False)

    @property
    def results(self) -> Results:
        number_of = self.analysis.study.plan.number_of
        return {
            (each.arm.marker.name, number_of(each.arm), each.roster.name): each.sampled
            for each in self.analysis.entries
        }

    @property
    def missed(self) -> list[str]:
        return list(on_misses(self.voice))

    @property
    def text(self) -> str:
        return terminal_text(for_terminal(self.voice, self.contrasts))

    @property
    def json(self) -> str:
        return json_text(self.voice, self.contrasts, self.command)

    @property
    def band(self) -> str | None:
        """The band file of the first score and rule. A test's calls have none."""
        first = self.analysis.first
        if (band := first.sampled.band) is None:
            return None
        about = BandRecord(first.arm.marker.name, first.arm.rule and first.arm.rule.to_dict())
        return band_file_text(band, self.analysis.study.plan.saved_as.get(band, about))

    @cached_property
    def paper(self) -> Document:
        with needs_extra("report", "a page, a Word file or an export"):
            return for_paper(self.voice.with_percent(), self.contrasts, self.command)

    def finished(self) -> FinishedOutputs:
        with needs_extra("report", "pickling a report"):
            from grayzone.report._drawing import with_pictures_drawn
        paper = with_pictures_drawn(self.paper)
        return FinishedOutputs(self.results, self.missed, self.text, self.json, self.band, paper)

"""Turns a picture into a file."""

import io
import warnings
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from grayzone.report import _charts as charts
from grayzone.report._document import Picture
from grayzone.report.render._drawing import PAINTERS
from grayzone.report.render._flow import draw_flow
from grayzone.report.render._forest import draw_forest

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "grayzone",
    "pdf.fonttype": 42,  # journals refuse Type 3
    "font.size": 8.5,
    "text.parse_math": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def rendered(picture: Picture, *kinds: str) -> list[bytes]:
    """As each of "svg", "pdf" and "png" that is asked for, in the size for print."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        if kinds == ("svg",):  # the browser sets the text
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")
        figure = drawn(picture)
        # Left to savefig, the layout would cost one more drawing, and that for each kind.
        ConstrainedLayoutEngine().execute(figure)
        files = [io.BytesIO() for _ in kinds]
        for file, kind in zip(files, kinds, strict=True):
            figure.savefig(file, format=kind, dpi=300, metadata=_UNDATED[kind])
    return [file.getvalue() for file in files]


def drawn(picture: Picture) -> Figure:
    chart, figure = picture.chart, Figure()
    painters: dict[type, Any] = {charts.Flow: draw_flow, charts.Forest: draw_forest, **PAINTERS}
    painters[type(chart)](chart, figure)
    return figure

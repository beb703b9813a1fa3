"""The self-contained page."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

import grayzone as gz
from grayzone import plot
from grayzone.report import _prose
from grayzone.report._analysis import Analysis
from grayzone.report._document import HEADLINE, headline, printable, sections

_GRID = 2000
"""Curves use at most this many thresholds. More would not show."""
_STYLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "grayzone", "font.size": 10}


@dataclass(frozen=True)
class Picture:
    section: str
    caption: str
    draw: Callable[..., Any]
    height: float = 3.5

    def data_url(self) -> str:
        svg = io.BytesIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Glyph|Matplotlib currently"
            )  # the browser sets the text
            figure = Figure((4.4, self.height), layout="constrained")
            self.draw(ax=figure.subplots())
            figure.savefig(svg, format="svg", metadata={"Date": None})
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def page(analysis: Analysis, command: str) -> str:
    source = files("grayzone.report").joinpath("page.html.j2").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string(source).render(
        title=analysis.study.title,
        sections=list(sections(analysis)),
        pictures=[*_band_pictures(analysis), *_other_pictures(analysis)],
        methods=" ".join(_prose.methods(analysis)),
        command=command,
    )


def _band_pictures(analysis: Analysis) -> Iterator[Picture]:
    study, marker = analysis.study, analysis.study.marker
    units: dict[str, Any] = {"negated_scores": marker.low_is_positive}
    if study.calls:
        return
    table = study.cases.table(marker)
    draw = partial(plot.distributions, analysis.band, table=table, **units)
    yield Picture("band", f"The distribution of {marker.name} in the evaluated rows.", draw)

    table, which = (study.tuning.table(marker), "tuning") if study.tuning else (table, "evaluated")
    if not (table.negatives.any() and table.positives.any()):
        return
    cuts = table.thresholds
    cuts = cuts[np.linspace(0, len(cuts) - 1, min(len(cuts), _GRID)).round().astype(int)]
    pairs = gz.IndetSnSpArray.build(cuts, table=table)
    own = [study.choice.indet_frac] if isinstance(study.choice, gz.Budget) else []
    curves = {budget: pairs.roc_curve(budget) for budget in sorted({0.0, 0.2, 0.4, *own})}
    curves[0.0] = gz.IndetRocCurve.build(cuts[::-1], table=table)
    caption = (
        f"The best ROC curves within each budget, among determinate cases in the {which} rows."
    )
    yield Picture("band", caption, partial(plot.roc_curves, curves))
    graph = pairs.sn_eq_sp_graph()
    caption = f"What each budget buys in the {which} rows. New rows will do somewhat worse."
    yield Picture("statistics", caption, partial(plot.sn_eq_sp, graph))
    caption = f"The thresholds of {marker.name} that each budget gives."
    yield Picture("statistics", caption, partial(plot.thresholds, graph, **units))


def _other_pictures(analysis: Analysis) -> Iterator[Picture]:
    def forest(section: str, name: str, results: dict[str, gz.Evaluation], by: str) -> Picture:
        estimates = {printable(label): result[name] for label, result in results.items()}
        height = 0.9 + 0.36 * len(estimates)
        return Picture(
            section, f"{HEADLINE[name]} by {by}.", partial(plot.forest, estimates), height
        )

    study = analysis.study
    for name in headline(analysis) if analysis.subgroups else ():
        yield forest("subgroups", name, analysis.subgroups, str(study.by))
    if analysis.comparison and study.other and not study.calls:
        results = {study.marker.name: analysis.result, study.other.name: analysis.comparison.result}
        yield forest("comparison", "auroc", results, "score")
    if analysis.calibration:
        caption = "Observed against predicted. The bins' intervals assume independent rows."
        yield Picture(
            "calibration", caption, partial(plot.reliability_diagram, analysis.calibration[0])
        )

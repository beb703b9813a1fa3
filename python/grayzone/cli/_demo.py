"""`grayzone demo`."""

import shlex
import textwrap
from importlib.resources import files
from pathlib import Path

import click
import numpy as np

import grayzone as gz
from grayzone._messages import needs_extra
from grayzone._text import aligned, percent, with_interval
from grayzone._writing import write_whole
from grayzone.report._analysis import Study, analyse
from grayzone.report._cases import Cases
from grayzone.report._cohort import Marker
from grayzone.report._prose import origin, threshold_texts

_TITLE = "Breast Cancer Wisconsin (Wolberg, Street and Mangasarian; CC BY 4.0)"


@click.command()
@click.option("--html", type=click.Path(path_type=Path), help="Write the full report for 20%.")
def demo(html: Path | None) -> None:
    """Choose bands on half of a real data set, and test them on the other half."""
    lines = files("grayzone.demo").joinpath("breast_cancer.csv").read_text().splitlines()
    rows = np.genfromtxt(lines, delimiter=",", names=True, dtype=None, encoding="utf-8")
    marker = Marker("probability")
    cases = Cases(rows["malignant"], {marker.name: rows[marker.name]})
    halves = cases[rows["half"] == "test"], cases[rows["half"] == "tune"]
    table = [["budget", "lower", "upper", "sensitivity", "specificity", "indeterminate"]]
    for budget in (0.0, 0.2, 0.4):
        study = Study(
            _TITLE, marker, gz.Budget(budget), *halves, probabilities=True, resampling={"rng": 0}
        )
        analysis = analyse(study)
        found = (analysis.result[name] for name in ("sn", "sp", "indet_frac"))
        figures = [with_interval(each.estimate, each.low, each.high) for each in found]
        table.append([percent(budget), *threshold_texts(study, marker, analysis.band), *figures])
        if html and budget == 0.2:
            with needs_extra("report", "--html"):
                from grayzone.report._html import page
            write_whole({html: page(analysis, f"grayzone demo --html {shlex.quote(str(html))}")})
    click.echo(f"{_TITLE}\n{textwrap.fill(next(origin(study)), 90)}\n")
    click.echo(f"{aligned(table)}\n\nIn brackets: 95% confidence intervals.")

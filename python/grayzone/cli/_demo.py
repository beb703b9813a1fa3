"""`grayzone demo`."""

import shlex
import textwrap
from importlib.resources import files
from pathlib import Path

import click
import numpy as np

import grayzone as gz
from grayzone._text import aligned, percent
from grayzone._writing import FileType, Output, write_whole
from grayzone.report._cases import Cases
from grayzone.report._cohort import Marker
from grayzone.report._plan import Names, Plan, arms_of
from grayzone.report._prose import origin
from grayzone.report._running import outputs_of
from grayzone.report._saving import content_of
from grayzone.report._study import Roster, Study

_TITLE = "Breast Cancer Wisconsin (Wolberg, Street and Mangasarian; CC BY 4.0)"
_BUDGETS = 0.0, 0.2, 0.4
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--html", type=_FILE, help="Write the full report for 20%.")
@click.option("--data", type=_FILE, help="Write the data set as CSV, to try grayzone report on.")
def demo(html: Path | None, data: Path | None) -> None:
    """Choose bands on half of a real data set, and test them on the other half."""
    if html and data and html.resolve() == data.resolve():
        raise click.UsageError(f"--html and --data both go to {html}; give each its own name")
    text = files("grayzone.demo").joinpath("breast_cancer.csv").read_text()
    rows = np.genfromtxt(text.splitlines(), delimiter=",", names=True, dtype=None, encoding="utf-8")
    marker = Marker("probability")
    cases = Cases(rows["malignant"] == 1, {marker.name: rows[marker.name]})
    halves = {"Derivation": "tune", "Validation": "test"}
    rosters = [Roster(name, cases[rows["half"] == half]) for name, half in halves.items()]
    names = Names(
        title=_TITLE, classes=("a benign lump", "cancer"), shown={marker.name: "the risk"}
    )
    table = [["budget", "lower", "upper", "sensitivity", "specificity", "indeterminate"]]
    written: dict[Path, str | bytes] = {data: text} if data else {}
    for budget in _BUDGETS:
        plan = Plan(
            arms_of([marker], [(gz.Budget(budget), None)], {}, ()), names, risks=[marker.name]
        )
        outputs = outputs_of(Study(plan, rosters), f"grayzone demo --html {shlex.quote(str(html))}")
        voice, entry = outputs.voice, outputs.analysis.first
        figures = [voice.cell(name, entry.result[name]) for name in ("sn", "sp", "indet_frac")]
        table.append([percent(budget), *voice.thresholds(entry), *figures])
        if html and budget == 0.2:
            written[html] = content_of("html", outputs)
    _write_new(written)
    click.echo(f"{_TITLE}\n{textwrap.fill(next(origin(voice, entry)), 90)}\n")
    click.echo(f"{aligned(table)}\n\nIn brackets: 95% confidence intervals.")


def _write_new(contents: dict[Path, str | bytes]) -> None:
    """The demo replaces nothing. A file that already has its content is left as it is."""
    new = {
        path: Output(content, FileType("the demo's own"))
        for path, content in contents.items()
        if not (path.is_file() and path.read_text("utf-8", "replace") == content)
    }
    write_whole(new)

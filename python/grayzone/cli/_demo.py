"""`grayzone demo`."""

import textwrap
from importlib.resources import files
from pathlib import Path

import click
import numpy as np

import grayzone as gz
from grayzone._text import aligned, percent
from grayzone._writing import FileType, Output, write_whole
from grayzone.cli._types import command_line
from grayzone.report._running import results_of
from grayzone.report._saving import content_of
from grayzone.report.load._cases import Cohort
from grayzone.report.load._held import HeldCases
from grayzone.report.study._describing import described
from grayzone.report.study._names import Names
from grayzone.report.study._roles import Roles
from grayzone.report.write._methods import origin
from grayzone.report.write._wording import Wording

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
    roles = Roles(label="malignant", scores=["probability"], risks=["probability"])
    cases = HeldCases(rows["malignant"] == 1, {"probability": rows["probability"]})
    halves = {"Derivation": "tune", "Validation": "test"}
    cohorts = [Cohort(name, cases[rows["half"] == half]) for name, half in halves.items()]
    names = Names(_TITLE, ("a benign lump", "cancer"), {"probability": "the risk"})
    table = [["budget", "lower", "upper", "sensitivity", "specificity", "indeterminate"]]
    written: dict[Path, str | bytes] = {data: text} if data else {}
    for budget in _BUDGETS:
        has_page = html is not None and budget == 0.2
        command = command_line(["grayzone", "demo", "--html", str(html)])
        choices = [(gz.Budget(budget), None)]
        study = described(roles, choices, names=names, has_figures=has_page, command=command)
        results = results_of(study, cohorts)
        wording, first = Wording(results, in_percent=False), results.first
        figures = [wording.cell(name, first.sampled[name]) for name in ("sn", "sp", "indet_frac")]
        table.append([percent(budget), *results.thresholds[first.test], *figures])
        if html and has_page:
            written[html] = content_of("html", results)
    _write_new(written)
    click.echo(f"{_TITLE}\n{textwrap.fill(next(origin(wording, first)), 90)}\n")
    click.echo(f"{aligned(table)}\n\nIn brackets: 95% confidence intervals.")


def _write_new(contents: dict[Path, str | bytes]) -> None:
    """The demo replaces nothing. A file that already has its content is left as it is."""
    new = {
        path: Output(content, FileType("the demo's own"))
        for path, content in contents.items()
        if not (path.is_file() and path.read_text("utf-8", "replace") == content)
    }
    write_whole(new)

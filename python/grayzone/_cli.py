"""The `grayzone` command."""

from importlib.resources import files

import click
import numpy as np

import grayzone as gz


@click.group()
@click.version_option(gz.__version__)
def main() -> None:
    """Evaluate classifiers that may answer "indeterminate"."""


@main.command()
def demo() -> None:
    """Choose bands on half of a real data set, and test them on the other half."""
    lines = files("grayzone.demo").joinpath("breast_cancer.csv").read_text().splitlines()
    rows = np.genfromtxt(lines, delimiter=",", names=True, dtype=None, encoding="utf-8")
    tune, test = rows[rows["half"] == "tune"], rows[rows["half"] == "test"]
    graph = gz.IndetSnEqSpGraph.build(y_true=tune["malignant"], y_score=tune["probability"])
    click.echo("Breast Cancer Wisconsin (Wolberg, Street and Mangasarian; CC BY 4.0)")
    click.echo(f"Thresholds chosen on {len(tune)} biopsies and tested on {len(test)} others.\n")
    click.echo("budget      lower      upper  sensitivity  specificity  indeterminate")
    for budget in (0.0, 0.2, 0.4):
        row = graph.at_budget(budget).eval(y_true=test["malignant"], y_score=test["probability"])
        click.echo(
            f"{budget:6.0%} {row.lower_thresh:10.7f} {row.upper_thresh:10.7f}"
            f" {row.sn:12.3f} {row.sp:12.3f} {row.indet_frac:14.1%}"
        )

"""`grayzone report` as a whole process, beside the library calls that it makes."""

import io
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import grayzone as gz
from harness import Contest, assert_close, scores
from size_jobs import report


def library_calls(data: dict[str, np.ndarray], with_plots: bool) -> gz.Evaluation:
    result = gz.bootstrap_ci(gz.Budget(0.2), **data, num_bootstrap=200, rng=0)
    if with_plots:
        draw_plots(result.band, data)
    return result


def draw_plots(band: gz.Band, data: dict[str, np.ndarray]) -> None:
    """Four of the page's five plots, with curves on a grid of its size."""
    from matplotlib.figure import Figure

    from grayzone import plot

    pairs = gz.IndetSnSpArray.build(np.linspace(-4, 5, 2000), **data)
    graph = pairs.sn_eq_sp_graph()
    for draw in (
        partial(plot.distributions, band, **data),
        partial(plot.roc_curves, {0: pairs.roc_curve(0)}),
        partial(plot.sn_eq_sp, graph),
        partial(plot.thresholds, graph),
    ):
        figure = Figure(layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(io.BytesIO(), format="svg")


def ten_million_rows(*options: str) -> Contest:
    import duckdb

    def command() -> dict[str, Any]:
        pages = [part for option in options for part in (option, f"{folder.name}/page.html")]
        return report(f"{folder.name}/s.parquet", "--resamples", "200", *pages)

    def check(printed: dict[str, Any], result: gz.Evaluation) -> None:
        assert_close(printed["statistics"]["sn"]["low"], result["sn"].low)
        contest.job += f"; its process peaks at {printed['megabytes']:,.0f} MB"

    data, folder = scores(10_000_000), tempfile.TemporaryDirectory()
    duckdb.connect().register("rows", data).table("rows").write_parquet(f"{folder.name}/s.parquet")
    contest = Contest(
        f"`{' '.join(['grayzone report', *options[:1]])}`, 10,000,000 rows of Parquet x 200",
        command,
        "`bootstrap_ci` and the plots" if options else "`bootstrap_ci` alone",
        partial(library_calls, data, with_plots=bool(options)),
        check,
    )
    return contest


def whole_paper() -> Contest:
    import duckdb

    def command(options: str) -> dict[str, Any]:
        words = f"report s.csv --label y_true --html page.html --json - {options}".split()
        program = Path(sys.executable).with_name("grayzone")
        return json.loads(subprocess.check_output([program, *words], cwd=folder.name))

    def check(paper: dict[str, Any], single: dict[str, Any]) -> None:
        assert len(paper["results"]) == 3 * 3 * 2
        assert single["rows"] == paper["rows"] + paper["tuning_rows"]

    data, folder, rng = scores(2000), tempfile.TemporaryDirectory(), np.random.default_rng(1)
    data |= {name: data["y_score"] + rng.normal(size=2000) / 2 for name in "bc"}
    data |= {
        name: rng.integers(count, size=2000)
        for name, count in (("half", 2), ("sex", 2), ("site", 3))
    }
    duckdb.connect().register("rows", data).table("rows").write_csv(f"{folder.name}/s.csv")
    paper = (
        "--score y_score --score b --score c --sn 0.9 --sp 0.9 --sn 0.95 --sp 0.95 --youden "
        "--split half --test-value 1 --by sex --by site"
    )
    return Contest(
        "`grayzone report --html`, 2,000 rows: 3 markers x 3 rules x 2 cohorts, 2 subgroup columns",
        partial(command, paper),
        "one marker and one budget",
        partial(command, "--score y_score --budget 0.2"),
        check,
    )


def read_csv() -> Contest:
    import pyarrow as pa
    import pyarrow.csv

    from grayzone.files._batch import regrouped
    from grayzone.files._formats import read_batches
    from grayzone.files._numbers import read_numbers
    from grayzone.files._parts import Part
    from grayzone.files._request import Request
    from grayzone.files._words import read_words

    def read() -> tuple[np.ndarray, np.ndarray]:
        """As a report does, with every check of the cells."""
        request = Request(list(data))
        (rows,) = regrouped(read_batches(Part("s.csv", path()), request), np.inf)
        labels = read_words(rows, "y_true", match_case=False)
        return labels.among(["1"]), read_numbers(rows, "y_score", request.dialect).values

    def check(columns: tuple[np.ndarray, np.ndarray], table: Any) -> None:
        for ours, theirs in zip(columns, table.columns, strict=True):
            assert_close(ours, theirs, tolerance=0)

    def path() -> Path:
        return Path(folder.name, "s.csv")

    data, folder = scores(10_000_000), tempfile.TemporaryDirectory()
    pyarrow.csv.write_csv(pa.table(data), path())
    return Contest(
        "Labels and scores from 10,000,000 rows of CSV",
        read,
        "`pyarrow.csv.read_csv`",
        lambda: pyarrow.csv.read_csv(path(), pyarrow.csv.ReadOptions(use_threads=False)),
        check,
        threads=1,
    )


CONTESTS = {
    "read-csv": read_csv,
    "report-paper": whole_paper,
    "report": ten_million_rows,
    "report-html": partial(ten_million_rows, "--html"),
}

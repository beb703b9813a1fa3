"""`grayzone report` as a whole process, beside the library call that it makes."""

import json
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import grayzone as gz
from harness import Contest, assert_close, scores


def ten_million_rows(*options: str) -> Contest:
    import duckdb

    def command() -> dict[str, Any]:
        program = Path(sys.executable).with_name("grayzone")
        words = "report s.parquet --label y_true --score y_score --budget 0.2 --resamples 200"
        arguments = [program, *words.split(), "--json", "-", *options]
        return json.loads(subprocess.check_output(arguments, cwd=folder.name))

    def check(printed: dict[str, Any], result: gz.Evaluation) -> None:
        assert_close(printed["statistics"]["sn"]["low"], result["sn"].low)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
        contest.job += f"; its process peaks at {peak:,.0f} MB"

    data, folder = scores(10_000_000), tempfile.TemporaryDirectory()
    duckdb.connect().register("rows", data).table("rows").write_parquet(f"{folder.name}/s.parquet")
    contest = Contest(
        f"`{' '.join(['grayzone report', *options[:1]])}`, 10,000,000 rows of Parquet x 200",
        command,
        "`bootstrap_ci` alone",
        partial(gz.bootstrap_ci, gz.Budget(0.2), **data, num_bootstrap=200, rng=0),
        check,
    )
    return contest


CONTESTS = {
    "report": ten_million_rows,
    "report-html": partial(ten_million_rows, "--html", "page.html"),
}

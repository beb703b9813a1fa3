"""The commands on large files. Each job makes its own, and removes them."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import grayzone as gz
from harness import Contest, assert_close, scores

_ROWS_IN_A_PART = 10_000_000
_COUNT = "SELECT y_true, round(y_score, 3), count(*) FROM read_parquet(?) GROUP BY ALL"
_DECIDE = (
    "SELECT *, CASE WHEN y_score < 0.25 THEN 'negative' WHEN y_score >= 1 THEN 'positive' "
    "WHEN y_score IS NOT NULL THEN 'indeterminate' END AS decision"
)
_GAUGE = """
import re, sys, atexit
atexit.register(lambda: print(*re.findall(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read()), file=sys.stderr))
from grayzone.cli import main
main()
"""  # noqa: E501


def report(data: Path | str, *options: str) -> dict[str, Any]:
    """The JSON of a process of its own, with its peak memory as "megabytes"."""
    words = "--label y_true --score y_score --budget 0.2 --json -"
    printed, megabytes = run_command("report", data, *words.split(), *options)
    return json.loads(printed) | {"megabytes": megabytes}


def run_command(*words: Path | str) -> tuple[str, float]:
    """What a process of its own printed, and its peak memory in megabytes."""
    command = [sys.executable, "-c", _GAUGE, *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, int(done.stderr) * 1024 / 1e6


def folder_of_parts(rows: int) -> tempfile.TemporaryDirectory[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder, rng = tempfile.TemporaryDirectory(), np.random.default_rng(0)
    for part in range(rows // _ROWS_IN_A_PART):
        y = rng.random(_ROWS_IN_A_PART, np.float32) < 0.3
        s = rng.standard_normal(_ROWS_IN_A_PART, np.float32) + np.float32(1.2) * y
        table = pa.table({"y_true": y.astype(np.int8), "y_score": s})
        pq.write_table(table, f"{folder.name}/{part:03}.parquet", use_dictionary=["y_true"])
    os.sync()  # or the writing goes on while the jobs are timed
    return folder


def text_ids() -> Contest:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def run(*options: str) -> dict[str, Any]:
        return report(Path(folder.name, "s.parquet"), "--resamples", "20", *options)

    def check(clustered: dict[str, Any], plain: dict[str, Any]) -> None:
        assert clustered["table"] == plain["table"]
        assert "from 2,000,000 clusters" in clustered["methods"]

    folder, numbers = tempfile.TemporaryDirectory(), np.arange(5_000_000) % 2_000_000
    ids = [f"PT-{number:07}" for number in np.random.default_rng(1).permutation(numbers).tolist()]
    pq.write_table(pa.table(scores(5_000_000) | {"id": ids}), Path(folder.name, "s.parquet"))
    job = "`grayzone report --cluster`, 5,000,000 rows with 2,000,000 text ids x 20 resamples"
    return Contest(job, lambda: run("--cluster", "id"), "the same without `--cluster`", run, check)


def billion_rows() -> Contest:
    import duckdb

    def count() -> list[tuple[int, float, int]]:
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            return database.execute(_COUNT, [f"{folder.name}/*.parquet"]).fetchall()

    def check(found: dict[str, Any], counts: list[tuple[int, float, int]]) -> None:
        from sklearn.metrics import roc_auc_score

        y, s, n = np.transpose(counts)
        assert (found["rows"], found["statistics"]["prevalence"]["numerator"]) == (n.sum(), n @ y)
        area = roc_auc_score(y, s, sample_weight=n)
        assert_close(found["statistics"]["auroc"]["estimate"], area, 1e-6)
        contest.job += f"; its process peaks at {found['megabytes']:,.0f} MB"

    folder = folder_of_parts(10**9)
    job = "`grayzone report`, 1,000,000,000 float32 rows in 100 Parquet parts x 2,000 resamples"
    peer = "DuckDB, counting by label and rounded score"
    contest = Contest(job, lambda: report(folder.name), peer, count, check)
    return contest


def apply_band() -> Contest:
    import duckdb

    def ours() -> float:
        options = "--band", band, "--out", Path(out.name, "ours.parquet"), "--overwrite"
        return run_command("apply", folder.name, *options)[1]

    def query(text: str) -> list[Any]:
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            return database.execute(text).fetchall()

    def copy() -> None:
        query(f"COPY ({_DECIDE} FROM '{folder.name}/*.parquet') TO '{out.name}/theirs.parquet'")

    def check(megabytes: float, _: None) -> None:
        both = f"'{out.name}/ours.parquet' a POSITIONAL JOIN '{out.name}/theirs.parquet' b"
        assert query(f"SELECT count(*) FROM {both} WHERE a = b") == [(10**8,)]
        contest.job += f"; its process peaks at {megabytes:,.0f} MB"

    folder, out = folder_of_parts(10**8), tempfile.TemporaryDirectory()
    gz.Band(0.25, 1).save(band := Path(out.name, "band.json"), score="y_score")
    job = "`grayzone apply`, 100,000,000 rows of Parquet"
    contest = Contest(job, ours, "DuckDB's `COPY` of the same query", copy, check)
    return contest


def two_workers() -> Contest:
    from distributed import LocalCluster

    def run(workers: int) -> dict[str, Any]:
        options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        one_core = {"threads_per_worker": 1, "env": {"GRAYZONE_NUM_THREADS": "1"}}
        with LocalCluster(n_workers=workers, **one_core, **options) as cluster:
            return report(folder.name, "--scheduler", cluster.scheduler_address)

    def check(two: dict[str, Any], one: dict[str, Any]) -> None:
        assert two["statistics"] == one["statistics"]
        contest.job += f"; the client peaks at {two['megabytes']:,.0f} MB"

    folder = folder_of_parts(2 * 10**8)
    job = "200,000,000 such rows on two local Dask workers of one core each, with their start"
    contest = Contest(job, lambda: run(2), "one such worker", lambda: run(1), check)
    return contest


CONTESTS = {
    "apply": apply_band,
    "report-cluster": text_ids,
    "report-billion": billion_rows,
    "report-workers": two_workers,
}

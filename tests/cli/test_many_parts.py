"""A data set in parts: counted into tables, here or on Dask's workers."""

import json
import os
import pty
import signal
import subprocess
import sys
import termios
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import grayzone as gz
from grayzone.cli import main
from helpers import with_defaults

pa, pq = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])

ROWS = 24_000
WORDS = "--label y --score s --resamples 200"
NOTHING_HELD = "import grayzone.report.load._holding as h; h.MOST_ROWS_HELD = 0"
PROGRAM = [sys.executable, "-c", f"{NOTHING_HELD}; from grayzone.cli import main; main()", "report"]


@pytest.fixture
def data(tmp_path, monkeypatch):
    """The same rows as all.parquet, and as parts in a folder for each site."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    ids = rng.permutation(ROWS) // 4
    y = (rng.random(ROWS)[ids] < 0.3) ^ (rng.random(ROWS) < 0.02)
    s = 0.8 * rng.normal(size=ROWS)[ids] + 0.6 * rng.normal(size=ROWS) + 1.5 * y
    columns = {
        "y": y,
        "s": s,
        "t": s + rng.normal(size=ROWS) / 2,
        "p": 1 / (1 + np.exp(2 - 1.5 * s)),
        "id": np.char.add("P", ids.astype(str)),
        "w": 1 + ids % 3,
        "fold": np.where(ids % 2, "test", "train"),
        "site": np.take(["north", "a/b", None], ids % 3),
    }
    pq.write_table(table := pa.table(columns), "all.parquet")
    pq.write_to_dataset(table, "parts", ["site"], max_rows_per_file=3000, row_group_size=3000)
    Path("parts/_SUCCESS").touch()
    return columns


@pytest.fixture
def _small_tables(monkeypatch):
    monkeypatch.setattr("grayzone.report.load._counting.MOST_SCORES", 3000)
    monkeypatch.setattr("grayzone.report.load._counting.MOST_SCORES_IN_A_GROUP", 500)
    monkeypatch.setattr("grayzone.report.load._counting._ROWS_AT_A_TIME", 1000)
    monkeypatch.setattr("grayzone.files._typed._ROWS_IN_A_BATCH", 700)


def invoke(files, options, is_held=False):
    """Any source but one Parquet file is counted, as if it were too large to hold."""
    words = " ".join([files, *with_defaults(options, label="y", score="s", resamples=200), options])
    with pytest.MonkeyPatch.context() as patch:
        if not (files.endswith(".parquet") or is_held):
            patch.setattr("grayzone.report.load._holding.MOST_ROWS_HELD", 0)
        return CliRunner().invoke(main, f"report {words}", catch_exceptions=False)


def run(files, options="--budget 0.2", is_held=False):
    done = invoke(files, f"{options} --json -", is_held)
    assert (done.exit_code, done.stderr) == (0, "")
    return json.loads(done.stdout) | {"command": None}


def error(files, options="--budget 0.2"):
    done = invoke(files, f"{options} --json out.json")
    assert (bool(done.exit_code), done.stdout, Path("out.json").exists()) == (True, "", False)
    return done.stderr


def each_of(found, field):
    return {name: float(each[field] or 0) for name, each in found["statistics"].items()}


def widths(found):
    return np.subtract(*(np.array([*each_of(found, end).values()]) for end in ("high", "low")))


@pytest.mark.parametrize(
    "options",
    [
        "--budget 0.2",
        "--thresholds 0.2 1 --weight w --prevalence 0.05",
        "--sn 0.9 --sp 0.9 --split fold --statistic mcc --statistic average_precision",
        "--youden --low-is-positive --positive false --method bca",
        "--npv 0.9 --ppv 0.7 --confidence 0.9",
        "--score p --probabilities --cost-fp 4 --cost-fn 9 --cost-indet 1",
    ],
)
def test_exact_tables_give_the_figures_of_the_rows(data, options):
    parts, rows = (
        run(f, f"{options} --by site --html page.html") for f in ("parts", "all.parquet")
    )
    assert "an exact table" in parts["methods"]
    assert list(parts["subgroups"]) == list(rows["subgroups"]) == ["(empty)", "a/b", "north"]
    for key in ("band", "table", "rows", "tuning_rows", "warnings"):
        assert parts[key] == rows[key]
    assert each_of(parts, "estimate") == pytest.approx(each_of(rows, "estimate"), rel=1e-12)
    for name, group in parts["subgroups"].items():
        assert group["table"] == rows["subgroups"][name]["table"]
    if "--thresholds" in options:
        assert each_of(parts, "low") == pytest.approx(each_of(rows, "low"), rel=1e-4)
    if "--probabilities" in options:
        assert each_of(parts["calibration"], "estimate") == pytest.approx(
            each_of(rows["calibration"], "estimate")
        )


@pytest.mark.usefixtures("_small_tables")
@pytest.mark.parametrize(
    "choice", ["--budget 0.2", "--thresholds 0.123 0.987", "--youden --split fold"]
)
def test_coarse_tables_keep_their_counts_exact_and_bound_the_auroc(data, choice):
    found = run("parts", f"{choice} --by site")
    band, tested = gz.Band(**found["band"]), (data["fold"] == "test") | ("--split" not in choice)
    for result, rows in ((found, tested), (found["subgroups"]["north"], data["site"] == "north")):
        exact = gz.evaluate(band, y_true=data["y"][rows & tested], y_score=data["s"][rows & tested])
        assert list(result["table"].values()) == exact.table.ravel().tolist()
        moved = abs(result["statistics"]["auroc"]["estimate"] - exact["auroc"].estimate)
        assert 0 < moved <= result["auroc_error_bound"]
    printed = " ".join(invoke("parts", choice).stdout.split())
    bound = max(each["auroc_error_bound"] for each in found["results"])
    assert f"moved the AUROC by at most {bound:.2g}." in printed
    for text in (printed, found["methods"]):
        assert ("was among the rounded scores" in text) == ("--thresholds" not in choice)
    shown = printed.split("Negative if s < ")[1].split(";")[0]
    assert np.sum(data["s"] < float(shown)) == np.sum(data["s"] < band.lower)


@pytest.mark.usefixtures("_small_tables")
def test_how_the_rows_are_split_changes_nothing(data, monkeypatch):
    options, table = "--budget 0.2 --by site --cluster id --compare t", pq.read_table("all.parquet")
    expected = run("parts", options)
    Path("csv").mkdir()
    for k, (start, end) in enumerate([(0, 1), (1, 1), (1, 20_000), (20_000, ROWS)]):
        table.sort_by("s")[start:end].to_pandas().to_csv(f"csv/{k}.csv", index=False)
    assert run("csv", options) == run("'csv/*.csv'", options) == expected
    assert run("csv/3.csv csv/0.csv csv/2.csv", options) == expected
    pq.write_table(table, "large.parquet", row_group_size=1000)
    monkeypatch.setattr("grayzone.report.load._holding.MOST_ROWS_HELD", ROWS - 1)
    monkeypatch.setattr("grayzone.files._formats._LARGEST_READ_WHOLE", 0)
    monkeypatch.setattr("grayzone.files._typed._ROWS_IN_A_PIECE", 5000)
    table.to_pandas().to_csv("large.csv")
    assert run("large.parquet", options) == run("large.csv", options) == expected


def test_one_file_keeps_the_row_bootstrap_up_to_the_limit_and_where_it_must(data, monkeypatch):
    from grayzone.report.load import _holding

    assert _holding.MOST_ROWS_HELD >= 20_000_000
    monkeypatch.setattr(_holding, "MOST_ROWS_HELD", ROWS)
    result = gz.bootstrap_ci(
        gz.Budget(0.2), y_true=data["y"], y_score=data["s"], num_bootstrap=200, rng=0
    )
    assert run("all.parquet")["statistics"] == json.loads(result.to_json())["statistics"]
    monkeypatch.setattr(_holding, "MOST_ROWS_HELD", 10)
    options = "--youden --score p --probabilities --cluster id"
    assert run("all.parquet", options)["calibration"]
    assert run("parts", options)["calibration"]


@pytest.mark.parametrize("design", ["--cluster id", "--cluster id --weight w", ""])
def test_buckets_give_the_intervals_of_clusters_and_pairs(data, design):
    options = f"--thresholds 0 1.5 --compare t --statistic average_precision --by site {design}"
    parts, rows = (run(files, f"{options} --resamples 1000") for files in ("parts", "all.parquet"))
    for pick in (
        lambda r: r,
        lambda r: r["subgroups"]["north"],
        lambda r: r["comparison"]["difference"],
    ):
        assert each_of(pick(parts), "estimate") == pytest.approx(each_of(pick(rows), "estimate"))
        assert widths(pick(parts)) == pytest.approx(widths(pick(rows)), rel=0.15)
    assert ("from about 6,000 clusters" in parts["methods"]) == bool(design)
    if design:  # so that the check above could fail
        assert widths(rows).sum() > 1.3 * widths(run("parts", options.replace(design, ""))).sum()


def test_a_saved_table_is_not_taken_for_a_damaged_workbook(data):
    gz.ScoreTable.from_rows(y_true=data["y"], y_score=data["s"]).save("week.npz")
    assert "week.npz is a NumPy archive, and a report needs rows" in error("week.npz")


def test_buckets_do_not_widen_the_interval_of_a_rare_error(data):
    """An unseen cluster is as large as a real one, and not as a bucket."""
    options = "--thresholds -9 9 --cluster id"
    lows = [each_of(run(f, options), "low")["sp_rule_in"] for f in ("parts", "all.parquet")]
    assert 1 - lows[0] == pytest.approx(1 - lows[1], rel=0.15)


def test_buckets_resolve_the_difference_of_like_scores(data):
    noise = np.random.default_rng(1).normal(size=ROWS) / 30
    pq.write_table(
        pa.table({"y": data["y"], "s": data["s"], "t": data["s"] + noise}), "like.parquet"
    )
    options = "--thresholds 0 1 --compare t --resamples 1000"
    parts, rows = (
        run(f, options)["comparison"]["difference"] for f in ("'like.*'", "like.parquet")
    )
    assert widths(parts) == pytest.approx(widths(rows), rel=0.15)


def test_a_group_with_no_rows_left_misses_a_requirement(data):
    table = pq.read_table("all.parquet").drop(["site"])
    Path("parts/site=west").mkdir()
    for part in (table[:0], table[:9].set_column(1, "s", pa.nulls(9, pa.float64()))):
        pq.write_table(part, "parts/site=west/0.parquet")
        done = invoke("parts", "--youden --by site --drop-incomplete --require sn>=0.5")
        assert (done.exit_code, done.stderr.count("\n")) == (3, 1)
        assert "for site = west, as its lower limit is undefined" in done.stderr
        assert "have no rows that count: 'west'." in done.stdout


def test_patterns_leave_out_what_a_folder_does(data):
    Path("parts/_temporary").mkdir()
    Path("parts/_temporary/0.parquet").write_bytes(Path("all.parquet").read_bytes())
    Path("parts/README").write_text("Scores")
    gz.Band(0, 1).save("parts/band.json")
    expanded = " ".join(f"'{each}'" for each in Path("parts").iterdir() if each.is_dir())
    for files in ("parts", "'parts/**/*.parquet'", expanded):
        assert run(files)["rows"] == ROWS
    Path("parts/9.parquet.tmp").touch()
    assert "looks like a part" in error("parts")


def test_held_out_parts_that_share_clusters_or_rows_are_refused(data):
    said = error("parts/site=north", "--youden --cluster id --test all.parquet")
    assert "--cluster ids are in both Derivation and Validation" in said
    assert "nothing is held out" in error("parts", "--youden --test parts/site=north")
    assert "exactly the same labels and results" in error("parts", "--youden --test all.parquet")


def test_parts_that_fit_in_memory_give_the_report_of_one_file(data):
    options = "--budget 0.2 --by site --cluster id --compare t --score p --probabilities"
    found = run("parts", options, is_held=True), run("all.parquet", options)
    # The sums of a reliability table round by the order of the rows.
    parts, rows = (
        json.loads(json.dumps(f), parse_float=lambda x: f"{float(x):.9g}") for f in found
    )
    assert parts == rows


def test_a_bad_part_is_named_and_nothing_is_written(data):
    table, odd = pq.read_table("all.parquet").drop(["site"]), "parts/site=north/odd.parquet"
    for changed, reason in [
        (table.drop(["s"]), "has no column 's'"),
        (table.drop(["t"]), "only one of them has 't'"),
        (table.set_column(1, "s", table["s"].cast("float32")), "float32"),
        (table.set_column(0, "y", table["w"]), None),
    ]:
        pq.write_table(changed, odd)
        message = error("parts")
        assert "say which is the positive class" in message if reason is None else reason in message
        assert reason is None or odd in message
    Path(odd).write_bytes(Path("all.parquet").read_bytes()[:-20])
    assert error("parts").startswith(f"Error: cannot read {odd} (")
    assert "is given twice" in error("all.parquet ./all.parquet")
    Path("parts/_delta_log").mkdir()
    assert "Delta" in error("parts")
    assert "no file matches" in error("'parts/*.csv'")


def test_memory_does_not_grow_with_the_rows(data, monkeypatch):
    """A tree of sums holds log(parts) tables, which are kept small here beside a part's rows."""
    monkeypatch.setattr("grayzone.report.load._counting.MOST_SCORES", 500)
    gz.set_num_threads(1)

    def peak(copies):
        Path(folder := f"copies{copies}").mkdir()
        for k in range(copies):
            scores = np.random.default_rng(k).normal(size=ROWS)
            pq.write_table(pa.table({"y": data["y"], "s": scores}), f"{folder}/{k}.parquet")
        tracemalloc.start()
        assert run(folder, "--youden")["rows"] == copies * ROWS
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    run("parts")  # for the imports
    assert peak(32) < 1.5 * peak(4)


def test_progress_shows_on_a_terminal_only(data):
    code = """import sys, time, grayzone.report.load._counting as c, grayzone.cli as cli
count = c.Pass.count
c.Pass.count = lambda *given: time.sleep(0.3) or count(*given)
cli.main()"""
    command = [sys.executable, "-c", f"{NOTHING_HELD}\n{code}", "report", "parts"]
    command += [*WORDS.split(), "--youden"]
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    assert b"Counting" in os.read(ours, 4000)
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""


@pytest.mark.parametrize("name", ["s.jsonl", "s.csv"])
def test_ctrl_c_while_reading_gives_no_traceback(tmp_path, name):
    head, row = ("", '{"y": 1, "s": 2}\n') if name == "s.jsonl" else ("y,s\n", "1,2\n")
    (tmp_path / name).write_text(head + row * 6_000_000)
    code = """import sys, grayzone.files._text as t, grayzone.cli as cli, pandas
opened = t.Text
t.Text = lambda *given: print(flush=True) or opened(*given)
cli.main()"""
    command = [sys.executable, "-c", code, "report", tmp_path / name, *WORDS.split(), "--youden"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].split() == [b"Aborted!"]


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running


def on_workers(cluster, function):
    with cluster.get_client() as client:
        return client.run(function)


def test_workers_read_the_parts_and_a_lost_one_changes_nothing(data, cluster, monkeypatch):
    def die_once_in_a_later_part():
        import grayzone.report.load._counting as counting

        def count(job, part, number, original=counting.Pass.count):
            if number == 5 and not os.path.exists(mark):
                Path(mark).touch()
                os._exit(1)
            return original(job, part, number)

        counting.Pass.count = count

    options, mark = (
        "--budget 0.2 --by site --cluster id --compare t --weight p",
        os.path.abspath("died"),
    )
    expected = run("parts", options)
    on_workers(cluster, die_once_in_a_later_part)
    monkeypatch.setattr("grayzone.report.load._counting.batches_of", None)  # so no row is read here
    assert run("parts", f"{options} --scheduler {cluster.scheduler_address}") == expected
    assert Path(mark).exists()


def test_a_bad_part_or_version_on_the_workers_is_one_line(data, cluster):
    options = f"--youden --scheduler {cluster.scheduler_address}"
    Path("parts/site=north/zz.parquet").write_text("PAR1")
    (line,) = error("parts", options).splitlines()
    assert line.startswith("Error: cannot read parts/site=north/zz.parquet")
    on_workers(cluster, lambda: setattr(__import__("grayzone"), "__version__", "0.0.1"))
    (line,) = error("parts", options).splitlines()
    assert f"has grayzone 0.0.1; install {gz.__version__} on every worker" in line


def test_a_lost_scheduler_is_one_line(data):
    pytest.importorskip("distributed")
    code = """import os, distributed, grayzone.report.load._counting as counting
counting.Pass.count = lambda *_: os._exit(1)
cluster = distributed.LocalCluster(
    n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
)
print(cluster.scheduler_address, flush=True)
input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as dying:
        address = dying.stdout.readline().strip()
        command = [*PROGRAM, "parts", *WORDS.split(), "--youden", "--scheduler", address]
        said = subprocess.run(command, capture_output=True, text=True).stderr
    assert said == f"Error: the scheduler at {address} was lost; restart it, and run again\n"

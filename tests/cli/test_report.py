import json
import re
import shlex
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import grayzone as gz
from grayzone.cli import main
from helpers import ROOT, run_code

SAME = {"num_bootstrap": 200, "rng": 0}


def statistics(result):
    return json.loads(result.to_json())["statistics"]


def rows(columns, kept=slice(None), score="marker"):
    return {"y_true": columns["outcome"][kept] == "Poor", "y_score": columns[score][kept]}


@pytest.mark.parametrize(
    ("options", "choice"),
    [
        ("--budget 0.2", gz.Budget(0.2)),
        ("--sn 0.8 --sp 0.9", gz.Targets(sn=0.8, sp=0.9)),
        ("--npv 0.9 --ppv 0.8", gz.Targets(npv=0.9, ppv=0.8, prevalence=0.1)),
        ("--thresholds 1 3", gz.Band(1, 3)),
    ],
)
def test_the_figures_are_the_librarys(report, columns, options, choice):
    found = report(f"{options} --cluster patient --weight weight --prevalence 0.1 --by site")
    design = {"clusters": columns["patient"], "weights": columns["weight"]}
    result = gz.evaluate(choice, **rows(columns), **design, prevalence=0.1, **SAME)
    assert found["statistics"] == statistics(result)
    kept = columns["site"] == "Genève"
    design = {name: values[kept] for name, values in design.items()}
    group = gz.evaluate(result.band, **rows(columns, kept), **design, prevalence=0.1, **SAME)
    assert found["subgroups"]["Genève"]["statistics"] == statistics(group)


def test_held_out_rows(report, columns, text):
    held_out, options = columns["fold"] == "test", "--sn 0.8 --sp 0.8 --confidence 0.5"
    band = gz.select_band(gz.Targets(sn=0.8, sp=0.8, confidence=0.5), **rows(columns, ~held_out))
    found = report(f"{options} --split fold")
    assert found["statistics"] == statistics(
        gz.bootstrap_ci(band, **rows(columns, held_out), **SAME)
    )
    lines = text.splitlines(keepends=True)
    Path("tune.csv").write_text("".join(lines[:81]), "utf-8")
    Path("test.csv").write_text("".join(lines[:1] + lines[81:]), "utf-8")
    assert report(f"{options} --test test.csv", file="tune.csv") == found
    assert "held-out" in report(f"{options} --split fold", prints=True)
    assert "same 160 cases" in report(prints=True)
    assert "not truly held out" in report("--budget 0 --split fold --cluster site", fails=True)


def test_a_second_score_and_calibration(report, columns):
    found, rule = (
        report("--budget 0.2 --score risk --compare other --probabilities"),
        gz.Budget(0.2),
    )
    y, scores = (
        rows(columns)["y_true"],
        {"y_score_a": columns["risk"], "y_score_b": columns["other"]},
    )
    difference = gz.bootstrap_difference(rule, rule, y_true=y, **scores, **SAME)
    assert found["comparison"]["difference"]["statistics"] == statistics(difference)
    assert found["comparison"]["delong"]["p_value"] == gz.delong_test(y_true=y, **scores).p_value
    table = gz.reliability(y_true=y, y_prob=columns["risk"])
    assert found["calibration"]["reliability"]["slope"] == table.slope
    given = report("--thresholds 1 3 --compare other --compare-direction low")
    assert list(given["comparison"]["statistics"]) == ["prevalence", "auroc"]
    assert "other is below 0.5" in given["warnings"][0]


def test_low_means_positive_keeps_the_users_units(report, text, columns):
    Path("low.csv").write_text(re.sub(r"(Good|Poor),", r"\1,-", text), "utf-8")
    high = report()
    low = report("--budget 0.2 --low-is-positive --save-band band.json", file="low.csv")
    assert low["table"] == high["table"]
    band = gz.Band(-high["band"]["upper"], -high["band"]["lower"], low_is_positive=True)
    assert gz.Band(**low["band"]) == band == gz.Band.load("band.json")
    assert low["statistics"]["lower"]["estimate"] == -high["statistics"]["upper"]["estimate"]
    assert json.loads(Path("band.json").read_text()).items() >= low["band"].items()
    for options in ("--band band.json", "--thresholds {lower} {upper}".format(**low["band"])):
        assert report(f"{options} --low-is-positive", file="low.csv")["table"] == low["table"]
    assert report("--band band.json", file="low.csv")["table"] == low["table"]
    gz.Band(**high["band"]).save("band.json")
    assert "both low and high" in report(
        "--band band.json --low marker", file="low.csv", fails=True
    )
    assert "add --low marker" in report(file="low.csv", fails=True)
    assert "leave it out of --low" in report("--budget 0.2 --low marker", fails=True)


@pytest.mark.parametrize("sign", [1, -1])
def test_printed_thresholds_give_the_same_decisions(report, sign):
    scores = (sign * (1 + np.arange(4) * 2.0**-51)).tolist()
    lines = [f"{label},{s!r}" for label, s in zip(["Good", "Poor"] * 2, scores, strict=True)]
    Path("s.csv").write_text("\n".join(["outcome,marker", *lines]))
    flag = "--low-is-positive" if sign < 0 else ""
    printed = re.findall(
        r"marker [<>=]+\s(\S+);", report(f"--budget 0.5 {flag}", file="s.csv", prints=True)
    )
    again = report(f"--thresholds {' '.join(printed)} {flag}", file="s.csv")
    assert again["table"] == report(f"--budget 0.5 {flag}", file="s.csv")["table"]
    assert again["table"]["indet_neg"] == again["table"]["indet_pos"] == 1


def test_the_recorded_command_repeats_the_analysis(report):
    report("--thresholds -1 3 --by site --method BCA --json out.json", prints=True)
    first = Path("out.json").read_text()
    Path("out.json").unlink()
    CliRunner().invoke(main, shlex.split(json.loads(first)["command"])[1:])
    assert Path("out.json").read_text() == first


def test_groups_too_small_to_resample_get_no_intervals(report, text):
    header, *rows = text.splitlines()
    Path("s.csv").write_text(
        "\n".join([f"{header},bed", *(f"{r},{r.split(',')[3]}" for r in rows)]), "utf-8"
    )
    groups = report("--budget 0.2 --by bed --cluster patient", file="s.csv")["subgroups"]
    assert list(groups)[:11] == list(map(str, range(11)))
    assert groups["0"]["statistics"]["prevalence"]["low"] is None


def test_a_dask_scheduler_gives_the_same_report(report):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, **options) as cluster:
        assert report(f"--budget 0.2 --scheduler {cluster.scheduler_address}") == report()
        assert cluster.scheduler.n_tasks > 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "no band to save"),
        ("--sn 0.9 --sn 0.8 --sp 0.9", "2 of --sn and 1 of --sp"),
        ("--budget 0 --export nowhere/tables", "cannot export"),
        ("--budget 20", "--budget"),
        ("--thresholds 3 1", "swap"),
        ("--budget 0 --probabilities", "row 2"),
        ("--budget 0 --weight other", "not a weight"),
        ("--budget 0 --split site", "--test-value"),
        ("--budget 0 --test scores.csv", "nothing is held out"),
        ("--budget 0 --html ./scores.csv", "is an input"),
        ("--budget 0 --html old.json", "two outputs"),
        ("--budget 0 --html nowhere/page.html", "create its folder"),
        ("--band old.json", "is an input"),
    ],
)
def test_an_error_leaves_every_file_as_it_was(report, options, message):
    Path("old.json").write_text("kept")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in report(options, "--json", "old.json", "--save-band", "new.json", fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_commands_in_the_docs_run(report, text):
    head, *lines = text.splitlines(keepends=True)
    for name in ("validation.csv", "new.csv"):
        others = (re.sub(r"(?<=ich|ève),", ",v", line) for line in lines[2:])
        Path(name).write_text("".join([head, *others]), "utf-8")
    pages = "".join(
        (ROOT / name).read_text("utf-8") for name in ("README.md", "docs/guide/reports.md")
    )
    commands = re.findall(r"(?m)^grayzone (.*)", pages.replace("\\\n", ""))
    assert len(commands) > 3
    for command in commands:
        assert CliRunner().invoke(main, command).exit_code == 0, command


def test_the_demo_needs_no_extra_and_the_manual_shows_its_output():
    code = """
        import sys
        sys.modules.update(dict.fromkeys(["pyarrow", "jinja2", "matplotlib", "pandas"]))
        from click.testing import CliRunner
        from grayzone.cli import main
        assert 'pip install ".[report]"' in CliRunner().invoke(main, "demo --html x.html").stderr
        main(["demo"])
        """
    printed = run_code(code)
    assert printed in (ROOT / "docs/first-steps.md").read_text("utf-8")

    lines = files("grayzone.demo").joinpath("breast_cancer.csv").read_text().splitlines()
    y, s = np.loadtxt([line for line in lines if "test" in line], delimiter=",", usecols=(0, 1)).T
    _, lower, upper, sn, *_ = next(x for x in printed.splitlines() if x[:3] == "40%").split()
    found, missed = np.sum(s[y == 1] >= float(upper)), np.sum(s[y == 1] < float(lower))
    assert sn == f"{found / (found + missed):.3f}"


def test_the_demo_scores_come_from_their_script():
    pytest.importorskip("sklearn")
    from grayzone.demo._make_scores import scores_csv

    shipped = files("grayzone.demo").joinpath("breast_cancer.csv").read_text()
    tables = [
        np.loadtxt(t.splitlines()[1:], delimiter=",", usecols=(0, 1))
        for t in (shipped, scores_csv())
    ]
    np.testing.assert_allclose(*tables, atol=1e-3)

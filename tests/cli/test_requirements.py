"""`--require`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from grayzone.cli import main


def gate(*goals, options="--thresholds 1 3"):
    words = f"report scores.csv --label outcome --positive Poor --score marker {options}".split()
    words += ["--json", "out.json", *(f"--require={goal}" for goal in goals)]
    return CliRunner().invoke(main, words, catch_exceptions=False)


def test_the_limit_decides_and_not_the_estimate(report):
    ppv, indet = map(report("--thresholds 1 3")["statistics"].get, ["ppv", "indet_frac"])
    assert gate(f"ppv>={ppv['low']!r}", f"INDET_FRAC <= {indet['high']!r}").exit_code == 0
    for goal in (
        f"ppv>{ppv['low']!r}",
        f"ppv>={ppv['estimate']}",
        f"indet_frac<={indet['estimate']}",
    ):
        assert gate("auroc>=50%", goal).exit_code == 3


def test_a_miss_in_one_group_is_named_and_the_outputs_are_written(report):
    options = "--thresholds 1 3 --by site --html page.html"
    groups = report(options)["subgroups"]
    (low, worst), (high, _) = sorted((g["statistics"]["sp"]["low"], k) for k, g in groups.items())
    Path("page.html").unlink()
    done = gate(f"sp>={(goal := round((low + high) / 2, 3))}", options=options)
    said = f"Missed: sp >= {goal} for site = {worst}, as its lower limit is {low:.3f}\n"
    assert (done.exit_code, done.stderr) == (3, said)
    assert done.stdout.count("MISSED") == Path("page.html").read_text("utf-8").count("MISSED") == 1
    verdicts = json.loads(Path("out.json").read_text())["requirements"]
    assert [(each["group"], each["limit"]) for each in verdicts if not each["met"]] == [
        (worst, low)
    ]


def test_no_interval_is_a_miss_and_a_near_miss_shows_its_digits(report):
    assert "its lower limit is undefined" in gate("ppv>=0", options="--thresholds 1 1e9").stderr
    low = report("--thresholds 1 3")["statistics"]["sn"]["low"]
    assert gate(f"sn>={low + 1e-7}").stderr.endswith(" 0.619\n")
    assert " 0.6192  met" in gate(f"sn>={low - 1e-7}").stdout


def test_a_named_method_is_judged_by_its_corrected_limit(report):
    options = "--budget 0.2 --method percentile --resamples 200"
    gate("sn>=0.5", options=options)
    (verdict,) = json.loads(Path("out.json").read_text())["requirements"]
    sn = report(options)["statistics"]["sn"]
    assert (verdict["limit"], sn["method"]) == (sn["low"], "percentile")
    assert sn["estimate"] < sn["apparent"]


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("ppv", "keep the quotes"),
        ("ppv=0.9", "is not like"),
        ("ppv>=99", "write a share as 0.99 or 99%"),
        ("mcc>=0.5", "there is no 'mcc' here"),
        ("precision>=0.5", "ppv"),
    ],
)
def test_a_wrong_goal_is_refused_before_the_work(report, goal, message):
    done = gate(goal)
    assert (done.exit_code, message in done.stderr, Path("out.json").exists()) == (2, True, False)


def test_a_limit_of_zero_is_a_limit(report):
    assert gate("indet_frac<=0.1", options="--youden --method percentile").exit_code == 0


def test_every_score_is_judged_but_the_one_to_compare_with(report):
    assert gate("sn>=0.5", options="--youden --compare patient").exit_code == 0
    done = gate("auroc>=0.5", options="--youden --score patient --split fold")
    assert done.stderr.startswith("Missed: auroc >= 0.5 for patient with Youden's cut-off (Valid")

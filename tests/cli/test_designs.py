"""A second step, invalid results, missing labels, frequency tables and the like."""

import json
import re
import shutil
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from paper_cases import table, words_of

import grayzone as gz
from grayzone.cli import main

pd = pytest.importorskip("pandas")
pytest.importorskip("python_calamine")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def frame(counts, columns="y s"):
    """From the number of rows that have each set of cells."""
    return pd.DataFrame(
        [row for row, n in counts.items() for _ in range(n)], columns=columns.split()
    )


def invoke(data, options, *more):
    data.to_csv("s.csv", index=False)
    words = ["report", "s.csv", "--label", "y", "--score", "s", *options.split(), *more]
    return CliRunner().invoke(main, [*words, "--json", "-"], catch_exceptions=False)


def run(data, options, *more, status=0):
    done = invoke(data, options, *more)
    assert done.exit_code == status, done.stderr
    return json.loads(done.stdout) | {"command": None}


def figures(record):
    return [record[key] for key in ("estimate", "low", "high")]


# aSAH (Turck and others, 2010): outcome, s100b's zone at 0.1 and 0.4, and whether WFNS reaches 3.
ASAH = frame(
    {(0, 0.05, 1): 28, (1, 0.05, 1): 7, (0, 0.5, 4): 8, (1, 0.5, 4): 17}
    | {(0, 0.2, 1): 28, (1, 0.2, 1): 6, (0, 0.2, 4): 8, (1, 0.2, 4): 11},
    "y s w",
)


@pytest.mark.parametrize(
    ("second", "options"),
    [
        ({1: 1, 4: 4}, "--cutoffs w <3 >=3"),
        ({1: 0, 4: 1}, ""),
        ({1: "Negative", 4: "POSITIVE"}, ""),
        ({1: "low", 4: "high"}, "--then-calls low unsure high"),
    ],
)
def test_the_pathway_stands_beside_each_test_alone(second, options):
    data = ASAH.assign(w=ASAH["w"].map(second))
    found = run(data, f"--thresholds 0.1 0.4 --then w {options} --export out --html p.html")
    alone, later, pathway = found["results"]
    assert [pathway["table"][k] for k in ("tn", "fp", "fn", "tp")] == [56, 16, 13, 28]
    assert (pathway["then"], pathway["statistics"]["referred"]["numerator"]) == ("w", 53)
    assert (alone["table"]["tp"], later["table"]["tp"]) == (17, 28)
    assert table("main")[0] == ["", "s", "w", "s then w"]
    assert "The sensitivity of the whole pathway was 68.3% (53.0 to 80.4; 28/41)" in words_of(
        "p.html"
    )


def test_a_referred_row_with_no_second_result_is_indeterminate_and_goals_are_on_the_pathway():
    data = ASAH.assign(w=ASAH["w"].where((ASAH["s"] == 0.2) & (ASAH.index != 112)))
    options = "--thresholds 0.1 0.4 --then w --cutoffs w <3 >=3"
    found = run(data, f"{options} --require indet_frac<=0.1 --require auroc>=0.5")
    _, later, pathway = found["results"]
    assert (pathway["table"]["indet_pos"], sum(later["table"].values())) == (1, 52)
    assert [(each["statistic"], each.get("then")) for each in found["requirements"]] == [
        ("auroc", None),
        ("indet_frac", "w"),
    ]


@pytest.mark.parametrize(
    ("calls", "options"),
    [(("Neg", "Pos"), "--calls Neg Grey Pos"), ((1, 5), "--thresholds 2 3")],
)
def test_an_invalid_result_is_an_outcome(calls, options):
    data = frame({(1, calls[1]): 90, (1, calls[0]): 10, (1, "Failed"): 30, (0, calls[0]): 70})
    found = run(data, f"{options} --invalid failed --export out")["statistics"]
    assert figures(found["sn_itd"]) == pytest.approx([0.692, 0.608, 0.765], abs=5e-4)
    assert (found["sn"]["estimate"], found["invalid_rate"]["estimate"]) == (0.9, 0.15)
    assert table("zones")[:2] == [
        ["Cases", "Negative", "Indeterminate", "Positive", "Invalid", "Total"],
        ["With the condition", "10", "0", "90", "30", "130"],
    ]
    assert "--invalid" in invoke(data, f"{options} --exclude Failed").stderr
    assert run(data, f"{options} --invalid failed --require sn_itd>=0.7", status=3)


def test_invalid_results_leave_the_tuning_and_scale_the_corrected_figures():
    rng = np.random.default_rng(0)
    valid = pd.DataFrame({"y": np.arange(80) % 2, "s": rng.normal(size=80) + np.arange(80) % 2})
    data = pd.concat([valid, frame({(1, "x"): 40})])
    found, alone = run(data, "--youden --invalid x"), run(valid, "--youden")
    assert found["band"] == alone["band"]
    each, own = found["statistics"]["sn_itd"], alone["statistics"]["sn_itd"]
    assert each["apparent"] == own["apparent"] / 2
    assert each["estimate"] == pytest.approx(own["estimate"] / 2, abs=0.005)
    assert each["apparent"] - each["estimate"] > 0.01


BLOCKED = frame({("1", 0.9): 800, ("", 0.9): 200, ("0", 0.1): 500, ("1", 0.1): 5, ("", 0.1): 3})


@pytest.mark.parametrize("most_held", [10**6, 0])
@pytest.mark.parametrize("choice", ["--thresholds 0.5 0.5", "--youden"])
def test_a_goal_must_hold_with_the_unlabelled_rows_against_it(most_held, choice, monkeypatch):
    monkeypatch.setattr("grayzone.report.load._holding.MOST_ROWS_HELD", most_held)
    found = run(BLOCKED, f"{choice} --drop-incomplete --require ppv>=0.98", status=3)
    worst = gz.evaluate(counts=[500, 200, 0, 5, 800, 0])["ppv"]
    assert found["statistics"]["ppv"]["low"] > 0.98
    assert found["requirements"][0]["limit"] == pytest.approx(worst.low)
    assert found["results"][0]["zones"]["unlabelled"] == {
        "negative": 3,
        "indeterminate": 0,
        "positive": 200,
        "invalid": 0,
    }


@pytest.mark.parametrize("goal", ["auroc>=0.5", "accuracy>=0.5", "lr_neg<=0.5", "indet_frac<=0.5"])
def test_no_labels_are_worse_for_a_goal_than_those_it_is_judged_by(goal):
    rng, name = np.random.default_rng(1), goal.partition("=")[0][:-1]
    y = np.arange(206) % 2
    scores, band = rng.normal(size=206) + y, gz.Band(0.2, 0.9)
    data = pd.DataFrame({"y": [*y[:200], *[None] * 6], "s": scores})
    made = gz.make_report(
        data, label="y", score="s", rules=band, drop_incomplete=True, require=goal
    )
    limits = [
        gz.evaluate(band, y_true=[*y[:200], *labels], y_score=scores)[name]
        for labels in product([0, 1], repeat=6)
    ]
    limits.append(made.results["s", 0, "All rows"][name])
    worst = min(each.low for each in limits) if ">" in goal else max(each.high for each in limits)
    assert json.loads(made.to_json())["requirements"][0]["limit"] == pytest.approx(worst, abs=1e-9)


def test_unverified_rows_are_allowed_for_as_begg_and_greenes_did():
    """Their liver scans: 263 of 429 positive ones were verified, and 81 of 221 negative ones."""
    data = frame(
        {("1", 1): 231, ("0", 1): 32, ("", 1): 166, ("1", 0): 27, ("0", 0): 54, ("", 0): 140}
    )
    found = run(data, "--thresholds 0.5 0.5 --unverified --require sn>=0.7")
    sn, sp = (found["statistics"][name]["estimate"] for name in ("sn", "sp"))
    assert (round(sn, 2), round(sp, 2), found["dropped_rows"]) == (0.84, 0.74, 0)
    assert "Begg CB, Greenes RA (1983)" in found["methods"]
    assert "--unverified" in invoke(data, "--thresholds 0.5 0.5").stderr
    assert "no rule" in invoke(data, "--youden --unverified").stderr
    unseen = pd.concat([data, frame({("", 0.5): 4})])
    assert "result is indeterminate" in invoke(unseen, "--thresholds 0.4 0.6 --unverified").stderr


@pytest.mark.parametrize("options", ["--budget 0.2 --by g", "--youden --compare t --cluster id"])
def test_a_frequency_table_gives_what_its_repeated_rows_give(options):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    columns = {"y": y, "s": rng.integers(5, size=60) + y, "t": rng.integers(4, size=60) + y}
    counts = pd.DataFrame(
        columns | {"g": np.arange(60) % 3, "id": range(60), "n": rng.integers(9, size=60)}
    )
    rows = counts.loc[counts.index.repeat(counts["n"])]
    assert run(counts, f"{options} --count n") == run(rows, options)
    made = gz.make_report(counts, label="y", score="s", count="n")
    assert made.results == gz.make_report(rows, label="y", score="s").results
    assert "is not a count" in invoke(counts.assign(n=0.5), "--count n").stderr


def test_a_frequency_table_of_billions_is_not_repeated():
    cells = {"tn": 5e9, "indet_neg": 10, "fp": 7e7, "fn": 3, "indet_pos": 2e6, "tp": 4e9}
    data = pd.DataFrame({"y": [0, 0, 0, 1, 1, 1], "s": [0, 1, 2] * 2, "n": cells.values()})
    found = run(data, "--thresholds 0.5 1.5 --count n")
    assert (found["table"], found["rows"]) == (cells, sum(cells.values()))
    assert found["statistics"]["sn"]["low"] == gz.evaluate(counts=cells)["sn"].low
    assert "need a row for each case" in invoke(data, "--count n --invalid x").stderr


def two_scores(rows=400):
    rng = np.random.default_rng(0)
    y, shared = np.arange(rows) % 2, rng.normal(size=rows)
    noisy = {name: shared + 2 * y + rng.normal(size=rows) / 4 for name in "st"}
    return pd.DataFrame({"y": y, **noisy, "age": rng.integers(30, 90, rows)})


def test_each_marker_has_its_own_rows_and_they_are_compared_on_the_shared_ones():
    data = two_scores()
    data.loc[:49, "s"], data.loc[40:99, "t"] = np.nan, np.nan
    found = run(data, "--compare t --own-rows --html p.html")
    for record, name in zip(found["results"], "st", strict=True):
        own = data.dropna(subset=name)
        expected = gz.evaluate(y_true=own["y"], y_score=own[name])["auroc"]
        assert figures(record["statistics"]["auroc"]) == figures(vars(expected))
    shared = data.dropna()
    test = gz.delong_test(y_true=shared["y"], y_score_a=shared["s"], y_score_b=shared["t"])
    assert found["comparison"]["delong"]["p_value"] == test.p_value
    assert (found["rows"], "on the 300 cases" in words_of("p.html")) == (390, True)


def test_a_goal_on_a_paired_difference_and_one_for_the_whole_cohort():
    data, band = two_scores(), gz.Band(1, 1)
    options = "--thresholds 1 1 --compare t --cutoffs t <1 >=1 --by age --cut age 50,65"
    pair = {"y_true": data["y"], "y_score_a": data["s"], "y_score_b": data["t"]}
    low = gz.bootstrap_difference(band, band, **pair)["sn"].low
    found = run(
        data, f"{options} --require-overall sn_difference>={low} --require-overall sn>=0.75"
    )
    assert [(each["group"], each.get("minus")) for each in found["requirements"]] == [
        (None, None),
        (None, "t"),
    ]
    assert run(data, f"{options} --require-overall sn_difference>{low}", status=3)
    assert run(data, f"{options} --require sn>=0.75", status=3)
    assert "--require-overall" in invoke(data, f"{options} --require sn_difference>=0").stderr
    assert (
        "the same rules"
        in invoke(data, "--thresholds 1 1 --compare t --require sn_difference>=0").stderr
    )
    sizes = {name: sum(each["table"].values()) for name, each in found["subgroups"].items()}
    counts = np.histogram(data["age"], [0, 50, 65, 200])[0].tolist()
    assert list(sizes.items()) == list(
        zip(["under 50", "50 to under 65", "65 or more"], counts, strict=True)
    )


def test_a_report_with_no_band_is_of_the_auroc():
    data = two_scores()
    found = run(data, "--by age --cut age 60 --require auroc>=0.8 --html p.html --docx p.docx")
    area = gz.evaluate(y_true=data["y"], y_score=data["s"])["auroc"]
    assert (list(found["statistics"]), found["band"]) == (["prevalence", "auroc"], None)
    assert f"(AUROC) of s was {area.estimate:.3f}" in words_of("p.html")
    assert "Sensitivity is" not in words_of("p.html")


def test_targets_hold_at_the_stated_prevalence():
    data = two_scores(4000)
    found = run(data, "--ppv 0.9 --prevalence 0.05")
    assert found["statistics"]["ppv"]["apparent"] >= 0.9
    made = gz.make_report(data, label="y", score="s", rules=gz.Targets(ppv=0.9), prevalence=0.05)
    assert made.results["s", 0, "All rows"].band == gz.Band(**found["band"])
    assert (
        "--tune-prevalence" in invoke(data, "--ppv 0.9 --prevalence 0.05 --prevalence 0.2").stderr
    )
    assert (
        run(data, "--sn 0.9 --prevalence 0.05 --prevalence 0.2")["band"]
        == run(data, "--sn 0.9")["band"]
    )


def test_small_risks_that_are_wrong_show_in_the_ece():
    data = frame({(1, 0.002): 50, (0, 0.002): 950, (1, 0.05): 2, (0, 0.05): 998})
    found = run(data, "--probabilities")["calibration"]["statistics"]
    assert found["ece"]["estimate"] == pytest.approx(0.048)


def test_each_front_end_names_its_own_options_and_leaves_users_text_alone():
    data = frame({("a --positive {cluster}", 1): 2, ("b", 2): 2})
    assert (
        "'a --positive {cluster}', 'b'; say which is the positive class with --positive"
        in invoke(data, "").stderr
    )
    with pytest.raises(
        ValueError, match=r"'a --positive \{cluster\}', 'b'; say .* with `positive`$"
    ):
        gz.make_report(data, label="y", score="s")
    spelled = two_scores().assign(g=["North", "north", "south", "south"] * 100)
    assert "add `match_case=True`." in " ".join(
        str(gz.make_report(spelled, label="y", score="s", by="g")).split()
    )


def test_groups_are_shown_as_typed_and_aligned():
    wcwidth, data = pytest.importorskip("wcwidth"), two_scores()
    data["month"] = pd.period_range("2024-01", periods=2, freq="M").repeat(200)
    data["range"], data["site"] = (
        pd.cut(data["age"], [0, 60, 120]),
        ["Site\xa0A", "Site\xa0A", "北京", "北京"] * 100,
    )
    made = gz.make_report(data, label="y", score="s", by=["month", "range", "site"])
    groups = json.loads(made.to_json())["results"][0]["subgroups"].values()
    assert [name for each in groups for name in each] == [
        "2024-01",
        "2024-02",
        "(0, 60]",
        "(60, 120]",
        "Site\xa0A",
        "北京",
    ]
    lines = [line for line in str(made).splitlines() if line.startswith(("Site\xa0A  ", "北京  "))]
    assert len({wcwidth.wcswidth(line.partition("200")[0]) for line in lines}) == 1 < len(lines)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_with_units_and_awkward_names():
    data = two_scores().assign(g=["Łódź\xa0µ", "a_b & 5% <x> {y} #~^|\\"] * 200)
    run(
        data, "--youden --by g --export out --unit s", "\u00d710⁹/L", "--name", "s", "Aβ₄₂ ≥ \u03b1"
    )
    inputs = "".join(f"\\input{{{path}}}" for path in Path("out").glob("*.tex"))
    packages = "\\usepackage[T1]{fontenc}\\usepackage{array,booktabs,longtable}"
    Path("all.tex").write_text(
        f"\\documentclass{{article}}{packages}\\begin{{document}}{inputs}\\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "all.tex"], capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout[-600:]


def test_the_methods_cite_what_the_report_holds_and_list_every_work():
    from grayzone.inference.intervals._table import TABLE
    from grayzone.report.write._references import cited_in

    plain, tuned = (
        run(two_scores(), options)["methods"] for options in ("--thresholds 0 1", "--youden")
    )
    assert ("Brown LD" in plain, "Efron" in plain, "Holm" in plain) == (True, False, False)
    assert "Efron B (1983)" in tuned
    assert "Tibshirani" not in tuned
    for row in TABLE:
        years = set(re.findall(r"\b(?:19|20)\d\d[ab]?\b", row.interval))
        assert len(cited_in([row.interval], "1")) == len(years) + 1, row.name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--score t --cutoffs s <1 >1 --require sn>=0.1", "t has no sn"),
        ("--compare t --youden --thresholds 9 9 --require sn_difference>=-1", "the same rules"),
        ("--compare t --youden --prevalence 0.1 --require ppv_difference>=-1", "sample's prev"),
        ("--compare t --youden --then y --require sp_difference>=-1", "a pathway"),
        ("--compare t --youden --invalid x --require sn_itd_difference>=-1", "not tuned"),
        (
            "--drop-incomplete --statistic average_precision --require average_precision>=0",
            "no label",
        ),
        ("--drop-incomplete --compare t --require auroc_difference>=-1", "no label"),
    ],
)
def test_a_goal_that_would_pass_over_something_is_refused(options, message):
    data = two_scores()
    data["y"] = data["y"].where((data.index > 0) | ("--drop" not in options))
    done = invoke(data, options)
    assert (done.exit_code in (1, 2), message in done.stderr) == (True, True)


def test_two_devices_are_compared_by_intention_to_diagnose():
    pairs = {(1, "P", "P"): 70, (1, "X", "P"): 25, (1, "P", "N"): 5, (0, "N", "N"): 100}
    options = "--calls N G P --compare t --invalid X --require sn_itd_difference>=-0.05"
    found = run(frame(pairs, "y s t"), options, status=3)["comparison"]["difference"]["statistics"]
    assert (found["sn_itd"]["estimate"], found["sn"]["estimate"]) == pytest.approx((-0.2, 5 / 75))


def test_the_invalid_share_needs_no_label():
    data = frame({("1", "P"): 50, ("0", "N"): 130, ("", "X"): 20})
    found = run(data, "--calls N G P --invalid X --drop-incomplete")["statistics"]["invalid_rate"]
    assert (found["numerator"], found["denominator"]) == (20, 200)


def test_a_group_stands_for_its_own_unverified_rows():
    both = {("1", 1): 80, ("0", 1): 20, ("1", 0): 2, ("0", 0): 18}
    cells = {(*row, site): n for row, n in both.items() for site in "ab"} | {("", 0, "b"): 180}
    groups = run(frame(cells, "y s g"), "--thresholds 0.5 0.5 --unverified --by g")["subgroups"]
    found = [each["statistics"]["sn"]["estimate"] for each in groups.values()]
    assert found == pytest.approx([80 / 82, 80 / 100])


def test_a_range_with_no_rows_misses_a_goal():
    found = run(two_scores(), "--by age --cut age 95 --require auroc>=0.5", status=3)
    assert [each["group"] for each in found["requirements"] if not each["met"]] == ["95 or more"]


def test_a_score_that_is_its_own_baseline_keeps_both_results():
    made = gz.make_report(two_scores(), label="y", score="s", compare="s", low="s")
    own, turned = (each["auroc"].estimate for each in made.results.values())
    assert own == pytest.approx(1 - turned) != 0.5


def test_no_bin_of_a_small_study_shows_one_patient():
    data = pd.DataFrame({"y": np.arange(24) % 2, "s": np.linspace(0.1, 0.9, 24)})
    assert min(run(data, "--probabilities")["calibration"]["reliability"]["count"]) >= 10

"""Many markers, rules and cohorts in one report."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from paper_cases import PAPER, RULES, SAME, table, words_of

import grayzone as gz
from grayzone.cli import main


def statistics(result):
    return json.loads(result.to_json())["statistics"]


def test_each_marker_rule_and_cohort_has_the_librarys_figures(report, columns):
    found, y = report(PAPER), columns["outcome"] == "Poor"
    results = iter(found["results"])
    for name in ("marker", "other", "risk"):
        tuning, test = ({"y_true": y[k], "y_score": columns[name][k]} for k in np.s_[:80, 80:])
        for rule in RULES:
            derivation, validation = next(results), next(results)
            expected = gz.evaluate(rule, **tuning, **SAME)
            assert (derivation["marker"], derivation["cohort"]) == (name, "Derivation")
            assert derivation["statistics"] == statistics(expected)
            assert validation["statistics"] == statistics(
                gz.evaluate(expected.band, **test, **SAME)
            )
            at = gz.evaluate(expected.band, **test, prevalence=0.2, **SAME)
            assert validation["at_prevalences"][1] == {
                "prevalence": 0.2,
                "statistics": statistics(at),
            }
            assert [len(each) for each in validation["subgroups"].values()] == [2, 4]
    assert next(results, None) is None
    alone = report("--sn 0.8 --sp 0.8 --split fold --by site --prevalence 0.05")
    for key in (
        "score",
        "rule",
        "band",
        "table",
        "statistics",
        "subgroups",
        "rows",
        "stated_prevalence",
    ):
        assert found[key] == alone[key]


def test_the_main_table_has_derivation_beside_validation_with_counts(report):
    found = report(f"{PAPER} --export out")
    header, *rows = table("main")
    assert header == ["", "", "Derivation", "Validation"]
    assert len({row[0] for row in rows}) == 9
    heading, _, *cells = next(row for row in rows if row[1] == "PPV")
    assert f"Negative if marker < {found['band']['lower']:.6g};" in heading
    for cell, result in zip(cells, found["results"], strict=False):
        each = result["statistics"]["ppv"]
        numbers = [100 * each[key] for key in ("estimate", "low", "high")]
        counts = f"{each['numerator']:.0f}/{each['denominator']:.0f}"
        counts = "apparent " * result["is_tuned_here"] + counts
        assert cell == "{:.1f}% ({:.1f} to {:.1f}), {}".format(*numbers, counts)
    cells = found["table"]
    totals, shares = (row[2:] for row in table("zones")[7:9])
    assert totals[1:] == [
        f"{n:.0f}" for n in (cells["indet_neg"] + cells["indet_pos"], cells["tp"] + cells["fp"], 80)
    ]
    assert shares[2] == f"{cells['tp'] / (cells['tp'] + cells['fp']):.1%}"


def test_differences_are_the_librarys_with_holms_adjustment(report, columns):
    multitest = pytest.importorskip("statsmodels.stats.multitest")
    assert {each["among"] for each in report(PAPER)["differences"]} == {"subgroups"}
    found = report(f"{PAPER} --compare-scores --compare-cohorts --export out")
    y = columns["outcome"][80:] == "Poor"
    by_kind = {
        k: [d for d in found["differences"] if d["among"] == k]
        for k in ("markers", "cohorts", "subgroups")
    }
    assert list(map(len, by_kind.values())) == [3 * 3, 9, 9 * (1 + 3)]
    for family in (by_kind["markers"][:3], by_kind["subgroups"][1:4]):
        for name in ("accuracy", "ppv", "npv"):
            expected = multitest.multipletests(
                [d["statistics"][name]["p_value"] for d in family], method="holm"
            )[1]
            assert [d["adjusted_p_values"][name] for d in family] == pytest.approx(expected)
    last = by_kind["markers"][2]
    pair = {"y_score_a": columns["other"][80:], "y_score_b": columns["risk"][80:]}
    assert last["delong"]["p_value"] == pytest.approx(gz.delong_test(y_true=y, **pair).p_value)
    own = [found["results"][k]["statistics"]["ppv"]["estimate"] for k in (7, 13)]
    assert last["statistics"]["ppv"]["estimate"] == pytest.approx(own[0] - own[1])
    row = next(r for r in table("markers-compared") if r[:2] == ["other minus risk", "PPV"])
    assert row[-1] == f"{last['adjusted_p_values']['ppv']:#.2g}"
    assert "Holm's (1979) method" in found["methods"]
    first = by_kind["subgroups"][0]
    band, sites = gz.Band(**found["band"]), columns["site"][80:]
    a, b = (
        gz.bootstrap_ci(
            band,
            y_true=y[sites == k],
            y_score=columns["marker"][80:][sites == k],
            **SAME,
        )
        for k in (first["first"], first["second"])
    )
    assert first["statistics"] == statistics(gz.compare_groups(a, b))


def test_clusters_get_obuchowskis_test(report, columns):
    options = "--youden --compare other --cluster patient"
    pair = {"y_score_a": columns["marker"], "y_score_b": columns["other"]}
    test = gz.delong_test(y_true=columns["outcome"] == "Poor", **pair, clusters=columns["patient"])
    assert report(options)["comparison"]["delong"]["p_value"] == test.p_value
    assert test.method == "obuchowski-paired"
    assert f"({test.low:.3f} to {test.high:.3f})" in report(options, prints=True)


def test_several_test_files_and_the_flow_of_cases(report, text):
    head, *lines = text.splitlines(keepends=True)
    Path("a.csv").write_text("".join([head, *lines[:60], "Unsure,1,a,1,1,1,1,test\n"]), "utf-8")
    Path("b.csv").write_text("".join([head, *lines[60:], "Poor,,a,1,1,1,1,test\n" * 2]), "utf-8")
    options = "--youden --exclude unsure --drop-incomplete --export out"
    found = report(f"{options} --test a.csv --test b.csv --name b.csv Lund --compare-cohorts")
    assert table("participants")[:5] == [
        ["", "Derivation", "Validation (a.csv)", "Lund"],
        ["Rows in the data", "160", "61", "102"],
        ["Left out, as outcome is 'unsure', which is excluded", "0", "1", "0"],
        ["Left out, as marker is a missing value", "0", "0", "2"],
        ["Analysed", "160", "60", "100"],
    ]
    assert (found["rows"], len(found["differences"])) == (60, 3)
    split = report(f"{options} --split fold", file="b.csv")["cohorts"]
    assert [each["left_out"] for each in split] == [{}, {"marker is a missing value": 2}]


def test_a_target_that_is_missed_on_validation_gets_a_remark(report):
    found = report("--sn 0.95 --sp 0.6 --split fold")
    values = {95: found["statistics"]["sn_rule_out"], 60: found["statistics"]["sp_rule_in"]}
    missed = [goal for goal, each in values.items() if each["estimate"] < goal / 100]
    assert (
        [int(re.search(r"target of (\d+)%", text)[1]) for text in found["missed_targets"]]
        == missed
        != []
    )
    assert report("--sn 0.95 --sp 0.6")["missed_targets"] == []


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("negative", "positive"),
    [("<=0.2", ">0.7"), ("<0.2", ">=0.7"), (">=0.7", "<0.2"), (">0.7", "<=0.2"), ("<=0.2", ">0.2")],
)
def test_published_cutoffs_have_their_own_ends_and_direction(report, kind, negative, positive):
    pandas, scores = (
        pytest.importorskip("pandas"),
        np.repeat([0.1, 0.2, 0.5, 0.7, 0.9], [1, 2, 4, 8, 16]),
    )
    frame = pandas.DataFrame({"outcome": "Poor", "marker": scores.astype(kind), "other": 1.0})
    frame.to_parquet("s.parquet")
    expected = [
        pandas.eval(f"scores {each}", local_dict={"scores": scores}).sum()
        for each in (negative, positive)
    ]
    for file in ("s.parquet", "*.parquet"):
        options = (
            f"--score other --score marker --cutoffs marker {negative} {positive} "
            "--cutoffs other <0 >2"
        )
        cells = report(options, file=file)["results"][1]["table"]
        assert [cells["fn"], cells["tp"]] == expected
    assert f"if marker {re.sub('(?=0)', ' ', negative)}" in report(options, file=file, prints=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cutoffs marker <=2 >=2", "both negative and positive"),
        ("--cutoffs marker 1 >2", "give a sign and a number"),
        ("--cutoffs marker <1 <2", "point the same way"),
        ("--cutoffs marker <1 >2 --low marker", "its cut-offs and bands must agree"),
        ("--cutoffs mark <1 >2", "'mark' is not a score"),
        ("--score marker --score other --thresholds 1 2", "use --cutoffs"),
        ("--score marker --score marker --youden", "given twice"),
        ("--youden --unit other mg", "'other' is not a score"),
        ("--youden --method wilson --cluster patient", "for independent rows"),
        ("--youden --counts tn=1,fp=1,indet_neg=1,fn=1,tp=1,indet_pos=1", "remove FILES"),
        ("--counts 1,2,3,4,5,6", "name each of the six cells"),
    ],
)
def test_what_cannot_be_meant_is_refused(report, options, message):
    assert message in report(options, fails=True)


def test_rules_come_in_the_order_typed_and_the_command_keeps_it(report):
    options = "--youden --thresholds 1 3 --budget 0.1 --thresholds 2 4 --budget 0.3 --json out.json"
    report(options, prints=True)
    first = json.loads(Path("out.json").read_text())
    assert [each["rule_title"] for each in first["results"]] == [
        "Youden's cut-off",
        "given thresholds",
        "given thresholds (2)",
        "at most 10% indeterminate",
        "at most 30% indeterminate",
    ]
    CliRunner().invoke(main, shlex.split(first["command"])[1:])
    assert json.loads(Path("out.json").read_text()) == first


def test_a_repeat_of_any_other_option_is_a_warning(report):
    words = "report scores.csv --label site --label outcome --positive Poor --score marker --youden"
    done = CliRunner().invoke(main, words)
    assert (done.exit_code, done.stderr) == (
        0,
        ("Warning: --label is given 2 times, and only the last counts.\n"),
    )


@pytest.mark.parametrize(("method", "peer"), [("wilson", "wilson"), ("clopper-pearson", "beta")])
def test_textbook_intervals_from_rows_and_from_a_published_table(report, method, peer):
    proportion = pytest.importorskip("statsmodels.stats.proportion")
    found = report(f"--thresholds 1 3 --method {method} --by site --compare other")
    for each in (found["statistics"]["ppv"], found["subgroups"]["Zürich"]["statistics"]["sn"]):
        expected = proportion.proportion_confint(
            each["numerator"], each["denominator"], method=peer
        )
        assert (each["low"], each["high"]) == pytest.approx(expected)
    assert "do not allow for that" in report(f"--youden --method {method}")["warnings"][0]
    cells = ", ".join(f"{name}={count:.0f}" for name, count in sorted(found["table"].items()))
    done = CliRunner().invoke(
        main, ["report", "--counts", cells, "--method", method, "--json", "-", "--html", "p.html"]
    )
    del found["statistics"]["auroc"]
    assert json.loads(done.stdout)["statistics"] == found["statistics"]
    assert ("We analysed 160 cases: 54 with the condition and 106 without") in words_of("p.html")


def test_a_band_file_names_its_score_and_rule(report):
    report("--budget 0.2 --score risk --save-band band.json")
    saved = json.loads(Path("band.json").read_text())
    rule = {"name": "Budget", "indet_frac": 0.2}
    assert [saved[key] for key in ("version", "score", "rule", "grayzone")] == [
        2,
        "risk",
        rule,
        gz.__version__,
    ]
    assert report("--band band.json --score risk")["warnings"] == []
    said = report("--band band.json", fails=True)
    assert "was saved for 'risk'" in said
    assert "name it with --band-score" in said
    assert report("--band band.json --band-score marker")["band"]["lower"] == saved["lower"]
    both = report("--score marker --score risk --youden --band band.json")["results"]
    assert [each["marker"] for each in both if each["rule_title"] == "given thresholds"] == ["risk"]


def test_a_stated_prevalence_hides_no_missed_target_and_each_is_judged(report):
    options = "--ppv 0.8 --npv 0.97 --tune-prevalence 0.3 --split fold"
    missed = report(options)["missed_targets"]
    assert report(f"{options} --prevalence 0.1")["missed_targets"] == missed != []
    words = "report scores.csv --label outcome --positive Poor --score marker --thresholds 1 3"
    done = CliRunner().invoke(
        main, f"{words} --require ppv>=0.5 --prevalence 0.6 --prevalence 0.01"
    )
    assert (done.exit_code, done.stderr.count("\n")) == (3, 1)
    assert "for 1% prevalence" in done.stderr
    done = CliRunner().invoke(
        main,
        f"{words.replace('--thresholds 1 3', '--cutoffs marker <1 >3')} --score weight "
        "--require auroc>=0.6",
    )
    assert "Missed: auroc >= 0.6 for weight," in done.stderr


def test_a_band_that_is_saved_again_keeps_its_score_and_rule(report):
    report("--budget 0.2 --score risk --save-band first.json")
    report("--band first.json --band-score marker --save-band second.json")
    assert Path("second.json").read_text() == Path("first.json").read_text()


def test_rows_without_a_group_are_shown_but_not_tested(report, text):
    Path("s.csv").write_text(text.replace("Zürich", "", 20), "utf-8")
    found = report("--youden --by site --compare marker", file="s.csv")
    assert (len(found["subgroups"]), [each["first"] for each in found["differences"]]) == (
        3,
        ["marker", "Zürich"],
    )

"""What a report says, to the letter."""

import html
import os
import re
from pathlib import Path

import numpy as np
import pytest

import grayzone as gz

EXPECTED = Path(__file__).parent / "expected"
LOW, OR = " --low-is-positive", "; otherwise indeterminate."
REPORTS = {
    "tuned": "--sn 0.85 --sp 0.9 --score risk --compare other --by site --probabilities "
    "--cluster patient --weight weight --prevalence 0.05 --level 0.9 --seed 3 --resamples 1000",
    "named": "--npv 0.97 --ppv 0.9 --method bca --compare other --by site --prevalence 0.2",
    "held-out": "--sn 0.8 --sp 0.7 --confidence 0.6 --split fold --compare risk --resamples 400",
    "given": "--thresholds 1 3 --low-is-positive --compare other --compare-direction high "
    "--by site --cluster patient --method basic",
}


def flowing(text):
    return " ".join(text.split())


def row(text, label):
    line = next(x for x in text.splitlines() if x.strip().startswith(f"{label}  "))
    return re.split(r" {2,}", line.strip())[1:]


def write(scores, labels, name="s.csv", **more):
    columns = {"outcome": np.where(labels, "Poor", "Good"), "marker": scores, **more}
    lines = [columns, *zip(*columns.values(), strict=True)]
    Path(name).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))


def grades():
    """The WFNS grades of the aSAH study (Turck and others, 2010), as counts."""
    counts = [37, 20, 3, 8, 4, 2, 12, 1, 8, 18]
    return np.repeat([1, 2, 3, 4, 5] * 2, counts), np.repeat([0] * 5 + [1] * 5, counts)


@pytest.mark.parametrize("name", REPORTS)
def test_whole_reports(report, text, name):
    """To accept new wording, run this with GRAYZONE_REWRITE=1 and read the files' diff."""
    Path("s.csv").write_text(text + "Poor,,Zürich,79,,,1,test\n", "utf-8")
    options = f"{REPORTS[name]} --drop-incomplete"
    printed, record = report(options, file="s.csv", prints=True), report(options, file="s.csv")
    if name == "given":  # the first few of its 80 groups will do
        printed = re.sub(r"(?m)^([3-9]|\d\d) +2 .*\n", "", printed)
    methods = re.sub(r"(?<=[a-z%)†]{2})\. ", ".\n", record["methods"].replace(gz.__version__, "V"))
    found, path = f"{printed}\n{methods}\n", EXPECTED / f"{name}.txt"
    if os.environ.get("GRAYZONE_REWRITE"):
        path.write_text(found, "utf-8")
    assert found == path.read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "sentence", "negatives", "positives"),
    [
        ("2 4", "Negative if marker < 2; positive if marker >= 4" + OR, "37 23 12", "2 13 26"),
        (
            "2 4" + LOW,
            "Positive if marker <= 2; negative if marker > 4" + OR,
            "4 11 57",
            "18 9 14",
        ),
        ("3 3", "Negative if marker < 3; positive if marker >= 3.", "57 0 15", "14 0 27"),
        ("2 inf", "Negative if marker < 2; never positive" + OR, "37 35 0", "2 39 0"),
        ("-inf 5", "Never negative; positive if marker >= 5" + OR, "0 68 4", "0 23 18"),
        ("-inf 4" + LOW, "Never positive; negative if marker > 4" + OR, "4 68 0", "18 23 0"),
        ("inf inf", "Always negative.", "72 0 0", "41 0 0"),
        ("-inf -inf", "Always positive.", "0 0 72", "0 0 41"),
        ("inf inf" + LOW, "Always positive.", "0 0 72", "0 0 41"),
    ],
)
def test_the_decision_sentence_and_the_table(report, options, sentence, negatives, positives):
    write(*grades())
    printed = report(f"--thresholds {options}", file="s.csv", prints=True)
    assert sentence in printed.splitlines()
    assert "called negative  indeterminate  called positive" in printed
    assert (row(printed, "negatives"), row(printed, "positives")) == (
        negatives.split(),
        positives.split(),
    )


def test_what_to_quote_comes_first_and_is_the_tables_own(report, columns):
    rows = {"y_true": columns["outcome"] == "Poor", "y_score": columns["marker"]}
    for method in "auto", "percentile":
        result = gz.bootstrap_ci(gz.Budget(0.2), **rows, method=method, num_bootstrap=200, rng=0)
        printed, each = report(f"--budget 0.2 --method {method}", prints=True), result["sn"]
        statistics = printed.partition("\nStatistics\n")[2] or printed
        sn, sp, share = (
            row(statistics, x)[0] for x in ("Sensitivity", "Specificity", "Indeterminate share")
        )
        assert sn == f"{each.estimate:.3f} ({each.low:.3f} to {each.high:.3f})"
        assert (
            f"To quote: sensitivity {sn} and specificity {sp} among determinate cases, with a "
            f"share of {share} indeterminate. In brackets are 95% confidence intervals."
        ) in flowing(printed.partition("called negative")[0])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            "--sn 0.8 --sp 0.9",
            "sensitivity and rule-in specificity of at least 80% and 90%.",
        ),
        ("--npv 0.9 --ppv 0.8", "NPV and PPV of at least 90% and 80% at the sample's prevalence."),
        ("--budget 0.25", "among determinate cases, with at most 25% of cases indeterminate."),
    ],
)
def test_the_methods_paragraph_has_the_rule(report, options, words):
    assert words in report(options)["methods"]


def test_a_band_that_calls_nobody_positive_is_a_warning(report):
    wfns, labels = grades()
    write(wfns, labels, flat=0 * wfns, steady=labels + np.sin(np.arange(113)))
    printed = report("--sn 0.95 --sp 0.95", file="s.csv", prints=True)
    assert "Warning: The band calls nobody positive" in printed.partition("To quote")[0]
    assert printed.count("calls nobody") == 1
    assert row(printed, "Positive predictive value")[0] == "undefined"
    second = report("--sn 0.95 --sp 0.95 --score steady --compare marker", file="s.csv")
    assert second["warnings"][0].startswith("For marker with rule-out")
    assert "The band calls nobody positive" in second["warnings"][0]
    given = report("--thresholds 2 4 --compare flat", file="s.csv")
    assert given["warnings"] == [
        "For flat: Every row has the same score, so it cannot tell the classes apart."
    ]
    write(wfns, 0 * labels + 1, other=wfns)
    (warning,) = report("--thresholds 2 4 --compare other", file="s.csv")["warnings"]
    assert "there is no negative case" in warning


def test_the_second_scores_notes_reach_the_terminal_and_the_page(report):
    options = "--npv 0.9 --ppv 0.95 --score other --compare marker"
    record = report(f"{options} --html page.html")["comparison"]
    note = record["notes"][record["note_codes"].index("no-band")]
    assert note.startswith(
        f"No band met the rule in {record['statistics']['lower']['num_undefined']} of"
    )
    assert f" For marker with NPV 90% and PPV 95%: {note}" in flowing(report(options, prints=True))
    assert f" 95%: {note}</p>" in html.unescape(Path("page.html").read_text("utf-8"))


def test_held_out_rows_are_tuned_with_their_weights(report, columns):
    tuning = columns["fold"] == "train"
    found = report("--sn 0.7 --sp 0.8 --split fold --weight weight --compare other")
    for record, score in (found, "marker"), (found["comparison"], "other"):
        rows = {"y_true": columns["outcome"][tuning] == "Poor", "y_score": columns[score][tuning]}
        weighted, plain = (
            gz.select_band(gz.Targets(sn=0.7, sp=0.8), **rows, weights=w)
            for w in (columns["weight"][tuning], None)
        )
        assert gz.Band(**record["band"]) == weighted != plain


def test_a_group_of_one_row_follows_the_options(report):
    scores, labels = grades()
    write(scores, labels, site=["big"] * 111 + ["weightless", "lone"], w=[1] * 111 + [0, 2])
    groups = report(
        "--thresholds 2 4 --by site --weight w --level 0.8 --prevalence 0.1", file="s.csv"
    )["subgroups"]
    lone = groups.pop("lone")
    assert list(groups) == ["big"]
    assert (lone["confidence_level"], lone["method"], lone["table"]["tp"]) == (0.8, "auto", 2)
    assert lone["statistics"]["sn"]["low"] == pytest.approx(-np.log(0.8))  # Poisson's limit for 1/1
    assert "10% prevalence" in lone["statistics"]["ppv"]["label"]


def test_a_calibrated_score_shows_no_rounding_noise(report):
    write(np.repeat([0.1, 0.3, 0.7, 1], 10), np.arange(40) % 10 < np.repeat([1, 3, 7, 10], 10))
    printed = report("--thresholds 0.2 0.5 --probabilities", file="s.csv", prints=True)
    assert row(printed, "Expected calibration error")[0].startswith("0.000 (0.000 to ")
    assert row(printed, "Calibration slope (1 is ideal)")[0].startswith("1.000 (")
    assert row(printed, "Calibration in the large (0 is ideal)")[0].startswith("0.000 (")
    found = report("--thresholds 0.2 0.5 --probabilities", file="s.csv")["calibration"]
    assert found["statistics"]["ece"]["estimate"] >= 0
    write(np.repeat([0.1, 0.3, 0.7, 1], 10), np.arange(40) % 10 < np.repeat([1, 3, 7, 9], 10))
    printed = report("--thresholds 0.2 0.5 --probabilities", file="s.csv", prints=True)
    assert row(printed, "Calibration slope (1 is ideal)") == ["undefined"]
    assert "exactly 0 or 1 that were wrong, and there are 1." in flowing(printed)


def test_the_json_describes_the_study(report):
    found = report("--sn 0.8 --sp 0.7 --split fold --compare other --prevalence 0.1 --by site")
    rule = {"name": "Targets", "sn": 0.8, "sp": 0.7, "npv": None, "ppv": None, "confidence": None}
    expected = {
        "format": "grayzone.report",
        "version": 1,
        "score": {"name": "marker", "low_is_positive": False},
        "rule": rule,
        "rows": 80,
        "tuning_rows": 80,
        "dropped_rows": 0,
        "stated_prevalence": 0.1,
        "calibration": None,
    }
    assert {key: found[key] for key in expected} == expected
    assert (found["comparison"]["score"]["name"], found["comparison"]["rule"]) == ("other", rule)
    given = report("--thresholds 1 3 --split fold --compare other")
    assert (given["rule"], given["tuning_rows"], given["comparison"]["table"]) == (None,) * 3


def test_a_note_names_only_the_statistics_that_its_table_shows(report):
    printed = flowing(report("--npv 0.8 --ppv 0.7 --compare other", prints=True))
    assert (
        'The rules hold "Positive predictive value" and "Negative predictive value" at' in printed
    )
    options = "--thresholds -2 2.5 --compare other --method wilson"
    about_other = flowing(report(options, prints=True)).partition("For other: With so few")[2]
    assert "Sensitivity, determinate" in about_other
    assert "Likelihood ratio" not in about_other.partition("may be too narrow")[0]


def test_low_scores_mirror_both_thresholds_intervals(report, columns):
    write(-columns["marker"], columns["outcome"] == "Poor")
    high = report("--sn 0.8 --sp 0.8")["statistics"]
    low = report("--sn 0.8 --sp 0.8 --low-is-positive", file="s.csv")
    for name, other in ("lower", "upper"), ("upper", "lower"):
        each, mirror = low["statistics"][name], high[other]
        assert (each["estimate"], each["low"], each["high"]) == (
            -mirror["estimate"],
            -mirror["high"],
            -mirror["low"],
        )
        assert each["label"] == f"{name.title()} threshold"


def test_a_second_score_and_calibration_follow_the_weights_and_the_level(report, columns):
    options = "--thresholds 0.2 0.5 --score risk --compare other --probabilities --weight weight"
    found = report(f"{options} --level 0.8 --prevalence 0.1")
    rows = {
        "y_true": columns["outcome"] == "Poor",
        "weights": columns["weight"],
        "confidence_level": 0.8,
    }
    test = gz.delong_test(**rows, y_score_a=columns["risk"], y_score_b=columns["other"])
    table = gz.reliability(**rows, y_prob=columns["risk"], strategy="quantile")
    assert found["comparison"]["delong"]["low"] == test.low
    assert found["calibration"]["reliability"]["accuracy_low"][0] == table.accuracy_low[0]
    assert (found["comparison"]["band"], found["comparison"]["notes"]) == (None, [])
    for direction in ("low", "high"):
        printed = flowing(report(f"{options} --compare-direction {direction}", prints=True))
        assert f"{direction.capitalize()} values count as positive." in printed


def test_rows_of_weight_zero_do_not_make_a_group(report):
    scores, labels = grades()
    site = ["big"] * 107 + ["pair"] * 3 + ["lone\x07"] * 3
    patient = [*range(107), 107, 108, 109, 110, 110, 110]
    write(scores, labels, site=site, patient=patient, w=[1] * 107 + [0, 0.5, 1, 0, 1, 1])
    options = "--thresholds 2 4 --by site --weight w --cluster patient"
    groups = report(options, file="s.csv")["subgroups"]
    assert [each["table"]["tp"] for each in groups.values()][1:] == [2, 1.5]
    sn = groups["lone\x07"]["statistics"]["sn"]
    assert (sn["estimate"], sn["low"], sn["high"]) == (1, None, None)
    assert "\nFor lone\\x07: One cluster cannot show" in report(options, file="s.csv", prints=True)


@pytest.mark.parametrize(("method", "name"), [("percentile",) * 2, ("basic",) * 2, ("bca", "BCa")])
def test_the_methods_paragraph_names_the_method(report, method, name):
    methods = report(f"--thresholds 1 3 --method {method}")["methods"]
    assert f"{name} " in methods.partition("two-sided, at 95%.")[2]
    assert "drew 200 resamples" in methods


def test_given_thresholds_keep_their_digits_and_tuned_ones_are_short(report):
    scores, labels = grades()
    write(scores / 7, labels, site=np.arange(113) % 7)
    given = report("--thresholds 0.123456789012345 0.5", file="s.csv")["methods"]
    assert given.startswith(
        "The thresholds were given, and evaluated on 113 cases (41 positive, 72 negative). "
        "Negative if marker < 0.123456789012345; "
    )
    tuned = report("--budget 0", file="s.csv")["methods"]
    assert " chose the pair that maximised the lesser of sensitivity and specificity" in tuned
    assert re.search(r"Negative if marker < 0\.\d{6};", tuned)
    printed = report("--thresholds 5 9 --by site --resamples 9", file="s.csv", prints=True)
    assert "For 0, 1, 2, 3, 4 and 2 more: A class or a result is absent" in printed
    assert report("--budget 0 --json -", prints=True).startswith('{\n  "command": ')


def test_added_statistics_are_reported_and_compared(report, columns):
    metrics = pytest.importorskip("sklearn.metrics")
    options = "--budget 0.2 --statistic average_precision --statistic F1 --compare other"
    printed, found = report(options, prints=True), report(options)
    a, b = (
        metrics.average_precision_score(columns["outcome"] == "Poor", columns[k])
        for k in ("marker", "other")
    )
    own, _, compared = printed.partition("\nStatistics\n")[2].partition("Markers compared")
    assert row(own, "Average precision")[0].startswith(f"{a:.3f} (")
    assert (
        row(own, "F1 score, determinate cases")[1] == f"{found['statistics']['f1']['apparent']:.3f}"
    )
    first, second, _, p = row(compared, "Average precision")
    difference = found["comparison"]["difference"]["statistics"]["average_precision"]
    assert (first, second, p) == (f"{a:.3f}", f"{b:.3f}", f"{difference['p_value']:#.2g}")
    assert "(Boyd, Eng and Page, 2013)" in found["methods"]


def test_warnings_about_direction(report):
    low = report("--thresholds 1 3 --low-is-positive --split fold --cluster patient")["warnings"]
    assert low == ["The AUROC of marker is below 0.5. Do high values mean positive?"]
    printed = flowing(report("--sn 0.9 --sp 0.9 --compare other --method bca", prints=True))
    assert "For other: With so few" not in printed  # its thresholds' intervals are not shown

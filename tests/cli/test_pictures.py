"""Which figures a report has, and what they show."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest

import grayzone as gz

_pictures = pytest.importorskip("grayzone.report.render._pictures")


@pytest.fixture
def drawn(monkeypatch):
    """The axes, or the list of them, of each figure that a page draws, by the figure's key."""
    found = {}

    def record(picture, *kinds):
        axes = _pictures.drawn(picture).axes
        found[picture.key] = axes if axes[1:] else axes[0]
        return [b""]

    monkeypatch.setattr("grayzone.report.render._html.rendered", record)
    return found


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ("--sn 0.8 --sp 0.8", "flow distribution roc prevalence"),
        ("--budget 0 --split fold --by site", "flow distribution roc roc-2 forest prevalence"),
        ("--budget 0.2", "flow distribution roc prevalence budget"),
        (
            "--thresholds 0.2 0.5 --score risk --probabilities --compare other",
            "flow distribution roc prevalence calibration reliability",
        ),
    ],
)
def test_only_the_figures_that_the_analysis_calls_for(report, drawn, options, keys):
    report(f"{options} --html page.html")
    assert list(drawn) == keys.split()


def test_a_small_study_has_a_dot_for_each_case_on_its_side_of_the_thresholds(report, drawn):
    cells = report("--thresholds 1.004 2.99 --html page.html")["table"]
    ax = drawn["distribution"]
    found = [
        np.histogram(ax.lines[k].get_ydata(), [0, 1.004, 2.99, 1e9])[0].tolist() for k in (0, 1)
    ]
    assert found == [
        [cells[k] for k in row.split()] for row in ("tn indet_neg fp", "fn indet_pos tp")
    ]
    assert ax.get_yscale() == "log"


def test_a_skewed_marker_gets_a_log_axis_in_its_own_units(report, drawn, monkeypatch):
    monkeypatch.setattr("grayzone.report.analyse._curves._MOST_DOTS", 100)
    options = "--score marker --score other --low-is-positive --youden --unit marker ng/L"
    band = report(f"{options} --positive Good --classes ill well --html page.html")["band"]
    skewed, even = drawn["distribution"]
    assert (skewed.get_xscale(), even.get_xscale()) == ("log", "linear")
    assert skewed.get_xlabel().startswith("marker (ng/L)")
    assert {line.get_xdata()[0] for line in skewed.lines} == {band["lower"]}
    assert [text.get_text() for text in skewed.get_legend().texts] == ["With ill", "With well"]
    assert [sum(patch.get_data().values) for patch in skewed.patches] == pytest.approx([1, 1])


def test_each_cohorts_roc_has_every_marker_with_its_two_points(report, columns, drawn):
    metrics = pytest.importorskip("sklearn.metrics")
    options = "--sn 0.9 --sp 0.9 --compare other --split fold --weight weight --html p.html"
    report(options)
    assert len(drawn["roc"].collections) == 0
    found = report(f"{options} --roc-bands")
    for key, half, results in (("roc", np.s_[:80], [0, 2]), ("roc-2", np.s_[80:], [1, 3])):
        ax, y, w = drawn[key], columns["outcome"][half] == "Poor", columns["weight"][half]
        assert len(ax.collections) == 2
        for k, name in enumerate(["marker", "other"]):
            curve, dots = ax.lines[1 + 2 * k : 3 + 2 * k]
            scores, band = columns[name][half], found["results"][results[k]]["band"]
            area = metrics.roc_auc_score(y, scores, sample_weight=w)
            assert metrics.auc(*curve.get_data()) == pytest.approx(area)
            assert f"{name}, AUROC {area:.3f} (" in ax.figure.legends[0].texts[k].get_text()
            rates = [
                [
                    np.average(scores[y == label] >= band[end], weights=w[y == label])
                    for label in (0, 1)
                ]
                for end in ("upper", "lower")
            ]
            assert dots.get_xydata() == pytest.approx(np.array(rates))


def test_the_forest_has_counts_the_overall_line_and_the_tests(report, drawn):
    found, ax = report("--thresholds 1 3 --by site --html p.html"), drawn["forest"][0]
    groups = [each["statistics"]["sn"] for each in found["subgroups"].values()]
    assert ax.collections[0].get_segments()[0][0, 0] == found["statistics"]["sn"]["estimate"]
    assert [list(line.get_xdata()) for line in ax.lines[2::2]] == [
        [each["low"], each["high"]] for each in groups
    ]
    p_value = found["differences"][0]["adjusted_p_values"]["sn"]
    counts = [f"{each['numerator']:.0f}/{each['denominator']:.0f}" for each in groups]
    assert {counts[0], f"{counts[1]}, P = {p_value:#.2g}"} <= {text.get_text() for text in ax.texts}


def test_the_forest_shows_every_group(report, text, drawn):
    head, *lines = text.splitlines()
    wards = (f"{line},ward {k % 50}" for k, line in enumerate(lines))
    Path("s.csv").write_text("\n".join([f"{head},ward", *wards]), "utf-8")
    report("--thresholds 1 3 --by ward --html p.html", file="s.csv")
    shown = [
        y.get_text() for key in ("forest", "forest-2") for y in drawn[key][0].get_yticklabels()
    ]
    assert [name for name in shown if "ward" in name] == [f"ward {k}" for k in range(50)]


def test_the_curves_over_prevalence_pass_through_the_tables_figures(report, drawn):
    found = report("--thresholds 1 3 --prevalence 0.1 --html p.html")["statistics"]
    at = [np.interp(0.1, *line.get_data()) for line in drawn["prevalence"].lines[:3]]
    names = "ppv", "npv", "indet_frac_at_prevalence"
    assert at == pytest.approx([found[name]["estimate"] for name in names])


def test_calibration_follows_the_bins_and_marks_the_band(report, columns, drawn):
    options = "--thresholds 0.2 0.5 --score risk --risk risk --bins 4 --bin-strategy quantile"
    found = report(f"{options} --html p.html")
    assert found["calibration"]["reliability"]["count"] == pytest.approx([40] * 4, abs=1)
    assert "4 bins of equal counts" in found["methods"]
    rows = {"y_true": columns["outcome"] == "Poor", "y_score": columns["risk"]}
    for ax, kind in zip(drawn["calibration"], ("calibration", "net_benefit"), strict=True):
        curve = gz.bootstrap_curve(kind, **rows, rng=0)
        assert ax.lines[0].get_ydata().tolist() == curve.estimate.tolist()
        assert {line.get_xdata()[0] for line in ax.lines[-2:]} == {0.2, 0.5}


def test_budgets_are_drawn_from_the_tuning_rows(report, columns, drawn):
    report("--budget 0.3 --split fold --html p.html")
    graph = gz.IndetSnEqSpGraph.build(
        y_true=columns["outcome"][:80] == "Poor", y_score=columns["marker"][:80]
    )
    curve, mark = drawn["budget"][0].lines
    expected = np.unique(graph.at_budget(np.linspace(0, 1, 101)).min_sn_sp).tolist()
    assert (curve.get_ydata()[:-1].tolist(), mark.get_xdata()[0]) == (expected, 0.3)


@pytest.mark.parametrize("label", ["Good", "Poor"])
def test_one_class_has_no_curves(report, drawn, label):
    Path("s.csv").write_text(f"outcome,marker\n{label},1\n{label},2\n")
    report("--thresholds 1 2 --html page.html", file="s.csv")
    assert list(drawn) == ["flow", "distribution"]


def test_many_rows_get_curves_without_bands(report, drawn, monkeypatch):
    monkeypatch.setattr("grayzone.report.analyse._curves.MOST_ROWS_FOR_A_BAND", 100)
    report("--youden --score risk --probabilities --html p.html")
    assert (
        len(drawn["roc"].collections),
        "shading holds" in Path("p.html").read_text("utf-8"),
    ) == (0, False)


def test_a_page_repeats_exactly_and_its_text_is_text(report, text):
    Path("s.csv").write_text(text.replace("Zürich", "北京").replace("other", "<b>"), "utf-8")
    pages = []
    for _ in range(2):
        found = report("--thresholds 1 3 --compare <b> --html page.html", file="s.csv")
        pages.append(Path("page.html").read_text("utf-8"))
    assert pages[0] == pages[1]
    assert ("<b>" in pages[0], "&lt;b&gt;" in pages[0]) == (False, True)
    assert found["methods"][:150].replace("<", "&lt;").replace(">=", "≥") in pages[0]
    svg = base64.b64decode(re.findall(r'"data:image/svg\+xml;base64,([^"]+)"', pages[0])[0])
    assert re.search(rb"font-size: 7.5px[^>]*>Tested with marker</text>", svg)

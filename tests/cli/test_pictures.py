"""What the page's pictures are drawn from."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest

import grayzone as gz

plot = pytest.importorskip("grayzone.plot")


@pytest.fixture
def drawn(monkeypatch):
    """The arguments of each plot, by its name."""
    calls = {}
    for name in plot.__all__:

        def record(*given, ax, name=name, **named):
            assert ax.figure.get_constrained_layout()
            calls.setdefault(name, []).append((*given, named, ax.figure.get_size_inches().tolist()))

        monkeypatch.setattr(plot, name, record)
    return calls


def test_curves_come_from_the_tuning_rows_and_the_histogram_from_the_others(report, columns, drawn):
    options = "--budget 0.3 --split fold --weight weight --low-is-positive --positive Good"
    found = report(f"{options} --html page.html")
    rows = {
        "y_true": columns["outcome"] == "Good",
        "y_score": -columns["marker"],
        "weights": columns["weight"],
    }
    tuning, test = ({k: v[half] for k, v in rows.items()} for half in (np.s_[:80], np.s_[80:]))
    ((band, named, size),) = drawn["distributions"]
    assert (band.lower, size) == (-found["band"]["upper"], [4.4, 3.5])
    assert named == {"table": gz.ScoreTable.from_rows(**test), "negated_scores": True}

    pairs, ((curves, *_),) = gz.IndetSnSpArray.build(**tuning), drawn["roc_curves"]
    assert list(curves) == [0, 0.2, 0.3, 0.4]
    assert curves.pop(0) == gz.IndetRocCurve.build(**tuning)
    assert curves == {budget: pairs.roc_curve(budget) for budget in curves}
    assert drawn["sn_eq_sp"][0][0] == pairs.sn_eq_sp_graph()
    assert drawn["thresholds"][0][:2] == (pairs.sn_eq_sp_graph(), {"negated_scores": True})
    assert Path("page.html").read_text("utf-8").count("in the tuning rows.") == 4  # and the alts


def test_forests_and_the_diagram_show_the_reports_figures(report, drawn):
    found = report(
        "--budget 0 --score risk --compare other --by site --probabilities --html p.html"
    )
    shown = [{name: each.low for name, each in call[0].items()} for call in drawn["forest"]]
    assert shown[:4] == [
        {name: group["statistics"][key]["low"] for name, group in found["subgroups"].items()}
        for key in ("sn", "sp", "indet_frac", "auroc")
    ]
    scores = {"risk": found, "other": found["comparison"]}
    assert shown[4] == {name: each["statistics"]["auroc"]["low"] for name, each in scores.items()}
    assert drawn["forest"][0][-1] == pytest.approx([4.4, 1.62])
    assert drawn["reliability_diagram"][0][0].ece == found["calibration"]["reliability"]["ece"]


@pytest.mark.parametrize("label", ["Good", "Poor"])
def test_one_class_has_no_curves(report, drawn, label):
    Path("s.csv").write_text(f"outcome,marker\n{label},1\n{label},2\n")
    report("--thresholds 1 2 --html page.html", file="s.csv")
    assert list(drawn) == ["distributions"]


def test_many_scores_are_thinned_to_what_can_be_seen(report, drawn):
    Path("s.csv").write_text("outcome,marker\n" + "".join(f"{k % 2},{k}\n" for k in range(5000)))
    report("--budget 0 --label outcome --html page.html", file="s.csv")
    thresholds = drawn["roc_curves"][0][0][0].lower_thresh
    assert (len(thresholds), np.abs(np.diff(thresholds[1:-1])).max()) == (2000, 3)


def test_a_page_repeats_exactly_and_its_text_is_text(report, text):
    Path("s.csv").write_text(text.replace("Zürich", "北京").replace("other", "<b>"), "utf-8")
    pages = []
    for _ in range(2):
        found = report("--thresholds 1 3 --compare <b> --html page.html", file="s.csv")
        pages.append(Path("page.html").read_text("utf-8"))
    assert pages[0] == pages[1]
    assert ("<b>" in pages[0], "&lt;b&gt;" in pages[0]) == (False, True)
    assert found["methods"][:150].replace("<", "&lt;").replace(">", "&gt;") in pages[0]
    svg = base64.b64decode(re.findall(r'"data:image/svg\+xml;base64,([^"]+)"', pages[0])[0])
    assert re.search(rb"font-size: 10px[^>]*>Share of the class</text>", svg)

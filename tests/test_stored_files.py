"""What each released format version stored must always open. Never rewrite a fixture."""

import gzip
import json
import pickle
import re

import numpy as np
import pytest

import grayzone as gz
from helpers import FIXTURES

DATA = {"y_true": [0, 1, 0, 1], "y_score": [0.1, 0.4, 0.5, 0.8]}


def test_band_files_of_version_1():
    assert gz.Band.load(FIXTURES / "band-1.json") == gz.Band(0.1 + 0.2, np.inf)
    assert gz.Band.load(FIXTURES / "band-1-low.json") == gz.Band(2, 7, low_is_positive=True)


def test_band_files_of_version_2():
    assert gz.Band.load(FIXTURES / "band-2.json", score="Glucose") == gz.Band(0.1 + 0.2, 7)
    with pytest.raises(ValueError, match="saved for 'glucose', but is applied to 'risk'"):
        gz.Band.load(FIXTURES / "band-2.json", score="risk")


def test_pickles_of_version_1():
    stored = pickle.loads((FIXTURES / "results-1.pickle").read_bytes())
    pairs = gz.IndetSnSpArray.build(**DATA)
    assert stored["arrays"] == [pairs, pairs.roc_curve(0), pairs.sn_eq_sp_graph()]
    assert stored["arrays"][0].sn_eq_sp_graph() == pairs.sn_eq_sp_graph()
    assert stored["choices"] == [gz.Band(1, 2), gz.Budget(0.5), gz.Targets(sn=0.9, sp=0.8)]
    assert "ECE 0.3500" in repr(stored["reliability"])
    assert "Brier" not in repr(stored["reliability"])
    result = stored["evaluation"]
    assert (result.band, result.seed, result["auroc"].estimate) == (gz.Band(0.25, 0.65), 7, 0.75)
    assert result["sn"].distribution.shape == (8,)
    assert (len(result.notes) > 0, result.note_codes) == (True, ())
    assert '"Budget"' in result.to_json()
    assert "out of bag" in repr(result)


@pytest.mark.parametrize("source", ["rows", "parts"])
def test_reports_of_version_1(source, tmp_path):
    """Beside each report, the fixture has the JSON that its release wrote for it."""
    pytest.importorskip("python_calamine")
    stored = pickle.loads(gzip.decompress((FIXTURES / "reports-1.pickle.gz").read_bytes()))[source]
    report, then = stored["report"], json.loads(stored["json"])
    now = json.loads(report.to_json())
    for key in ("statistics", "table", "cohorts", "differences", "requirements"):
        assert now[key] == then[key]
    assert [each["statistics"] for each in now["results"]] == [
        each["statistics"] for each in then["results"]
    ]
    figures = [re.findall(r"\d[\d.]*\d", text) for text in (str(report), stored["text"])]
    assert figures[0][:25] == figures[1][:25]
    assert str(report).splitlines()[0] == stored["text"].splitlines()[0]
    band = report.results["m", 0, then["cohorts"][-1]["name"]].band
    assert (band.lower, band.decide([0, 99]).tolist()) == (then["band"]["lower"], [1, 0])
    assert b"Cases" not in pickle.dumps(report)
    assert pickle.loads(pickle.dumps(report)).to_json() == report.to_json()
    report.save(html=tmp_path / "page.html", band=tmp_path / "band.json")
    assert "<img" in (tmp_path / "page.html").read_text("utf-8")
    saved = json.loads((tmp_path / "band.json").read_text())
    assert saved.items() >= (then["band"] | {"low_is_positive": True}).items()

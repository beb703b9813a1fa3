"""Where low means positive, everything equals the analysis of the negatives, in the own units."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import grayzone as gz
from helpers import binormal

HIGH = binormal(400, 1.5)
HIGH["y_score"] = HIGH["y_score"].round(1)
LOW = HIGH | {"y_score": -HIGH["y_score"]}
RULES = [
    gz.Budget(0.3),
    gz.Targets(sn=0.9, sp=0.9),
    gz.Targets(ppv=0.6, confidence=0.8),
    gz.Costs(fp=2, fn=5, indet=1),
    gz.Youden(),
]
SEEDED = {"num_bootstrap": 50, "rng": 0}


def mirrored(band):
    return gz.Band(-band.upper, -band.lower, not band.low_is_positive)


def test_a_low_band_is_positive_up_to_lower_and_negative_above_upper():
    band = gz.Band(2, 7, low_is_positive=True)
    scores = [-np.inf, 2, np.nextafter(2, 3), 7, np.nextafter(7, 8), np.inf]
    assert band.decide(scores).tolist() == [1, 1, 2, 2, 0, 0]
    assert band.decide(np.uint8([0, 5, 200])).tolist() == [1, 2, 0]
    assert gz.Band(2**60, 2**60, True).decide([2**60, 2**60 + 1]).tolist() == [1, 0]
    assert band != gz.Band(2, 7)
    assert pickle.loads(pickle.dumps(band)) == eval(repr(band), vars(gz)) == band


def test_a_file_keeps_the_direction(tmp_path):
    (band := gz.Band(2, np.inf, low_is_positive=True)).save(path := tmp_path / "band.json")
    assert gz.Band.load(path) == band
    assert json.loads(path.read_text())["lower"] == 2


@pytest.mark.parametrize("rule", RULES, ids=repr)
@pytest.mark.parametrize("form", ["rows", "weights", "table"])
def test_rules_and_results_mirror_those_of_the_negatives(rule, form):
    low, high = LOW, HIGH
    if form == "weights" and not rule.needs_independent_rows:
        low, high = (rows | {"weights": 1 + np.arange(400) % 3} for rows in (LOW, HIGH))
    elif form == "table":
        low, high = ({"table": gz.ScoreTable.from_rows(**rows)} for rows in (LOW, HIGH))
    band = gz.select_band(rule, **low, low_is_positive=True)
    assert band == mirrored(gz.select_band(rule, **high))
    added = {"statistics": {"f1": gz.stats.FScore(), "ap": gz.stats.AveragePrecision()}}
    options = added | SEEDED
    for call in gz.evaluate, gz.bootstrap_ci:
        result = call(band, **low, **options)
        assert (result.band, result) == (band, call(mirrored(band), **high, **options))
    tuned = gz.bootstrap_ci(rule, **low, low_is_positive=True, **SEEDED)
    expected = gz.bootstrap_ci(rule, **high, **SEEDED)
    assert (tuned.band, tuned["sn"], tuned["lower"].estimate) == (band, expected["sn"], band.lower)
    np.testing.assert_array_equal(
        [tuned["lower"].low, tuned["upper"].high], [-expected["upper"].high, -expected["lower"].low]
    )
    np.testing.assert_array_equal(tuned["lower"].distribution, -expected["upper"].distribution)


def test_the_table_is_that_of_the_bands_own_decisions():
    band = gz.Band(-1, -0.3, low_is_positive=True)  # rows lie at both thresholds
    cells = np.bincount(3 * LOW["y_true"] + band.decide(LOW["y_score"]))
    assert gz.evaluate(band, **LOW).table.ravel().tolist() == cells.tolist()
    cost = gz.stats.Cost(fp=1, fn=10, indet=100).compute(gz.ScoreTable.from_rows(**LOW), band)
    assert cost == pytest.approx(cells @ [0, 1, 100, 10, 0, 100] / 400)


@pytest.mark.parametrize("bits", [2, 6])
@pytest.mark.parametrize("marker", [LOW["y_score"], 1 / (1 + np.exp(HIGH["y_score"] - 2))])
def test_a_coarse_table_gives_exact_counts(bits, marker):
    rows = LOW | {"y_score": marker}
    table = gz.ScoreTable.from_rows(**rows)
    for rule in RULES[:2]:
        tuned = gz.bootstrap_ci(rule, table=table.coarsen(bits), low_is_positive=True, **SEEDED)
        assert tuned.table.tolist() == gz.evaluate(tuned.band, **rows).table.tolist()
    band = gz.Band(*np.quantile(marker, [0.3, 0.6], method="lower"), low_is_positive=True)
    kept = gz.evaluate(band, table=table.coarsen(bits, keep=band))
    assert kept.table.tolist() == gz.evaluate(band, **rows).table.tolist()
    with pytest.raises(ValueError, match="not on its grid"):
        gz.evaluate(band, table=table.coarsen(bits))


def test_two_scores_may_differ_in_direction():
    other, band = HIGH["y_score"] + np.sin(np.arange(400)), gz.Band(0.3, 1)
    pair = {"y_true": HIGH["y_true"], "y_score_a": HIGH["y_score"], "y_score_b": other}
    mixed = pair | {"y_score_b": -other}
    assert gz.delong_test(**mixed, low_is_positive=(False, True)) == gz.delong_test(**pair)
    expected = gz.bootstrap_difference(band, band, **pair, **SEEDED)
    assert gz.bootstrap_difference(band, mirrored(band), **mixed, **SEEDED) == expected
    rules = RULES[0], RULES[0]
    found = gz.bootstrap_difference(*rules, **mixed, low_is_positive=(False, True), **SEEDED)
    assert found == gz.bootstrap_difference(*rules, **pair, **SEEDED)


def test_curves_and_the_auroc():
    assert gz.evaluate(**LOW, low_is_positive=True) == gz.evaluate(**HIGH)
    curve = gz.bootstrap_curve("roc", **LOW, low_is_positive=True, **SEEDED)
    assert curve == gz.bootstrap_curve("roc", **HIGH, **SEEDED)
    with pytest.raises(ValueError, match="leave out low_is_positive"):
        gz.bootstrap_curve("calibration", **LOW, low_is_positive=True)


def test_grades():
    rows = {"y_true": [3, 12, 9, 11, 20, 15], "y_score": [6, 5, 4, 3, 2, 1], "cuts": [9, 14]}
    bands = gz.select_bands(gz.Targets(sn=1, sp=1), **rows, low_is_positive=True)
    assert np.array(bands.decide([6, 5, 3, 1])).tolist() == [[0, 0, 1, 2], [0, 1, 1, 2]]
    with pytest.raises(ValueError, match="has both directions"):
        gz.Bands([bands[0], replace(bands[1], low_is_positive=False)], bands.cuts)


@pytest.mark.parametrize("rule", RULES, ids=repr)
@pytest.mark.parametrize("call", [gz.select_band, gz.bootstrap_ci])
def test_a_rule_on_a_score_that_runs_the_other_way_is_refused(rule, call):
    with pytest.raises(ValueError, match="its low values seem to .* pass low_is_positive=True"):
        call(rule, **LOW)
    with pytest.raises(ValueError, match="its high values seem to .* pass low_is_positive=False"):
        call(rule, **HIGH, low_is_positive=True)


def test_a_tiny_reversed_study_is_refused_and_a_useless_score_seldom_is():
    with pytest.raises(ValueError, match="low_is_positive=True"):
        gz.select_band(gz.Youden(), y_true=[1] * 4 + [0] * 4, y_score=range(8))
    refused = 0
    for seed in range(1000):
        try:
            gz.select_band(gz.Youden(), **binormal(100, 0, seed))
        except ValueError:
            refused += 1
    assert refused <= 5


def test_a_direction_is_never_overridden_or_guessed():
    with pytest.raises(ValueError, match="low_is_positive = True contradicts Band"):
        gz.evaluate(gz.Band(0, 1), **LOW, low_is_positive=True)
    with pytest.raises(ValueError, match="low_is_positive = 'high'; pass True or False"):
        gz.select_band(gz.Youden(), **HIGH, low_is_positive="high")


def test_a_reports_band_decides_in_the_markers_units(tmp_path):
    pytest.importorskip("python_calamine")
    data = {"y": [1, 1, 1, 0, 1, 0, 0, 0] * 20, "m": list(range(1, 9)) * 20}
    asked = {"label": "y", "score": "m", "num_bootstrap": 20}
    rule = gz.Targets(sn=0.99, sp=0.99)
    report = gz.make_report(data, **asked, low="m", rules=rule)
    result = report.results["m", 0, "All rows"]
    assert result.band == gz.Band(3.5, 5.5, low_is_positive=True)
    assert result.band.decide([1, 8]).tolist() == [1, 0]
    report.save(band=tmp_path / "band.json")
    again = gz.make_report(data, **asked, rules=gz.Band.load(tmp_path / "band.json"))
    assert again.results["m", 0, "All rows"].table.tolist() == result.table.tolist()
    with pytest.raises(ValueError, match="m has an AUROC of 0.062 .* add it to `low`"):
        gz.make_report(data, **asked, rules=rule)
    with pytest.raises(ValueError, match="both low and high m"):
        gz.make_report(data, **asked, low="m", rules=gz.Band(3.5, 5.5))

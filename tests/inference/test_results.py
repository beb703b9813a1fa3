"""A result as people and programs read it."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import grayzone as gz
from helpers import binormal

COUNTS = {"tn": 45, "fp": 5, "indet_neg": 10, "fn": 4, "tp": 1300, "indet_pos": 8}


def cells(line):
    return [cell.strip() for cell in line.split("  ") if cell.strip()]


def test_the_printed_table_has_the_zones_in_the_order_of_the_scores():
    result = gz.evaluate(counts=COUNTS, confidence_level=0.9)
    assert list(map(cells, str(result).splitlines()[:5])) == [
        ["called negative", "indeterminate", "called positive"],
        ["negatives", "45", "10", "5"],
        ["positives", "4", "8", "1,300"],
        ["statistic", "estimate", "90% interval", "method", "n/N"],
        ["sn", "0.997", "0.993 to 0.999", "modified-wilson", "1,300/1,304"],
    ]
    assert result._repr_html_().startswith(
        "<table><tr><th></th><th>called negative</th><th>indeterminate</th><th>called positive</th>"
        "</tr><tr><td>negatives</td><td>45</td><td>10</td><td>5</td></tr>"
    )
    assert json.loads(result.to_json())["table"] == COUNTS


def test_a_tuned_result_prints_its_band_its_seed_and_its_notes():
    data = binormal(1000) | {"weights": 0.1}
    result = gz.bootstrap_ci(gz.Budget(0.2), **data, num_bootstrap=1000, rng=12)
    lines, sn, upper = str(result).splitlines(), result["sn"], result["upper"]
    assert lines[0] == f"{result.band!r}, chosen by Budget(indet_frac=0.2)"
    below = np.sum((data["y_score"] < result.band.lower) & (data["y_true"] == 0))
    assert cells(lines[2])[1] == str(below / 10)
    assert cells(lines[4]) == [
        "statistic",
        "target",
        "estimate",
        "95% interval",
        "method",
        "apparent",
        "n/N",
    ]
    assert cells(lines[5])[:2] == ["indet_frac", "0.200"]
    assert cells(lines[6]) == [
        "sn",
        f"{sn.estimate:.3f}",
        f"{sn.low:.3f} to {sn.high:.3f}",
        "corrected-clopper-pearson",
        f"{sn.apparent:.3f}",
        f"{sn.numerator:g}/{sn.denominator:g}",
    ]
    assert cells(lines[-4]) == ["upper", f"{upper.estimate:.6g}", "no interval", "withheld"]
    assert lines[-2:] == ["1,000 resamples, seed 12", upper.reason]
    assert float(sn) == sn.estimate
    assert result._repr_html_().endswith(f"<p>{lines[-2]}</p><p>{lines[-1]}</p>")
    record = json.loads(result.to_json())
    del record["statistics"], record["table"]
    assert record == {
        "format": "grayzone.evaluation",
        "version": 1,
        "grayzone": gz.__version__,
        "band": {"lower": result.band.lower, "upper": result.band.upper},
        "rule": {"name": "Budget", "indet_frac": 0.2},
        "confidence_level": 0.95,
        "method": "auto",
        "seed": 12,
        "num_bootstrap": 1000,
        "notes": list(result.notes),
        "note_codes": ["threshold"],
        "auroc_error_bound": None,
    }
    fixed = gz.evaluate(gz.Band(0, 1), **data)
    assert str(fixed).splitlines()[0] == "Band(lower=0.0, upper=1.0)"


def test_results_with_undefined_figures_are_equal():
    def run(seed):
        return gz.bootstrap_ci(gz.Budget(0), **binormal(50), num_bootstrap=50, rng=seed)

    first = run(0)
    assert np.isnan(first["lr_indet"].estimate)
    assert first == run(0) == pickle.loads(pickle.dumps(first)) != run(1)
    assert len({first["lr_indet"], run(0)["lr_indet"], replace(first["lr_indet"], low=0.0)}) == 2
    assert first["sn"] != first["sn"].estimate


def test_a_results_table_can_be_evaluated():
    result = gz.evaluate(counts=COUNTS)
    assert gz.evaluate(counts=result.table.ravel()) == result
    with pytest.raises(ValueError, match=r"shape \(2, 3\); pass six numbers"):
        gz.evaluate(counts=result.table)  # a paper's table may have its columns in another order


@pytest.mark.parametrize("method", ["auto", "percentile", "basic", "bca"])
def test_every_function_follows_the_confidence_level(method):
    y, s = binormal(2000).values()
    band, options = (
        gz.Band(0.2, 1),
        {"y_true": y, "method": method, "num_bootstrap": 1000, "rng": 0},
    )
    for run in (
        lambda **more: gz.bootstrap_ci(band, y_score=s, **more)["sp"],
        lambda **more: gz.bootstrap_difference(band, band, y_score_a=s, y_score_b=-s, **more)["sp"],
        lambda **more: gz.bootstrap_calibration(y_prob=s % 1, **more)["brier"],
    ):
        half, usual = run(**options, confidence_level=0.5), run(**options)
        ratio = (half.high - half.low) / (usual.high - usual.low)
        assert ratio == pytest.approx(0.674 / 1.96, rel=0.12)


@pytest.mark.parametrize("in_tasks", [False, True])
def test_the_progress_bar_counts_every_resample(monkeypatch, capsys, in_tasks):
    from tqdm.auto import tqdm

    counts, close = [], tqdm.close
    monkeypatch.setattr(tqdm, "close", lambda bar: (counts.append((bar.n, bar.total)), close(bar)))
    (y, s), band = binormal(50).values(), gz.Band(0, 1)
    with ThreadPoolExecutor(1) as pool:
        options = {"y_score_a": s, "y_score_b": s, "executor": pool if in_tasks else None}
        gz.bootstrap_difference(band, band, y_true=y, **options)
        assert capsys.readouterr().err == ""
        gz.bootstrap_difference(band, band, y_true=y, **options, progress=True)
    assert set(counts) == {(2000, 2000)}
    assert "/2000" in capsys.readouterr().err


def test_an_estimate_and_a_frame_as_they_print():
    result = gz.evaluate(gz.Band(2, 3), y_true=[0, 0, 1, 1], y_score=[1, 2, 3, 4])
    assert (
        repr(result["auroc"]) == "Area under the ROC curve: 1.000 (0.342 to 1.000, birnbaum-klose)"
    )
    assert result["auroc"].num_undefined == 0
    assert result.to_json().startswith('{\n  "format": ')
    assert "</td></tr></table><table><tr><th>statistic</th>" in result._repr_html_()
    with pytest.raises(KeyError, match="'se' is not in this result; choose from sn, sp, "):
        result["se"]
    for frozen in result, result["sn"]:
        with pytest.raises(AttributeError):
            frozen.method = "other"
    pytest.importorskip("pandas")
    assert result.to_dataframe().index.name == "statistic"

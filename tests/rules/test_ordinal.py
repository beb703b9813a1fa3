"""A band for each cut of a grade."""

import json
import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import grayzone as gz
from helpers import FIXTURES

_rng = np.random.default_rng(0)
GRADES = _rng.integers(0, 28, 400)
ROWS = {"y_true": GRADES, "y_score": GRADES + 4 * _rng.normal(size=400)}
STORED = gz.Bands([gz.Band(-np.inf, 0.1 + 0.2), gz.Band(1, 2)], cuts=[9, 14.5])


@pytest.mark.parametrize("rule", [gz.Budget(0.2), gz.Targets(sn=0.95, sp=0.95), gz.Youden()])
def test_each_band_is_that_of_the_grades_above_its_cut(rule):
    rows = {"y_score": ROWS["y_score"], "weights": np.arange(400) % 3}
    bands = gz.select_bands(rule, y_true=GRADES, **rows, cuts=[9, 14])
    assert list(bands) == [gz.select_band(rule, y_true=k <= GRADES, **rows) for k in (10, 15)]


def test_every_mix_of_decisions_gives_a_range_that_each_band_allows():
    saying = {0: gz.Band(1, 1), 1: gz.Band(-1, -1), 2: gz.Band(-1, 1)}
    for calls in product(saying, repeat=3):
        least, greatest = gz.Bands([saying[call] for call in calls], [1, 2, 3]).decide(0.0)
        ways = product(*[(0, 1) if call == 2 else (call,) for call in calls])
        levels = [
            level for way in ways for level in range(4) if way == (1,) * level + (0,) * (3 - level)
        ]
        assert 0 <= least <= greatest <= 3
        assert (least, greatest) == (min(levels), max(levels)) if levels else least < greatest
    assert gz.Bands([saying[0], saying[1]], [1, 2]).decide(0.0) == (0, 2)


@pytest.mark.parametrize("is_low", [False, True])
def test_bands_are_saved_to_the_bit(is_low, tmp_path):
    bands = gz.Bands([replace(band, low_is_positive=is_low) for band in STORED], STORED.cuts)
    bands.save(path := tmp_path / "bands.json")
    assert gz.Bands.load(path) == bands
    assert json.loads(path.read_text())["bands"][1]["lower"] == 1
    with pytest.raises(ValueError, match="read it with Bands.load"):
        gz.Band.load(path)


def test_files_and_pickles_of_version_1():
    assert gz.Bands.load(FIXTURES / "bands-1.json") == STORED
    assert pickle.loads((FIXTURES / "bands-1.pickle").read_bytes()) == STORED


@pytest.mark.parametrize(
    "bands", [None, [], [1], [{"cut": 1}], [{"lower": 1, "upper": 2}]], ids=str
)
def test_a_damaged_file_is_named(bands, tmp_path):
    (path := tmp_path / "x").write_text(
        json.dumps({"format": "grayzone.bands", "version": 1, "bands": bands})
    )
    with pytest.raises(ValueError, match="x is not a usable band file"):
        gz.Bands.load(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cuts": [14, 9]}, "finite, rising grades"),
        ({"y_score": np.ones((400, 5))}, "such as the expected grade"),
        ({"cuts": []}, "finite, rising grades"),
        ({"cuts": [9, 27]}, "cuts has 27, and y_true runs from 0 to 27"),
        ({"y_true": np.where(GRADES == 3, np.nan, GRADES)}, r"y_true\[\d+\] = nan is missing"),
        ({"rule": gz.Targets(sn=0.999, confidence=0.9)}, "^for grades above 9, sn 0.999"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        gz.select_bands(**{"rule": gz.Youden(), "cuts": [9, 14], **ROWS, **arguments})

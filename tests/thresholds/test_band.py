import dataclasses
import json
from fractions import Fraction

import numpy as np
import pytest

import grayzone as gz


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble])
def test_decide_is_exact_for_floats(dtype):
    for threshold in (0.1, 0.7, 1 / 3, -2049.5, 1e-9):
        near = dtype(threshold)
        scores = np.array([np.nextafter(near, -np.inf), near, np.nextafter(near, np.inf)], dtype)
        above = np.array([Fraction(*s.as_integer_ratio()) >= Fraction(threshold) for s in scores])
        assert gz.Band(threshold, np.inf).decide(scores).tolist() == (2 * above).tolist()
        assert gz.Band(-np.inf, threshold).decide(scores).tolist() == (2 - above).tolist()


@pytest.mark.parametrize(
    ("dtype", "edge"), [(np.int64, 2**60), (np.int64, -(2**62)), (np.uint64, 2**63)]
)
def test_decide_is_exact_for_large_integers(dtype, edge):
    scores = np.array([edge - 1, edge, edge + 1, np.iinfo(dtype).max], dtype)
    assert gz.Band(edge, 2.0**64).decide(scores).tolist() == [0, 2, 2, 2]


def test_decide_keeps_the_shape():
    assert gz.Band(1, 2).decide([[0, 1], [2, 3]]).tolist() == [[0, 2], [1, 1]]
    assert gz.Band(1, 2).decide(1.5) == 2
    with pytest.raises(ValueError, match=r"scores\[1\] = nan"):
        gz.Band(1, 2).decide([1, np.nan])


def test_a_band_is_an_immutable_value():
    assert {gz.Band(np.float32(0.5), 1)} == {gz.Band(0.5, 1.0)}
    with pytest.raises(dataclasses.FrozenInstanceError):
        gz.Band(0, 1).lower = 3
    for lower in (2, np.nan, "0", [0, 1], None):
        with pytest.raises(ValueError, match="lower"):
            gz.Band(lower, 1)


def test_files_keep_every_bit(tmp_path):
    values = np.random.default_rng(0).integers(0, 2**64, 100, np.uint64).view(np.float64)
    for value in [*values[~np.isnan(values)], -0.0, 5e-324, -np.inf]:
        gz.Band(value, np.inf).save(tmp_path / "band.json")
        band = gz.Band.load(tmp_path / "band.json")
        assert (band.lower.hex(), band.upper) == (value.hex(), np.inf)
    json.loads((tmp_path / "band.json").read_text(), parse_constant=pytest.fail)
    assert [path.name for path in tmp_path.iterdir()] == ["band.json"]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 99}, "upgrade"), ({"format": "x"}, "Band.save"), ({"lower": 5}, "above"),
     ({"upper": None}, "upper is None"), ({"upper": True}, "upper is True")],
)  # fmt: skip
def test_bad_files(tmp_path, change, message):
    record = {"format": "grayzone.band", "version": 1, "lower": 0, "upper": 1}
    (tmp_path / "band.json").write_text(json.dumps(record | change))
    with pytest.raises(ValueError, match=f"band.json.*{message}"):
        gz.Band.load(tmp_path / "band.json")

"""Inputs that other libraries get wrong or refuse obscurely."""

import numpy as np
import pytest

import grayzone as gz
from helpers import binormal, misaligned

build = gz.IndetSnSpArray.build
Y, S, W = np.array([0, 1, 0, 1, 1, 0]), np.array([1.0, 5, 3, 2, 6, 4]), np.array([1, 2, 1, 3, 1, 1])


def auroc(y, s=None, w=None, thresh=None):
    s = np.arange(len(y)) if s is None else s
    return gz.IndetRocCurve.build(thresh, y_true=y, y_score=s, weights=w).auc()


CONTAINERS = {
    "list": np.ndarray.tolist,
    "column": lambda a: a[:, None],
    "matrix": lambda a: np.asfortranarray(a.reshape(2, 3)),
    "strided": lambda a: np.repeat(a, 2)[::2],
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "read-only, misaligned": misaligned,
    "object": lambda a: a.astype(object),
    "longdouble": lambda a: a.astype(np.longdouble),
    "series": lambda a: pytest.importorskip("pandas").Series(a, index=np.argsort(a)),
    "nullable": lambda a: pytest.importorskip("pandas").Series(a).convert_dtypes(),
    "polars": lambda a: pytest.importorskip("polars").Series(a),
    "arrow": lambda a: pytest.importorskip("pyarrow").chunked_array([a[:2], a[2:]]),
}


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_containers(wrap):
    expected = build(y_true=Y, y_score=S, weights=W)
    assert build(y_true=wrap(Y), y_score=wrap(S), weights=wrap(W)) == expected


def test_label_types():
    assert auroc(Y.astype(bool), S) == auroc(Y[:, None], S) == auroc(Y, S)
    assert auroc(np.uint8([0] + [1] * 256), [0] + [1] * 256) == 1
    graph = gz.IndetSnEqSpGraph.build(y_true=np.float32([0, 0, 1, 0, 1]), y_score=range(5))
    assert graph.at_budget(0.4).sp == 1
    assert build(0.5, 0.5, y_true=[0.1, 0.3], y_score=[0, 1]).sn == pytest.approx(0.75)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_any_two_distinct_scores_are_separated(dtype):
    info, inf = np.finfo(dtype), np.inf
    pairs = [[1, 1 + info.eps], [0, info.smallest_subnormal], [-info.smallest_subnormal, 0]]
    pairs += [[info.max * 0.6, info.max], [0, inf], [-inf, 0], [-inf, inf], [-inf, info.min * 0.9]]
    for scores in np.array(pairs, dtype):
        data = {"y_true": [0, 1], "y_score": scores}
        assert gz.IndetRocCurve.build(**data).auc() == 1
        best = gz.IndetSnEqSpGraph.build(**data).at_budget(0)
        assert best.eval(**data).min_sn_sp == 1
        assert gz.Band(best.lower_thresh, best.upper_thresh).decide(scores).tolist() == [0, 1]
    assert auroc([0, 1], np.array([-0.0, 0.0], dtype)) == 0.5


def test_integers_beyond_float64_are_refused_when_they_would_tie():
    with pytest.raises(ValueError, match="float64 would make equal"):
        auroc([0, 1], [2**60, 2**60 + 1])


def test_awkward_weights():
    assert auroc([0, 1, 0], w=[0.2, 0.1, 0.3]) == pytest.approx(0.4)
    assert auroc([0, 1], w=np.float32([0.3, 0.1])) == auroc([0, 1, 1], w=[0.1, 1e9, 1e8]) == 1
    assert build(2, 2, y_true=[1, 0], y_score=[0, 1], weights=[1e17, 1]).sp == 1
    light = build(y_true=[0, 1, 0, 1], y_score=range(4), weights=[1e17, 1, 1, 1e17])
    assert np.all(light.roc_curve(0).lower_thresh == light.roc_curve(0).upper_thresh)


def test_auc_of_given_thresholds_in_any_order():
    assert auroc([0, 1, 1], thresh=[0.5, 1.5]) == auroc([0, 1, 1], thresh=[1.5, 0.5]) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_true": 2 * Y - 1}, r"y_true\[0\] = -1 .*holds -1, 1"),
        ({"y_true": Y + 1}, r"y_true\[1\] = 2 .*holds 1, 2"),
        ({"y_true": [0, 1, np.nan, 1, 1, 0]}, r"y_true\[2\] = nan"),
        ({"y_true": list("ababab")}, "y_true must hold numbers, but holds 'a', 'b'"),
        ({"y_true": [], "y_score": []}, "y_true is empty"),
        ({"y_score": [1, 2, 3, np.nan, np.nan, 1]}, r"y_score\[3\] = nan"),
        ({"y_score": [1, None, 3, 4, 5, 6]}, r"y_score\[1\] = None"),
        ({"y_score": np.ma.masked_equal(S, 3)}, r"y_score\[2\] = 3.0 is masked"),
        ({"y_score": S[:5]}, r"y_score has shape \(5,\).*position 5"),
        ({"y_score": S.reshape(3, 2), "y_true": Y.reshape(2, 3)}, "y_score has shape"),
        ({"y_score": S + 1j}, "y_score must hold numbers"),
        ({"y_score": [[1], [1, 2]]}, "y_score is not an array"),
        ({"weights": [1, 1, -1, 1, 1, 1]}, r"weights\[2\] = -1"),
        ({"weights": [1, np.inf, 1, 1, 1, 1]}, r"weights\[1\] = inf"),
        ({"weights": [np.nan] * 6}, r"weights\[0\] = nan"),
        ({"weights": [0] * 6}, "weights are all 0"),
        ({"weights": [1e308] * 6}, "weights add up to inf"),
        ({"weights": [1]}, "weights has shape"),
        ({"upper_thresh": [1, np.nan]}, r"upper_thresh\[1\] = nan"),
        ({"lower_thresh": [1, 3], "upper_thresh": [2, 2]}, r"lower_thresh\[1\] = 3.0 is above"),
        ({"lower_thresh": [1, 3], "upper_thresh": [4, 4, 4]}, "in pairs"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        build(**{"y_true": Y, "y_score": S, **change})


def test_one_class_warns_at_the_callers_line():
    with pytest.warns(UserWarning, match="no positives") as caught:
        curve = build(y_true=[0, 0], y_score=[1, 2], eps=1e-3).roc_curve()
    assert caught[0].filename == __file__
    assert (curve.sn.tolist(), curve.sp.tolist()) == ([0], [1])


def test_float64_thresholds_are_not_rounded_to_float32_scores():
    data = binormal(50)
    data["y_score"] = data["y_score"].astype(np.float32)
    just_above = np.nextafter(np.float64(data["y_score"].max()), np.inf)
    assert build(-9.0, just_above, **data).indet_frac == 1


def test_an_arrow_null_is_located():
    with pytest.raises(ValueError, match=r"y_score\[1\]"):
        build(y_true=Y, y_score=pytest.importorskip("pyarrow").array([1, None, 3, 4, 5, 6]))

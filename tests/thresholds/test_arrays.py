"""The dataclass, its laziness, and the shapes and types of results."""

import copy
import pickle
from dataclasses import asdict, fields, replace

import numpy as np
import pytest

import grayzone as gz
import reference
from helpers import binormal
from reference import as_rows

DATA = binormal(30)
SMALL = {"y_true": [0, 1, 0, 1], "y_score": [0, 1, 2, 3]}


def build(*thresholds):
    return gz.IndetSnSpArray.build(*thresholds, **DATA)


def test_it_is_a_dataclass_of_five_arrays():
    assert [f.name for f in fields(build())] == [
        "lower_thresh",
        "upper_thresh",
        "sn",
        "sp",
        "indet_frac",
    ]
    graph = build().sn_eq_sp_graph()
    assert gz.IndetSnEqSpGraph(**asdict(graph)) == graph == gz.IndetSnEqSpGraph.build(**DATA)
    assert replace(graph, sn=graph.sn / 2) != graph
    assert replace(build()) == build()
    assert [as_rows(row)[0] for row in build()] == as_rows(build())
    assert graph[:0]
    assert graph[0]
    with pytest.raises(TypeError):
        iter(graph[0])


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_are_equal(clone):
    for array in (build(), build([0.5]), build().roc_curve(0.2), build()[3]):
        assert clone(array) == array
    assert build() != build([0.5])
    assert build() != build().eval(**binormal(30, seed=1))


@pytest.mark.parametrize(
    "item",
    [0, -1, np.int32(77), slice(5, 90, 7), slice(None, None, -3), slice(4, 2), [3, -2, 3], (4,),
     np.array([[1, 2], [3, 400]]), np.arange(496) % 3 == 0, ..., None, []],
)  # fmt: skip
def test_lazy_indexing_is_numpy_indexing(item):
    rows = build()[item]
    assert type(rows) is gz.IndetSnSpArray
    for name, column in asdict(build()).items():
        np.testing.assert_array_equal(getattr(rows, name), column[item], strict=True)


def test_queries_store_no_pairs():
    data = binormal(100_000)
    pairs = gz.IndetSnSpArray.build(**data)
    assert "5,000,150,001 pairs" in repr(pairs)
    assert len(pickle.dumps(pairs)) < 3e6
    assert pairs.eval(**data) == pairs == copy.deepcopy(pairs)
    for row in (pairs[-1], pairs[3_999_999_999], pairs[10**9 : 10**9 + 5][2], next(iter(pairs))):
        assert row.eval(**data) == row
    assert pairs[100_001].lower_thresh == pairs[100_001].upper_thresh == pairs[1].upper_thresh
    with pytest.raises(IndexError):
        pairs[5_000_150_001]
    for too_much in (lambda: pairs.sn, lambda: pairs[:], lambda: asdict(pairs)):
        with pytest.raises(MemoryError, match="40.0 GB.*roc_curve.*set_max_pairs"):
            too_much()


def test_the_limit_can_be_moved():
    gz.set_max_pairs(495)
    with pytest.raises(MemoryError):
        _ = build().sn
    gz.set_max_pairs(496)
    assert build().sn.shape == (496,)


def test_later_calls_see_changed_fields():
    edited, assigned = build(), build()
    edited.sn[40] = edited.sp[40] = 2
    assigned.indet_frac = np.zeros(496)
    assert edited.roc_curve(1).sn.tolist() == [2]
    assert edited[40].sn == pickle.loads(pickle.dumps(edited))[40].sn == 2
    assert assigned.roc_curve(0).sn.tolist() == build().roc_curve(1).sn.tolist()
    curve = gz.IndetRocCurve.build(**DATA)
    curve.lower_thresh[:] = 0
    assert curve.upper_thresh.any()


def test_changing_inputs_afterwards_changes_nothing():
    data, grid = copy.deepcopy(DATA), np.array([0.0, 1.0])
    arrays = [gz.IndetSnSpArray.build(*given, **data) for given in ((), (grid,), (grid, grid))]
    data["y_score"][:], data["y_true"][:], grid[:] = 0, 0, 9
    assert arrays == [build(), build([0.0, 1.0]), build([0.0, 1.0], [0.0, 1.0])]


def test_one_set_of_thresholds_under_either_name():
    assert build([1, 0, 1]) == build(None, [0, 1]) == build([[np.inf, 1], [0, -np.inf]])
    assert as_rows(build([1, 0])) == reference.all_rows([-np.inf, 0, 1, np.inf], *DATA.values())


@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 3), (0, 2)])
def test_given_pairs_keep_their_shape(shape):
    lower = np.random.default_rng(0).integers(-1, 2, shape)
    rows = build(lower, lower + 1)
    assert np.shape(rows.sn) == np.shape(rows.upper_thresh) == shape
    assert as_rows(rows) == [reference.row(t, t + 1, *DATA.values()) for t in np.ravel(lower)]


def test_result_types():
    curve, graph = build().roc_curve(0.2), build().sn_eq_sp_graph()
    assert (type(curve), type(graph)) == (gz.IndetRocCurve, gz.IndetSnEqSpGraph)
    assert type(curve.auc()) is float
    for row in (curve[0], curve.sn_eq_sp(), graph.at_budget(0.3), graph[0].eval(**DATA)):
        assert type(row) is gz.IndetSnSpArray
        assert {type(value) for value in asdict(row).values()} == {np.float64}
    assert type(curve.eval(**DATA)) is gz.IndetSnSpArray
    assert graph.at_budget([[0, 0.3]])[0, 1] == graph.at_budget(0.3)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8, bool])
def test_cuts_keep_the_float_type(dtype):
    data = {"y_true": [0, 1], "y_score": np.array([0, 1], dtype)}
    expected = dtype if np.dtype(dtype).kind == "f" else np.float64
    pairs = gz.IndetSnSpArray.build(**data)
    for rows in (pairs.roc_curve(), pairs.eval(**DATA), gz.IndetRocCurve.build(**data), pairs):
        assert (rows.lower_thresh.dtype, rows.sn.dtype) == (expected, np.float64)


@pytest.mark.parametrize("budget", [-0.1, np.nan, 0.1])
def test_unusable_budgets(budget):
    wide = gz.IndetSnSpArray.build([0.5], [2.5], **SMALL)
    for query in (wide.roc_curve, wide.sn_eq_sp_graph().at_budget):
        with pytest.raises(ValueError, match="indet_budget"):
            query(budget)


def test_at_budget_takes_the_last_row_within_it():
    shares = np.float32([0.2, 0.0, 0.9, 0.4, 0.7])
    graph = gz.IndetSnEqSpGraph(np.arange(5), *[shares] * 4)
    assert graph.at_budget([0, 0.3, 0.4, np.inf]).lower_thresh.tolist() == [1, 1, 3, 4]

"""A ROC curve makes its columns when they are first read, and nothing may show that."""

import copy
import dataclasses
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import grayzone as gz

FIELDS = ["lower_thresh", "upper_thresh", "sn", "sp", "indet_frac"]


def rows(size=40_000, digits=9):
    rng = np.random.default_rng(0)
    y = rng.random(size) < 0.3
    return {"y_true": y, "y_score": np.round(rng.normal(size=size) + y, digits)}


@pytest.fixture(params=["diagonal", "frontier"])
def new_curve(request):
    if request.param == "diagonal":
        return lambda: gz.IndetRocCurve.build(**rows())
    return lambda: gz.IndetSnSpArray.build(**rows()).roc_curve(0.3)


def test_the_area_has_the_same_bits_before_and_after_a_field_is_read(new_curve):
    curve = new_curve()
    before = curve.auc()
    assert before == gz.IndetRocCurve(*(getattr(curve, name) for name in FIELDS)).auc()
    assert before == curve.auc()


def test_the_area_follows_a_field_that_is_set_or_changed(new_curve):
    plain, replaced, changed = copy.copy(new_curve()), new_curve(), new_curve()
    replaced.sn = plain.sn = plain.sn / 2
    changed.sn[:] /= 2
    assert replaced.auc() == changed.auc() == plain.auc() < new_curve().auc() - 0.1


def test_whatever_looks_inside_finds_the_five_fields(new_curve):
    assert list(vars(new_curve())) == list(new_curve().__dict__) == FIELDS
    assert list(dataclasses.asdict(new_curve())) == FIELDS
    assert repr(new_curve()).startswith("IndetRocCurve(lower_thresh=array(")
    assert pickle.loads(pickle.dumps(new_curve())) == copy.deepcopy(new_curve()) == new_curve()
    assert b"SomePairs" not in pickle.dumps(new_curve())
    with pytest.raises(AttributeError, match="has no attribute 'snn'"):
        _ = new_curve().snn


def test_a_subclass_is_made_by_its_constructor():
    class Counted(gz.IndetRocCurve):
        def __init__(self, *columns):
            super().__init__(*columns)
            self.points = len(self.sn)

    assert Counted.build(y_true=[0, 1], y_score=[1, 2]).points == 3


def test_an_area_alone_makes_no_column():
    pairs = gz.IndetSnSpArray.build(**rows())
    tracemalloc.start()
    curve = pairs.roc_curve(0.4)
    curve.auc()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < curve.lower_thresh.nbytes / 4


@pytest.mark.parametrize("digits", [0, 2, 4, 9])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tables_of_many_runs_agree_with_scipy(digits, dtype):
    data = rows(150_000, digits)
    data["y_score"] = data["y_score"].astype(dtype)
    curve = gz.IndetRocCurve.build(**data)
    y, s = data["y_true"], data["y_score"].astype(np.float64)
    wins = mannwhitneyu(s[y], s[~y]).statistic
    assert curve.auc() == pytest.approx(wins / y.sum() / (~y).sum(), abs=1e-13)
    assert len(curve.sn) == len(np.unique(data["y_score"])) + 1


def test_a_field_can_be_deleted_before_it_is_read(new_curve):
    curve = new_curve()
    del curve.sn
    assert list(vars(curve)) == [name for name in FIELDS if name != "sn"]


def test_a_pickle_whose_cuts_outnumber_its_counts_is_refused():
    state = gz.IndetSnSpArray.build(y_true=[0, 1], y_score=[1, 2]).__getstate__()
    cuts, sums, has_empty_cells = state["_table"]
    state["_table"] = cuts, sums[:, :-1], has_empty_cells
    with pytest.raises(ValueError, match="pickle is damaged"):
        gz.IndetSnSpArray.__new__(gz.IndetSnSpArray).__setstate__(state)


@pytest.mark.parametrize("seed", range(12))
def test_a_frontier_of_many_slabs_is_strict_with_weights_of_every_size(seed):
    rng = np.random.default_rng(seed)
    weights = 10 ** rng.uniform(-20, 0, 6000)
    curve = gz.IndetSnSpArray.build(**rows(6000), weights=weights).roc_curve(0.3)
    assert len(curve.sn) > 500
    assert np.all(np.diff(curve.sn) > 0)
    assert np.all(np.diff(curve.sp) < 0)

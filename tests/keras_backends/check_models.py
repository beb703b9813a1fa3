"""The metrics inside real `fit` and `evaluate` calls."""

import runpy
import sys
from itertools import permutations
from unittest import mock

import keras
import keras_proba.metrics as peer
import numpy as np
import pytest

import calibration_cases as cases
import grayzone as gz
import grayzone.keras as gk
from helpers import FIXTURES, binormal, run_code
from pages import run_page

BACKEND = keras.backend.backend()
compiled_or_not = pytest.mark.parametrize("jit", [False] if BACKEND == "torch" else [False, True])
DATA = binormal(210)
X, Y = DATA["y_score"][:, None].astype(np.float32), DATA["y_true"]
WEIGHTS = (np.arange(210) % 4).astype(np.float32)


def classifier(metrics=None, **options):
    keras.utils.set_random_seed(0)
    dense = keras.layers.Dense(2, "softmax")
    model = keras.Sequential([keras.Input((1,)), dense])
    loss = "sparse_categorical_crossentropy"
    model.compile(keras.optimizers.SGD(0.5), loss, metrics=metrics, **options)
    return model


def passing_through(shape, metric, *layers, **options):
    model = keras.Sequential([keras.Input(shape), *layers, keras.layers.Identity()])
    model.compile(
        loss=lambda _, output: output[..., 0],
        weighted_metrics=keras.tree.flatten(metric),
        **options,
    )
    return model


def ours():
    band = gz.Band(0.25, 0.4)
    return [gk.ExpectedCalibrationError(10), gk.BrierScore(), gk.BandStatistic(band, "sp")]


def evaluated(model, *data, **options):
    return model.evaluate(*data, return_dict=True, verbose=0, **options)


@compiled_or_not
@pytest.mark.parametrize("policy", ["float32", "mixed_bfloat16", "mixed_float16"])
def test_fit_and_evaluate_with_weights(jit, policy):
    keras.config.set_dtype_policy(policy)
    try:
        model = classifier(weighted_metrics=ours(), jit_compile=jit)
        history = model.fit(X, Y, sample_weight=WEIGHTS, epochs=2, verbose=0).history
        found = evaluated(model, X, Y, sample_weight=WEIGHTS, batch_size=70)
    finally:
        keras.config.set_dtype_policy("float32")
    p = model.predict(X, batch_size=70, verbose=0).astype(np.float32)
    cells = np.bincount(3 * Y + gz.Band(0.25, 0.4).decide(p[:, 1]), WEIGHTS, 6)
    # Compilers may keep more digits of a half-precision output than `predict` returns.
    tolerance = 1e-5 if policy == "float32" else 0.01
    assert found["ece"] == pytest.approx(cases.ece(Y, p, 10, WEIGHTS), abs=tolerance)
    brier = np.average(cases.brier(Y, p), weights=WEIGHTS)
    assert found["brier_score"] == pytest.approx(brier, abs=tolerance)
    assert found["sp"] == pytest.approx(gz.cms_to_stats(cells)["sp"], abs=tolerance)
    assert np.isfinite(history["ece"]).all()
    assert {variable.dtype for variable in model.metrics[-1].variables} == {"float32"}


@compiled_or_not
def test_masked_steps_do_not_count_in_training(jit):
    dense = keras.layers.Dense(1, "sigmoid", kernel_initializer="ones")
    model = keras.Sequential([keras.Input((4, 1)), keras.layers.Masking(), dense])
    metrics = [gk.ExpectedCalibrationError()]
    model.compile(
        keras.optimizers.SGD(0.0), "binary_crossentropy", metrics=metrics, jit_compile=jit
    )
    x = np.float32([[np.log(9), 0, 0, 0]] * 8)[..., None]
    data = x, np.ones_like(x)
    history = model.fit(*data, validation_data=data, verbose=0).history
    assert history["ece"] == pytest.approx([0.1]) == history["val_ece"]


@compiled_or_not
def test_masked_steps_do_not_count(jit):
    metric, masking = gk.ExpectedCalibrationError(), keras.layers.Masking()
    model = passing_through((2, 2), metric, masking, jit_compile=jit)
    found = evaluated(model, np.float32([[[0.1, 0.9], [0, 0]]]), np.array([[1, 0]]))
    assert found["ece"] == pytest.approx(0.1)


@compiled_or_not
def test_counting_goes_on_past_two_to_the_24(jit):
    model = passing_through((1,), gk.BandStatistic(gz.Band(0, 0), "sn"), jit_compile=jit)
    scores, weights = np.ones((402, 1), np.float32), np.ones(402, np.float32)
    scores[0], weights[:2] = -1, 2**24
    found = evaluated(model, scores, np.ones(402), sample_weight=weights, batch_size=1)
    assert found["sn"] == pytest.approx((2**24 + 400) / (2**25 + 400), abs=1e-7)


def test_the_dummy_batch_that_builds_a_model_is_not_checked():
    # On torch, it is all ones: neither one-hot labels nor probabilities that add up to 1.
    p, one_hot = np.float32([[0.9, 0.1], [0.3, 0.7]]), np.eye(2)
    expected = [0.2, -0.9, 1]
    for metric, value in zip(ours(), expected, strict=True):
        found = evaluated(passing_through((2,), metric), p, one_hot)
        assert found[metric.name] == pytest.approx(value)


@pytest.mark.skipif(BACKEND == "torch", reason="its steps are not compiled, and raise")
def test_a_compiled_step_turns_bad_input_into_nan():
    model = passing_through((2,), gk.BrierScore(), jit_compile=True)
    assert np.isnan(evaluated(model, np.float32([[0.5, 0.5]]), np.array([2]))["brier_score"])


@pytest.mark.parametrize(("monitor", "sign"), [("val_ece", -1), ("val_brier_score", -1), ("sp", 1)])
def test_early_stopping_knows_the_direction(monitor, sign):
    stopping = keras.callbacks.EarlyStopping(monitor, patience=9)
    fit = classifier(ours()).fit(
        X, Y, validation_data=(X, Y), epochs=3, callbacks=[stopping], verbose=0
    )
    assert sign * stopping.best == max(sign * np.array(fit.history[monitor]))


def test_a_saved_model_loads_in_a_new_process(tmp_path):
    model = classifier(ours())
    expected = evaluated(model, X, Y)
    model.save(tmp_path / "model.keras")
    np.savez(tmp_path / "data.npz", x=X, y=Y)
    code = """
        import keras, numpy, grayzone.keras
        model = keras.saving.load_model("model.keras")
        print(model.evaluate(**numpy.load("data.npz"), return_dict=True, verbose=0))
        """
    assert run_code(code, cwd=tmp_path) == f"{expected}\n"


def test_the_stored_model_of_format_1_opens():
    found = evaluated(
        keras.saving.load_model(FIXTURES / "model-1.keras"), np.c_[[0.9, 0.2]], np.ones(2)
    )
    expected = {"ece": 0.45, "brier_score": -0.35, "sn_rule_out": 0.5}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_a_model_saved_with_the_peers_metrics_loads_with_ours(tmp_path):
    model = classifier([peer.ExpectedCalibrationError(7), peer.BrierScore()])
    expected = evaluated(model, X, Y)
    model.save(tmp_path / "model.keras")
    np.savez(tmp_path / "data.npz", x=X, y=Y)
    code = """
        import sys, keras, numpy
        from grayzone.keras import BrierScore, ExpectedCalibrationError
        sys.modules["keras_proba"] = None  # as if it were not installed
        model = keras.saving.load_model("model.keras", custom_objects={
            "keras_proba>BrierScore": BrierScore,
            "keras_proba>ExpectedCalibrationError": ExpectedCalibrationError,
        })
        print(*model.evaluate(**numpy.load("data.npz"), verbose=0))
        """
    found = list(map(float, run_code(code, cwd=tmp_path).split()))
    assert found == pytest.approx([expected[k] for k in ("loss", "ece", "brier_score")], abs=1e-5)


@pytest.mark.parametrize("jit", [False, True])
@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_the_metrics_work_in_any_order_with_a_short_last_batch(order, jit):
    metrics = [gk.ExpectedCalibrationError(), gk.BrierScore(), gk.BandStatistic(gz.Band(0.15, 0.7))]
    model = passing_through((1,), [metrics[k] for k in order], jit_compile=jit)
    found = evaluated(
        model, np.float32([[0.1], [0.5], [0.9], [0.2]]), np.array([0, 1, 1, 1]), batch_size=3
    )
    assert [found[k] for k in ("ece", "brier_score", "sn")] == pytest.approx([0.375, -0.545, 1])


def test_several_labels_are_not_taken_for_classes():
    with pytest.raises(ValueError, match=r"the sum of y_true\[0\] = 0.0 is not one-hot"):
        gk.ExpectedCalibrationError()(np.zeros((1, 3)), np.float32([[0.02, 0.01, 0.01]]))


def test_a_soft_label_is_a_share_of_each_class():
    metric = gk.BandStatistic(gz.Band(0.5, 0.5), "sn")
    assert float(metric(np.float32([0.3, 0.7]), np.float32([0.1, 0.9]))) == pytest.approx(0.7)


def test_a_keras_without_the_private_names_is_refused_clearly():
    moved = mock.patch.dict(sys.modules, {"keras.src.backend.common.masking": None})
    with moved, pytest.raises(ImportError, match="does not support Keras .* upgrade grayzone"):
        runpy.run_path(gk._internals.__file__)


def test_the_keras_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page("docs/guide/keras.md")

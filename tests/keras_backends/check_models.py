"""The metrics and the callback inside real `fit` and `evaluate` calls."""

import keras
import keras_proba.metrics as peer
import numpy as np
import pytest

import calibration_cases as cases
import epoch_cases
import grayzone as gz
import grayzone.keras as gk
from helpers import FIXTURES, binormal, page_passes, run_code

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
    model.compile(loss=lambda _, output: output[..., 0], weighted_metrics=[metric], **options)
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


@pytest.mark.parametrize("batched", [False, True])
def test_the_tuner_saves_the_band_of_the_checkpointed_epoch(batched, tmp_path):
    data = (X, Y, WEIGHTS)
    if batched:
        data = [(X[k : k + 70], Y[k : k + 70], WEIGHTS[k : k + 70]) for k in (0, 70, 140)]
    watch = {"monitor": "val_sn_eq_sp_40", "mode": "max"}
    tuner = gk.BandTuner(data, [0, 0.4], filepath=tmp_path / "band-{budget}.json", **watch)
    saving = keras.callbacks.ModelCheckpoint(tmp_path / "best.keras", save_best_only=True, **watch)
    history = classifier().fit(X, Y, epochs=3, callbacks=[tuner, saving], verbose=0).history

    scores = keras.saving.load_model(tmp_path / "best.keras").predict(X, verbose=0)[:, 1]
    row = gz.IndetSnEqSpGraph.build(y_true=Y, y_score=scores, weights=WEIGHTS).at_budget(0.4)
    band = gz.Band.load(tmp_path / "band-40.json")
    assert band == tuner.bands[0.4]
    assert (band.lower, band.upper) == pytest.approx((row.lower_thresh, row.upper_thresh))
    assert max(history["val_sn_eq_sp_40"]) == row.min_sn_sp


def tuner_of_scores(weights=None, **options):
    """On a model whose outputs are the scores of `epoch_cases`."""
    data = epoch_cases.SCORES[:, None].astype(np.float32), epoch_cases.LABELS, weights
    tuner = gk.BandTuner(data, **options)
    tuner.set_model(keras.Sequential([keras.Input((1,)), keras.layers.Identity()]))
    return tuner


@pytest.mark.parametrize("weights", [None, epoch_cases.WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(("options", "tags"), epoch_cases.BUDGETS)
def test_the_tuner_logs_each_figure_under_its_own_name(options, tags, weights):
    tuner, logs = tuner_of_scores(weights, **options), {"loss": 9.0}
    tuner.on_epoch_end(0, logs)
    figures = epoch_cases.figures(tags, weights)
    expected = {"loss": 9.0} | {f"val_{name}": value for name, value in figures.items()}
    assert list(logs) == list(expected)
    assert logs == pytest.approx(expected, abs=1e-12)
    assert tuner.bands == {
        budget: gz.Band(figures[f"lower_{tag}"], figures[f"upper_{tag}"])
        for tag, budget in tags.items()
    }


@pytest.mark.parametrize(
    ("watch", "saved"),
    [
        ({}, ["1-3", "2-4", "3-4", "4-2", "5-nan", "6-5", "7-2"]),
        ({"monitor": "loss", "mode": "max"}, ["1-3", "2-4", "6-5"]),
        ({"monitor": "loss", "mode": "min"}, ["1-3", "4-2"]),
    ],
)
def test_the_tuner_saves_the_epochs_that_improve(watch, saved, tmp_path):
    folder = tmp_path / "not" / "there"
    tuner = tuner_of_scores(budgets=[0.4], filepath=folder / "{epoch}-{loss}.json", **watch)
    for epoch, loss in enumerate([3, 4, 4, 2, np.nan, 5, 2]):
        tuner.on_epoch_end(epoch, {"loss": loss})
    assert sorted(path.stem for path in folder.iterdir()) == saved


def test_the_tuner_names_a_monitor_that_is_not_logged():
    with pytest.raises(ValueError, match="^monitor = 'val_sn_4'; pass one of .*'val_sn_40'"):
        tuner_of_scores(monitor="val_sn_4", mode="max").on_epoch_end(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budgets": [40]}, "budgets = 40"),
        ({"monitor": "val_auroc"}, "^mode = None; pass one of 'max', 'min'"),
        ({"filepath": "band.json"}, "^filepath = 'band.json' names one file .* add {budget}"),
        ({"validation_data": iter([(X, Y)])}, "^validation_data can be read only once"),
    ],
)
def test_the_tuner_refuses_bad_options_before_training(options, message):
    with pytest.raises(ValueError, match=message):
        gk.BandTuner(**{"validation_data": (X, Y), **options})


def test_the_keras_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert page_passes("docs/keras.md")

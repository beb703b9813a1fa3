"""The callback, and the layer that it keeps up to date."""

import pickle
from functools import partial

import keras
import numpy as np
import pytest
from check_models import BACKEND, WEIGHTS, X, Y, classifier

import epoch_cases
import grayzone as gz
import grayzone.keras as gk
import layer_cases
from helpers import FIXTURES
from layer_cases import BANDS, decisions

TWO = (gz.Band(0.1, 1 / 3), gz.Band(-np.inf, 1e39))
BEST = gz.select_band(gz.Budget(0.2), y_true=Y, y_score=X)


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


def tuned(model, data, **options):
    tuner, logs = gk.BandTuner(data, 0.2, **options), {}
    tuner.set_model(model)
    tuner.on_epoch_end(0, logs)
    return tuner.bands[0.2], logs


def band_for(model, rule):
    """So early in training the scores may run the wrong way, which `select_band` refuses."""
    return rule.choose(gz.ScoreTable.from_rows(y_true=Y, y_score=model.predict(X, verbose=0)[:, 1]))


def identity(*layers, shape=(1,)):
    return keras.Sequential([keras.Input(shape), *layers, keras.layers.Identity()])


@pytest.mark.parametrize("form", ["tensorflow", "torch", "lists", "numbers", "list of numbers"])
def test_the_tuner_takes_data_in_any_form(form):
    if form == "tensorflow":
        data = pytest.importorskip(form).data.Dataset.from_tensor_slices((X, Y)).batch(100)
    elif form == "torch":
        data = pytest.importorskip("torch.utils.data").DataLoader([*zip(X, Y, strict=True)], 100)
    elif form == "lists":
        data = [[X[:100], Y[:100]], [X[100:], Y[100:]]]
    else:
        data = (tuple if form == "numbers" else list)([X.tolist(), Y.tolist()])
    assert tuned(identity(), data)[0] == BEST


@pytest.mark.parametrize("labels", [Y, {"score": Y}], ids=["array", "dict"])
def test_the_tuner_takes_one_named_output(labels):
    inputs = keras.Input((1,))
    assert tuned(keras.Model(inputs, {"score": inputs * 1}), (X, labels))[0] == BEST


@pytest.mark.parametrize("way", ["mask", "ignore_index"])
def test_the_tuner_skips_padding(way):
    x, y = np.c_[X, 0 * X][..., None], np.c_[Y, np.full(210, 1 if way == "mask" else -1)]
    model = identity(*[keras.layers.Masking()] * (way == "mask"), shape=(2, 1))
    assert tuned(model, (x, y), ignore_index=-1)[0] == BEST


@pytest.mark.parametrize("form", ["columns", "dict", "list"])
def test_each_output_gets_its_own_band_log_and_file(form, tmp_path):
    inputs = keras.Input((1,))
    heads = [keras.layers.Rescaling(k, name=name)(inputs) for name, k in (("b", -1), ("a", 1))]
    outputs, labels = {
        "columns": (keras.ops.concatenate(heads[::-1], -1), np.c_[Y, 1 - Y]),
        "dict": ({"a": heads[1], "b": heads[0]}, {"b": 1 - Y, "a": Y}),
        "list": (heads, [1 - Y, Y]),
    }[form]
    model, layer = keras.Model(inputs, outputs), gk.BandLayer(2)
    options = {"outputs": ["a", "b"], "layer": layer, "filepath": tmp_path / "{output}.json"}
    bands, logs = tuned(model, (X, labels, WEIGHTS), **options)
    assert bands == {
        name: gz.select_band(gz.Budget(0.2), y_true=y, y_score=s, weights=WEIGHTS)
        for name, y, s in (("a", Y, X), ("b", 1 - Y, -X))
    }
    assert (
        layer.bands
        == tuple(gz.Band.load(tmp_path / f"{k}.json") for k in "ab")
        == (*bands.values(),)
    )
    assert (logs["val_b_lower_20"], logs["val_mean_auroc"]) == (
        bands["b"].lower,
        logs["val_a_auroc"],
    )
    with pytest.raises(ValueError, match="outputs="):
        tuned(model, (X, labels))


@pytest.mark.parametrize("way", ["averaged", "loss-scaled", "swapped", "restored"])
def test_the_band_is_for_the_weights_that_fit_ends_with(way, tmp_path):
    model, layer, rule = classifier(), gk.BandLayer(), gz.Targets(sn=0.9, sp=0.9)
    optimizer = keras.optimizers.SGD(0.5, use_ema=way != "restored")
    if way == "loss-scaled":
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
    model.compile(optimizer, "sparse_categorical_crossentropy")
    earlier = {
        "swapped": [keras.callbacks.SwapEMAWeights(swap_on_epoch=True)],
        "restored": [keras.callbacks.EarlyStopping("loss", mode="max", restore_best_weights=True)],
    }
    tuner = gk.BandTuner((X, Y), rule, layer=layer, filepath=tmp_path / "band.json")
    each_epoch = gk.BandTuner((X, Y), rule, filepath=tmp_path / "{epoch}.json")
    callbacks = [*earlier.get(way, []), tuner, each_epoch]
    last = model.fit(X, Y, epochs=2, callbacks=callbacks, verbose=0).history["val_lower_targets"][
        -1
    ]
    model.save(tmp_path / "model.keras")  # with the optimizer's average, which must be whole
    band = band_for(model, rule)
    assert band == tuner.bands["targets"] == layer.bands[0] == gz.Band.load(tmp_path / "band.json")
    assert gz.Band.load(tmp_path / "2.json").lower == last
    assert (abs(band.lower - last) < 1e-5) == (way == "swapped")


@pytest.mark.parametrize("order", [1, -1], ids=["tuner first", "tuner last"])
@pytest.mark.parametrize("watch", [{}, {"monitor": "loss", "mode": "min"}], ids=str)
def test_the_band_is_for_the_restored_weights_in_any_order(order, watch, tmp_path):
    model, layer = classifier(), gk.BandLayer()
    tuner = gk.BandTuner((X, Y), 0.2, layer=layer, filepath=tmp_path / "band.json", **watch)
    stopping = keras.callbacks.EarlyStopping("loss", 9, patience=9, restore_best_weights=True)
    history = model.fit(X, Y, epochs=3, callbacks=[tuner, stopping][::order], verbose=0).history
    band = band_for(model, gz.Budget(0.2))
    assert band == tuner.bands[0.2] == layer.bands[0] == gz.Band.load(tmp_path / "band.json")
    assert band.lower == history["val_lower_20"][0] != history["val_lower_20"][-1]


def test_a_monitor_keeps_no_band_whose_weights_nobody_keeps():
    model, tuner = classifier(), gk.BandTuner((X, Y), 0.2, monitor="loss", mode="max")
    history = model.fit(X, Y, epochs=2, callbacks=[tuner], verbose=0).history
    assert tuner.bands[0.2].lower == history["val_lower_20"][1] != history["val_lower_20"][0]


def test_one_file_cannot_serve_two_best_epochs(tmp_path):
    watch = {"monitor": "loss", "mode": "min"}
    callbacks = [
        gk.BandTuner((X, Y), 0.2, filepath=tmp_path / "band.json", **watch),
        keras.callbacks.ModelCheckpoint(tmp_path / "best.keras", save_best_only=True, **watch),
        keras.callbacks.EarlyStopping(min_delta=9, restore_best_weights=True, **watch),
    ]
    with pytest.raises(ValueError, match="may be of different epochs"):
        classifier().fit(X, Y, callbacks=callbacks, verbose=0)


@pytest.mark.parametrize("monitor", ["val_loss", None])
def test_epochs_without_validation_are_passed_over(monitor, tmp_path):
    path = tmp_path / "{epoch}-{val_loss:.0f}.json"
    tuner = gk.BandTuner((X, Y), 0.2, filepath=path, monitor=monitor, mode="min")
    options = {"validation_data": (X, Y), "validation_freq": 2, "verbose": 0}
    classifier().fit(X, Y, epochs=3, callbacks=[tuner], **options)
    assert [each.name[0] for each in tmp_path.iterdir()] == ["2"]


def test_low_is_positive_in_the_tuner_the_layer_and_the_metric():
    layer = gk.BandLayer()
    band, logs = tuned(identity(), (-X, Y), layer=layer, low_is_positive=True)
    assert band == layer.bands[0] == gz.Band(-BEST.upper, -BEST.lower, low_is_positive=True)
    assert np.array_equal(keras.ops.convert_to_numpy(layer(-X)), BEST.decide(X))
    metric = gk.BandStatistic.from_config(gk.BandStatistic(band, "sn").get_config())
    assert float(metric(Y, -X)) == pytest.approx(logs["val_sn_20"])


def test_a_misspelt_head_is_not_taken_by_position():
    inputs = keras.Input((1,))
    model = keras.Model(inputs, [keras.layers.Identity(name=name)(inputs) for name in "ab"])
    with pytest.raises(ValueError, match=r"lacks \['A'\]"):
        tuned(model, (X, [Y, Y]), outputs=["b", "A"])


def test_a_pickled_tuner_of_version_1():
    tuner = pickle.loads((FIXTURES / "tuner-1.pickle").read_bytes())
    tuner.set_model(identity())
    tuner.on_epoch_end(0)
    assert tuner.bands == {0.5: gz.Band(1.5, 3.5)}


def test_a_layer_in_the_model_matches_the_weights_of_every_checkpoint(tmp_path):
    inputs, layer = keras.Input((1,)), gk.BandLayer()
    score = keras.layers.Dense(1, "sigmoid")(inputs)
    model = keras.Model(inputs, {"score": score, "call": layer(score)})
    model.compile(keras.optimizers.SGD(0.5), {"score": "binary_crossentropy"})
    watch = {"monitor": "loss", "mode": "max"}
    tuner = gk.BandTuner((X, {"score": Y}), 0.2, outputs=["score"], layer=layer, **watch)
    saving = keras.callbacks.ModelCheckpoint(tmp_path / "{epoch}.keras")
    model.fit(X, {"score": Y}, epochs=2, callbacks=[tuner, saving], verbose=0)
    for epoch in (1, 2):
        found = keras.saving.load_model(tmp_path / f"{epoch}.keras").predict(X, verbose=0)
        band = gz.select_band(gz.Budget(0.2), y_true=Y, y_score=found["score"])
        assert np.array_equal(found["call"], band.decide(found["score"]))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("jit", [False, True])
def test_the_layer_is_exact_under_any_policy(dtype, jit, request):
    if BACKEND == "jax" and dtype == "float64":
        pytest.skip("jax has no float64 by default")
    column = layer_cases.scores(dtype.removeprefix("b"), subnormal=dtype == "float16")
    column = keras.ops.convert_to_numpy(keras.ops.cast(column, dtype)) if "b" in dtype else column
    inputs = keras.Input((1,), dtype=dtype)
    model = keras.Model(inputs, gk.BandLayer(BANDS, dtype="mixed_float16")(inputs))
    model.compile(jit_compile=jit)
    if dtype == "float64" and hasattr(keras.config, "x64_mode"):  # or `predict` rounds the input
        request.addfinalizer(partial(keras.config.set_x64_mode, keras.config.x64_mode()))
        keras.config.set_x64_mode("explicit_x64")
    assert np.array_equal(model.predict_on_batch(column), decisions(column))
    assert np.array_equal(keras.ops.convert_to_numpy(model.layers[1](column)), decisions(column))
    assert np.all(model.predict_on_batch(np.full_like(column, np.nan)) == 2)


def test_the_layer_keeps_every_bit_in_files_and_copies(tmp_path):
    model = identity(gk.BandLayer(len(BANDS)))
    model.layers[0].update(BANDS)
    model.save(tmp_path / "model.keras")
    model.save_weights(tmp_path / "model.weights.h5")
    fresh = identity(gk.BandLayer(len(BANDS)))
    fresh.load_weights(tmp_path / "model.weights.h5")
    for each in (
        fresh,
        keras.saving.load_model(tmp_path / "model.keras"),
        keras.models.clone_model(model),
    ):
        assert list(each.layers[0].bands) == BANDS
    assert keras.saving.load_model(FIXTURES / "layer-1.keras").layers[0].bands == TWO
    with pytest.raises(ValueError, match="pass a last axis of 2 outputs"):
        gk.BandLayer(TWO)(keras.Input((3,)))


def test_a_checkpoint_of_the_last_epoch_goes_with_the_band_of_the_final_weights(tmp_path):
    model, tuner = classifier(), gk.BandTuner((X, Y), 0.2, monitor="loss", mode="max")
    saver = keras.callbacks.ModelCheckpoint(tmp_path / "last.keras")
    history = model.fit(X, Y, epochs=3, callbacks=[tuner, saver], verbose=0).history
    assert tuner.bands[0.2] == band_for(model, gz.Budget(0.2))
    assert tuner.bands[0.2].lower != history["val_lower_20"][0]

import keras
import keras_proba.metrics as peer
import numpy as np
import pytest
from keras import ops

import calibration_cases as cases
import grayzone as gz
import grayzone.keras as gk

BACKEND = keras.backend.backend()


def assert_same(found, expected, tolerance=2e-6):
    for mine, other in zip(keras.tree.flatten(found), keras.tree.flatten(expected), strict=True):
        assert ops.is_tensor(mine)
        mine, other = ops.convert_to_numpy(mine), ops.convert_to_numpy(other)
        assert mine.shape == other.shape
        np.testing.assert_allclose(mine, other, atol=tolerance)


def everything(module, labels, logits):
    return (
        module.expected_calibration_error(15, logits, labels),
        module.expected_calibration_error(15, logits, labels, labels * 0),
        module.brier_score(labels, logits),
        module.brier_decomposition(labels, logits),
    )


def compiled(function):
    if BACKEND == "jax":
        return pytest.importorskip("jax").jit(function)
    if BACKEND == "tensorflow":
        return pytest.importorskip("tensorflow").function(function, jit_compile=True)
    return pytest.importorskip("torch").compile(function, backend="eager")


def gradient(function, values):
    values = ops.convert_to_tensor(values)
    if BACKEND == "jax":
        return np.asarray(pytest.importorskip("jax").grad(function)(values))
    if BACKEND == "torch":
        function(values.requires_grad_()).backward()
        return ops.convert_to_numpy(values.grad)
    tf = pytest.importorskip("tensorflow")
    with tf.GradientTape() as tape:
        tape.watch(values)
        result = function(values)
    return tf.convert_to_tensor(tape.gradient(result, values)).numpy()


@pytest.mark.parametrize(("labels", "logits"), cases.LOGITS.values(), ids=cases.LOGITS)
def test_the_table_of_cases(labels, logits):
    assert_same(everything(gk, labels, logits), everything(gz, labels, logits), 1e-5)


def test_the_peer_agrees_on_plain_input():
    labels, logits = cases.LOGITS["ten classes"]
    assert_same(everything(gk, labels, logits), everything(peer, labels, logits), 1e-5)


@pytest.mark.parametrize("among_logs", [False, True])
@pytest.mark.parametrize(("shape", "axis"), [((46,), 0), ((3, 50), 1), ((2, 30, 3), -2)])
def test_quantiles_agree_with_rust_and_the_peer(shape, axis, among_logs):
    rng = np.random.default_rng(0)
    logs = -rng.exponential(size=shape).round(1).astype(np.float32)
    arguments = rng.random(shape) < 0.5, logs, 10, axis, among_logs
    found = gk.expected_calibration_error_quantiles(*arguments)
    assert_same(found, gz.expected_calibration_error_quantiles(*arguments))
    assert_same(found, peer.expected_calibration_error_quantiles(*arguments))


def test_column_and_boolean_labels_and_bfloat16_logits():
    logits = ops.cast(ops.convert_to_tensor([[2.0, 0], [0, 2]]), "bfloat16")
    for labels in ([[0], [1]], [False, True]):
        for module in (gk, gz):
            found = module.expected_calibration_error(10, logits, labels)
            assert float(found) == pytest.approx(0.1192029)
            assert tuple(module.brier_score(labels, logits).shape) == (2,)


def test_inside_a_compiled_function():
    def job(module, labels, logits):
        quantiles = module.expected_calibration_error_quantiles(labels == 0, -abs(logits[:, 0]), 4)
        return everything(module, labels, logits), quantiles

    labels, logits = cases.LOGITS["two classes"]
    step = compiled(lambda *batch: job(gk, *batch))
    assert_same(step(*map(ops.convert_to_tensor, (labels, logits))), job(gz, labels, logits), 1e-5)
    results, _ = step(*map(ops.convert_to_tensor, (labels + 1, logits)))
    assert all(np.isnan(ops.convert_to_numpy(r)).all() for r in keras.tree.flatten(results))


LABELS, LOGITS = cases.drawn(12, 3, dtype=float)
LOSSES = {
    "ece": lambda module, x: module.expected_calibration_error(3, x, LABELS),
    "brier": lambda module, x: module.brier_score(LABELS, x)[4],
    "reliability": lambda module, x: module.brier_decomposition(LABELS, x)[2],
    "quantiles": lambda module, x: module.expected_calibration_error_quantiles(
        LABELS == 0, -abs(x[:, 0]), 1
    )[0],
}


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_gradients_match_finite_differences_in_rust(loss):
    steps = 1e-6 * np.eye(LOGITS.size).reshape(-1, *LOGITS.shape)
    expected = [(loss(gz, LOGITS + step) - loss(gz, LOGITS - step)) / 2e-6 for step in steps]
    found = gradient(lambda x: loss(gk, x), LOGITS.astype(np.float32))
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gk.expected_calibration_error(0, [[0.0, 1]], [0]), "num_bins = 0"),
        (lambda: gk.expected_calibration_error(5, [[0.0, 1]], [2]), "not a class"),
        (lambda: gk.brier_score([0], [[np.nan, 1]]), "no softmax"),
        (lambda: gk.brier_decomposition([-1], [[0.0, 1]]), "not a class"),
        (lambda: gk.expected_calibration_error_quantiles([1, 0], [-1, np.nan]), "missing"),
    ],
)
def test_bad_input_raises_outside_compiled_steps(call, message):
    with pytest.raises(ValueError, match=message):
        call()

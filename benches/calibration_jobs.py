"""Calibration beside torchmetrics, and keras-proba on the backend that KERAS_BACKEND names."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import grayzone as gz
from harness import Contest, assert_close

os.environ.setdefault("KERAS_BACKEND", "jax")
BATCHES = 100


def predictions(rows: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    labels, logits = (
        rng.integers(0, classes, rows),
        rng.standard_normal((rows, classes), np.float32),
    )
    logits[np.arange(rows), labels] += 2
    return labels, 2 * logits


def against_keras_proba(job: str, function: str, *arguments: Any) -> Contest:
    import keras
    import keras_proba.metrics

    def check(ours: Any, theirs: Any) -> None:
        for mine, other in list(zip(keras.tree.flatten(ours), theirs, strict=True))[:3]:
            assert_close(mine, other, 1e-3)  # the peer sums in float32

    # The peer gets its own kind of tensor, and must finish the work that it queues.
    tensors = [keras.ops.convert_to_tensor(a) if np.ndim(a) else a for a in arguments]

    def peer() -> list[np.ndarray]:
        results = keras.tree.flatten(getattr(keras_proba.metrics, function)(*tensors))
        return [keras.ops.convert_to_numpy(result) for result in results]

    ours = partial(getattr(gz, function), *arguments)
    return Contest(job, ours, f"keras-proba, {keras.backend.backend()}", peer, check)


def ece() -> Contest:
    import torch
    from torchmetrics.functional.classification import multiclass_calibration_error

    labels, logits = predictions(1_000_000, 10)
    return Contest(
        "ECE, 1,000,000 x 10",
        partial(gz.expected_calibration_error, 15, logits, labels),
        "torchmetrics",
        partial(
            multiclass_calibration_error, torch.from_numpy(logits), torch.from_numpy(labels), 10
        ),
        partial(assert_close, tolerance=1e-3),
    )


def wide_ece() -> Contest:
    labels, logits = predictions(50_000, 1000)
    return against_keras_proba(
        "ECE, 50,000 x 1,000", "expected_calibration_error", 15, logits, labels
    )


def quantile_ece() -> Contest:
    rng = np.random.default_rng(0)
    confidence = rng.uniform(0.1, 1, 1_000_000).astype(np.float32)
    hit = rng.random(len(confidence)) < confidence**1.2
    function = "expected_calibration_error_quantiles"
    return against_keras_proba("Quantile ECE, 1,000,000", function, hit, np.log(confidence))


def decomposition() -> Contest:
    data = predictions(1_000_000, 10)
    return against_keras_proba("Brier decomposition, 1,000,000 x 10", "brier_decomposition", *data)


def streaming_keras(backend: str, name: str, compiled: bool = False) -> Contest:
    os.environ["KERAS_BACKEND"] = backend
    import keras
    import keras_proba.metrics

    import grayzone.keras

    labels, logits = map(keras.ops.convert_to_tensor, predictions(256, 10))
    probabilities = keras.ops.softmax(logits)

    def epoch_of(metric: Any) -> Callable[[], float]:
        def eager() -> float:
            metric.reset_state()
            for _ in range(BATCHES):
                metric.update_state(labels, probabilities)
            return float(metric.result())

        if not compiled:
            return eager
        import jax

        step, result = jax.jit(metric.stateless_update_state), jax.jit(metric.stateless_result)

        def jitted() -> float:
            state = [variable.value for variable in metric.variables]
            for _ in range(BATCHES):
                state = step(state, labels, probabilities)
            return float(result(state))

        return jitted

    return Contest(
        f"Keras `{name}`, {BATCHES} batches of 256 x 10",
        epoch_of(getattr(grayzone.keras, name)()),
        f"keras-proba, {backend}{', compiled' if compiled else ''}",
        epoch_of(getattr(keras_proba.metrics, name)()),
        partial(assert_close, tolerance=1e-5),
    )


CONTESTS = {
    "ece": ece,
    "ece-wide": wide_ece,
    "ece-quantiles": quantile_ece,
    "brier-parts": decomposition,
}
for short, metric_name in {"ece": "ExpectedCalibrationError", "brier": "BrierScore"}.items():
    CONTESTS[f"keras-{short}-jit"] = partial(streaming_keras, "jax", metric_name, compiled=True)
    for backend in ("jax", "tensorflow", "torch"):
        CONTESTS[f"keras-{short}-{backend}"] = partial(streaming_keras, backend, metric_name)

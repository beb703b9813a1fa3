"""The mask of a model's output, even where Keras has lost it."""

import inspect
import traceback
from typing import Any

import keras

from grayzone.keras._internals import get_keras_mask
from grayzone.keras._tensors import Tensor


def mask_of(output: Tensor) -> Tensor | None:
    mask = get_keras_mask(output)
    if mask is None and keras.backend.backend() == "jax":
        return _mask_in_training_step(output)
    return mask


def _mask_in_training_step(output: Tensor) -> Tensor | None:
    """On jax, the outputs lose their masks on the way out of the gradient's computation.

    A metric is given neither the model nor its input. So they are taken from the model's
    `train_step` and `compute_metrics`, which have called it, and the model is called again. Under
    jit, all of that call but the mask is discarded.
    """
    calls: dict[str, dict[str, Any]] = {}
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_code.co_name in ("train_step", "compute_metrics"):
            calls[frame.f_code.co_name] = frame.f_locals
    step, metrics = calls.get("train_step", {}), calls.get("compute_metrics", {})
    if not step.keys() >= {"self", "state", "x"} or "y_pred" not in metrics:
        return None
    are_it = [each is output for each in keras.tree.flatten(metrics["y_pred"])]
    if not any(are_it):
        return None
    trainable, non_trainable, *_ = step["state"]
    outputs, _ = step["self"].stateless_call(trainable, non_trainable, step["x"], training=True)
    return get_keras_mask(keras.tree.flatten(outputs)[are_it.index(True)])

"""Tensor steps that the functions and the metrics share. All run inside compiled steps."""

import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import keras
from keras import ops

from grayzone.keras._internals import in_symbolic_scope

Tensor = Any

_PARTIAL_SUMS = 1 << 16
_ROWS_SUMMED_DIRECTLY = 1024
_dtype_name = cache(keras.backend.standardize_dtype)


def dtype_of(tensor: Tensor) -> str:
    return _dtype_name(tensor.dtype)


def shape_of(tensor: Tensor) -> tuple[int | None, ...]:
    return tuple(length if isinstance(length, int) else None for length in tensor.shape)


def as_tensor(name: str, values: Any) -> Tensor:
    if values is None:
        raise ValueError(f"{name} is None; pass a tensor")
    return values if ops.is_tensor(values) else ops.convert_to_tensor(values)


def cast(tensor: Tensor, dtype: str) -> Tensor:
    return tensor if dtype_of(tensor) == dtype else ops.cast(tensor, dtype)


def as_floats(name: str, values: Any) -> Tensor:
    """float32, or float64 if it is that already."""
    tensor = as_tensor(name, values)
    return tensor if dtype_of(tensor) == "float64" else cast(tensor, "float32")


def has_value(tensor: Tensor) -> bool:
    """False while a step is traced or compiled, or torch builds a model on dummy values."""
    backend = keras.backend.backend()
    if backend == "jax":
        return not isinstance(tensor, sys.modules["jax"].core.Tracer)
    if backend == "tensorflow":
        return sys.modules["tensorflow"].executing_eagerly()
    return backend != "torch" or not (
        sys.modules["torch"].compiler.is_compiling() or tensor.is_meta or in_symbolic_scope()
    )


def is_building_on_torch() -> bool:
    """Keras then tries the meta device and falls back to the CPU, keeping what was assigned."""
    return (
        keras.backend.backend() == "torch"
        and not sys.modules["torch"].compiler.is_compiling()
        and in_symbolic_scope()
    )


def is_on_host(tensor: Tensor) -> bool:
    """Whether torch or TensorFlow holds it on the CPU."""
    return bool(getattr(tensor, "is_cpu", False)) or "device:CPU" in str(
        getattr(tensor, "device", "")
    )


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """One dispatch for all of its operations, where the backend offers that cheaply."""
    if keras.backend.backend() == "jax":
        return sys.modules["jax"].jit(function)
    if keras.backend.backend() == "tensorflow":
        return sys.modules["tensorflow"].function(function, autograph=False, reduce_retracing=True)
    return function


def guard(result: Tensor, valid: Tensor, explain: Callable[[], object]) -> Tensor:
    """`result` if `valid`. Otherwise `explain` raises, or where nothing can, the result is NaN."""
    if has_value(valid):
        if valid:
            return result
        if has_value(result):  # under `jax.grad`, values are known but cannot leave jax
            explain()
    return ops.where(valid, result, math.nan)


def is_class(labels: Tensor, classes: int) -> Tensor:
    valid = (labels >= 0) & (labels <= classes - 1)
    return valid & (labels == ops.floor(labels)) if "float" in dtype_of(labels) else valid


def as_class_numbers(name: str, values: Any) -> Tensor:
    """Labels in a type that can hold any number of classes."""
    labels = as_tensor(name, values)
    return labels if dtype_of(labels) in ("int32", "int64") else as_floats(name, labels)


def pick(matrix: Tensor, classes: Tensor) -> Tensor:
    """Each row's entry for its class. A class that does not exist gives 0."""
    chosen = classes[..., None] == ops.arange(matrix.shape[-1], dtype=dtype_of(classes))
    return ops.sum(matrix * cast(chosen, dtype_of(matrix)), axis=-1)


def brier_scores(squares: Tensor, probabilities: Tensor, classes: Tensor) -> Tensor:
    return ops.sum(squares, axis=-1) - 2 * pick(probabilities, classes)


def bin_of(confidence: Tensor, bins: int) -> Tensor:
    return ops.clip(ops.cast(confidence * bins, "int32"), 0, bins - 1)


def sum_by(values: Tensor, groups: Tensor, size: int) -> Tensor:
    """The sum of a vector within each of `size` groups."""
    rows, lanes = shape_of(values)[0], min(_ROWS_SUMMED_DIRECTLY, _PARTIAL_SUMS // size)
    if lanes < 2 or (rows is not None and rows <= _ROWS_SUMMED_DIRECTLY):
        return _segment_sum(values, groups, size)
    # One float32 accumulator drifts over many rows, so they are dealt out to several.
    lane = ops.arange(ops.shape(values)[0], dtype="int32") % lanes
    partial = _segment_sum(values, groups * lanes + lane, size * lanes)
    return ops.sum(ops.reshape(partial, (size, lanes)), axis=1)


def _segment_sum(values: Tensor, groups: Tensor, size: int) -> Tensor:
    """On torch, Keras's own fails on the dummy values that build a model, and when recompiled."""
    if keras.backend.backend() == "torch":
        return values.new_zeros(size).index_add(0, groups, values)
    return ops.segment_sum(values, groups, size)

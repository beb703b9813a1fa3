"""A shortcut for the streaming metrics of both frameworks.

Run eagerly on a small batch, a framework spends nearly all its time dispatching operations.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._inputs.classes import are_probabilities
from grayzone._types import Array, Floats

_MOST_VALUES = 1 << 16


def small_batch_sums(
    predictions: Any,
    labels: Any,
    bins: int | None,
    softmax: Callable[[Any], Any] | None,
    as_array: Callable[[Any], Array],
) -> Floats | None:
    """The ECE's sums, or without `bins` the Brier score's, for two tensors on the CPU.

    None for any batch but a good, small matrix with a vector of class numbers.
    """
    shape = predictions.shape
    if (
        len(shape) != 2
        or tuple(labels.shape) != (shape[0],)
        or not shape[0] < shape[0] * shape[1] <= _MOST_VALUES
    ):
        return None
    ranked, classes = as_array(predictions), as_array(labels)
    if ranked.dtype.char not in "fd" or classes.dtype.kind != "i":
        return None
    if softmax and are_probabilities(ranked):
        return None
    probabilities = as_array(softmax(predictions)) if softmax else ranked
    columns = probabilities, ranked, classes.astype(np.int64, copy=False)
    if not all(column.flags.c_contiguous and column.flags.aligned for column in columns):
        return None
    return _core.batch_sums(*columns, bins)

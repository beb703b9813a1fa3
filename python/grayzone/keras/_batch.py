"""One batch of a streaming metric, with a row for each example."""

import math
from typing import Any

from keras import ops

from grayzone._inputs.batches import (
    SUM_TOLERANCE,
    explain_bad_batch,
    has_probabilities_for_logits,
    layout_of,
)
from grayzone.keras._tensors import (
    Tensor,
    as_class_numbers,
    as_floats,
    cast,
    dtype_of,
    is_class,
    shape_of,
)


class Batch:
    """`kind` says what the predictions are: "logits", "probabilities" or "scores"."""

    def __init__(self, y_true: Any, y_pred: Any, sample_weight: Any, mask: Any, kind: str) -> None:
        labels, predictions = as_class_numbers("y_true", y_true), as_floats("y_pred", y_pred)
        self.kind, self.dtype = kind, dtype_of(predictions)
        self.layout = layout_of(shape_of(labels), shape_of(predictions), "y_true")
        self.weights = self._weights(predictions, sample_weight, mask)
        self.predictions = _matrix(ops.stop_gradient(predictions), self.layout.units)
        one_hot = self.layout.one_hot
        self._labels = _matrix(labels, self.layout.units) if one_hot else _vector(labels)

        self._valid: Tensor = None
        if one_hot:
            self.require((self._labels >= 0) & (self._labels <= 1))
            sums = ops.sum(cast(self._labels, self.dtype), axis=-1)
            self.require(ops.abs(sums - 1) <= SUM_TOLERANCE)
            self.classes = ops.argmax(self._labels, axis=-1)
        elif self.layout.units == 1:
            self.require((self._labels >= 0) & (self._labels <= 1))
            self.classes = cast(2 * self._labels > 1, "int32")
        else:
            self.require(is_class(self._labels, self.layout.classes))
            self.classes = cast(self._labels, "int32")

    def _weights(self, predictions: Tensor, sample_weight: Any, mask: Any) -> Tensor | None:
        if sample_weight is None and mask is None:
            return None
        axes = len(self.layout.rows)
        weights = ops.ones(ops.shape(predictions)[:axes], self.dtype)
        for name, given in (("sample_weight", sample_weight), ("the mask", mask)):
            if given is not None:
                factor = cast(as_floats(name, given), self.dtype)
                kept = self.layout.weight_axes(name, shape_of(factor))
                weights *= ops.reshape(factor, (*ops.shape(factor)[:kept], *[1] * (axes - kept)))
        return _vector(weights)

    def positive_shares(self) -> Tensor:
        """With two classes, how much of each row is positive."""
        return cast(self._labels[:, 1] if self.layout.one_hot else self._labels, self.dtype)

    def probabilities(self) -> Tensor:
        values = self.predictions
        if self.kind == "probabilities":
            self.require((values >= 0) & (values <= 1))
        else:
            values = ops.sigmoid(values) if self.layout.units == 1 else ops.softmax(values)
            self.require(values[:, 0] >= 0)  # false for NaN, which fills its row
            if self.layout.units > 1:
                counted = (
                    ops.ones_like(self.classes) > 0 if self.weights is None else self.weights > 0
                )
                self.require(
                    ~(counted & has_probabilities_for_logits(ops, self.predictions, counted))
                )
        return ops.concatenate([1 - values, values], axis=-1) if self.layout.units == 1 else values

    def require(self, valid: Tensor) -> None:
        """Note a condition, a vector or a matrix, that every row with weight must meet."""
        valid = valid if len(valid.shape) == 2 else valid[:, None]
        self._valid = valid if self._valid is None else self._valid & valid

    def checked(self, matrix: Tensor) -> Tensor:
        """Infinite where a condition fails. The sums then show it, with no pass of its own."""
        return ops.where(self._valid, matrix, math.inf)

    def weighted(self, values: Tensor) -> Tensor:
        """Rows of weight 0 give 0, whatever they hold. A bad weight gives NaN."""
        if self.weights is None:
            return values
        factor = ops.where(self.weights > 0, self.weights, math.nan)
        return ops.where(self.weights == 0, 0, values * factor)

    def total_weight(self) -> Tensor:
        """The examples' total weight, as a vector of length 1."""
        if self.weights is None:
            return ops.full((1,), ops.shape(self.predictions)[0], self.dtype)
        return ops.sum(self.weights, axis=0, keepdims=True)

    def explain(self) -> None:
        weights = ops.ones_like(self.classes) if self.weights is None else self.weights
        names, batch = (
            ("y_true", "y_pred", "sample_weight"),
            (self._labels, self.predictions, weights),
        )
        explain_bad_batch(self.layout, names, batch, self.kind)


def _vector(tensor: Tensor) -> Tensor:
    return tensor if len(tensor.shape) == 1 else ops.reshape(tensor, (-1,))


def _matrix(tensor: Tensor, width: int) -> Tensor:
    return tensor if len(tensor.shape) == 2 else ops.reshape(tensor, (-1, width))

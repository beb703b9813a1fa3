"""How the streaming metrics of both frameworks read a batch. Shapes alone decide it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grayzone._inputs.arrays import as_numbers, as_ordered, refuse
from grayzone._inputs.binary import as_weights
from grayzone._inputs.classes import (
    Shape,
    as_classes,
    as_probabilities,
    look_like_probabilities,
    refuse_probabilities,
    require_label_shape,
    require_usable_logits,
    same_shape,
)
from grayzone._types import Array

SUM_TOLERANCE = 0.05
_ROWS_INSPECTED = 128
"""These show whether a batch holds probabilities, at little cost to a large one."""


@dataclass(frozen=True)
class Layout:
    rows: Shape
    """The axes that count examples."""
    units: int
    """Predictions for each example. One is a sigmoid's, read as `[1 - p, p]`."""
    one_hot: bool

    @property
    def classes(self) -> int:
        return max(self.units, 2)

    def weight_axes(self, name: str, shape: Shape) -> int:
        """How many axes of the weights to keep: they line up with the first axes of the rows."""
        kept = shape[:-1] if len(shape) > len(self.rows) and shape[-1] == 1 else shape
        if not same_shape(tuple(None if n == 1 else n for n in kept), self.rows[: len(kept)]):
            raise ValueError(
                f"{name} has shape {shape} but the examples have shape {self.rows}; "
                "pass one weight, or one for each example"
            )
        return len(kept)


def layout_of(labels: Shape, predictions: Shape, label_name: str) -> Layout:
    if len(predictions) < 2:
        predictions = (*predictions, 1)
    units = predictions[-1]
    if not units:
        raise ValueError(f"the predictions have shape {predictions}; the last axis needs a length")
    one_hot = units > 1 and labels[-1:] == (units,) and same_shape(labels, predictions)
    if not one_hot:
        require_label_shape(label_name, labels, predictions)
    return Layout(predictions[:-1], units, one_hot)


def has_probabilities_for_logits(library: Any, rows: Any, counted: Any) -> Any:
    """A lone row is never refused, as among many small batches some add up to 1 by chance."""
    rows, counted = rows[:_ROWS_INSPECTED], counted[:_ROWS_INSPECTED]
    are_several = library.sum(library.where(counted, 1, 0)) > 1
    return are_several & look_like_probabilities(library, rows, counted)


def require_binary(layout: Layout) -> None:
    if layout.units > 2:
        raise ValueError(
            f"the predictions have {layout.units} values for each example; a band needs one score, "
            "or two of which the second is the positive class's. For several labels, give a tuner "
            "outputs="
        )


def require_one_score(name: str, rows: Array) -> None:
    """The second of two logits ranks cases wrongly, so two units must be probabilities."""
    if rows.shape[1] == 2:
        sums = rows.sum(axis=1, dtype=np.float64)
        bad = ~(np.abs(sums - 1) <= SUM_TOLERANCE) | (rows.min(axis=1) < 0)
        remedy = (
            "apply a softmax, or pass one score, such as the second logit minus the first. For two "
            "labels, give a tuner outputs="
        )
        refuse(name, rows[:, 1], bad, "is not one of two probabilities that add up to 1", remedy)


def require_one_class(name: str, rows: Array, counted: Array) -> None:
    """Rows of several labels look like one-hot rows, but do not add up to 1."""
    sums = rows.sum(axis=1, dtype=np.float64)
    remedy = (
        "pass one class for each example. For several labels, give a tuner outputs=; or to pool "
        "them, give them and their sigmoid outputs a last axis of length 1"
    )
    is_bad = counted & ~(np.abs(sums - 1) <= SUM_TOLERANCE)
    refuse(f"the sum of {name}", sums, is_bad, "is not one-hot", remedy)


def binary_columns(
    y_true: Any, y_pred: Any, sample_weight: Any, mask: Any, ignore_index: int | None
) -> tuple[Array, Array, Array]:
    """Labels, scores and weights of a batch of arrays, without the rows that do not count."""
    labels, scores = as_numbers("y_true", y_true), as_numbers("y_pred", y_pred)
    layout = layout_of(labels.shape, scores.shape, "y_true")
    require_binary(layout)
    rows = scores.shape[: len(layout.rows)]
    weights: Array = np.ones(rows)
    for name, given in (("sample_weight", sample_weight), ("the mask", mask)):
        if given is not None:
            factor = as_weights(name, given)
            kept = layout.weight_axes(name, factor.shape)
            weights = weights * factor.reshape(factor.shape[:kept] + (1,) * (len(rows) - kept))
    weights = weights.ravel()
    if ignore_index is not None:
        weights *= (
            (labels != ignore_index).reshape(-1, layout.units if layout.one_hot else 1).all(1)
        )
    if layout.one_hot:
        require_one_class("y_true", labels.reshape(-1, 2), weights > 0)
    labels = labels[..., 1] if layout.one_hot else labels
    require_one_score(
        "y_pred", np.where(weights[:, None] > 0, scores.reshape(-1, layout.units), 0.5)
    )
    columns = labels.ravel(), scores.reshape(-1, layout.units)[:, -1], weights
    return columns[0][weights > 0], columns[1][weights > 0], weights[weights > 0]


def explain_bad_batch(
    layout: Layout, names: tuple[str, str, str], batch: tuple[Any, Any, Any], kind: str
) -> None:
    """Raise the error for a batch that a metric found bad.

    `batch` has labels, predictions and weights, with one row for each example. `kind` says what
    the predictions are: "logits", "probabilities" or "scores".
    """
    label_name, prediction_name, weight_name = names
    counted = as_weights(weight_name, batch[2]).reshape(-1, 1) > 0
    labels = np.where(counted, as_numbers(label_name, batch[0]).reshape(len(counted), -1), 0)
    predictions = np.where(counted, as_numbers(prediction_name, batch[1]), 0)
    if layout.one_hot:
        require_one_class(label_name, as_probabilities(label_name, labels), counted[:, 0])
    elif layout.units == 1:
        as_probabilities(label_name, labels[:, 0])
    else:
        as_classes(label_name, labels[:, 0], predictions.shape)
    if kind == "probabilities":
        as_probabilities(prediction_name, predictions)
    elif kind == "logits" and layout.units > 1:
        require_usable_logits(prediction_name, predictions)
        inspected = predictions[:_ROWS_INSPECTED][counted[:_ROWS_INSPECTED, 0]]
        refuse_probabilities(prediction_name, inspected, "pass from_logits=False")
    as_ordered(prediction_name, predictions)
    if kind == "scores":
        require_one_score(prediction_name, np.where(counted, predictions, 0.5))
    raise ValueError(f"{weight_name} adds up to more than its float type holds; scale it down")

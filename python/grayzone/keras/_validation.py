"""A model's scores on validation data, in any of the forms that `fit` takes."""

from collections.abc import Iterator, Mapping
from functools import partial
from numbers import Number
from typing import Any

import keras
import numpy as np
from keras import ops

from grayzone._inputs.arrays import to_numpy
from grayzone._inputs.batches import binary_columns
from grayzone._inputs.binary import LabelledRows, as_labelled_rows
from grayzone._inputs.outputs import Names, by_output, is_by_head, weights_by_output
from grayzone.keras._internals import get_keras_mask

_DEFAULT_BATCH_SIZE = 32  # as in `predict`


class Validation:
    def __init__(
        self, data: Any, batch_size: int | None, names: Names | None, ignore_index: int | None
    ) -> None:
        if isinstance(data, Iterator):
            raise ValueError("validation_data can be read only once; pass a tuple or a dataset")
        if isinstance(data, list | tuple):
            items = [*map(_arrays, data)]
            # A list holds batches, unless it ends in labels or weights.
            is_whole = isinstance(data, tuple) or (
                items and not isinstance(items[-1], list | tuple)
            )
            data = tuple(items) if is_whole else items
        self._data = data
        self._batch_size, self._names, self._ignore_index = batch_size, names, ignore_index

    def samples(self, model: keras.Model) -> Iterator[LabelledRows | None]:
        """The rows of each output that count, if it has any."""
        if keras.backend.backend() == "jax":
            # Predicting gives the weights' buffers away, and their moving average may share them.
            for weight in model.trainable_variables:
                weight.assign(ops.copy(weight.value))
        parts = [self._columns(model, *batch) for batch in self._predicted(model)]
        if not parts:
            raise ValueError("validation_data is empty; pass at least one batch")
        for batches in zip(*parts, strict=True):
            columns = [np.concatenate(column) for column in zip(*batches, strict=True)]
            yield as_labelled_rows(*columns) if len(columns[0]) or self._names is None else None

    def _predicted(self, model: keras.Model) -> Iterator[tuple[Any, ...]]:
        """Labels, outputs, weights and masks."""
        data, has_masks = self._data, None
        is_whole = isinstance(data, tuple)
        for batch in [data] if is_whole else _batches(data):
            x, y, weights = keras.utils.unpack_x_y_sample_weight(_arrays(batch))
            if y is None:
                raise ValueError("validation_data has no labels; pass (x, y)")
            if is_whole:
                outputs = model.predict(x, batch_size=self._batch_size, verbose=0)
            else:
                outputs = model.predict_on_batch(x)
            if has_masks is None:
                has_masks = any(each is not None for each in next(self._masks(model, x)))
            masks: list[Any] = [None] * len(keras.tree.flatten(outputs))
            if has_masks:
                masks = [
                    None if each[0] is None else np.concatenate(each)
                    for each in zip(*self._masks(model, x), strict=True)
                ]
            yield y, outputs, weights, keras.tree.pack_sequence_as(outputs, masks)

    def _masks(self, model: keras.Model, x: Any) -> Iterator[list[Any]]:
        """Those of all outputs, for a few rows at a time. `predict` drops them."""
        size = self._batch_size or _DEFAULT_BATCH_SIZE
        rows = next(leaf for leaf in keras.tree.flatten(x) if leaf is not None).shape[0]
        for start in range(0, max(rows, 1), size):
            part = keras.tree.map_structure(partial(_rows_of, rows=slice(start, start + size)), x)
            outputs = keras.tree.flatten(model(part, training=False))
            masks = map(get_keras_mask, outputs)
            yield [None if mask is None else to_numpy("the mask", mask) for mask in masks]

    def _columns(self, model: keras.Model, y: Any, outputs: Any, weights: Any, masks: Any) -> Any:
        """Labels, scores and weights for each output."""
        names = self._names
        y, outputs, weights, masks = (
            _by_name(model, names, x) for x in (y, outputs, weights, masks)
        )
        if names is None:
            if is_by_head(outputs) and len(outputs) > 1:
                wanted = list(outputs) if isinstance(outputs, Mapping) else len(outputs)
                raise ValueError(f"the model has {len(outputs)} outputs; pass outputs={wanted}")
            names = tuple(outputs) if isinstance(outputs, Mapping) else ("0",)
        heads = zip(
            by_output("the labels", y, names),
            by_output("the model's output", outputs, names),
            weights_by_output("sample_weight", weights, y, names),
            by_output("the masks", masks, names) if is_by_head(outputs) else [masks] * len(names),
            strict=True,
        )
        return [binary_columns(*head, self._ignore_index) for head in heads]


def _by_name(model: keras.Model, names: Names | None, values: Any) -> Any:
    """A list in the order of the model's outputs becomes a dict, if any of `names` is theirs."""
    known = getattr(model, "output_names", None) or []
    is_listed = isinstance(values, list | tuple) and len(values) == len(known)
    if is_listed and not set(names or known).isdisjoint(known):
        return dict(zip(known, values, strict=True))
    return values


def _batches(data: Any) -> Any:
    if isinstance(data, keras.utils.PyDataset):  # which need not end its own iteration
        return map(data.__getitem__, range(data.num_batches))
    return data


def _arrays(values: Any) -> Any:
    """The same structure, with NumPy arrays for lists of numbers and other frameworks' tensors."""
    if isinstance(values, Mapping):
        return {name: _arrays(each) for name, each in values.items()}
    if isinstance(values, tuple):
        return tuple(map(_arrays, values))
    if isinstance(values, list):
        return (
            to_numpy("validation_data", values) if _is_numbers(values) else [*map(_arrays, values)]
        )
    is_foreign = hasattr(values, "numpy") and not ops.is_tensor(values)
    return to_numpy("validation_data", values) if is_foreign or hasattr(values, "iloc") else values


def _is_numbers(values: Any) -> bool:
    while isinstance(values, list) and values:
        values = values[0]
    return isinstance(values, Number | np.bool_)


def _rows_of(values: Any, rows: slice) -> Any:
    if hasattr(values, "tocsr"):  # SciPy's sparse arrays, which `predict` takes
        return values.tocsr()[rows].toarray()
    return None if values is None else values[rows]

"""What each streaming metric sums over a batch, and the step that adds it to the state."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from keras import ops

from grayzone._band import Band, thresholds_in
from grayzone._inputs.arrays import to_numpy
from grayzone._inputs.batches import SUM_TOLERANCE, require_binary
from grayzone._inputs.direction import oriented
from grayzone._types import Floats
from grayzone.calibration._small_batches import small_batch_sums
from grayzone.keras._batch import Batch
from grayzone.keras._tensors import (
    Tensor,
    as_floats,
    bin_of,
    brier_scores,
    cast,
    dtype_of,
    fused,
    has_value,
    is_on_host,
    shape_of,
    sum_by,
)

Inputs = tuple[Tensor, Tensor, Tensor | None, Tensor | None]
"""Labels, predictions, weights and mask."""


@dataclass(frozen=True)
class _OfProbabilities:
    from_logits: bool

    @property
    def kind(self) -> str:
        return "logits" if self.from_logits else "probabilities"


@dataclass(frozen=True)
class BinGaps(_OfProbabilities):
    """Hits minus confidence in each bin, then the weight."""

    bins: int

    @property
    def size(self) -> int:
        return self.bins + 1

    def of(self, batch: Batch) -> Tensor:
        probabilities = batch.probabilities()
        confidence = ops.max(batch.checked(probabilities), axis=-1)
        ranked = batch.predictions if batch.layout.units > 1 else probabilities
        hits = cast(cast(ops.argmax(ranked, axis=-1), "int32") == batch.classes, batch.dtype)
        gaps = sum_by(batch.weighted(hits - confidence), bin_of(confidence, self.bins), self.bins)
        return ops.concatenate([gaps, batch.total_weight()])


class BrierSum(_OfProbabilities):
    """The sum of scores, then the weight."""

    size = 2

    def of(self, batch: Batch) -> Tensor:
        probabilities = batch.probabilities()
        squares = batch.checked(probabilities * probabilities)
        scores = batch.weighted(brier_scores(squares, probabilities, batch.classes))
        return ops.concatenate([ops.sum(scores, axis=0, keepdims=True), batch.total_weight()])


@dataclass(frozen=True)
class BandCells:
    """The six cells of the confusion matrix."""

    band: Band
    kind = "scores"
    size = 6

    def of(self, batch: Batch) -> Tensor:
        require_binary(batch.layout)
        batch.require(~ops.isnan(batch.predictions))
        if batch.layout.units == 2:
            batch.require(batch.predictions >= 0)
            batch.require(ops.abs(ops.sum(batch.predictions, axis=-1) - 1) <= SUM_TOLERANCE)
        limits = [*thresholds_in(self.band, batch.dtype), float(np.finfo(batch.dtype).max)]
        lower, upper, largest = (ops.convert_to_tensor(limit, batch.dtype) for limit in limits)
        scores = ops.clip(batch.predictions[:, -1], -largest, largest)
        scores = oriented(scores, self.band.low_is_positive)
        decisions = cast(scores >= lower, "int32") * (1 + cast(scores < upper, "int32"))
        shares = batch.positive_shares()
        ones = ops.max(batch.checked(ops.ones_like(batch.predictions)), axis=-1)
        by_class = [sum_by(batch.weighted(ones * x), decisions, 3) for x in (1 - shares, shares)]
        sums = ops.concatenate(by_class)
        return ops.where(ops.isfinite(ops.sum(sums)), sums, math.nan)  # for every statistic


Summary = BinGaps | BrierSum | BandCells


def advance(summary: Summary, rounded: Tensor, carry: Tensor, inputs: Inputs) -> list[Tensor]:
    """The state after a batch. A bad batch raises, or where nothing can, makes the state NaN."""
    is_eager = has_value(inputs[1]) and has_value(rounded)
    if is_eager and (sums := _by_shortcut(summary, *inputs)) is not None:
        rounded, carry = to_numpy("the state", rounded), to_numpy("the state", carry)
        return _added(rounded, carry, sums.astype(rounded.dtype))
    step = _fused_step(summary, _form_of(inputs)) if is_eager else partial(_step, summary)
    *state, added = step(rounded, carry, inputs)
    if has_value(added) and not math.isfinite(added):
        Batch(*inputs, summary.kind).explain()
    return state


def _step(summary: Summary, rounded: Tensor, carry: Tensor, inputs: Inputs) -> tuple[Tensor, ...]:
    """Both parts of the new state, and a number that is finite if the batch was good."""
    sums = cast(summary.of(Batch(*inputs, summary.kind)), dtype_of(rounded))
    return *_added(rounded, carry, sums), ops.sum(sums)


def _added(rounded: Tensor, carry: Tensor, sums: Tensor) -> list[Tensor]:
    term = sums + carry
    after = rounded + term
    return [after, term - (after - rounded)]


def _by_shortcut(
    summary: Summary, labels: Tensor, predictions: Tensor, *others: Tensor
) -> Floats | None:
    if isinstance(summary, BandCells) or any(other is not None for other in others):
        return None
    if not (is_on_host(labels) and is_on_host(predictions)):
        return None
    softmax = (lambda x: ops.softmax(as_floats("y_pred", x))) if summary.from_logits else None
    bins = summary.bins if isinstance(summary, BinGaps) else None
    return small_batch_sums(predictions, labels, bins, softmax, partial(to_numpy, "y_pred"))


def _form_of(inputs: Inputs) -> Hashable:
    """All that the shapes say, apart from the size of the batch."""
    size = shape_of(inputs[1])[:1]
    shapes = [shape_of(tensor) for tensor in inputs if tensor is not None]
    return tuple((len(shape), shape[:1] == size, shape[1:]) for shape in shapes)


@lru_cache(maxsize=256)
def _fused_step(summary: Summary, form: Hashable) -> Callable[..., tuple[Tensor, ...]]:
    """One for each form, as TensorFlow forgets any length that differs between two calls."""
    return fused(partial(_step, summary))

"""One batch of a streaming metric, and what becomes of a bad one."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grayzone._inputs.batches import (
    SUM_TOLERANCE,
    explain_bad_batch,
    has_probabilities_for_logits,
    layout_of,
    require_binary,
)
from grayzone.torch._metric import StreamingMetric
from grayzone.torch._tensors import as_tensor, float64_device, upcast


class Batch:
    """A row for each example. `kind` is "logits", "probabilities" or "scores"."""

    def __init__(
        self, preds: Any, target: Any, weights: Any, kind: str, ignore_index: int | None = None
    ) -> None:
        predictions, labels = as_tensor("preds", preds), as_tensor("target", target)
        self.kind, self.device = kind, float64_device(predictions.device)
        self.layout = layout = layout_of(tuple(labels.shape), tuple(predictions.shape), "target")
        self.predictions = self._placed(predictions).reshape(-1, layout.units)
        self.weights = None if weights is None else self._weights(as_tensor("weights", weights))
        self._bounds: list[tuple[Tensor, float, float]] = []

        labels = self._placed(labels)
        labels = labels if labels.is_floating_point() else labels.long()
        self.labels = labels.reshape(-1, layout.units) if layout.one_hot else labels.reshape(-1)
        if ignore_index is not None:
            is_kept = self.labels != ignore_index
            is_kept = is_kept.all(dim=1) if layout.one_hot else is_kept
            self.weights = is_kept.double() if self.weights is None else self.weights * is_kept
        are_shares = layout.one_hot or layout.units == 1
        self.require_within(self.labels, 0, 1 if are_shares else layout.units - 1)
        if layout.one_hot:
            self.require_within(upcast(self.labels).sum(dim=1) - 1, -SUM_TOLERANCE, SUM_TOLERANCE)
        elif not are_shares and labels.is_floating_point():
            self.require_within(self.labels.frac(), 0, 0)
        if kind == "logits" and layout.units > 1:
            self._require_real_logits()

    def _require_real_logits(self) -> None:
        rows = self.predictions
        if self.weights is None and is_on_host(rows) and (rows[:1] < 0).any():
            return  # which spares nearly every batch a dozen operations
        weights = torch.ones_like(rows[:, 0]) if self.weights is None else self.weights
        is_mistaken = has_probabilities_for_logits(torch, upcast(rows), weights > 0)
        self._bounds.append((is_mistaken.long(), 0, 0))

    def _placed(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, non_blocking=self.device.type == "cuda")

    def _weights(self, weights: Tensor) -> Tensor:
        rows: Any = self.layout.rows
        kept = self.layout.weight_axes("weights", tuple(weights.shape))
        aligned = weights.reshape((*weights.shape[:kept], *[1] * (len(rows) - kept)))
        return self._placed(aligned).double().expand(rows).reshape(-1)

    def classes(self) -> Tensor:
        """Safe to index with, even in rows that are bad or have no weight."""
        if self.layout.one_hot:
            return self.labels.argmax(dim=1)
        if self.layout.units == 1:
            return (self.labels > 0.5).long()
        return self.labels.long().clamp(0, self.layout.units - 1)

    def positive_shares(self) -> Tensor:
        """With two classes, how much of each row is positive."""
        return self.labels[:, 1] if self.layout.one_hot else self.labels

    def probabilities(self) -> Tensor:
        values, is_sigmoid = upcast(self.predictions), self.layout.units == 1
        if self.kind == "logits":
            values = values.sigmoid() if is_sigmoid else values.softmax(dim=1)
        self.require_within(values, 0, 1)
        return torch.cat([1 - values, values], dim=1) if is_sigmoid else values

    def scores(self) -> Tensor:
        require_binary(self.layout)
        if self.layout.units == 2:
            self.require_within(self.predictions, 0, math.inf)
            self.require_within(
                upcast(self.predictions).sum(dim=1) - 1, -SUM_TOLERANCE, SUM_TOLERANCE
            )
        elif self.predictions.is_floating_point():
            self.require_within(self.predictions, -math.inf, math.inf)
        return self.predictions[:, -1]

    def weighted(self, values: Tensor) -> Tensor:
        """Each row times its weight, as float64. A weight of 0 gives 0, even for NaN."""
        if self.weights is None:
            return values.double()
        return torch.where(self.weights > 0, values * self.weights, 0)

    def require_within(self, values: Tensor, least: float, greatest: float) -> None:
        """Note limits, which NaN fails, for a vector or a matrix. Rows of weight 0 are exempt."""
        if self.weights is not None:
            exempt = self.weights == 0
            values = values.masked_fill(exempt if values.ndim == 1 else exempt[:, None], 0)
        self._bounds.append((values, least, greatest))

    def check(self) -> Tensor | None:
        """Raise for a bad batch. Where looking would wait for a GPU, return whether it is good."""
        if not self.predictions.shape[0]:
            return None
        bounds = self._bounds
        if self.weights is not None:
            bounds = [*bounds, (self.weights, 0, 1e290)]  # so that no sum overflows
        found = [(*values.aminmax(), least, greatest) for values, least, greatest in bounds]
        if not is_on_host(self.predictions):
            return torch.stack([(a >= low) & (b <= high) for a, b, low, high in found]).all()
        if not all(a.item() >= low and b.item() <= high for a, b, low, high in found):
            weights = torch.ones(len(self.labels)) if self.weights is None else self.weights
            names, batch = ("target", "preds", "weights"), (self.labels, self.predictions, weights)
            explain_bad_batch(self.layout, names, batch, self.kind)
        return None


def is_on_host(tensor: Tensor) -> bool:
    return tensor.is_cpu


class CheckedMetric(StreamingMetric):
    """On a GPU, a bad batch is left out and counted, and the next `compute` raises for it."""

    is_differentiable: bool | None = False
    refused: Tensor

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.add_state("refused", torch.tensor(0), dist_reduce_fx="sum")

    def _if_accepted(self, batch: Batch, amounts: Tensor) -> Tensor:
        """`amounts`, or zeros for a bad batch that could not be refused at once."""
        is_good = batch.check()
        if is_good is None:
            return amounts
        self.refused = self.refused.to(batch.device) + ~is_good
        return torch.where(is_good, amounts, 0)

    def _compute_on_all_ranks(self, compute: Callable[[], Any]) -> Any:
        with self._synced(self.sync_on_compute):
            if not (refused := int(self.refused)):
                return compute()
        self.refused = torch.zeros_like(self.refused)
        raise ValueError(
            f"{refused} batch(es) held NaN, probabilities in place of logits, or a label, "
            "probability or weight out of range, and were left out. "
            "Pass CPU tensors to see the value, or call compute again for the rest"
        )

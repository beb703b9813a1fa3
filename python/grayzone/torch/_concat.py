"""Keeping every row of an epoch."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from grayzone._inputs.scalars import as_count
from grayzone.torch._metric import State, StreamingMetric

_MOST_STATES = 10_000


def pad_cat(tensors: Iterable[Tensor]) -> Tensor:
    """Pad every dimension but the first with zeros on the right, then concatenate.

    Parameters
    ----------
    tensors : sequence of Tensor
        With the same number of dimensions. A 0-d tensor is one row.

    Examples
    --------
    >>> pad_cat([torch.tensor([[1]]), torch.tensor([[2, 3]])]).tolist()
    [[1, 0], [2, 3]]
    """
    parts = [tensor if tensor.ndim else tensor[None] for tensor in tensors]
    if not parts:
        raise ValueError("tensors is empty; pass at least one")
    shapes = {part.shape[1:] for part in parts}
    if len({len(shape) for shape in shapes}) > 1:
        raise ValueError(
            f"tensors have rows of shapes {sorted(map(tuple, shapes))}; "
            "pass tensors with the same number of dimensions"
        )
    widest = [max(lengths) for lengths in zip(*shapes, strict=True)]
    return torch.cat(parts if len(shapes) == 1 else [_padded(part, widest) for part in parts])


def _padded(tensor: Tensor, widest: list[int]) -> Tensor:
    gaps = [wanted - length for wanted, length in zip(widest, tensor.shape[1:], strict=True)]
    return torch.nn.functional.pad(tensor, [side for gap in reversed(gaps) for side in (0, gap)])


def joined(batches: Sequence[Tensor], device: torch.device | str | None = None) -> Tensor:
    """By default on a GPU if any batch is. Empty batches have no say in the dtype or shape."""
    parts = [batch for batch in batches if batch.shape[0]] or batches[:1]
    devices = {part.device for part in parts}
    device = device or next((d for d in devices if d.type != "cpu"), "cpu")
    return pad_cat(parts if len(devices) == 1 else [part.to(device) for part in parts]).to(device)


def require_like_earlier(name: str, batch: Tensor, earlier: Sequence[Tensor]) -> None:
    """Refuse now what could not be joined later, when other ranks would be waiting."""
    last = next((part for part in reversed(earlier) if part.shape[0]), batch)
    if batch.shape[0] and batch.ndim != last.ndim:
        raise ValueError(
            f"{name} has shape {tuple(batch.shape)} but an earlier batch had "
            f"{tuple(last.shape)}; pass the same number of dimensions each time"
        )


class RowsMetric(StreamingMetric):
    """A metric whose list states hold batches of rows."""

    def _state_to_send(self) -> State:
        return {
            name: [joined(value)] if isinstance(value, list) and value else value
            for name, value in self.metric_state.items()
        }

    def _merged(self, states: Sequence[State], placed_as: State) -> State:
        for name, own in placed_as.items():
            if isinstance(own, list) and own:
                for state in states:
                    require_like_earlier(name, own[-1], state[name])
        return super()._merged(states, placed_as)


class MultiCatMetric(RowsMetric):
    """Collect several streams of rows, and keep them aligned across processes.

    Rows come back in order of rank, then of batch. Dtypes and gradients are kept, and batches of
    different widths are padded as by `pad_cat`.

    Parameters
    ----------
    num_states : int
        The number of streams.
    **kwargs
        As for any ``torchmetrics.Metric``.

    Attributes
    ----------
    state_names : list of str

    Examples
    --------
    >>> rows = MultiCatMetric(2)
    >>> rows.update(torch.tensor([0.5]), torch.tensor([1]))
    >>> rows.update(torch.tensor(0.25), torch.tensor(0))
    >>> rows.compute()
    (tensor([0.5000, 0.2500]), tensor([1, 0]))
    """

    def __init__(self, num_states: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_states = as_count("num_states", num_states, 1, _MOST_STATES)
        self.state_names = [f"state_{k}" for k in range(self.num_states)]
        for name in self.state_names:
            self.add_state(name, [], dist_reduce_fx="cat")

    def update(self, *values: Tensor) -> None:
        """Add a copy of one tensor to each stream."""
        if len(values) != self.num_states or not all(isinstance(v, Tensor) for v in values):
            given = ", ".join(type(value).__name__ for value in values)
            raise ValueError(f"values are ({given}); pass {self.num_states} tensors")
        with torch.enable_grad():
            batches = [torch.atleast_1d(value).clone() for value in values]
        streams = [getattr(self, name) for name in self.state_names]
        for k, stream in enumerate(streams):
            require_like_earlier(f"values[{k}]", batches[k], stream)
        for stream, batch in zip(streams, batches, strict=True):
            stream.append(batch)

    def compute(self) -> tuple[Tensor, ...]:
        """Return each stream's rows from every rank."""
        streams = [getattr(self, name) for name in self.state_names]
        if not all(streams):
            raise ValueError("there are no rows; call update before compute")
        is_moved = self.device.type != "cpu" and not self.compute_on_cpu
        return tuple(joined(stream, self.device if is_moved else None) for stream in streams)

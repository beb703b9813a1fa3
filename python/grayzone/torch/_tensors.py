"""Tensor steps that the metrics and the checkpoint module share."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from grayzone._band import Band, thresholds_in
from grayzone._inputs.arrays import as_numbers
from grayzone._inputs.direction import oriented


def as_tensor(name: str, values: Any) -> Tensor:
    """Real numbers with no graph behind them."""
    if isinstance(values, Tensor) and not values.is_complex():
        return values.detach() if values.requires_grad else values
    return torch.from_numpy(as_numbers(name, values).copy())


def upcast(tensor: Tensor) -> Tensor:
    """float32, or float64 if it is that already."""
    return tensor if tensor.dtype == torch.float64 else tensor.float()


def float64_device(device: torch.device | str) -> torch.device:
    """Apple's GPUs have no float64, so the CPU stands in for them."""
    device = torch.device(device)
    return torch.device("cpu") if device.type == "mps" else device


def keeping_dtype(convert: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """A conversion for `Module._apply` that still moves tensors, but never rounds them."""

    def apply(tensor: Tensor) -> Tensor:
        device = convert(tensor.new_empty(0, dtype=torch.float32)).device
        if device != float64_device(device):
            return tensor.cpu()
        converted = convert(tensor)
        return converted if converted.dtype == tensor.dtype else tensor.to(device)

    return apply


def decisions_of(band: Band, scores: Tensor) -> Tensor:
    """`Band.decide` on the scores' device. Integers are compared as float64."""
    if scores.dtype not in (torch.float16, torch.float64):
        scores = scores.float() if scores.is_floating_point() else scores.double()
    lower, upper = thresholds_in(band, str(scores.dtype).removeprefix("torch."))
    largest = torch.finfo(scores.dtype).max
    scores = oriented(scores.clamp(-largest, largest), band.low_is_positive)
    return (scores >= lower) * (1 + (scores < upper))

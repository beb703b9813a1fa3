"""Thresholds inside a checkpoint."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from grayzone._band import Band, only_call
from grayzone._inputs.arrays import as_numbers, as_ordered, to_numpy
from grayzone._inputs.scalars import as_number
from grayzone._messages import warn
from grayzone.thresholds._arrays import IndetSnEqSpGraph, IndetSnSpArray
from grayzone.thresholds._fields import FIELDS
from grayzone.torch._tensors import as_tensor, decisions_of, float64_device, keeping_dtype


class IndetSnSpTensorModule(torch.nn.Module):
    """Holds the five fields of an `IndetSnSpArray` as buffers, so that checkpoints keep them.

    Loading takes the checkpoint's shape, dtype and bits. Casts of the model leave them alone.

    Examples
    --------
    >>> tuned, fresh = IndetSnSpTensorModule(), IndetSnSpTensorModule()
    >>> tuned.update(IndetSnEqSpGraph.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4]))
    >>> fresh.load_state_dict(tuned.state_dict())
    <All keys matched successfully>
    >>> fresh.band(0.5)
    Band(lower=1.5, upper=3.5)
    >>> fresh.decide(torch.tensor([1.0, 2.0, 4.0]), 0.5)
    tensor([0, 2, 1])
    """

    lower_thresh: Tensor
    upper_thresh: Tensor
    sn: Tensor
    sp: Tensor
    indet_frac: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in FIELDS:
            self.register_buffer(name, torch.empty(0))

    def update(self, array: IndetSnSpArray, device: torch.device | str | None = None) -> None:
        """Copy the fields of `array`, in their dtypes, to `device` or to where the module is."""
        if not all(hasattr(array, name) for name in FIELDS):
            raise ValueError(f"array is a {type(array).__name__}; pass an IndetSnSpArray")
        place = float64_device(self.sn.device if device is None else device)
        with torch.inference_mode(False):  # or nothing could later be copied into the buffers
            fields = {
                name: torch.tensor(as_numbers(name, getattr(array, name)).copy(), device=place)
                for name in FIELDS
            }
        self._buffers.update(fields)

    def numpy(self) -> IndetSnSpArray:
        """Return a copy of the fields."""
        return IndetSnSpArray(*(to_numpy(name, getattr(self, name).clone()) for name in FIELDS))

    def band(self, indet_budget: float = 0.0) -> Band:
        """Return the stored band with the highest ``min(sn, sp)`` within a budget."""
        if not self.sn.numel():
            raise ValueError("the module holds no thresholds; call update or load a checkpoint")
        graph = IndetSnEqSpGraph(**vars(self.numpy()))
        if any(np.any(np.diff(np.ravel(x)) < 0) for x in (graph.min_sn_sp, graph.indet_frac)):
            graph = graph.sn_eq_sp_graph()
        row = graph.at_budget(as_number("indet_budget", indet_budget))
        band = Band(float(row.lower_thresh), float(row.upper_thresh))
        if call := only_call(band):
            warn(
                f"this band calls every score {call}, as its rows held one class only or could not "
                "be told apart; tune it on others"
            )
        return band

    def decide(self, scores: Tensor, indet_budget: float = 0.0) -> Tensor:
        """Return ``band(indet_budget).decide(scores)`` as int64 on the scores' device."""
        band, values = self.band(indet_budget), as_tensor("scores", scores)
        if not values.is_floating_point():
            return torch.as_tensor(band.decide(values), device=values.device)
        if values.isnan().any():
            as_ordered("scores", values)
        return decisions_of(band, values)

    def _load_from_state_dict(self, state_dict: Mapping[str, Any], prefix: str, *args: Any) -> None:
        saved = [state_dict.get(prefix + name) for name in FIELDS]
        tensors = [tensor for tensor in saved if isinstance(tensor, Tensor)]
        if len(tensors) == len(FIELDS) and len({tensor.shape for tensor in tensors}) == 1:
            device = self.sn.device
            with torch.inference_mode(False):
                for name, tensor in zip(FIELDS, tensors, strict=True):
                    self._buffers[name] = torch.empty_like(tensor, device=device)
        elif any(value is not None for value in saved):
            error_messages = args[-1]
            error_messages.append(f"{prefix}{{{', '.join(FIELDS)}}} must be tensors of one shape")
            return
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _apply(self, fn: Callable[[Tensor], Tensor], *args: Any, **kwargs: Any) -> Self:
        return super()._apply(keeping_dtype(fn), *args, **kwargs)

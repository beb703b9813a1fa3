"""The decision as part of a model."""

import copy
import inspect
import math
import traceback
import weakref
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, fx
from torch.optim.swa_utils import AveragedModel

from grayzone._band import Band, in_own_units, oriented_band
from grayzone._band_list import GivenBands, first_bands, next_bands
from grayzone._inputs.direction import oriented
from grayzone._stored import Stored
from grayzone.torch._tensors import float64_device


class BandLayer(Stored, torch.nn.Module):
    """Turns scores into decisions, as `grayzone.Band.decide` does, and NaN into indeterminate.

    It compiles, scripts, traces and exports with its model. The thresholds are in its checkpoint,
    but are neither parameters nor buffers, so nothing averages or rounds them. The copy in an
    ``AveragedModel`` is updated along with it.

    Parameters
    ----------
    bands : Band, or sequence or dict of Band, or int
        One for each output. A number gives that many, which leave everything indeterminate until
        they are tuned or loaded.

    Examples
    --------
    >>> layer = BandLayer([gz.Band(0.2, 0.7), gz.Band(0.5, 0.5)])
    >>> layer(torch.tensor([[0.1, 0.1], [0.6, 0.6]]))
    tensor([[0, 0],
            [2, 1]])
    """

    __jit_unused_properties__ = ("bands",)

    def __init__(self, bands: GivenBands | int = 1) -> None:
        super().__init__()
        listed, self._names = first_bands(bands)
        with torch.inference_mode(False):  # or it could not be updated outside that mode
            self._thresholds = _as_tensor(listed)
        self._averaged: weakref.WeakSet[BandLayer] = weakref.WeakSet()
        self._buffers = _LoadableState(self)

    @property
    def bands(self) -> tuple[Band, ...]:
        """The band of each output."""
        rows = self._thresholds.tolist()
        return tuple(in_own_units(Band(lower, upper), sign < 0) for lower, upper, sign in rows)

    def update(self, bands: GivenBands) -> None:
        """Replace the bands with the same number of new ones. Call it on every rank.

        Examples
        --------
        >>> layer = BandLayer()
        >>> layer.update(gz.Band(0.2, 0.7))
        >>> layer.bands
        (Band(lower=0.2, upper=0.7),)
        """
        for layer in (self, *self._averaged):
            layer._set(bands)

    def _set(self, bands: GivenBands) -> None:
        self._thresholds.copy_(_as_tensor(next_bands(bands, len(self._thresholds), self._names)))

    def forward(self, scores: Tensor) -> Tensor:
        """Return 0 for negative, 1 for positive and 2 for indeterminate, as int64.

        With several bands, the last axis of `scores` has one for each, or one that they share.
        """
        if not torch.jit.is_scripting() and isinstance(scores, fx.Proxy):  # type: ignore[attr-defined]
            return self._traced(scores)
        return _decisions(scores, self._thresholds)

    @torch.jit.unused
    def _traced(self, scores: Any) -> Any:
        """In a traced model it stays a module, so that it keeps its checkpoint and its bits."""
        tracer = scores.tracer
        if tracer.root is self:
            return tracer.create_proxy("call_function", _decisions, (scores, self._thresholds), {})
        return tracer.create_proxy("call_module", tracer.path_of_module(self), (scores,), {})

    def get_extra_state(self) -> Tensor:
        """The thresholds' bits, which are safe from code that casts or averages a state dict."""
        pairs = list(map(_as_stored_pair, self.bands))
        state = torch.tensor(pairs, dtype=torch.float64, device=self._thresholds.device)
        return state.view(torch.int64)

    def set_extra_state(self, state: Any) -> None:
        if not (isinstance(state, Tensor) and state.dtype == torch.int64):
            raise ValueError(
                "the checkpoint's thresholds were cast; keep its int64 tensors as such"
            )
        if state.is_meta:
            raise ValueError("a BandLayer cannot be offloaded; give it a device in the device map")
        pairs = state.contiguous().view(torch.float64).tolist()
        self._set([_from_stored_pair(*pair) for pair in pairs])

    def extra_repr(self) -> str:
        return str(len(self._thresholds))

    def _apply(self, fn: Callable[[Tensor], Tensor], *args: Any, **kwargs: Any) -> Self:
        """It follows a model's moves, but keeps its values, even where the model is emptied."""
        device = float64_device(fn(self._thresholds.new_empty(0, dtype=torch.float32)).device)
        if device.type != "meta":
            with torch.inference_mode(False):
                self._thresholds = self._thresholds.to(device)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_averaged": None, "_buffers": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        own = {"_averaged": weakref.WeakSet(), "_buffers": _LoadableState(self)}
        super().__setstate__(state | own)

    def __deepcopy__(self, memo: dict[Any, Any]) -> Self:
        """Lightning saves an AveragedModel's copy of the model, but runs its hooks on the original.

        So that copy must get each update too. Any other is a snapshot, and must not.
        """
        twin = memo[id(self)] = object.__new__(type(self))
        with torch.inference_mode(False):
            twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        callers = (frame.f_code for frame, _ in traceback.walk_stack(inspect.currentframe()))
        if AveragedModel.__init__.__code__ in callers:
            self._averaged.add(twin)
        for link in memo.get((LayerLink, id(self)), ()):
            link.layer = twin
        return twin


class _LoadableState(dict[str, Any]):
    """A layer's buffers, of which it lists none.

    accelerate loads each entry of a checkpoint by assigning it here, under its name.
    """

    def __init__(self, layer: BandLayer) -> None:
        self._layer = weakref.proxy(layer)

    def __contains__(self, name: object) -> bool:
        return name == "_extra_state" or super().__contains__(name)

    def __missing__(self, name: str) -> Tensor:
        if name != "_extra_state":
            raise KeyError(name)
        return self._layer.get_extra_state()

    def __setitem__(self, name: str, value: Any) -> None:
        if name == "_extra_state":
            self._layer.set_extra_state(value)
        else:
            super().__setitem__(name, value)


class LayerLink:
    """A tuner's hold on its layer. As a submodule, the layer would be in checkpoints twice."""

    def __init__(self, layer: BandLayer) -> None:
        self.layer = layer

    def __deepcopy__(self, memo: dict[Any, Any]) -> "LayerLink":
        """A cloned tuner keeps the same layer, unless that is copied too, before or after it."""
        link = LayerLink(memo.get(id(self.layer), self.layer))
        memo.setdefault((LayerLink, id(self.layer)), []).append(link)
        return link


def _as_tensor(bands: list[Band]) -> Tensor:
    """For each band, its oriented thresholds, and the sign that orients its scores."""
    rows = [
        [high.lower, high.upper, oriented(1.0, band.low_is_positive)]
        for band, high in zip(bands, map(oriented_band, bands), strict=True)
    ]
    return torch.tensor(rows, dtype=torch.float64, device="cpu")


def _as_stored_pair(band: Band) -> tuple[float, float]:
    """A band where low means positive has `upper` first, or NaN there if the two are equal.

    So a checkpoint has one shape for either direction, which distributed checkpoints need.
    """
    if not band.low_is_positive:
        return band.lower, band.upper
    return band.upper if band.lower < band.upper else math.nan, band.lower


def _from_stored_pair(first: float, second: float) -> Band:
    if first <= second:
        return Band(first, second)
    return Band(second, second if math.isnan(first) else first, low_is_positive=True)


def _decisions(scores: Tensor, bands: Tensor) -> Tensor:
    """`bands` is as `_as_tensor` gives it."""
    if not isinstance(scores, Tensor):
        raise ValueError(
            "scores is not a tensor; stack the heads on a last axis, in the order of the bands"
        )
    size = bands.shape[0]
    if size > 1 and (scores.dim() == 0 or scores.shape[-1] not in [1, size]):
        raise ValueError(
            f"scores has shape {list(scores.shape)}; pass a last axis of {size} outputs, "
            "or of 1 for a score that all the bands share"
        )
    columns = bands[0] if size == 1 else bands.t()
    lower, upper, signs = columns[0], columns[1], columns[2]
    is_called_negative = ~_reaches(scores, signs, lower) & ~scores.isnan()
    return 2 - 2 * is_called_negative.long() - _reaches(scores, signs, upper).long()


def _reaches(scores: Tensor, signs: Tensor, thresholds: Tensor) -> Tensor:
    """Exactly ``signs * scores >= thresholds``, with infinity as the type's extreme finite value.

    Narrow scores meet only float32 and booleans. An exporter works those out from the thresholds
    in advance, so the graph runs where there is no float64.
    """
    if scores.dtype == torch.float64 or not scores.is_floating_point():
        return _reaches_in_float64(
            scores.double() * signs.to(scores.device), thresholds.to(scores.device)
        )
    wide = scores.float() * signs.float().to(scores.device)
    largest = 65504.0 if scores.dtype == torch.float16 else 3.4028234663852886e38
    limit = torch.full([], largest, dtype=wide.dtype, device=wide.device)
    wide = torch.where(wide > limit, limit, torch.where(wide < -limit, -limit, wide))
    nearest = thresholds.to(wide.dtype)
    is_rounded_up = (nearest.double() >= thresholds).to(wide.device)
    nearest = nearest.to(wide.device)
    return (wide > nearest) | ((wide == nearest) & is_rounded_up)


def _reaches_in_float64(scores: Tensor, thresholds: Tensor) -> Tensor:
    """Exporters round constants to float32, so the lowest finite float64 is told by overflow."""
    is_lowest = thresholds + thresholds * 2.0**-53 == -float("inf")
    return ((scores >= thresholds) & (thresholds < float("inf"))) | (is_lowest & ~scores.isnan())

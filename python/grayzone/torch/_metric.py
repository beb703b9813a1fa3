"""The base of every metric: torchmetrics' `Metric`, less its traps.

Tensor states are replaced and never changed in place, as compute groups share them.
"""

import copy
import functools
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import torch
import torch.distributed as dist
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities.distributed import gather_all_tensors

from grayzone.torch._tensors import keeping_dtype

State = dict[str, Any]


class StreamingMetric(Metric):
    full_state_update: bool | None = False

    @torch.jit.unused
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Add a batch, and return the result for that batch alone."""
        before = self._copy_state_dict()
        self._set_state(copy.deepcopy(self._defaults))
        try:
            self.update(*args, **kwargs)
            batch = self._copy_state_dict()
            with self._synced(self.dist_sync_on_step):
                self._forward_cache = self._batch_result()
            before = self._merged([before, batch], batch)
        finally:
            self._set_state(before)
        return self._forward_cache

    def _batch_result(self) -> Any:
        return type(self).compute(self)

    def _wrap_update(self, update: Callable[..., Any]) -> Callable[..., Any]:
        counting = super()._wrap_update(update)

        @functools.wraps(update)
        def counting_accepted(*args: Any, **kwargs: Any) -> None:
            try:
                counting(*args, **kwargs)
            except Exception:
                self._update_count -= 1
                raise

        return counting_accepted

    def _wrap_compute(self, compute: Callable[[], Any]) -> Callable[[], Any]:
        """Unlike torchmetrics' wrapper, this keeps shape (1,) and survives an error."""

        @functools.wraps(compute)
        def cached() -> Any:
            # A rank that answered from its cache would leave those with new batches waiting.
            if self._computed is None or not self.compute_with_cache or self._will_sync():
                self._computed = self._compute_on_all_ranks(compute)
            return dict(self._computed) if isinstance(self._computed, dict) else self._computed

        return cached

    def _compute_on_all_ranks(self, compute: Callable[[], Any]) -> Any:
        with self._synced(self.sync_on_compute):
            return compute()

    def _will_sync(self) -> bool:
        return self.sync_on_compute and self.distributed_available_fn()

    @contextmanager
    def _synced(self, wanted: bool) -> Iterator[None]:
        starts = wanted and not self._is_synced
        if starts:
            self.sync(self.dist_sync_fn, self.process_group)
        try:
            yield
        finally:
            self.unsync(should_unsync=starts and self._is_synced)

    def _sync_dist(
        self, dist_sync_fn: Callable[..., Any] = gather_all_tensors, process_group: Any = None
    ) -> None:
        """One gather of bytes, so ranks may differ in their batches, shapes and dtypes."""
        group, own = process_group or self.process_group, self._state_to_send()
        buffer = io.BytesIO()
        torch.save(own, buffer)
        with torch.inference_mode(False):  # gloo writes from a thread that is outside that mode
            payload = torch.frombuffer(buffer.getbuffer(), dtype=torch.uint8)
            gathered = dist_sync_fn(payload.to(_wire_device(group, self.device)), group=group)
        rank = dist.get_rank(group) if dist.is_initialized() else None
        states = [own if k == rank else _loaded(part) for k, part in enumerate(gathered)]
        self._set_state(self._merged(states, own))

    def _state_to_send(self) -> State:
        return self._copy_state_dict()

    def _merged(self, states: Sequence[State], placed_as: State) -> State:
        merged: State = {}
        for name, example in placed_as.items():
            if isinstance(example, list):
                merged[name] = [part for state in states for part in state[name]]
            else:
                stacked = torch.stack([state[name].to(example.device) for state in states])
                reduce: Any = self._reductions[name]
                merged[name] = reduce(stacked) if reduce else stacked
        return merged

    def _copy_state_dict(self) -> State:
        """The tensors are shared, which keeps their gradients and takes no time."""
        return _shallow_copy(self.metric_state)

    def _set_state(self, state: State) -> None:
        for name, value in _shallow_copy(state).items():
            setattr(self, name, value)

    def _apply(self, fn: Callable[[Tensor], Tensor], *args: Any, **kwargs: Any) -> Self:
        super()._apply(keeping_dtype(fn), *args, **kwargs)
        return self


def _wire_device(group: Any, own: torch.device) -> torch.device:
    """A device that the group can send from. Every rank picks the same type."""
    if not dist.is_initialized():
        return own
    types = [pair.partition(":")[0] for pair in dist.get_backend_config(group).split(",")]
    if "cpu" in types:
        return torch.device("cpu")
    return own if own.type in types else torch.device(types[0])


def _shallow_copy(state: State) -> State:
    return {name: [*value] if isinstance(value, list) else value for name, value in state.items()}


def _loaded(payload: Tensor) -> State:
    return torch.load(io.BytesIO(payload.numpy(force=True).data), "cpu", weights_only=True)

"""The base of the metrics that keep an epoch's scores, and the ids that drop repeated rows."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from grayzone._inputs.arrays import to_numpy
from grayzone._types import Array
from grayzone.torch._batch import CheckedMetric
from grayzone.torch._concat import RowsMetric, joined
from grayzone.torch._tensors import as_tensor

_SCORE_NOISE = 0.01
"""How far one sample's score may vary with its batch, as a share of its size or of the spread."""
_JOINED_AT_ONCE = 64  # thousands of small tensors would slow `compute` down
Rows = tuple[Array, Array, Array | None]
"""Labels, scores and weights."""


class ScoredRows(CheckedMetric, RowsMetric):
    """The states hold vectors, or with several outputs, matrices with a column for each."""

    scores: list[Tensor]
    labels: list[Tensor]
    weights: list[Tensor]
    ids: list[Tensor]

    def __init__(self, reading: object, **kwargs: Any) -> None:
        """`reading` has the settings that decide what is kept of a batch, if there are any."""
        super().__init__(**kwargs)
        for name in ("scores", "labels", "weights", "ids"):
            self.add_state(name, [], dist_reduce_fx="cat")
        if reading:  # a MetricCollection merges metrics whose states start out alike
            self.add_state(f"read_as_{zlib.crc32(repr(reading).encode())}", torch.tensor(0), "sum")

    def _keep(self, scores: Tensor, labels: Tensor, weights: Tensor, ids: Any) -> None:
        if ids is not None:
            self.ids.append(_as_id_rows(ids, len(scores)))
        self.scores.append(scores.clone())
        self.labels.append(labels.clone())
        self.weights.append(weights.clone())
        if self.update_count % _JOINED_AT_ONCE == 0:
            for stream in filter(None, (self.scores, self.labels, self.weights, self.ids)):
                stream[-_JOINED_AT_ONCE:] = [joined(stream[-_JOINED_AT_ONCE:])]

    def _rows_by_output(self) -> Iterator[Rows | None]:
        """The rows that count, if there are any."""
        if not self.scores:
            return
        streams = self.labels, self.scores, self.weights
        columns = [np.atleast_2d(to_numpy("rows", joined(stream)).T) for stream in streams]
        ids = joined(self.ids).numpy(force=True) if self.ids else None
        if ids is not None and len(ids) != columns[0].shape[1]:
            raise ValueError(
                f"ids came with {len(ids)} of {columns[0].shape[1]} rows; "
                "pass them with every batch"
            )
        suspects = None if ids is None else _may_repeat(ids)
        ranks = dist.get_world_size(self.process_group) if dist.is_initialized() else 1
        for labels, scores, weights in zip(*map(np.ascontiguousarray, columns), strict=True):
            counts = weights > 0
            if ids is not None and suspects is not None:
                counts[_padding(ids, labels, scores, suspects[counts[suspects]], ranks)] = False
            if not counts.all():
                labels, scores, weights = labels[counts], scores[counts], weights[counts]
            yield (
                (labels, scores, None if np.all(weights == 1) else weights) if len(scores) else None
            )

    def _as_tensors(self, figures: dict[str, float]) -> dict[str, Tensor]:
        values = torch.tensor(list(figures.values()), dtype=torch.float64, device=self.device)
        return dict(zip(figures, values, strict=True))


def _as_id_rows(ids: Any, rows: int) -> Tensor:
    """A new matrix of integers. Text becomes its code points, so padding leaves it unchanged."""
    if not isinstance(ids, Tensor):
        ids = to_numpy("ids", ids)
        if ids.dtype.kind in "OT" and all(isinstance(each, str) for each in ids.flat):
            ids = np.array(ids.tolist(), str)  # pandas and Arrow hold text as objects
        if ids.dtype.kind == "U":
            ids = ids.reshape(-1, 1).copy().view(np.int32)
    tensor = torch.atleast_1d(as_tensor("ids", ids))
    if not rows and not len(tensor):
        return tensor.new_zeros((0, 1), dtype=torch.int64)
    if tensor.is_floating_point() or len(tensor) != rows:
        raise ValueError(
            f"ids are {tensor.dtype} of shape {tuple(tensor.shape)}; "
            f"pass an integer, a row of integers or a string for each of the {rows} examples"
        )
    return tensor.reshape(rows, -1).clone()


def _may_repeat(ids: Array) -> Array:
    """Sorting a hash of each row is quick, and leaves the positions of few to compare in full."""
    hashes = ids[:, 0].astype(np.uint64)
    for column in ids.T[1:]:
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.uint64)
    ordered = np.sort(hashes)
    return np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]]))


def _padding(ids: Array, labels: Array, scores: Array, suspects: Array, ranks: int) -> Array:
    """Those of the suspects whose id came before, which must be a sampler's repeats.

    A repeated sample has its first score again. With random augmentation it may not, but
    ``DistributedSampler`` repeats fewer samples than there are ranks.
    """
    _, first, group = np.unique(ids[suspects], return_index=True, return_inverse=True, axis=0)
    originals = suspects[first[group.ravel()]]
    if (clashes := suspects[labels[suspects] != labels[originals]]).size:
        raise ValueError(
            f"ids has {ids[clashes[0]].squeeze().tolist()} for rows with different labels; "
            "pass an id for each sample, not for each patient"
        )
    is_repeat = suspects != originals
    repeats, scores = suspects[is_repeat], scores.astype(np.float64)
    with np.errstate(all="ignore"):
        spread = np.where(np.isfinite(scores), scores, 0).std()
        noise = _SCORE_NOISE * np.minimum(spread, np.abs(scores[repeats]))
        differing = repeats[np.abs(scores[repeats] - scores[originals[is_repeat]]) > noise]
    if len(differing) >= ranks:
        raise ValueError(
            f"{len(differing):,} row(s) repeat an id with another score, the first being "
            f"{ids[differing[0]].squeeze().tolist()}, which a sampler's padding for {ranks} "
            "rank(s) cannot explain; pass an id for each sample, not for each patient"
        )
    return repeats

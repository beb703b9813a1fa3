"""The torch metrics beside torchmetrics, keras-proba and the NumPy call."""

import os
import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

from calibration_jobs import BATCHES, predictions
from harness import Contest, assert_close, scores
from threshold_jobs import epoch_job


def _epoch_of(metric: Any, *batch: Any, batches: int = BATCHES) -> Callable[[], float]:
    def epoch() -> float:
        metric.reset()
        for _ in range(batches):
            metric.update(*batch)
        return float(metric.compute())

    return epoch


def _batch(rows: int) -> tuple[Any, Any]:
    import torch

    labels, logits = map(torch.from_numpy, predictions(rows, 10))
    return logits.softmax(dim=1), labels


def streaming_ece(rows: int = 256, batches: int = BATCHES) -> Contest:
    from torchmetrics.classification import MulticlassCalibrationError

    from grayzone.torch import ExpectedCalibrationError

    def state_bytes() -> int:
        return sum(tensor.nbytes for tensor in ours.metric_state.values())

    def check(mine: float, theirs: float) -> None:
        assert_close(mine, theirs, 1e-2)  # the peer sums in float32
        assert_close(state_bytes(), at_first)
        assert len(pickle.dumps(ours)) < 4000

    ours, batch = ExpectedCalibrationError(), _batch(rows)
    at_first = state_bytes()
    return Contest(
        f"torch ECE, {batches:,} batches of {rows:,} x 10; the state stays at {at_first} bytes",
        _epoch_of(ours, *batch, batches=batches),
        "torchmetrics",
        _epoch_of(MulticlassCalibrationError(10), *batch, batches=batches),
        check,
    )


def streaming_brier() -> Contest:
    os.environ["KERAS_BACKEND"] = "torch"
    import keras_proba.metrics

    from grayzone.torch import BrierScore

    def peer_epoch() -> float:
        peer = keras_proba.metrics.BrierScore()
        for _ in range(BATCHES):
            peer.update_state(*batch[::-1])
        return float(peer.result())

    batch = _batch(256)
    job = f"torch `BrierScore`, {BATCHES} batches of 256 x 10"
    check = partial(assert_close, tolerance=1e-5)
    return Contest(job, _epoch_of(BrierScore(), *batch), "keras-proba, torch", peer_epoch, check)


def search() -> Contest:
    import torch

    from grayzone.torch import BandSearch

    data, metric = scores(1_000_000), BandSearch(compute_with_cache=False)
    columns = map(torch.as_tensor, (data["y_score"], data["y_true"], range(1_000_000)))
    for preds, target, ids in zip(*(column.split(256) for column in columns), strict=True):
        metric.update(preds, target, ids=ids)
    return Contest(
        "`BandSearch.compute`, 1,000,000 scores with ids, in batches of 256",
        metric.compute,
        "grayzone's NumPy epoch job",
        partial(epoch_job, **data),
        lambda figures, job: assert_close(figures["frontier_auc_40"], job[1][1]),
    )


def many_labels() -> Contest:
    import torch

    from grayzone.torch import BandSearch

    def epoch(search: Any, *columns: Any) -> dict[str, Any]:
        search.reset()
        for batch in zip(*(column.split(256) for column in columns), strict=True):
            search.update(*batch)
        return search.compute()

    data = scores(14 * 100_000)
    preds, target = (torch.as_tensor(data[name]).reshape(-1, 14) for name in ("y_score", "y_true"))
    return Contest(
        "An epoch of `BandSearch`, 100,000 rows x 14 labels, in batches of 256",
        partial(epoch, BandSearch(outputs=14), preds, target),
        "the same with one label",
        partial(epoch, BandSearch(), preds[:, 0].clone(), target[:, 0].clone()),
        lambda many, one: assert_close([many[f"0_{name}"] for name in one], [*one.values()]),
    )


CONTESTS = {
    "torch-ece": streaming_ece,
    "torch-ece-10m": partial(streaming_ece, 10_000, 1000),
    "torch-brier": streaming_brier,
    "torch-search": search,
    "torch-labels": many_labels,
}

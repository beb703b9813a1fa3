"""The threshold search, the frontier and the multinomial draws beside their peers."""

from functools import partial
from typing import Any

import moocore
import numpy as np
import scors
from sklearn.metrics import roc_curve

import dense
import grayzone as gz
from harness import Contest, assert_close, scores

MILLION = 1_000_000


def columns(rows: gz.IndetSnSpArray) -> dense.Columns:
    return [rows.lower_thresh, rows.upper_thresh, rows.sn, rows.sp, rows.indet_frac]


def epoch_job(**data: np.ndarray) -> tuple[dense.Columns, list[float]]:
    pairs = gz.IndetSnSpArray.build(**data)
    return columns(pairs.sn_eq_sp_graph()), [pairs.roc_curve(b).auc() for b in (0, 0.4)]


def epoch_against_dense() -> Contest:
    def check(ours: Any, theirs: Any) -> None:
        np.testing.assert_array_equal(ours[0], theirs[0])
        assert_close(ours[1], theirs[1])

    data = scores(10_000)
    calls = partial(epoch_job, **data), "dense NumPy", partial(dense.epoch_job, **data)
    return Contest("Epoch job, 10,000 scores", *calls, check)


def _check_best_single_threshold(graph: dense.Columns, curve: Any) -> None:
    assert_close(min(graph[2][0], graph[3][0]), np.minimum(curve[1], 1 - curve[0]).max(), 1e-4)


def epoch_against_sklearn(rows: int = MILLION, shift: float = 1.2) -> Contest:
    def check(ours: Any, curve: Any) -> None:
        # scikit-learn has one threshold, so only the results at budget 0 can be compared.
        _check_best_single_threshold(ours[0], curve)
        corners = dense.frontier(curve[1], -curve[0])
        area = np.trapezoid(np.r_[0, curve[1][corners], 1], np.r_[0, curve[0][corners], 1])
        assert_close(ours[1][0], area)

    data = scores(rows, shift)
    calls = partial(epoch_job, **data), "`sklearn.metrics.roc_curve`", partial(roc_curve, **data)
    return Contest(f"Epoch job, {rows:,} scores{'' if shift else ' of pure noise'}", *calls, check)


def graph(rows: int = MILLION) -> Contest:
    data = scores(rows)
    return Contest(
        f"`build` and `sn_eq_sp_graph`, {rows:,} scores",
        lambda: columns(gz.IndetSnSpArray.build(**data).sn_eq_sp_graph()),
        "`sklearn.metrics.roc_curve`",
        partial(roc_curve, **data),
        _check_best_single_threshold,
    )


def auroc(rows: int = MILLION) -> Contest:
    data = scores(rows)
    labels = data["y_true"].astype(np.uint8)
    return Contest(
        f"`IndetRocCurve.build(...).auc()`, {rows:,} scores",
        lambda: gz.IndetRocCurve.build(y_true=labels, y_score=data["y_score"]).auc(),
        "`scors.roc_auc`",
        lambda: scors.roc_auc(labels, data["y_score"]),
        assert_close,
    )


def all_fields() -> Contest:
    data = scores(3000)
    return Contest(
        "Five fields of every pair, 3,000 scores",
        lambda: columns(gz.IndetSnSpArray.build(**data)),
        "dense NumPy",
        partial(dense.build, **data),
        np.testing.assert_array_equal,
    )


def pareto() -> Contest:
    points = np.random.default_rng(0).normal(size=(MILLION, 2))
    x, y = points.T.copy()
    return Contest(
        "`pareto_2d_indices`, 1,000,000 points",
        lambda: gz.pareto_2d_indices(x, y),
        "`moocore.is_nondominated`",
        lambda: moocore.is_nondominated(points, maximise=True),
        lambda rows, mask: np.testing.assert_array_equal(np.sort(rows), np.flatnonzero(mask)),
    )


def multinomial() -> Contest:
    def check(ours: np.ndarray, theirs: np.ndarray) -> None:
        assert_close(ours.mean(axis=1), theirs.mean(axis=0), 0.4)
        assert_close(ours.std(axis=1), theirs.std(axis=0), 0.3)

    cm, rng = np.array([4900, 700, 1400, 300, 2100, 600]), np.random.default_rng(0)
    return Contest(
        "`bootstrap_confusion_matrix`, 1,000,000 resamples",
        lambda: gz.bootstrap_confusion_matrix(cm, MILLION, rng=0),
        "NumPy `multinomial`",
        lambda: rng.multinomial(cm.sum(), cm / cm.sum(), MILLION),
        check,
    )


CONTESTS = {
    "epoch-10k": epoch_against_dense,
    "epoch-1m": epoch_against_sklearn,
    "epoch-noise": partial(epoch_against_sklearn, shift=0),
    "graph": graph,
    "auroc": auroc,
    "fields": all_fields,
    "pareto": pareto,
    "multinomial": multinomial,
}

"""The cuts between grades, beside the dense search, a budget's search and Nelder-Mead."""

from functools import partial
from typing import Any

import numpy as np

import grayzone as gz
from harness import Contest, assert_close, scores


def graded(rows: int, shares: tuple[float, ...] = (0.5, 0.3, 0.2)) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    y_true = rng.choice(len(shares), rows, p=shares)
    return {"y_true": y_true, "y_score": rng.normal(size=rows) + 1.2 * y_true}


def dense_macro_f1(y_true: np.ndarray, y_score: np.ndarray) -> float:
    """For three grades: the sum of the three F1 scores at every pair of cuts, in float32."""
    ordered = y_true[np.argsort(y_score)]
    low, middle, high = (np.r_[0, np.cumsum(ordered == k)].astype(np.float32) for k in range(3))
    places = np.arange(len(low), dtype=np.float32)
    called = places - places[:, None]
    sums = (middle - middle[:, None]) / (np.abs(called) + middle[-1])
    sums += (low / (places + low[-1]))[:, None]
    sums += (high[-1] - high) / (places[::-1] + high[-1])
    return 2 * float(sums.max(where=called >= 0, initial=0)) / 3


def kappa(y_true: np.ndarray, predicted: np.ndarray, size: int) -> float:
    cells = np.bincount(y_true * size + predicted, minlength=size**2).reshape(size, size)
    squares = np.subtract.outer(np.arange(size), np.arange(size)) ** 2.0
    return 1 - len(y_true) * np.sum(cells * squares) / (cells.sum(1) @ squares @ cells.sum(0))


def beside_dense() -> Contest:
    data = graded(10_000)
    return Contest(
        "Three grades by macro F1, 10,000 rows",
        partial(gz.ordinal.tune, **data, criterion="macro_f1"),
        "dense NumPy, in float32",
        partial(dense_macro_f1, **data),
        lambda fit, value: assert_close(fit.value, value, 1e-6),
    )


def beside_a_budget(criterion: str) -> Contest:
    def check(fit: gz.ordinal.Grading, _: gz.Band) -> None:
        from sklearn import metrics

        grades = data["y_true"], fit.predict(data["y_score"])
        precision, _, f1, _ = metrics.precision_recall_fscore_support(*grades, average="macro")
        values = {"kappa": kappa(*grades, 3), "macro_f1": f1, "macro_precision": precision}
        assert_close(fit.value, values[criterion])

    data = graded(1_000_000)
    return Contest(
        f"Three grades by `{criterion}`, 1,000,000 rows",
        partial(gz.ordinal.tune, **data, criterion=criterion),
        "grayzone, `Budget(0.4)`",
        partial(gz.select_band, gz.Budget(0.4), **scores(1_000_000)),
        check,
    )


def beside_nelder_mead() -> Contest:
    from scipy.optimize import minimize

    def loss(thresholds: np.ndarray) -> float:
        return -kappa(data["y_true"], np.sort(thresholds).searchsorted(data["y_score"]), 5)

    def check(fit: gz.ordinal.Grading, found: Any) -> None:
        assert_close(fit.value, -loss(fit.thresholds))
        assert fit.value >= -found.fun
        contest.job += f"; it finds {fit.value:.5f}, and the peer {-found.fun:.5f}"

    data = graded(10_000, (0.5, 0.1, 0.25, 0.07, 0.08))
    contest = Contest(
        "Five grades by `kappa`, 10,000 rows",
        partial(gz.ordinal.tune, **data),
        "SciPy's Nelder-Mead, from halfway between the grades' means",
        partial(minimize, loss, 1.2 * np.arange(0.5, 4), method="Nelder-Mead"),
        check,
    )
    return contest


CONTESTS = {
    "grades-dense": beside_dense,
    "grades-kappa": partial(beside_a_budget, "kappa"),
    "grades-f1": partial(beside_a_budget, "macro_f1"),
    "grades-precision": partial(beside_a_budget, "macro_precision"),
    "grades-nelder-mead": beside_nelder_mead,
}

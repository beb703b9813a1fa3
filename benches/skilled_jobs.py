"""Jobs on one thread, beside the best that a skilled user would write, or beside a lower bound."""

from functools import partial
from typing import Any

import numpy as np
import scors

import grayzone as gz
from calibration_jobs import predictions
from harness import Contest, assert_close, scores

MILLION = 1_000_000
on_one_thread = partial(Contest, threads=1)


def presorted_bootstrap(rows: int, statistic: str = "auroc", design: str = "") -> Contest:
    """The peer sorts once, and gives scors each resample's counts as weights."""
    data, rng = scores(rows), np.random.default_rng(1)
    peer_resamples = 20_000_000 // rows
    units = rng.permutation(rows) // 4 if design == "clusters" else None
    weights = rng.uniform(0.5, 2, rows) if design == "weights" else None

    def peer() -> list[float]:
        order, found = np.argsort(-data["y_score"]), []
        y, s = data["y_true"][order].astype(np.uint8), data["y_score"][order]
        of_rows, own = (None if each is None else each[order] for each in (units, weights))
        count = rows if units is None else rows // 4
        measure = scors.roc_auc if statistic == "auroc" else scors.average_precision
        for _ in range(peer_resamples):
            times = np.bincount(rng.integers(count, size=count), minlength=count).astype(float)
            times = times if of_rows is None else times[of_rows]
            times = times if own is None else times * own
            times[0] += 1e-9  # the peer's precision is NaN if the top row has no weight
            found.append(measure(y, s, weights=times, order=scors.Order.DESCENDING))
        return found

    def check(ours: gz.Evaluation, theirs: list[float]) -> None:
        found, error = ours[statistic].distribution, 4 * np.std(theirs) / len(theirs) ** 0.5
        assert_close((found.mean(), found.std()), (np.mean(theirs), np.std(theirs)), error)

    added = {} if statistic == "auroc" else {statistic: gz.stats.AveragePrecision()}
    options = {"weights": weights, "clusters": units, "statistics": added, "method": "percentile"}
    what = "average precision" if added else "the AUROC"
    return on_one_thread(
        f"Bootstrap of {what}, {rows:,} rows{design and f' with {design}'} x 2,000 resamples",
        partial(gz.bootstrap_ci, **data, **options, rng=0),
        f"scors, sorted once, scaled from {peer_resamples} resamples",
        peer,
        check,
        peer_share=peer_resamples / 2000,
    )


def auroc(score_type: str, *, against_sort: bool) -> Contest:
    y, s = scores(MILLION).values()
    y, s = y.astype(bool), s.astype(score_type)

    def by_hand() -> float:
        negatives, positives = np.sort(s[~y]), np.sort(s[y])
        wins = sum(negatives.searchsorted(positives, side).sum() for side in ("left", "right"))
        return wins / 2 / len(negatives) / len(positives)

    return on_one_thread(
        f"`IndetRocCurve.build(...).auc()`, 1,000,000 {score_type} scores",
        lambda: gz.IndetRocCurve.build(y_true=y, y_score=s).auc(),
        "`np.sort` alone" if against_sort else "NumPy: sort each class, then `searchsorted`",
        partial(np.sort, s) if against_sort else by_hand,
        lambda ours, _: assert_close(ours, by_hand()),
    )


def aurc() -> Contest:
    wrong, doubt = scores(MILLION).values()
    score = -doubt

    def by_hand() -> float:
        # One sort of words that hold a score's bits, with the loss in place of the last one.
        bits = doubt.view(np.int64)
        words = np.sort((bits ^ (bits >> 63) & (2**63 - 1)) & -2 | wrong)
        return float(np.mean(np.cumsum(words & 1) / np.arange(1, MILLION + 1)))

    return on_one_thread(
        "`risk_coverage(...).aurc`, 1,000,000 rows",
        lambda: gz.selective.risk_coverage(score=score, loss=wrong).aurc,
        "NumPy: sort and cumulate",
        by_hand,
        partial(assert_close, tolerance=1e-9),
    )


def pareto() -> Contest:
    from paretoset import paretoset

    points = np.random.default_rng(0).normal(size=(MILLION, 2))
    x, y = points.T.copy()
    return on_one_thread(
        "`pareto_2d_indices`, 1,000,000 points",
        partial(gz.pareto_2d_indices, x, y),
        "paretoset",
        partial(paretoset, points, ["max", "max"]),
        lambda rows, mask: np.testing.assert_array_equal(np.sort(rows), np.flatnonzero(mask)),
    )


def _exponentials(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's top class, and the exponentials of its logits less that class's."""
    top = logits.argmax(axis=1)
    shifted = logits - np.take_along_axis(logits, top[:, None], axis=1)
    return top, np.exp(shifted, out=shifted)


def ece(rows: int, classes: int, *, against_read: bool) -> Contest:
    labels, logits = predictions(rows, classes)

    def by_hand() -> float:
        top, exps = _exponentials(logits)
        confidence = 1 / np.einsum("rc->r", exps)
        bins = np.minimum((confidence * 15).astype(np.intp), 14)
        return np.abs(np.bincount(bins, (top == labels) - confidence)).sum() / rows

    return on_one_thread(
        f"ECE, {rows:,} x {classes:,}",
        partial(gz.expected_calibration_error, 15, logits, labels),
        "`logits.max()`: one read" if against_read else "NumPy, vectorised by hand",
        logits.max if against_read else by_hand,
        lambda ours, _: assert_close(ours, by_hand(), 1e-5),
    )


def brier_parts() -> Contest:
    labels, logits = predictions(MILLION, 10)

    def by_hand() -> Any:
        top, exps = _exponentials(logits)
        exps /= np.einsum("rc->r", exps)[:, None]
        table = np.bincount(10 * top + labels, minlength=100).reshape(10, 10)
        shares, overall = table / table.sum(axis=1, keepdims=True), table.sum(axis=0) / MILLION
        resolution = table.sum(axis=1) @ ((shares - overall) ** 2).sum(axis=1) / MILLION
        exps -= shares.astype(np.float32)[top]
        return -overall @ overall, resolution, np.einsum("rc,rc->r", exps, exps).mean()

    return on_one_thread(
        "Brier decomposition, 1,000,000 x 10",
        partial(gz.brier_decomposition, labels, logits),
        "NumPy, vectorised by hand",
        by_hand,
        partial(assert_close, tolerance=1e-5),
    )


def quantile_ece() -> Contest:
    rng = np.random.default_rng(0)
    logs = np.log(rng.uniform(0.1, 1, MILLION).astype(np.float32))
    hit = rng.random(MILLION) < np.exp(1.2 * logs)

    def by_hand() -> float:
        confidence = np.exp(logs)
        edges = np.sort(confidence)[np.arange(1, 20) * MILLION // 20]
        bucket = edges.searchsorted(confidence, "right")
        return np.abs(np.bincount(bucket, hit - confidence)).sum() / MILLION

    return on_one_thread(
        "Quantile ECE, 1,000,000",
        partial(gz.expected_calibration_error_quantiles, hit, logs, 20),
        "NumPy, vectorised by hand",
        by_hand,
        lambda ours, theirs: assert_close(ours[0], theirs, 1e-5),
    )


CONTESTS = {
    "scors-auroc": partial(presorted_bootstrap, 100_000),
    "scors-auroc-1m": partial(presorted_bootstrap, MILLION),
    "scors-ap": partial(presorted_bootstrap, 100_000, "ap"),
    "scors-weights": partial(presorted_bootstrap, 100_000, design="weights"),
    "scors-clusters": partial(presorted_bootstrap, 100_000, design="clusters"),
    "numpy-auroc": partial(auroc, "float64", against_sort=False),
    "numpy-auroc-32": partial(auroc, "float32", against_sort=False),
    "numpy-aurc": aurc,
    "numpy-ece": partial(ece, MILLION, 10, against_read=False),
    "numpy-ece-wide": partial(ece, 50_000, 1000, against_read=False),
    "numpy-brier-parts": brier_parts,
    "numpy-ece-quantiles": quantile_ece,
    "paretoset": pareto,
    "sort": partial(auroc, "float64", against_sort=True),
    "sort-32": partial(auroc, "float32", against_sort=True),
    "read-ece": partial(ece, MILLION, 10, against_read=True),
    "read-ece-wide": partial(ece, 50_000, 1000, against_read=True),
}

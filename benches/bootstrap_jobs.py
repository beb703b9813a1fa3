"""The bootstrap beside rapidstats, which resamples the AUROC alone, and beside plain loops."""

from functools import partial
from typing import Any

import numpy as np

import grayzone as gz
from harness import Contest, assert_close, scores

BAND = gz.Band(0.2, 1.0)


def against_rapidstats(rows: int, resamples: int, peer_resamples: int) -> Contest:
    import rapidstats

    def check(ours: gz.Evaluation, theirs: Any) -> None:
        area = ours["auroc"]
        assert_close((area.low, area.high), theirs[::2], 0.25 * (area.high - area.low))

    data = scores(rows)
    peer = rapidstats.Bootstrap(iterations=peer_resamples, method="percentile", seed=0)
    return Contest(
        f"`bootstrap_ci` of a band, {rows:,} rows x {resamples:,} resamples",
        partial(gz.bootstrap_ci, BAND, **data, num_bootstrap=resamples, rng=0),
        f"rapidstats, scaled from {peer_resamples:,} resamples",
        partial(peer.roc_auc, data["y_true"] == 1, data["y_score"]),
        check,
        peer_share=peer_resamples / resamples,
    )


def choosing_again() -> Contest:
    def check(ours: gz.Evaluation, fixed: gz.Evaluation) -> None:
        assert_close(ours["auroc"].distribution, fixed["auroc"].distribution)
        assert_close(ours["sn"].apparent, fixed["sn"].estimate)

    data, rule = scores(100_000), gz.Budget(0.4)
    run = partial(gz.bootstrap_ci, **data, num_bootstrap=2000, rng=0)
    band = gz.select_band(rule, **data)
    job = "`bootstrap_ci` of `Budget(0.4)`, 100,000 rows x 2,000 resamples"
    return Contest(job, partial(run, rule), "grayzone, fixed band", partial(run, band), check)


def against_one_curve(rows: int = 10_000_000) -> Contest:
    from sklearn.metrics import roc_curve

    def check(ours: gz.Evaluation, curve: Any) -> None:
        assert_close(ours["auroc"].estimate, np.trapezoid(curve[1], curve[0]), 1e-9)
        spare = 0.4 - ours["indet_frac"].distribution  # a band widens only for a gain
        assert 0 <= spare.min() <= np.median(spare) < 30 / rows

    data = scores(rows)
    return Contest(
        f"`bootstrap_ci` of `Budget(0.4)`, {rows:,} rows x 2,000 resamples",
        partial(gz.bootstrap_ci, gz.Budget(0.4), **data, rng=0),
        "One `sklearn.metrics.roc_curve`",
        partial(roc_curve, **data),
        check,
    )


def _loop_of_average_precision(data: dict[str, np.ndarray], resamples: int) -> list[float]:
    from sklearn.metrics import average_precision_score

    rng, (y, s) = np.random.default_rng(0), data.values()
    draws = (rng.integers(len(y), size=len(y)) for _ in range(resamples))
    return [average_precision_score(y[rows], s[rows]) for rows in draws]


def average_precision(*, as_function: bool) -> Contest:
    from sklearn.metrics import average_precision_score

    def check(ours: gz.Evaluation, theirs: list[float]) -> None:
        assert_close(ours["ap"].estimate, average_precision_score(*data.values()))
        assert_close(ours["ap"].distribution.std(), np.std(theirs), 0.3 * np.std(theirs))

    data, resamples = scores(100_000), 200 if as_function else 2000
    added = {"ap": average_precision_score if as_function else gz.stats.AveragePrecision()}
    what = "scikit-learn's average precision" if as_function else "`AveragePrecision`"
    return Contest(
        f"`bootstrap_ci` of {what}, 100,000 rows x {resamples:,} resamples",
        partial(gz.bootstrap_ci, **data, statistics=added, num_bootstrap=resamples, rng=0),
        "scikit-learn in a loop, scaled from 100 resamples",
        partial(_loop_of_average_precision, data, 100),
        check,
        peer_share=100 / resamples,
    )


def roc_band() -> Contest:
    def check(curve: gz.Curve, result: gz.Evaluation) -> None:
        area = np.sum(curve.estimate[1:] + curve.estimate[:-1]) / 200
        assert_close(area, result["auroc"].estimate, 1e-3)

    data = scores(100_000)
    return Contest(
        "Simultaneous ROC band at 101 points, 100,000 rows x 2,000 resamples",
        partial(gz.bootstrap_curve, "roc", **data, rng=0),
        "grayzone, fixed band",
        partial(gz.bootstrap_ci, BAND, **data, rng=0),
        check,
    )


def rare_positives() -> Contest:
    def from_a_table() -> gz.Evaluation:
        return gz.bootstrap_ci(BAND, table=gz.ScoreTable.from_rows(**data), rng=0)

    def check(ours: gz.Evaluation, theirs: gz.Evaluation) -> None:
        for name in ("auroc", "sn", "ppv"):
            mine, other = ours[name], theirs[name]
            assert_close((mine.low, mine.high), (other.low, other.high))
            assert_close(mine.distribution.std() / other.distribution.std(), 1, 0.1)

    rng = np.random.default_rng(0)
    y = rng.random(10_000_000) < 0.001
    data = {"y_true": y, "y_score": rng.normal(size=len(y)) + 1.2 * y}
    job = "`from_rows` and `bootstrap_ci` of the table, 10,000,000 rows, 0.1% positives x 2,000"
    of_rows = partial(gz.bootstrap_ci, BAND, **data, rng=0)
    return Contest(job, from_a_table, "grayzone, from the rows", of_rows, check)


CONTESTS = {
    "bootstrap-ap": partial(average_precision, as_function=False),
    "bootstrap-own": partial(average_precision, as_function=True),
    "bootstrap-roc": roc_band,
    "bootstrap-table": rare_positives,
    "bootstrap": partial(against_rapidstats, 100_000, 2000, 500),
    "bootstrap-rule": choosing_again,
    "bootstrap-10m": against_one_curve,
    "bootstrap-1m": partial(against_rapidstats, 1_000_000, 10_000, 200),
}

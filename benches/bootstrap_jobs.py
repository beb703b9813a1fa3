"""The bootstrap beside rapidstats, which resamples the AUROC alone."""

from functools import partial
from typing import Any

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
        assert_close(ours["sn"].estimate, fixed["sn"].estimate)

    data, rule = scores(100_000), gz.Budget(0.4)
    run = partial(gz.bootstrap_ci, **data, num_bootstrap=2000, rng=0)
    band = gz.select_band(rule, **data)
    job = "`bootstrap_ci` of `Budget(0.4)`, 100,000 rows x 2,000 resamples"
    return Contest(job, partial(run, rule), "grayzone, fixed band", partial(run, band), check)


CONTESTS = {
    "bootstrap": partial(against_rapidstats, 100_000, 2000, 500),
    "bootstrap-rule": choosing_again,
    "bootstrap-1m": partial(against_rapidstats, 1_000_000, 10_000, 200),
}

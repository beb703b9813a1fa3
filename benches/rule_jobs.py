"""The rules beside the quickest one and beside MAPIE, and the risk-coverage figures."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit, logit

import grayzone as gz
from harness import Contest, assert_close, scores

MILLION = 1_000_000
GUARANTEED = gz.Targets(ppv=0.9, npv=0.95, confidence=0.9)


def mapie_band(y_true: np.ndarray, y_score: np.ndarray) -> gz.Band | None:
    """Its default test, on all pairs of 20 probabilities. The scores must be two apart."""
    from mapie import risk_control as mapie

    def decide(risks: np.ndarray, lower: float, upper: float) -> np.ndarray:
        return np.where(risks < lower, 0, np.where(risks >= upper, 1, np.nan))

    controller = mapie.BinaryClassificationController(
        decide,
        risk=[mapie.positive_predictive_value, mapie.negative_predictive_value],
        target_level=[GUARANTEED.ppv, GUARANTEED.npv],
        confidence_level=GUARANTEED.confidence,
        best_predict_param_choice=mapie.abstention_rate,
        list_predict_params=np.array(list(combinations(np.linspace(0.025, 0.975, 20), 2))),
    )
    found = controller.calibrate(expit(2 * y_score - 2 + logit(0.3)), y_true).best_predict_param
    return None if found is None else gz.Band(*(logit(found) - logit(0.3) + 2) / 2)


def _meets_the_targets(band: gz.Band, data: dict[str, np.ndarray]) -> None:
    result = gz.evaluate(band, **data)
    assert result["ppv"].estimate > 0.9
    assert result["npv"].estimate > 0.95


def beside_a_budget(rule: gz.Rule, shift: float) -> Contest:
    def check(band: gz.Band, other: gz.Band) -> None:
        if rule is GUARANTEED:
            return _meets_the_targets(band, data)
        added = {"cost": gz.stats.Cost(fp=4, fn=10, indet=1)}
        ours, theirs = (gz.evaluate(each, **data, statistics=added) for each in (band, other))
        assert ours["cost"].estimate < theirs["cost"].estimate
        return assert_close(ours["indet_frac"].estimate, 0.4, 1e-3)

    data = scores(MILLION, shift)
    what = "`Targets(ppv, npv, confidence)`" if rule is GUARANTEED else "`Costs` with a cap"
    ours, peer = (partial(gz.select_band, each, **data) for each in (rule, gz.Budget(0.4)))
    return Contest(f"{what}, 1,000,000 scores", ours, "grayzone, `Budget(0.4)`", peer, check)


def evaluating_beside_a_budget() -> Contest:
    def check(result: gz.Evaluation, chosen: gz.Band) -> None:
        assert chosen == band
        assert_close(result["indet_frac"].estimate, 0.4, 1e-5)
        assert_close(result["auroc"].estimate, gz.IndetRocCurve.build(**data).auc())

    data = scores(10 * MILLION)
    choose = partial(gz.select_band, gz.Budget(0.4), **data)
    band = choose()
    job, ours = "`evaluate` of a band, 10,000,000 rows", partial(gz.evaluate, band, **data)
    return Contest(job, ours, "grayzone, `Budget(0.4)`", choose, check)


def evaluating_clusters() -> Contest:
    def check(clustered: gz.Evaluation, plain: gz.Evaluation) -> None:
        for name in "sn", "auroc":  # the clusters are at random, so they change little
            mine, other = clustered[name], plain[name]
            assert_close((mine.low, mine.high), (other.low, other.high), 1e-4)

    plain = partial(gz.evaluate, gz.Band(0.2, 1), **scores(MILLION))
    ours = partial(plain, clusters=np.random.default_rng(1).permutation(MILLION) // 4)
    job = "`evaluate` of a band, 1,000,000 rows in 250,000 clusters"
    return Contest(job, ours, "grayzone, without clusters", plain, check)


def guarantee_beside_mapie() -> Contest:
    def check(*bands: gz.Band) -> None:
        for band in bands:
            _meets_the_targets(band, data)

    data = scores(10_000, 2)
    return Contest(
        "`Targets(ppv, npv, confidence)`, 10,000 scores",
        partial(gz.select_band, GUARANTEED, **data),
        "MAPIE, 190 pairs",
        partial(mapie_band, **data),
        check,
    )


def _answers(rows: int) -> dict[str, np.ndarray]:
    wrong, doubt = scores(rows).values()
    return {"score": -doubt, "loss": wrong}


def aurc_beside_mapie() -> Contest:
    from mapie.metrics.uncertainty import auarc

    data = _answers(MILLION)
    return Contest(
        "`risk_coverage(...).aurc`, 1,000,000 rows",
        lambda: gz.selective.risk_coverage(**data).aurc,
        "MAPIE `auarc`",
        partial(auarc, 1 - data["loss"], data["score"]),
        lambda ours, theirs: assert_close(ours, 1 - theirs, 1e-10),
    )


def aurc_bootstrap() -> Contest:
    def loop() -> list[Any]:
        rng, (score, loss), found = np.random.default_rng(0), data.values(), []
        for _ in range(100):
            rows = rng.integers(len(loss), size=len(loss))
            ordered = loss[rows][np.argsort(-score[rows])]
            found.append(np.mean(np.cumsum(ordered) / np.arange(1, len(loss) + 1)))
        return found

    def check(ours: gz.Evaluation, theirs: list[float]) -> None:
        found = ours["aurc"].distribution
        assert_close(
            (found.mean(), found.std()), (np.mean(theirs), np.std(theirs)), 0.3 * found.std()
        )

    data = _answers(100_000)
    return Contest(
        "`selective.bootstrap_ci`, 100,000 rows x 2,000 resamples",
        partial(gz.selective.bootstrap_ci, **data, rng=0),
        "NumPy in a loop, AURC alone, scaled from 100 resamples",
        loop,
        check,
        peer_share=100 / 2000,
    )


CONTESTS = {
    "costs": partial(beside_a_budget, gz.Costs(fp=4, fn=10, indet=1, max_indet=0.4), 1.2),
    "guarantee": partial(beside_a_budget, GUARANTEED, 2),
    "evaluate": evaluating_beside_a_budget,
    "evaluate-clusters": evaluating_clusters,
    "guarantee-mapie": guarantee_beside_mapie,
    "aurc": aurc_beside_mapie,
    "bootstrap-aurc": aurc_bootstrap,
}

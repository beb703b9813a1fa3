from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import grayzone as gz
from grayzone.selective import bootstrap_ci, bootstrap_difference, risk_coverage, select_threshold

POINTS = {"risk": 0.1, "coverage": 0.5}


def study(seed=0, rows=400, shared=1):
    """The chance of an error is 1 minus the score, which is uniform."""
    rng = np.random.default_rng(seed)
    score = rng.random(rows // shared)
    return score.repeat(shared), (rng.random(len(score)) > score).repeat(shared)


TRUTH = {
    **{"aurc": 0.25, "excess_aurc": 0.25 - (0.5 + 0.5 * np.log(0.5)), "augrc": 1 / 6},
    **{"mean_loss": 0.5, "coverage_at_risk": 0.2, "threshold_at_risk": 0.8},
    **{"risk_at_coverage": 0.25, "coverage": 0.3, "risk": 0.15},
}


def figures(score, loss, weights=None):
    curve = risk_coverage(score=score, loss=loss, weights=weights)
    within, w = (
        curve.threshold[curve.risk <= 0.1 + 1e-15],
        np.ones(len(loss)) if weights is None else weights,
    )
    return [
        *(curve.aurc, curve.excess_aurc, curve.augrc, np.average(loss, weights=w)),
        *(curve.coverage_at(0.1), within.min(initial=np.inf), curve.risk_at(0.5)),
        *(np.average(score >= 0.7, weights=w), np.average(loss, weights=w * (score >= 0.7))),
    ]


@pytest.mark.parametrize("weights", [None, [2] * 7, [1, 0, 3, 1, 2, 2, 1]])
def test_each_resample_is_the_curve_of_its_clusters(weights):
    score, loss = np.array([9, 9, 8, 7, 9, 6, 6]) / 10, np.array([0, 0.5, 0, 1, 0, 0.25, 3])
    cluster, weights = np.array([0, 0, 0, 0, 1, 1, 1]), weights and np.array(weights)
    rows = {"score": score, "loss": loss, "weights": weights, "clusters": cluster}
    result = bootstrap_ci(**rows, **POINTS, threshold=0.7, num_bootstrap=40, rng=0)
    assert list(result) == list(TRUTH)
    assert [each.estimate for each in result.values()] == pytest.approx(
        figures(score, loss, weights)
    )
    draws = [np.array(times)[cluster] for times in ([2, 0], [1, 1], [0, 2])]
    possible = [
        figures(score, loss, times * (1 if weights is None else weights)) for times in draws
    ]
    found = np.transpose([each.distribution for each in result.values()])
    matches = np.isclose(found[:, None], possible).all(axis=2)
    assert matches.any(axis=1).all()
    assert matches.any(axis=0).all()


@pytest.mark.parametrize("shared", [1, 4])
def test_the_default_intervals_hold_the_truth_and_are_not_idly_wide(shared):
    covered, widths, estimates = [], [], []
    for seed in range(200):
        score, loss = study(seed, 400 * shared, shared)
        design = {"clusters": np.arange(len(score)) // shared, "num_bootstrap": 200, "rng": seed}
        result = bootstrap_ci(score=score, loss=loss, **POINTS, threshold=0.7, **design)
        covered.append([result[k].low <= true <= result[k].high for k, true in TRUTH.items()])
        widths.append(result["aurc"].high - result["aurc"].low)
        estimates.append(result["aurc"].estimate)
    assert np.mean(covered, axis=0).min() >= 0.91
    assert np.mean(widths) < 1.3 * 2 * 1.96 * np.std(estimates)


@pytest.mark.parametrize("method", ["percentile", "basic", "BCa"])
def test_the_named_methods_agree_with_scipy(method):
    score, loss = study(rows=80)
    options = {"method": method, "confidence_level": 0.8, "rng": 0}
    ours = bootstrap_ci(score=score, loss=loss, num_bootstrap=20_000, **options)["aurc"]

    def aurc(s, e):
        return risk_coverage(score=s, loss=e).aurc

    options["random_state"] = options.pop("rng")  # which every SciPy knows
    theirs = stats.bootstrap((score, loss), aurc, paired=True, n_resamples=8000, **options)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval), abs=0.004)
    assert ours.method == method.lower()


@pytest.mark.parametrize("method", ["auto", "percentile", "bca"])
def test_no_errors_seen_is_not_no_errors(method):
    options = {"method": method, "rng": 0, "threshold": 50}
    result = bootstrap_ci(score=range(100), loss=np.zeros(100), risk=0.01, **options)
    assert result["mean_loss"].high == pytest.approx(0.037, abs=1e-3)  # Wilson's for 0 of 100
    assert result["risk"].high == pytest.approx(0.0713, abs=1e-3)  # and for 0 of 50
    assert result["aurc"].high > 0.037
    assert (result["coverage_at_risk"].low, result["coverage_at_risk"].estimate) == (0, 1)


def test_a_seed_gives_the_same_result_for_any_order_or_executor():
    score, loss = study()
    rows, order = {"score": score.round(1), "loss": loss}, np.random.default_rng(0).permutation(400)
    result = bootstrap_ci(**rows, **POINTS, rng=3)
    assert result == bootstrap_ci(**{k: v[order] for k, v in rows.items()}, **POINTS, rng=3)
    with ThreadPoolExecutor(2) as pool:
        assert result == bootstrap_ci(**rows, **POINTS, rng=3, executor=pool)
    assert result.note_codes == ("few-scores",)
    assert "for coverage_at_risk, threshold_at_risk and risk_at_coverage." in result.notes[0]


def test_small_areas_print_with_their_digits():
    score = np.arange(5000)
    result = bootstrap_ci(score=score, loss=score < 100, threshold=np.inf, rng=0)
    assert repr(result["aurc"]).startswith("AURC: 0.000203 (")
    assert str(result).splitlines()[1].split()[:2] == ["aurc", "0.000203"]
    assert (result["coverage"].method, result["risk"].method) == ("fixed", "none")


def test_a_difference_is_paired_and_is_a_minus_b():
    score, loss = study(rows=2000)
    noisy = score + np.random.default_rng(1).normal(0, 0.15, 2000)
    result = bootstrap_difference(score_a=score, score_b=noisy, loss=loss, **POINTS, rng=0)
    assert list(result) == ["aurc", "excess_aurc", "augrc", "coverage_at_risk", "risk_at_coverage"]
    a, b = (bootstrap_ci(score=s, loss=loss, rng=0)["aurc"] for s in (score, noisy))
    found = result["aurc"]
    assert found.estimate == a.estimate - b.estimate
    assert (found.high < 0, found.p_value < 0.01) == (True, True)
    assert found.high - found.low < 0.6 * (a.high - a.low)


def test_two_models_have_their_own_losses():
    score, loss = study()
    fewer = loss & (np.arange(400) % 2 == 0)
    result = bootstrap_difference(score_a=score, score_b=score, loss_a=loss, loss_b=fewer, rng=0)
    assert result["mean_loss"].estimate == pytest.approx(loss.mean() - fewer.mean())
    assert result["mean_loss"].low > 0
    same = bootstrap_difference(score_a=score, score_b=score, loss_a=loss, loss_b=loss, rng=0)
    assert same["mean_loss"].low < 0 < same["mean_loss"].high < 0.02
    assert same["mean_loss"].p_value == 1


def test_notes_on_pooled_rows():
    score = np.arange(200.0)
    assert bootstrap_ci(score=score, loss=score < 5, rng=0).notes == ()
    tokens = {"score": score.reshape(20, 10), "loss": score.reshape(20, 10) % 2, "rng": 0}
    assert bootstrap_ci(**tokens).notes[0].startswith("The losses have shape (20, 10)")
    assert bootstrap_ci(**tokens, clusters=np.arange(200) // 10).notes == ()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "pass loss for two scores of one model, or else both"),
        ({"loss": [0, 1], "loss_b": [0, 1]}, "pass loss for two scores"),
        ({"loss": [0, 1], "score_b": [1]}, "score_b has shape"),
        ({"loss_a": [0, 1], "loss_b": [0], "score_b": [1]}, "loss_b has shape"),
        ({"loss": [0, 1], "clusters": [1]}, r"clusters has shape \(1,\) but loss"),
        ({"loss": [0, 1], "coverage": 80}, "coverage = 80.0; pass a fraction"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        bootstrap_difference(**{"score_a": [1, 2], "score_b": [1, 2]} | arguments)


def test_the_mean_of_binary_losses_is_a_proportion():
    loss, clusters = np.repeat(np.arange(16) < 2, 2), np.arange(32) // 2
    rows = {"score": np.arange(32), "loss": loss, "clusters": clusters}
    found = bootstrap_ci(**rows, num_bootstrap=2)["mean_loss"]
    expected = gz.evaluate(y_true=loss, y_score=rows["score"], clusters=clusters)["prevalence"]
    assert (found.low, found.high, found.method) == (expected.low, expected.high, "korn-graubard")


@pytest.mark.parametrize("call", [select_threshold, bootstrap_ci])
def test_a_risk_that_looks_like_a_percentage_is_refused(call, recwarn):
    score = np.arange(100)
    call(score=score, loss=9 * (score < 30), risk=5)
    assert not recwarn
    with pytest.raises(ValueError, match=r"risk = 5 would let every row .* such as 0.05 for 5%"):
        call(score=score, loss=score < 30, risk=5)
    with pytest.raises(ValueError, match="such as 0.05 for 5%"):
        gz.selective.risk_coverage(score=score, loss=score < 30).coverage_at(5)

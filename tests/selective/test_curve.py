from itertools import chain, groupby, permutations, product

import numpy as np
import pytest

import grayzone as gz
from grayzone.selective import risk_coverage, select_threshold

ERRORS = [0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ([0.9, 0.8, 0.7, 0.6, 0.5], (0.2966667, 0.13, 0.16, 0.2)),
        ([0.9, 0.9, 0.9, 0.6, 0.6], (0.355, 0.13, 0.18, 0)),
    ],
)
def test_known_answers(score, expected):
    curve = risk_coverage(score=score, loss=ERRORS)
    found = curve.aurc, curve.aurc - curve.excess_aurc, curve.augrc, curve.coverage_at(risk=0.05)
    assert found == pytest.approx(expected, abs=1e-7)


def over_all_orders(score, loss):
    ranked = sorted(zip(score, loss, strict=True), reverse=True)
    ties = [[row[1] for row in rows] for _, rows in groupby(ranked, lambda row: row[0])]
    sums = np.cumsum([list(chain(*order)) for order in product(*map(permutations, ties))], axis=1)
    n = len(loss)
    return np.mean(sums / np.arange(1, n + 1)), np.mean(sums.sum(axis=1) - sums[:, -1] / 2) / n**2


@pytest.mark.parametrize("seed", range(60))
def test_every_figure_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 8)
    score, loss = (
        rng.integers(0, 4, n),
        rng.integers(0, 2, n) if seed % 2 else rng.integers(-2, 9, n) / 4,
    )
    curve = risk_coverage(score=score, loss=loss)
    aurc, augrc = over_all_orders(score, loss)
    perfect = np.mean(np.cumsum(np.sort(loss)) / np.arange(1, n + 1))
    assert (curve.aurc, curve.augrc, curve.excess_aurc) == pytest.approx(
        (aurc, augrc, aurc - perfect)
    )
    points = [(t, np.mean(score >= t), loss[score >= t].mean()) for t in sorted(set(score))[::-1]]
    np.testing.assert_allclose(np.c_[curve.threshold, curve.coverage, curve.risk], points)
    for level in (0, 0.25, 0.5, 1):
        within = [point for point in points if point[2] <= level]
        assert curve.coverage_at(level) == (within[-1][1] if within else 0)
        assert curve.risk_at(level) == next(point[2] for point in points if point[1] >= level)
        if within and level < 1:
            unanswered = score[score < within[-1][0]]
            expected = (unanswered.max() + within[-1][0]) / 2 if len(unanswered) else -np.inf
            assert select_threshold(score=score, loss=loss, risk=level) == expected


def sample(rows=500, is_graded=False):
    rng = np.random.default_rng(0)
    score = rng.random(rows).round(2)
    return score, (rng.random(rows) > score) * (rng.random(rows) if is_graded else 1), rng


def figures(score, loss, weights=None):
    curve = risk_coverage(score=score, loss=loss, weights=weights)
    return [curve.aurc, curve.excess_aurc, curve.augrc, *curve.coverage, *curve.risk]


@pytest.mark.parametrize("is_graded", [False, True])
def test_row_order_changes_no_bit_and_weights_are_repeats(is_graded):
    score, loss, rng = sample(is_graded=is_graded)
    order, repeats, odd = rng.permutation(500), rng.integers(0, 4, 500), rng.lognormal(size=500)
    assert figures(score[order], loss[order]) == figures(score, loss)
    assert figures(score[order], loss[order], odd[order]) == figures(score, loss, odd)
    repeated = figures(score.repeat(repeats), loss.repeat(repeats))
    assert figures(score, loss, repeats) == pytest.approx(repeated, rel=1e-12)
    assert figures(score, loss, repeats / 10) == pytest.approx(repeated, rel=1e-12)
    assert figures(score, loss, odd * 1e-30) == pytest.approx(figures(score, loss, odd), rel=1e-12)
    nearly_1 = 1 + 1e-9 * odd
    assert figures(score, loss, nearly_1) == pytest.approx(figures(score, loss), rel=1e-7)


@pytest.mark.parametrize("is_graded", [False, True])
def test_a_perfect_score_has_no_excess(is_graded):
    _, loss, rng = sample(100_000, is_graded)
    assert risk_coverage(score=-loss, loss=loss).excess_aurc == 0
    assert (
        risk_coverage(score=np.where(loss, -loss, rng.random(len(loss))), loss=loss).excess_aurc
        == 0
    )


def test_the_augrc_follows_from_the_auroc():
    score, loss, _ = sample()
    auroc, r = gz.evaluate(y_true=1 - loss, y_score=score)["auroc"].estimate, loss.mean()
    expected = (1 - auroc) * r * (1 - r) + r**2 / 2
    assert risk_coverage(score=score, loss=loss).augrc == pytest.approx(expected)


def test_equal_losses_meet_their_own_risk():
    assert risk_coverage(score=range(3), loss=[0.1] * 3).coverage_at(0.1) == 1


def test_a_guaranteed_threshold_ignores_row_order_and_keeps_ties_whole():
    score, loss, rng = sample(5000, is_graded=True)
    order, asked = rng.permutation(5000), {"risk": 0.1, "confidence": 0.9}
    found = select_threshold(score=score, loss=loss, **asked)
    assert found not in score
    assert found > select_threshold(score=score, loss=loss, risk=0.1)
    assert found == select_threshold(score=score[order], loss=loss[order], **asked, weights=3)
    assert len({select_threshold(score=score, loss=loss, **asked, seed=k) for k in range(20)}) > 1
    assert select_threshold(score=score, loss=loss, risk=0.5, confidence=0.9) == -np.inf


def test_scores_of_minus_infinity_reach_a_threshold_that_answers_them():
    assert select_threshold(score=[-np.inf, 1], loss=[0, 0], risk=0.1) == -np.inf


def test_an_unmet_risk_says_what_can_be_had():
    with pytest.raises(ValueError, match="the least is 0.25, at a coverage of 0.800; raise risk"):
        select_threshold(score=[5, 4, 3, 2, 1], loss=[1, 0, 0, 0, 1], risk=0.1)
    rows = dict(zip(("score", "loss"), sample(), strict=False)) | {"confidence": 0.95}
    with pytest.raises(ValueError, match="needs 408 top-scoring rows with no loss") as caught:
        select_threshold(**rows, risk=0.01)
    best = float(str(caught.value).partition("a risk of ")[2].partition(" ")[0])
    assert select_threshold(**rows, risk=best) < 1
    with pytest.raises(ValueError, match="no threshold meets"):
        select_threshold(**rows, risk=1e-320)
    with pytest.raises(ValueError, match="fall short even without the confidence"):
        select_threshold(score=[1] * 50, loss=[0, 1] * 25, risk=0.1, confidence=0.9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"loss": [0, 2, 0], "confidence": 0.9}, r"loss\[1\] = 2.0 is outside 0 to 1; .*divide"),
        ({"loss": [0, 0, -0.1], "confidence": 0.9}, r"loss\[2\] = -0.1 is outside 0 to 1"),
        ({"loss": [0, np.nan, 0]}, r"loss\[1\] = nan is missing"),
        ({"loss": [0, np.inf, 0]}, r"loss\[1\] = inf is too large"),
        ({"loss": [], "score": []}, "loss is empty"),
        ({"score": [1, np.nan, 2]}, r"score\[1\] = nan is missing"),
        ({"score": [1, 2]}, r"score has shape \(2,\) but loss"),
        ({"score": np.ones((3, 2))}, r"score has shape \(3, 2\), .*scores_from_logits"),
        ({"weights": [1, 2]}, r"weights has shape \(2,\) but loss"),
        ({"weights": [1, 2, 1], "confidence": 0.9}, "weights differ"),
        ({"risk": np.inf}, "risk = inf; pass a finite"),
        ({"risk": 5, "confidence": 0.9}, "risk = 5.0; pass a fraction"),
        ({"confidence": 95}, "confidence = 95.0; pass a fraction"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        select_threshold(**{"score": [1, 2, 3], "loss": [1, 0, 0], "risk": 0.1} | arguments)


def test_the_plot_draws_ties_as_steps_and_names_as_text():
    pytest.importorskip("matplotlib")
    from matplotlib.figure import Figure

    from grayzone import plot

    curves = {"$_a": risk_coverage(score=[9, 9, 9, 6, 6], loss=ERRORS)}
    curves["_many"] = risk_coverage(score=np.arange(10**5), loss=np.arange(10**5) < 20_000)
    ax = plot.risk_coverage(curves, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    tied, many = ax.lines
    np.testing.assert_allclose(tied.get_xydata(), [[0, 1 / 3], [0.6, 1 / 3], [1, 0.4]])
    assert (tied.get_drawstyle(), tied.get_markevery()) == ("steps-pre", [1, 2])
    assert len(many.get_xdata()) < 5000
    assert [text.get_text() for text in ax.get_legend().texts] == [
        "$_a, AURC 0.355",
        "_many, AURC 0.0215",
    ]
    with pytest.raises(ValueError, match="pass the result of selective.risk_coverage"):
        plot.risk_coverage({"a": [1]})


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_score_of_minus_infinity_is_answered_where_the_risk_needs_it(dtype):
    rows = {"score": np.array([1, -np.inf, -np.inf, -np.inf], dtype), "loss": [1, 0, 0, 0]}
    assert select_threshold(**rows, risk=0.25) == risk_coverage(**rows).threshold[-1] == -np.inf
    result = gz.selective.bootstrap_ci(**rows, risk=0.25, threshold=-np.inf, rng=0)
    assert (result["threshold_at_risk"].estimate, result["risk"].estimate) == (-np.inf, 0.25)


@pytest.mark.parametrize("confidence", [None, 0.9])
def test_an_uncertainty_is_not_taken_for_a_confidence(confidence):
    uncertainty = np.arange(1000.0)
    loss = (uncertainty > 800) & (uncertainty < 990)
    with pytest.raises(ValueError, match="higher where the loss is higher .* minus an entropy"):
        select_threshold(score=uncertainty, loss=loss, risk=0.03, confidence=confidence)


def test_a_threshold_just_below_one_is_not_shown_as_one():
    rows = {"score": [0.5, 1, 1, 1], "loss": [1, 0, 0, 1], "num_bootstrap": 20}
    assert gz.selective.bootstrap_ci(**rows, threshold=0.9999997)["risk"].label.endswith(
        "0.9999997"
    )


def test_a_good_score_may_have_more_small_losses_than_a_bad_one_has_large_ones():
    score = np.arange(4000)
    loss = np.where(score < 2000, score % 20 < 3, 0.15 * (score % 5 < 2))
    assert 1000 < select_threshold(score=score, loss=loss, risk=0.08) < 2000

"""Input that looks fine but would give a wrong figure is read rightly, or refused."""

from functools import partial

import numpy as np
import pytest

import grayzone as gz
from helpers import binormal

Y, S = binormal(200).values()
P = 1 / (1 + np.exp(-S))
BAND, RULE = gz.Band(0.4, 0.6), gz.Youden()
OF_ROWS = [
    partial(gz.select_band, RULE),
    partial(gz.evaluate, BAND),
    partial(gz.bootstrap_ci, BAND, num_bootstrap=5),
    partial(gz.bootstrap_curve, "roc", num_bootstrap=5),
    gz.ScoreTable.from_rows,
    lambda **rows: gz.ScoreTable.from_chunks([rows]),
    lambda y_true, y_score: gz.delong_test(y_true=y_true, y_score_a=y_score, y_score_b=y_score),
    lambda y_true, y_score: gz.reliability(y_true=y_true, y_prob=y_score),
    lambda y_true, y_score: gz.bootstrap_calibration(y_true=y_true, y_prob=y_score),
]


@pytest.mark.parametrize("call", [*OF_ROWS, gz.IndetRocCurve.build])
def test_one_hot_labels_are_refused(call):
    rows = {"y_true": np.eye(2)[Y], "y_score": np.c_[1 - P, P]}
    with pytest.raises(ValueError, match=r"is one-hot; .* y_true\[:, 1\]. To pool all"):
        call(**rows)
    call(**{name: column.ravel() for name, column in rows.items()})
    call(y_true=np.c_[Y, Y], y_score=np.c_[P, P])


@pytest.mark.parametrize(
    "call",
    [
        *OF_ROWS,
        lambda y_true, y_score: gz.selective.risk_coverage(loss=y_true, score=y_score),
        lambda y_true, y_score: gz.brier_score(y_true, y_score.to_frame().assign(other=0)),
        lambda y_true, y_score: gz.bootstrap_ci(y_true=y_true, y_score=P, clusters=y_score),
    ],
)
def test_series_in_different_orders_are_refused(call):
    pd = pytest.importorskip("pandas")
    labels, scores = pd.Series(Y), pd.Series(P)
    with pytest.raises(ValueError, match="same index values in different orders"):
        call(y_true=labels, y_score=scores.sort_values())
    call(y_true=labels[::-1], y_score=scores[::-1])
    call(y_true=labels.set_axis(labels.index + 7), y_score=scores)


def test_the_names_of_kirad_pair_series_by_position():
    pd = pytest.importorskip("pandas")
    rows = {"y_true": pd.Series([0, 1], [1, 0]), "y_score": pd.Series([1, 2])}
    assert gz.IndetRocCurve.build(**rows).auc() == 1


def test_a_report_refuses_series_in_different_orders():
    pd = pytest.importorskip("pandas")
    pytest.importorskip("python_calamine")
    with pytest.raises(ValueError, match="different orders"):
        gz.make_report(
            {"y": pd.Series(Y), "s": pd.Series(S)[::-1]}, label="y", score="s", rules=RULE
        )


@pytest.mark.parametrize("way", ["merged", "shuffled"])
def test_the_columns_of_a_dask_frame_are_computed_together(way):
    pd, dd = map(pytest.importorskip, ["pandas", "dask.dataframe"])
    labels = pd.DataFrame({"id": np.arange(4000), "y": binormal(4000)["y_true"]})
    scores = pd.DataFrame({"id": labels.id, "s": labels.y + 0.5}).sample(frac=1, random_state=0)
    frame = dd.from_pandas(labels, 8).merge(dd.from_pandas(scores, 8, sort=False), on="id")
    if way == "shuffled":
        frame = dd.from_pandas(labels.merge(scores), 8).shuffle("id")
    rows = {"y_true": frame.y > 0, "y_score": frame.s}
    for given in (
        {"table": gz.ScoreTable.from_chunks(frame, y_true="y", y_score="s")},
        {"table": gz.ScoreTable.from_rows(**rows)},
        {"table": gz.ScoreTable.from_rows(**rows, weights=2)},
        rows,
    ):
        assert gz.evaluate(gz.Band(1, 1), **given)["accuracy"].estimate == 1
    assert gz.IndetRocCurve.build(**rows).auc() == 1
    with pytest.raises(ValueError, match="merged or shuffled Dask DataFrame"):
        gz.ScoreTable.from_rows(y_true=frame.y.values, y_score=frame.s.values)


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda p, y: gz.expected_calibration_error(10, p, y), "reliability.*top_label"),
        (lambda p, y: gz.brier_score(y, p), "np.log"),
        (lambda p, y: gz.brier_decomposition(y, p), "np.log"),
        (lambda p, y: gz.selective.fit_temperature(p, y_true=y), "np.log"),
        (lambda p, y: gz.selective.scores_from_logits(p), "np.log"),
    ],
)
def test_probabilities_are_not_taken_for_logits(call, remedy):
    labels = [0, 0, 0, 0, 1]
    rounded = [[0.67, 0.16, 0.16]] * 4 + [[1, 0, 0]], [[0.08] * 13] * 5
    for rows in [[0.8, 0.2]] * 5, *map(np.float16, rounded):
        with pytest.raises(ValueError, match=f"holds probabilities and not logits.*{remedy}"):
            call(rows, labels)
    call([[1, 0]] * 5, labels)
    call([[0.8, 0.2]] * 4 + [[0.8, 0.3]], labels)


def test_a_certain_prediction_that_was_wrong_leaves_no_slope():
    rng = np.random.default_rng(0)
    risks = rng.random(1000)
    outcomes = rng.random(1000) < risks

    def with_certain(outcome):
        return gz.reliability(
            y_true=np.r_[outcomes, [outcome] * 300], y_prob=np.r_[risks, [1] * 300]
        )

    right, wrong = with_certain(1), with_certain(0)
    assert right.slope == gz.reliability(y_true=outcomes, y_prob=risks).slope
    assert (right.why_no_slope, wrong.num_certain_and_wrong) == (None, 300)
    assert np.isnan([wrong.slope, wrong.slope_low, wrong.intercept_in_the_large]).all()
    assert "exactly 0 or 1 that were wrong, and there are 300" in repr(wrong)


class TruePositiveShare(gz.stats.Statistic):
    def compute(self, table, band):
        return (
            table.positives[table.scores >= band.upper].sum()
            / (table.negatives + table.positives).sum()
        )


@pytest.mark.parametrize("call", [gz.evaluate, partial(gz.bootstrap_ci, num_bootstrap=200, rng=0)])
def test_added_statistics_are_at_the_stated_prevalence(call):
    metrics = pytest.importorskip("sklearn.metrics")
    added = {
        "f1": gz.stats.FScore(),
        "mcc": gz.stats.Mcc(),
        "cost": gz.stats.Cost(fp=1, fn=9, indet=0),
        "benefit": gz.stats.NetBenefit(0.6),
        "ap": gz.stats.AveragePrecision(),
        "brier": metrics.brier_score_loss,
        "own": TruePositiveShare(),
    }
    result = call(gz.Band(0.6, 0.6), y_true=Y, y_score=P, statistics=added, prevalence=0.01)
    weights = np.where(Y, 0.01 / Y.sum(), 0.99 / (1 - Y).sum())
    (_, fp), (fn, tp) = metrics.confusion_matrix(Y, P >= 0.6, sample_weight=weights)
    assert {name: result[name].estimate for name in ["ppv", *added]} == pytest.approx(
        {
            "ppv": tp / (tp + fp),
            "f1": metrics.f1_score(Y, P >= 0.6, sample_weight=weights),
            "mcc": metrics.matthews_corrcoef(Y, P >= 0.6, sample_weight=weights),
            "cost": fp + 9 * fn,
            "benefit": tp - 1.5 * fp,
            "ap": metrics.average_precision_score(Y, P, sample_weight=weights),
            "brier": metrics.brier_score_loss(Y, P, sample_weight=weights),
            "own": tp,
        }
    )
    assert all(result[name].label.endswith(" at 1% prevalence") for name in added)
    assert 0.01 < result["f1"].low < result["f1"].estimate < result["f1"].high < 0.1


def test_the_interval_of_an_f_score_at_a_prevalence_covers():
    from scipy.special import ndtr

    tp, fp, covered = 0.01 * ndtr(1), 0.99 * ndtr(-1), []
    for seed in range(400):
        asked = {"statistics": {"f1": gz.stats.FScore()}, "prevalence": 0.01}
        found = gz.evaluate(gz.Band(1, 1), **binormal(300, 2, seed), **asked)["f1"]
        covered.append(found.low <= 2 * tp / (tp + fp + 0.01) <= found.high)
    assert 0.92 < np.mean(covered) < 0.995


def test_a_threshold_for_bfloat16_scores_holds_in_that_type():
    torch = pytest.importorskip("torch")
    score = torch.tensor([1.0] * 500 + [1.0078125] * 500, dtype=torch.bfloat16)
    threshold = gz.selective.select_threshold(score=score, loss=[1] * 500 + [0] * 500, risk=0.05)
    assert int((score >= threshold).sum()) == 500


def test_a_statistic_of_ranks_follows_the_direction_of_its_band():
    high, low = (gz.ScoreTable.from_rows(y_true=Y, y_score=s) for s in (S, -S))
    statistic = gz.stats.AveragePrecision()
    assert statistic.compute(low, gz.Band(0, 1, low_is_positive=True)) == statistic.compute(high)

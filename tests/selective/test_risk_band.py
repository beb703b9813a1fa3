"""`bootstrap_curve("risk_coverage")`."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import grayzone as gz

SURE, WRONG = np.arange(400), np.r_[[1, 0] * 50, [0] * 300]


def band(**options):
    return gz.bootstrap_curve("risk_coverage", **{"num_bootstrap": 400, "rng": 0} | options)


def wilson(errors, rows, level=0.95):
    return stats.binomtest(errors, rows).proportion_ci(level, "wilson")


def mixed_rows():
    rng = np.random.default_rng(0)
    clusters = rng.integers(0, 60, 300)
    return {
        "score": rng.integers(0, 40, 300),
        "loss": rng.choice([0, 0, 0, 0.25, 1], 300),
        "weights": rng.integers(1, 5, 300),
        "clusters": clusters,
        "strata": clusters % 2,
    }


def test_the_estimate_is_the_mean_loss_of_whole_ties_with_weights_as_repeats():
    rows = mixed_rows()
    score, loss = (np.repeat(rows[name], rows["weights"]) for name in ("score", "loss"))
    curve = band(**rows)
    cuts = [max(t for t in set(score) if np.mean(score >= t) >= x) for x in curve.x]
    assert curve.x == pytest.approx(np.linspace(0, 1, 101))
    assert curve.estimate == pytest.approx([loss[score >= t].mean() for t in cuts])
    assert curve.prevalence is None
    assert np.all((curve.low < curve.high) & (curve.low >= 0) & (curve.high <= 1))


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_answering_everything_has_a_proportions_interval(level):
    options = {"x": [1], "confidence_level": level, "num_bootstrap": 20_000}
    curve = band(score=SURE, loss=WRONG, simultaneous=False, **options)
    assert (curve.low[0], curve.high[0]) == pytest.approx(wilson(50, 400, level), abs=0.002)


def test_a_top_with_no_errors_has_a_risk_that_could_have_gone_unseen():
    curve = band(score=SURE, loss=WRONG, x=[0, 0.005, 0.1, 0.5], simultaneous=False)
    assert curve.estimate.tolist() == curve.low.tolist() == [0] * 4
    assert curve.high[:2].tolist() == [1, 1]
    fewest_rows = stats.binom.ppf(0.025, 400, [0.1, 0.5]).astype(int)
    assert curve.high[2:] == pytest.approx([wilson(0, n).high for n in fewest_rows], rel=0.05)


def test_where_a_tie_may_end_the_band_holds_both_sides_and_elsewhere_only_one():
    score, loss = np.repeat([1, 0], 500), np.r_[[1] * 50, [0] * 450, [1] * 450, [0] * 50]
    options = {"x": [0.1, 0.45, 0.48, 0.52, 0.55], "num_bootstrap": 2000}
    curve = band(score=score, loss=loss, simultaneous=False, **options)
    top, every = wilson(50, 500), wilson(500, 1000)
    assert curve.estimate == pytest.approx([0.1, 0.1, 0.1, 0.5, 0.5])
    assert curve.low == pytest.approx([top.low] * 4 + [every.low], abs=0.003)
    assert curve.high == pytest.approx([top.high] * 2 + [every.high] * 3, abs=0.003)


@pytest.mark.parametrize("design", ["plain", "ties", "clusters", "weights", "graded"])
def test_the_band_holds_a_known_curve(design):
    """A row at a uniform place p is wrong with chance p² / 2, so the risk at c is c² / 6."""
    rng, x, held = np.random.default_rng(1), np.arange(1, 21) / 20, []
    truth = (np.ceil(4 * x) / 4 if design == "ties" else x) ** 2 / 6
    for seed in range(100):
        place, luck = rng.random((2, 400))
        rows = {"score": -place, "loss": luck < place**2 / 2}
        if design == "ties":
            rows["score"] = -np.ceil(4 * place)
        elif design == "clusters":
            rows = {k: np.tile(v[:80], 8) for k, v in (rows | {"clusters": SURE}).items()}
        elif design == "weights":
            rows["weights"] = np.where(place < 0.6, 5 * (rng.random(400) < 0.2), 1)
        elif design == "graded":
            rows["loss"] = (luck < place**2) * rng.random(400)
        curve = band(**rows, x=x, num_bootstrap=100, rng=seed)
        held.append(np.all((curve.low <= truth) & (truth <= curve.high)))
        assert curve.high[-1] - curve.low[-1] < 0.35
    assert np.mean(held) >= 0.95


def test_the_band_holds_a_spike_between_two_ties():
    """The top tie ends at 0.305 here. Were its true end below 0.3, the next tie would count."""
    score = np.repeat([3, 2, 1], [305, 20, 675])
    loss = np.repeat([1, 0, 1, 0, 1, 0], [1, 304, 16, 4, 14, 661])
    curve = band(score=score, loss=loss, x=[0.3], simultaneous=False, num_bootstrap=2000)
    assert curve.estimate[0] == 1 / 305
    assert curve.high[0] == pytest.approx(wilson(17, 325).high, abs=0.003)


@pytest.mark.parametrize("call", [band, gz.selective.bootstrap_ci])
def test_strata_that_fix_the_mean_loss_get_a_note(call):
    rows = {"score": SURE, "loss": WRONG, "rng": 0, "num_bootstrap": 400}
    assert "The strata set the mean loss" in repr(call(**rows, strata=WRONG))
    assert "sampled-loss" not in call(**rows, strata=SURE < 200).note_codes
    assert "sampled-loss" not in call(**rows | {"loss": 0 * WRONG}, strata=WRONG).note_codes


def test_the_simultaneous_band_is_the_wider():
    whole, points = (band(score=SURE, loss=WRONG, simultaneous=s) for s in (True, False))
    assert np.all(whole.high[5:] > points.high[5:])
    assert np.all(whole.low[85:] < points.low[85:])


def test_copies_in_a_cluster_add_nothing():
    rows = {"score": SURE, "loss": WRONG}
    copies = {name: np.tile(each, 6) for name, each in (rows | {"clusters": SURE}).items()}
    options = {"x": [0.85, 1], "simultaneous": False, "num_bootstrap": 2000}
    once, often = band(**rows, **options), band(**copies, **options)
    assert often.high == pytest.approx(once.high, abs=0.005)
    assert often.low == pytest.approx(once.low, abs=0.005)


def test_heavy_rows_make_the_end_of_a_tie_less_sure():
    """The top tie has half the weight in 20 rows, so its share has a standard error of 0.056."""
    score = np.repeat([1, 0], [20, 1000])
    rows = {"score": score, "loss": 1 - score, "weights": np.where(score, 50, 1)}
    curve = band(**rows, x=[0.25, 0.42, 0.58, 0.75], simultaneous=False)
    assert (curve.high > 0.5).tolist() == [False, True, True, True]
    assert (curve.low == 0).tolist() == [True, True, True, False]


@pytest.mark.parametrize(("loss_of_heavy", "unseen_weight"), [(1, 10), (0, 5.5)])
def test_an_unseen_error_may_be_heavier_than_the_answered_rows(loss_of_heavy, unseen_weight):
    """It weighs as the errors do, or as all rows do, which is Σw² / Σw = 5.5."""
    score = np.repeat([1, 0], [1100, 110])
    rows = {"score": score, "loss": loss_of_heavy * (1 - score), "weights": np.where(score, 1, 10)}
    curve = band(**rows, x=[0.25], simultaneous=False)
    assert curve.high[0] == pytest.approx(wilson(0, round(1100 / unseen_weight)).high, rel=0.03)


def test_the_order_of_rows_the_scale_of_weights_and_the_executor_change_nothing():
    rows, order = mixed_rows(), np.random.default_rng(1).permutation(300)
    curve = band(**rows)
    assert band(**{name: each[order] for name, each in rows.items()}) == curve
    assert band(**rows | {"weights": rows["weights"] / 8}) == curve
    unweighed = {"score": 99, "loss": 1, "weights": 0, "clusters": 99, "strata": 0}
    assert band(**{name: np.r_[unweighed[name], each] for name, each in rows.items()}) == curve
    with ThreadPoolExecutor(1) as pool:
        assert band(**rows, executor=pool) == curve
    assert pickle.loads(pickle.dumps(curve)) == curve
    assert band(**rows, rng=1).high.tolist() != curve.high.tolist()
    assert band(**rows | {"strata": None}) != curve


def test_what_is_printed():
    curve = band(score=SURE, loss=WRONG, x=[0, 1], simultaneous=False, num_bootstrap=100)
    assert repr(curve).splitlines() == [
        "Coverage  Risk among the answered  95% pointwise band",
        "0.000     0.000                    0.000 to 1.000",
        f"1.000     0.125                    {curve.low[1]:.3f} to {curve.high[1]:.3f}",
        "2 of 2 points; 100 resamples, seed 0",
        "100 resamples are too few for steady limits; raise num_bootstrap.",
    ]
    assert band(score=SURE.reshape(-1, 4), loss=WRONG.reshape(-1, 4)).note_codes == ("pooled",)
    assert band(score=SURE, loss=WRONG, strata=SURE // 2).note_codes == ("small-strata",)


def test_the_plot():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    from grayzone import plot

    curves = {"old": band(score=SURE, loss=WRONG), "new": band(score=SURE, loss=SURE < 20)}
    ax = plot.curves(curves, ax=figure.subplots())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Coverage", "Risk among the answered")
    assert ax.get_legend().get_title().get_text() == "Shaded: 95% simultaneous band"
    names = [text.get_text() for text in ax.get_legend().texts]
    assert names == ["old", "new"]
    assert [line.get_ydata()[-1] for line in ax.lines] == [0.125, 0.05]
    assert curves["old"].high[20:].max() < ax.get_ylim()[1] < 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": [0, 2.5]}, r"loss\[1\] = 2.5 is outside 0 to 1; rescale the losses"),
        ({"loss": [-1, 1]}, r"loss\[0\] = -1.0 is outside 0 to 1; rescale the losses"),
        ({"loss": [0, np.nan]}, r"loss\[1\]"),
        ({"loss": None}, r"loss is missing; pass score \(higher is answered sooner\) and loss"),
        ({"score": None}, "score is missing; pass score"),
        ({"y_true": [0, 1]}, r"'risk_coverage' takes no y_true; pass .* \(1 for a wrong answer\)"),
        ({"y_score": [0, 1]}, "takes no y_score; pass score"),
        ({"table": gz.ScoreTable.from_rows(y_true=[0, 1], y_score=[0, 1])}, "takes no table"),
        ({"x": [80]}, r"x\[0\] = 80.0 is not a share; pass values from 0 to 1"),
        ({"clusters": [0, 0]}, "nothing to resample"),
        ({"score": SURE, "loss": WRONG, "num_bootstrap": 10**6}, "this curve takes at most"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        band(**{"score": [1, 2], "loss": [0, 1]} | options)


def test_other_kinds_take_no_losses_and_an_unknown_kind_is_told_of_this_one():
    with pytest.raises(ValueError, match="kind = 'roc' takes no loss; pass y_true and y_score"):
        gz.bootstrap_curve("roc", y_true=[0, 1], y_score=[1, 2], loss=[0, 1])
    with pytest.raises(ValueError, match=r"kind = 'risk'; pass one of .*'risk_coverage'"):
        gz.bootstrap_curve("risk", score=[1, 2], loss=[0, 1])

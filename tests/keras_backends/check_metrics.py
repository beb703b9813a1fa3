import numpy as np
import pytest
from keras import ops

import calibration_cases as cases
import grayzone as gz
import grayzone.keras as gk
from helpers import binormal, examples_pass


@pytest.mark.parametrize("size", [20, 1000])
@pytest.mark.parametrize("case", cases.STREAMS.values(), ids=cases.STREAMS)
def test_the_table_of_cases(case, size):
    metrics = (
        gk.ExpectedCalibrationError(case.bins, case.from_logits),
        gk.BrierScore(case.from_logits),
    )
    for metric, expected in zip(metrics, (case.ece, case.brier), strict=True):
        for batch in case.batches(size):
            metric.update_state(*batch)
        assert float(metric.result()) == pytest.approx(expected, abs=2e-6)
        metric.reset_state()
        assert float(metric.result()) == 0


@pytest.mark.parametrize("kind", [gk.ExpectedCalibrationError, gk.BrierScore])
@pytest.mark.parametrize("case", cases.BAD_BATCHES.values(), ids=cases.BAD_BATCHES)
def test_a_bad_batch_raises_and_changes_nothing(kind, case):
    metric, (*batch, message) = kind(), case
    before = float(metric([1], [0.9]))
    with pytest.raises(ValueError, match=message):
        metric.update_state(*batch)
    assert float(metric.result()) == before


def test_the_states_of_replicas_add_up():
    case, (whole, *replicas) = cases.STREAMS["weights"], [gk.BrierScore() for _ in range(3)]
    for replica, batch in zip(replicas, case.batches(25), strict=True):
        replica.update_state(*batch)
    for total, *parts in zip(whole.variables, *(r.variables for r in replicas), strict=True):
        total.assign(ops.add(*parts))
    assert float(whole.result()) == pytest.approx(case.brier, abs=2e-6)


def test_every_band_statistic_matches_numpy():
    data, band = binormal(300), gz.Band(0.2, 0.9)
    y, scores = data["y_true"], data["y_score"].astype(np.float32)
    weights = np.arange(300) % 3
    cells = np.bincount(3 * y + band.decide(scores), weights)
    for name, expected in gz.cms_to_stats(cells).items():
        assert float(gk.BandStatistic(band, name)(y, scores, weights)) == pytest.approx(expected)


def test_a_band_statistic_ignores_order_and_batches_and_takes_weights_as_repeats():
    (y, scores), weights = binormal(300).values(), np.arange(300) % 3
    scores, shuffled = scores.astype(np.float32), np.random.default_rng(0).permutation(300)
    whole, in_batches = (gk.BandStatistic(gz.Band(0.2, 0.9), "ppv") for _ in range(2))
    for rows in np.array_split(np.repeat(shuffled, weights[shuffled]), 7):
        in_batches.update_state(y[rows], scores[rows])
    assert float(in_batches.result()) == float(whole(y, scores, weights))


def test_thresholds_are_not_rounded_to_float32():
    scores, band = np.float32([0.7, np.inf]), gz.Band(0.7, np.inf)  # float32 0.7 is below 0.7
    assert float(gk.BandStatistic(band, "indet_frac")([1, 1], scores)) == 0.5


@pytest.mark.parametrize("part", ["_functions", "_metrics", "_callback"])
def test_docstring_examples(part):
    assert examples_pass(f"grayzone.keras.{part}")


def test_two_logits_are_not_taken_for_a_score():
    with pytest.raises(ValueError, match="apply a softmax"):
        gk.BandStatistic(gz.Band(0, 1)).update_state([0, 1], [[5.0, 4.0], [-2.0, 1.0]])


@pytest.mark.parametrize("kind", [gk.ExpectedCalibrationError, gk.BrierScore])
@pytest.mark.parametrize("weights", [None, [1.0, 2, 1, 1, 1]])
def test_probabilities_are_not_taken_for_logits(kind, weights):
    labels, rows = np.array([0, 0, 0, 0, 1]), np.float32([[0.8, 0.2]] * 5)
    with pytest.raises(ValueError, match="holds probabilities .* pass from_logits=False"):
        kind(from_logits=True).update_state(labels, rows, weights)
    for function in gk.brier_score, gk.brier_decomposition:
        with pytest.raises(ValueError, match="holds probabilities"):
            function(labels, rows)
    with pytest.raises(ValueError, match="holds probabilities"):
        gk.expected_calibration_error(10, rows, labels)

"""The four functions on arrays."""

import numpy as np
import pytest

import calibration_cases as cases
import grayzone as gz

HITS, CHANCES = [0, 0, 1, 0, 1, 1], [0.1, 0.05, 0.5, 0.2, 0.99, 0.99]


@pytest.mark.parametrize(("labels", "logits"), cases.LOGITS.values(), ids=cases.LOGITS)
def test_the_table_of_cases(labels, logits):
    p = cases.exact_softmax(logits)
    found = gz.expected_calibration_error(15, logits, labels)
    assert found == pytest.approx(cases.ece(labels, p), abs=1e-6)
    np.testing.assert_allclose(gz.brier_score(labels, logits), cases.brier(labels, p), atol=1e-6)
    labels, logits, p = (a.reshape(labels.size, -1)[:700] for a in (labels, logits, p))
    expected = cases.decomposition(labels[:, 0], p)
    np.testing.assert_allclose(gz.brier_decomposition(labels, logits), expected, atol=1e-6)


def test_float64_logits_keep_their_precision_across_chunks():
    labels, logits = cases.drawn(100_000, 3, dtype=float)
    expected = cases.ece(labels, cases.softmax(logits))
    assert gz.expected_calibration_error(15, logits, labels) == pytest.approx(expected, abs=1e-13)


def test_decided_labels_take_their_own_probability():
    labels, logits = cases.drawn(300, 4, dtype=float)
    decided = np.roll(labels, 1)
    confidence = cases.softmax(logits)[np.arange(300), decided]
    expected = cases.binned_error(decided == labels, confidence, 7)
    assert gz.expected_calibration_error(7, logits, labels, decided) == pytest.approx(expected)


def test_labels_may_be_a_column_or_boolean():
    logits = [[2, 0], [0, 2]]
    for labels in ([[0], [1]], [False, True]):
        assert gz.expected_calibration_error(10, logits, labels) == pytest.approx(0.1192029)
        assert gz.brier_score(labels, logits).shape == (2,)


def test_the_binary_score_is_twice_scikit_learns_minus_one():
    metrics = pytest.importorskip("sklearn.metrics")
    labels, logits = cases.drawn(50, 2, dtype=float)
    theirs = metrics.brier_score_loss(labels, cases.softmax(logits)[:, 1])
    assert gz.brier_score(labels, logits).mean() == pytest.approx(2 * theirs - 1)


def test_leading_axes_are_decomposed_apart():
    labels, logits = cases.drawn(2, 3, 40, 4, dtype=float)
    parts = np.array(gz.brier_decomposition(labels, logits))
    expected = cases.decomposition(labels[1, 2], cases.softmax(logits[1, 2]))
    assert parts.shape == (3, 2, 3)
    np.testing.assert_allclose(parts[:, 1, 2], expected)


@pytest.mark.parametrize(
    ("bins", "logits", "labels", "message"),
    [
        (0, [[0, 1]], [0], "num_bins = 0"),
        (10**12, [[0, 1]], [0], "num_bins"),
        (5, [[0, 1]], [2], r"labels_true\[0\] = 2"),
        (5, [[0, 1]], [0.5], "not a class"),
        (5, [[0, 1]], [0, 1], "shape"),
        (5, [[0, 1], [0, np.nan]], [0, 1], r"logits\[1, 1\] = nan"),
        (5, [[0, np.inf]], [0], "no softmax"),
        (5, [[-np.inf, -np.inf]], [0], "every class"),
        (5, [[0.3]], [0], "two or more classes"),
        (5, np.zeros((0, 2)), [], "empty"),
        (5, None, [0], "logits is None"),
    ],
)
def test_bad_input_is_named(bins, logits, labels, message):
    with pytest.raises(ValueError, match=message):
        gz.expected_calibration_error(bins, logits, labels)


def test_the_quantile_example():
    ece, accuracy, confidence, count, edges, bucket = gz.expected_calibration_error_quantiles(
        HITS, np.log(CHANCES), 3
    )
    assert ece == pytest.approx(0.145)
    assert (accuracy.tolist(), count.tolist(), count.dtype) == ([0, 0, 1], [2, 1, 3], float)
    np.testing.assert_allclose(confidence, [0.075, 0.2, 0.826667], atol=1e-6)
    np.testing.assert_allclose(np.exp(edges), [0.05, 0.2, 0.5, 0.99])
    assert (bucket.tolist(), bucket.dtype) == ([0, 0, 2, 1, 2, 2], np.int32)


def test_quantile_ranks_round_as_floats_do():
    logs = -np.arange(46.0)[::-1]
    edges = gz.expected_calibration_error_quantiles(1, logs, 10, log_space_buckets=True)[4]
    assert edges[7] == logs[31]


@pytest.mark.parametrize("among_logs", [False, True])
@pytest.mark.parametrize(("rows", "buckets"), [(1, 3), (5, 20), (200, 7), (40_000, 20)])
def test_quantile_buckets_against_a_sort(rows, buckets, among_logs):
    rng = np.random.default_rng(rows)
    logs, hits = -rng.exponential(size=(2, rows, 3)).round(1), rng.random((rows, 1))
    found = gz.expected_calibration_error_quantiles(hits, logs, buckets, 1, among_logs)
    series = logs[1, :, 2]
    ranks = np.round((rows - 1) * (np.linspace(0, 100, buckets + 1) / 100)).astype(int)
    edges = np.sort(series)[ranks]
    bucket = np.minimum((series[:, None] >= edges).sum(axis=1) - 1, buckets - 1)
    gaps = np.bincount(bucket, hits[:, 0] - np.exp(series))
    assert found[0][1, 2] == pytest.approx(np.abs(gaps).sum() / rows)
    np.testing.assert_array_equal(found[3][:, 1, 2], np.bincount(bucket, minlength=buckets))
    np.testing.assert_allclose(found[4][:, 1, 2], edges, atol=1e-14)
    np.testing.assert_array_equal(found[5][1, :, 2], bucket)
    assert not found[1][found[3] == 0].any()


@pytest.mark.parametrize(
    ("hit", "logs", "message"),
    [([1, 0], [-1, np.nan], "missing"), ([1], [0.5], "above 0"), ([2], [-1], "hit")],
)
def test_bad_quantile_input_is_named(hit, logs, message):
    with pytest.raises(ValueError, match=message):
        gz.expected_calibration_error_quantiles(hit, logs)

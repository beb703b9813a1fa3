from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from grayzone.selective import fit_temperature, scores_from_logits


def in_many_digits(row, method):
    with localcontext(prec=600):
        exps = sorted(Decimal(float(z)).exp() for z in row)
        p = [each / sum(exps) for each in exps if each]
        if method == "entropy":
            return float(-(-sum(each * each.ln() for each in p)).ln())
        return float((p[-1] / {"softmax": sum(p[:-1]), "margin": p[-2]}[method]).ln())


@pytest.mark.parametrize("method", ["softmax", "margin", "entropy"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_scores_are_exact_where_probabilities_round_to_1(method, dtype):
    rng = np.random.default_rng(0)
    logits = (rng.normal(size=(8, 5)) * np.geomspace(0.1, 900, 8)[:, None]).astype(dtype)
    logits[::3, 1], logits[1, :2] = -np.inf, 7
    expected = [in_many_digits(row / 2, method) for row in logits]
    found = scores_from_logits(logits, method=method, temperature=2)
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-14)


def test_shapes_the_highest_logit_and_a_certain_row():
    logits = np.random.default_rng(0).normal(size=(300, 7, 100))
    found = scores_from_logits(logits, method="logit", temperature=4)
    np.testing.assert_array_equal(found, logits.max(axis=-1) / 4)
    assert scores_from_logits([[0, -np.inf]], method="entropy") == np.inf


def test_the_known_temperature():
    assert 1 / fit_temperature([[0, 2]] * 4, y_true=[1, 1, 1, 0]) == pytest.approx(np.log(3) / 2)


@pytest.mark.parametrize("scale", [1e-9, 0.3, 1, 40, 1e9])
@pytest.mark.parametrize("mask", [None, -np.inf, -1e30])
def test_the_temperature_minimises_the_log_loss(scale, mask):
    rng = np.random.default_rng(0)
    logits, weights = 3 * rng.normal(size=(2000, 70)), rng.integers(0, 3, 2000)
    if mask:
        logits[:, 5] = mask
    y = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)

    def log_loss(t):
        return -log_softmax(logits / t, axis=1)[np.arange(2000), y] @ weights

    best = minimize_scalar(log_loss, (0.9, 1.1)).x
    found = fit_temperature(logits * scale, y_true=y, weights=weights)
    assert found / scale == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize(
    ("logits", "y", "message"),
    [
        ([[0, 1], [2, 0]], [1, 0], "y_true is the top class in every row"),
        ([[0, 1], [2, 0]], [0, 1], "logits are on average no higher for y_true"),
        ([[0, 0], [0, 0]], [0, 1], "logits are on average no higher for y_true"),
        ([[0, 1], [2, -np.inf]], [1, 1], r"y_true\[1\] = 1 is a class whose logit is -inf"),
        ([[0, 1], [2, np.nan]], [1, 0], r"logits\[1, 1\] = nan has no softmax"),
        ([[0, 1], [2, 0]], [1, 2], r"y_true\[1\] = 2 is not a class"),
        ([0.2, 0.7, 0.6], [0, 1, 0], "logits holds probabilities"),
    ],
)
def test_logits_with_no_best_temperature(logits, y, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        fit_temperature(logits, y_true=y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"logits": [[0, 1], [np.inf, 0]]}, r"logits\[1, 0\] = inf has no softmax"),
        ({"method": "energy"}, "method = 'energy'; pass one of 'softmax'"),
        ({"temperature": 0}, "temperature = 0.0; pass"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        scores_from_logits(**{"logits": [[0, 1]]} | arguments)


def test_a_vector_of_binary_logits_is_not_taken_for_one_row():
    with pytest.raises(ValueError, match=r"shape \(3,\); .*one sigmoid logit z is the row"):
        scores_from_logits([-3.0, 0.1, 4.0])


@pytest.mark.parametrize("shape", [(4,), (4, 1)])
def test_the_temperature_of_one_sigmoid_logit(shape):
    found = fit_temperature(np.full(shape, 2), y_true=[1, 1, 1, 0])
    assert found == pytest.approx(2 / np.log(3)) == pytest.approx(1.820478)

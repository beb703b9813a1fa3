"""Clopper-Pearson limits, against sums and limit laws that use no beta function."""

import math

import numpy as np
import pytest
from scipy import special

from grayzone._proportions import clopper_pearson

pytestmark = pytest.mark.filterwarnings("error")
every_level = pytest.mark.parametrize("level", [0.5, 0.95, 0.999, 1 - 1e-9])
COUNTS = np.r_[0.5, 1.5, 1:45, 100, 999, 999.5, 1000, 1001, 2000, 10_000]


def poisson_limits(hits, cases, level):
    """With Bol'shev's correction, which leaves a relative error of about (hits / cases)**2."""
    tail = (1 - level) / 2
    low = special.gammaincinv(hits, tail) / (cases - (hits - 1) / 2)
    high = special.gammainccinv(hits + 1, tail) / (cases - hits / 2)
    return -np.expm1(-low), -np.expm1(-high)


def test_a_thousand_in_a_billion():
    low, high = clopper_pearson(1e-6, 10**9, 0.95)
    assert (low * 1e6, high * 1e6) == pytest.approx((0.938973, 1.063952), abs=1e-6)


@every_level
def test_rare_hits_have_the_poisson_limits(level):
    hits, cases = COUNTS[:, None], 10 ** np.arange(8, 15.1, 0.5)
    found = clopper_pearson(hits / cases, cases, level)
    np.testing.assert_allclose(found, poisson_limits(hits, cases, level), rtol=2e-6)


@every_level
def test_rare_misses_mirror_them(level):
    misses, cases = COUNTS[:, None], 2.0 ** np.arange(27, 50)  # so that the shares are exact
    low, high = clopper_pearson(1 - misses / cases, cases, level)
    expected = poisson_limits(misses, cases, level)
    np.testing.assert_allclose((1 - high, 1 - low), expected, rtol=2e-6, atol=1e-15)


@every_level
def test_the_limits_of_large_counts_leave_their_tails(level):
    shares = np.array([[0.01], [0.1], [0.17], [0.3], [0.5], [0.7], [0.94], [0.99]])
    cases = np.round(10 ** np.arange(10, 15.1, 0.25))
    # One case more or less makes a beta law's two parameters equal.
    shares = np.r_[shares + 0 * cases, [0.5 + 0.5 / cases], [0.5 - 0.5 / cases]]
    tail = (1 - level) / 2
    nodes, weights = np.polynomial.legendre.leggauss(200)
    for found, side in zip(clopper_pearson(shares, cases, level), (-1, 1), strict=True):
        # The beta density is x^a (1 - x)^b. It is integrated in steps from its mode.
        a, b = (
            each[..., None]
            for each in (shares * cases - (side < 0), (1 - shares) * cases - (side > 0))
        )
        mode = a / (a + b)
        reach = 12 * np.sqrt(mode * (1 - mode) / (a + b))

        def mass(start, end, a=a, b=b, mode=mode):
            step = (start + end + (end - start) * nodes) / 2
            density = np.exp(a * np.log1p(step / mode) + b * np.log1p(-step / (1 - mode)))
            return (density * np.abs(end - start)) @ weights

        beyond = mass(found[..., None] - mode, side * reach) / mass(-reach, reach)
        assert np.abs(special.ndtri(beyond) - special.ndtri(tail)).max() < 1e-5


@pytest.mark.parametrize(("hits", "cases"), [(1, 2), (3, 10), (29, 30), (40, 200)])
def test_each_limit_leaves_its_tail_of_the_binomial(hits, cases):
    def mass(p, counts):
        return sum(math.comb(cases, k) * p**k * (1 - p) ** (cases - k) for k in counts)

    low, high = clopper_pearson(hits / cases, cases, 0.9)
    tails = mass(low, range(hits, cases + 1)), mass(high, range(hits + 1))
    assert tails == pytest.approx((0.05, 0.05), rel=1e-10)


@every_level
@pytest.mark.parametrize("cases", [1000, 1001, 2000.0, 30_000, 99_999, 10**6, 10**7])
def test_a_middling_number_of_cases_leaves_the_right_tails(level, cases):
    hits = COUNTS[cases - 1 > COUNTS]
    hits = np.r_[hits, cases - hits[hits >= 1]]
    low, high = clopper_pearson(hits / cases, cases, level)
    tails = (
        special.betainc(hits, cases - hits + 1, low),
        special.betaincc(hits + 1, cases - hits, high),
    )
    step = 1e-15 * cases  # about the most mass between two floats near 1
    np.testing.assert_allclose(tails, (1 - level) / 2, rtol=2e-6, atol=step)


@every_level
def test_scipys_bits_are_kept_where_they_are_right(level):
    shares = np.r_[1e-9, 1e-4, np.linspace(0.01, 0.99, 50), 1 - 1e-4, 1 - 1e-9][:, None]
    cases, tail = np.array([1, 2.5, 17, 300, 12_345.6, 10**6]), (1 - level) / 2
    hits, misses = shares * cases, (1 - shares) * cases
    low, high = clopper_pearson(shares, cases, level)
    np.testing.assert_array_equal(low, special.betaincinv(hits, misses + 1, tail))
    np.testing.assert_array_equal(high, special.betainccinv(hits + 1, misses, tail))


@pytest.mark.parametrize("cases", [1, 7.5, 10**9, 1e15])
def test_no_hits_all_hits_and_no_share(cases):
    low, high = clopper_pearson(np.array([0, 1, np.nan]), cases, 0.95)
    log = math.log(0.025) / cases
    np.testing.assert_allclose(low, [0, math.exp(log), np.nan], rtol=1e-7)
    np.testing.assert_allclose(high, [-math.expm1(log), 1, np.nan], rtol=1e-7)

import math

import pytest

import grayzone as gz
from grayzone._text import figure, percent_with_interval, with_interval


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.9999999999999999, "1.000"),
        (1.0000000000000002, "1.000"),
        (-0.9999999999999999, "-1.000"),
        (5.55e-19, "0.000"),
        (-5.55e-19, "0.000"),
        (-3e-15, "0.000"),
        (-0.0, "0.000"),
    ],
)
def test_rounding_noise_is_not_shown(value, text):
    assert figure(value) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.12345, "0.123"),
        (0.9996, "0.9996"),
        (0.9999995, "0.9999995"),
        (1 - 1e-11, "0.99999999999"),
        (1.0002, "1.0002"),
        (-0.0002, "-0.0002"),
        (0.94e-6, "9.4e-07"),
        (2.53e-11, "2.53e-11"),
        (2.5e6, "2.5e+06"),
        (math.inf, "inf"),
        (math.nan, "undefined"),
    ],
)
def test_real_values_near_0_and_1_are(value, text):
    assert figure(value) == text


def test_significant_digits_show_any_small_value():
    assert (figure(1e-40, 3), figure(-0.0, 3)) == ("1e-40", "0")


def test_limits_are_shown_in_the_same_way():
    assert with_interval(5.55e-19, -5.55e-19, 0.94e-6) == "0.0000000 (0.0000000 to 0.0000009)"


def test_a_narrow_interval_shows_its_width():
    assert with_interval(0.912344, 0.91231, 0.91238) == "0.91234 (0.91231 to 0.91238)"
    assert percent_with_interval(0.912346, 0.91231, 0.91238) == "91.235% (91.231 to 91.238)"
    assert percent_with_interval(0.9999, 0.9, 1) == "99.99% (90.00 to 100.00)"


@pytest.mark.parametrize(
    ("numbers", "digits", "text"),
    [
        ((0.0005, 0.00042, 0.00061), None, "0.0005 (0.0004 to 0.0006)"),
        ((0.0005, 0.0001, 0.003), None, "0.0005 (0.0001 to 0.0030)"),
        ((0.98, 0.9, 0.99999997), None, "0.980 (0.900 to 1.000)"),
        ((8.2286, 3.9474, math.inf), None, "8.229 (3.947 to inf)"),
        ((0.00871, 0.00479, 0.02113), 3, "0.00871 (0.00479 to 0.02113)"),
        ((2.5, 1.5, 3.25), 6, "2.50 (1.50 to 3.25)"),
        ((1234567.5, -math.inf, 2e7), 6, "1.23457e+06 (-inf to 2e+07)"),
        ((2e-40, 1e-40, 3e-40), 6, "2e-40 (1e-40 to 3e-40)"),
    ],
)
def test_an_estimate_and_its_limits_share_their_digits(numbers, digits, text):
    assert with_interval(*numbers, digits) == text


def test_a_result_prints_a_rare_share_with_the_digits_of_its_limits():
    result = gz.evaluate(counts=[99_950, 50, 50, 0, 10, 0])
    assert "0.0005 (0.0004 to 0.0007, modified-wilson)" in repr(result["indet_frac"])
    assert "0.0005    0.0004 to 0.0007" in repr(result)

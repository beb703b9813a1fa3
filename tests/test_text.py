import math

import pytest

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
    assert with_interval(5.55e-19, -5.55e-19, 0.94e-6) == "0.000 (0.000 to 9.4e-07)"


def test_a_narrow_interval_shows_its_width():
    assert with_interval(0.912344, 0.91231, 0.91238) == "0.91234 (0.91231 to 0.91238)"
    assert percent_with_interval(0.912346, 0.91231, 0.91238) == "91.235% (91.231 to 91.238)"
    assert percent_with_interval(0.9999, 0.9, 1) == "99.99% (90.0 to 100.0)"

import pickle

import numpy as np
import pytest
from scipy import stats

import grayzone as gz
from helpers import FIXTURES


def test_the_evidence_of_a_worked_example():
    monitor = gz.Monitor(limit=0.01, odds_ratios=[1.5, 2, 3, 5, 10])
    assert (monitor.evidence, monitor.alarm) == (0, False)
    for events in 2, 1, 7, 8:
        monitor.update(events=events, rows=200)
    expected = [0.00587857, 0.00555173, 0.398885, 40.6056]
    assert np.exp(monitor.log_evidence) == pytest.approx(expected, rel=2e-6)
    assert (monitor.alarm, monitor.alarm_period) == (True, 4)
    monitor.update(events=0, rows=100_000)
    assert (monitor.evidence < 1e-9, monitor.alarm) == (True, True)


def alarm_period(rates, rows, rng, confidence=0.95):
    monitor = gz.Monitor(0.01, confidence)
    for events in rng.binomial(rows, rates):
        monitor.update(events=events, rows=rows)
    return monitor.alarm_period or np.inf


@pytest.mark.parametrize("rows", [1, 200, 10**6])
def test_a_rate_at_its_limit_seldom_raises_the_alarm(rows):
    rng = np.random.default_rng(0)
    alarms = [alarm_period([0.01] * 100, rows, rng, 0.8) < np.inf for _ in range(150)]
    assert sum(alarms) <= stats.binom(150, 0.2).ppf(0.99)


@pytest.mark.parametrize(("rate", "rows", "most"), [(0.03, 200, 4), (0.011, 100_000, 3)])
def test_a_breach_is_found_soon(rate, rows, most):
    rng = np.random.default_rng(0)
    periods = [alarm_period([0.01] * 26 + [rate] * 10, rows, rng) for _ in range(60)]
    assert 26 < np.median(periods) <= 26 + most


@pytest.mark.parametrize("risks", [(0.1, 0.1), (0.0, 0.5), (0.125, 0.0)])
def test_with_weights_no_period_at_the_limit_raises_the_expected_evidence(risks):
    """Three rows stand for four fifths of the pool, and three for the rest."""
    weights, chances, mean = np.repeat([4, 1], 3), np.repeat(risks, 3), 0
    for is_event in np.ndindex(*[2] * 6):
        monitor = gz.Monitor(limit=0.1)
        monitor.update_weighted(is_event=is_event, weights=weights)
        mean += monitor.evidence * np.prod(np.where(is_event, chances, 1 - chances))
    assert 0.5 < mean * 53 <= 1 + 1e-12


def test_an_audit_that_is_spread_thinly_over_periods_seldom_raises_the_alarm():
    """All the errors are in the stratum that is sampled most densely."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(20):
        monitor = gz.Monitor(limit=0.01)
        for is_near in rng.random((500, 1)) < 0.2:
            is_event = is_near & (rng.random() < 0.2)
            monitor.update_weighted(is_event=is_event, weights=np.where(is_near, 1, 19 / 4))
        alarms += monitor.alarm
    assert alarms <= 2


def test_equal_weights_are_counts_and_a_period_may_be_empty():
    counted, weighted = gz.Monitor(0.1), gz.Monitor(0.1)
    for events, rows in (3, 10), (0, 0):
        counted.update(events=events, rows=rows)
        weighted.update_weighted(is_event=np.arange(rows) < events, weights=np.full(rows, 7.3))
    assert weighted.log_evidence == pytest.approx(counted.log_evidence)
    assert counted.rates.tolist() == pytest.approx([0.3, np.nan], nan_ok=True)


def test_plain_rows_count_in_full_after_an_audit():
    monitor = gz.Monitor(0.01)
    monitor.update_weighted(is_event=np.zeros(100), weights=np.full(100, 500))
    monitor.update(events=20, rows=20)
    assert monitor.alarm


def test_vast_counts_do_not_overflow():
    monitor = gz.Monitor(0.01)
    monitor.update(events=10**11, rows=10**12)
    assert (monitor.alarm, monitor.evidence, np.isfinite(monitor.log_evidence[0])) == (1, np.inf, 1)


@pytest.mark.parametrize(("events", "rows"), [(5, 4), (-1, 4), (1.5, 4), (1, None)])
def test_bad_counts_leave_the_monitor_as_it_was(events, rows):
    monitor = gz.Monitor(0.01)
    before = pickle.dumps(monitor)
    with pytest.raises(ValueError, match="pass a whole number"):
        monitor.update(events=events, rows=rows)
    assert pickle.dumps(monitor) == before


@pytest.mark.parametrize("given", [{"limit": 5}, {"confidence": 1}, {"odds_ratios": [2, 0.5]}])
def test_bad_settings(given):
    with pytest.raises(ValueError, match=next(iter(given))):
        gz.Monitor(**{"limit": 0.01} | given)


def test_a_monitor_of_version_1_goes_on_where_it_stopped():
    monitor = pickle.loads((FIXTURES / "monitor-1.pickle").read_bytes())
    assert (monitor.limit, monitor.confidence, monitor.alarm) == (0.01, 0.95, False)
    monitor.update(events=8, rows=200)
    assert (monitor.evidence, monitor.alarm_period) == (pytest.approx(40.6056, rel=2e-6), 4)
    assert monitor.rates.tolist() == [0.01, 0.005, 0.035, 0.04]

"""Published formulas, on plain numbers. `_table.py` says where each is used, and cites it."""

import math
from bisect import bisect_left

import numpy as np

from grayzone import _proportions
from grayzone._proportions import normal_quantile

Limits = tuple[float, float]
Limited = tuple[float, float, float]
"""An estimate with its lower and upper limits."""
Side = tuple[float, float, float]
"""A sum of weights, its variance, and the weight of one more row."""
_LEAST_CASES = 1e-9
_MOST_MULTIPLIER = 1e30
_MOST_HITS_FOR_A_MISS = 1e9
"""A side that is still more precise changes nothing, and would round a beta quantile to 1."""


def t_quantile(level: float, freedom: float) -> float:
    """The multiplier of a two-sided interval. It is vast as the degrees of freedom near 0."""
    from scipy.special import stdtrit

    if freedom < 0.1:
        return _MOST_MULTIPLIER
    return min(-float(stdtrit(freedom, (1 - level) / 2)), _MOST_MULTIPLIER)


def wilson(share: float, cases: float, level: float) -> Limits:
    spread = normal_quantile(level) ** 2 / cases
    reach = spread / 2 + math.sqrt(spread * (share * (1 - share) + spread / 4))
    # In this form the limits at 0 and 1 are exact.
    return share**2 / (share + reach), 1 - (1 - share) ** 2 / (1 - share + reach)


def clopper_pearson(share: float, cases: float, level: float) -> Limits:
    low, high = _proportions.clopper_pearson(share, max(cases, _LEAST_CASES), level)
    return float(low), float(high)


def modified_wilson(hits: float, cases: float, level: float) -> Limits:
    """Wilson's interval is too short beside very few hits or misses, so Poisson's limit is used."""
    from scipy.special import gammaincinv

    (low, high), misses = wilson(hits / cases, cases, level), cases - hits
    few = 2 if cases <= 50 else 3
    if 0 < hits <= few:
        low = min(low, float(gammaincinv(hits, 1 - level)) / cases)
    if 0 < misses <= few:
        high = max(high, 1 - float(gammaincinv(misses, 1 - level)) / cases)
    return low, high


def fay(part: Side, rest: Side, level: float) -> Limits:
    """Limits for part / (part + rest), where each is a weighted sum of Poisson counts.

    Each limit supposes one more row on the side that works against it. With equal weights, this is
    Clopper and Pearson's interval.
    """

    def least_share(own: Side, other: Side) -> float:
        if not own[0]:
            return 0.0
        total, variance = other[0] + other[2], other[1] + other[2] ** 2
        hits, misses = own[0] ** 2 / own[1], max(total**2 / variance, 1) - 1
        if not math.isfinite(hits + misses):
            return own[0] / (own[0] + total)
        hits = min(hits, _MOST_HITS_FOR_A_MISS * (misses + 1))
        # The F quantile of the odds, by way of the beta quantile that it is a function of.
        beta = clopper_pearson(hits / (hits + misses), hits + misses, level)[0]
        for_it, against = own[0] / hits * beta, total / (misses + 1) * (1 - beta)
        return for_it / (for_it + against)

    return least_share(part, rest), 1 - least_share(rest, part)


def korn_graubard_cases(
    share: float, variance: float, rows: float, clusters: float, level: float
) -> float:
    """The effective sample size of a clustered proportion. It is at most that of its `rows`."""
    if share in (0, 1):
        return clusters
    if math.isnan(variance):  # leaving out one cluster left nothing
        return 0.0
    cases = min(share * (1 - share) / variance, rows) if variance else rows
    return cases * min(t_quantile(level, rows - 1) / t_quantile(level, clusters - 1), 1) ** 2


def mover_ratio(top: Limited, bottom: Limited, correlation: float = 0) -> Limits:
    """Fieller's limits for a ratio, with the variances recovered from the two intervals."""

    def lowest(a: float, a_low: float, b: float, b_high: float) -> float:
        # The ratio r at which MOVER's lower limit for a - r b is 0. It is a root of a quadratic.
        constant, cross = a_low * (2 * a - a_low), a * b - correlation * (a - a_low) * (b_high - b)
        divisor = cross + math.sqrt(max(cross**2 - constant * b_high * (2 * b - b_high), 0))
        return constant / divisor if divisor > 0 else 0.0

    inverse = lowest(bottom[0], bottom[1], top[0], top[2])
    return lowest(top[0], top[1], bottom[0], bottom[2]), 1 / inverse if inverse else math.inf


def mover_difference(first: Limited, second: Limited, correlation: float = 0) -> Limits:
    """Limits for a difference, with the variances recovered from the two intervals."""

    def arm(one: float, other: float) -> float:
        if math.isinf(one + other):
            return math.inf
        return math.sqrt(max(one * one + other * other - 2 * correlation * one * other, 0))

    (a, a_low, a_high), (b, b_low, b_high) = first, second
    return a - b - arm(a - a_low, b_high - b), a - b + arm(a_high - a, b - b_low)


def newcombe(
    first: tuple[int, int], second: tuple[int, int], level: float, phi: float = 0
) -> Limits:
    """For the difference of two proportions, each given as its hits and its cases."""
    a, b = ((hits / cases, *wilson(hits / cases, cases, level)) for hits, cases in (first, second))
    return mover_difference(a, b, phi)


def newcombe_paired(pairs: tuple[int, int, int, int], level: float) -> Limits:
    """His method 10, from the cases that count for both scores, for one alone, and for neither."""
    both, first, second, neither = pairs
    cases, cross = both + first + second + neither, both * neither - first * second
    margins = (both + first) * (second + neither) * (both + second) * (first + neither)
    corrected = max(cross - cases / 2, 0) if cross > 0 else cross
    phi = corrected / math.sqrt(margins) if margins else 0
    return newcombe((both + first, cases), (both + second, cases), level, phi)


def mcnemar_exact(first: int, second: int) -> float:
    """The two-sided P value, from the numbers of discordant pairs of each kind."""
    return min(2 * _binomial_cdf(min(first, second), first + second, 0.5), 1)


def fisher_exact(first: tuple[int, int], second: tuple[int, int]) -> float:
    from scipy import stats

    table = np.array([[hits, cases - hits] for hits, cases in (first, second)])
    return float(stats.fisher_exact(table)[1])


def on_logit_scale(value: float, margin: float) -> Limits:
    """Limits for a value between 0 and 1, from its margin of error on the original scale."""
    from scipy.special import expit, logit

    centre, reach = logit(value), margin / (value * (1 - value))
    return float(expit(centre - reach)), float(expit(centre + reach))


def symmetric(value: float, margin: float) -> Limits:
    return value - margin, value + margin


def t_test(statistic: float, freedom: float) -> float:
    """The two-sided P value. With infinite degrees of freedom, it is the normal one."""
    from scipy.special import stdtr

    return float(2 * stdtr(freedom, -abs(statistic))) if freedom > 0 else 1.0


def ranks_around_quantile(share: float, cases: int, level: float) -> tuple[int, int]:
    """Two ranks, from 1, whose scores enclose the population's quantile. 0 and n + 1 are beyond."""
    low, high = (
        bisect_left(range(cases + 1), tail, key=lambda k: _binomial_cdf(k, cases, share))
        for tail in ((1 - level) / 2, (1 + level) / 2)
    )
    return low, high + 1


def _binomial_cdf(hits: int, cases: int, chance: float) -> float:
    from scipy.special import betainc

    return 1.0 if hits >= cases else float(betainc(cases - hits, hits + 1, 1 - chance))


def boyd(value: float, positives: float, level: float) -> Limits:
    """An average precision is taken to vary as a proportion of the positives does."""
    return on_logit_scale(
        value, normal_quantile(level) * math.sqrt(value * (1 - value) / positives)
    )

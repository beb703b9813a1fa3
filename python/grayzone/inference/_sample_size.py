"""`sample_size`."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grayzone._inputs.binary import CELL_NAMES, as_weights
from grayzone._inputs.scalars import as_choice, as_share
from grayzone._proportions import normal_quantile, wilson_at
from grayzone._types import Array, Floats
from grayzone.inference.intervals._formulas import modified_wilson
from grayzone.stats._ratios import RATIOS

_MOST = 1_000_000
_STUDIES = 40_000
"""They put a simulated power within about 0.4 points."""
GOAL_NAMES = [k for k, r in RATIOS.items() if not r.divided_by and r.higher_is_better is not None]


def sample_size(
    expected: float | ArrayLike | Mapping[str, float],
    *,
    goal: float | Mapping[str, float] | None = None,
    half_width: float | None = None,
    prevalence: float | None = None,
    power: float = 0.8,
    alpha: float = 0.025,
    method: str = "wilson",
) -> int:
    """Give the size of a study that can show its goals, or that gives an interval of some width.

    Power does not rise steadily with the size, so this is the size from which it stays high enough.
    The cases must be independent. docs/guide/planning.md has the methods.

    Parameters
    ----------
    expected : float, or six numbers
        The true rate, such as a sensitivity. Or a pilot's table, or the six shares that you expect,
        in the form of `evaluate`'s ``counts``.
    goal : float, or dict of name to float
        What the interval must lie beyond. For one rate, the test is the exact binomial one. For a
        table, all the goals must be met at once: floors such as ``"sn"`` and ``"ppv"``, and
        ceilings on ``"indet_frac"``.
    half_width : float, optional
        In place of a goal for one rate: half the interval's width. The size is Buderer's, or more
        where the interval would be wider than that, as it is for a rate near 0 or 1.
    prevalence : float, optional
        For one rate: the share of people who count towards it, so that the answer is in people
        and not in cases. For a specificity, that is the share without the disease. For a table:
        the study's prevalence, if it is not the table's.
    power : float
    alpha : float
        One-sided, so 0.025 goes with a 95% interval.
    method : {"wilson", "clopper-pearson"}
        For a table: the intervals that the study will report.

    Examples
    --------
    >>> gz.sample_size(0.95, goal=0.85, power=0.95, alpha=0.05)
    102
    >>> gz.sample_size(0.8, half_width=0.07, prevalence=0.1)
    1255
    >>> pilot = dict(tn=45, indet_neg=10, fp=5, fn=2, indet_pos=8, tp=30)
    >>> gz.sample_size(pilot, goal={"sn": 0.85, "sp": 0.8, "indet_frac": 0.3})
    359
    """
    power, alpha = _as_plausible("power", power), as_share("alpha", alpha)
    method = as_choice("method", method, ("wilson", "clopper-pearson"))
    prevalence = None if prevalence is None else _as_plausible("prevalence", prevalence)
    if not 1e-12 < alpha < 0.5 or power > 0.999:
        raise ValueError(
            f"alpha = {alpha} and power = {power}; pass a one-sided alpha such as 0.025, and a "
            "power of at most 0.999"
        )
    if (goal is None) == (half_width is None):
        raise ValueError("pass exactly one of goal and half_width")
    if isinstance(expected, Mapping) or np.ndim(expected):
        if not isinstance(goal, Mapping) or not goal:
            raise ValueError(f'goal = {goal!r}; for a table, pass a dict such as {{"sn": 0.85}}')
        return _for_table(_shares(expected, prevalence), goal, power, alpha, method)
    rate = _as_plausible("expected", expected)
    if half_width is not None:
        cases = _for_half_width(rate, _as_plausible("half_width", half_width), 1 - 2 * alpha)
        return math.ceil(cases / (prevalence or 1))
    if isinstance(goal, Mapping):
        raise ValueError(f"goal = {goal!r} needs a table as expected; for one rate, pass a number")
    return _for_rate(rate, as_share("goal", goal), power, alpha, prevalence)


def _as_plausible(name: str, value: Any) -> float:
    """A smaller share overflows the formulas, and no study has one."""
    if (share := as_share(name, value)) < 1e-12:
        raise ValueError(f"{name} = {share} is too near 0; pass a fraction of at least 1e-12")
    return share


def _for_half_width(rate: float, half_width: float, level: float) -> float:
    """Buderer's number of cases, or more where the interval itself would be wider with those."""

    def is_narrow(cases: int) -> bool:
        """At the expected rate, and at the nearest one that so many cases can give."""
        found = (
            modified_wilson(hits, cases, level) for hits in (rate * cases, round(rate * cases))
        )
        return all(high - low <= 2 * half_width for low, high in found)

    by_formula = normal_quantile(level) ** 2 * rate * (1 - rate) / half_width**2
    cases = math.ceil(by_formula)
    if is_narrow(cases):
        return by_formula
    while not is_narrow(cases):
        cases += 1 + cases // 1000
    return cases


def _for_rate(rate: float, goal: float, power: float, alpha: float, share: float | None) -> int:
    from scipy.stats import binom

    if rate < goal:  # showing that it is below a goal is showing that the rest is above
        rate, goal = 1 - rate, 1 - goal
    spread = normal_quantile(1 - 2 * alpha) * math.sqrt(goal * (1 - goal))
    spread += max(normal_quantile(2 * power - 1), 0) * math.sqrt(rate * (1 - rate))
    if rate == goal or (near := (spread / (rate - goal)) ** 2) > _MOST / 10:
        raise ValueError(_too_near(f"over {_MOST // 10:,} cases"))
    # The saw-tooth shrinks as the size grows, and is gone well before twice the normal answer.
    sizes = np.arange(int(2 * near + 20 / abs(rate - goal)) + 100)
    powers = binom.sf(binom.isf(alpha, sizes, goal), sizes, rate)
    cases = int(np.flatnonzero(~(powers >= power))[-1]) + 1
    if share is None:
        return cases
    # The number of cases among the people is itself random, which evens the teeth out.
    return _least_size(
        lambda n: binom.pmf(sizes, n, share) @ powers + binom.sf(sizes[-1], n, share) >= power,
        most=int(len(sizes) / share),
    )


def _shares(expected: Any, prevalence: float | None) -> Floats:
    if isinstance(expected, Mapping) and set(expected) == set(CELL_NAMES):
        expected = [expected[name] for name in CELL_NAMES]
    if isinstance(expected, Mapping) or np.shape(expected) != (6,):
        raise ValueError(
            f"expected = {expected!r}; pass one rate, or {', '.join(CELL_NAMES)} in that order or "
            "as the keys of a dict"
        )
    cells = as_weights("expected", expected).reshape(2, 3)
    cells = np.ldexp(cells, -math.frexp(cells.max())[1])  # exact, and then no sum overflows
    if not (classes := cells.sum(axis=1, keepdims=True)).all():
        raise ValueError("expected lacks a class; pass a table with both")
    if prevalence is not None:
        cells = cells / classes * [[1 - prevalence], [prevalence]]
    return cells.ravel() / cells.sum()


def _for_table(
    shares: Floats, goals: Mapping[str, float], power: float, alpha: float, method: str
) -> int:
    floors = {}
    for name, given in goals.items():
        ratio = RATIOS[as_choice("a name in goal", name, GOAL_NAMES)]
        goal, true = as_share(f"goal[{name!r}]", given), ratio.share.counts(shares)
        if not (true[0] > goal * true[1] if ratio.higher_is_better else true[0] < goal * true[1]):
            found = f"{true[0] / true[1]:.3g}" if true[1] else "undefined"
            raise ValueError(
                f"the expected {name} is {found}, so no study can show the goal of {goal}; loosen "
                "the goal"
            )
        floors[name] = goal if ratio.higher_is_better else 1 - goal

    @cache
    def has_power(size: int) -> bool:
        cells, met = np.random.RandomState(0).multinomial(size, shares, _STUDIES).T, []
        for name, floor in floors.items():
            hits, cases = RATIOS[name].share.counts(cells)
            hits = hits if RATIOS[name].higher_is_better else cases - hits
            met.append(_is_above(hits, cases, floor, alpha, method))
        return bool(np.all(met, axis=0).mean() >= power)

    size = _least_size(has_power, _MOST)
    later = np.unique(np.linspace(size, 1.1 * size + 10, 20).astype(int)).tolist()
    short = [k for k, each in enumerate(later[:-1]) if not has_power(each)]
    return later[short[-1] + 1] if short else size


def _is_above(hits: Array, cases: Array, floor: float, alpha: float, method: str) -> Array:
    """Whether the lower limit reaches the floor."""
    from scipy.stats import binom

    if method == "wilson":
        with np.errstate(all="ignore"):
            return wilson_at(hits / cases, cases, normal_quantile(1 - 2 * alpha))[0] >= floor
    sizes, places = np.unique(cases, return_inverse=True)
    return hits > np.asarray(binom.isf(alpha, sizes, floor))[places]


def _least_size(has_power: Callable[[int], Any], most: int) -> int:
    short, enough = 0, 8
    while not has_power(enough):
        if enough >= most:
            raise ValueError(_too_near(f"over {most:,} people"))
        short, enough = enough, min(2 * enough, most)
    while enough - short > 1:
        middle = (short + enough) // 2
        short, enough = (short, middle) if has_power(middle) else (middle, enough)
    return enough


def _too_near(needs: str) -> str:
    return f"the goal is so near what is expected that it needs {needs}; loosen the goal"

"""Each rule against all pairs of thresholds in exact fractions, with its order among equals."""

from fractions import Fraction
from itertools import combinations_with_replacement
from types import SimpleNamespace

import numpy as np
import pytest

import grayzone as gz
import reference

LEVELS = [0.3, 0.5, 0.75, 0.9, 1]


def exact(number):
    return Fraction(str(number))


def share(right, wrong):
    return Fraction(right) / (right + wrong) if right else 0


def problems(seeds=24):
    """Weights are absent, whole, or tenths, which must tie just as whole ones do."""
    for kind in reference.KINDS:
        for seed in range(seeds):
            y, s, rng = reference.problem(kind, seed, 16)
            w = rng.integers(0, 4, len(y)) if seed % 3 else np.ones(len(y), int)
            if len(set(y[w > 0])) == 2:
                weights = [None, w, w / 10 if 1 in w else w][seed % 3]
                yield {"y_true": y, "y_score": s, "weights": weights}, all_bands(y, s, w), rng


def all_bands(y, s, w):
    found = []
    for lower, upper in combinations_with_replacement(reference.default_cuts(s, w), 2):
        decisions = np.where(s < lower, 0, np.where(s >= upper, 1, 2))
        found.append((gz.Band(lower, upper), np.bincount(3 * y + decisions, w, 6).astype(int)))
    return found


def shares(cells, prevalence=None):
    classes = cells.reshape(2, 3).tolist()
    sizes = [sum(each) for each in classes]
    positives = exact(prevalence) if prevalence else Fraction(sizes[1], sum(sizes))
    parts = zip(classes, sizes, (1 - positives, positives), strict=True)
    tn, fp, ineg, fn, tp, ipos = (part * c / size for each, size, part in parts for c in each)
    return SimpleNamespace(
        **{"tn": tn, "fp": fp, "fn": fn, "tp": tp, "width": ineg + ipos},
        **{"sn": share(tp + ipos, fn), "sp": share(tn + ineg, fp)},
        **{"npv": share(tn, fn), "ppv": share(tp, fp)},
    )


def meets(cells, targets, prevalence):
    found = shares(cells, prevalence)
    return all(getattr(found, name) >= exact(least) for name, least in targets.items())


def some_targets(rng):
    names = rng.choice(["sn", "sp", "npv", "ppv"], rng.integers(1, 5), replace=False)
    return {str(name): float(rng.choice(LEVELS)) for name in names}


def best(bands, loss):
    """Bands are listed lowest first, and `loss` gives None for one that is not allowed."""
    allowed = [(value, band, cells) for band, cells in bands if (value := loss(cells))]
    least = min((value for value, *_ in allowed), default=None)
    equals = [(band, cells) for value, band, cells in allowed if value == least]
    return next((band for band, cells in equals if not is_beaten(cells, bands)), None)


def is_beaten(cells, bands):
    """Whether some band has fewer of one kind of error or of indeterminate cases, and no more."""

    def faults(counts):
        _, fp, indet_neg, fn, _, indet_pos = counts
        return np.array([fp, fn, indet_neg + indet_pos])

    own = faults(cells)
    return any(np.all(faults(c) <= own) and np.any(faults(c) < own) for _, c in bands)


def chosen(rule, rows):
    return rule.choose(gz.ScoreTable.from_rows(**rows))


@pytest.mark.parametrize("prevalence", [None, 0.05, 0.5])
def test_targets_in_any_mix(prevalence):
    outcomes = set()
    for rows, bands, rng in problems():
        targets = some_targets(rng)
        sides = bool({"sn", "npv"} & set(targets)), bool({"sp", "ppv"} & set(targets))

        def loss(cells, targets=targets, sides=sides):
            found = shares(cells, prevalence)
            if not meets(cells, targets, prevalence) or (found.width and not all(sides)):
                return None
            if not all(sides):
                return (-found.sp if sides[0] else -found.sn,)
            return found.width, 0 if found.width else -found.sn - found.sp

        band = chosen(gz.Targets(**targets, prevalence=prevalence), rows)
        assert band == best(bands, loss)
        outcomes.add((all(sides), band and band.lower < band.upper))
    assert outcomes == {(True, True), (True, False), (True, None), (False, False), (False, None)}


@pytest.mark.parametrize("prevalence", [None, 0.05, 0.5])
@pytest.mark.parametrize("has_targets", [False, True])
def test_costs(prevalence, has_targets):
    outcomes = set()
    for rows, bands, rng in problems():
        fp, fn = rng.choice([0, 0.3, 0.6, 1, 5], 2).tolist()
        indet, cap = [None, 0, 0.1, 0.2, 0.3][rng.integers(5)], [None, 0, 0.2, 0.5][rng.integers(4)]
        targets = some_targets(rng) if has_targets else {}
        settings = {"fp": fp, "fn": fn, "indet": indet, "max_indet": None if indet is None else cap}
        most = 0 if indet is None else 1 if cap is None else exact(cap)
        prices = [exact(each or 0) for each in (fp, fn, indet)]

        def loss(cells, targets=targets, most=most, prices=prices):
            found = shares(cells, prevalence)
            if found.width <= most and meets(cells, targets, prevalence):
                return np.dot(prices, [found.fp, found.fn, found.width]), found.width
            return None

        within = gz.Targets(**targets) if targets else None
        band = chosen(gz.Costs(**settings, prevalence=prevalence, targets=within), rows)
        assert band == best(bands, loss)
        outcomes.add(band and band.lower < band.upper)
    assert outcomes == {True, False} | ({None} if has_targets else set())


def test_youden():
    for rows, bands, _ in problems():
        expected = best(bands, lambda c: (shares(c).width, -shares(c).sn - shares(c).sp))
        assert chosen(gz.Youden(), rows) == expected


@pytest.mark.parametrize("name", ["sn", "sp"])
def test_a_budget_with_a_floor(name):
    for rows, bands, rng in problems():
        budget, least = float(rng.choice([0, 0.2, 0.35, 1])), float(rng.choice(LEVELS))

        def loss(cells, budget=budget, least=least):
            found = shares(cells)
            rates = {"sn": share(found.tp, found.fn), "sp": share(found.tn, found.fp)}
            is_allowed = rates.pop(name) >= exact(least) and found.width <= exact(budget)
            return (-rates.popitem()[1], found.width) if is_allowed else None

        assert chosen(gz.Budget(budget, **{name: least}), rows) == best(bands, loss)


def test_a_budget():
    for rows, bands, rng in problems():
        budget = float(rng.choice([0, 0.2, 0.35, 1]))

        def loss(cells, budget=budget):
            found = shares(cells)
            level = min(share(found.tp, found.fn), share(found.tn, found.fp))
            return (-level, found.width) if found.width <= exact(budget) else None

        assert chosen(gz.Budget(budget), rows) == best(bands, loss)


@pytest.mark.parametrize(
    "rule", [gz.Targets(sp=0.8), gz.Targets(ppv=0.7), gz.Budget(0.2, sp=0.8)], ids=repr
)
def test_no_false_positive_is_made_for_nothing(rule):
    band = gz.select_band(rule, y_true=np.arange(1, 16) > 10, y_score=np.arange(1, 16))
    assert band == gz.Band(10.5, 10.5)


def test_costs_with_weights_of_any_size():
    rng = np.random.default_rng(0)
    for scale in (1e-200, 1, 1e200):
        y = np.arange(40) % 2
        s, w = (rng.normal(size=40) + y).round(1), scale * rng.lognormal(0, 2, 40)

        def cost(band, y=y, s=s, w=w):
            prices = np.array([[0, 4e90, 1e90], [9e90, 0, 1e90]])[y, band.decide(s)]
            return prices @ (w / w.sum()) if w @ (band.decide(s) == 2) <= 0.3 * w.sum() else np.inf

        pairs = combinations_with_replacement(reference.default_cuts(s), 2)
        rule = gz.Costs(fp=4e90, fn=9e90, indet=1e90, max_indet=0.3)
        found = gz.select_band(rule, y_true=y, y_score=s, weights=w)
        assert found == min((gz.Band(*pair) for pair in pairs), key=cost)


def test_a_lone_target_takes_the_threshold_that_is_best_for_the_other_class():
    rows = {"y_true": [0, 0, 1, 0, 0, 1, 1, 1], "y_score": range(1, 9)}
    assert gz.select_band(gz.Targets(sp=0.5), **rows) == gz.Band(2.5, 2.5)
    assert gz.select_band(gz.Youden(), **rows) == gz.Band(5.5, 5.5)

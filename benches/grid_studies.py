"""Simulated studies whose truth is known, for the coverage grid."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, log_ndtr, logit, ndtr, ndtri

import grayzone as gz

STATED_PREVALENCE = 0.2
_WIDE_SPREAD = 3.0
_SHARED_IN_CLUSTER = 0.6
_LATENT = np.linspace(-6.5, 6.5, 100_001)
_PAIRS = {"exchangeable": (0.5, 1.0), "seldom disagree": (0.995, 0.97), "unequal": (0.5, 0.7)}
"""The second score's correlation with the first, and its separation as a share of the first's."""


@dataclass(frozen=True)
class Population:
    """A score is a rising function of a standard normal value, one for each class."""

    shape: str
    auroc: float
    prevalence: float
    strength: float = 1.0

    @property
    def shift(self) -> float:
        spread = _WIDE_SPREAD if self.shape == "spread" else 1
        return ndtri(self.auroc) * np.hypot(1, spread)

    def scores(self, latent: np.ndarray, positive: Any) -> np.ndarray:
        if self.shape == "skewed":  # exponential in each class
            mean = (self.auroc / (1 - self.auroc)) ** self.strength
            return -log_ndtr(-latent) * np.where(positive, mean, 1)
        spread = _WIDE_SPREAD if self.shape == "spread" else 1
        scores = np.where(positive, spread * latent + self.strength * self.shift, latent)
        if self.shape == "five-level":
            return 1.0 + np.linspace(-0.3, self.shift + 0.3, 4).searchsorted(scores)
        return scores

    @cached_property
    def classes(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For negatives and positives: a fine grid of scores, and the share below each and all."""
        below = np.r_[0, ndtr((_LATENT[1:] + _LATENT[:-1]) / 2), 1]
        return [(self.scores(_LATENT, label), below) for label in (False, True)]

    @cached_property
    def everyone(self) -> dict[str, np.ndarray]:
        (negatives, below), (positives, _) = self.classes
        return {
            "y_true": np.repeat([0, 1], len(negatives)),
            "y_score": np.r_[negatives, positives],
            "weights": np.outer([1 - self.prevalence, self.prevalence], np.diff(below)).ravel(),
        }

    @cached_property
    def area(self) -> float:
        (negatives, below), (positives, _) = self.classes
        beaten = sum(below[negatives.searchsorted(positives, side)] for side in ("left", "right"))
        return float(np.diff(below) @ beaten / 2)

    @cached_property
    def fixed_band(self) -> gz.Band:
        """It holds the middle fifth of a population with as many positives as negatives."""
        if self.shape == "five-level":
            return gz.Band(2.5, 3.5)
        even = np.r_[tuple(self.scores(ndtri(np.arange(1, 1000) / 1000), y) for y in (0, 1))]
        return gz.Band(*np.quantile(even, [0.4, 0.6]))

    @cached_property
    def zones(self) -> list[tuple[np.ndarray, ...]]:
        """For each zone of the fixed band: its labels, its scores, and their cumulated shares."""
        y, scores, weights = self.everyone.values()
        masks = (self.fixed_band.decide(scores) == zone for zone in range(3))
        return [(y[mask], scores[mask], np.cumsum(weights[mask])) for mask in masks]

    def truth(self, band: gz.Band, is_stated: bool = False) -> dict[str, float]:
        def statistics(prevalence: float) -> dict[str, Any]:
            return gz.cms_to_stats((shares * [[1 - prevalence], [prevalence]]).ravel())

        ends = [
            below[scores.searchsorted([band.lower, band.upper])] for scores, below in self.classes
        ]
        shares = np.array([[lower, 1 - upper, upper - lower] for lower, upper in ends])
        found = statistics(self.prevalence) | {"auroc": self.area}
        if is_stated:
            stated = statistics(STATED_PREVALENCE)
            found |= {name: stated[name] for name in ("ppv", "npv")}
            found |= {f"{name}_at_prevalence": stated[name] for name in ("accuracy", "indet_frac")}
        return found

    @cached_property
    def risks(self) -> gz.ScoreTable:
        """Everyone, with the scores turned into probabilities."""
        rows = self.everyone | {"y_score": self.risk(self.everyone["y_score"], 0)}
        return gz.ScoreTable.from_rows(**rows)

    def risk(self, scores: np.ndarray, error: float) -> np.ndarray:
        """For normal scores, the true risk with `error` added to its logit."""
        return expit(self.shift * (scores - self.shift / 2) + logit(self.prevalence) + error)


@dataclass(frozen=True)
class Setting:
    """One way to run a study. With one statistic, it makes a cell of the grid."""

    rows: int = 0
    auroc: float = 0.9
    prevalence: float = 0.5
    shape: str = "normal"
    rule: str = ""
    clusters: int = 0
    mixed_labels: bool = False
    weight_sigma: float = 0
    verified: float = 0
    """The share of low scores whose label is verified, in a two-phase design."""
    by_class: bool = False
    """Whether the classes are sampled as strata."""
    stated: bool = False
    """Whether the analysis states a prevalence."""
    in_buckets: bool = False
    """Whether the rows are counted into tables and buckets, as those of many files are."""
    design: str = ""
    """Large "sites" with no site effect, two "eyes" for each patient, or an "audit" by zone."""
    is_ordinary: bool = False
    """Whether the textbook's interval should do, so that ours may not be much wider."""
    pair: str = ""
    against_fixed: bool = False
    """Whether the second score has the fixed band, whatever the rule of the first."""
    logit_error: float | None = None
    """If given, the scores become probabilities, and calibration is measured."""
    baseline_error: float | None = None
    """If given, that calibration is compared with one that has this error."""
    loss: str = ""
    """For abstaining: "binary", "exponential" for errors of many sizes, or "two models"."""

    def __str__(self) -> str:
        named = [
            f"{each.name}={getattr(self, each.name)}"
            for each in fields(self)
            if getattr(self, each.name) != each.default or each.name in ("auroc", "prevalence")
        ]
        return " ".join(named)

    @cached_property
    def population(self) -> Population:
        return Population(self.shape, self.auroc, self.prevalence)

    @cached_property
    def second_population(self) -> Population:
        return replace(self.population, strength=_PAIRS[self.pair][1])

    @cached_property
    def choice(self) -> gz.Band | gz.Rule:
        return self._choice_with(confidence=0.8)

    def _choice_with(self, confidence: float | None) -> gz.Band | gz.Rule:
        def reachable(*names: str, by: float = 0.3, is_stated: bool = False) -> dict[str, float]:
            """Predictive values a little below those that one band is known to have."""
            true = self.population.truth(self.population.fixed_band, is_stated)
            return {name: expit(logit(true[name]) - by) for name in names}

        costs = {"fp": 4, "fn": 4 * (1 - self.prevalence) / self.prevalence, "indet": 1}
        make = {
            "": lambda: self.population.fixed_band,
            "cut-off": lambda: gz.Budget(0),
            "budget": lambda: gz.Budget(0.2),
            "wide budget": lambda: gz.Budget(0.4),
            "floor": lambda: gz.Budget(0.2, sn=0.9),
            "rates": lambda: gz.Targets(sn=0.9, sp=0.9),
            "assured": lambda: gz.Targets(sn=0.9, sp=0.9, confidence=confidence),
            "predictive": lambda: gz.Targets(**reachable("npv", "ppv")),
            "lone sp": lambda: gz.Targets(sp=0.9),
            "lone ppv": lambda: gz.Targets(**reachable("ppv")),
            "mixed": lambda: gz.Targets(sn=0.9, **reachable("ppv")),
            "at prevalence": lambda: gz.Targets(
                **reachable("npv", "ppv", is_stated=True), prevalence=STATED_PREVALENCE
            ),
            "guaranteed": lambda: gz.Targets(
                **reachable("npv", "ppv", by=0.6), confidence=confidence
            ),
            "youden": gz.Youden,
            "costs": lambda: gz.Costs(**costs),
            "capped costs": lambda: gz.Costs(**costs, max_indet=0.15),
            "costs and target": lambda: gz.Costs(**costs, targets=gz.Targets(sn=0.95)),
        }
        return make[self.rule]()

    @property
    def second_choice(self) -> gz.Band | gz.Rule:
        return self.population.fixed_band if self.against_fixed else self.choice

    def ideal_band(self, population: Population) -> gz.Band:
        """What the rule chooses with unlimited data, where a confidence costs nothing."""
        choice = self._choice_with(confidence=None)
        if isinstance(choice, gz.Band):
            return choice
        return gz.select_band(choice, **population.everyone)

    def truth(self, population: Population, band: gz.Band) -> dict[str, float]:
        found, rule = population.truth(band, self.stated), self.choice
        if isinstance(rule, gz.Costs):
            missed = self.prevalence * (1 - found["sn_rule_out"])
            alarms = (1 - self.prevalence) * (1 - found["sp_rule_in"])
            found["cost"] = rule.fn * missed + rule.fp * alarms + rule.indet * found["indet_frac"]
        return found

    @cached_property
    def true_thresholds(self) -> dict[str, float]:
        """Where the population just meets a target for sensitivity or specificity."""
        rule, scores = self.choice, self.population.scores
        if not isinstance(rule, gz.Targets):
            return {}
        found = {"lower": float(scores(ndtri(1 - rule.sn), True))} if rule.sn else {}
        found |= {"upper": float(scores(ndtri(rule.sp), False))} if rule.sp else {}
        return found | ({"lower": found["upper"]} if self.rule == "lone sp" else {})

    @cached_property
    def ideal_bands(self) -> list[gz.Band]:
        return [self.ideal_band(each) for each in (self.population, self.second_population)]

    def true_differences(self, tuned: gz.Band | None) -> dict[str, float]:
        """Two rules stand for their ideal bands. Against a fixed band, the `tuned` one counts."""
        bands = (tuned, self.second_choice) if tuned else self.ideal_bands
        a, b = map(self.truth, (self.population, self.second_population), bands)
        return {name: a[name] - b[name] for name in a}

    @cached_property
    def true_calibration(self) -> dict[str, float]:
        own = self._calibration_with(self.logit_error)
        if self.baseline_error is None:
            return own
        baseline = self._calibration_with(self.baseline_error)
        return {name: own[name] - baseline[name] for name in own}

    def _calibration_with(self, error: float) -> dict[str, float]:
        y, scores, weights = self.population.everyone.values()
        risk = self.population.risk(scores, error)
        return {
            "ece": gz.reliability(y_true=y, y_prob=risk, weights=weights).ece,
            "brier": np.average((y - risk) ** 2, weights=weights),
        }

    def draw(self, rng: np.random.Generator) -> tuple[dict[str, Any], list[np.ndarray]]:
        """The labels with the design, as arguments, and one or two scores."""
        if self.design == "audit":
            return self._audit(rng)
        ids = np.arange(self.rows)
        if self.design == "eyes":
            ids //= 2
        elif self.clusters and not self.design:
            sizes = np.ceil(rng.lognormal(1.2, 1, self.clusters)).astype(int)
            ids = np.repeat(np.arange(self.clusters), sizes)

        def normal(shared: float = _SHARED_IN_CLUSTER) -> np.ndarray:
            of_cluster, own = rng.normal(size=ids[-1] + 1)[ids], rng.normal(size=len(ids))
            return shared**0.5 * of_cluster + (1 - shared) ** 0.5 * own

        y = ndtr(normal(0.3 if self.mixed_labels else 1)) < self.prevalence
        if self.by_class:
            y = ids < self.prevalence * self.rows
        latent = normal()
        scores = [self.population.scores(latent, y)]
        if self.pair:
            alike = _PAIRS[self.pair][0]
            other = alike * latent + (1 - alike**2) ** 0.5 * normal()
            scores.append(self.second_population.scores(other, y))
        weights = rng.lognormal(0, self.weight_sigma, len(y)) if self.weight_sigma else None
        if self.verified:
            is_low = scores[0] <= self.population.scores(ndtri(0.8), False)
            kept = ~is_low | (rng.random(len(y)) < self.verified)
            weights = np.where(is_low, 1 / self.verified, 1)[kept]
            y, ids, scores = y[kept], ids[kept], [each[kept] for each in scores]
        design = {"y_true": y, "weights": weights}
        if self.clusters:
            design["clusters"] = ids % self.clusters if self.design == "sites" else ids
        return design | ({"strata": y} if self.by_class else {}), scores

    def _audit(self, rng: np.random.Generator) -> tuple[dict[str, Any], list[np.ndarray]]:
        """A third of the rows come from each zone of the fixed band, weighted by its share."""
        size = self.rows // 3
        zones, y, scores, weights = [], [], [], []
        for zone, (labels, values, reached) in enumerate(self.population.zones):
            drawn = reached.searchsorted(rng.random(size) * reached[-1])
            zones += [zone] * size
            y.append(labels[drawn] == 1)
            scores.append(values[drawn])
            weights += [reached[-1]] * size
        design = {
            "y_true": np.concatenate(y),
            "weights": np.array(weights),
            "strata": np.array(zones),
        }
        return design, [np.concatenate(scores)]

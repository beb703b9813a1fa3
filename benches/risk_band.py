"""How often the risk-coverage band holds the true curve: `python benches/risk_band.py`.

A row's place is uniform from 0, the surest, to 1, and its chance of an error is a function of that
place. So the true risk at a coverage is the mean of that function up to there.
"""

import argparse
import re
import sys
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

import grayzone as gz
from grid_summary import LEAST_COVERAGE, LEAST_CURVE_COVERAGE

RESAMPLES = 300
X = np.arange(1, 101) / 100
"""The default points, but for 0, where the band is always 0 to 1."""
PLACES = (np.arange(100_000) + 0.5) / 100_000
CHANCES = {
    "usual": lambda place: expit(7 * place - 6),
    "few errors": lambda place: 0.001 + 0.1 * place**6,
    "useless": lambda place: np.full_like(place, 0.3),
    "rare": lambda place: np.full_like(place, 0.06),
    "perfect": lambda place: (place > 0.8) * 1.0,
    "spike": lambda place: np.where((place > 0.29) & (place < 0.31), 0.8, 0.01),
    "sure errors": lambda place: np.where(place < 0.03, 0.6, 0.2 * place**2),
}
TIES = {
    "none": [],
    "five levels": [0.2, 0.4, 0.6, 0.8, 1],  # each ends on a point of X, where the truth jumps
    "rare top": [0.02, 0.695, 0.97, 1],
    "small middle": [0.29, 0.31, 1],
    "saturated": [0.6, *np.arange(601, 1001) / 1000],
}


@dataclass(frozen=True)
class Setting:
    rows: int
    chance: str = "usual"
    ties: str = "none"
    loss: str = "0 or 1"
    clusters: int = 0
    sharing: str = ""
    """What the rows of a cluster have in common: "some", their "errors", or "all"."""
    weights: str = ""

    def __str__(self) -> str:
        usual = vars(Setting(0))
        return ", ".join(f"{k}={v}" for k, v in vars(self).items() if v != usual[k])

    def risks_at(self, coverages: np.ndarray) -> np.ndarray:
        means = np.cumsum(CHANCES[self.chance](PLACES)) / np.arange(1, len(PLACES) + 1)
        risks = means[np.maximum(np.rint(len(PLACES) * coverages).astype(int) - 1, 0)]
        return {"graded": risks / 4, "0.3 or 1": 0.3 + 0.7 * risks}.get(self.loss, risks)

    def truth(self) -> np.ndarray:
        ends = np.array(TIES[self.ties] or X)
        return self.risks_at(ends[ends.searchsorted(X)])

    def risks_of_own_thresholds(self, rows: dict[str, Any]) -> np.ndarray:
        """The true risks of the thresholds that give the coverages in these rows."""
        given = {name: rows.get(name) for name in ("score", "loss", "weights")}
        curve = gz.selective.risk_coverage(**given)
        ends = -curve.threshold[curve.coverage.searchsorted(X)]
        return self.risks_at(
            np.take(TIES[self.ties], ends.astype(int)) if TIES[self.ties] else ends
        )

    def draw(self, rng: np.random.Generator) -> dict[str, Any]:
        if self.weights == "strata":
            return self._half_wrong(rng)
        place, luck = rng.random((2, self.rows))
        design: dict[str, Any] = {}
        if self.clusters:
            sizes = rng.lognormal(0, 0.7, self.clusters)
            ids = design["clusters"] = rng.choice(self.clusters, self.rows, p=sizes / sizes.sum())
            shared = np.c_[{"some": [0.4, 0.4], "errors": [0, 1], "all": [1, 1]}[self.sharing]]
            common, own = rng.normal(size=(2, self.clusters)), rng.normal(size=(2, self.rows))
            place, luck = ndtr(np.sqrt(shared) * common[:, ids] + np.sqrt(1 - shared) * own)
        chance = CHANCES[self.chance](place)
        wrong = luck < chance
        losses = {
            "0 or 1": wrong,
            "0.3 or 1": np.where(wrong, 1, 0.3),
            "graded": wrong * rng.beta(0.5, 1.5, self.rows),
            "smooth": chance,
        }
        score = -np.searchsorted(TIES[self.ties], place) if TIES[self.ties] else -place
        rows = {"score": score, "loss": losses[self.loss], **design}
        if self.weights == "lognormal":
            rows["weights"] = rng.lognormal(0, 1, self.rows)
        elif self.weights:  # a tenth of these rows are sampled
            thinned = {"sure rows": place < 0.7, "right rows": ~wrong, "errors": wrong}[
                self.weights
            ]
            rows["weights"] = np.where(thinned, 10 * (rng.random(self.rows) < 0.1), 1)
        return rows

    def _half_wrong(self, rng: np.random.Generator) -> dict[str, Any]:
        """As many errors as right answers, as strata that are weighted back to their shares."""
        chances, half = CHANCES[self.chance](PLACES), self.rows // 2
        places = [rng.choice(PLACES, half, p=p / p.sum()) for p in (1 - chances, chances)]
        wrong = np.repeat([0, 1], half)
        weights = np.where(wrong, chances.mean(), 1 - chances.mean())
        return {"score": -np.ravel(places), "loss": wrong, "weights": weights, "strata": wrong}


SETTINGS = [
    *(Setting(rows) for rows in (20, 50, 300, 3000)),
    *(
        Setting(rows, chance)
        for chance in ("few errors", "useless", "perfect", "sure errors")
        for rows in (50, 1000)
    ),
    *(Setting(rows, ties=ties) for ties in list(TIES)[1:] for rows in (50, 1000)),
    Setting(100, "sure errors", "rare top"),
    Setting(300, "perfect", "five levels"),
    *(Setting(rows, "spike", "small middle") for rows in (300, 1000, 5000)),
    Setting(1000, "spike"),
    *(Setting(rows, loss="graded") for rows in (50, 1000)),
    Setting(300, loss="smooth"),
    *(Setting(600, clusters=k, sharing=s) for k in (15, 60) for s in ("some", "errors", "all")),
    Setting(600, "useless", clusters=40, sharing="errors"),
    Setting(600, "few errors", clusters=40, sharing="errors"),
    *(
        Setting(600, "rare", loss=loss, clusters=40, sharing="errors")
        for loss in ("0 or 1", "0.3 or 1")
    ),
    Setting(600, ties="five levels", clusters=40, sharing="some"),
    *(Setting(rows, weights="lognormal") for rows in (100, 1000)),
    Setting(600, clusters=40, sharing="some", weights="lognormal"),
    *(Setting(1000, weights=weights) for weights in ("sure rows", "right rows", "errors")),
    Setting(1000, ties="five levels", weights="sure rows"),
    Setting(200, weights="strata"),
]


def shares_held(setting: Setting, studies: int, seed: int) -> list[float]:
    """For the whole curve, the study's own thresholds, and the least and the median point."""
    rng = np.random.default_rng([seed, zlib.crc32(str(setting).encode())])
    truth, held = setting.truth(), np.zeros((3, studies, len(X)), bool)
    for study in range(studies):
        rows = setting.draw(rng) | {"num_bootstrap": RESAMPLES, "rng": int(rng.integers(2**32))}
        whole, pointwise = (
            gz.bootstrap_curve("risk_coverage", simultaneous=each, **rows) for each in (True, False)
        )
        trials = (whole, truth), (whole, setting.risks_of_own_thresholds(rows)), (pointwise, truth)
        for k, (band, risks) in enumerate(trials):
            held[k, study] = (band.low[1:] <= risks) & (risks <= band.high[1:])
    of_points = held[2].mean(axis=0)
    return [*held[:2].all(axis=2).mean(axis=1), of_points.min(), np.median(of_points)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=1000, help="for each setting")
    parser.add_argument("--only", default="", help="a regular expression for the settings to run")
    parser.add_argument("--seed", type=int, default=0)
    options, holds = parser.parse_args(), True
    gz.set_num_threads(1)
    print("| Setting | Whole curve | Own thresholds | Least point | Median point |")
    print("|---|---|---|---|---|")
    for setting in SETTINGS:
        if re.search(options.only, str(setting)):
            whole, own, least, _ = shares = shares_held(setting, options.studies, options.seed)
            print(f"| {setting} |", *(f"{share:.1%} |" for share in shares), flush=True)
            holds &= min(whole, own) >= LEAST_CURVE_COVERAGE and least >= LEAST_COVERAGE
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())

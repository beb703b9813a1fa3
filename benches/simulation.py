"""How often intervals hold the truth: `python benches/simulation.py [STUDIES]`. Prints Markdown.

Scores are normal with variance 1 in each class, so every true value has a closed form.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

import grayzone as gz

STUDIES = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
PREVALENCE, SHIFT, BAND = 0.3, 1.2, gz.Band(0.2, 1.0)
METHODS = "percentile", "basic", "bca"
Data = dict[str, Any]


def studies(units: int, clustered: bool = False) -> Iterator[tuple[Data, Any]]:
    """Clusters have 1 to 8 rows and one label, and share 70% of the variance."""
    for seed in range(STUDIES):
        rng = np.random.default_rng([units, seed])
        ids = np.repeat(np.arange(units), rng.integers(1, 9, units) if clustered else 1)
        y = (rng.random(units) < PREVALENCE)[ids]
        noise = 0.7**0.5 * rng.normal(size=units)[ids] + 0.3**0.5 * rng.normal(size=len(ids))
        yield {"y_true": y, "y_score": noise + SHIFT * y}, ids if clustered else None


def truth(band: gz.Band, shift: float = SHIFT) -> dict[str, Any]:
    low, high = ndtr(np.subtract.outer([band.lower, band.upper], [0, shift]))
    cells = np.stack([low, 1 - high, high - low], axis=1) * [[1 - PREVALENCE], [PREVALENCE]]
    return gz.cms_to_stats(cells.ravel()) | {"auroc": ndtr(shift / 2**0.5)}


def population(scores: np.ndarray) -> Data:
    """Labels and weights that stand for everyone, for a grid of scores listed twice."""
    densities = np.exp(-((scores - [[0], [SHIFT]]) ** 2) / 2) * [[1 - PREVALENCE], [PREVALENCE]]
    return {"y_true": np.repeat([0, 1], len(scores)), "weights": densities.ravel()}


def table(title: str, columns: Iterable[str]) -> None:
    cells = [title, *columns]
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")


def row(title: str, values: Iterable[float], form: str = ".1%") -> None:
    print(f"| {title} | {' | '.join(format(value, form) for value in values)} |", flush=True)


def coverage(results: Iterable[Any], true: dict[str, Any], names: Iterable[str]) -> np.ndarray:
    return np.mean([[r[n].low <= true[n] <= r[n].high for n in names] for r in results], axis=0)


def fixed_band() -> None:
    true, shown = truth(BAND), ["sn", "sp", "ppv", "npv", "lr_pos", "lr_neg", "auroc"]
    names = shown + [name for name in true if name not in shown]
    table("Fixed band", [*shown, "least of all 17", "most of all 17"])

    def line(title: str, run: Callable[[Data, Any], Any], *design: Any) -> None:
        covered = coverage((run(*study) for study in studies(*design)), true, names)
        row(title, [*covered[: len(shown)], covered.min(), covered.max()])

    for title, *design in ("500 cases", 500), ("200 clusters", 200, True), ("50 cases", 50):
        line(f"{title}, `evaluate`", lambda data, _: gz.evaluate(BAND, **data), *design)
        for method in METHODS:

            def run(data: Data, ids: Any, method: str = method) -> gz.Evaluation:
                return gz.bootstrap_ci(BAND, **data, clusters=ids, method=method)

            line(f"{title}, {method}", run, *design)


def differences_and_calibration() -> None:
    table(
        "500 cases",
        ["sn difference", "AUROC difference", "Brier", "ECE 0.19", "ECE 0.08", "ECE 0.03"],
    )
    weaker = truth(BAND, SHIFT / 2**0.5)
    true = {name: truth(BAND)[name] - weaker[name] for name in ("sn", "auroc")}
    scores = np.linspace(-9, 10, 1_000_001)
    everyone = population(scores)

    def risk(scores: np.ndarray, error: float) -> np.ndarray:
        return expit(SHIFT * (scores - SHIFT / 2) + np.log(PREVALENCE / (1 - PREVALENCE)) + error)

    def paired(data: Data, method: str) -> gz.Evaluation:
        y, a = data.values()
        b = (a + rng.normal(size=len(a))) / 2**0.5
        return gz.bootstrap_difference(
            BAND, BAND, y_true=y, y_score_a=a, y_score_b=b, method=method
        )

    for method in METHODS:
        rng = np.random.default_rng(0)
        found = [*coverage((paired(data, method) for data, _ in studies(500)), true, true)]
        for error, names in (1.05, ["brier", "ece"]), (0.46, ["ece"]), (0.18, ["ece"]):
            predicted = np.tile(risk(scores, error), 2)
            squares = (everyone["y_true"] - predicted) ** 2
            exact = {"ece": gz.reliability(**everyone, y_prob=predicted).ece}
            exact["brier"] = np.average(squares, weights=everyone["weights"])
            results = (
                gz.bootstrap_calibration(
                    y_true=data["y_true"], y_prob=risk(data["y_score"], error), method=method
                )
                for data, _ in studies(500)
            )
            found += [*coverage(results, exact, names)]
        row(method, found)


def promises() -> None:
    table("Both targets truly met", ["300 cases", "1,000", "10,000"])
    for confidence in (None, 0.8, 0.95):
        rule, shares = gz.Targets(sn=0.9, sp=0.9, confidence=confidence), []
        for cases in (300, 1000, 10_000):
            found = [truth(gz.select_band(rule, **data)) for data, _ in studies(cases)]
            shares.append(np.mean([min(t["sn_rule_out"], t["sp_rule_in"]) >= 0.9 for t in found]))
        row(f"`{rule}`", shares)


def tuning() -> None:
    errors = [f"{kind} {part}" for kind in ("apparent", "out-of-bag") for part in ("bias", "RMSE")]
    table(
        "Rule",
        [
            *errors,
            "out-of-bag interval",
            "that of indet_frac",
            "interval, ideal band",
            "thresholds",
        ],
    )
    scores = np.linspace(-9, 10, 100_001)
    everyone = population(scores) | {"y_score": np.tile(scores, 2)}
    rules = {gz.Budget(0.4): "sn", gz.Targets(sn=0.9, sp=0.9): "sn_rule_out"}
    for rule, name in rules.items():
        ideal = gz.select_band(rule, **everyone)
        for title, *design in ("100 cases", 100), ("500 cases", 500), ("200 clusters", 200, True):
            found = []
            for data, ids in studies(*design):
                result = gz.bootstrap_ci(rule, **data, clusters=ids, num_bootstrap=1000)
                e, true = result[name], truth(result.band)[name]
                covered = [
                    result[n].out_of_bag_low <= truth(result.band)[n] <= result[n].out_of_bag_high
                    for n in (name, "indet_frac")
                ]
                covered += [*coverage([result], truth(ideal), [name])]
                covered += [coverage([result], vars(ideal), ["lower", "upper"]).mean()]
                found.append([e.estimate - true, e.out_of_bag - true, *covered])
            mean, size = np.mean(found, axis=0), np.mean(np.square(found), axis=0) ** 0.5
            row(f"`{rule}`, {name}, {title}", [mean[0], size[0], mean[1], size[1], *mean[2:]])


if __name__ == "__main__":
    np.random.seed(0)  # noqa: NPY002, as it seeds every bootstrap
    for part in (fixed_band, differences_and_calibration, promises, tuning):
        part()

"""Simulations of audits, guarantees, monitors and cascades: `python benches/service.py [PART ...]`.

It prints a table in Markdown for each of the parts audit, designs, monitor, cascade and stakes.
Give the path of a file of true_label, pred_label and confidence to run cascades on that too.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy.special import expit

import grayzone as gz

POOL = 100_000
Rows = tuple[np.ndarray, np.ndarray]


def normal(rng: np.random.Generator, rows: int, shift: float, prevalence: float = 0.3) -> Rows:
    y = rng.random(rows) < prevalence
    return y, rng.normal(size=rows) + shift * y


def pools(rows: int = POOL) -> dict[str, Rows]:
    rng = np.random.default_rng(0)
    y, s = normal(rng, rows, 2.5)
    return {
        "Normal scores 2.5 apart": (y, s),
        "The same, rounded to whole numbers": (y, s.round()),
        "Scores 4 apart, 1% positive": normal(rng, rows, 4, 0.01),
        "A useless score": normal(rng, rows, 0),
    }


def true_figures(band: gz.Band, y: np.ndarray, s: np.ndarray) -> dict[str, Any]:
    return gz.cms_to_stats(np.bincount(3 * y + band.decide(s), minlength=6))


def audit(studies: int = 400) -> Iterator[list[str]]:
    yield ["Pool", "Lowest coverage", "Width for the PPV", "With uniform labels"]
    for name, (y, s) in pools().items():
        band = gz.Band(*np.quantile(s, [0.9, 0.99]))
        true, covered, widths = true_figures(band, y, s), [], []
        for seed in range(studies):
            plan = gz.plan_audit(band, y_score=s, labels=600, rng=seed)
            design = {"strata": plan.strata, "weights": plan.weights}
            found = gz.evaluate(band, y_true=y[plan.rows], y_score=s[plan.rows], **design)
            rows = np.random.default_rng(seed).choice(len(s), 600, replace=False)
            uniform = gz.evaluate(band, y_true=y[rows], y_score=s[rows])["ppv"]
            shown = "ppv", "npv", "sn_rule_out", "sp_rule_in", "prevalence"
            covered.append([found[k].low <= true[k] <= found[k].high for k in shown])
            widths.append([each.high - each.low for each in (found["ppv"], uniform)])
        yield [
            name,
            f"{np.mean(covered, axis=0).min():.1%}",
            *(f"{w:.2f}" for w in np.nanmedian(widths, axis=0)),
        ]


def accounts(
    rng: np.random.Generator, count: int, size: int, shift: float, prevalence: float = 0.3
) -> dict[str, Any]:
    """An account's rows share its label and most of its score."""
    ids = np.arange(count).repeat(size)
    y, own = normal(rng, count, 0, prevalence)
    scores = 0.9 * own[ids] + 0.19**0.5 * rng.normal(size=len(ids)) + shift * y[ids]
    return {"y_true": y[ids], "y_score": scores, "clusters": ids}


def audited(
    y: np.ndarray, s: np.ndarray, band: gz.Band, rng: np.random.Generator
) -> dict[str, Any]:
    plan = gz.plan_audit(band, y_score=s, labels=1500, rng=rng)
    rows = {"y_true": y[plan.rows], "y_score": s[plan.rows]}
    return rows | {"strata": plan.strata, "weights": plan.weights}


def weighted(y: np.ndarray, s: np.ndarray, rng: np.random.Generator) -> dict[str, Any]:
    chances = 0.002 + 0.05 * expit(2 * (s - 1.5))
    kept = rng.random(len(s)) < chances
    return {"y_true": y[kept], "y_score": s[kept], "weights": 1 / chances[kept]}


def down_sampled(y: np.ndarray, s: np.ndarray, rng: np.random.Generator) -> dict[str, Any]:
    weights = np.where(y, 1, rng.choice([8, 12], len(y)))
    kept = rng.random(len(y)) < 0.5 / weights
    return {"y_true": y[kept], "y_score": s[kept], "weights": weights[kept]}


def designs(studies: int = 300) -> Iterator[list[str]]:
    yield ["Sample", "Targets", "Truly misses a target", "No band", "If the design is ignored"]
    rng, both = np.random.default_rng(1), {"ppv": 0.9, "npv": 0.95}
    apart, useless, rare = (
        normal(rng, 10**6, 2.5),
        normal(rng, 10**6, 0),
        pools()["Scores 4 apart, 1% positive"],
    )
    tied, small = (apart[0], apart[1].round()), (apart[0][:POOL], apart[1][:POOL])

    def with_ties(rows: dict[str, Any]) -> dict[str, Any]:
        return rows | {"y_score": rows["y_score"].round()}

    settings: list[tuple[str, Rows, dict[str, float], Callable[[Any], dict[str, Any]]]] = [
        ("400 accounts of 20 rows", apart, {"ppv": 0.9}, lambda r: accounts(r, 400, 20, 2.5)),
        ("The same", apart, both, lambda r: accounts(r, 400, 20, 2.5)),
        ("The same", apart, {"sn": 0.9}, lambda r: accounts(r, 400, 20, 2.5)),
        (
            "100 accounts of 20 rows",
            apart,
            {"sn": 0.8, "sp": 0.8},
            lambda r: accounts(r, 100, 20, 2.5),
        ),
        (
            "400 accounts, rounded scores",
            tied,
            {"ppv": 0.9},
            lambda r: with_ties(accounts(r, 400, 20, 2.5)),
        ),
        (
            "400 accounts, a useless score",
            useless,
            {"ppv": 0.31},
            lambda r: accounts(r, 400, 20, 0),
        ),
        ("An audit of 1,500", small, both, lambda r: audited(*small, gz.Band(0.5, 2), r)),
        ("An audit, 1% positive", rare, {"ppv": 0.8}, lambda r: audited(*rare, gz.Band(2, 3), r)),
        ("Weights from 19 to 500", small, {"ppv": 0.9, "npv": 0.9}, lambda r: weighted(*small, r)),
        ("The same", small, {"sn": 0.9}, lambda r: weighted(*small, r)),
        (
            "Negatives at two rates, 1% positive",
            rare,
            {"ppv": 0.8},
            lambda r: down_sampled(*rare, r),
        ),
    ]
    for name, population, targets, draw in settings:
        rule, outcomes = gz.Targets(**targets, confidence=0.95), []
        table = gz.ScoreTable.from_rows(y_true=population[0], y_score=population[1])
        below = np.c_[np.r_[0, table.negatives.cumsum()], np.r_[0, table.positives.cumsum()]]
        for seed in range(studies):
            rows = draw(np.random.default_rng(seed))
            plain = {k: rows[k] for k in ("y_true", "y_score")}
            outcomes.append([missed(rule, each, table.scores, below) for each in (rows, plain)])
        ours, ignoring = np.transpose(outcomes)
        shares = (np.mean(each) for each in (ours == 1, np.isnan(ours), ignoring == 1))
        yield [
            name,
            ", ".join(f"{k} {v}" for k, v in targets.items()),
            *(f"{k:.1%}" for k in shares),
        ]


def missed(rule: gz.Targets, rows: dict[str, Any], scores: np.ndarray, below: np.ndarray) -> float:
    """1 if the band truly misses a target, and NaN if there is none."""
    try:
        band = gz.select_band(rule, **rows)
    except ValueError:
        return np.nan
    lower, upper = below[scores.searchsorted([band.lower, band.upper])]
    true = gz.cms_to_stats(np.transpose([lower, below[-1] - upper, upper - lower]).ravel())
    targets = {"sn_rule_out": rule.sn, "sp_rule_in": rule.sp, "npv": rule.npv, "ppv": rule.ppv}
    return float(any(true[name] < least for name, least in targets.items() if least))


def alarm_period(rates: Iterable[float], rows: int, rng: np.random.Generator) -> float:
    watcher = gz.Monitor(limit=0.01, confidence=0.95)
    for rate in rates:
        watcher.update(events=int(rng.binomial(rows, rate)), rows=rows)
    return watcher.alarm_period or np.inf


def monitor(studies: int = 1000) -> Iterator[list[str]]:
    yield [
        "Rows in a period",
        "False alarms in 365 periods",
        "Delay: rate tripled",
        "Doubled",
        "Up by a tenth",
    ]
    rng = np.random.default_rng(0)
    for rows in 20, 200, 2000, 20_000:
        false = np.mean([alarm_period([0.01] * 365, rows, rng) < np.inf for _ in range(studies)])
        delays = []
        for rate in 0.03, 0.02, 0.011:
            found = np.array(
                [alarm_period([0.01] * 26 + [rate] * 104, rows, rng) for _ in range(studies // 4)]
            )
            delays.append(np.median(found[found > 26] - 26))
        yield [
            f"{rows:,}",
            f"{false:.1%}",
            *(f"{k:g}" if k < np.inf else "over 104" for k in delays),
        ]


def cascade_row(
    name: str, truth: np.ndarray, promise: dict[str, float], studies: int, **pool: Any
) -> list[str]:
    broken, asked = [], []
    for seed in range(studies):
        out = gz.cascade(
            **pool, oracle=truth.take, **promise, confidence=0.9, rng=seed, batch_size=POOL
        )
        right = out.labels == truth
        is_called = out.labels == 1
        found = {"accuracy": right, "recall": right[truth == 1], "precision": right[is_called]}
        broken.append(any(found[k].sum() < least * len(found[k]) for k, least in promise.items()))
        asked.append(out.asked.mean())
    words = ", ".join(f"{k} {least}" for k, least in promise.items())
    return [name, words, f"{np.mean(broken):.1%}", f"{np.median(asked):.1%}"]


def cascade(studies: int = 400) -> Iterator[list[str]]:
    yield ["Pool", "Promise", "Broken", "Median share asked"]
    for path in (each for each in sys.argv[1:] if each not in PARTS):
        truth, cheap, sureness = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
        for least in 0.98, 0.95:
            yield cascade_row(
                "The file", truth, {"accuracy": least}, studies, score=sureness, answers=cheap
            )
    for name, (y, s) in pools().items():
        middle = s[y].mean() / 2
        yield cascade_row(
            name, y, {"accuracy": 0.98}, studies, score=abs(s - middle), answers=s > middle
        )
        for promise in {"recall": 0.95, "precision": 0.95}, {"precision": 0.95}:
            yield cascade_row(name, y, promise, studies, score=s)


def stakes(studies: int = 1000) -> Iterator[list[str]]:
    yield ["Rows", "Positive", "Spread of log stakes", "The cost's interval covers"]
    band, cost = gz.Band(0.8, 1.8), gz.stats.Cost(fp=0.1, fn=1, indet=3)
    for rows, prevalence, spread in (
        (500, 0.3, 1),
        (5000, 0.3, 1.5),
        (5000, 0.02, 1),
        (5000, 0.02, 2),
    ):
        y, s = normal(np.random.default_rng(0), 4 * 10**6, 2.5, prevalence)
        cells = np.bincount(3 * y + band.decide(s)) / len(y)
        mean = 50 * np.exp(spread**2 / 2)
        true, covered = cells @ [0, 0.1 * mean, 3, mean, 0, 3], []
        for rng in map(np.random.default_rng, range(1, studies + 1)):
            y, s = normal(rng, rows, 2.5, prevalence)
            amounts = 50 * rng.lognormal(0, spread, rows)
            found = gz.evaluate(
                band, y_true=y, y_score=s, stakes=amounts, statistics={"cost": cost}
            )
            covered.append(found["cost"].low <= true <= found["cost"].high)
        yield [f"{rows:,}", f"{prevalence:.0%}", f"{spread}", f"{np.mean(covered):.1%}"]


PARTS = {each.__name__: each for each in (audit, designs, monitor, cascade, stakes)}

if __name__ == "__main__":
    for part in [each for each in sys.argv[1:] if each in PARTS] or PARTS:
        for number, cells in enumerate(PARTS[part]()):
            print(f"| {' | '.join(cells)} |", flush=True)
            if not number:
                print("|---" * len(cells) + "|")
        print()

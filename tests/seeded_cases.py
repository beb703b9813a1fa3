"""Jobs whose seeded figures are promised to stay. Run this file to print them as JSON.

tests/fixtures/seeded-1.json is what the first release printed. Never rewrite it.
"""

import json

import numpy as np

import grayzone as gz

METHODS = "percentile", "basic", "bca"
NAMES = {"sn", "sp_rule_in", "ppv", "indet_frac", "prevalence", "lr_neg", "auroc", "upper"}
NAMES |= {"ece", "brier"}
CHOICES = gz.Band(0.4, 0.8), gz.Budget(0.2), gz.Targets(sn=0.95, sp=0.95)


def spread_out(count, step):
    """Values from 0 to 1 that owe nothing to a random generator, which could change."""
    return (np.arange(1, count + 1) ** 2 * step % 100_003) / 100_003


def results(rows, method):
    y = spread_out(rows, 7919) < 0.3
    a = 0.8 * spread_out(rows, 104_729) + 0.2 * spread_out(rows, 611) + 0.4 * y
    b = (a + 0.3 * spread_out(rows, 1543)).round(1)
    options = {"y_true": y, "method": method, "num_bootstrap": 60, "rng": 7}
    designs = (
        {"clusters": np.arange(rows) // 2},
        {"strata": y},
        {"weights": 1 + np.arange(rows) % 3},
    )
    turn = METHODS.index(method)
    yield gz.bootstrap_ci(CHOICES[0], y_score=a, prevalence=0.1, confidence_level=0.9, **options)
    for k, choice in enumerate(CHOICES):
        yield gz.bootstrap_ci(choice, y_score=a, **designs[(k + turn) % 3], **options)
    choice = CHOICES[turn]
    yield gz.bootstrap_difference(choice, choice, y_score_a=a, y_score_b=b, **options)
    yield gz.bootstrap_calibration(y_prob=a / 1.4, **designs[turn], **options)


def figures(rows, method):
    def line(each):
        numbers = each.estimate, each.low, each.high
        numbers += each.out_of_bag, each.out_of_bag_low, each.out_of_bag_high
        return " ".join([each.method, *(f"{x + 0:.9g}" for x in numbers if x is not None)])

    return [
        {name: line(each) for name, each in result.items() if name in NAMES}
        for result in results(rows, method)
    ]


# Above 4,096 units, a resample is split among blocks by a dependency's binomial sampler.
SIZES = 60, 20_000

if __name__ == "__main__":
    print(json.dumps({f"{n} {m}": figures(n, m) for n in SIZES for m in METHODS}, indent=0))

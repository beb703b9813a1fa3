"""The settings of the coverage grid. Each level meets the hard levels of the others."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, product

from grid_studies import Setting

SHAPES = "normal", "skewed", "spread", "five-level"
RULES = "budget", "rates", "predictive"
MORE_RULES = (
    "youden",
    "costs",
    "capped costs",
    "costs and target",
    "floor",
    "lone sp",
    "lone ppv",
    "mixed",
    "at prevalence",
)

PLAIN = [
    Setting(50, 0.7, 0.5),
    Setting(50, 0.9, 0.1),
    Setting(50, 0.98, 0.5),
    Setting(300, 0.7, 0.1),
    Setting(300, 0.9, 0.5),
    Setting(300, 0.98, 0.1),
    Setting(3000, 0.9, 0.01),
    Setting(3000, 0.98, 0.01),
    Setting(3000, 0.7, 0.5),
    Setting(3000, 0.9, 0.1),
    Setting(300, 0.7, 0.5),
]
CLUSTERED = [
    Setting(0, auroc, prevalence, clusters=clusters, mixed_labels=mixed)
    for clusters, auroc, prevalence, mixed in [
        (15, 0.7, 0.5, False),
        (15, 0.98, 0.5, False),
        (15, 0.9, 0.1, True),
        (15, 0.9, 0.5, True),
        (40, 0.9, 0.1, False),
        (40, 0.9, 0.5, False),
        (40, 0.98, 0.5, True),
        (40, 0.7, 0.1, True),
        (200, 0.9, 0.5, False),
        (200, 0.98, 0.1, False),
        (200, 0.7, 0.5, True),
        (200, 0.98, 0.1, True),
    ]
]
WEIGHTED = [
    Setting(50, 0.9, 0.5, weight_sigma=1),
    Setting(50, 0.7, 0.5, weight_sigma=2),
    Setting(300, 0.98, 0.1, weight_sigma=1),
    Setting(300, 0.9, 0.5, weight_sigma=2),
    Setting(3000, 0.7, 0.1, weight_sigma=1),
    Setting(3000, 0.98, 0.01, weight_sigma=2),
    Setting(300, 0.9, 0.5, verified=0.05),
    Setting(3000, 0.9, 0.1, verified=0.05),
    Setting(3000, 0.7, 0.1, verified=0.02),
    Setting(3000, 0.98, 0.1, verified=0.02),
    Setting(3000, 0.9, 0.01, verified=0.02),
]
BY_CLASS = [Setting(50, 0.9, 0.5, by_class=True), Setting(300, 0.7, 0.1, by_class=True)]
DESIGNS = [CLUSTERED[k] for k in (0, 3, 5, 6, 8)] + [WEIGHTED[k] for k in (0, 3, 7, 9)]
"""Those that meet every rule and every pair."""


def in_turn(settings: list[Setting], first: int, **changes: object) -> Iterator[Setting]:
    """The settings, which take the shapes in turn."""
    shapes = cycle(SHAPES[first % 4 :] + SHAPES[: first % 4])
    return (replace(each, shape=next(shapes), **changes) for each in settings)


def fixed_bands() -> Iterator[Setting]:
    # These are quick, so they get the full product. Only 3,000 rows give 30 positives at 1%.
    sizes = [*product((50, 300, 3000), (0.1, 0.5)), (3000, 0.01)]
    for (rows, prevalence), auroc, shape in product(sizes, (0.7, 0.9, 0.98), SHAPES):
        yield Setting(rows, auroc, prevalence, shape)
    yield from in_turn(CLUSTERED + WEIGHTED, 0)
    yield from in_turn(DESIGNS, 2)
    yield Setting(300, 0.9, 0.1, by_class=True, weight_sigma=1)
    yield from BY_CLASS
    yield Setting(3000, 0.9, 0.1, clusters=1500, design="eyes", verified=0.05)
    yield Setting(0, 0.98, 0.1, clusters=600, mixed_labels=True, verified=0.02)
    yield Setting(0, 0.9, 0.5, clusters=40, weight_sigma=1)
    yield from in_turn([*PLAIN[:4], DESIGNS[2], DESIGNS[7]], 1, stated=True)


def tuned_bands() -> Iterator[Setting]:
    for first, rule in enumerate(RULES):
        # Each setting meets two of the three rules.
        some = [each for k, each in enumerate(PLAIN + DESIGNS) if (k + first) % 3 != 2]
        yield from in_turn(some, first, rule=rule)
    yield replace(BY_CLASS[1], rule="rates")
    yield from in_turn([PLAIN[k] for k in (3, 4, 5)], 0, rule="assured")
    yield from in_turn([PLAIN[k] for k in (0, 4, 5)], 0, rule="cut-off")
    yield from in_turn([PLAIN[k] for k in (0, 3, 4)], 1, rule="wide budget")
    yield from in_turn([PLAIN[k] for k in (0, 5)], 0, rule="budget", stated=True)


def differences() -> Iterator[Setting]:
    for first, pair in enumerate(["exchangeable", "seldom disagree"]):
        yield from in_turn(PLAIN + DESIGNS, first, pair=pair)
    for first, rule in enumerate(RULES):
        # A much weaker score could not meet the predictive values.
        pairs = cycle(
            ["exchangeable", "seldom disagree", "unequal"][: 2 if rule == "predictive" else 3]
        )
        some = [PLAIN[k] for k in (0, 4, 5)] + DESIGNS[first::3] + [PLAIN[6]][first:]
        yield from (replace(each, pair=next(pairs)) for each in in_turn(some, first, rule=rule))
    yield from in_turn(PLAIN[:6], 0, pair="unequal")
    yield Setting(300, 0.9, 0.5, pair="unequal", rule="assured")
    yield Setting(300, 0.9, 0.5, "five-level", pair="seldom disagree", rule="rates")
    yield Setting(50, 0.7, 0.5, pair="unequal", rule="budget", against_fixed=True)
    yield Setting(300, 0.9, 0.1, "skewed", pair="exchangeable", rule="rates", against_fixed=True)


def calibration() -> Iterator[Setting]:
    errors = cycle([0.0, 0.5, -1.0, 1.0])
    return (replace(each, logit_error=next(errors)) for each in PLAIN + DESIGNS)


def calibration_differences() -> Iterator[Setting]:
    errors = cycle([(0.0, 1.0), (0.5, -0.5), (0.0, 0.1), (0.5, 1.0)])
    for each, (own, baseline) in zip(PLAIN + DESIGNS, errors, strict=False):
        yield replace(each, logit_error=own, baseline_error=baseline)


def added_statistics() -> Iterator[Setting]:
    yield from in_turn(PLAIN + DESIGNS + BY_CLASS, 0)
    yield from in_turn(PLAIN[:8], 2)
    for first, rule in enumerate(RULES):
        yield from in_turn([*PLAIN[first:6:3], DESIGNS[2 * first + 1]], first, rule=rule)


def added_differences() -> Iterator[Setting]:
    pairs = cycle(["exchangeable", "seldom disagree", "unequal"])
    yield from (replace(each, pair=next(pairs)) for each in in_turn(PLAIN[:8] + DESIGNS, 0))


def more_rules() -> Iterator[Setting]:
    for first, rule in enumerate(MORE_RULES):
        # Between them the rules meet every plain setting and design, and every shape.
        some = [PLAIN[(first + k) % 7] for k in (0, 3)] + [DESIGNS[first]]
        yield from in_turn(some, first, rule=rule, stated=rule == "at prevalence")
    yield from in_turn([PLAIN[k] for k in (4, 9, 8, 10)], 0, rule="guaranteed")


def more_rules_differences() -> Iterator[Setting]:
    pairs = cycle(["exchangeable", "seldom disagree"])
    for first, rule in enumerate(each for each in MORE_RULES if each != "at prevalence"):
        yield next(
            in_turn([(PLAIN[3:5] + DESIGNS[2:7])[first % 7]], first, rule=rule, pair=next(pairs))
        )
    yield from (Setting(300, 0.9, 0.5, pair="unequal", rule=rule) for rule in ("youden", "costs"))
    yield Setting(300, 0.9, 0.5, pair="exchangeable", rule="guaranteed")


def abstaining() -> Iterator[Setting]:
    yield from in_turn(PLAIN + DESIGNS, 0, loss="binary")
    yield from in_turn(PLAIN[:8] + DESIGNS[::3], 2, loss="exponential")
    pairs = cycle(["exchangeable", "seldom disagree", "unequal"])
    kinds = cycle(["binary", "two models", "binary", "exponential", "two models"])
    for each in in_turn(PLAIN[:8] + DESIGNS, 0):
        yield replace(each, pair=next(pairs), loss=next(kinds))


BUCKETED = [
    *(CLUSTERED[k] for k in (0, 6, 8, 11)),
    Setting(0, 0.9, 0.5, clusters=1000),
    Setting(0, 0.98, 0.1, clusters=5000),
    Setting(0, 0.7, 0.1, clusters=5000, mixed_labels=True),
    Setting(0, 0.9, 0.01, clusters=5000, mixed_labels=True),
    Setting(0, 0.9, 0.5, clusters=2000, weight_sigma=1),
]
"""From a cluster in each bucket that is used, to several in every bucket."""


def buckets() -> Iterator[Setting]:
    yield from in_turn(BUCKETED, 0, in_buckets=True)
    for first, rule in enumerate(RULES):
        yield from in_turn(BUCKETED[first::3], first, rule=rule, in_buckets=True)


def bucket_differences() -> Iterator[Setting]:
    pairs, rules = (
        cycle(["exchangeable", "seldom disagree", "unequal"]),
        cycle(["", "budget", "", "rates"]),
    )
    unclustered = [PLAIN[4], PLAIN[9], Setting(20_000, 0.9, 0.1), WEIGHTED[4]]
    for each in in_turn(unclustered + BUCKETED[1::2] + BUCKETED[4::4], 0, in_buckets=True):
        yield replace(each, pair=next(pairs), rule=next(rules))


ORDINARY = [
    Setting(4000, 0.89, 0.3, clusters=8, design="sites", is_ordinary=True),
    Setting(4000, 0.8, 0.1, clusters=20, design="sites", is_ordinary=True),
    Setting(400, 0.9, 0.3, clusters=200, mixed_labels=True, design="eyes", is_ordinary=True),
    Setting(1000, 0.8, 0.5, clusters=500, design="eyes", is_ordinary=True),
]
AUDITS = [
    Setting(600, 0.9, 0.1, design="audit", is_ordinary=True),
    Setting(1200, 0.7, 0.4, design="audit", is_ordinary=True),
    Setting(600, 0.98, 0.02, design="audit"),
]
"""The last is hard: it nearly never shows a missed positive, which an interval must allow for."""
LARGE = [
    Setting(30_000, 0.9, 0.1),
    Setting(30_000, 0.98, 0.002),
    Setting(50_000, 0.7, 0.5, by_class=True),
]
"""Enough rows for lazy resamples."""


def large(rules: tuple[str, ...]) -> Iterator[Setting]:
    return (
        replace(each, rule=rule) for each, rule in zip(in_turn(LARGE * 4, 0), rules, strict=False)
    )


_PAIRS = "exchangeable", "seldom disagree", "unequal"

FAMILIES = {
    "fixed band": list(fixed_bands()),
    "tuned band": list(tuned_bands()),
    "difference": list(differences()),
    "ordinary": [*ORDINARY, *AUDITS, *(replace(each, rule="rates") for each in ORDINARY[::2])],
    "ordinary difference": [replace(each, pair=p) for each, p in product(ORDINARY[:3], _PAIRS)],
    "groups": list(in_turn(PLAIN[:6] + DESIGNS + ORDINARY[:1], 0)),
    "calibration": list(calibration()),
    "calibration difference": list(calibration_differences()),
    "added": list(added_statistics()),
    "added difference": list(added_differences()),
    "curve": [*in_turn(PLAIN + DESIGNS, 0), *in_turn(PLAIN[:6], 2)],
    "more rules": list(more_rules()),
    "more rules, difference": list(more_rules_differences()),
    "selective": list(abstaining()),
    "large": list(large(RULES + MORE_RULES[:-1])),
    "large, added": list(in_turn(LARGE, 0)),
    "large, curve": list(in_turn(LARGE[:1], 0)),
    "buckets": list(buckets()),
    "buckets, difference": list(bucket_differences()),
}

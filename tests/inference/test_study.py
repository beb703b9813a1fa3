"""Independent groups, clustered DeLong and sample sizes, against published values and peers."""

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import grayzone as gz
from grayzone.cli import main
from helpers import binormal

PILOT = {"tn": 45, "indet_neg": 10, "fp": 5, "fn": 2, "indet_pos": 8, "tp": 30}
GOALS = {"sn": 0.8, "sp": 0.8, "indet_frac": 0.3}


@pytest.mark.parametrize("counts", [(56, 14, 48, 32), (9, 1, 3, 7), (10, 0, 0, 20), (5, 51, 0, 29)])
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_proportions_get_newcombes_interval_and_fishers_test(counts, level):
    peer = pytest.importorskip("statsmodels.stats.proportion").confint_proportions_2indep
    a, b = (
        gz.evaluate(counts=[5, 5, 5, fn, tp, 5], confidence_level=level)
        for tp, fn in (counts[:2], counts[2:])
    )
    found, sizes = (
        gz.compare_groups(a, b)["sn"],
        (counts[0], sum(counts[:2]), counts[2], sum(counts[2:])),
    )
    assert (found.low, found.high) == pytest.approx(peer(*sizes, method="newcomb", alpha=1 - level))
    chances = stats.hypergeom.pmf(range(sizes[1] + 1), sum(counts), sizes[0] + sizes[2], sizes[1])
    assert found.p_value == pytest.approx(chances[chances <= chances[sizes[0]] * 1.0000001].sum())


def test_groups_too_large_for_fishers_test_still_get_the_right_p_value():
    n = 10**12
    a, b = (gz.evaluate(counts=[1, 1, 1, n - k, n + k, 1]) for k in (0, 2 * 10**6))
    assert gz.compare_groups(a, b)["sn"].p_value == pytest.approx(2 * stats.norm.sf(2), rel=1e-3)


@pytest.mark.parametrize(
    ("function", "method"),
    [(gz.evaluate, "auto"), (gz.bootstrap_ci, "auto"), (gz.evaluate, "wilson")],
)
def test_the_auroc_gets_welchs_test_on_delongs_variances(function, method):
    groups, areas, variances = [binormal(80, 0.7, 1), binormal(180, 1.2, 2)], [], []
    for y, s in (each.values() for each in groups):
        wins = s[y == 1, None] > s[y == 0]
        areas.append(wins.mean())
        variances.append(sum(wins.mean(k).var(ddof=1) / wins.shape[1 - k] for k in (0, 1)))
    sizes = [80, 180] if method == "wilson" else [np.bincount(g["y_true"]).min() for g in groups]
    freedom = sum(variances) ** 2 / np.sum(np.square(variances) / np.subtract(sizes, 1))
    spread = stats.t(freedom, areas[0] - areas[1], sum(variances) ** 0.5)
    found = gz.compare_groups(*(function(**each, method=method) for each in groups))["auroc"]
    assert (found.low, found.high, found.p_value) == pytest.approx(
        [*spread.interval(0.95), 2 * spread.sf(0)]
    )


def test_clustered_groups_with_no_true_difference_seldom_show_one():
    def result(rng):
        ids = np.repeat(np.arange(60), 4)
        s = 0.8 * rng.normal(size=60)[ids] + 0.6 * rng.normal(size=240) + 1.2 * (ids % 2)
        return gz.bootstrap_ci(
            gz.Band(0.3, 0.9), y_true=ids % 2, y_score=s, clusters=ids, num_bootstrap=2, rng=0
        )

    rng = np.random.default_rng(0)
    differences = [gz.compare_groups(result(rng), result(rng)) for _ in range(200)]
    for name in ("sn", "accuracy", "lr_pos", "auroc"):
        assert 0.005 <= np.mean([each[name].p_value < 0.05 for each in differences]) <= 0.08


def test_a_small_group_with_a_high_auroc_seldom_shows_a_false_difference():
    def result(rows, seed, method):
        return gz.evaluate(gz.Band(1, 1), **binormal(rows, 2.2, seed), method=method)

    def differences(method):
        return [
            gz.compare_groups(result(30, k, method), result(300, 999 + k, method))
            for k in range(300)
        ]

    assert np.mean([each["auroc"].p_value < 0.05 for each in differences("auto")]) < 0.06
    assert all("few-events" in each.note_codes for each in differences("wilson"))


@pytest.mark.parametrize("rate", [0.01, 0.5, 0.9, 0.95, 0.98, 0.99, 0.999])
@pytest.mark.parametrize("half_width", [0.01, 0.05, 0.1])
def test_the_size_for_a_half_width_gives_an_interval_that_narrow(rate, half_width):
    def half_width_with(cases):
        hits = round(rate * cases)
        found = gz.evaluate(counts=[1, 0, 0, cases - hits, hits, 0])["sn"]
        return (found.high - found.low) / 2

    cases = gz.sample_size(rate, half_width=half_width)
    assert half_width_with(cases) <= half_width < half_width_with(cases // 2)
    printed = CliRunner().invoke(main, f"plan --expected {rate} --half-width {half_width}")
    assert (printed.stdout.split()[0], printed.stderr) == (str(cases), "")


def test_groups_that_cannot_be_compared():
    plain, perfect = (
        gz.evaluate(counts=PILOT),
        gz.evaluate(y_true=[0, 0, 1, 1], y_score=[1, 2, 3, 4]),
    )
    assert gz.compare_groups(perfect, gz.evaluate(**binormal(50)))["auroc"].method == "mover"
    assert np.isnan(gz.compare_groups(plain, gz.evaluate(counts=[5, 5, 5, 0, 0, 0]))["sn"].p_value)
    for other, message in [
        (PILOT, "pass a result"),
        (gz.evaluate(counts=PILOT, confidence_level=0.9), "give both the same"),
        (gz.evaluate(counts=PILOT, prevalence=0.1), "the same prevalence"),
        (gz.compare_groups(plain, plain), "holds differences already"),
    ]:
        with pytest.raises(ValueError, match=message):
            gz.compare_groups(plain, other)


def test_obuchowskis_variance():
    """Against a constant score, whose AUROC is 0.5 with no variance."""
    rows = {"y_true": [1, 0, 1, 1, 0, 0, 1, 0, 0, 1], "y_score_a": [3, 1, 4, 2, 2, 0, 5, 3, 1, 2]}
    found = gz.delong_test(**rows, y_score_b=[0] * 10, clusters=[1, 1, 2, 2, 3, 3, 4, 4, 4, 5])
    assert found.estimate == pytest.approx(0.36)
    assert (0.36 / stats.t.isf(found.p_value / 2, 25 / 9 - 1)) ** 2 == pytest.approx(0.004461333333)
    alone = (
        gz.delong_test(**rows, y_score_b=range(10), clusters=c) for c in (None, range(10, 0, -1))
    )
    assert next(alone).p_value == pytest.approx(next(alone).p_value)


def test_published_sample_sizes():
    exact = {"power": 0.95, "alpha": 0.05}
    assert [gz.sample_size(rate, goal=0.85, **exact) for rate in (0.99, 0.95)] == [40, 102]
    assert gz.sample_size(0.05, goal=0.15, **exact) == 102
    assert gz.sample_size(0.8, half_width=0.07, prevalence=0.1) == 1255


def test_people_for_a_rate_allow_for_how_many_are_cases():
    people, rng = gz.sample_size(0.9, goal=0.75, prevalence=0.2), np.random.default_rng(0)
    cases = rng.binomial(people, 0.2, 40_000)
    shown = stats.binom.sf(rng.binomial(cases, 0.9) - 1, cases, 0.75) <= 0.025
    assert shown.mean() == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(("method", "prevalence"), [("wilson", None), ("clopper-pearson", 0.2)])
def test_whole_simulated_studies_meet_all_the_goals_as_often_as_asked(method, prevalence):
    size, rng = (
        gz.sample_size(PILOT, goal=GOALS, prevalence=prevalence, method=method),
        np.random.default_rng(1),
    )
    share = prevalence or 0.4
    shares = np.r_[np.array([45, 5, 10]) / 60 * (1 - share), np.array([2, 30, 8]) / 40 * share]
    studies = (gz.evaluate(counts=rng.multinomial(size, shares), method=method) for _ in range(800))
    met = [min(r["sn"].low, r["sp"].low) >= 0.8 and r["indet_frac"].high <= 0.3 for r in studies]
    assert np.mean(met) == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize(
    ("expected", "options", "message"),
    [
        (0.9, {}, "exactly one of goal and half_width"),
        (0.9, {"goal": 0.9}, "so near"),
        (90, {"goal": 0.8}, "expected = 90"),
        (0.9, {"goal": 0.8, "alpha": 0.95}, "one-sided alpha"),
        (PILOT, {"goal": {"sn": 0.99}}, "no study can show"),
        (PILOT, {"goal": {"auroc": 0.7}}, "a name in goal"),
        ([1, 2, 3], {"goal": GOALS}, "in that order"),
    ],
)
def test_sample_sizes_that_are_refused(expected, options, message):
    with pytest.raises(ValueError, match=message):
        gz.sample_size(expected, **options)


def test_the_plan_command():
    def printed(options):
        return " ".join(CliRunner().invoke(main, f"plan {options}").output.split())

    assert printed("--expected 0.95 --goal 0.85 --power 0.95 --alpha 0.05") == (
        "102 102 cases give a power of at least 95% to show that a true rate of 95% is above 85%, "
        "by an exact binomial test at a one-sided alpha of 0.05."
    )
    assert "1,255 people, of whom 10% count" in printed(
        "--expected 0.8 --half-width 0.07 --prevalence 0.1"
    )
    counts = ",".join(f"{name}={count}" for name, count in PILOT.items())
    size = gz.sample_size(PILOT, goal={"sn": 0.8, "indet_frac": 0.3}, power=0.9)
    assert printed(
        f"--counts {counts} --require sn>=0.8 --require indet_frac<=30% --power 0.9"
    ).startswith(f"{size} With")
    assert "turn its sign round" in printed(f"--counts {counts} --require sn<=0.99")
    assert "give --expected with" in printed("--expected 0.9")

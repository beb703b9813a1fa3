import datetime
import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import grayzone as gz
from helpers import binormal

BAND = gz.Band(0.2, 1.0)
RULES = [gz.Budget(0.3), gz.Targets(sn=0.8, sp=0.8), gz.Targets(npv=0.9, ppv=0.9)]


def area(y, s, w=None):
    w = np.ones(len(y)) if w is None else w
    wins = np.sign(s[y == 1, None] - s[y == 0]) / 2 + 0.5
    return w[y == 1] @ wins @ w[y == 0] / (w[y == 1].sum() * w[y == 0].sum())


def figures(band, y, s, w):
    return gz.cms_to_stats(np.bincount(3 * y + band.decide(s), w, 6))


def clustered(clusters=80, seed=0):
    rng = np.random.default_rng(seed)
    ids = np.repeat(np.arange(clusters), rng.integers(1, 8, clusters))
    y = (rng.random(clusters) < 0.4).astype(int)[ids]
    s = 0.9 * rng.normal(size=clusters)[ids] + 0.44 * rng.normal(size=len(ids)) + 1.2 * y
    return y, s, ids


@pytest.mark.parametrize("choice", [BAND, *RULES], ids=repr)
@pytest.mark.parametrize("design", ["rows", "weights", "clusters", "strata", "both"])
@np.errstate(invalid="ignore")
def test_resamples_follow_the_exact_distribution(choice, design):
    """With five units, every possible resample can be listed and analysed on its own."""
    y, s = np.array([0, 1, 0, 0, 1, 1, 0]), np.array([0, 0.5, 0.5, 1.5, 2, 0.1, -1], np.float32)
    has_clusters = design in ("clusters", "both")
    units = np.array([0, 1, 2, 3, 4, 0, 1] if has_clusters else range(5))
    y, s = y[: len(units)], s[: len(units)]
    w = np.array([2, 1, 3, 1, 0.5]) if design == "weights" else np.ones(len(units))
    stratum = np.array([0, 0, 1, 1, 0]) * (design in ("strata", "both"))
    names = ["auroc", "sn", "sp", "indet_frac", *([] if choice is BAND else ["lower", "upper"])]

    def key(values):
        return str(np.round(np.array(values, float), 9) + 0.0)

    expected = Counter()
    draws = list(itertools.product(*(np.flatnonzero(stratum == k).tolist() for k in stratum)))
    for drawn, ways in Counter(tuple(sorted(draw)) for draw in draws).items():
        times = np.bincount(drawn, minlength=5)[units]
        found = {"auroc": area(y, s, w * times)}
        try:
            band = choice
            if choice is not BAND:
                band = gz.select_band(choice, y_true=y, y_score=s, weights=w * times)
            found |= figures(band, y, s, w * times) | vars(band)
        except ValueError:
            pass
        expected[key([found.get(name, np.nan) for name in names])] += ways / len(draws)

    options = {"weights": w, "clusters": units if has_clusters else None, "strata": stratum[units]}
    result = gz.bootstrap_ci(choice, y_true=y, y_score=s, **options, num_bootstrap=40_000, rng=1)
    values = np.nan_to_num([result[name].distribution for name in names], nan=1e99).T
    observed = Counter()
    for row, count in zip(*np.unique(values, axis=0, return_counts=True), strict=True):
        row[np.abs(row) > 1e100] *= np.inf
        observed[key(np.where(row == 1e99, np.nan, row))] += count
    assert set(observed) == set(expected)
    counts = [observed[k] for k in expected], [40_000 * p for p in expected.values()]
    assert stats.chisquare(*counts).pvalue > 1e-4
    assert result["sn"].num_undefined == np.isnan(result["sn"].distribution).sum()


@pytest.mark.parametrize("method", ["percentile", "basic", "BCa"])
def test_intervals_agree_with_scipy(method):
    y, s, ids = clustered()
    other, weights = s + np.sin(9 * s), 0.5 + np.arange(len(y)) % 3
    risk = 1 / (1 + np.exp(-2 * s))

    def statistics(drawn):
        w = weights * np.bincount(drawn, minlength=80)[ids]
        first, second = figures(BAND, y, s, w), figures(BAND, y, other, w)
        brier = np.average((y - risk) ** 2, weights=w)
        return [first["sn"], first["lr_pos"], area(y, s, w), first["sp"] - second["sp"], brier]

    np.random.seed(0)  # noqa: NPY002, as SciPy renamed its argument
    peer = stats.bootstrap([np.arange(80)], statistics, method=method, vectorized=False)
    options = {"weights": weights, "clusters": ids, "method": method, "num_bootstrap": 50_000}
    options |= {"y_true": y, "rng": 0}
    one = gz.bootstrap_ci(BAND, y_score=s, **options)
    paired = gz.bootstrap_difference(BAND, BAND, y_score_a=s, y_score_b=other, **options)
    calibration = gz.bootstrap_calibration(y_prob=risk, **options)
    ours = one["sn"], one["lr_pos"], one["auroc"], paired["sp"], calibration["brier"]
    possible = [(0, 1), (0, np.inf), (0, 1), (-1, 1), (0, 1)]  # SciPy's basic limits pass these
    for each, ends, low, high in zip(ours, possible, *peer.confidence_interval, strict=True):
        assert each.method == method.lower()
        expected = pytest.approx(np.clip([low, high], *ends).tolist(), abs=(high - low) * 0.04)
        assert [each.low, each.high] == expected


def test_bca_counts_ties_as_half():
    y = np.ones(40, int)
    result = gz.bootstrap_ci(BAND, y_true=y, y_score=2 * (np.arange(40) % 2), method="bca", rng=0)
    assert (result["sn"].low, result["sn"].high) == pytest.approx((0.35, 0.65), abs=0.013)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_calibration(strategy):
    rng = np.random.default_rng(0)
    p = rng.random(600) ** 2
    y = rng.random(600) < 0.5 + 0.45 * np.sin(12 * p)  # so that the gaps change sign
    data = {"y_true": y, "y_prob": p, "num_bins": 5, "strategy": strategy}
    ece, table = gz.bootstrap_calibration(**data, rng=0)["ece"], gz.reliability(**data)
    assert ece.estimate == pytest.approx(table.ece)
    bins = np.searchsorted(table.edges[1:-1], p, "right")
    drawn = rng.integers(0, 600, (500, 600))
    by_hand = [np.abs(np.bincount(bins[rows], (y - p)[rows])).sum() / 600 for rows in drawn]
    assert stats.ks_2samp(ece.distribution, by_hand).pvalue > 0.001


def test_calibrated_predictions_of_rare_events_are_not_called_miscalibrated():
    rng, covered = np.random.default_rng(0), []
    for seed in range(200):
        p = rng.uniform(0, 0.02, 100)
        result = gz.bootstrap_calibration(y_true=rng.random(100) < p, y_prob=p, rng=seed)
        brier = 0.01 - 0.02**2 / 3
        covered.append([result["ece"].low == 0, result["brier"].low < brier < result["brier"].high])
    assert np.mean(covered, axis=0).min() > 0.93


def test_many_rows_of_one_patient_are_one_case():
    y, s = np.arange(240) < 40, np.r_[np.ones(30), np.zeros(10), np.linspace(0, 0.9, 200)]
    data = {"y_true": y, "y_score": s, "clusters": np.arange(240) * ~y}
    result = gz.bootstrap_ci(BAND, **data, method="percentile", rng=0)
    for name in ("sn", "auroc"):
        assert result[name].high - result[name].low > 0.85
    assert "may be too narrow" in str(result)


def test_a_huge_weight_hides_no_other_cell():
    data = binormal(200)
    heavy = np.where(np.arange(200) == np.argmin(data["y_score"] - 9 * data["y_true"]), 1e17, 1)
    data |= {"method": "percentile", "rng": 0}
    plain, weighted = (gz.bootstrap_ci(BAND, **data, weights=w)["ppv"] for w in (1, heavy))
    assert (weighted.low, weighted.high) == pytest.approx((plain.low, plain.high))


def test_differences_have_no_falsely_narrow_intervals():
    y, s = binormal(1000).values()
    rule, scores = gz.Targets(sn=0.9, sp=0.9), {"y_score_a": s, "y_score_b": s + np.sin(99 * s)}
    options = {"y_true": y, "method": "percentile", "rng": 0}
    pinned = gz.bootstrap_difference(rule, rule, **scores, **options)["sn_rule_out"]
    assert pinned.method == "withheld"
    perfect = gz.bootstrap_difference(BAND, BAND, y_score_a=y, y_score_b=y, **options)
    assert perfect["lr_pos"].method == "none"
    assert perfect["lr_neg"].low < -0.01 < 0.01 < perfect["lr_neg"].high


def test_the_ece_interval_reaches_zero_only_if_the_model_may_be_calibrated():
    rng = np.random.default_rng(0)
    risk = rng.random(1000)
    y = rng.random(1000) < risk
    assert gz.bootstrap_calibration(y_true=y, y_prob=risk, rng=0)["ece"].low == 0
    assert 0.12 < gz.bootstrap_calibration(y_true=y, y_prob=risk**2, rng=0)["ece"].low < 1 / 6


@pytest.mark.parametrize("method", ["percentile", "basic", "bca"])
@pytest.mark.parametrize(("above", "excess"), [(0.0, 0.07), (0.6, 0.14)])
def test_the_ece_interval_covers_a_truth_near_the_noise(above, excess, method):
    # The risk exceeds the prediction by a constant, on a run of whole bins.
    rng, truth, covered = np.random.default_rng(0), excess * (0.8 - above) / 0.8, []
    for seed in range(200):
        p = rng.uniform(0, 0.8, 500)
        y = rng.random(500) < p + excess * (p > above)
        options = {"method": method, "num_bootstrap": 400, "rng": seed}
        ece = gz.bootstrap_calibration(y_true=y, y_prob=p, **options)["ece"]
        covered.append([ece.low <= truth <= ece.high, ece.low > 0])
    coverage, detected = np.mean(covered, axis=0)
    assert coverage > 0.92
    assert detected > 0.1


def test_large_samples_agree_with_the_formulas():
    data = binormal(30_000)
    result = gz.bootstrap_ci(BAND, **data, method="percentile", num_bootstrap=4000, rng=0)
    for name, each in gz.evaluate(BAND, **data).items():
        expected = pytest.approx((each.low, each.high), abs=0.05 * (each.high - each.low))
        assert (result[name].estimate, result[name].method) == (each.estimate, "percentile")
        assert (result[name].low, result[name].high) == expected


@pytest.mark.parametrize("method", ["percentile", "basic", "bca"])
@pytest.mark.parametrize("band", [BAND, gz.Budget(0.2)], ids=repr)
@pytest.mark.parametrize("repeats", [1, 5])
def test_thirty_of_thirty(band, method, repeats):
    y, ids = np.tile(np.arange(60) % 2, repeats), np.tile(np.arange(60), repeats)
    result = gz.bootstrap_ci(band, y_true=y, y_score=2 * y, clusters=ids, method=method, rng=0)
    default = gz.evaluate(band, y_true=y, y_score=2 * y, clusters=ids, rng=0)
    for name in ("sn", "auroc"):
        assert (result[name].low, result[name].high) == pytest.approx((0.885, 1), abs=0.002)
        assert result[name].method == default[name].method
    assert 5 < result["lr_pos"].low < result["lr_pos"].high == np.inf


def test_what_the_design_fixes_has_no_uncertainty():
    data = binormal(100)
    result = gz.bootstrap_ci(gz.Band(1, 1), **data, strata=data["y_true"], rng=0)
    for name in ("prevalence", "indet_frac"):
        assert (result[name].method, result[name].low) == ("fixed", result[name].high)
    share = gz.bootstrap_ci(gz.Budget(0), **data)["indet_frac"]
    assert (share.method, share.estimate, share.high) == ("fixed", 0, 0)


def test_statistics_that_a_rule_pins_are_not_given_a_narrow_interval():
    data = binormal(1000)
    result = gz.bootstrap_ci(gz.Targets(sn=0.95, sp=0.95), **data, method="percentile", rng=0)
    expected = gz.evaluate(result.rule, **data, rng=0)["sn_rule_out"]
    assert (result["sn_rule_out"].low, result["sn_rule_out"].high) == (expected.low, expected.high)


def test_the_correction_takes_off_most_of_what_tuning_on_noise_gains():
    rule = gz.Budget(0.4)
    results = [
        gz.evaluate(rule, **binormal(80, 0, k), num_bootstrap=100, rng=k) for k in range(180)
    ]
    apparent, corrected = (
        np.mean([getattr(r[name], figure) for r in results for name in ("sn", "sp")])
        for figure in ("apparent", "estimate")
    )
    assert abs(corrected - 0.5) < (apparent - 0.5) / 2


def test_a_model_does_not_differ_from_itself():
    y, s, ids = clustered()
    for clusters in (None, ids):
        scores = {"y_score_a": s, "y_score_b": 4 * s}
        result = gz.bootstrap_difference(*RULES[:1] * 2, y_true=y, **scores, clusters=clusters)
        assert not result["sn"].distribution.any()
        assert result["sn"].p_value == 1 or result["sn"].method == "withheld"
        result = gz.bootstrap_difference(
            BAND, BAND, y_true=y, y_score_a=s, y_score_b=s, clusters=clusters
        )
        assert result["sn"].low < 0 == result["sn"].estimate < result["sn"].high


def test_the_order_of_rows_and_the_names_of_ids_change_nothing():
    y, s, ids = clustered()
    s, weights = s.round(1), np.random.default_rng(0).choice([0, 0.3, 1.7], len(y))

    def run(rows, clusters):
        data = {"y_true": y[rows], "y_score": s[rows], "weights": weights[rows], "strata": y[rows]}
        return gz.bootstrap_ci(RULES[0], **data, clusters=clusters, method="bca", rng=5).to_json()

    shuffled, day = np.random.default_rng(0).permutation(len(y)), datetime.date(2020, 1, 1)
    assert run(shuffled, None) == run(slice(None), None)
    for rename in (
        str,
        lambda k: -k / 2,
        lambda k: (k, "x") if k % 2 else day + k * day.resolution,
    ):
        renamed = [rename(k) for k in ids[shuffled].tolist()]
        assert run(shuffled, renamed) == run(slice(None), ids)


@pytest.mark.parametrize("design", ["clusters", "strata", "pairs"])
def test_weighted_rows_that_differ_only_in_their_unit_may_come_in_any_order(design):
    rng = np.random.default_rng(0)
    y, s, ids = rng.integers(0, 2, 400), rng.integers(0, 2, 400), rng.integers(0, 300, 400)
    s, weights = s + y, rng.choice([0.3, 1.1, 2.7], 400)

    def run(rows, names):
        data = {"y_true": y[rows], "weights": weights[rows], "num_bootstrap": 100, "rng": 0}
        if design == "pairs":
            scores = {"y_score_a": s[rows], "y_score_b": s[rows] % 2}
            result = gz.bootstrap_difference(BAND, BAND, **data, **scores)
        else:
            result = gz.bootstrap_ci(BAND, **data, y_score=s[rows], **{design: names[ids[rows]]})
        return result["auroc"].distribution.tolist(), result.to_json()

    assert run(rng.permutation(400), rng.permutation(300)) == run(slice(None), np.arange(300))


@pytest.mark.parametrize("design", ["clusters", "strata"])
def test_calibration_does_not_depend_on_the_order_of_such_rows(design):
    rng = np.random.default_rng(0)
    y, ids = rng.integers(0, 2, 400), rng.integers(0, 300, 400)
    p = rng.choice([0.1, 0.3, 0.7], 400)

    def run(rows):
        data = {"y_true": y[rows], "y_prob": p[rows], design: ids[rows]}
        return gz.bootstrap_calibration(**data, num_bootstrap=100, rng=0)["ece"].distribution

    assert np.array_equal(run(rng.permutation(400)), run(slice(None)))


def test_tied_rows_whose_fingerprints_begin_alike_keep_their_own_draws():
    def run(*weights):
        data = {"y_true": [0] * 5 + [1] * 5, "y_score": [0, 0, 1, 1, 0, 1, 1, 1, 0, 1]}
        result = gz.bootstrap_ci(**data, weights=[*weights, *[1] * 8], num_bootstrap=200, rng=0)
        return result["auroc"].distribution

    pair = 1.0563401598567967, 1.928274011916821  # their rows' prints share the high 32 bits
    np.testing.assert_array_equal(run(*pair), run(*pair[::-1]))


def test_the_stored_seed_repeats_the_job_and_its_neighbour_shares_nothing():
    data = binormal(2000)
    first = gz.bootstrap_ci(BAND, **data)
    assert gz.bootstrap_ci(BAND, **data, rng=first.seed).to_json() == first.to_json()
    a, b = (gz.bootstrap_ci(BAND, **data, rng=seed)["auroc"].distribution for seed in (7, 8))
    assert len(np.intersect1d(a, b)) < 3


def test_rows_of_weight_zero_are_no_cases():
    data, kept = binormal(90), np.arange(90) % 3 > 0
    options = {"method": "percentile", "num_bootstrap": 50, "rng": 0}
    fewer = {name: column[kept] for name, column in data.items()}
    assert gz.bootstrap_ci(BAND, **data, weights=kept, **options) == gz.bootstrap_ci(
        BAND, **fewer, **options
    )


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_uneven_weights_changes_no_interval(scale):
    data, weights = binormal(90), np.random.default_rng(0).lognormal(size=90)
    plain, scaled = (gz.bootstrap_ci(BAND, **data, weights=weights * k, rng=0) for k in (1, scale))
    for name, each in plain.items():
        assert (scaled[name].low, scaled[name].high) == pytest.approx((each.low, each.high))


def test_ties_in_one_score_do_not_let_the_order_of_rows_matter():
    y, s = binormal(90).values()

    def run(rows):
        scores = {"y_score_a": s[rows].round(), "y_score_b": s[rows]}
        return gz.bootstrap_difference(
            BAND, BAND, y_true=y[rows], **scores, num_bootstrap=50, rng=0
        )

    assert run(slice(None)) == run(slice(None, None, -1))


def test_the_defaults(capsys):
    y, s = binormal(20).values()
    for result in (
        gz.bootstrap_ci(BAND, y_true=y, y_score=s),
        gz.bootstrap_difference(BAND, BAND, y_true=y, y_score_a=s, y_score_b=s),
        gz.bootstrap_calibration(y_true=y, y_prob=s % 1),
    ):
        assert (result.method, result.num_bootstrap, result.confidence_level) == (
            "auto",
            2000,
            0.95,
        )
    assert capsys.readouterr().err == ""
    assert [each.label for each in result.values()] == ["Expected calibration error", "Brier score"]
    assert gz.bootstrap_ci(BAND, y_true=y, y_score=s, method="BCa", num_bootstrap=2).method == "bca"


def test_a_difference_is_fixed_only_if_neither_band_has_a_middle_zone():
    y, s = binormal(200).values()
    rows = {"y_true": y, "y_score_a": s, "y_score_b": s, "num_bootstrap": 100, "rng": 0}
    strict, single = gz.Targets(sn=0.9, sp=0.9), gz.Band(1, 1)
    for other, is_fixed in (single, True), (gz.Budget(0), True), (BAND, False), (strict, False):
        for bands in (single, other), (other, single):
            found = gz.bootstrap_difference(*bands, **rows)["indet_frac"]
            assert (found.method == "fixed") == is_fixed


def test_predictive_values_that_a_rule_holds_get_a_stand_in():
    (y, s), rule = binormal(500).values(), gz.Targets(npv=0.9, ppv=0.7)
    options = {"y_true": y, "method": "percentile", "num_bootstrap": 100, "rng": 0}
    one = gz.bootstrap_ci(rule, y_score=s, **options)
    paired = gz.bootstrap_difference(
        BAND, rule, y_score_a=s, y_score_b=s + np.sin(9 * s) / 9, **options
    )
    for result, method in (one, "corrected-clopper-pearson"), (paired, "mover-paired"):
        assert {k for k in result if result[k].method == method} - {"auroc"} == {"ppv", "npv"}


@pytest.mark.parametrize(("positives", "method"), [(1, "birnbaum-klose"), (2, "percentile")])
def test_one_case_of_a_class_cannot_show_the_aurocs_spread(positives, method):
    y = np.isin(np.arange(30), [10, 20][:positives])
    result = gz.bootstrap_ci(BAND, y_true=y, y_score=range(30), method="percentile", rng=0)
    assert result["auroc"].method == method


@pytest.mark.parametrize("rare", [0, 2])
def test_bca_gives_way_where_the_skew_is_too_great(rare):
    """The acceleration is near 1/6 for one case in many, so z must stay below about 6."""
    rows = {"y_true": [1] * 200, "y_score": [rare] + [2 - rare] * 199, "method": "bca", "rng": 0}
    for level, method in (0.9999, "bca"), (1 - 1e-11, "percentile"):
        assert gz.bootstrap_ci(BAND, **rows, confidence_level=level)["sn"].method == method

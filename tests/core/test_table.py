"""`ScoreTable`: its arithmetic, its file, and that it stands for the rows."""

import pickle
from collections import Counter
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import grayzone as gz
from grayzone.table import _sums
from helpers import FIXTURES, binormal

BAND = gz.Band(0.25, 0.75)
WEIGHTS = {
    "none": lambda rng, n: None,
    "whole": lambda rng, n: rng.integers(0, 5, n),
    "tenths": lambda rng, n: rng.choice([0.1, 0.2, 0.4], n),
    "any": lambda rng, n: rng.lognormal(size=n),
}


def rows(weights="none", count=400, decimals=1, seed=0):
    data = binormal(count, seed=seed)
    data["y_score"] = data["y_score"].round(decimals)
    return data | {"weights": WEIGHTS[weights](np.random.default_rng(seed), count)}


def table_of(data, part=slice(None)):
    return gz.ScoreTable.from_rows(**{k: v if v is None else v[part] for k, v in data.items()})


def parts(data, seed=0):
    order = np.random.default_rng(seed).permutation(len(data["y_true"]))
    return [table_of(data, part) for part in np.split(order, [0, 1, 3, 150])]


@pytest.mark.parametrize("weights", WEIGHTS)
def test_it_holds_each_classs_weight_in_the_callers_unit(weights):
    data, sums = rows(weights), Counter()
    given = np.ones(400) if data["weights"] is None else data["weights"]
    for label, score, weight in zip(data["y_true"], data["y_score"], given, strict=True):
        sums[score, label] += weight
    for table in (table_of(data), sum(parts(data))):
        assert table.scores.tolist() == sorted({score for score, _ in +sums})
        expected = [[sums[score, label] for score in table.scores] for label in (0, 1)]
        np.testing.assert_allclose([table.negatives, table.positives], expected, rtol=1e-14)
        assert (table.num_rows, table.bits) == (np.count_nonzero(given), None)


@pytest.mark.parametrize("weights", ["none", "whole", "tenths"])
@pytest.mark.parametrize("seed", range(5))
def test_a_sum_is_the_table_of_all_the_rows(weights, seed):
    data = rows(weights, seed=seed)
    assert sum(parts(data, seed)) == sum(parts(data, seed)[::-1]) == table_of(data)
    assert table_of(data) != table_of(data, slice(9, None)) + table_of(data, slice(18))


def test_tables_of_different_kinds_add():
    plain = gz.ScoreTable.from_rows(y_true=[0, 1], y_score=np.float32([1, 2]))
    halves = gz.ScoreTable.from_rows(y_true=[1, 1], y_score=[2, 2.1], weights=[0.5, 1.5])
    thirds = gz.ScoreTable.from_rows(y_true=[0], y_score=[1], weights=[2 / 3])
    assert (plain + halves).positives.tolist() == [0, 1.5, 1.5]
    assert (plain + halves + thirds).negatives == pytest.approx([5 / 3, 0, 0])
    nothing = gz.ScoreTable.from_rows(y_true=[], y_score=[])
    assert (nothing + plain).thresholds.dtype == np.float32
    assert (plain + halves).thresholds.dtype == np.float64
    with pytest.raises(TypeError):
        plain + 1


def test_it_cannot_be_changed():
    table = table_of(rows())
    for name in ("scores", "negatives", "positives", "thresholds"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(table, name)[0] = 1
        with pytest.raises(AttributeError):
            setattr(table, name, None)


def rounded_down(score, bits):
    exact = Fraction(score)
    step = Fraction(2) ** (np.frexp(score)[1].item() - bits)
    return float(exact // step * step)


@pytest.mark.parametrize("bits", [1, 5, 14])
def test_coarsening_rounds_down_and_commutes_with_adding(bits):
    data = rows("whole", decimals=9)
    data["y_score"][:4] = 0, 5e-324, -5e-324, 1 - 1e-9
    expected = {rounded_down(s, bits) for s in data["y_score"][data["weights"] > 0]}
    assert table_of(data).coarsen(bits, probabilities=False).scores.tolist() == sorted(expected)
    for options in ({"probabilities": False}, {"keep": gz.Band(0.3, 0.7)}):
        whole, (*rest, first) = table_of(data).coarsen(bits, **options), parts(data)
        assert sum(part.coarsen(bits, **options) for part in parts(data)) == whole
        assert first.coarsen(bits, **options) + sum(rest) == whole
        assert table_of(data).coarsen(20, **options).coarsen(bits) == whole.coarsen(52) == whole


@pytest.mark.parametrize("rule", [gz.Budget(0.3), gz.Targets(sn=0.9, sp=0.9)])
def test_a_band_from_a_coarse_table_is_exact_for_the_rows(rule):
    data = rows(decimals=9)
    coarse = table_of(data).coarsen(3)
    result = gz.bootstrap_ci(rule, table=coarse, num_bootstrap=50, rng=0)
    exact = gz.evaluate(result.band, **data)
    assert result.table.tolist() == exact.table.tolist()
    assert set(result["lower"].distribution) <= set(coarse.scores)
    assert 0 < abs(result["auroc"].estimate - exact["auroc"].estimate) <= result.auroc_error_bound
    tied = coarse.negatives @ coarse.positives / coarse.negatives.sum() / coarse.positives.sum()
    assert result.auroc_error_bound == pytest.approx(tied / 2)
    assert "rounded down to 3 bits" in result.notes[0]
    assert f"by at most {tied / 2:.2g}, and" in result.notes[0]
    assert "off-grid" not in result.note_codes


def test_a_band_given_beforehand_is_kept_exact_or_refused():
    data, band = rows(decimals=9), gz.Band(0.3, 0.7)
    coarse, scores = table_of(data).coarsen(2), data["y_score"]
    doubted = np.sum((scores >= 0.25) & (scores < 0.375) | (scores >= 0.625) & (scores < 0.75))
    for call in gz.evaluate, gz.bootstrap_ci:
        with pytest.raises(ValueError, match=f"a weight of {doubted} could lie on either side"):
            call(band, table=coarse)
    with pytest.raises(ValueError, match="not on its grid"):
        gz.IndetSnSpArray.build(0.3, 0.7, table=coarse)
    kept = gz.evaluate(band, table=table_of(data).coarsen(2, keep=band))
    assert kept.table.tolist() == gz.evaluate(band, **data).table.tolist()
    assert "off-grid" not in kept.note_codes
    with pytest.raises(ValueError, match="keep holds 0.3, which this coarse table has already"):
        coarse.coarsen(2, keep=band)


def test_a_few_rows_in_doubt_among_many_get_a_note():
    data = binormal(200_000)
    coarse, band = gz.ScoreTable.from_rows(**data).coarsen(10), gz.Band(0.3, 0.7)
    result, exact = gz.evaluate(band, table=coarse), gz.evaluate(band, **data)
    assert "off-grid" in result.note_codes
    assert result["sn"].estimate == pytest.approx(exact["sn"].estimate, abs=1e-3)
    with pytest.warns(UserWarning, match="not on its grid"):
        gz.IndetSnSpArray.build(0.3, 0.7, table=coarse)


def test_net_benefit_at_a_tie_off_the_grid_is_refused():
    table = gz.ScoreTable.from_rows(y_true=[0, 1, 0, 1] * 9, y_score=[0.1, 0.3, 1, 1] * 9)
    added = {"statistics": {"n": gz.stats.NetBenefit(0.3)}}
    for call in (
        partial(gz.evaluate, **added),
        partial(gz.bootstrap_ci, **added),
        partial(gz.bootstrap_curve, "net_benefit", x=[0.3]),
    ):
        assert "off-grid" not in call(table=table.coarsen(keep=[0.3])).note_codes
        with pytest.raises(ValueError, match="a weight of 9 could lie on either side"):
            call(table=table.coarsen())


def test_probabilities_that_crowd_near_one():
    data = binormal(2000)
    confident = data | {"y_score": 1 / (1 + np.exp(-data["y_score"] - 14))}
    table, auroc = gz.ScoreTable.from_rows(**confident), gz.evaluate(**data)["auroc"].estimate
    for fine in table.coarsen(), gz.ScoreTable.from_chunks([confident], bits=14):
        assert gz.evaluate(table=fine)["auroc"].estimate == pytest.approx(auroc, 1e-4)
    blunt = table.coarsen(14, probabilities=False)
    assert gz.evaluate(table=blunt)["auroc"].estimate == 0.5
    with pytest.warns(UserWarning, match="not fine near 1. and .* have different grids"):
        assert blunt + fine == blunt + blunt
    assert fine + table_of(rows(), slice(0)).coarsen(2) == fine


def test_the_default_grid_refuses_scores_that_it_would_blur():
    data = binormal(2000)
    table = gz.ScoreTable.from_rows(**data | {"y_score": data["y_score"] + 1e6})
    with pytest.raises(ValueError, match="move the AUROC from 0.800 to 0.703; pass more bits"):
        table.coarsen()
    assert table.coarsen(30).bits == 30


def test_a_long_sum_merges_each_score_a_few_times(monkeypatch):
    merged, sum_of = [], _sums.sum_of

    def counted(*tables):
        merged.append(sum(len(each.scores) for each in tables))
        return sum_of(*tables)

    monkeypatch.setattr(_sums, "sum_of", counted)
    data = binormal(60_000)
    tables = [
        gz.ScoreTable.from_rows(**{k: v[n::600] for k, v in data.items()}) for n in range(600)
    ]
    first_half = sum(tables[:300])
    assert sum(tables[300:], first_half) == gz.ScoreTable.from_rows(**data)
    assert sum(merged) < 4 * 60_000
    assert first_half.num_rows == 30_000


def stored_tables():
    data = {"y_true": [0, 0, 1, 1], "y_score": np.float32([0.1, 0.4, 0.4, 0.999])}
    weighted = gz.ScoreTable.from_rows(**data, weights=[0.5, 1, 1.5, 0.5])
    return gz.ScoreTable.from_rows(**data), weighted.coarsen(4, keep=[0.4], probabilities=True)


def test_files_and_pickles_of_version_1(tmp_path):
    plain, coarse = stored_tables()
    assert gz.ScoreTable.load(FIXTURES / "table-1.npz") == coarse
    stored = pickle.loads((FIXTURES / "core-1.pickle").read_bytes())
    assert stored["tables"] == (plain, coarse)
    assert stored["rules"] == [gz.Band(1, 2), gz.Budget(0.5), gz.Targets(sn=0.9, sp=0.8)]
    assert stored["statistics"] == [gz.stats.PartialAuc(sp=(0.9, 1)), gz.stats.NetBenefit(0.2)]
    assert stored["scores"] == gz.BinaryLabeledScores([1, 2], [0, 1])
    assert stored["curve"].estimate.tolist() == [0.75]
    for table in (plain, coarse, table_of(rows("any")), table_of(rows(), slice(0))):
        table.save(tmp_path / "t")
        assert gz.ScoreTable.load(tmp_path / "t") == pickle.loads(pickle.dumps(table)) == table


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "its version is 2 and this grayzone reads 1; upgrade"),
        ({"format": "other"}, "its format is not"),
        ({"scores": [3, 2, 1]}, '"scores" is damaged'),
        ({"rows": np.ones((2, 2))}, '"rows" is damaged'),
        ({"weights": np.full((3, 2), -1)}, "is negative"),
        ({"bits": 99}, "bits = "),
        ({"unit": np.array(None)}, "Object arrays cannot be loaded"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, message):
    np.savez(tmp_path / "t.npz", **dict(np.load(FIXTURES / "table-1.npz")) | change)
    with pytest.raises(ValueError, match=f"t.npz is not a usable table file: .*{message}"):
        gz.ScoreTable.load(tmp_path / "t.npz")


def test_any_cut_or_flipped_byte_is_an_error_or_harmless(tmp_path):
    content, path = (FIXTURES / "table-1.npz").read_bytes(), tmp_path / "t.npz"
    for k in range(0, len(content), 11):
        for damaged in (content[:k], content[:k] + bytes([content[k] ^ 16]) + content[k + 1 :]):
            path.write_bytes(damaged)
            try:
                assert gz.ScoreTable.load(path) == stored_tables()[1]
            except ValueError as error:
                assert "not a usable table file" in str(error)  # noqa: PT017


def figures(result):
    names = "estimate", "low", "high", "apparent", "numerator"
    return np.array([[getattr(each, name) for name in names] for each in result.values()], float)


ADDED = {"ap": gz.stats.AveragePrecision(), "f1": gz.stats.FScore()}


@pytest.mark.parametrize("weights", WEIGHTS)
def test_searches_give_what_the_rows_give(weights):
    data = rows(weights)
    table = sum(parts(data))
    for rule in (gz.Budget(0.3), gz.Targets(npv=0.9, ppv=0.6)):
        assert gz.select_band(rule, table=table) == gz.select_band(rule, **data)
    for kind in (gz.IndetSnSpArray, gz.IndetSnEqSpGraph):
        np.testing.assert_allclose(kind.build(table=table).sn, kind.build(**data).sn, rtol=1e-13)
    area = gz.IndetRocCurve.build(**data).auc()
    assert gz.IndetRocCurve.build(table=table).auc() == pytest.approx(area, 1e-13)
    row = gz.IndetSnSpArray.build(0, 1, **data)
    assert row.eval(table=table).sp == pytest.approx(row.sp, 1e-13)


@pytest.mark.parametrize("method", ["wilson", "auto"])
@pytest.mark.parametrize("weights", WEIGHTS)
def test_evaluate_gives_what_the_rows_give(weights, method):
    data = rows(weights)
    given = {"statistics": ADDED, "method": method, "prevalence": 0.1, "rng": 0}
    from_table, from_rows = (
        gz.evaluate(BAND, **d, **given) for d in ({"table": table_of(data)}, data)
    )
    # A table keeps the sums of the weights and of their squares, but only about the heaviest.
    mine, theirs = figures(from_table), figures(from_rows)
    np.testing.assert_allclose(mine[:, 0], theirs[:, 0], rtol=1e-9)
    np.testing.assert_allclose(mine, theirs, rtol=1e-9 if weights == "none" else 0.05)
    assert from_table.note_codes == from_rows.note_codes


@pytest.mark.parametrize(
    "choice", [BAND, gz.Budget(0.3), gz.Targets(sn=0.8, sp=0.8, confidence=0.8)]
)
@pytest.mark.parametrize(("count", "decimals"), [(400, 1), (3000, 9)])
def test_a_table_of_few_repeats_has_the_rows_own_resamples(choice, count, decimals):
    data, options = (
        rows(count=count, decimals=decimals),
        {"statistics": ADDED, "num_bootstrap": 80, "rng": 1},
    )
    from_table = gz.bootstrap_ci(choice, table=table_of(data), **options)
    np.testing.assert_allclose(
        figures(from_table), figures(gz.bootstrap_ci(choice, **data, **options)), rtol=1e-9
    )


@pytest.mark.parametrize("weights", ["none", "any"])
@pytest.mark.parametrize("choice", [BAND, gz.Budget(0.3)])
def test_a_table_of_many_repeats_varies_as_the_rows_do(choice, weights):
    data, options = rows(weights, 20_000), {"statistics": ADDED, "num_bootstrap": 1500, "rng": 1}
    from_table = gz.bootstrap_ci(choice, table=table_of(data), **options)
    from_rows = gz.bootstrap_ci(choice, **data, **options)
    for name in ("sn", "ppv", "auroc", "prevalence", "ap", "f1"):
        mine, theirs = from_table[name], from_rows[name]
        spread = theirs.distribution.std()
        assert mine.distribution.std() == pytest.approx(spread, rel=0.1)
        assert mine.distribution.mean() == pytest.approx(theirs.distribution.mean(), abs=spread / 6)
        assert mine.estimate == pytest.approx(theirs.estimate, abs=spread / 4)


def test_a_trillion_rows():
    table = gz.ScoreTable.from_rows(y_true=[0, 0, 0, 1, 1, 0], y_score=[0, 0, 1, 1, 0, 0])
    for _ in range(38):
        table += table
    result = gz.bootstrap_ci(gz.Band(0.5, 0.5), table=table, method="bca", statistics=ADDED, rng=0)
    sn = result["sn"]
    assert (sn.numerator, sn.denominator) == (2**38, 2**39)
    assert sn.high - sn.low == pytest.approx(2 * 1.96 * 0.5 / 2**19.5, rel=0.08)
    assert 0 < result["ap"].high - result["ap"].low < 1e-5


def test_a_table_with_a_rare_class_gives_the_figures_of_its_rows():
    rng = np.random.default_rng(0)
    y = rng.random(200_000) < 0.001
    data = {"y_true": y, "y_score": 1 / (1 + np.exp(-rng.normal(size=len(y)) - 3 * y))}
    for added in (
        {"a": gz.stats.PartialAuc(sn=(0.5, 0.9)), "b": gz.stats.SpecificityAt(0.7), **ADDED},
        {"a": gz.stats.SensitivityAt(0.99), "b": gz.stats.PartialAuc(sp=(0.99, 1))},
        {"a": gz.stats.NetBenefit(0.9)},
    ):
        options = {"statistics": added, "num_bootstrap": 300, "rng": 0}
        mine, theirs = (
            gz.bootstrap_ci(BAND, **d, **options) for d in ({"table": table_of(data)}, data)
        )
        np.testing.assert_allclose(figures(mine)[:, 0], figures(theirs)[:, 0], rtol=1e-12)
        assert mine["a"].distribution.std() == pytest.approx(theirs["a"].distribution.std(), 0.2)
        assert "few-scores" not in mine.note_codes


@pytest.mark.parametrize("weights", ["none", "whole"])
def test_calibration_from_a_table(weights):
    data = rows(weights)
    risks = (1 / (1 + np.exp(1 - data.pop("y_score")))).round(1)
    table, data = table_of(data | {"y_score": risks}), data | {"y_prob": risks}
    for strategy in ("uniform", "quantile"):
        mine, theirs = (gz.reliability(**d, strategy=strategy) for d in ({"table": table}, data))
        for name, value in vars(theirs).items():
            np.testing.assert_allclose(getattr(mine, name), value, rtol=1e-7, err_msg=name)
    mine, theirs = (gz.bootstrap_calibration(**d, rng=0) for d in ({"table": table}, data))
    np.testing.assert_allclose(
        figures(mine), figures(theirs), atol=1e-9 if weights == "none" else 0.01
    )


TABLE = gz.ScoreTable.from_rows(y_true=[0, 1], y_score=[1, 2])
SOFT = gz.ScoreTable.from_rows(y_true=[0.2, 1], y_score=[0, 1])
HUGE = gz.ScoreTable.from_rows(y_true=[0, 1], y_score=[0, 1], weights=[1e200, 3.3e190])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gz.bootstrap_ci(table=TABLE, clusters=[1, 2]), "clusters needs rows, as a Score"),
        (lambda: gz.bootstrap_curve("roc", table=TABLE, strata=[1, 2]), "strata needs rows"),
        (lambda: gz.bootstrap_difference(table=TABLE), "a paired comparison needs rows"),
        (lambda: gz.delong_test(table=TABLE), "a paired comparison needs rows"),
        (lambda: gz.bootstrap_calibration(table=TABLE, baseline=[0, 1]), "a paired comparison"),
        (lambda: gz.evaluate(y_true=[0, 1], y_score=TABLE), "which goes in as table="),
        (lambda: gz.evaluate(table=TABLE, weights=[1, 2]), "pass it without weights"),
        (lambda: gz.evaluate(y_true=[0, 1]), "y_score is missing; pass y_true and y_score, or t"),
        (lambda: gz.evaluate(table=np.ones((2, 3))), "table has type ndarray; pass a grayzone.S"),
        (lambda: gz.evaluate(table=table_of(rows(), slice(0))), "table has no rows"),
        (lambda: gz.evaluate(table=SOFT), "labels between 0 and 1"),
        (lambda: gz.evaluate(table=HUGE), "weights as extreme as 1e.200"),
        (lambda: gz.reliability(table=TABLE), "needs probabilities, but a score is 2.0"),
        (lambda: TABLE.coarsen(0), "bits = 0; pass a whole number from 1 to 52"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_tables_resamples_are_the_same_drawn_alone_or_side_by_side():
    rng = np.random.default_rng(0)
    y = rng.random(200_000) < 0.002
    table = gz.ScoreTable.from_rows(y_true=y, y_score=rng.normal(size=len(y)) + y)

    def areas(count):
        result = gz.bootstrap_ci(gz.Band(0, 1), table=table, num_bootstrap=count, rng=0)
        return result["auroc"].distribution.tolist()

    many = areas(100)
    assert len(set(many)) == 100
    for count in (5, 23, 45):  # each ends in a group of another size
        assert areas(count) == many[:count]

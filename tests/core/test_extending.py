"""Users' own rules and statistics."""

import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats as scipy_stats

import grayzone as gz
from helpers import binormal

METHODS = "auto", "percentile", "basic", "bca"
ROWS = binormal(240)
PATIENTS = np.arange(240) // 3
DESIGNS = {
    "plain": {},
    "clusters": {"clusters": PATIENTS},
    "strata and weights": {"strata": ROWS["y_true"], "weights": 0.1 * (1 + PATIENTS % 4)},
}
SEEDED = {"num_bootstrap": 100, "rng": 0}


@dataclass
class Borrowed(gz.Rule):
    inner: gz.Rule

    def choose(self, table):
        return self.inner.choose(table)


def mean_score(y_true, y_score, sample_weight):
    return np.average(y_score, weights=sample_weight)


@pytest.mark.parametrize("data", [ROWS, {"table": gz.ScoreTable.from_rows(**ROWS)}])
def test_a_function_can_use_the_labels_as_a_mask(data):
    def gap(y_true, y_score, sample_weight):
        means = (np.average(y_score[k], weights=sample_weight[k]) for k in (y_true, ~y_true))
        return np.subtract(*means)

    y, s = ROWS.values()
    found = gz.bootstrap_ci(**data, statistics={"gap": gap}, **SEEDED)["gap"]
    assert found.estimate == pytest.approx(s[y == 1].mean() - s[y == 0].mean())
    assert found.distribution.mean() == pytest.approx(found.estimate, abs=0.05)


def test_a_new_rule_and_statistic_run_clustered_on_dask():
    class MiddleFifth(gz.Rule):
        def choose(self, table):
            reached = np.cumsum(table.negatives + table.positives)
            cuts = reached.searchsorted(reached[-1] * np.array([0.4, 0.6]), "right")
            return gz.Band(*table.thresholds[cuts])

    class Missed(gz.stats.Statistic):
        label, bounds = "Positives ruled out", (0, 1)

        def compute(self, table, band):
            return np.average(table.scores < band.lower, weights=table.positives)

    added = {"missed": Missed(), "mean": lambda y, s, sample_weight: s.mean()}
    job = {**ROWS, "clusters": PATIENTS, "statistics": added, **SEEDED}
    client = pytest.importorskip("distributed").Client
    with client(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster:
        result = gz.bootstrap_ci(MiddleFifth(), **job, executor=cluster)
        with pytest.raises(ZeroDivisionError):
            gz.bootstrap_ci(failing_rule(), **job, executor=cluster)
    assert result.to_json() == gz.bootstrap_ci(MiddleFifth(), **job).to_json()
    assert result["indet_frac"].apparent == 0.2
    np.testing.assert_allclose(
        result["missed"].distribution, 1 - result["sn_rule_out"].distribution
    )
    assert result["missed"].label == "Positives ruled out"


def failing_rule():
    class Failing(gz.Rule):
        def choose(self, table):
            return gz.Band(0, 1 / (len(table.scores) == 240))  # it fails only in resamples

    return Failing()


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("rule", [gz.Budget(0.3), gz.Targets(sn=0.9, sp=0.9)])
def test_a_rule_in_python_sees_the_resamples_that_rust_does(rule, design):
    rows = ROWS | {"y_score": np.float32(ROWS["y_score"].round(1))}
    mine, built_in = (
        gz.bootstrap_ci(r, **rows, **design, **SEEDED) for r in (Borrowed(rule), rule)
    )
    for name, each in built_in.items():
        np.testing.assert_array_equal(mine[name].distribution, each.distribution)
        assert mine[name] == each or name in ("lower", "upper")
    assert mine["lower"].method == "withheld"  # nothing says that its threshold is a quantile


@pytest.mark.parametrize("method", METHODS[1:])
def test_what_an_unknown_rule_holds_at_a_target_is_found(method):
    rule = gz.Targets(sn=0.9, sp=0.9)
    mine, built_in = (
        gz.bootstrap_ci(r, **ROWS, method=method, **SEEDED) for r in (Borrowed(rule), rule)
    )
    assert mine["sn_rule_out"].method == "corrected-clopper-pearson"
    assert [mine[n] for n in ("sn_rule_out", "sp_rule_in", "ppv")] == [
        built_in[n] for n in ("sn_rule_out", "sp_rule_in", "ppv")
    ]


def test_a_subclass_that_chooses_in_its_own_way_is_not_run_as_its_parent():
    class Capped(gz.Budget):
        def choose(self, table):
            return gz.Band(super().choose(table).lower, 9)

    assert set(gz.bootstrap_ci(Capped(0.2), **ROWS, **SEEDED)["upper"].distribution) == {9}


def test_a_rule_owns_its_words_its_json_and_its_needs():
    class Plain(gz.Rule):
        def __init__(self):
            self.cut, self.kind, self._hidden = np.float32(0.5), np, 1

        def choose(self, table):
            return gz.Band(self.cut, self.cut) if table.scores[0] == ROWS["y_score"].min() else None

    class Strict(Plain):
        needs_independent_rows = True

    result = gz.bootstrap_ci(Plain(), **ROWS, statistics={"mean": mean_score}, **SEEDED)
    assert json.loads(result.to_json())["rule"] == {"name": "Plain", "cut": 0.5, "kind": repr(np)}
    assert "chosen by Plain(cut=0.5, kind=" in repr(result)
    assert Plain().describe().startswith("The thresholds were chosen by the rule Plain(cut=0.5")
    failed = result["sn"].num_undefined
    assert (20 < failed < 55, result["mean"].num_undefined) == (True, 0)
    assert f"No band met the rule in {failed} of the 100" in " ".join(result.notes)
    with pytest.raises(ValueError, match="holds only for independent cases"):
        gz.bootstrap_ci(Strict(), **ROWS, clusters=PATIENTS)
    with pytest.raises(ValueError, match="no band meets Plain"):
        gz.select_band(Plain(), y_true=[0, 1], y_score=[0, 1])


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("method", METHODS[1:])
def test_a_function_gets_the_same_resamples_and_limits(method, design):
    metrics = pytest.importorskip("sklearn.metrics")
    added = {"ours": gz.stats.AveragePrecision(), "theirs": metrics.average_precision_score}
    options = {"statistics": added, "method": method, **design, "num_bootstrap": 40, "rng": 0}
    other = {"y_score_a": ROWS["y_score"], "y_score_b": ROWS["y_score"].round()}
    paired = gz.bootstrap_difference(y_true=ROWS["y_true"], **other, **options)
    for result in (gz.bootstrap_ci(**ROWS, **options), paired):
        ours, theirs = (
            [e.estimate, e.low, e.high, *e.distribution] for e in map(result.get, added)
        )
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("count", [40, 600])
def test_bca_of_a_function_agrees_with_scipy(count):
    scores = np.random.default_rng(1).lognormal(0, 1.5, count)
    rows = {"y_true": np.arange(count) % 2, "y_score": scores, "statistics": {"m": mean_score}}
    ours = gz.bootstrap_ci(**rows, method="bca", num_bootstrap=8000, rng=0)["m"]
    resamples = scipy_stats.bootstrap([scores], np.mean, n_resamples=9, random_state=0)
    resamples.bootstrap_distribution = ours.distribution
    theirs = scipy_stats.bootstrap([scores], np.mean, n_resamples=0, bootstrap_result=resamples)
    tolerance = (1e-9 if count == 40 else 0.03) * (ours.high - ours.low)
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=tolerance)


def test_a_function_is_given_rows_as_scikit_learn_expects_them():
    seen = []

    def spy(y_true, y_score, sample_weight):
        seen.append((set(y_true), y_score.dtype, set(sample_weight), np.sum(sample_weight > 0)))
        y_score[:] = 0  # which must harm nothing
        return np.float32(1)

    rows = {"y_true": [0, 0, 0, 1], "y_score": np.float32([1, 2, 3, 4]), "weights": [0.3] * 4}
    result = gz.bootstrap_ci(**rows, statistics={"spy": spy}, method="percentile", **SEEDED)
    assert all(call == ({0, 1}, np.float32, {0.3}, 4) for call in seen[:50])
    assert result["spy"].num_undefined == result["auroc"].num_undefined > 10
    assert result["auroc"].estimate == 1
    positives = {"n": lambda y, s, sample_weight: y.sum()}
    assert gz.evaluate(y_true=[0, 0], y_score=[1, 2], statistics=positives)["n"].estimate == 0


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(2)])
def test_an_error_in_users_code_reaches_them_as_it_is(executor):
    error = ValueError("mine")

    def fails(y_true, y_score, sample_weight):
        if len(np.unique(y_score)) < 240:
            raise error
        return 0

    with pytest.raises(ValueError, match="mine") as caught:
        gz.bootstrap_ci(**ROWS, statistics={"f": fails}, executor=executor)
    assert (caught.value, caught.traceback[-1].name) == (error, "fails")
    with pytest.raises(ZeroDivisionError):
        gz.bootstrap_ci(failing_rule(), **ROWS, executor=executor)


def test_wrong_answers_from_users_code_are_named():
    class Pair(gz.Rule):
        def choose(self, table):
            return 0, 1

    with pytest.raises(ValueError, match=r"Pair.choose returned \(0, 1\); return a grayzone.Band"):
        gz.select_band(Pair(), **ROWS)
    with pytest.raises(ValueError, match=r"the statistic 'f' returned \[1\]; return one number"):
        gz.bootstrap_ci(**ROWS, statistics={"f": lambda *_, **__: [1]})


def test_memory_does_not_grow_with_rows_times_resamples():
    rows, peaks = binormal(20_000), []
    for count in (2, 4, 100):
        tracemalloc.start()
        gz.bootstrap_ci(
            Borrowed(gz.Budget(0.2)), **rows, statistics={"m": mean_score}, num_bootstrap=count
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


class RuledOut(gz.stats.Statistic):
    bounds = 0, 1

    def compute(self, table, band):
        return np.average(table.scores >= band.lower, weights=table.positives)


@pytest.mark.parametrize("method", METHODS)
def test_a_statistic_that_the_rule_holds_still_gets_its_true_spread(method):
    options = {"statistics": {"mine": RuledOut()}, "method": method, "num_bootstrap": 300, "rng": 0}
    result = gz.bootstrap_ci(gz.Targets(sn=0.9, sp=0.9), **binormal(1000), **options)
    mine, usual = result["mine"], result["sn_rule_out"]
    assert (mine.low, mine.high) == pytest.approx((usual.low, usual.high), abs=0.01)


def test_a_wrapped_rule_that_fails_in_some_resamples_is_counted_as_the_rule_itself_is():
    rule, rows = gz.Targets(npv=0.9, ppv=0.8), binormal(60, seed=1)
    mine, built_in = (gz.bootstrap_ci(r, **rows, **SEEDED) for r in (Borrowed(rule), rule))
    assert mine["sn"].num_undefined == built_in["sn"].num_undefined > 0


def test_what_a_class_declares_is_checked():
    class Mistyped(Borrowed):
        held_at_target = ("sensitivity",)

    class Percent(gz.stats.AveragePrecision):
        def compute(self, table, band=None):
            return 100 * super().compute(table)

    class Exhausted(gz.Rule):
        def choose(self, table):
            return next(iter([gz.Band(0, 1)][: len(table.scores) == 240]))

    with pytest.raises(ValueError, match="band.held_at_target = .'sensitivity',.; give a tuple"):
        gz.bootstrap_ci(Mistyped(gz.Budget(0)), **ROWS)
    with pytest.raises(ValueError, match=r"outside its bounds \(0, 1\)"):
        gz.bootstrap_ci(**ROWS, statistics={"ap": Percent()})
    with pytest.raises(StopIteration):
        gz.bootstrap_ci(Exhausted(), **ROWS)


def test_a_report_takes_a_new_rule_and_statistic():
    pytest.importorskip("pyarrow")

    @dataclass(slots=True)
    class Fixed(gz.Rule):
        at: float

        def choose(self, table):
            return gz.Band(self.at, 1)

        def describe(self):
            return "A committee chose the band."

    columns = {"label": "y_true", "score": "y_score", "num_bootstrap": 50}
    report = gz.make_report(ROWS, **columns, rules=Fixed(0), statistics={"mine": RuledOut()})
    record = json.loads(report.to_json())
    value = record["statistics"]["sn_rule_out"]["estimate"]
    assert record["rule"] == {"name": "Fixed", "at": 0}
    assert "A committee chose the band." in record["methods"]
    lines = str(report).splitlines()
    assert ["RuledOut", f"{value:.3f}"] in [line.split()[:2] for line in lines]


def test_a_function_that_ignores_weights_or_wants_decisions_is_pointed_out():
    added = {"plain": lambda y, s, sample_weight: s.mean(), "weighted": mean_score}
    assert gz.evaluate(**ROWS, statistics=added)["plain"].estimate == pytest.approx(
        ROWS["y_score"].mean()
    )
    table = gz.ScoreTable.from_rows(**ROWS | {"y_score": ROWS["y_score"].round()})
    weighted = ROWS | {"weights": 1 + PATIENTS % 2}
    for rows in ({"table": table}, weighted, ROWS | {"prevalence": 0.1}):
        with pytest.raises(ValueError, match="'plain' ignores sample_weight"):
            gz.bootstrap_ci(gz.Band(0, 1), **rows, statistics=added, **SEEDED)
    top = {"top": lambda y, s, sample_weight: s.max()}  # which no weight could change
    assert gz.evaluate(**weighted, statistics=top)["top"].estimate == ROWS["y_score"].max()
    with pytest.raises(TypeError) as caught:
        gz.evaluate(**ROWS, statistics={"f": lambda y, s: 0})
    assert caught.value.__notes__[0].startswith("This came from statistics['f']. It is called as")

"""What holds for every public function of rows, whatever form they come in."""

import dataclasses
import itertools
import json
import pickle
import warnings

import numpy as np
import pytest

import grayzone as gz
from helpers import FIXTURES, misaligned

BAND, SEEDED = gz.Band(0.25, 0.75), {"num_bootstrap": 20, "rng": 0}


def rows(y, s, w):
    return {"y_true": y, "y_score": s, "weights": w}


def two_models(y, s, w):
    return {"y_true": y, "y_score_a": s, "y_score_b": y, "weights": w}


def logits(s):
    return np.stack([np.zeros_like(s), s], axis=-1).reshape(-1, 2)


def centred(s):
    """Logits that favour the first class for a low score."""
    return np.stack([np.full(np.shape(s), 0.5), s], axis=-1).reshape(-1, 2)


def in_chunks(y, s, w, **options):
    """The table of three uneven batches, one of them empty."""
    columns = {name: np.ravel(each) for name, each in rows(y, s, w).items() if each is not None}
    parts = slice(7), slice(0), slice(7, None)
    chunks = ({name: each[part] for name, each in columns.items()} for part in parts)
    return gz.ScoreTable.from_chunks(chunks, weights=None if w is None else "weights", **options)


def revived(table):
    table = pickle.loads(pickle.dumps(table))
    return table.scores, table.negatives, table.positives


def curve(kind):
    return lambda *d: gz.bootstrap_curve(kind, **rows(*d), **SEEDED)


ADDED = {
    "f2": gz.stats.FScore(2),
    "mcc": gz.stats.Mcc(),
    "cost": gz.stats.Cost(fp=4, fn=9, indet=1),
    "benefit": gz.stats.NetBenefit(0.3),
    "partial": gz.stats.PartialAuc(sp=(0.7, 1)),
    "sn_at": gz.stats.SensitivityAt(sp=0.8),
    "sp_at": gz.stats.SpecificityAt(sn=0.8),
}
OTHER_GROUP = gz.evaluate(counts=[45, 5, 10, 14, 56, 8])
# Each takes labels, scores from 0 to 1, and weights.
WEIGHTED = {
    "graph": lambda *d: gz.IndetSnEqSpGraph.build(**rows(*d)),
    "frontier": lambda *d: gz.IndetSnSpArray.build(**rows(*d)).roc_curve(0.3),
    "auc": lambda *d: gz.IndetRocCurve.build(**rows(*d)).auc(),
    "eval": lambda *d: gz.IndetSnSpArray(0.25, 0.75, 0, 0, 0).eval(**rows(*d)),
    "select_band": lambda *d: gz.select_band(gz.Targets(sn=0.8, sp=0.8), **rows(*d)),
    "costs": lambda *d: gz.select_band(gz.Costs(fp=4, fn=9, indet=1, max_indet=0.3), **rows(*d)),
    "floor": lambda *d: gz.select_band(gz.Budget(0.3, sn=0.8), **rows(*d)),
    "risk_coverage": lambda y, s, w: gz.selective.risk_coverage(score=s, loss=y, weights=w),
    "evaluate": lambda *d: gz.evaluate(BAND, **rows(*d)),
    "delong_test": lambda *d: gz.delong_test(**two_models(*d)),
    "bootstrap_ci": lambda *d: gz.bootstrap_ci(gz.Budget(0.3), **rows(*d), method="bca", **SEEDED),
    "difference": lambda *d: gz.bootstrap_difference(BAND, BAND, **two_models(*d), **SEEDED),
    "calibration": lambda y, s, w: gz.bootstrap_calibration(
        y_true=y, y_prob=s, weights=w, **SEEDED
    ),
    "table": lambda *d: gz.evaluate(BAND, table=gz.ScoreTable.from_rows(**rows(*d))),
    "added": lambda *d: gz.bootstrap_ci(
        **rows(*d), statistics={"ap": gz.stats.AveragePrecision()}, method="bca", **SEEDED
    ),
    "curve": lambda *d: gz.bootstrap_curve("roc", **rows(*d), **SEEDED),
    "reliability": lambda y, s, w: gz.reliability(y_true=y, y_prob=s, weights=w),
    **{kind: curve(kind) for kind in ("precision_recall", "net_benefit", "calibration")},
    "youden": lambda *d: gz.select_band(gz.Youden(), **rows(*d)),
    "predictive": lambda *d: gz.select_band(gz.Targets(npv=0.6, prevalence=0.2), **rows(*d)),
    "select_bands": lambda *d: gz.select_bands(gz.Budget(0.3), **rows(*d), cuts=[0, 0.5]),
    "labeled": lambda y, s, w: gz.BinaryLabeledScores(s, y, w).indet_sn_sp_array().roc_curve(0.3),
    "chunks": lambda *d: revived(in_chunks(*d)),
    "coarse": lambda *d: revived(in_chunks(*d, bits=2, keep=BAND, probabilities=True)),
    "table_ci": lambda *d: gz.bootstrap_ci(gz.Youden(), table=in_chunks(*d), **SEEDED),
    "auto": lambda *d: gz.bootstrap_ci(gz.Budget(0.3), **rows(*d), statistics=ADDED, **SEEDED),
    "evaluate_auto": lambda *d: gz.evaluate(BAND, **rows(*d), statistics=ADDED, rng=0),
    "groups": lambda *d: gz.compare_groups(gz.evaluate(BAND, **rows(*d)), OTHER_GROUP),
    "threshold": lambda y, s, w: gz.selective.select_threshold(
        score=s, loss=np.asarray(y) == 0, risk=0.3, weights=w
    ),
    "temperature": lambda y, s, w: gz.selective.fit_temperature(centred(s), y_true=y, weights=w),
    "risk_band": lambda y, s, w: gz.bootstrap_curve(
        "risk_coverage", score=s, loss=y, weights=w, **SEEDED
    ),
    "selective_difference": lambda y, s, w: gz.selective.bootstrap_difference(
        score_a=s, score_b=y, loss=y, weights=w, coverage=0.5, **SEEDED
    ),
}
UNWEIGHTED = {
    "confusion": lambda y, s, _: gz.binary_indet_confusion_matrix(s, y, 0.25, 0.75),
    "scores": lambda y, s, _: np.sort(gz.selective.scores_from_logits(logits(s))),
    "selective": lambda y, s, _: gz.selective.bootstrap_ci(score=s, loss=y, risk=0.5, **SEEDED),
    "guarantee": lambda y, s, _: gz.select_band(
        gz.Targets(sn=0.5, sp=0.5, confidence=0.6), y_true=y, y_score=s
    ),
    "midpoints": lambda y, s, _: gz.midpoints_with_infs(s),
    "ece": lambda y, s, _: gz.expected_calibration_error(7, logits(s), y),
    "decomposition": lambda y, s, _: gz.brier_decomposition(y, logits(s)),
    "quantiles": lambda y, s, _: gz.expected_calibration_error_quantiles(np.ravel(y), -np.ravel(s))[
        :5
    ],
}
BY_POSITION = {
    "decide": lambda y, s, _: BAND.decide(s),
    "levels": lambda y, s, _: gz.Bands([BAND, gz.Band(0.5, 0.9)], [1, 2]).decide(np.ravel(s)),
    "pareto": lambda y, s, w: gz.pareto_2d_indices(s, w),
    "records": lambda y, s, _: gz.running_argmax_indices(s),
    "brier": lambda y, s, _: gz.brier_score(y, logits(s)),
    "top_label": lambda y, s, _: gz.top_label(y_true=y, y_prob=np.c_[s, np.subtract(1, s)]),
    "multinomial": lambda y, s, w: gz.bootstrap_confusion_matrix(w, 3, rng=0),
    "stats": lambda y, s, w: gz.cms_to_stats(np.resize(w, 6)),
    "counts": lambda y, s, w: gz.evaluate(counts=np.resize(w, 6)),
}
EVERY = WEIGHTED | UNWEIGHTED | BY_POSITION


def each(calls):
    return pytest.mark.parametrize("call", calls.values(), ids=calls)


def numbers(result, skip=()):
    if isinstance(result, gz.Evaluation | dict):
        result = list(result.values())
    elif dataclasses.is_dataclass(result):
        if (
            skip and getattr(result, "apparent", None) is not None
        ):  # the optimism is a figure of sampling too
            skip = (*skip, "estimate")
        result = [value for name, value in vars(result).items() if not name.endswith(skip)]
    if isinstance(result, list | tuple):
        return np.concatenate([numbers(part, skip) for part in result])
    return np.ravel([] if result is None or isinstance(result, str) else result).astype(float)


def problem(seed):
    rng = np.random.default_rng(seed)
    y = np.r_[0, 1, rng.integers(0, 2, 40)]
    return y, (rng.integers(0, 12, 42) + 5 * y) / 16, np.r_[1, 1, rng.integers(0, 4, 40)], rng


FORMS = [
    np.ndarray.tolist,
    misaligned,
    lambda a: a[:, None],
    lambda a: np.repeat(a, 3)[::3],
    lambda a: a[::-1].copy()[::-1],
    lambda a: a.astype(a.dtype.newbyteorder()),
    *(lambda a, t=t: a.astype(t) for t in (object, np.longdouble, np.float32, np.float16)),
    lambda a: a.astype(np.uint8) if a.dtype.kind == "i" else np.ma.array(a),
]


@each(EVERY)
def test_dtypes_shapes_and_strides_change_nothing_and_inputs_stay(call):
    for seed in range(25):
        *plain, rng = problem(seed)
        given = [
            FORMS[k](column)
            for k, column in zip(rng.integers(len(FORMS), size=3), plain, strict=True)
        ]
        before = pickle.dumps(given)
        np.testing.assert_allclose(numbers(call(*given)), numbers(call(*plain)), atol=1e-6)
        assert pickle.dumps(given) == before


@each(WEIGHTED | UNWEIGHTED)
def test_the_order_of_rows_does_not_matter(call):
    for seed in range(10):
        *columns, rng = problem(seed)
        order = rng.permutation(42)
        shuffled = call(*(column[order] for column in columns))
        np.testing.assert_allclose(numbers(shuffled), numbers(call(*columns)), atol=1e-9)


@each(WEIGHTED)
def test_whole_weights_give_the_estimates_of_repeated_rows(call):
    of_sampling = (
        "low",
        "high",
        "_cases",
        "p_value",
        "distribution",
        "undefined",
        "floor",
        "debiased",
    )
    for seed in range(10):
        y, s, w, _ = problem(seed)
        results = call(y, s, w), call(y.repeat(w), s.repeat(w), None)
        weighted, repeated = (numbers(result, (*of_sampling, "certain")) for result in results)
        np.testing.assert_allclose(weighted, repeated, atol=1e-8)


def from_table(table):
    return [
        revived(table),
        gz.select_band(gz.Costs(fp=4, fn=9, indet=1), table=table),
        gz.bootstrap_ci(gz.Budget(0.3), table=table, statistics=ADDED, **SEEDED),
        gz.bootstrap_curve("roc", table=table, **SEEDED),
        gz.bootstrap_calibration(table=table, **SEEDED),
    ]


@pytest.mark.parametrize("scale", [None, 1, 0.1, 1e-30, 1e30])
def test_batches_change_no_estimate_or_seeded_limit(scale):
    for seed in range(5):
        y, s, w, _ = problem(seed)
        w = scale and w * scale
        whole = from_table(gz.ScoreTable.from_rows(**rows(y, s, w)))
        np.testing.assert_allclose(numbers(from_table(in_chunks(y, s, w))), numbers(whole), 1e-7)


ODD_VALUES = [np.nan, np.inf, -np.inf, -1, -0.0, 0.5, 2, 5e-324, 1e-200, 1e200, 1.7e308, 2**70]
ODD_COLUMNS = [[], [1], 1, "ab", [None] * 42, ["1"] * 42, np.ones((2, 21)), np.ones(42, complex)]


@each(EVERY)
def test_odd_values_give_an_answer_or_an_error_with_a_remedy(call):
    answers = 0
    for seed in range(150):
        *columns, rng = problem(seed)
        column = rng.integers(3)
        if seed % 5 == 0 and call in WEIGHTED.values():
            columns[column] = ODD_COLUMNS[rng.integers(len(ODD_COLUMNS))]
        else:
            columns[column] = columns[column].astype(float)
            columns[column][:: rng.choice([1, 2, 50])] = rng.choice(np.array(ODD_VALUES, float))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)
                result = call(*columns)
        except ValueError as error:
            assert "; " in str(error), seed  # noqa: PT017
            continue
        answers += 1
        assert repr(result)
        for found in result.values() if isinstance(result, gz.Evaluation) else ():
            assert found.low <= found.high or found.method in ("none", "withheld"), (seed, found)
    assert answers > 10


def test_a_damaged_band_file_loads_as_it_reads_or_is_refused(tmp_path):
    path, rng, outcomes = tmp_path / "band.json", np.random.default_rng(0), set()
    for _ in range(2000):
        content = bytearray((FIXTURES / "band-1.json").read_bytes())
        start = rng.integers(len(content))
        content[start : start + rng.integers(4)] = rng.choice(
            list(b'019.e-"[{,\xff\0 n'), rng.integers(3)
        ).tolist()
        path.write_bytes(content)
        try:
            band = gz.Band.load(path)
        except ValueError as error:
            outcomes.add("band.json is not a usable band file" in str(error))
        else:
            outcomes.add("loaded")
            assert band == gz.Band(*(float(json.loads(content)[k]) for k in ("lower", "upper")))
    assert outcomes == {True, "loaded"}


@pytest.mark.parametrize(
    "call",
    [
        lambda n: gz.expected_calibration_error(n, [[0, 1]], [1]),
        lambda n: gz.expected_calibration_error_quantiles([1], [0], n),
        lambda n: gz.reliability(y_true=[1], y_prob=[1], num_bins=n),
        lambda n: gz.bootstrap_confusion_matrix([1], n),
        lambda n: gz.bootstrap_calibration(y_true=[1], y_prob=[1], num_bootstrap=n),
        gz.set_num_threads,
    ],
)
def test_absurd_counts_are_refused(call):
    for count in (-1, 10**10, 10**30, 2.5):
        with pytest.raises(ValueError, match="pass a whole number"):
            call(count)


@pytest.mark.parametrize("kind", ["f2", ">f8", "g", "M8[s]", ">m8[D]", "U2"])
def test_the_type_of_the_ids_changes_nothing(kind):
    y, s, _, rng = problem(0)
    ids = rng.integers(-5, 6, 42)
    given = ids.astype(kind)
    if given.dtype.kind == "f":
        given[np.flatnonzero(ids == 0)[0]] = -0.0
    found, expected = (
        numbers(gz.bootstrap_ci(BAND, y_true=y, y_score=s, clusters=each, **SEEDED))
        for each in (given, ids)
    )
    np.testing.assert_array_equal(found, expected)


def report(y, s, w):
    pytest.importorskip("python_calamine")
    data = {"y": y, "s": s, "w": w, "site": np.array(["north", "south"])[np.equal(w, 1) * 1]}
    roles = {"label": "y", "score": "s", "weight": "w", "by": "site", "risk": "s"}
    return gz.make_report(data, **roles, rules=gz.Budget(0.3), **SEEDED)


def test_a_report_ignores_the_order_of_rows():
    for seed in range(3):
        *columns, rng = problem(seed)
        order = rng.permutation(42)
        found, expected = (
            json.loads(each.to_json(), parse_float=lambda text: round(float(text), 7))
            for each in (report(*(column[order] for column in columns)), report(*columns))
        )
        assert found == expected


def test_odd_values_give_a_report_or_an_error_with_a_remedy():
    outcomes = set()
    for column, value in itertools.product(range(3), ODD_VALUES):
        columns = [each.astype(float) for each in problem(0)[:3]]
        columns[column][::9] = value
        try:
            made = report(*columns)
        except ValueError as error:
            outcomes.add("error" if "; " in str(error) else str(error))
        else:
            outcomes.add("report" if str(made) and json.loads(made.to_json()) else "empty")
    assert outcomes == {"report", "error"}


@pytest.mark.parametrize("name", ["expected", "goal", "half_width", "prevalence", "power", "alpha"])
def test_odd_values_give_a_sample_size_or_an_error_with_a_remedy(name):
    pilot = {"expected": [40, 1, 2, 1, 40, 2], "goal": {"sn": 0.5}}
    for usual in ({"expected": 0.9, "goal": 0.6}, {"expected": 0.9, "half_width": 0.1}, pilot):
        for value in [*ODD_VALUES, *ODD_COLUMNS, 1 - 1e-16, [1.7e308] * 6]:
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore", UserWarning)
                    size = gz.sample_size(**usual | {name: value})
            except ValueError as error:
                assert "pass " in str(error) or "; " in str(error), value  # noqa: PT017
            else:
                assert (type(size), size > 0) == (int, True), (usual, value)

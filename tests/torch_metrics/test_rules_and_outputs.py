"""`BandSearch` with any rule and several outputs, and `SelectiveRisk`."""

import math
from unittest import mock

import numpy as np
import pytest
import torch
from torchmetrics import MetricCollection

import grayzone as gz
import grayzone.torch as gzt
from grayzone.torch._metric import _wire_device

_rng = np.random.default_rng(0)
Y = torch.tensor(_rng.random((300, 3)) < [0.2, 0.5, 0.4]).long()
S = torch.tensor(_rng.normal(size=(300, 3))) + Y * torch.tensor([1, 2, 3])
W = torch.tensor(_rng.integers(0, 4, (300, 3)))
NAMES, UNDECIDED = ["a", "b", "c"], gz.Band(-math.inf, math.inf)


def figures(metric, *batch, **named):
    metric.update(*batch, **named)
    return {name: value.item() for name, value in metric.compute().items()}


@pytest.mark.parametrize(
    ("rule", "tag"),
    [
        (gz.Targets(sn=0.9, ppv=0.5, prevalence=0.1), "targets"),
        (gz.Costs(fp=4, fn=10, indet=1), "costs"),
        (gz.Budget(0.3, sn=0.8), "budget"),
    ],
)
def test_a_rule_logs_what_evaluate_says_of_its_band(rule, tag):
    rows = {"y_true": Y[:, 1], "y_score": S[:, 1], "weights": W[:, 1]}
    search, band = gzt.BandSearch([0.4, rule]), gz.select_band(rule, **rows)
    found = figures(search, S[:, 1], Y[:, 1], W[:, 1])
    assert search.bands == {0.4: gz.select_band(gz.Budget(0.4), **rows), tag: band}
    cost = {"cost": gz.stats.Cost(fp=4, fn=10, indet=1)} if tag == "costs" else {}
    result = gz.evaluate(
        band, **rows, statistics=cost, prevalence=getattr(rule, "prevalence", None)
    )
    names = "sn", "sp", "indet_frac", "sn_rule_out", "sp_rule_in", "npv", "ppv", *cost
    expected = {name: result[name].estimate for name in names} | {
        "lower": band.lower,
        "upper": band.upper,
    }
    expected["sn_eq_sp"] = min(expected["sn"], expected["sp"])
    own = {name.removesuffix(f"_{tag}"): v for name, v in found.items() if name.endswith(tag)}
    assert own == pytest.approx(expected)


def test_an_unmet_rule_abstains_and_says_why():
    rule = gz.Costs(fp=1, fn=1, targets=gz.Targets(sn=0.999, confidence=0.9))
    search = gzt.BandSearch({"strict": rule})
    with pytest.warns(UserWarning, match="left indeterminate, as sn 0.999 .* takes at least 2,302"):
        found = figures(search, S[:, 0], Y[:, 0])
    assert (search.bands, found["indet_frac_strict"]) == ({"strict": UNDECIDED}, 1)
    assert math.isnan(found["cost_strict"])


def test_one_class_never_gives_a_deciding_band_in_silence():
    search, module = gzt.BandSearch([0.4]), gzt.IndetSnSpTensorModule()
    with pytest.warns(UserWarning, match="one class only"):
        figures(search, S[:, 0], torch.zeros(300))
    assert search.bands == {0.4: UNDECIDED}
    module.update(search.sn_eq_sp_graph())
    with pytest.warns(UserWarning, match="calls every score positive"):
        module.band(0.4)


def test_constant_scores_never_give_a_deciding_band_in_silence():
    with pytest.warns(UserWarning, match="the band for output '1' calls every score"):
        figures(gzt.BandSearch(0.2, outputs=3), S * torch.tensor([1, 0, 1]), Y)


def as_dict(matrix):
    return dict(reversed([*zip(NAMES, matrix.T, strict=True)]))


@pytest.mark.parametrize("weights", [None, W[:, 0], W], ids=["plain", "by row", "by label"])
@pytest.mark.parametrize("form", [torch.clone, as_dict, lambda matrix: [*matrix.T[..., None]]])
def test_each_output_gets_what_it_would_alone(form, weights, device):
    search, labels = gzt.BandSearch([0.4, gz.Youden()], outputs=NAMES, ignore_index=-1), Y.clone()
    labels[::7, 0] = labels[::5, 2] = -1
    scores = torch.where(labels < 0, math.nan, S)
    for rows in (*torch.arange(300).split(3), torch.arange(2)):
        own = None if weights is None else form(W[rows]) if weights is W else weights[rows]
        search.update(form(scores[rows].to(device)), form(labels[rows]), own, ids=rows)
    found = {name: value.item() for name, value in search.compute().items()}
    for k, name in enumerate(NAMES):
        kept, alone = labels[:, k] >= 0, gzt.BandSearch([0.4, gz.Youden()])
        own = None if weights is None else weights.reshape(300, -1).expand(300, 3)[kept, k]
        expected = figures(alone, S[kept, k], Y[kept, k], own)
        assert {key: found[f"{name}_{key}"] for key in expected} == expected
        assert {key: bands[name] for key, bands in search.bands.items()} == alone.bands
    assert found["mean_sn_40"] == pytest.approx(np.mean([found[f"{k}_sn_40"] for k in NAMES]))
    assert "mean_lower_40" not in found


@pytest.mark.parametrize(("label", "held"), [(0, "one class only"), (-100, "no rows")])
def test_an_output_that_cannot_be_tuned_abstains_and_leaves_the_mean(label, held):
    search, labels = gzt.BandSearch([0.4], outputs=3, ignore_index=-100), Y.clone()
    labels[:, 1] = label
    with pytest.warns(UserWarning, match=f"holds {held} for output '1'"):
        found = figures(search, S, labels)
    assert search.bands[0.4]["1"] == UNDECIDED
    assert found["mean_sn_eq_sp_40"] == (found["0_sn_eq_sp_40"] + found["2_sn_eq_sp_40"]) / 2


def test_a_collection_keeps_searches_apart_that_read_batches_differently():
    both = MetricCollection({str(k): gzt.BandSearch(ignore_index=k) for k in (-1, -2)})
    both.update(S[:, 0], Y[:, 0])
    assert len(both.compute_groups) == 2


@pytest.mark.parametrize(
    ("options", "batch", "message"),
    [
        ({}, (S, Y), "give a tuner outputs="),
        ({}, (S[:, :2].sigmoid(), Y[:, :2]), "give a tuner outputs="),
        ({}, (as_dict(S), Y), "pass outputs=.'c', 'b', 'a'."),
        ({"outputs": 2}, (S, Y), "with the 2 outputs on the last axis"),
        ({"outputs": ["a", "z"]}, (as_dict(S), as_dict(Y)), "lacks .'z'."),
        ({"outputs": 2}, ([S[:, 0], S[:5, 0]], [Y[:, 0], Y[:5, 0]]), "have .5, 300. examples"),
        ({"outputs": "ab"}, (), "a list of distinct names"),
        ({"ignore_index": 0}, (), "an integer that is no class"),
        ({"budgets": [gz.Youden()] * 2}, (), "Name several rules of one class in a dict"),
    ],
)
def test_bad_settings_and_batches(options, batch, message):
    with pytest.raises(ValueError, match=message):
        gzt.BandSearch(**options).update(*batch)


@pytest.mark.parametrize("make", [gzt.ExpectedCalibrationError, gzt.BrierScore, gzt.SelectiveRisk])
def test_several_labels_are_not_taken_for_classes(make):
    with pytest.raises(ValueError, match=r"the sum of target\[0\] = 0.0 is not one-hot"):
        make().update(torch.tensor([[0.02, 0.01, 0.01]]), torch.zeros(1, 3))


def test_soft_labels_count_alike_in_the_search_and_the_statistic():
    shares, search = torch.tensor(_rng.random(300)), gzt.BandSearch([0.2])
    found = figures(search, S[:, 0] + shares, shares)
    for name in ("sn", "sp", "indet_frac"):
        value = gzt.BandStatistic(search.bands[0.2], name)(S[:, 0] + shares, shares)
        assert value.item() == pytest.approx(found[f"{name}_20"])


@pytest.mark.parametrize("dtype", [object, "string", "category", "string[pyarrow]"])
def test_ids_may_be_a_series_of_text(dtype):
    ids = pytest.importorskip("pandas").Series(["a", "bb", "c", "bb"], dtype=dtype)
    assert figures(gzt.BandSearch(), [1, 2, 3, 2], [0, 1, 0, 1], ids=ids)["lower_0"] == 1.5
    with pytest.raises(ValueError, match="repeat an id with another score"):
        figures(gzt.BandSearch(), [1, 2, 3, 9], [0, 1, 0, 1], ids=ids)


@pytest.mark.parametrize(
    "make",
    [
        gzt.BandSearch,
        lambda: gzt.BandSearch(gz.Youden(), outputs=1, layer=gzt.BandLayer()),
        gzt.SelectiveRisk,
        gzt.BrierScore,
        gzt.ExpectedCalibrationError,
        lambda: gzt.BandStatistic(gz.Band(0, 1)),
        gzt.MultiCatMetric,
        gzt.IndetSnSpTensorModule,
    ],
)
@pytest.mark.skipif(not hasattr(torch.jit, "script"), reason="this torch has no TorchScript")
def test_a_model_that_holds_a_metric_can_be_scripted(make):
    model = torch.nn.Linear(3, 1).double()
    model.metric = make()
    assert torch.equal(torch.jit.script(model)(S), model(S))


@pytest.mark.parametrize(
    ("config", "own", "expected"),
    [
        ("cuda:nccl", "cuda:3", "cuda:3"),
        ("cuda:nccl", "cpu", "cuda"),
        ("cpu:gloo,cuda:nccl", "cuda:3", "cpu"),
        ("cpu:gloo", "cpu", "cpu"),
    ],
)
def test_a_sync_sends_from_a_device_that_the_group_serves(config, own, expected):
    answers = {"is_initialized": lambda: True, "get_backend_config": lambda group: config}
    with mock.patch.multiple(torch.distributed, **answers):
        assert _wire_device(None, torch.device(own)) == torch.device(expected)


@pytest.mark.parametrize("from_logits", [False, True])
@pytest.mark.parametrize("units", [1, 3])
def test_selective_risk_is_the_curve_of_all_batches(from_logits, units, device):
    logits = (
        (20 if from_logits else 1) * S
        if units == 3
        else torch.stack([0 * S[:, 2], S[:, 2] - 1], dim=1)
    )
    classes = (S + Y).argmax(dim=1) if units == 3 else Y[:, 2]
    preds = (logits if from_logits else logits.softmax(dim=1))[:, -units:]
    score = gz.selective.scores_from_logits(logits) if from_logits else logits.softmax(1).amax(1)
    metric = gzt.SelectiveRisk([0.125], [0.8], from_logits=from_logits, ignore_index=-100)
    for rows in torch.arange(300).split(70):
        metric(preds[rows].to(device), classes[rows], W[rows, 0])
    found = figures(metric, preds[:9] * math.nan, torch.full((9,), -100))
    rows = {"score": score, "loss": logits.argmax(dim=1) != classes, "weights": W[:, 0]}
    curve = gz.selective.risk_coverage(**rows)
    assert found == pytest.approx(
        {name: getattr(curve, name) for name in ("aurc", "excess_aurc", "augrc")}
        | {
            "mean_loss": np.average(rows["loss"], weights=W[:, 0]),
            "coverage_at_risk_12p5": curve.coverage_at(0.125),
            "threshold_at_risk_12p5": curve.threshold[curve.risk <= 0.125].min(),
            "risk_at_coverage_80": curve.risk_at(0.8),
        }
    )


@pytest.mark.parametrize("row", [[math.nan, 0], [math.inf, 0], [-math.inf, -math.inf]])
def test_selective_risk_refuses_logits_with_no_softmax(row):
    with pytest.raises(ValueError, match="preds"):
        gzt.SelectiveRisk(from_logits=True).update(torch.tensor([row]), torch.tensor([0]))


def test_only_a_samplers_padding_is_dropped():
    scores, labels, ids = S[:, 0], Y[:, 0], torch.arange(300)
    padded = [torch.cat([each, each[:40]]) for each in (scores, labels, ids)]
    padded[0][300:] += 1e-4  # another batch rounds differently
    assert figures(gzt.BandSearch(), *padded[:2], ids=padded[2]) == figures(
        gzt.BandSearch(), scores, labels
    )
    padded[0][300:305] += 1
    for metric in gzt.BandSearch(), gzt.SelectiveRisk(from_logits=True):
        with pytest.raises(ValueError, match="an id for each sample, not for each patient"):
            figures(metric, *padded[:2], ids=padded[2])


@pytest.mark.parametrize("rule", [gz.Budget(0), gz.Budget(0.3), gz.Targets(sn=0.9, sp=0.9)])
def test_a_search_where_low_is_positive(rule):
    layer, rows = gzt.BandLayer(), {"y_true": Y[:, 1], "y_score": 5 - S[:, 1]}
    search = gzt.BandSearch({"x": rule}, layer=layer, low_is_positive=True)
    found = figures(search, rows["y_score"], rows["y_true"])
    band = gz.select_band(rule, **rows, low_is_positive=True)
    assert (band, band.lower, band.upper) == (*layer.bands, found["lower_x"], found["upper_x"])
    expected = gz.evaluate(band, **rows)
    assert found["auroc"] == pytest.approx(expected["auroc"].estimate)
    sn = gzt.BandStatistic(band, "sn")(rows["y_score"], rows["y_true"])
    assert found["sn_x"] == pytest.approx(expected["sn"].estimate) == sn.item()


def test_a_budget_gives_the_rules_band_where_the_graph_has_a_worse_one():
    rows = {"y_true": [1, 1, 0, 0, 0, 0, 1, 1, 1], "y_score": np.arange(9.0)}
    search = gzt.BandSearch(0)
    assert figures(search, rows["y_score"], rows["y_true"])["sp_0"] == 1
    assert search.bands[0] == gz.select_band(gz.Budget(0), **rows) == gz.Band(5.5, 5.5)


@pytest.mark.filterwarnings("ignore:the band calls every score")
def test_training_goes_on_with_scores_that_run_the_wrong_way():
    assert figures(gzt.BandSearch(gz.Youden()), -S[:, 1], Y[:, 1])["auroc"] < 0.3


@pytest.mark.parametrize("kind", [gzt.ExpectedCalibrationError, gzt.BrierScore, gzt.SelectiveRisk])
@pytest.mark.parametrize("weights", [None, torch.arange(300) % 3])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_probabilities_are_not_taken_for_logits(kind, weights, dtype):
    metric, probabilities = kind(from_logits=True), S.softmax(dim=1).to(dtype)
    if weights is not None:
        probabilities[weights == 0] = 0
    with pytest.raises(ValueError, match="holds probabilities .* pass from_logits=False"):
        metric.update(probabilities, Y[:, 0], weights)
    metric.update(torch.tensor([[0.25, 0.75]]), torch.tensor([1]))  # one row may do so by chance
    assert metric.update_count == 1


def test_patients_ids_are_refused_where_their_scores_are_all_tiny():
    scores = torch.cat([torch.logspace(-8, -4, 100), torch.linspace(0.9, 1, 10)])
    ids = torch.cat([torch.arange(100) // 2, 100 + torch.arange(10)])
    with pytest.raises(ValueError, match="an id for each sample, not for each patient"):
        figures(gzt.BandSearch(), scores, scores > 0.5, ids=ids)

import copy
import pickle

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torchmetrics import MetricCollection
from torchmetrics.classification import BinaryAccuracy

import epoch_cases
import grayzone as gz
import grayzone.torch as gzt
from calibration_cases import BAD_BATCHES, LOGITS, STREAMS
from grayzone.torch import _batch
from helpers import FIXTURES, binormal

BAND = gz.Band(0.3, 0.7)
MAKERS = {
    "ece": gzt.ExpectedCalibrationError,
    "brier": gzt.BrierScore,
    "band": lambda: gzt.BandStatistic(BAND, "accuracy"),
    "search": gzt.BandSearch,
}
every_metric = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def rows(count=60, seed=0, device="cpu"):
    data = binormal(count, seed=seed)
    scores = torch.tensor(data["y_score"], device=device).sigmoid()
    return scores, torch.tensor(data["y_true"], device=device)


def same(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=1e-12, check_device=False)


@pytest.mark.parametrize("size", [7, 1000])
@pytest.mark.parametrize("case", STREAMS.values(), ids=STREAMS)
def test_the_shared_streams(case, size, device):
    ece = gzt.ExpectedCalibrationError(case.bins, case.from_logits).to(device)
    brier = gzt.BrierScore(case.from_logits).to(device)
    assert ece.compute() == brier.compute() == 0
    for labels, predictions, weights in case.batches(size):
        for metric in (ece, brier):
            metric.update(torch.tensor(predictions, device=device), labels, weights)
    found = ece.compute().item(), brier.compute().item()
    assert found == pytest.approx((case.ece, case.brier), abs=1e-6)


@pytest.mark.parametrize(("labels", "logits"), LOGITS.values(), ids=LOGITS)
def test_the_numpy_forms_agree(labels, logits):
    ece = gzt.ExpectedCalibrationError(from_logits=True)(logits, labels).item()
    assert ece == pytest.approx(gz.expected_calibration_error(15, logits, labels), abs=1e-6)
    brier = gzt.BrierScore(from_logits=True)(logits, labels).item()
    assert brier == pytest.approx(gz.brier_score(labels, logits).mean(), abs=1e-6)


@pytest.mark.parametrize("call", ["update", "forward"])
@pytest.mark.parametrize("bad", BAD_BATCHES.values(), ids=BAD_BATCHES)
def test_bad_batches_are_explained(bad, call):
    labels, predictions, weights, fault = bad
    with pytest.raises(ValueError, match=fault):
        getattr(gzt.BrierScore(), call)(predictions, labels, weights)


@every_metric
@pytest.mark.parametrize("call", ["update", "forward"])
def test_a_refused_batch_leaves_the_state(make, call):
    metric = make()
    expected = metric(*rows())
    for bad in [([np.nan], [1]), ([0.5], [2]), ([0.5], [1], [-1]), ([0.5, 0.5], [1, 1, 1])]:
        with pytest.raises(ValueError, match="preds|target|weights"):
            getattr(metric, call)(*bad)
    assert metric.update_count == 1
    same(metric.compute(), expected)


@every_metric
def test_off_the_host_a_bad_batch_is_left_out_and_reported_by_compute(make, device, monkeypatch):
    expected, metric = make()(*rows()), make().to(device)
    monkeypatch.setattr(_batch, "is_on_host", lambda _: False)
    metric.update(*rows(device=device))
    metric.update(torch.tensor([np.nan, 0.5], device=device), torch.tensor([0, 7], device=device))
    with pytest.raises(ValueError, match="1 batch"):
        metric.compute()
    same(metric.compute(), expected)


@every_metric
def test_update_never_reads_a_value(make):
    """Meta tensors have none, so whatever would wait for a GPU fails on them."""
    metric, (scores, labels) = make().to("meta"), rows(device="meta")
    metric.update(scores, labels)
    metric.update(scores.half(), labels, scores)
    for state in metric.metric_state.values():
        assert all(part.is_meta for part in (state if isinstance(state, list) else [state]))


@every_metric
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_update_never_waits_for_cuda(make):
    metric, (scores, labels) = make().cuda(), rows(device="cuda")
    torch.cuda.set_sync_debug_mode("error")
    try:
        metric.update(scores, labels, scores)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    same(metric.compute(), make()(scores.cpu(), labels.cpu(), scores.cpu()))


@every_metric
def test_forward_clone_pickle_and_reset(make):
    first, second = rows(seed=1), rows(seed=2)
    both = make()(*map(torch.cat, zip(first, second, strict=True)))
    metric = make()
    with torch.inference_mode():
        metric(*first)
    for twin in (metric.clone(), pickle.loads(pickle.dumps(metric)), metric):
        same(twin(*second), make()(*second))
        same(twin.compute(), both)
        twin.reset()
        twin.update(*first)
        same(twin.compute(), make()(*first))
    assert metric.state_dict() == {}


@every_metric
def test_order_batching_weights_and_later_changes(make):
    (scores, labels), weights = rows(), torch.arange(60) % 4
    expected = make()(scores.repeat_interleave(weights), labels.repeat_interleave(weights))
    metric = make()
    for piece in torch.randperm(60, generator=torch.Generator().manual_seed(0)).split([0, 1, 59]):
        batch = scores[piece], labels[piece], weights[piece].double()
        before = copy.deepcopy(batch)
        metric.update(*batch)
        same(batch, before)
        for column in batch:
            column.zero_()
    same(metric.compute(), expected)


@every_metric
def test_no_state_keeps_a_graph(make):
    metric, (scores, labels) = make(), rows()
    metric(scores.requires_grad_() * 1, labels, scores * 2)
    for state in metric.metric_state.values():
        assert not any(x.requires_grad for x in (state if isinstance(state, list) else [state]))


@pytest.mark.parametrize("call", ["update", "forward"])
def test_a_collection_shares_only_what_is_the_same(call):
    members = {
        "narrow": gzt.BandStatistic(gz.Band(0.45, 0.55)),
        "wide": gzt.BandStatistic(BAND),
        "wide_sp": gzt.BandStatistic(BAND, "sp"),
        "coarse": gzt.ExpectedCalibrationError(2),
        "fine": gzt.ExpectedCalibrationError(20),
        "brier": gzt.BrierScore(),
        "of_logits": gzt.BrierScore(from_logits=True),
        "plain": BinaryAccuracy(),
        "at_10": gzt.BandSearch([0.1]),
        "at_20": gzt.BandSearch([0.2]),
    }
    together, apart = (
        MetricCollection(copy.deepcopy(members), compute_groups=grouped)
        for grouped in (True, False)
    )
    for _epoch in range(2):
        for collection in (together, apart):
            collection.reset()
            collection.update(torch.tensor([0.0, 1.0]), torch.tensor([0, 1]), weights=0.0)
            for seed in range(3):
                getattr(collection, call)(*rows(seed=seed))
        same(together.compute(), apart.compute())
    shared = [sorted(group) for group in together.compute_groups.values() if len(group) > 1]
    assert sorted(shared) == [["at_10", "at_20"], ["wide", "wide_sp"]]


def test_casting_the_parent_rounds_nothing():
    metric = gzt.ExpectedCalibrationError()
    parent = torch.nn.ModuleList([metric]).to(torch.bfloat16)
    for _ in range(800):
        metric.update(torch.full((10,), 0.75, dtype=torch.bfloat16), torch.arange(10) % 2)
        parent.half()
    assert (metric._sums[-1], metric.compute()) == (8000, 0.25)


@pytest.mark.parametrize("name", gz.cms_to_stats(np.ones(6)))
def test_band_statistics(name):
    scores, labels = rows(300)
    cells = np.bincount(3 * labels.numpy() + BAND.decide(scores))
    metric = gzt.BandStatistic(BAND, name)
    assert metric(torch.stack([1 - scores, scores], 1), labels) == gz.cms_to_stats(cells)[name]


@pytest.mark.parametrize(
    "batches", [[[0.9, 0.2], [1.5, 2.0]], [[40.0, 41.0], [42.0, 43.0]]], ids=["mixed", "large"]
)
def test_scores_are_ranked_as_they_come(batches):
    search = gzt.BandSearch()
    for label, scores in enumerate(batches):
        assert search(torch.tensor(scores), torch.full((2,), label))["auroc"].isnan()
    assert search.compute()["auroc"] == 1


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_the_search_is_the_numpy_epoch_job(dtype, device):
    (scores, labels), weights = rows(500, device=device), torch.arange(500) % 3
    search, data = gzt.BandSearch(), {"y_true": labels, "y_score": scores.to(dtype)}
    search.update(data["y_score"], labels, weights)
    pairs = gz.IndetSnSpArray.build(**data, weights=weights)
    assert search.sn_eq_sp_graph() == pairs.sn_eq_sp_graph()
    figures, row = search.compute(), pairs.sn_eq_sp_graph().at_budget(0.4)
    assert figures["lower_40"] == float(row.lower_thresh)
    assert figures["sn_eq_sp_40"] == row.min_sn_sp
    assert figures["frontier_auc_40"] == pairs.roc_curve(0.4).auc()
    area = roc_auc_score(labels.cpu(), data["y_score"].double().cpu(), sample_weight=weights)
    assert figures["auroc"].item() == pytest.approx(area, abs=1e-12)


@pytest.mark.parametrize("weights", [None, epoch_cases.WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(("options", "tags"), epoch_cases.BUDGETS)
def test_each_figure_of_the_search_has_its_own_name(options, tags, weights):
    search, expected = gzt.BandSearch(**options), epoch_cases.figures(tags, weights)
    of_batch = search(epoch_cases.SCORES, epoch_cases.LABELS, weights)
    for figures in (of_batch, search.compute()):
        assert list(figures) == list(expected)
        assert {k: v.item() for k, v in figures.items()} == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("labels", "weights"), [([0, 0], None), ([1, 1], None), ([0, 1], [0, 1]), ([0, 1], [0, 0])]
)
def test_a_batch_without_both_classes_has_every_figure_as_nan(labels, weights):
    figures = gzt.BandSearch()([0.2, 0.7], labels, weights)
    assert list(figures) == list(epoch_cases.figures({"0": 0, "40": 0.4}))
    assert all(value.isnan() for value in figures.values())


@pytest.mark.parametrize("scores", [[-2.0, 0.0], [1.0, 2.0]])
def test_a_batch_with_both_classes_has_figures_whatever_its_scores(scores):
    figures = gzt.BandSearch()(scores, [0, 1])
    assert figures["auroc"] == figures["frontier_auc_40"] == 1


@pytest.mark.parametrize("label", [0, 1])
def test_an_epoch_of_one_class_has_no_areas(label):
    search = gzt.BandSearch(budgets=[0.4])
    search.update([0.2, 0.7], [label, label])
    with pytest.warns(UserWarning, match="one class"):
        figures = search.compute()
    assert [name for name, value in figures.items() if value.isnan()] == [
        "auroc",
        "frontier_auc_40",
    ]


@pytest.mark.parametrize(
    ("budgets", "message"),
    [
        ([], r"^budgets = \[\]; pass one or more distinct shares"),
        ([0.4, 0.4], r"^budgets = \[0.4, 0.4\]; pass one or more distinct shares"),
        ([40], "^budgets = 40"),
        ([np.nan], r"^budgets\[0\] = nan"),
    ],
)
def test_bad_budgets_are_named(budgets, message):
    with pytest.raises(ValueError, match=message):
        gzt.BandSearch(budgets)


def test_the_search_takes_the_options_of_any_metric():
    assert not gzt.BandSearch(sync_on_compute=False).sync_on_compute


@pytest.mark.parametrize(
    "as_ids",
    [
        lambda numbers: torch.tensor(numbers) + 2**60,
        lambda numbers: [f"é{'x' * n}" for n in numbers],
        lambda numbers: gzt.pad_cat([torch.ones(1, n + 1, dtype=torch.uint8) for n in numbers]),
    ],
)
def test_repeated_ids_count_once(as_ids):
    (scores, labels), search = rows(20), gzt.BandSearch()
    for numbers in ([0, 1, 2], list(range(2, 20)), [0]):
        search.update(scores[numbers], labels[numbers], ids=as_ids(numbers))
    same(search.compute(), gzt.BandSearch()(scores, labels))
    search.update(scores[:1], 1 - labels[:1], ids=as_ids([0]))
    with pytest.raises(ValueError, match="different labels"):
        search.compute()


def test_the_search_explains_missing_rows_and_ids():
    search = gzt.BandSearch()
    with pytest.raises(ValueError, match="^there are no rows"):
        search.compute()
    with pytest.raises(ValueError, match="ids are torch.float"):
        search.update([0.5], [1], ids=[0.5])
    search.update([0.5], [1], ids=[4])
    search.update([0.2], [0])
    with pytest.raises(ValueError, match="1 of 2 rows"):
        search.compute()


def test_metrics_pickled_by_the_first_release_go_on():
    stored = pickle.loads((FIXTURES / "torch-metrics-1.pickle").read_bytes())
    for name, make in MAKERS.items():
        fresh = make()
        fresh.update([0.1, 0.6, 0.8], [0, 0, 1])
        for metric in (fresh, stored[name]):
            metric.update(*rows())
        same(stored[name].compute(), fresh.compute())
    assert stored["rows"].compute()[0].tolist() == [1, 2]
    assert stored["module"].band(0.5) == gz.Band(0.25, 0.65)


@pytest.mark.parametrize("name", ["band", "search"])
def test_two_logits_are_not_taken_for_a_score(name):
    with pytest.raises(ValueError, match="apply a softmax"):
        MAKERS[name]().update([[5.0, 4.0], [-2.0, 1.0]], [0, 1])


def test_ids_of_patients_are_refused():
    with pytest.raises(ValueError, match=r"58 row\(s\) repeat an id"):
        gzt.BandSearch()(*rows(), ids=rows()[1])


def test_a_long_epoch_keeps_its_rows_aligned():
    (scores, labels), search = rows(300), gzt.BandSearch()
    for row in range(300):
        search.update(scores[row], labels[row], row % 3, ids=row)
    search.compute().clear()
    same(search.compute(), gzt.BandSearch()(scores, labels, torch.arange(300) % 3))


@pytest.mark.parametrize("weights", [None, epoch_cases.WEIGHTS], ids=["plain", "weighted"])
def test_the_shared_epoch_tells_its_figures_apart(weights):
    found = epoch_cases.figures({"40": 0.4, "12p5": 0.125}, weights)
    # sn_eq_sp must repeat a rate: sn at one budget, and sp at the other.
    assert len(set(found.values())) == len(found) - 2
    assert (found["sn_40"] < found["sp_40"]) != (found["sn_12p5"] < found["sp_12p5"])

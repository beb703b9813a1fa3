import io
from dataclasses import asdict

import numpy as np
import pytest
import torch

import grayzone as gz
import grayzone.torch as gzt
from helpers import FIXTURES, binormal

T = torch.tensor
FIELDS = ["lower_thresh", "upper_thresh", "sn", "sp", "indet_frac"]


def test_pad_cat_pads_each_dimension_on_the_right():
    joined = gzt.pad_cat([T([[[1, 2]]]), T([[[3], [4]]])])
    assert joined.tolist() == [[[1, 2], [0, 0]], [[3, 0], [4, 0]]]
    assert gzt.pad_cat([torch.ones(1, 1, 2), torch.ones(1, 2, 2)]).shape == (2, 2, 2)
    for bad in ([], [torch.ones(2), torch.ones(2, 2)]):
        with pytest.raises(ValueError, match="tensors"):
            gzt.pad_cat(bad)


def test_multi_cat_keeps_its_interface():
    metric = gzt.MultiCatMetric(2)
    flags = metric.is_differentiable, metric.higher_is_better, metric.full_state_update
    assert (flags, metric.state_names) == ((None, None, False), ["state_0", "state_1"])
    with pytest.raises(ValueError, match="no rows"):
        metric.compute()
    metric.update(T(0.5), T([[1]], dtype=torch.uint8))
    assert metric.compute()[0].shape == (1,)
    batch = metric(T([0.25]), T([[2, 3]], dtype=torch.uint8))
    assert [part.tolist() for part in batch] == [[0.25], [[2, 3]]]
    metric.update(T([]), T([]))
    for call in (metric.update, metric):
        for bad in [(T(1.0),), (T(1.0), 1), (T(1.0), T([1]))]:
            with pytest.raises(ValueError, match="pass"):
                call(*bad)
    scores, ids = metric.to(torch.bfloat16).compute()
    assert (scores.tolist(), ids.tolist()) == ([0.5, 0.25], [[1, 0], [2, 3]])
    assert (scores.dtype, ids.dtype, metric.state_dict()) == (torch.float32, torch.uint8, {})


def test_multi_cat_copies_and_keeps_gradients():
    metric, x = gzt.MultiCatMetric(), T([0])
    metric.update(x)
    x += 1
    metric.update(x)
    assert metric.compute()[0].tolist() == [0, 1]
    metric.reset()
    leaf = T([1.0], requires_grad=True)
    metric.update(2 * leaf)
    metric(3 * leaf)
    metric.compute()[0].sum().backward()
    assert leaf.grad == 5


def tuned(dtype=np.float64):
    data = binormal(200)
    graph = gz.IndetSnEqSpGraph.build(y_true=data["y_true"], y_score=data["y_score"].astype(dtype))
    module = gzt.IndetSnSpTensorModule()
    module.update(graph)
    return module, graph


def assert_holds(module, graph):
    assert gz.IndetSnEqSpGraph(**asdict(module.numpy())) == graph
    assert module.numpy().lower_thresh.dtype == graph.lower_thresh.dtype


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("before", ["nothing", "resize", "numpy", "inference", "half"])
def test_checkpoints_keep_every_bit(before, dtype, device):
    (module, graph), file = tuned(dtype), io.BytesIO()
    torch.save(torch.nn.Sequential(module).state_dict(), file)
    saved = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    assert list(saved) == [f"0.{name}" for name in FIELDS]
    parent = torch.nn.Sequential(gzt.IndetSnSpTensorModule()).to(device)
    if before == "inference":
        with torch.inference_mode():
            parent[0].update(graph[:3])
    elif before == "numpy":
        parent[0].numpy()
    elif before == "half":
        parent.half()
    if before != "nothing":
        for name, buffer in parent.named_buffers():
            buffer.resize_(saved[name].shape)
    parent.load_state_dict(saved)
    assert_holds(parent[0], graph)
    assert parent[0].sn.device.type == device


def test_a_checkpoint_of_the_first_release_loads():
    module = gzt.IndetSnSpTensorModule()
    module.load_state_dict(torch.load(FIXTURES / "thresholds-1.pt", weights_only=True))
    assert module.band(0.5) == gz.Band(0.25, 0.65)


def test_a_damaged_checkpoint_changes_nothing():
    module, graph = tuned()
    state = {name: torch.zeros_like(value) for name, value in module.state_dict().items()}
    for damaged in (state | {"sn": T([0.5])}, {"sn": state["sn"]}):
        with pytest.raises(RuntimeError, match="one shape"):
            module.load_state_dict(damaged, strict=False)
    module.load_state_dict({}, strict=False)
    assert_holds(module, graph)


def test_casts_round_nothing_and_moves_still_move():
    module, graph = tuned()
    parent = torch.nn.Sequential(module).half().to(torch.bfloat16).float().type(torch.float16)
    module.numpy().sn[:] = 0
    assert_holds(module, graph)
    parent.to("meta", torch.float16)
    assert (module.sn.device.type, module.sn.dtype) == ("meta", torch.float64)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_every_half_precision_score_is_decided_exactly(dtype, device):
    scores = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(dtype)
    scores = scores[~scores.isnan()].to(device)
    module = gzt.IndetSnSpTensorModule()
    for lower, upper in [(0.1, 0.7), (1e-60, 1 + 1e-12), (-np.inf, np.inf), (-7e4, 7e4), (1, 1)]:
        module.update(gz.IndetSnSpArray(lower, upper, 1.0, 1.0, 0.0))
        largest = torch.finfo(dtype if dtype == torch.float16 else torch.float32).max
        exact = scores.double().clamp(-largest, largest)
        expected = torch.where(exact < lower, 0, torch.where(exact >= upper, 1, 2))
        assert torch.equal(module.decide(scores), expected)
        assert expected.tolist() == gz.Band(lower, upper).decide(scores).tolist()


def test_the_band_of_any_stored_rows():
    pairs, module = gz.IndetSnSpArray.build(**binormal(40)), gzt.IndetSnSpTensorModule()
    with pytest.raises(ValueError, match="no thresholds"):
        module.band()
    row = pairs.sn_eq_sp_graph().at_budget(0.3)
    for stored in (pairs.sn_eq_sp_graph(), pairs):
        module.update(stored, "cpu")
        assert module.band(0.3) == gz.Band(row.lower_thresh, row.upper_thresh)
    assert module.decide(T([-9, 9]), 0.3).tolist() == [0, 1]
    with pytest.raises(ValueError, match=r"scores\[1\] = nan"):
        module.decide(T([0, np.nan]))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_the_numpy_names_take_tensors(dtype, device):
    scores = T([1.0, 2, 3, 4], dtype=dtype, device=device, requires_grad=True)
    curve = gzt.IndetRocCurve.build(y_true=T([0, 1, 0, 1]), y_score=scores, weights=scores)
    assert curve.auc() == pytest.approx(18 / 24)


def test_the_steps_that_callers_of_kirad_take():
    rng = np.random.default_rng(0)
    grades = rng.integers(0, 3, 12_000)
    scores = (grades + rng.normal(size=12_000)).astype(np.float32)
    outputs = gzt.MultiCatMetric(4)
    for numbers in [*np.array_split(np.arange(12_000), 24), np.arange(3)]:
        ids = gzt.pad_cat([T([list(str(n).encode())], dtype=torch.uint8) for n in numbers])
        outputs.update(ids, T(scores[numbers]), torch.ones(len(numbers)), T(grades[numbers]))
    ids, found_scores, _, found_grades = (column.numpy() for column in outputs.compute())
    kept = np.sort(np.unique(ids, axis=0, return_index=True)[1])
    assert kept.tolist() == list(range(12_000))

    def model():
        return torch.nn.ModuleList(gzt.IndetSnSpTensorModule() for _ in range(2))

    trained, graphs = model(), []
    for cut, module in enumerate(trained):
        data = {"y_true": found_grades[kept] > cut, "y_score": found_scores[kept]}
        gridded = gzt.IndetSnSpArray.build(np.linspace(-4, 6, 10_000), **data)
        exact = gzt.IndetSnSpArray.build(**data)
        for budget in (0, 0.4):
            curves = [pairs.roc_curve(budget) for pairs in (gridded, exact)]
            assert curves[0].auc() == pytest.approx(curves[1].auc(), abs=1e-3)
            levels = [curve.sn_eq_sp().min_sn_sp for curve in curves]
            assert levels[1] - 1e-3 < levels[0] <= levels[1]
        graphs.append(gridded.sn_eq_sp_graph())
        module.update(graphs[-1], torch.device("cpu"))

    loaded, saved = model(), trained.state_dict()
    for name, buffer in loaded.named_buffers():
        buffer.resize_(saved[name].shape)
    loaded.load_state_dict(saved)
    for cut, module in enumerate(loaded):
        row = gzt.IndetSnEqSpGraph(**asdict(module.numpy())).at_budget(0.4)
        assert row.eval(y_true=grades > cut, y_score=scores) == graphs[cut].at_budget(0.4)

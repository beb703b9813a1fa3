"""`BandLayer` decides as `Band.decide` does, whatever is done to its model."""

import ast
import contextlib
import copy
import io
import pickle

import numpy as np
import pytest
import torch
import torch.distributed.checkpoint as dcp
from torch.distributed.checkpoint.state_dict import get_model_state_dict, set_model_state_dict
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torchmetrics import MetricCollection

import grayzone as gz
import layer_cases
from grayzone.torch import BandLayer, BandSearch
from helpers import FIXTURES, run_code
from layer_cases import BANDS, decisions
from pages import pictures_drawn, run_page

TWO = (gz.Band(0.1, 1 / 3), gz.Band(-np.inf, 1e39))
TYPES = ["float16", "bfloat16", "float32", "float64"]


def edge_scores(dtype):
    if dtype == "bfloat16":  # all of them
        values = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(torch.bfloat16)
        return values[~values.isnan(), None][::7]
    return torch.from_numpy(layer_cases.scores(dtype))


def model_with(bands):
    return torch.nn.Sequential(torch.nn.Linear(2, 2), BandLayer(bands))


def exported(layer, example):
    return torch.export.export(layer, (example,)).module()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("form", ["eager", "script", "export", "fx"])
def test_decisions_are_exact(dtype, form, device):
    layer, scores = BandLayer(BANDS).to(device), edge_scores(dtype).to(device)
    if form == "script" and not hasattr(torch.jit, "script"):
        pytest.skip("this torch has no TorchScript")
    if form == "fx":
        layer = torch.fx.symbolic_trace(layer)
    elif form != "eager":
        layer = torch.jit.script(layer) if form == "script" else exported(layer, scores)
    assert np.array_equal(layer(scores).cpu(), decisions(scores))
    assert layer(scores * torch.nan).unique().tolist() == [2]


def test_a_compiled_layer_is_exact_and_sees_updates_without_compiling_again(device):
    layer, scores = BandLayer(BANDS).to(device), edge_scores("float32").to(device)
    compiled = torch.compile(layer, fullgraph=True)
    compiled(scores)
    torch.set_flush_denormal(False)  # loading torch 2.4's kernels turns it on, for NumPy too
    assert np.array_equal(compiled(scores).cpu(), decisions(scores))
    layer.update(BANDS[::-1])
    with torch._dynamo.config.patch(error_on_recompile=True):
        assert np.array_equal(compiled(scores).cpu(), decisions(scores, BANDS[::-1]))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("bands", [BANDS, BANDS[40:41], BANDS[400:401]], ids=["many", "one", "low"])
def test_onnxruntime_is_exact(dtype, bands, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    scores, path = edge_scores(dtype), tmp_path / "layer.onnx"
    program = torch.onnx.export(BandLayer(bands).eval(), (scores,), path, dynamo=True)
    session = onnxruntime.InferenceSession(path)
    assert np.array_equal(
        session.run(None, {"scores": scores.numpy()})[0], decisions(scores, bands)
    )
    assert np.all(session.run(None, {"scores": scores.numpy() * np.nan})[0] == 2)
    graph = program.model.graph
    types = {str(value.dtype) for node in graph for value in (*node.inputs, *node.outputs)}
    assert ("DOUBLE" in types) == (dtype == "float64")


def test_shapes_and_integers():
    assert BandLayer(gz.Band(1.5, 2))(torch.tensor([1, 2])).tolist() == [0, 1]
    assert BandLayer(gz.Band(1, 2))(torch.tensor(1.0)).shape == ()
    assert BandLayer(2)(torch.zeros(3, 4, 2)).unique().tolist() == [2]
    assert BandLayer(gz.Bands(TWO, [1, 2]))(torch.ones(3, 1)).tolist() == [[1, 2]] * 3
    with pytest.raises(ValueError, match=r"shape \[3\]; pass a last axis of 2 outputs"):
        BandLayer(TWO)(torch.zeros(3))


def test_heads_must_be_stacked():
    with pytest.raises(ValueError, match="stack the heads"):
        BandLayer(2)({"a": torch.ones(1), "b": torch.ones(1)})


def test_updates_go_by_name_and_a_bad_one_changes_nothing():
    layer = BandLayer({"a": TWO[0], "b": TWO[0]})
    layer.update({"b": TWO[1], "a": TWO[0]})
    for bands, message in [
        ({"a": TWO[0], "c": TWO[0]}, "one for each of"),
        (TWO[0], "has 1 and the layer 2"),
        ([(0, 1), (0, 1)], "pass a grayzone.Band"),
    ]:
        with pytest.raises(ValueError, match=message):
            layer.update(bands)
    assert layer.bands == TWO


def test_casts_and_moves_keep_every_bit():
    model = model_with(TWO).half().to(torch.bfloat16).type(torch.float16)
    assert (model[1].bands, list(model.buffers())) == (TWO, [])
    assert model.to("meta").to_empty(device="cpu")[1].bands == TWO


@pytest.mark.parametrize("use_buffers", [False, True])
def test_an_average_follows_updates_and_a_snapshot_does_not(use_buffers):
    model = model_with(2)
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(), use_buffers=use_buffers)
    snapshots = (
        copy.deepcopy(model),
        copy.deepcopy(average).module,
        pickle.loads(pickle.dumps(model)),
    )
    model[1].update(TWO)
    for _ in range(3):
        average.update_parameters(model)
    assert average.module[1].bands == TWO
    assert {each[1].bands for each in snapshots} == {BandLayer(2).bands}


def test_an_average_keeps_its_own_bands_from_its_siblings_and_from_checkpoints():
    model = model_with(2)
    first, second = AveragedModel(model).module, AveragedModel(model).module
    first[1].update(TWO)
    second[1].update(TWO[::-1])
    model.load_state_dict(model_with(2).state_dict())
    for own, other in zip(first.state_dict().values(), second.state_dict().values(), strict=True):
        own.copy_(0.9 * own + 0.1 * other)  # as other libraries average
    assert first[1].bands == TWO


@pytest.mark.parametrize("search_first", [False, True])
def test_a_cloned_search_tunes_the_same_layer_and_a_copied_model_its_own(search_first):
    layer = BandLayer()
    parts = [("layer", layer), ("searches", MetricCollection([BandSearch(0, layer=layer)]).clone())]
    model = torch.nn.ModuleDict(parts[::-1] if search_first else parts)
    snapshot = copy.deepcopy(model)
    for each, top in ((model, 3.0), (snapshot, 5.0)):
        each.searches.update(torch.tensor([1, top]), torch.tensor([0, 1]))
        each.searches.compute()
    assert (*layer.bands, *snapshot.layer.bands) == (gz.Band(2, 2), gz.Band(3, 3))


def test_checkpoints_keep_every_bit(tmp_path):
    torch.save(model_with(TWO).state_dict(), file := io.BytesIO())
    saved, fresh = torch.load(io.BytesIO(file.getvalue()), weights_only=True), model_with(2)
    with torch.inference_mode():
        fresh.load_state_dict(
            {k: v.half() if v.is_floating_point() else v for k, v in saved.items()}
        )
    assert fresh[1].bands == TWO
    with pytest.raises(ValueError, match="were cast"):
        fresh.load_state_dict({name: value.half() for name, value in saved.items()})

    dcp.save({"model": get_model_state_dict(fresh)}, checkpoint_id=tmp_path)
    whole, by_helpers = model_with(2), model_with(2)
    dcp.load({"model": whole}, checkpoint_id=tmp_path)
    dcp.load({"model": (state := get_model_state_dict(by_helpers))}, checkpoint_id=tmp_path)
    set_model_state_dict(by_helpers, state)
    assert whole[1].bands == by_helpers[1].bands == TWO


def test_a_checkpoint_keeps_each_bands_direction(tmp_path):
    fresh, whole = BandLayer(len(BANDS)), BandLayer(len(BANDS))
    fresh.load_state_dict(BandLayer(BANDS).state_dict())
    dcp.save({"model": fresh}, checkpoint_id=tmp_path)
    dcp.load({"model": whole}, checkpoint_id=tmp_path)
    assert list(whole.bands) == list(pickle.loads(pickle.dumps(fresh)).bands) == BANDS


def test_a_traced_model_keeps_its_layer():
    traced = torch.fx.symbolic_trace(model := model_with(TWO)).half()
    model[1].update(TWO[::-1])
    scores = torch.randn(50, 2, generator=torch.Generator().manual_seed(0)).half()
    assert torch.equal(traced(scores), model(scores))
    assert traced.state_dict().keys() == model.state_dict().keys()
    assert traced.get_submodule("1").bands == TWO[::-1]


@pytest.mark.parametrize("device_map", [None, {"": "cpu"}, "auto"])
def test_accelerate_loads_the_bands(device_map, tmp_path):
    accelerate = pytest.importorskip("accelerate")
    bands = TWO[0], gz.Band(0.1, 0.1, low_is_positive=True)
    torch.save((saved := model_with(bands)).state_dict(), path := tmp_path / "model.bin")
    with accelerate.init_empty_weights() if device_map else contextlib.nullcontext():
        empty = model_with(2)
    loaded = accelerate.load_checkpoint_and_dispatch(empty, str(path), device_map=device_map)
    assert loaded[1].bands == bands
    scores = torch.randn(50, 2, generator=torch.Generator().manual_seed(0))
    assert torch.equal(loaded(scores).cpu(), saved(scores))


def test_the_stored_layer_of_version_1():
    layer = BandLayer(2)
    layer.load_state_dict(torch.load(FIXTURES / "layer-1.pt", weights_only=True))
    whole, search, selective = pickle.loads((FIXTURES / "torch-serving-1.pickle").read_bytes())
    assert layer.bands == whole.bands == TWO
    search.compute()
    assert whole.bands == (gz.Band(1.5, 1.5), gz.Band(7, 7))
    assert selective.compute()["mean_loss"] == 0.5


def test_a_search_updates_its_layer_on_compute_alone():
    model = model_with(1)
    model.search = BandSearch([0.5], layer=model[1])
    model.search(torch.tensor([1.0, 2, 3, 4]), torch.tensor([0, 1, 0, 1]))
    assert model[1].bands == BandLayer().bands
    model.search.compute()
    assert model[1].bands == (gz.Band(1.5, 3.5),)
    assert [name for name in model.state_dict() if "extra" in name] == ["1._extra_state"]
    for options, message in [
        ({}, "pass only one of"),
        ({"budgets": 0, "outputs": 2}, "the layer has 1 band"),
    ]:
        with pytest.raises(ValueError, match=message):
            BandSearch(layer=model[1], **options)


def test_the_gallery_exports_a_model_that_decides_without_torch(tmp_path, monkeypatch):
    for needed in ("lightning", "onnxruntime", "onnxscript", "matplotlib"):
        pytest.importorskip(needed)
    monkeypatch.chdir(tmp_path)
    page = run_page("docs/gallery/onnx.md")
    assert pictures_drawn("docs/gallery/onnx.md")
    np.savez("test.npz", images=page["images"], decisions=page["model"](page["images"]))
    code = """
        import sys, numpy, onnxruntime
        test = numpy.load("test.npz")
        session = onnxruntime.InferenceSession("model.onnx")
        (served,) = session.run(None, {"images": test["images"][1:]})
        assert numpy.array_equal(served, test["decisions"][1:])
        assert not {"torch", "grayzone"} & set(sys.modules)
        print(numpy.bincount(served.ravel()).tolist())
        """
    assert min(ast.literal_eval(run_code(code, cwd=tmp_path))) > 100

    # The saved bands are those of the saved, averaged weights, and not of the raw ones.
    model, (images, labels) = page["model"], page["validation"].tensors
    for band, scores, y in zip(model.decide.bands, model.net(images).T, labels.T, strict=True):
        expected = gz.select_band(page["RULE"], y_true=y, y_score=scores)
        assert vars(band) == pytest.approx(vars(expected), abs=1e-5)


def test_a_layer_and_its_search_must_name_the_outputs_in_one_order():
    layer = BandLayer({"b": gz.Band(0, 1), "a": gz.Band(0, 1)})
    with pytest.raises(ValueError, match="same names in the same order"):
        BandSearch(0.2, outputs=["a", "b"], layer=layer)

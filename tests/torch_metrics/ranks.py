"""One rank of test_distributed.py: `python ranks.py RANK WORLD RENDEZVOUS_FILE`."""

import sys
from datetime import timedelta
from unittest import mock

import pytest
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from test_streaming import MAKERS, rows, same
from torch.distributed import fsdp
from torch.distributed.device_mesh import init_device_mesh
from torch.utils.data import DistributedSampler

import grayzone as gz
import grayzone.torch as gzt

RANK, WORLD = map(int, sys.argv[1:3])
BATCHES = [[5, 1, 30], [11], []][:WORLD]


def check_every_metric_equals_one_process():
    scores, labels = rows(sum(map(sum, BATCHES)))
    start = sum(map(sum, BATCHES[:RANK]))
    for make in MAKERS.values():
        metric, alone = make(), make()
        alone.sync_on_compute = False
        for piece in torch.arange(start, start + sum(BATCHES[RANK])).split(BATCHES[RANK] or [0]):
            if len(piece):
                metric(scores[piece], labels[piece], piece % 3)
        alone.update(scores, labels, torch.arange(len(scores)) % 3)
        with torch.inference_mode():
            same(metric.compute(), alone.compute())
        alone.update(*rows(seed=1))
        if RANK == 1:  # the others hold a result that is now out of date
            metric.update(*rows(seed=1))
        same(metric.compute(), alone.compute())


def check_streams_stay_aligned():
    def batch(rank, size):
        numbers = 100 * rank + torch.arange(size)
        return numbers.int(), numbers.double() / 3, torch.ones(size, size, dtype=torch.uint8)

    metric = gzt.MultiCatMetric(3)
    for size in BATCHES[RANK]:
        metric.update(*batch(RANK, size))
    everyone = [batch(rank, size) for rank in range(WORLD) for size in BATCHES[rank]]
    same(metric.compute(), tuple(map(gzt.pad_cat, zip(*everyone, strict=True))))
    assert [len(part) for part in metric.state_0] == BATCHES[RANK]


def check_an_error_leaves_no_rank_synced():
    metric = gzt.MultiCatMetric()
    with pytest.raises(ValueError, match="no rows"):
        metric.compute()
    if RANK == 1:
        metric.update(torch.tensor(0.1, dtype=torch.float64))
    assert metric.compute()[0].tolist() == [0.1]
    if RANK == 0:
        metric.update(torch.ones(1, 1))
    with pytest.raises(ValueError, match="dimensions"):
        metric.compute()


def check_single_numbers_and_gradients():
    metric, leaf = gzt.MultiCatMetric(), torch.tensor(1.0, requires_grad=True)
    metric.update(leaf * (RANK + 1))
    for _ in range(2):
        (values,) = metric.compute()
        values.sum().backward(retain_graph=True)
    assert (values.tolist(), leaf.grad) == (list(range(1, WORLD + 1)), 2 * (RANK + 1))


def check_the_samplers_repeats_are_dropped():
    scores, labels = torch.tensor([2.0, 1.0, 3.0, 0.0][: WORLD + 1]), torch.tensor([0, 1, 1, 1])
    search = gzt.BandSearch()
    for row in DistributedSampler(scores, shuffle=False):
        search.update(scores[row], labels[row], ids=row)
    assert search.compute()["auroc"].item() == pytest.approx(1 / WORLD)
    if RANK == 0:  # alone, so neither call may wait for the others
        expected = gzt.IndetSnEqSpGraph.build(y_true=labels[: WORLD + 1], y_score=scores)
        assert search.sn_eq_sp_graph() == expected
        search.update(scores, labels[: WORLD + 1], ids=torch.arange(WORLD + 1))
        with pytest.raises(ValueError, match="every rank"):
            search.sn_eq_sp_graph()


def check_the_number_of_collectives_is_fixed():
    calls = []
    for batches in (1, 50):
        metric = gzt.MultiCatMetric(2)
        for _ in range(batches + RANK):
            metric.update(torch.ones(2), torch.ones(2))
        with mock.patch.object(dist, "all_gather", wraps=dist.all_gather) as gather:
            metric.compute()
        calls.append(gather.call_count)
    assert calls == [2, 2]


def check_a_sharded_model_in_bfloat16_keeps_its_bands():
    if not hasattr(fsdp, "fully_shard"):  # an older torch shards only on a GPU
        return
    band = (gz.Band(0.1, 1 / 3),)
    model = torch.nn.Sequential(torch.nn.Linear(4, WORLD), gzt.BandLayer(band))
    policy = fsdp.MixedPrecisionPolicy(param_dtype=torch.bfloat16)
    fsdp.fully_shard(model, mesh=init_device_mesh("cpu", (WORLD,)), mp_policy=policy)
    seen = []
    model[0].register_forward_hook(lambda module, given, scores: seen.append(scores))
    decisions = model(torch.randn(200, 4))
    assert (seen[0].dtype, decisions.tolist()) == (torch.bfloat16, band[0].decide(seen[0]).tolist())
    dcp.save({"model": model}, checkpoint_id=f"{sys.argv[3]}-checkpoint")
    model[1].update(gz.Band(0, 0))
    dcp.load({"model": model}, checkpoint_id=f"{sys.argv[3]}-checkpoint")
    assert model[1].bands == band


dist.init_process_group(
    "gloo", f"file://{sys.argv[3]}", timedelta(seconds=60), world_size=WORLD, rank=RANK
)
for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
dist.destroy_process_group()
print("passed")

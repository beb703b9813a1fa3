import ast
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from helpers import ROOT, run_python

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


@pytest.mark.parametrize("world", [2, 3])
def test_uneven_and_empty_ranks(world, tmp_path):
    def run(rank):
        script = Path(__file__).with_name("ranks.py")
        return run_python(script, rank, world, tmp_path / "rendezvous", env=LOOPBACK)

    with ThreadPoolExecutor(world) as threads:
        assert all("passed" in printed for printed in threads.map(run, range(world)))


def test_the_lightning_example(tmp_path):
    pytest.importorskip("lightning")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    script, env = ROOT / "docs/guide/lightning_example.py", LOOPBACK | address
    (tuned, validation), (loaded, test) = (
        run_python(script, step, "model.ckpt", cwd=tmp_path, env=env).splitlines()[-2:]
        for step in ("train", "test")
    )
    assert tuned == loaded  # the text of a float holds all its bits
    validation, test = ast.literal_eval(validation), ast.literal_eval(test)
    assert 0 < validation["val_ece"] < 0.3 < 0.7 < validation["auroc"] < 1
    assert 0.6 < test["test_sn"] < 1
    assert 0.05 < test["test_indet_frac"] < 0.4

    # Two ranks pad 157 validation rows to 158, but the shares must be of 157.
    state = torch.load(tmp_path / "model.ckpt", weights_only=True)["state_dict"]
    cases = state["thresholds.indet_frac"] * 157
    torch.testing.assert_close(cases, cases.round())

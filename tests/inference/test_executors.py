import multiprocessing
import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import grayzone as gz
from helpers import binormal


def job(rows=9000, num_bootstrap=300, **options):
    data, ids = binormal(rows), np.arange(rows) // 2
    weights = np.random.default_rng(0).random(rows)
    options |= {"weights": weights, "clusters": ids, "num_bootstrap": num_bootstrap}
    result = gz.bootstrap_ci(gz.Budget(0.3), **data, **options, rng=3)
    return result.to_json(), [each.distribution.tobytes() for each in result.values()]


def test_threads_and_executors_give_the_same_bits():
    expected = job()
    for threads in (1, 5):
        gz.set_num_threads(threads)
        assert job() == expected
    spawn = multiprocessing.get_context("spawn")
    for executor in (ThreadPoolExecutor(3), ProcessPoolExecutor(2, spawn)):
        with executor:
            assert job(executor=executor, progress=True) == expected


@pytest.fixture
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def test_dask_gives_the_same_bits_and_sends_the_rows_once(client):
    def received(dask_worker):
        keys = [key for transfer in dask_worker.transfer_incoming_log for key in transfer["keys"]]
        return sum(
            key.startswith("grayzone-rows") for key in keys
        ), dask_worker.state.executed_count

    assert job(100_000, 1000, executor=client) == job(100_000, 1000)
    transfers, tasks = zip(*client.run(received).values(), strict=True)
    assert sorted(transfers) == [0, 1]
    assert min(tasks) > 1


@pytest.mark.parametrize("victims", [1, 2])
def test_killing_workers_mid_job_changes_nothing(client, victims):
    with ThreadPoolExecutor(1) as background:
        running = background.submit(job, 100_000, 3000, executor=client)
        while sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) < 4:
            assert not running.done(), running.exception()
            time.sleep(0.02)
        for process in list(client.run(os.getpid).values())[:victims]:
            assert not running.done()
            os.kill(process, signal.SIGKILL)
        assert running.result(timeout=120) == job(100_000, 3000)

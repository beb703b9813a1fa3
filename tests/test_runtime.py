"""Threads, forks and imports."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import grayzone as gz
from helpers import binormal, run_code


def every_parallel_job(seed=0):
    data = binormal(70_000, shift=0.5, seed=seed)
    data["y_score"] = data["y_score"].round(4)
    answers = []
    for weights in (None, np.random.default_rng(seed).random(70_000)):
        pairs = gz.IndetSnSpArray.build(**data, weights=weights)
        curve = pairs.roc_curve(0.4)
        answers += [curve, curve.auc(), pairs.sn_eq_sp_graph()]
    answers.append(gz.bootstrap_confusion_matrix([50, 7, 300], 20_000, rng=seed))
    table = gz.ScoreTable.from_chunks([data, data], bits=12)
    added, seeded = {"ap": gz.stats.AveragePrecision()}, {"num_bootstrap": 8, "rng": seed}
    losses = {"score": data["y_score"], "loss": np.random.default_rng(seed).random(70_000)}
    results = (
        gz.bootstrap_ci(gz.Costs(fp=4, fn=9, indet=1), table=table, statistics=added, **seeded),
        gz.selective.bootstrap_ci(**losses, coverage=0.5, **seeded),
    )
    answers += [(each.estimate, each.low, each.high) for r in results for each in r.values()]
    answers += [table, gz.bootstrap_curve("roc", **data, **seeded).low]
    logits = np.c_[np.zeros(70_000), data["y_score"]]
    answers.append(gz.selective.scores_from_logits(logits))
    answers.append(gz.selective.fit_temperature(logits, y_true=data["y_true"]))
    return pickle.dumps(answers)


def test_results_do_not_depend_on_the_number_of_threads():
    answers = set()
    for threads in (1, 2, 7):
        gz.set_num_threads(threads)
        answers.add(every_parallel_job())
    assert len(answers) == 1


def test_many_python_threads_at_once():
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(every_parallel_job, [0, 1] * 6))
    assert answers == [every_parallel_job(0), every_parallel_job(1)] * 6


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_child_can_call_after_its_parent():
    code = """
        import multiprocessing
        from test_runtime import every_parallel_job
        expected = every_parallel_job()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map_async(every_parallel_job, [0, 0]).get(60) == [expected] * 2)
        """
    assert run_code(code) == "True\n"


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_child_can_make_a_report_after_its_parent(tmp_path):
    pytest.importorskip("python_calamine")
    code = """
        import multiprocessing, pyarrow as pa, pyarrow.parquet as pq, grayzone as gz, json
        from helpers import binormal
        rows = pa.table(binormal(2000))
        pq.write_table(rows, "1.parquet", row_group_size=500)
        open("2.jsonl", "w").write("\\n".join(map(json.dumps, rows.to_pylist())))
        def report():
            roles = dict(label="y_true", score="y_score", rules=gz.Youden(), num_bootstrap=20)
            return gz.make_report(["1.parquet", "2.jsonl"], **roles).to_json()
        expected = report()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(report).get(60) == expected)
        """
    assert run_code(code, cwd=tmp_path) == "True\n"


def test_threads_can_be_set_from_the_environment():
    code = "import grayzone; print(grayzone.get_num_threads())"
    assert run_code(code, env={"GRAYZONE_NUM_THREADS": "5"}) == "5\n"
    with pytest.raises(ValueError, match="count = 0"):
        gz.set_num_threads(0)


def test_importing_loads_nothing_but_numpy():
    code = """
        import sys, numpy.random
        import traceback  # loads a helper that stdlib_module_names omits in Python 3.15
        before = set(sys.modules)
        import grayzone
        loaded = {name.split(".")[0] for name in set(sys.modules) - before}
        print(*loaded - sys.stdlib_module_names - {"numpy"})
        """
    assert run_code(code) == "grayzone\n"

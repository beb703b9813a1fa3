"""Settings are restored after each test, and `pytest --quick` runs a sample of every area."""

import gc
import os
from pathlib import Path

import pytest

import grayzone as gz

# The tests run in several processes, where idle threads of torch and BLAS would spin against them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The frameworks leave millions of objects, which the default would search for cycles all the time.
gc.set_threshold(50_000, 20, 100)

TESTS = Path(__file__).parent
FRAMEWORKS = [TESTS / "test_keras.py", TESTS / "torch_metrics"]
"""The quick run does not collect these, since the imports alone are slow."""

SLOW = [
    # Dask clusters, a browser and large child processes
    "dask",
    "workers",
    "scheduler",
    "cli/test_page.py",
    "memory_cap",
    "test_ten_million_ids",
    "test_hardening.py::test_arrays_that_change",
    "cli/test_many_parts.py::test_ctrl_c",
    "cli/test_many_parts.py::test_progress",
    # Simulations
    "inference/test_coverage.py",
    "cli/test_many_parts.py::test_buckets_give",
    "cli/test_many_parts.py::test_how_the_rows_are_split",
    "inference/test_bootstrap.py::test_intervals_agree_with_scipy",
    "inference/test_study.py::test_whole_simulated_studies",
    "core/test_curves.py::test_a_band_holds",
    "seldom",
    "no_more_often",
    "keep_their_coverage",
    # Whole papers
    "cli/test_manuscript.py",
    "test_docs.py::test_page_examples",
    "cli/test_paper.py::test_differences",
    "cli/test_paper.py::test_the_main_table",
    "cli/test_paper.py::test_several_test_files",
]
"""The quick run leaves out each test whose id holds one of these."""


def pytest_addoption(parser):
    parser.addoption(
        "--quick",
        action="store_true",
        help="the first case of each test, without Keras, torch and the slowest tests",
    )


def pytest_ignore_collect(collection_path, config):
    return True if config.getoption("quick") and collection_path in FRAMEWORKS else None


def pytest_collection_modifyitems(config, items):
    if not config.getoption("quick"):
        # Each Keras backend takes minutes. A worker keeps its next test, so they go two apart.
        backends = [item for item in items if item.path.name == "test_keras.py"]
        for place, item in enumerate(backends):
            items.remove(item)
            items.insert(2 * place, item)
        return
    first_cases = {}
    for item in items:
        if not any(words in item.nodeid for words in SLOW):
            first_cases.setdefault(item.nodeid.partition("[")[0], item)
    kept = set(first_cases.values())
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = first_cases.values()


@pytest.fixture(autouse=True)
def _restore_settings():
    threads, pairs = gz.get_num_threads(), gz.get_max_pairs()
    yield
    gz.set_num_threads(threads)
    gz.set_max_pairs(pairs)

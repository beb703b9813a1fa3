"""Ctrl-C, scarce memory, and arrays that change during a call. Each runs in a child process."""

import sys

import pytest

from helpers import run_code

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")

SETUP = """
        import numpy as np, grayzone as gz, os, pickle, resource, signal, threading, time
        from concurrent.futures import ThreadPoolExecutor
        from helpers import binormal
        band, data = gz.Band(0, 1), binormal(200_000)
        y, many = data["y_true"], dict(num_bootstrap=10**6)
        alternating = dict(y_true=np.arange(2_000_000) % 2, y_score=np.arange(2_000_000.0))
        fifty_grades = dict(y_true=np.arange(10**5) % 50, y_score=np.arange(10**5))
        def still_works():
            return gz.IndetRocCurve.build(y_true=[0, 1, 0, 1], y_score=[1, 2, 3, 4]).auc() == 0.75
"""
# Without these, glibc would serve a call from memory that it had already reserved.
NO_RESERVES = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "65536"}
ENDLESS = {
    "search": "gz.IndetSnSpArray.build(**alternating).roc_curve(0.9)",
    "bootstrap": "gz.bootstrap_ci(band, **data, **many, progress=True)",
    "rule": "gz.bootstrap_ci(gz.Budget(0.4), **data, **many)",
    "executor": "gz.bootstrap_ci(band, **data, **many, executor=ThreadPoolExecutor(2))",
    "calibration": "gz.bootstrap_calibration(y_true=y, y_prob=y, **many)",
    "selective": "gz.selective.bootstrap_ci(score=data['y_score'], loss=y, **many)",
    "curve": "gz.bootstrap_curve('roc', **data, num_bootstrap=100_000)",
    "risk_band": "gz.bootstrap_curve('risk_coverage', score=y, loss=y, **many)",
    "table": "gz.bootstrap_ci(gz.Youden(), table=gz.ScoreTable.from_rows(**data), **many)",
    "own_statistic": "gz.bootstrap_ci(**data, statistics={'m': lambda y, s, **_: 0}, **many)",
    "chunks": "gz.ScoreTable.from_chunks(iter(lambda: data, None), bits=14)",
    "sample_size": "gz.sample_size([45, 5, 10, 14, 56, 8], goal={'sn': 0.795})",
    "multinomial": "gz.bootstrap_confusion_matrix([10**15] * 6, 5 * 10**7)",
    "sweep": "gz.IndetSnSpArray.build(**binormal(19_000)).sn",
    "sort": "gz.IndetSnEqSpGraph.build(**large, weights=large['y_score'] ** 2)",
    "evaluate": "gz.evaluate(band, **large)",
    "grades": "gz.ordinal.tune(**fifty_grades, criterion='macro_precision')",
    "decomposition": "gz.brier_decomposition(np.arange(12_000), np.zeros((12_000, 12_000), 'f4'))",
}


@pytest.mark.parametrize("call", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c_stops_within_a_second(call):
    code = f"""{SETUP}
        large = binormal(10_000_000) if "large" in {call!r} else None
        if "sample_size" in {call!r}:  # its import runs exec, and Ctrl-C there sets the exit status
            import scipy.stats
        due = time.monotonic() + 0.5
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            while True:
                {call}
        except KeyboardInterrupt:
            print(time.monotonic() - due < 1, still_works())
        """
    assert run_code(code) == "True True\n"


TEXT_IDS = "np.arange(10**7).astype('U7')"
STEPS = {
    "text_ids": (TEXT_IDS, "as_groups('clusters', given, given.shape)"),
    "float_ids": ("binormal(10**7)['y_score']", "as_groups('clusters', given, given.shape)"),
    "text_column": (
        TEXT_IDS,
        "list(read_frame(Part('data', None, frame={'id': given}), Request(['id'])))",
    ),
}


@pytest.mark.parametrize(("given", "call"), STEPS.values(), ids=STEPS)
def test_ten_million_ids_are_never_deaf_to_ctrl_c_for_a_second(given, call):
    # One signal would try one moment. Processor time does not grow on a busy machine.
    pytest.importorskip("pyarrow")
    code = f"""{SETUP}
        from grayzone._inputs.groups import as_groups
        from grayzone.files._typed import Part, Request, read_frame
        gz.set_num_threads(1)
        given = {given}
        heard = [time.process_time()]
        signal.signal(signal.SIGALRM, lambda *_: heard.append(time.process_time()))
        signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
        {call}
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(np.diff([*heard, time.process_time()]).max())
        """
    assert float(run_code(code)) < 1


def test_under_any_memory_cap_a_call_answers_or_raises_memory_error(tmp_path):
    code = f"""{SETUP}
        y, s = binormal(1_000_000).values()
        data, logits, p = dict(y_true=y, y_score=s), np.c_[s, -s], 1 / (1 + np.exp(-s))
        sure = gz.Targets(ppv=0.7, confidence=0.9)
        table, added = gz.ScoreTable.from_rows(**data), dict(ap=gz.stats.AveragePrecision())
        table.save({str(tmp_path / "t.npz")!r})
        calls = [
            lambda: gz.IndetSnSpArray.build(**data).roc_curve(0.2).auc(),
            lambda: gz.IndetSnEqSpGraph.build(**data, weights=p),
            lambda: gz.IndetSnSpArray.build(**binormal(4000)).sn,
            lambda: gz.pareto_2d_indices(s, -s),
            lambda: gz.bootstrap_confusion_matrix([50] * 6, 2_000_000),
            lambda: gz.bootstrap_ci(gz.Budget(0.2), **data, num_bootstrap=4),
            lambda: gz.bootstrap_calibration(y_true=y, y_prob=p, num_bootstrap=4),
            lambda: gz.brier_decomposition([0], np.zeros((1, 3000))),
            lambda: gz.select_band(gz.Costs(fp=4, fn=9, indet=1, targets=sure), **data),
            lambda: gz.selective.select_threshold(score=s, loss=1 - p, risk=0.3, confidence=0.9),
            lambda: gz.brier_score(y, logits),
            lambda: pickle.loads(pickle.dumps(table + table.coarsen(30))),
            lambda: gz.ScoreTable.load({str(tmp_path / "t.npz")!r}),
            lambda: gz.bootstrap_ci(gz.Youden(), table=table, statistics=added, num_bootstrap=2),
            lambda: gz.bootstrap_curve("roc", **data, num_bootstrap=4),
            lambda: gz.bootstrap_curve("risk_coverage", score=s, loss=y, num_bootstrap=4),
            lambda: gz.selective.risk_coverage(score=s, loss=p).aurc,
            lambda: gz.selective.bootstrap_ci(score=s, loss=y, clusters=p, num_bootstrap=2),
            lambda: gz.selective.scores_from_logits(logits),
            lambda: gz.expected_calibration_error_quantiles(y, np.log(p), 1_000_000),
        ]
        for call in calls:  # so that imports and threads are in place
            call()
        outcomes = set()
        for megabytes in (2, 5, 10, 20, 35, 50, 70, 100, 400):
            for call in calls:
                used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, -1))
                try:
                    call()
                    outcomes.add("answer")
                except MemoryError:
                    outcomes.add("error")
                resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(sorted(outcomes), still_works())
        """
    assert run_code(code, env=NO_RESERVES) == "['answer', 'error'] True\n"


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_under_a_memory_cap_a_report_is_whole_or_raises_memory_error(suffix, tmp_path):
    pytest.importorskip("python_calamine")
    code = f"""{SETUP}
        import pyarrow as pa, pyarrow.csv, pyarrow.parquet
        rows = pa.table(binormal(500_000) | dict(id=np.arange(500_000) // 3))
        pa.csv.write_csv(rows, "rows.csv"), pa.parquet.write_table(rows, "rows.parquet")
        roles = dict(label="y_true", score="y_score", cluster="id", rules=gz.Youden())
        report = lambda: gz.make_report("rows.{suffix}", **roles, num_bootstrap=20).to_json()
        expected, outcomes = report(), set()
        for megabytes in (*range(14, 46, 2), 2000):
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, -1))
            try:
                outcomes.add("whole" if report() == expected else "changed")
            except MemoryError:
                outcomes.add("error")
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(sorted(outcomes))
        """
    assert run_code(code, env=NO_RESERVES, cwd=tmp_path) == "['error', 'whole']\n"


def test_arrays_that_change_during_a_call_cannot_crash_it():
    code = f"""{SETUP}
        import warnings
        warnings.simplefilter("ignore")
        y, s = binormal(60_000).values()
        w, logits, logs = np.ones(60_000), np.c_[s, -s], -np.abs(s)
        originals = [(array, array.copy()) for array in (y, s, w, logits, logs)]
        def meddle():
            rng = np.random.default_rng(0)
            while True:
                for array, original in originals:
                    array[...] = original
                time.sleep(rng.random() / 300)
                array = originals[rng.integers(5)][0]
                odd = [-1, 2**40] if array is y else [np.nan, np.inf, -np.inf, -1e300, 0]
                array[:: rng.integers(1, 9)] = rng.choice(odd)
                time.sleep(rng.random() / 300)
        threading.Thread(target=meddle, daemon=True).start()
        data = dict(y_true=y, y_score=s)
        calls = [
            lambda: gz.IndetSnSpArray.build(**data).roc_curve(0.01),
            lambda: gz.IndetSnEqSpGraph.build(**data, weights=w),
            lambda: gz.pareto_2d_indices(s, logs),
            lambda: gz.binary_indet_confusion_matrix(s, y, s, w),
            lambda: gz.bootstrap_ci(gz.Budget(0.2), **data, weights=w, num_bootstrap=2),
            lambda: gz.expected_calibration_error(15, logits, y, y),
            lambda: gz.brier_decomposition(y, logits),
            lambda: gz.expected_calibration_error_quantiles(w, logs),
            lambda: gz.ScoreTable.from_chunks([data], bits=9),
            lambda: gz.selective.risk_coverage(score=s, loss=y, weights=w),
            lambda: gz.selective.scores_from_logits(logits),
        ]
        answered = 0
        for call in calls * 80:
            try:
                call()
                answered += 1
            except Exception:  # a Rust panic is a BaseException, and gets past this
                pass
        print(answered > 80, still_works())
        """
    assert run_code(code) == "True True\n"


def test_ctrl_c_cannot_land_inside_the_first_call_to_rust():
    # Python raises KeyboardInterrupt only in Python code, and Rust's NumPy set-up panics on it.
    code = """
        import sys, numpy as np
        from grayzone import _core
        values, ran = np.arange(3.0), []
        sys.setprofile(lambda frame, event, _: event == "call" and ran.append(frame.f_code))
        rows = _core.record_rows(values)
        sys.setprofile(None)
        print(rows, ran)
        """
    assert run_code(code) == "[0 1 2] []\n"


def test_stated_limits_refuse_before_they_take_memory():
    pytest.importorskip("python_calamine")
    code = f"""{SETUP}
        huge = np.broadcast_to(np.int8(1), 2**32)
        rows = dict(y=huge[:10**9], s=huge[:10**9])
        rules = [gz.Budget(k / 100) for k in range(21)]
        gz.make_report(data, label="y_true", score="y_score", num_bootstrap=2)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, -1))
        for call in (
            lambda: gz.evaluate(band, y_true=huge, y_score=huge),
            lambda: gz.make_report(rows, label="y", score="s", rules=rules),
        ):
            try:
                call()
            except ValueError as error:
                print(error)
        """
    of_rows, of_rules = run_code(code).splitlines()
    assert ("4,294,967,296 rows" in of_rows, "20" in of_rules) == (True, True)

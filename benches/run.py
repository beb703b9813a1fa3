"""Check each job against its peer, then time both: `python benches/run.py [NAME ...]`.

Prints a Markdown table. Each job runs in a process of its own, so none inherits another's heap.
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import bootstrap_jobs
import calibration_jobs
import grade_jobs
import grayzone as gz
import report_jobs
import rule_jobs
import size_jobs
import skilled_jobs
import sklearn_jobs
import threshold_jobs
import torch_jobs
from harness import best_times, measured

CONTESTS = (
    skilled_jobs.CONTESTS
    | threshold_jobs.CONTESTS
    | calibration_jobs.CONTESTS
    | bootstrap_jobs.CONTESTS
    | rule_jobs.CONTESTS
    | grade_jobs.CONTESTS
    | sklearn_jobs.CONTESTS
    | torch_jobs.CONTESTS
    | report_jobs.CONTESTS
    | size_jobs.CONTESTS
)


def duration(seconds: float) -> str:
    if seconds >= 100:
        return f"{seconds:,.0f} s"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def table_row(name: str) -> str:
    contest = CONTESTS[name]()
    gz.set_num_threads(contest.threads or gz.get_num_threads())
    our_first, our_memory, our_answer = measured(contest.ours)
    peer_first, peer_memory, peer_answer = measured(contest.peer)
    contest.check(our_answer, peer_answer)
    del our_answer, peer_answer
    ours, peer = best_times(contest.ours, contest.peer, first=(our_first, peer_first))
    peer /= contest.peer_share
    ratio = f"{peer / ours:,.0f}x" if peer / ours >= 100 else f"{peer / ours:.3g}x"
    cells = [name, contest.job, f"{duration(ours)}, {our_memory:,.0f} MB", contest.peer_name]
    return f"| {' | '.join(cells)} | {duration(peer)}, {peer_memory:,.0f} MB | {ratio} |"


if __name__ == "__main__":
    names = sys.argv[1:] or list(CONTESTS)
    if unknown := set(names) - set(CONTESTS):
        sys.exit(f"no benchmark is named {unknown.pop()}; choose from {', '.join(CONTESTS)}")
    print("| Name | Job | grayzone | Peer | Peer's cost | Speed-up |\n|---|---|---|---|---|---|")
    for name in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(process.submit(table_row, name).result(), flush=True)

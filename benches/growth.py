"""Time and memory against size: `python benches/growth.py`. Prints a table and draws the plot."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

from matplotlib import pyplot

import bootstrap_jobs
import dense
import threshold_jobs
from harness import best_times, measured, scores, timed

SIZES = [1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000]
DENSE_SIZES = [300, 1000, 3000]
JOBS = {
    "Epoch job": threshold_jobs.epoch_against_sklearn,
    "Graph": threshold_jobs.graph,
    "AUROC": threshold_jobs.auroc,
    "Bootstrap of a rule": bootstrap_jobs.against_one_curve,
}


def costs(job: str, rows: int) -> tuple[float, float, float]:
    """Our seconds and megabytes, and the peer's seconds."""
    contest = JOBS[job](rows)
    ours, memory, answer = measured(contest.ours)
    peer, their_answer = timed(contest.peer)
    if rows >= 100_000:  # the check of the best single threshold is approximate
        contest.check(answer, their_answer)
    del answer, their_answer
    ours, peer = best_times(contest.ours, contest.peer, first=(ours, peer))
    return ours, memory, peer


def in_new_process(job: str, rows: int) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(costs, job, rows).result()


if __name__ == "__main__":
    found = {job: [in_new_process(job, rows) for rows in SIZES] for job in JOBS}
    print("| Job | Scores | Cost | Time grows | Memory grows | The peer's time grows |")
    print("|---" * 6 + "|")
    for job, of_sizes in found.items():
        for rows, (small, large) in zip(SIZES[-2:], pairwise(of_sizes[-3:]), strict=True):
            growth = " | ".join(f"{a / b:.1f}x" for a, b in zip(large, small, strict=True))
            print(f"| {job} | {rows:,} | {large[0]:.2f} s, {large[1]:,.0f} MB | {growth} |")

    figure, ax = pyplot.subplots(figsize=(7.5, 4), layout="constrained")
    times = best_times(*(partial(dense.epoch_job, **scores(rows)) for rows in DENSE_SIZES))
    ax.loglog(DENSE_SIZES, times, "x:", color="black", label="Epoch job, dense NumPy")
    for job, peer, marker in (
        ("Epoch job", "scikit-learn's ROC curve", "o"),
        ("AUROC", "AUROC, scors", "s"),
    ):
        ax.loglog(
            SIZES,
            [cost[2] for cost in found[job]],
            f"{marker}--",
            color="grey",
            mfc="w",
            label=peer,
        )
    colors = "#0072B2", "#009E73", "#D55E00", "#CC79A7"
    for job, marker, color in zip(JOBS, "o^sD", colors, strict=True):
        ax.loglog(
            SIZES,
            [cost[0] for cost in found[job]],
            f"{marker}-",
            color=color,
            label=f"{job}, grayzone",
        )
    ax.set(xlabel="Scores", ylabel="Seconds")
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/reference/growth.png", dpi=100)

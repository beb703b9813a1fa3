"""How often the default intervals hold the truth: `python benches/grid.py`.

It prints a summary in Markdown, and exits with status 1 if a condition is not met. The conditions
are in docs/intervals.md. `--help` shows how to run a part of the grid.
"""

import argparse
import csv
import json
import math
import os
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import grayzone as gz
import grid_added as added
import grid_buckets
import grid_selective as selective
from grayzone.inference import _bootstrap_calibration, _cases
from grayzone.inference._results import notes_of
from grid_settings import FAMILIES
from grid_studies import STATED_PREVALENCE, Setting
from grid_summary import Cell, Trial, summarise

RESAMPLES = 300
"""Fewer than the default, for speed. More could only steady the limits."""
WARNINGS = {
    "evaluate": ("few-cases", "few-events", "unequal-weights"),
    "thresholds": ("loose-band",),
    "difference, rule": ("loose-band",),
    "added": ("few-scores",),
    "difference, added": ("few-scores",),
    "selective": ("few-scores", "few-losses"),
    "difference, selective": ("few-scores", "few-losses"),
}
"""The codes of the notes that say that such an interval may be too narrow, and what to do."""
Trials = Iterator[tuple[tuple[str, str], Trial]]


def run_setting(family: str, setting: Setting, studies: int, seed: int) -> list[Cell]:
    """A study whose rule cannot be met has no result, so another is drawn in its place."""
    gz.set_num_threads(1)
    # P values only invert the intervals, and would take most of the time.
    _cases.p_value = _bootstrap_calibration.p_value = lambda *_: math.nan
    rng = np.random.default_rng([seed, zlib.crc32(str(setting).encode())])
    trials, done = defaultdict(list), 0
    while done < studies:
        design, scores = setting.draw(rng)
        options = {"num_bootstrap": RESAMPLES, "rng": int(rng.integers(2**32)), **design}
        try:
            found = list(_STUDIES[family](setting, scores, options))
        except ValueError:
            if not setting.rule or _can_be_met(setting, design, scores):
                raise
            continue
        for key, trial in found:
            trials[key].append(trial)
        done += 1
    return [Cell.of(kind, str(setting), name, each) for (kind, name), each in trials.items()]


def run_once(
    family: str, setting: Setting, studies: int, seed: int, folder: Path | None
) -> list[Cell]:
    if folder is None:
        return run_setting(family, setting, studies, seed)
    path = folder / f"{family} {setting} studies={studies} seed={seed}.json"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        path.write_text(json.dumps(run_setting(family, setting, studies, seed)))
    return [Cell(*cell) for cell in json.loads(path.read_text())]


def _can_be_met(setting: Setting, design: dict[str, Any], scores: list[np.ndarray]) -> bool:
    rows = {name: design[name] for name in ("y_true", "weights")}
    try:
        return all(gz.select_band(setting.choice, y_score=each, **rows) for each in scores)
    except ValueError:
        return False


def _one_band(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    rows = {"y_score": scores[0], "prevalence": STATED_PREVALENCE if setting.stated else None}
    library: Any = grid_buckets if setting.in_buckets else gz
    result = library.bootstrap_ci(setting.choice, **rows, **options)
    truth = setting.truth(setting.population, result.band)
    del truth["prevalence_indet"]  # it is among the added statistics
    yield from _trials("tuned band" if setting.rule else "fixed band", result, truth)
    yield from _trials("thresholds", result, setting.true_thresholds)
    if not (setting.rule or setting.clusters or setting.by_class):
        rows |= {name: options[name] for name in ("y_true", "weights")}
        yield from _trials("evaluate", gz.evaluate(setting.choice, **rows), truth)


def _difference(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    choices, (a, b) = (setting.choice, setting.second_choice), scores
    library: Any = grid_buckets if setting.in_buckets else gz
    result = library.bootstrap_difference(*choices, y_score_a=a, y_score_b=b, **options)
    truth = dict(setting.true_differences)
    del truth["prevalence_indet"]
    yield from _trials("difference, AUROC", result, {"auroc": truth.pop("auroc")})
    kind = "difference, rule" if setting.rule else "difference, fixed bands"
    yield from _trials(kind, result, truth)


def _calibration(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    risk = setting.population.risk(scores[0], setting.logit_error)
    if setting.baseline_error is None:
        result = gz.bootstrap_calibration(y_prob=risk, **options)
        return _trials("calibration", result, setting.true_calibration)
    baseline = setting.population.risk(scores[0], setting.baseline_error)
    result = gz.bootstrap_calibration(y_prob=risk, baseline=baseline, **options)
    return _trials("difference, calibration", result, setting.true_calibration)


def _added(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    population = setting.population
    rows = {"y_score": population.risk(scores[0], 0), "statistics": added.statistics_for(setting)}
    choice = setting.choice if setting.rule else added.band_of_risks(population)
    result = gz.bootstrap_ci(choice, **rows, **options)
    truth = added.truth(setting, population, result.band)
    return _trials("added, tuned band" if setting.rule else "added", result, truth)


def _added_difference(
    setting: Setting, scores: list[np.ndarray], options: dict[str, Any]
) -> Trials:
    band, (a, b) = (
        added.band_of_risks(setting.population),
        setting.population.risk(np.array(scores), 0),
    )
    pair = {"y_score_a": a, "y_score_b": b, "statistics": added.statistics_for(setting)}
    result = gz.bootstrap_difference(band, band, **pair, **options)
    first, second = (
        added.truth(setting, each, band) for each in (setting.population, setting.second_population)
    )
    return _trials("difference, added", result, {k: first[k] - second[k] for k in first})


def _curves(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    """A trial's limits are the band's least distances from the truth, which is then 0."""
    risk = setting.population.risk(scores[0], 0)
    if len(set(options["y_true"])) < 2:
        return
    for kind in added.curves_for(setting):
        curve = gz.bootstrap_curve(kind, y_score=risk, **options)
        truth = added.true_curve(setting.population, curve)
        limits = np.max(curve.low - truth), np.min(curve.high - truth), math.nan, math.nan
        yield ("whole curve", kind), Trial(0, *limits, False)


def _selective(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    rows = selective.losses(setting, options.pop("y_true"), options["rng"])
    options, true = (
        options | selective.points(setting),
        selective.truth(setting, setting.population),
    )
    if not setting.pair:
        rows |= {"score": -scores[0], "threshold": selective.threshold(setting.population)}
        return _trials("selective", gz.selective.bootstrap_ci(**rows, **options), true)
    rows |= {"score_a": -scores[0], "score_b": -scores[1]}
    kept = selective.KEPT_BY_SECOND_MODEL if "loss_b" in rows else 1
    other = selective.truth(setting, setting.second_population, kept)
    result = gz.selective.bootstrap_difference(**rows, **options)
    return _trials("difference, selective", result, {k: true[k] - other[k] for k in result})


_STUDIES = {
    "fixed band": _one_band,
    "tuned band": _one_band,
    "difference": _difference,
    "calibration": _calibration,
    "calibration difference": _calibration,
    "added": _added,
    "added difference": _added_difference,
    "curve": _curves,
    "more rules": _one_band,
    "more rules, difference": _difference,
    "selective": _selective,
    "buckets": _one_band,
    "buckets, difference": _difference,
}


def _trials(kind: str, result: gz.Evaluation, truth: dict[str, float]) -> Trials:
    """An undefined estimate claims nothing, so it is no trial."""
    warnings = [note for note in notes_of(result) if note.code in WARNINGS.get(kind, ())]
    for name in truth.keys() & result.keys():
        each, true = result[name], truth[name]
        if math.isnan(each.estimate) or math.isnan(true):
            continue
        is_noted = any(name in note.statistics or not note.statistics for note in warnings)
        yield (kind, name), Trial(true, each.low, each.high, *_percentile(each), is_noted)
        if each.out_of_bag is not None and not math.isnan(each.out_of_bag):
            limits = each.out_of_bag_low, each.out_of_bag_high, math.nan, math.nan
            yield (f"{kind}, out of bag", name), Trial(true, *limits, is_noted)


def _percentile(each: gz.Estimate) -> tuple[float, float]:
    values = [] if each.distribution is None else np.sort(each.distribution)
    last = len(values) - each.num_undefined - 1
    if last < 0:
        return math.nan, math.nan
    return values[round(0.025 * last)], values[round(0.975 * last)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=2000, help="for each setting")
    parser.add_argument("--only", default="", help="a regular expression for the settings to run")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--csv", type=Path, help="write every cell to this file")
    parser.add_argument(
        "--resume", type=Path, help="keep finished settings here; empty it after a change"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    wanted = [
        (family, setting, options.studies, options.seed, options.resume)
        for family, settings in FAMILIES.items()
        for setting in settings
        if re.search(options.only, f"{family} {setting}")
    ]
    with ProcessPoolExecutor(options.processes) as pool:
        done = tqdm(pool.map(run_once, *zip(*wanted, strict=True)), total=len(wanted), disable=None)
        cells = [cell for part in done for cell in part]
    if options.csv:
        with options.csv.open("w", newline="") as file:
            csv.writer(file).writerows([Cell._fields, *cells])
    print(f"{len(wanted)} settings, with {options.studies:,} studies each.")
    return 0 if summarise(cells) else 1


if __name__ == "__main__":
    sys.exit(main())

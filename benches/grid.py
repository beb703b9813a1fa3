"""How often the default intervals hold the truth: `python benches/grid.py`.

It prints a summary in Markdown, and exits with status 1 if a condition is not met. The conditions
are in docs/reference/simulations.md. `--help` shows how to run a part of the grid.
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
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from tqdm import tqdm

import grayzone as gz
import grid_added as added
import grid_buckets
import grid_selective as selective
import grid_textbook
from grid_settings import FAMILIES
from grid_studies import STATED_PREVALENCE, Setting
from grid_summary import Cell, Trial, summarise

RESAMPLES = 300
"""Fewer than the default, for speed. More could only steady the limits."""
BATCH = 400
_HIGH = {"low_is_positive": False}
"""A small study can seem to run the other way, which is an error unless the direction is stated."""
Trials = Iterator[tuple[tuple[str, str], Trial]]


def _side_of_the_level(limits_at: Any, level: float) -> float:
    """Inverting an interval in full would take most of the time, and only its side is counted."""
    low, high = limits_at(level)
    return float(low <= 0 <= high)


@np.errstate(all="ignore")
@patch("grayzone.inference.intervals._estimate._by_inverting", _side_of_the_level)
def run_setting(family: str, setting: Setting, studies: int, seed: int) -> list[Cell]:
    """Studies are run in batches, until there are `studies` or no cell is near a line."""
    gz.set_num_threads(1)
    rng, trials = (
        np.random.default_rng([seed, zlib.crc32(str(setting).encode())]),
        defaultdict(list),
    )
    for start in range(0, studies, BATCH):
        for _ in range(min(BATCH, studies - start)):
            for key, trial in _one_study(family, setting, rng):
                trials[key].append(trial)
        cells = [Cell.of(kind, str(setting), name, each) for (kind, name), each in trials.items()]
        if not any(cell.is_in_doubt for cell in cells):
            break
    return cells


def _one_study(family: str, setting: Setting, rng: np.random.Generator) -> Trials:
    """A study whose rule cannot be met has no result, so another is drawn in its place."""
    while True:
        design, scores = setting.draw(rng)
        options = {"num_bootstrap": RESAMPLES, "rng": int(rng.integers(2**32)), **design}
        try:
            return iter(list(_STUDIES[family](setting, scores, options)))
        except ValueError:
            if not setting.rule or _can_be_met(setting, design, scores):
                raise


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
    result = library.evaluate(setting.choice, **rows, **options)
    truth = setting.truth(setting.population, result.band)
    kind = "Tuned band" if setting.rule else "Fixed band"
    yield from _trials(kind, result, truth, textbook=_textbook(setting, scores, options))
    yield from _trials("Thresholds", result, setting.true_thresholds)


def _difference(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    choices, (a, b) = (setting.choice, setting.second_choice), scores
    library: Any = grid_buckets if setting.in_buckets else gz
    options |= {} if setting.rule else {"num_bootstrap": 2}  # no interval then reads them
    result = library.bootstrap_difference(*choices, y_score_a=a, y_score_b=b, **options | _HIGH)
    tuned = None
    if setting.against_fixed:
        tuned = gz.select_band(setting.choice, y_true=options["y_true"], y_score=a)
    kind = "Two rules" if choices[0] is choices[1] and setting.rule else "Paired difference"
    truth, textbook = dict(setting.true_differences(tuned)), _textbook(setting, scores, options)
    yield from _trials("Paired difference", result, {"auroc": truth.pop("auroc")}, textbook)
    yield from _trials(kind, result, truth, textbook)


def _groups(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    """The second group is from the same population, and is three times the size."""
    larger = replace(setting, rows=3 * setting.rows, clusters=3 * setting.clusters)
    design, (others,) = larger.draw(np.random.default_rng(options["rng"]))
    first = gz.evaluate(setting.choice, y_score=scores[0], **options)
    result = gz.compare_groups(first, gz.evaluate(setting.choice, y_score=others, **design))
    return _trials("Independent difference", result, dict.fromkeys(result, 0.0))


def _textbook(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Any:
    is_compared = setting.is_ordinary and not setting.rule
    return grid_textbook.intervals(setting.choice, scores, options) if is_compared else None


def _calibration(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    risk = setting.population.risk(scores[0], setting.logit_error)
    if setting.baseline_error is None:
        result = gz.bootstrap_calibration(y_prob=risk, **options)
        return _trials("Calibration", result, setting.true_calibration)
    baseline = setting.population.risk(scores[0], setting.baseline_error)
    result = gz.bootstrap_calibration(y_prob=risk, baseline=baseline, **options)
    return _trials("Calibration, paired", result, setting.true_calibration)


def _added(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    population = setting.population
    rows = {"y_score": population.risk(scores[0], 0), "statistics": added.statistics_for(setting)}
    choice = setting.choice if setting.rule else added.band_of_risks(population)
    result = gz.evaluate(choice, **rows, **options)
    truth = added.truth(setting, population, result.band)
    return _trials("Added statistics", result, truth)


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
    return _trials("Added statistics, paired", result, {k: first[k] - second[k] for k in first})


def _curves(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    """A trial's limits are the band's least distances from the truth, which is then 0."""
    risk = setting.population.risk(scores[0], 0)
    if len(set(options["y_true"])) < 2:
        return
    for kind in added.curves_for(setting):
        curve = gz.bootstrap_curve(kind, y_score=risk, **options)
        truth = added.true_curve(setting.population, curve)
        limits = np.max(curve.low - truth), np.min(curve.high - truth)
        yield ("Whole curves", kind), Trial(0, *limits)


def _selective(setting: Setting, scores: list[np.ndarray], options: dict[str, Any]) -> Trials:
    rows = selective.losses(setting, options.pop("y_true"), options["rng"])
    options, true = (
        options | selective.points(setting),
        selective.truth(setting, setting.population),
    )
    if not setting.pair:
        rows |= {"score": -scores[0], "threshold": selective.threshold(setting.population)}
        return _trials("Selective", gz.selective.bootstrap_ci(**rows, **options), true)
    rows |= {"score_a": -scores[0], "score_b": -scores[1]}
    kept = selective.KEPT_BY_SECOND_MODEL if "loss_b" in rows else 1
    other = selective.truth(setting, setting.second_population, kept)
    result = gz.selective.bootstrap_difference(**rows, **options)
    return _trials("Selective, paired", result, {k: true[k] - other[k] for k in result})


_STUDIES = {
    "fixed band": _one_band,
    "tuned band": _one_band,
    "difference": _difference,
    "ordinary": _one_band,
    "ordinary difference": _difference,
    "groups": _groups,
    "calibration": _calibration,
    "calibration difference": _calibration,
    "added": _added,
    "added difference": _added_difference,
    "curve": _curves,
    "more rules": _one_band,
    "more rules, difference": _difference,
    "selective": _selective,
    "large": _one_band,
    "large, added": _added,
    "large, curve": _curves,
    "buckets": _one_band,
    "buckets, difference": _difference,
}


def _trials(
    kind: str, result: gz.Evaluation, truth: dict[str, float], textbook: Any = None
) -> Trials:
    """What is undefined claims nothing, and what is rightly called fixed is no interval."""
    for name in sorted(truth.keys() & result.keys()):
        each, true = result[name], truth[name]
        is_certain = each.method == "fixed" and math.isclose(each.estimate, true, abs_tol=1e-9)
        if not (each.method == "none" or is_certain or math.isnan(true)):
            p_value = math.nan if true or each.p_value is None else each.p_value
            theirs = textbook[name] if textbook else ()
            yield (kind, name), Trial(true, each.low, each.high, p_value, *theirs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=4000, help="the most for one setting")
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
    print(f"{len(wanted)} settings, with up to {options.studies:,} studies each.\n")
    return 0 if summarise(cells) else 1


if __name__ == "__main__":
    sys.exit(main())

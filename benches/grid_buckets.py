"""Intervals as `grayzone report` makes them for many files, whose clusters it hashes."""

from typing import Any

import numpy as np

import grayzone as gz
from grayzone._inputs.binary import as_labelled_rows
from grayzone.inference._evaluate import evaluation_of
from grayzone.inference._paired import differences_of
from grayzone.inference.fits._model import Model
from grayzone.inference.resample._engine import Settings
from grayzone.inference.sample._buckets import (
    BINS,
    BINS_TO_COMPARE,
    Bucketed,
    bin_edges,
    count_in_buckets,
    samples_of_buckets,
)
from grayzone.table._contents import tabulate


def evaluate(choice: Any, *, y_score: np.ndarray, prevalence: Any, **design: Any) -> Any:
    (sample,) = samples_of_buckets([_counted(choice, y_score, design, BINS)])
    return evaluation_of(Model(sample, choice, {}, _settings(design)), prevalence)


def bootstrap_difference(
    first: Any, second: Any, *, y_score_a: np.ndarray, y_score_b: np.ndarray, **design: Any
) -> Any:
    counted = [_counted(first, y_score_a, design), _counted(second, y_score_b, design)]
    samples = zip(samples_of_buckets(counted), (first, second), strict=True)
    return differences_of(*(Model(each, choice, {}, _settings(design)) for each, choice in samples))


def _counted(
    choice: gz.Band | gz.Rule,
    scores: np.ndarray,
    design: dict[str, Any],
    bins: int = BINS_TO_COMPARE,
) -> Bucketed:
    sample = as_labelled_rows(design["y_true"], scores, design["weights"])
    table, band = tabulate(sample), choice
    if isinstance(band, gz.Rule):
        band = gz.select_band(band, table=gz.ScoreTable(table))
    thresholds = [band.lower, band.upper]
    edges = bin_edges(table, bins, thresholds, [] if band is choice else thresholds)
    # Each study has ids of its own, so that other clusters share a bucket.
    ids = design.get("clusters", np.arange(len(scores))).astype(np.uint64) + (design["rng"] << 32)
    return Bucketed(table, edges, count_in_buckets(sample, ids, edges))


def _settings(design: dict[str, Any]) -> Settings:
    return Settings(
        design["num_bootstrap"], "auto", 0.95, design["rng"], None, False, keeps_distributions=False
    )

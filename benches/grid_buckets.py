"""The two bootstrap functions by the way that `grayzone report` takes for many files."""

from typing import Any

import numpy as np

import grayzone as gz
from grayzone._inputs.binary import as_sample
from grayzone.inference._bootstrap import differences_of, intervals_of
from grayzone.inference._buckets import (
    BINS,
    BINS_TO_COMPARE,
    Bucketed,
    bin_edges,
    count_in_buckets,
    observe_buckets,
)
from grayzone.inference._engine import Resampling
from grayzone.inference._model import resampled_models
from grayzone.table._contents import tabulate


def bootstrap_ci(choice: Any, *, y_score: np.ndarray, prevalence: Any, **design: Any) -> Any:
    observed, resampling = (
        observe_buckets([_counted(choice, y_score, design, BINS)]),
        _resampling(design),
    )
    (model,) = resampled_models([choice], observed, {}, resampling)
    return intervals_of(model, {}, prevalence, resampling)


def bootstrap_difference(
    first: Any, second: Any, *, y_score_a: np.ndarray, y_score_b: np.ndarray, **design: Any
) -> Any:
    counted = [_counted(first, y_score_a, design), _counted(second, y_score_b, design)]
    a, b = resampled_models([first, second], observe_buckets(counted), {}, _resampling(design))
    return differences_of(a, b, {}, _resampling(design))


def _counted(
    choice: gz.Band | gz.Rule,
    scores: np.ndarray,
    design: dict[str, Any],
    bins: int = BINS_TO_COMPARE,
) -> Bucketed:
    sample = as_sample(design["y_true"], scores, design["weights"])
    table, band = tabulate(sample), choice
    if isinstance(band, gz.Rule):
        band = gz.select_band(band, table=gz.ScoreTable(table))
    thresholds = [band.lower, band.upper]
    edges = bin_edges(table, bins, thresholds, [] if band is choice else thresholds)
    # Each study has ids of its own, so that other clusters share a bucket.
    ids = design.get("clusters", np.arange(len(scores))).astype(np.uint64) + (design["rng"] << 32)
    return Bucketed(table, edges, count_in_buckets(sample, ids, edges))


def _resampling(design: dict[str, Any]) -> Resampling:
    return Resampling(design["num_bootstrap"], "auto", 0.95, design["rng"], None, False)

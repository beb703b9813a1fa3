"""From the rows that a user passed to a sample for each score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from grayzone._inputs.binary import as_labelled_rows
from grayzone.inference.sample._ordering import sorted_samples
from grayzone.inference.sample._sample import Sample
from grayzone.table._table import given_table


def samples_of_rows(
    y_true: Any,
    scores: Mapping[str, Any],
    weights: Any,
    clusters: Any = None,
    strata: Any = None,
    *,
    are_low: Sequence[bool],
) -> list[Sample]:
    """Check, orient and sort the rows of each named score. All get the same units."""
    given_table(None, weights, y_true=y_true, **scores)
    rows = [
        as_labelled_rows(y_true, each, weights, soft=False, score_name=name, low_is_positive=is_low)
        for (name, each), is_low in zip(scores.items(), are_low, strict=True)
    ]
    samples = sorted_samples(rows, clusters, strata)
    return [replace(s, low_is_positive=is_low) for s, is_low in zip(samples, are_low, strict=True)]

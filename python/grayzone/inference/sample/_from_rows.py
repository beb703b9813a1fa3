"""From the rows that a user passed to a sample for each score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from grayzone._inputs.binary import as_labelled_rows, as_stakes
from grayzone.inference.sample._from_table import sample_of_table
from grayzone.inference.sample._ordering import sorted_samples, sorted_samples_with_values
from grayzone.inference.sample._sample import Sample
from grayzone.table._table import given_table


def sample_of_rows_or_table(
    *,
    y_true: Any,
    y_score: Any,
    weights: Any,
    table: Any,
    clusters: Any,
    strata: Any,
    stakes: Any,
    is_low: bool,
) -> Sample:
    if (contents := given_table(table, weights, y_true=y_true, y_score=y_score)) is None:
        rows = y_true, {"y_score": y_score}, weights, clusters, strata
        return samples_of_rows(*rows, are_low=[is_low], stakes=stakes)[0]
    if stakes is not None:
        raise ValueError(
            "stakes needs rows, and a table has none; pass y_true and y_score in place of table"
        )
    return sample_of_table(contents.oriented(is_low), clusters, strata, is_low=is_low)


def samples_of_rows(
    y_true: Any,
    scores: Mapping[str, Any],
    weights: Any,
    clusters: Any = None,
    strata: Any = None,
    *,
    are_low: Sequence[bool],
    stakes: Any = None,
) -> list[Sample]:
    """Check, orient and sort the rows of each named score. All get the same units."""
    given_table(None, weights, y_true=y_true, **scores)
    rows = [
        as_labelled_rows(y_true, each, weights, soft=False, score_name=name, low_is_positive=is_low)
        for (name, each), is_low in zip(scores.items(), are_low, strict=True)
    ]
    if stakes is None:
        samples = sorted_samples(rows, clusters, strata)
    else:
        amounts = [as_stakes(stakes, rows[0])] * len(rows)
        pairs = sorted_samples_with_values(rows, amounts, clusters, strata, "y_true")
        samples = [replace(sample, stakes=in_order) for sample, in_order in pairs]
    return [replace(s, low_is_positive=is_low) for s, is_low in zip(samples, are_low, strict=True)]

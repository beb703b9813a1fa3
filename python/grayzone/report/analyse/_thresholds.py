"""Thresholds in as few digits as still decide every row as the exact ones do."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np

from grayzone._band import Band
from grayzone.report.analyse._measured import Measured
from grayzone.report.load._cases import Cases
from grayzone.report.study._cutoffs import Cutoffs
from grayzone.report.study._tests import IndexTest


def short_thresholds(measured: Sequence[Measured]) -> dict[IndexTest, list[str]]:
    """Cut-offs that were typed need none."""
    bands = {each.result.test: each.result.sampled.band for each in measured}
    return {
        test: _texts(test, band, [each.cases for each in measured if each.result.test is test])
        for test, band in bands.items()
        if band and not isinstance(test.source, Cutoffs)
    }


def _texts(test: IndexTest, band: Band, cohorts: Sequence[Cases]) -> list[str]:
    marker, is_given, exact = test.marker, test.rule is None, [band.lower, band.upper]
    score_type = cohorts[-1].score_type(marker)

    def places(thresholds: Iterable[float]) -> list[float]:
        return [each.place_of(marker, marker.oriented(t)) for t in thresholds for each in cohorts]

    @np.errstate(over="ignore")
    def as_typed(numbers: Iterable[float | str]) -> list[float]:
        return np.array(list(map(float, numbers))).astype(score_type).tolist()

    def texts_from(digits: int) -> Iterator[list[str]]:
        return ([f"{threshold:.{k}g}" for threshold in exact] for k in count(digits))

    can_be_typed, wanted = as_typed(exact) == exact, places(exact)
    if is_given and can_be_typed and score_type == np.float32:
        return next(texts for texts in texts_from(6) if as_typed(texts) == exact)
    return next(
        texts
        for texts in texts_from(15 if is_given else 6)
        if places(map(float, texts)) == wanted
        and (not can_be_typed or places(as_typed(texts)) == wanted)
    )

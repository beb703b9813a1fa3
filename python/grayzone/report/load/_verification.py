"""Weights that allow for the unlabelled rows, where a test's zone decided which got a label."""

from dataclasses import replace

import numpy as np

from grayzone.report._results import ZONES
from grayzone.report.load._cases import Cases
from grayzone.report.load._held import HeldCases
from grayzone.report.study._tests import IndexTest


class UnverifiedZoneError(Exception):
    """A zone has rows, and none of them has a label. The argument is its name."""


def weighted_by_zone(cases: Cases, test: IndexTest) -> Cases:
    """Each labelled row stands for the unlabelled ones of its zone too (Begg and Greenes, 1983)."""
    assert isinstance(cases, HeldCases)
    assert cases.is_unlabelled is not None
    band = test.given_band(cases.score_type(test.marker))
    zones = cases.final_zones(test, band)
    weights = np.ones(len(zones)) if cases.weight is None else cases.weight
    everyone, verified = (np.bincount(zones, weights * k, 5) for k in (1, ~cases.is_unlabelled))
    if (lacking := np.flatnonzero((everyone > 0) & (verified == 0))).size:
        raise UnverifiedZoneError((*ZONES, "missing")[lacking[0]])
    factors = everyone / np.where(verified > 0, verified, 1)
    return replace(cases, weight=weights * np.where(cases.is_unlabelled, 1, factors[zones]))

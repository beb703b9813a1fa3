"""Guarantees from samples with weights, clusters or strata, which have no exact test.

A zone passes if the one-sided limit of its statistic, from the table of methods, meets the target.
Zones are tested from the extreme inwards. One that passes hands its level on to the next, and one
that fails loses it, so a later lucky zone cannot pass. docs/guide/guarantees.md has the reasoning.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from grayzone._band import Band
from grayzone._text import listed
from grayzone._types import Array
from grayzone.inference.fits._fit import Draws
from grayzone.inference.fits._of_cells import Proportion
from grayzone.inference.intervals._table import limits_by, row_for
from grayzone.inference.sample._sample import Sample
from grayzone.inference.sample._tally import Tally
from grayzone.rules._guarantee import Guarantee, guarantee_of, with_plain_targets
from grayzone.rules._rule import Rule, traits_of
from grayzone.rules._select import band_by, require_choosable
from grayzone.rules._targets import TARGETED
from grayzone.stats._ratios import RATIOS
from grayzone.table._contents import Contents

_SIDE_OF_TARGET = {"sn": 0, "npv": 0, "sp": 1, "ppv": 1}
"""0 is the negative zone, whose errors are the positives, and 1 the positive zone."""
_GROWTH = 1.05
"""Each zone that is tested has this many times the errors of the one before, or one more."""
_GROWTH_OF_STARTS = 4
_STEPS = 1000


def is_approximate(rule: Rule, sample: Sample) -> bool:
    return guarantee_of(rule) is not None and not sample.is_plain


@np.errstate(all="ignore")
def band_for(rule: Rule, sample: Sample) -> Band:
    """The oriented band that any rule chooses on a sample."""
    contents, guarantee = sample.tabulated(), guarantee_of(rule)
    if guarantee is None or sample.is_plain:
        return band_by(rule, contents, sample.low_is_positive)
    require_choosable(contents, sample.low_is_positive)
    zones, level = _Zones(sample, contents), _level_of_each(guarantee)
    passed = {name: zones.passed(name, least, level) for name, least in guarantee.targets.items()}
    certified: list[Array | None] = [None, None]
    for name, cuts in passed.items():
        others = certified[side := _SIDE_OF_TARGET[name]]
        certified[side] = cuts if others is None else cuts & others
    search = traits_of(with_plain_targets(rule, guarantee.targets)).search
    assert search is not None
    if (band := contents.band_by(search, (certified[0], certified[1]))) is None:
        raise ValueError(_why_unmet(rule, guarantee, zones, passed))
    return band


def rule_for_resamples(rule: Rule, sample: Sample, band: Band) -> Rule:
    """Testing every resample would take too long, so each keeps the margin that the band needed."""
    if (guarantee := guarantee_of(rule)) is None or sample.is_plain:
        return rule
    tally, raised = Tally.of_band(sample, band), {}
    for name, least in guarantee.targets.items():
        fit = _proportion(name, tally)
        margin = fit.apparent - _lower_limit(fit, _level_of_each(guarantee))
        raised[name] = max(least, min(least + margin, fit.apparent))
    return with_plain_targets(rule, raised)


@dataclass(frozen=True)
class _Zones:
    sample: Sample
    contents: Contents

    def passed(self, name: str, least: float, level: float) -> Array:
        """Whether each cut is certified for this target."""
        marks, held, last = np.zeros(len(self.contents.scores) + 1, bool), 0.0, None
        for cut, share in self._in_turn(name, least):
            held += share * level
            if held and _lower_limit(self._fit(name, cut), held) >= least:
                first, end = sorted([cut, cut if last is None else last])
                marks[first : end + 1], last = True, cut
            else:
                held, last = 0.0, None
        return marks

    def _in_turn(self, name: str, least: float) -> Iterator[tuple[int, float]]:
        """The cuts to test, inwards, each with the share of the level that starts there.

        For a number of errors, the narrowest zone that has them is tested, and then the widest.
        """
        side, rows = _SIDE_OF_TARGET[name], self.contents.tallies.rows
        inwards = rows[::-1] if side else rows
        errors = np.r_[0, np.cumsum(inwards[:, 1 - side])]
        # errors[k] is the number in the zone of k scores, so a search for a number gives a size.
        steps = np.arange(np.log1p(errors[-1]) / np.log(_GROWTH))
        wanted = np.minimum(np.r_[0, np.ceil(_GROWTH**steps)], errors[-1])
        narrowest = errors.searchsorted(wanted)
        widest = errors.searchsorted(errors[narrowest], "right") - 1
        starts = _errors_at_starts(name, most=(1 - least) * rows.sum())
        firsts = np.maximum(errors.searchsorted(starts, "right") - 1, 1)
        for size in np.unique(np.r_[narrowest, widest, firsts]).tolist():
            if size:
                yield len(rows) - size if side else size, float(np.mean(firsts == size))

    def _fit(self, name: str, cut: int) -> Proportion:
        scores = self.contents.scores
        threshold = scores[cut] if cut < len(scores) else np.nextafter(scores[-1], np.inf)
        return _proportion(name, Tally.of_band(self.sample, Band(threshold, threshold)))


def _errors_at_starts(name: str, most: float) -> list[int]:
    """A rate only falls as its zone grows, so its tests start once.

    A predictive value needs a large enough zone, so its tests start again at 4, 16, 64, ... errors.
    """
    starts, errors = [0], _GROWTH_OF_STARTS
    while name in ("npv", "ppv") and errors < most:
        starts.append(errors)
        errors *= _GROWTH_OF_STARTS
    return starts


def _proportion(name: str, tally: Tally) -> Proportion:
    return Proportion(name, RATIOS[TARGETED[name]].share, tally, Draws(lambda: np.empty(0)))


def _lower_limit(fit: Proportion, level: float) -> float:
    """It lies above the truth with a chance of about `level`."""
    return limits_by(row_for(fit), fit, max(1 - 2 * level, 1e-9))[0]


def _level_of_each(guarantee: Guarantee) -> float:
    return (1 - guarantee.confidence) / len(guarantee.targets)


def _why_unmet(rule: Rule, guarantee: Guarantee, zones: _Zones, passed: Mapping[str, Array]) -> str:
    text = f"no band meets {rule!r} with these weights, clusters or strata"
    if not (failed := [name for name, cuts in passed.items() if not cuts.any()]):
        return (
            f"{text}: each target can be guaranteed alone, but not with the rest of the rule; "
            "lower a target, or raise any cap on the indeterminate share"
        )

    def highest(name: str) -> float:
        def fails(step: int) -> bool:
            return not zones.passed(name, step / _STEPS, _level_of_each(guarantee)).any()

        steps = range(1, int(guarantee.targets[name] * _STEPS))
        return bisect_left(steps, True, key=fails) / _STEPS

    reached = listed(f"{name} {highest(name)}" for name in failed)
    return f"{text}: {reached} can be guaranteed; lower the target, or add independent cases"

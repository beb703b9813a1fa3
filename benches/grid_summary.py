"""The coverage grid's cells, and whether they meet its three conditions."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

USUAL_COVERAGE, LEAST_COVERAGE, MEDIAN_COVERAGE = 0.92, 0.87, (0.94, 0.97)
TEXTBOOK_HOLDS, MOST_WIDTH, MOST_REJECTED = 0.93, 1.5, 0.07
FEWEST_TRIALS = 200
"""With fewer intervals than this, chance would decide whether a cell passes. It is not judged."""
_ROUNDING = 1e-9


class Trial(NamedTuple):
    """One statistic in one study. The limits are NaN if the interval was withheld."""

    truth: float
    low: float
    high: float
    null_p_value: float = math.nan
    """The P value, if the truth is that there is no difference."""
    textbook_low: float = math.nan
    textbook_high: float = math.nan


class Cell(NamedTuple):
    """One statistic in one setting."""

    kind: str
    setting: str
    statistic: str
    trials: int
    """The studies that got an interval."""
    withheld: float
    coverage: float
    rejected: float
    """The share of true nulls with a P value under 0.05, or NaN."""
    width: float
    """The median."""
    over_textbook: float
    """That width over the textbook interval's, or NaN unless that interval holds."""

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, kind: str, setting: str, statistic: str, trials: Sequence[Trial]) -> "Cell":
        every = np.array(trials, float)
        given = every[~np.isnan(every[:, 1])]
        if not len(given):
            return cls(kind, setting, statistic, 0, 1.0, *[math.nan] * 4)
        truth, low, high, p_values, their_low, their_high = given.T
        coverage = np.mean((low <= truth + _ROUNDING) & (truth - _ROUNDING <= high))
        rejected = math.nan if np.isnan(p_values).all() else np.mean(p_values < 0.05)
        width, theirs = (
            np.median(high - low),
            np.median(np.nan_to_num(their_high - their_low, nan=np.inf)),
        )
        holds = np.mean((their_low < truth) & (truth < their_high)) >= TEXTBOOK_HOLDS
        figures = coverage, rejected, width, width / theirs if holds else math.nan
        return cls(
            kind, setting, statistic, len(given), 1 - len(given) / len(every), *map(float, figures)
        )

    @property
    def is_in_doubt(self) -> bool:
        """Whether it lies within two standard errors of a line, so that more studies would help."""
        margin = 2 * math.sqrt(0.07 * 0.93 / max(self.trials, 1))
        gaps = self.coverage - USUAL_COVERAGE, self.rejected - MOST_REJECTED
        return self.trials >= FEWEST_TRIALS / 4 and any(abs(gap) < margin for gap in gaps)


def summarise(every: list[Cell]) -> bool:
    """Print the summary, and say whether the conditions hold."""
    cells, kinds = [cell for cell in every if cell.trials >= FEWEST_TRIALS], defaultdict(list)
    for cell in cells:
        kinds[cell.kind].append(cell)
    _header(
        "Interval",
        "Cells",
        "Median",
        "Least",
        "Under 92%",
        "Most nulls rejected",
        "Widest against the textbook",
    )
    for kind, some in [*sorted(kinds.items()), ("All", cells)]:
        _summary_row(kind, some)

    short = sorted((c for c in cells if c.coverage < USUAL_COVERAGE), key=lambda c: c.coverage)
    wide = [cell for cell in cells if cell.over_textbook > MOST_WIDTH]
    eager = [cell for cell in cells if cell.rejected > MOST_REJECTED]
    _list_cells("Cells that cover under 92%", short)
    _list_cells("Cells that are too wide", wide)
    _list_cells("Cells that reject too often", eager)
    seldom = sum(0 < cell.trials < FEWEST_TRIALS for cell in every)
    never = sum(not cell.trials for cell in every)
    print(
        f"\n{never} more cells are always withheld, and {seldom} have too few intervals to judge.\n"
    )
    coverages = [cell.coverage for cell in cells]
    conditions = {
        "99 cells in 100 cover at least 92%": len(short) <= len(cells) / 100,
        "None covers under 87%": min(coverages) >= LEAST_COVERAGE,
        "The median cell covers 94% to 97%": MEDIAN_COVERAGE[0]
        <= np.median(coverages)
        <= MEDIAN_COVERAGE[1],
        "None is over 1.5 times as wide as a textbook interval that holds": not wide,
        "No test rejects over 7% of true nulls": not eager,
    }
    for condition, holds in conditions.items():
        print(f"- {condition}: {'yes' if holds else 'NO'}")
    return all(conditions.values())


def _summary_row(kind: str, cells: list[Cell]) -> None:
    coverage = np.array([cell.coverage for cell in cells])
    rejected, widest = (
        np.fmax.reduce([getattr(c, k) for c in cells]) for k in ("rejected", "over_textbook")
    )
    shares = f"{np.median(coverage):.1%}", f"{coverage.min():.1%}"
    _row(
        kind,
        len(cells),
        *shares,
        np.sum(coverage < USUAL_COVERAGE),
        f"{rejected:.1%}",
        f"{widest:.2f}",
    )


def _list_cells(title: str, cells: list[Cell]) -> None:
    if cells:
        print(f"\n{title}:\n")
        _header(
            "Interval",
            "Setting",
            "Statistic",
            "Intervals",
            "Withheld",
            "Coverage",
            "Rejected",
            "Width",
        )
    for cell in cells:
        shares = (f"{share:.1%}" for share in (cell.withheld, cell.coverage, cell.rejected))
        _row(*cell[:4], *shares, f"{cell.over_textbook:.2f}")


def _header(*titles: str) -> None:
    _row(*titles)
    print("|---" * len(titles) + "|")


def _row(*cells: object) -> None:
    print(f"| {' | '.join('' if str(each).startswith('nan') else str(each) for each in cells)} |")

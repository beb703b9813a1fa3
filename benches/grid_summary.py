"""The coverage grid's cells, and whether they meet its conditions."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grayzone.stats._ratios import ratios_at

LEAST_COVERAGE, MEDIAN_COVERAGE, MOST_FLATTERED = 0.92, (0.94, 0.97), 0.055
PERCENTILE_HOLDS, MOST_WIDTH, LEAST_NOTED = 0.93, 1.25, 0.9
_ROUNDING = 1e-9
_HIGHER_IS_BETTER = {name: each.higher_is_better for name, each in ratios_at(0.5).items()}
_HIGHER_IS_BETTER |= {"auroc": True, "ece": False, "brier": False, "lower": None, "upper": None}
_HIGHER_IS_BETTER |= {"log_loss": False, "calibration": None, "cost": False}
_HIGHER_IS_BETTER |= dict.fromkeys(["aurc", "excess_aurc", "augrc", "mean_loss", "risk"], False)
_HIGHER_IS_BETTER |= {"risk_at_coverage": False, "threshold_at_risk": False}
LEAST_CURVE_COVERAGE = 0.93


class Trial(NamedTuple):
    """One statistic in one study."""

    truth: float
    low: float
    high: float
    percentile_low: float
    percentile_high: float
    is_noted: bool


class Cell(NamedTuple):
    kind: str
    setting: str
    statistic: str
    trials: int
    coverage: float
    flattered: float
    """The share of studies in which the whole interval is better than the truth."""
    percentile_coverage: float
    width: float
    """The median width over that of the percentile interval."""
    noted: float

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, kind: str, setting: str, statistic: str, trials: Sequence[Trial]) -> "Cell":
        truth, low, high, plain_low, plain_high, noted = np.array(trials, float).T
        above, below = ~(low <= truth + _ROUNDING), ~(high >= truth - _ROUNDING)
        flattered = above.mean() if _HIGHER_IS_BETTER.get(statistic, True) else below.mean()
        if kind.startswith("difference"):  # each side flatters one of the models
            flattered = max(above.mean(), below.mean())
        elif _HIGHER_IS_BETTER.get(statistic, True) is None:
            flattered = 0.0
        # A single point is no interval, even where it hits the truth.
        plain_covers = (
            (plain_low <= truth) & (truth <= plain_high) & (plain_low + _ROUNDING < plain_high)
        )
        widths = (
            np.median(np.nan_to_num(w, nan=np.inf, posinf=np.inf))
            for w in (high - low, plain_high - plain_low)
        )
        figures = 1 - np.mean(above | below), flattered, plain_covers.mean(), np.divide(*widths)
        return cls(kind, setting, statistic, len(trials), *figures, noted.mean())

    @property
    def misses(self) -> bool:
        least = LEAST_CURVE_COVERAGE if self.kind == "whole curve" else LEAST_COVERAGE
        return self.coverage < least or self.flattered > MOST_FLATTERED

    @property
    def has_rival(self) -> bool:
        return self.percentile_coverage >= PERCENTILE_HOLDS and not np.isnan(self.width)


def summarise(every: list[Cell]) -> bool:
    """Print the summary, and say whether the conditions hold."""
    enough = max(cell.trials for cell in every) / 4
    cells = [cell for cell in every if cell.trials >= enough]
    kinds = defaultdict(list)
    for cell in cells:
        kinds[cell.kind].append(cell)
    auto = [cell for cell in cells if cell.kind not in ("evaluate", "whole curve")]
    _row(
        "Interval",
        "Cells",
        "Median",
        "Least",
        "Most flattered",
        "Missing 1 or 2",
        "Median width",
        "Over 1.25",
    )
    print("|---" * 8 + "|")
    for kind, some in [*sorted(kinds.items()), ('all of "auto"', auto)]:
        if some:
            _summary_row(kind, some)

    missed = sorted((cell for cell in auto if cell.misses), key=lambda cell: cell.coverage)
    silent = [cell for cell in cells if cell.misses and cell.noted < LEAST_NOTED]
    wide = sorted((c for c in auto if c.has_rival and c.width > MOST_WIDTH), key=lambda c: -c.width)
    _list_cells('Cells of "auto" that miss 1 or 2', missed)
    _list_cells("Cells that miss 1 or 2 without a note", silent)
    seldom = [cell for cell in every if cell.trials < enough]
    _list_cells(
        "Cells that are defined in under a quarter of their studies, and not judged", seldom
    )
    _list_cells("Cells wider than 1.25", wide)
    median = np.median([cell.coverage for cell in auto])
    widths = [[cell.width for cell in some if cell.has_rival] for some in kinds.values()]
    width = max((np.median(some) for some in widths if some), default=1)
    conditions = {
        "The median cell covers 94% to 97%": MEDIAN_COVERAGE[0] <= median <= MEDIAN_COVERAGE[1],
        "Each kind's median width is at most 1.25": width <= MOST_WIDTH,
        "Every cell meets 1 and 2, or carries a note": not silent,
    }
    print()
    for condition, holds in conditions.items():
        print(f"- {condition}: {'yes' if holds else 'NO'}")
    return all(conditions.values())


def _summary_row(kind: str, cells: list[Cell]) -> None:
    coverage = [cell.coverage for cell in cells]
    widths = np.array([cell.width for cell in cells if cell.has_rival])
    shares = np.median(coverage), min(coverage), max(cell.flattered for cell in cells)
    on_width = ["", ""]
    if len(widths):
        on_width = [f"{np.median(widths):.2f}", f"{np.sum(widths > MOST_WIDTH)} of {len(widths)}"]
    misses = sum(cell.misses for cell in cells)
    _row(kind, len(cells), *(f"{share:.1%}" for share in shares), misses, *on_width)


def _list_cells(title: str, cells: list[Cell]) -> None:
    if cells:
        print(f"\n{title}:\n")
        _row("Interval", "Setting", "Statistic", "Coverage", "Flattered", "Width", "Noted")
        print("|---" * 7 + "|")
    for cell in cells:
        shares = f"{cell.coverage:.1%}", f"{cell.flattered:.1%}"
        _row(*cell[:3], *shares, f"{cell.width:.2f}", f"{cell.noted:.0%}")


def _row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")

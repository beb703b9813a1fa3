"""A quick, seeded sample of the coverage grid. benches/grid.py is the whole measurement.

Each case is one in which the interval would miss without its row's safeguard.
"""

import sys

import pytest

from helpers import ROOT

sys.path.insert(0, str(ROOT / "benches"))
import grid
from grid_studies import Setting

SELDOM = "seldom disagree"
CASES = {
    "Fay's added weight": ("fixed band", Setting(3000, 0.98, 0.1, verified=0.02), "sn"),
    "heavy rows in clusters": (
        "fixed band",
        Setting(3000, 0.9, 0.1, clusters=1500, mixed_labels=True, design="eyes", verified=0.02),
        "sn",
    ),
    "a ratio's correlation": ("ordinary", Setting(1200, 0.7, 0.4, design="audit"), "lr_indet"),
    "the jackknife": ("fixed band", Setting(0, 0.9, 0.5, clusters=40), "sp"),
    "K cases at 0 or 1": (
        "fixed band",
        Setting(0, 0.98, 0.5, "spread", clusters=8),
        "prevalence_indet",
    ),
    "the AUROC's bound": ("fixed band", Setting(300, 0.98, 0.1, "spread"), "auroc"),
    "optimism": ("tuned band", Setting(100, 0.7, 0.5, rule="youden"), "accuracy"),
    "another level's optimism": (
        "tuned band",
        Setting(0, 0.98, 0.1, "five-level", "predictive", clusters=5000),
        "sn_rule_out",
    ),
    "order statistics": ("tuned band", Setting(100, 0.7, 0.5, rule="rates"), "lower"),
    "heavy disagreements": (
        "difference",
        Setting(3000, 0.98, 0.1, "five-level", verified=0.02, pair="exchangeable"),
        "sp",
    ),
    "DeLong's condition": ("difference", Setting(300, 0.98, 0.1, "spread", pair=SELDOM), "auroc"),
    "coarse rules": (
        "difference",
        Setting(300, 0.9, 0.5, "five-level", "rates", pair=SELDOM),
        "sn",
    ),
    "a coarse point": ("added", Setting(3000, 0.98, 0.01, "five-level"), "specificity_at"),
    "unseen costs": ("more rules", Setting(50, 0.98, 0.5, rule="costs"), "cost"),
    "the ECE's noise": ("calibration", Setting(300, 0.9, 0.5, logit_error=0.0), "ece"),
}


@pytest.mark.parametrize(("family", "setting", "statistic"), CASES.values(), ids=CASES)
def test_an_interval_holds_where_a_simpler_one_would_not(family, setting, statistic):
    (cell,) = (c for c in grid.run_setting(family, setting, 200, 0) if c.statistic == statistic)
    # A miss counts against all the studies, so that withholding an interval is a safeguard too.
    assert cell.trials == 0 or (1 - cell.coverage) * (1 - cell.withheld) <= 0.08

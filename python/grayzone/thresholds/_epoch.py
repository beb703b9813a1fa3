"""The figures that a training loop logs after each validation pass."""

import math
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._inputs.arrays import as_ordered
from grayzone._inputs.binary import Sample
from grayzone._inputs.scalars import as_share
from grayzone.thresholds._all_pairs import AllPairs
from grayzone.thresholds._arrays import IndetSnEqSpGraph, IndetSnSpArray
from grayzone.thresholds._table import tabulate


def tag_budgets(budgets: Any) -> dict[str, float]:
    """Name each budget by its percentage, without the dot that file name templates trip over."""
    shares = [as_share("budgets", b, ends=True) for b in as_ordered("budgets", budgets).ravel()]
    tagged = {f"{100 * share:g}".replace(".", "p"): share for share in shares}
    if not shares or len(tagged) < len(shares):
        raise ValueError(f"budgets = {budgets}; pass one or more distinct shares, such as (0, 0.4)")
    return tagged


def epoch_figures(
    sample: Sample, budgets: dict[str, float]
) -> tuple[dict[str, float], IndetSnEqSpGraph]:
    table = tabulate(sample)
    pairs = IndetSnSpArray._lazy(AllPairs(table.default_cuts(), table.sums, has_empty_cells=False))
    graph, has_both_classes = pairs.sn_eq_sp_graph(), np.all(table.sums[0, -1])
    figures = {"auroc": _core.auroc(table.sums)}
    for tag, budget in budgets.items():
        row = graph.at_budget(budget)
        at_budget: dict[str, Any] = {
            "sn_eq_sp": row.min_sn_sp,
            "sn": row.sn,
            "sp": row.sp,
            "indet_frac": row.indet_frac,
            "lower": row.lower_thresh,
            "upper": row.upper_thresh,
            "frontier_auc": pairs.roc_curve(budget).auc() if has_both_classes else math.nan,
        }
        figures |= {f"{name}_{tag}": float(value) for name, value in at_budget.items()}
    return figures, graph

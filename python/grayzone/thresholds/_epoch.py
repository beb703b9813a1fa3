"""The figures that a training loop logs after each validation pass."""

import math
from typing import Any

from grayzone import _core
from grayzone._inputs.arrays import as_ordered
from grayzone._inputs.binary import Sample
from grayzone._inputs.scalars import as_share
from grayzone.table._contents import tabulate
from grayzone.table._table import ScoreTable
from grayzone.thresholds._arrays import IndetSnEqSpGraph, IndetSnSpArray

_AT_EACH_BUDGET = "sn_eq_sp", "sn", "sp", "indet_frac", "lower", "upper", "frontier_auc"


def tag_budgets(budgets: Any) -> dict[str, float]:
    """Name each budget by its percentage, without the dot that file name templates trip over."""
    shares = [as_share("budgets", b, ends=True) for b in as_ordered("budgets", budgets).ravel()]
    tagged = {f"{100 * share:g}".replace(".", "p"): share for share in shares}
    if not shares or len(tagged) < len(shares):
        raise ValueError(f"budgets = {budgets}; pass one or more distinct shares, such as (0, 0.4)")
    return tagged


def figure_names(budgets: dict[str, float]) -> list[str]:
    return ["auroc", *(f"{name}_{tag}" for tag in budgets for name in _AT_EACH_BUDGET)]


def epoch_figures(
    sample: Sample, budgets: dict[str, float]
) -> tuple[dict[str, float], IndetSnEqSpGraph]:
    table = tabulate(sample)
    pairs = IndetSnSpArray.build(table=ScoreTable(table))
    graph, has_both_classes = pairs.sn_eq_sp_graph(), table.totals.all()
    values: list[Any] = [_core.auroc(table.sums)]
    for budget, row in zip(budgets.values(), graph.at_budget([*budgets.values()]), strict=True):
        area = pairs.roc_curve(budget).auc() if has_both_classes else math.nan
        rates = row.min_sn_sp, row.sn, row.sp, row.indet_frac
        values += [*rates, row.lower_thresh, row.upper_thresh, area]
    return dict(zip(figure_names(budgets), map(float, values), strict=True)), graph

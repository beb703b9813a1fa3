"""The bands that a training loop tunes after each validation pass, and the figures that it logs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grayzone import _core
from grayzone._band import UNDECIDED, Band, in_own_units, only_call
from grayzone._inputs.arrays import as_ordered
from grayzone._inputs.binary import LabelledRows
from grayzone._inputs.direction import oriented
from grayzone._inputs.outputs import Names
from grayzone._inputs.scalars import as_share
from grayzone._messages import warn
from grayzone._text import percent_tag
from grayzone.rules._budget import Budget
from grayzone.rules._rule import Rule, traits_of, why_unmet
from grayzone.rules._select import chosen_by
from grayzone.stats._ratios import RATIOS, class_scales
from grayzone.table._contents import Contents, no_rows, tabulate
from grayzone.table._table import ScoreTable
from grayzone.thresholds._arrays import IndetSnEqSpGraph, IndetSnSpArray

Choices = dict[str, float | Rule]
"""Each budget or rule, by the tag that ends the names of its figures."""
GivenChoices = float | Rule | Sequence[float | Rule] | Mapping[str, float | Rule]

_OF_EVERY_CHOICE = "sn_eq_sp", "sn", "sp", "indet_frac", "lower", "upper"
_OF_A_RULE = "sn_rule_out", "sp_rule_in", "npv", "ppv"


@dataclass(frozen=True)
class Epoch:
    figures: dict[str, float]
    bands: dict[str, Any]
    """By tag: a band, or with several outputs, a dict of them."""
    graph: IndetSnEqSpGraph | None = None


def as_choices(given: Any) -> Choices:
    if isinstance(given, Mapping):
        choices = {str(tag): _as_choice(each) for tag, each in given.items()}
    else:
        given = [given] if isinstance(given, Rule) else given
        if not (isinstance(given, Sequence) and any(isinstance(each, Rule) for each in given)):
            given = as_ordered("budgets", given).ravel().tolist()
        choices = {_tag_of(each): each for each in map(_as_choice, given)}
    if not choices or len(choices) < len(given):
        raise ValueError(
            f"budgets = {given}; pass one or more distinct shares, such as (0, 0.4), or rules. "
            "Name several rules of one class in a dict"
        )
    return choices


def _as_choice(given: Any) -> float | Rule:
    if type(given) is Budget and not given.held_at_target:
        return given.indet_frac
    return given if isinstance(given, Rule) else as_share("budgets", given, ends=True)


def as_rule(choice: float | Rule) -> Rule:
    return choice if isinstance(choice, Rule) else Budget(choice)


def _tag_of(choice: float | Rule) -> str:
    return type(choice).__name__.lower() if isinstance(choice, Rule) else percent_tag(choice)


def bands_by_key(epoch: Epoch, choices: Choices) -> dict[float | str, Any]:
    """A budget that was given no name is its own key."""
    return {
        each if not isinstance(each, Rule) and tag == _tag_of(each) else tag: epoch.bands[tag]
        for tag, each in choices.items()
    }


def check_layer(layer: Any, kind: type, choices: Choices, names: Names | None) -> None:
    """Before training, so that none of it is lost."""
    if not isinstance(layer, kind):
        raise ValueError(f"layer = {layer!r}; pass a BandLayer")
    if len(choices) > 1:
        raise ValueError(
            f"with a layer, all the outputs share one budget or rule; pass only one of "
            f"{[*choices.values()]}"
        )
    held: Any = layer
    if len(held.bands) != len(names or [None]):
        raise ValueError(
            f"the layer has {len(held.bands)} band(s) and outputs = {names}; name or count as many "
            "outputs as the layer has"
        )
    if names and held._names and list(names) != list(held._names):
        raise ValueError(
            f"the layer has the outputs {list(held._names)}, and outputs = {list(names)}; pass the "
            "same names in the same order"
        )


def tune(
    samples: Iterable[LabelledRows | None],
    choices: Choices,
    names: Names | None,
    *,
    low_is_positive: bool,
    is_batch: bool = False,
) -> Epoch:
    """`samples` has the rows of each output, or None for one that has none.

    A single batch may well be unfit for tuning, so it gets no warnings.
    """
    if names is None:
        return _of_output(next(iter(samples)), choices, None, low_is_positive, is_batch)
    epochs = {
        name: _of_output(sample, choices, name, low_is_positive, is_batch)
        for name, sample in zip(names, samples, strict=True)
    }
    figures = {f"{name}_{k}": v for name, each in epochs.items() for k, v in each.figures.items()}
    for figure in epochs[names[0]].figures:
        if not figure.startswith(("lower_", "upper_")):
            values = [each.figures[figure] for each in epochs.values()]
            defined = [value for value in values if not math.isnan(value)]
            figures[f"mean_{figure}"] = sum(defined) / len(defined) if defined else math.nan
    bands = {tag: {name: each.bands[tag] for name, each in epochs.items()} for tag in choices}
    return Epoch(figures, bands)


def _of_output(
    sample: LabelledRows | None, choices: Choices, output: str | None, is_low: bool, is_batch: bool
) -> Epoch:
    is_lone, where = output is None, "" if output is None else f" for output {output!r}"
    table = no_rows(np.dtype(np.float64)) if sample is None else tabulate(sample).oriented(is_low)
    has_both_classes, pairs, graph = bool(table.totals.all()), None, None
    if not is_batch and not has_both_classes:
        held = "one class only" if table.totals.any() else "no rows"
        warn(f"y_true holds {held}{where}, so its bands leave every score indeterminate")
    # A lone output with one class has kirad's figures. Among several, they would sink the mean.
    has_figures = has_both_classes or (not is_batch and sample is not None and is_lone)
    if has_figures and not all(isinstance(each, Rule) for each in choices.values()):
        pairs = IndetSnSpArray.build(table=ScoreTable(table))
        graph = pairs.sn_eq_sp_graph()
    figures, bands = {"auroc": _core.auroc(table.sums) if has_both_classes else math.nan}, {}
    for tag, choice in choices.items():
        if isinstance(choice, Rule):
            band = chosen_by(choice, table)
            if not is_batch and has_both_classes and band is None:
                warn(f"every score is left indeterminate{where}, as {why_unmet(choice, table)}")
            own = _of_rule(choice, band, table)
        else:
            own = _of_budget(choice, table, pairs, graph)
            band = Band(own["lower"], own["upper"]) if has_both_classes else None
        if not is_batch and band and (call := only_call(band)):
            warn(f"the band{where} calls every score {call}; do the scores tell the classes apart?")
        bands[tag] = in_own_units(band or UNDECIDED, is_low)
        if is_low:
            own |= {"lower": oriented(own["upper"], True), "upper": oriented(own["lower"], True)}
        figures |= {f"{name}_{tag}": float(value) for name, value in own.items()}
    return Epoch(figures, bands, graph if is_lone and not is_low else None)


def _of_budget(
    budget: float, table: Contents, pairs: IndetSnSpArray | None, graph: IndetSnEqSpGraph | None
) -> dict[str, Any]:
    names = *_OF_EVERY_CHOICE, "frontier_auc"
    if pairs is None or graph is None:
        return dict.fromkeys(names, math.nan)
    row, area = graph.at_budget(budget), math.nan
    if table.totals.all():
        area = pairs.roc_curve(budget).auc()
    # Of equal single thresholds the graph keeps the first, and the rule one that no other beats.
    if row.lower_thresh == row.upper_thresh and (band := chosen_by(Budget(0), table)):
        row = IndetSnSpArray.build(band.lower, band.upper, table=ScoreTable(table))
    rates = row.min_sn_sp, row.sn, row.sp, row.indet_frac
    return dict(zip(names, [*rates, row.lower_thresh, row.upper_thresh, area], strict=True))


def _of_rule(rule: Rule, band: Band | None, table: Contents) -> dict[str, Any]:
    traits, names = traits_of(rule), (*_OF_EVERY_CHOICE, *_OF_A_RULE)
    if not table.totals.all():
        return dict.fromkeys((*names, *traits.statistics), math.nan)
    cells = table.cells(band or UNDECIDED)
    with np.errstate(invalid="ignore"):
        found = {name: RATIOS[name].of(cells) for name in names if name in RATIOS}
        if traits.prevalence:
            shares = class_scales(table.totals, traits.prevalence)
            found |= {k: RATIOS[k].of(cells * shares.repeat(3)) for k in ("npv", "ppv")}
    found["sn_eq_sp"] = np.nan_to_num([found["sn"], found["sp"]]).min()
    found |= vars(band or UNDECIDED)
    # A band that was not chosen has no cost, or a monitor could take it for the best.
    added = {
        name: each.compute(ScoreTable(table), band) if band else math.nan
        for name, each in traits.statistics.items()
    }
    return {name: found[name] for name in names} | added

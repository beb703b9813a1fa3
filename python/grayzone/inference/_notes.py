"""What a reader of a result is told, and when. docs/intervals.md lists the codes."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from grayzone._text import percent
from grayzone._types import Floats
from grayzone.inference import _stand_ins as stand_ins
from grayzone.inference._cells import Cells
from grayzone.inference._engine import Resampling
from grayzone.inference._model import BandModel
from grayzone.inference._note import Note
from grayzone.inference._observed import Observed
from grayzone.inference._quantiles import QUANTILE_METHODS
from grayzone.inference._ranking import Ranking
from grayzone.inference._results import Estimate
from grayzone.inference._threshold_limits import is_loosely_placed
from grayzone.stats._statistic import Statistic, rank_traits

FEW_CASES = 20
_FEW_CLUSTERS = 100
_FEWEST_PAIRED = 10
_UNEQUAL_WEIGHTS = 1.25
"""Kish's design effect, above which textbook and resampled intervals start to fall short."""
_FROM_RESAMPLES = (
    *QUANTILE_METHODS,
    "mirrored-percentile",
    "percentile+ranks",
    "widened-percentile",
    "wilson+percentile",
    "inverted-wilson+percentile",
    "percentile+unseen",
    "percentile+unseen+optimism",
)
_USE_AUTO = 'The method "auto" allows for that.'


def on_rows(observed: Observed) -> Iterator[Note]:
    yield from _on_classes(*observed.ranking.cases_in_classes())
    yield from on_axes(observed.ranking, observed.shape, "labels")


def on_no_closed_form(names: Sequence[str]) -> Iterator[Note]:
    if names:
        yield Note(
            "These have no interval in closed form, and bootstrap_ci gives them one",
            "no-closed-form",
            dict.fromkeys(names, ""),
        )


def on_counts(cells: Cells) -> Iterator[Note]:
    yield from _on_classes(*cells.rows.reshape(2, 3).sum(axis=1))
    yield from _on_zones(cells)


def _on_classes(negatives: float, positives: float) -> Iterator[Note]:
    if not (negatives and positives):
        missing = "positive" if negatives else "negative"
        yield Note(
            f"The rows hold one class only: there is no {missing} case, so many statistics are "
            "undefined or say little. Check how the labels are coded.",
            "one-class",
        )


def on_axes(ranking: Ranking, shape: tuple[int, ...], what: str) -> Iterator[Note]:
    if sum(length > 1 for length in shape) > 1 and not ranking.is_clustered:
        yield Note(
            f"The {what} have shape {shape}, and were pooled as {np.prod(shape):,} independent "
            "cases. If a row is one patient, give the bootstrap clusters, or take a column at a "
            "time.",
            "pooled",
        )


def on_band(ranking: Ranking, cells: Cells | None, of_model: str = "") -> Iterator[Note]:
    """`of_model` tells two models apart, as in " of model a". Without a band, no `cells`."""
    ends = [end for each in ranking.by_class(ranking.scores) for end in (*each[:1], *each[-1:])]
    if sum(ranking.cases_in_classes()) > 1 and min(ends) == max(ends):
        yield Note(
            f"Every row has the same score{of_model}, so it cannot tell the classes apart.",
            "constant-score",
        )
    if cells:
        yield from _on_zones(cells, of_model)


def _on_zones(cells: Cells, of_model: str = "") -> Iterator[Note]:
    if zones := cells.empty_zones():
        verb = "in" if zones == ["positive"] else "out" if zones == ["negative"] else "in or out"
        yield Note(
            f"The band{of_model} calls nobody {' or '.join(zones)}, so it rules no case {verb}, "
            "and a perfect sensitivity or specificity means nothing. Use a band or a rule that "
            "the scores can meet.",
            "empty-zone",
        )


def on_prevalence(prevalence: float | None) -> Iterator[Note]:
    if prevalence:
        yield Note(
            f"The predictive values are for a prevalence of {percent(prevalence)}, not the "
            "sample's. Accuracy and the indeterminate share are given at both.",
            "prevalence",
        )


def on_sampled_prevalence(estimates: Mapping[str, Estimate], *, is_stated: bool) -> Iterator[Note]:
    is_moot = is_stated or estimates.keys() == {"prevalence", "auroc"}
    if estimates["prevalence"].method == "fixed" and not is_moot:
        yield Note(
            "The strata set the prevalence, so the predictive values, accuracy and indeterminate "
            "share are those of this mix of cases. For a population's, state its prevalence.",
            "sampled-prevalence",
        )


def on_sampled_prevalence_of_curve(kind: str, cells: Floats, ranking: Ranking) -> Iterator[Note]:
    prevalence = cells[3:].sum(axis=0) / cells.sum(axis=0)
    if kind != "roc" and len(ranking.strata) > 1 and np.ptp(prevalence) < 1e-12:
        yield Note(
            "The strata set the prevalence, so the curve is that of this mix of cases. For a "
            "population's, weight the classes to its prevalence.",
            "sampled-prevalence",
        )


def on_sampled_loss(mean_losses: Floats, ranking: Ranking, losses: Floats) -> Iterator[Note]:
    if len(ranking.strata) > 1 and np.ptp(mean_losses) < 1e-12 * np.ptp(losses):
        yield Note(
            "The strata set the mean loss, so the intervals are for this mix of losses. Unless "
            "the rows were sampled by their loss, leave out strata.",
            "sampled-loss",
        )


def on_pairing(a: BandModel, b: BandModel, resampling: Resampling) -> Iterator[Note]:
    is_one_rule = a.rule and b.rule and a.rule.to_dict() == b.rule.to_dict()
    if is_one_rule and a.held_at_target and b.held_at_target:
        yield Note(
            "The rule holds these at the same target for both scores, so a difference near 0 does "
            "not show that the scores are alike",
            "held-at-target",
            dict.fromkeys(a.held_at_target, ""),
        )
    if (
        resampling.method == "auto"
        and a.ranking.is_clustered
        and a.ranking.num_units < _FEWEST_PAIRED
    ):
        yield Note(
            f"Resamples of under {_FEWEST_PAIRED} clusters vary too little, so these intervals may "
            "be too narrow. Go by each model's own interval.",
            "few-cases",
        )


def on_tuning(models: Sequence[BandModel], resampling: Resampling) -> Iterator[Note]:
    tuned = [model.rule is not None for model in models]
    if tuned == [True] and resampling.method == "auto":
        yield Note(
            "The band was tuned on these rows, which flatters the estimates. The intervals allow "
            "for that: they say how this band will do on new cases.",
            "tuned",
        )
    elif tuned == [True]:
        yield Note(
            "The band was tuned on these rows, which flatters the estimates and their intervals. "
            f"{_USE_AUTO} The out-of-bag figures show how a band chosen in this way does on "
            "new rows.",
            "tuned",
        )
    elif all(tuned):
        caveat = f" The out-of-bag intervals leave out how the bands vary. {_USE_AUTO}"
        yield Note(
            "Both bands were tuned on these rows, and again in every resample. So the intervals "
            "compare the scores, each at its ideal band, and not these two bands."
            + ("" if resampling.method == "auto" else caveat),
            "tuned",
        )
    elif any(tuned):
        allowance = "The intervals allow for that." if resampling.method == "auto" else _USE_AUTO
        yield Note(
            f"Only the band of model {'ab'[tuned.index(True)]} was tuned on these rows, which "
            f"flatters it in the differences. {allowance}",
            "tuned",
        )


def on_ideal_bands(models: Sequence[BandModel]) -> Iterator[Note]:
    if any(is_loosely_placed(model.without_confidence or model) for model in models if model.rule):
        what, remedy = "thresholds'", "Add cases before you rely on them"
        if len(models) > 1:
            what, remedy = (
                "differences'",
                "Compare the AUROC, or bands that were tuned on other rows",
            )
        yield Note(
            "With so few independent errors or distinct scores, the ideal band may be far from any "
            f"that these rows suggest, so the {what} intervals may be too narrow. {remedy}.",
            "loose-band",
        )


def on_jumps(added: Mapping[str, Statistic], observations: Sequence[Observed]) -> Iterator[Note]:
    names = [name for name, each in added.items() if (t := rank_traits(each)) and t.moves_in_jumps]
    if names and any(each.has_few_scores for each in observations):
        yield from on_few_scores(names, "a partial AUC")


def on_few_scores(names: Sequence[str], steadier: str) -> Iterator[Note]:
    if names:
        yield Note(
            "With so few distinct scores these move in jumps, so their intervals may be too "
            f"narrow; {steadier} is steadier",
            "few-scores",
            dict.fromkeys(names, ""),
        )


def on_resamples(
    estimates: Mapping[str, Estimate], models: Sequence[BandModel], resampling: Resampling
) -> Iterator[Note]:
    if by_formula := {n: "" for n, each in estimates.items() if each.method in stand_ins.METHODS}:
        yield Note(
            "Resampling shows too little uncertainty for a value at its limit or held at a "
            "target, so these have an exact or a formula's interval",
            "stand-in",
            by_formula,
        )
    failed = int(
        np.sum(np.any([np.isnan(model.resamples["cells"][0]) for model in models], axis=0))
    )
    if failed:
        yield Note(
            f"No band met the rule in {failed:,} of the {resampling.count:,} resamples. What "
            "rests on resamples comes from the others, so it is too hopeful.",
            "no-band",
        )
    gaps = {
        name: f" in {each.num_undefined:,}"
        for name, each in estimates.items()
        if each.num_undefined > failed and each.method in _FROM_RESAMPLES
    }
    if gaps:
        yield Note(
            "Some resamples left a statistic undefined, and its interval omits them",
            "undefined",
            gaps,
        )
    is_by_formula = resampling.method == "auto" and [model.rule for model in models] == [None]
    is_by_formula &= not any(each.method in _FROM_RESAMPLES for each in estimates.values())
    if resampling.count * (1 - resampling.level) < 20 and not is_by_formula:
        yield Note(
            f"{resampling.count:,} resamples are too few for steady limits at this level.",
            "few-resamples",
        )


def on_design(ranking: Ranking, method: str) -> Iterator[Note]:
    if len(ranking.strata) > max(1, ranking.num_units / 10):
        yield Note(
            "The strata average under 10 rows or clusters, which makes resampled intervals too "
            "narrow. Merge them, or give matched sets as clusters.",
            "small-strata",
        )
    if method == "auto":
        return
    if ranking.units_in_smaller_class() < FEW_CASES:
        yield Note(
            f"A class has under {FEW_CASES} rows or clusters, so these intervals may be too "
            f"narrow. {_USE_AUTO}",
            "few-cases",
        )
    elif ranking.is_clustered and ranking.num_units < _FEW_CLUSTERS:
        yield Note(
            f"With under {_FEW_CLUSTERS} clusters, these intervals may be too narrow. {_USE_AUTO}",
            "few-cases",
        )
    ranking = ranking.of_cases
    if ranking.weights is not None and any(
        cases.sum() * np.sum(cases * each**2) > _UNEQUAL_WEIGHTS * np.sum(cases * each) ** 2
        for each, cases in zip(
            *map(ranking.by_class, (ranking.weights, ranking.cases())), strict=True
        )
    ):
        yield Note(
            "The weights are so unequal that one heavy case, seen or not, can move a figure far. "
            f"These intervals may be much too narrow. {_USE_AUTO}",
            "unequal-weights",
        )


def on_few_events(names: Sequence[str]) -> Iterator[Note]:
    if names:
        yield Note(
            'These rest on so few events that their intervals may be too narrow; the method "auto" '
            "allows for that",
            "few-events",
            dict.fromkeys(names, ""),
        )

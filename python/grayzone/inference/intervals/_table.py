"""Which interval each statistic gets. The first row of `TABLE` that applies to a fit decides.

docs/reference/methods.md prints this table, a report's methods paragraph quotes it, and
benches/grid.py measures it. If an interval does not hold, change its row or withhold it: do not
add a correction.

In the rows, K is Kish's number of clusters, or of rows if there are no clusters. A dagger marks a
choice of our own.
"""

import math
from collections.abc import Callable
from typing import Any

from grayzone.inference.fits._calibration import Brier, Ece, EceDifference
from grayzone.inference.fits._difference import AurocDifference, Difference, RuleDifference
from grayzone.inference.fits._fit import Fit
from grayzone.inference.fits._groups import GroupDifference
from grayzone.inference.fits._losses import AtRisk
from grayzone.inference.fits._of_cells import Proportion, Quotient, Transformed
from grayzone.inference.fits._of_scores import Auroc, OfRanks, Threshold
from grayzone.inference.intervals import _formulas as formulas
from grayzone.inference.intervals import _own as own
from grayzone.inference.intervals._formulas import Limited, Limits, t_quantile
from grayzone.inference.intervals._quantiles import percentile
from grayzone.inference.intervals._row import Row, always
from grayzone.inference.intervals._textbook import TEXTBOOK
from grayzone.stats._of_ranks import AveragePrecision

NO_LIMITS = math.nan, math.nan
WITHHELD = "withheld"


def _withheld(case: str, kind: Any, applies: Callable[[Any], Any], note_code: str) -> Row:
    reason = f"no interval, with the note `{note_code}`"
    return Row(case, kind, applies, WITHHELD, reason, lambda *_: NO_LIMITS, note_code=note_code)


def _effective_cases(fit: Proportion, level: float) -> float:
    if not fit.sample.is_clustered:
        return fit.rows[1]
    rows = fit.tally.kish_rows(fit.share)
    return formulas.korn_graubard_cases(
        fit.apparent, fit.jackknife_variance, rows, fit.units, level
    )


def _on_effective_cases(fit: Proportion, level: float) -> Limits:
    """Clopper and Pearson's interval. With clusters, that makes it Korn and Graubard's."""
    return formulas.clopper_pearson(fit.estimate, _effective_cases(fit, level), level)


def _around_both_values(fit: Proportion, level: float) -> Limits:
    """On a scale of levels, resamples choose very different bands, so the optimism is unsure."""
    cases, (lesser, greater) = _effective_cases(fit, level), sorted([fit.estimate, fit.apparent])
    low, high = (formulas.clopper_pearson(each, cases, level) for each in (lesser, greater))
    return low[0], high[1]


def _fay(fit: Proportion, level: float) -> Limits:
    return formulas.fay(fit.sides[0], fit.sides[1], level)


def _fay_at_both_values(fit: Proportion, level: float) -> Limits:
    """The corrected value moves weight from one side to the other, in rows of that side's kind."""
    total = sum(weight for weight, _, _ in fit.sides)
    part, rest = (
        (share * total, share * total * (variance / weight if weight else unseen), unseen)
        for share, (weight, variance, unseen) in zip(
            (fit.estimate, 1 - fit.estimate), fit.sides, strict=True
        )
    )
    return _spanning(formulas.fay(part, rest, level), _fay(fit, level))


def _around_both_designs(fit: Proportion, level: float) -> Limits:
    """Korn and Graubard allow for the clusters, and Fay for heavy rows that were not sampled."""
    return _spanning(_on_effective_cases(fit, level), _fay(fit, level))


def _spanning(one: Limits, other: Limits) -> Limits:
    return min(one[0], other[0]), max(one[1], other[1])


def _logit_t(fit: Fit, level: float) -> Limits:
    margin = t_quantile(level, fit.units - 1) * math.sqrt(fit.variance)
    return formulas.on_logit_scale(fit.estimate, margin)


def _by_t(fit: Any, level: float) -> Limits:
    return formulas.symmetric(
        fit.estimate, t_quantile(level, fit.freedom) * math.sqrt(fit.variance)
    )


def _t_test(fit: Any) -> float:
    return formulas.t_test(fit.estimate / math.sqrt(fit.variance), fit.freedom)


def _order_statistics(fit: Threshold, level: float) -> Limits:
    assert fit.quantile is not None
    label, share = fit.quantile
    low, high = formulas.ranks_around_quantile(share, fit.sample.class_sizes[label], level)
    return fit.score_of_rank(low), fit.score_of_rank(high)


def _mover(fit: Difference, level: float) -> Limits:
    a, b = (_limited(each, level) for each in fit.parts)
    return formulas.mover_difference(a, b, fit.correlation)


def _of_eces(fit: EceDifference, level: float) -> Limits:
    """An ECE that is all noise errs one way only, so the two arms then add up."""
    a, b = (_limited(each, level) for each in fit.parts)
    return formulas.mover_difference(a, b, fit.correlation if a[1] and b[1] else -1)


TABLE = [
    Row(
        "A value that is 0/0, or a difference with an infinite ratio",
        Fit | GroupDifference,
        lambda fit: (
            math.isnan(fit.estimate) or (math.isinf(fit.estimate) and hasattr(fit, "parts"))
        ),
        "none",
        "no interval",
        lambda *_: NO_LIMITS,
    ),
    Row(
        "A share that the band or the strata fix",
        Fit,
        lambda fit: fit.is_fixed,
        "fixed",
        "no sampling error",
        lambda fit, _: (fit.estimate, fit.estimate),
    ),
    _withheld(
        "Anything in a report's subgroup that is a single cluster",
        Fit,
        lambda fit: fit.sample.is_clustered and fit.sample.num_units == 1,
        "one-unit",
    ),
    _withheld(
        "A figure that is read at one point of a curve, on coarse scores",
        Fit,
        lambda fit: fit.moves_in_jumps and fit.has_few_scores,
        "few-scores",
    ),
    # Proportions
    Row(
        "A proportion with both clusters and weights",
        Proportion,
        lambda fit: fit.sample.is_clustered and fit.sample.is_weighted,
        "korn-graubard-and-fay",
        "the span of two intervals†: that of Korn and Graubard (1998), with the jackknife variance "
        "and K - 1 degrees of freedom, and that of Fay (1999)",
        _around_both_designs,
    ),
    Row(
        "An unweighted proportion of a band that was tuned on coarse scores",
        Proportion,
        lambda fit: fit.is_tuned and fit.has_few_scores and not fit.is_weighted,
        "corrected-and-apparent",
        "the span of two intervals, at the corrected and at the apparent value†. They are those "
        "of Clopper and Pearson (1934), or with clusters of Korn and Graubard (1998)",
        _around_both_values,
    ),
    Row(
        "A proportion with clusters",
        Proportion,
        lambda fit: fit.sample.is_clustered,
        "korn-graubard",
        "the interval of Korn and Graubard (1998), with the jackknife variance and K - 1 degrees "
        "of freedom†, and with K cases at 0 or 1†",
        _on_effective_cases,
    ),
    Row(
        "An unweighted proportion of a band that was tuned on the same rows",
        Proportion,
        lambda fit: fit.is_tuned and not fit.is_weighted,
        "corrected-clopper-pearson",
        "the interval of Clopper and Pearson (1934) at the corrected value†",
        _on_effective_cases,
    ),
    Row(
        "A weighted or standardised proportion of a band that was tuned on the same rows",
        Proportion,
        lambda fit: fit.is_tuned,
        "corrected-fay",
        "the span of Fay's (1999) intervals at the corrected and at the apparent value†",
        _fay_at_both_values,
    ),
    Row(
        "A proportion with weights, strata or a stated prevalence",
        Proportion,
        lambda fit: not fit.is_plain,
        "fay",
        "Fay's (1999) F interval, with an allowance for heavily weighted cases that the sample "
        "may lack†",
        _fay,
    ),
    Row(
        "A proportion",
        Proportion,
        always,
        "modified-wilson",
        "the modified Wilson interval (Brown, Cai and DasGupta, 2001)",
        lambda fit, level: formulas.modified_wilson(fit.rows[0], fit.rows[1], level),
    ),
    Row(
        "A likelihood ratio",
        Quotient,
        always,
        "mover-r",
        "the MOVER-R interval (Donner and Zou, 2012), from the limits of its two proportions, "
        "with their correlation if the design makes it negative†",
        lambda fit, level: formulas.mover_ratio(
            _limited(fit.top, level), _limited(fit.bottom, level), fit.correlation
        ),
    ),
    # Statistics of the scores
    Row(
        "An AUROC of classes that are almost perfectly separated, or with no variance",
        Auroc,
        lambda fit: fit.has_few_misranked or not fit.variance,
        "birnbaum-klose",
        "Wilson's (1927) interval with the size of the smaller class as n†, which is the bound "
        "of Birnbaum and Klose (1957)",
        lambda fit, level: formulas.wilson(fit.estimate, fit.sample.independent_cases, level),
    ),
    Row(
        "An AUROC with clusters",
        Auroc,
        lambda fit: fit.sample.is_clustered,
        "obuchowski-logit",
        "a t interval on the logit scale, with Obuchowski's (1997) variance and the rarer class's "
        "K - 1 degrees of freedom",
        _logit_t,
    ),
    Row(
        "An AUROC",
        Auroc,
        always,
        "delong-logit",
        "a t interval on the logit scale, with the variance of DeLong, DeLong and Clarke-Pearson "
        "(1988) and the rarer class's K - 1 degrees of freedom",
        _logit_t,
    ),
    Row(
        "An average precision below 1 on plain rows",
        OfRanks,
        lambda fit: (
            isinstance(fit.statistic, AveragePrecision) and fit.sample.is_plain and fit.estimate < 1
        ),
        "boyd",
        "the logit interval on the number of positives (Boyd, Eng and Page, 2013)",
        lambda fit, level: formulas.boyd(fit.estimate, fit.sample.class_sizes[1], level),
    ),
    Row(
        "An unweighted Brier score with at least three cases of each class",
        Brier,
        lambda fit: (
            fit.has_events and not fit.sample.is_weighted and 0 < fit.estimate < 1 and fit.variance
        ),
        "logit-t",
        "a t interval on the logit scale, with K - 1 degrees of freedom",
        _logit_t,
    ),
    Row(
        "An ECE",
        Ece,
        always,
        "grayzone-ece",
        "grayzone's score interval†, extended down to the least truth that the resamples' noise "
        "could raise to the estimate†",
        lambda fit, level: own.allowing_for_noise(fit, own.score(fit, level), level),
    ),
    Row(
        "The coverage or the threshold at a stated risk",
        AtRisk,
        always,
        "grayzone-inverted",
        "the points of the curve at which grayzone's score interval for the risk holds the stated "
        "one†",
        own.inverted,
    ),
    # Thresholds
    Row(
        "A threshold that a target for sensitivity or specificity sets on plain rows",
        Threshold,
        lambda fit: fit.quantile and fit.sample.is_plain,
        "order-statistic",
        "the exact interval for a quantile, between two order statistics (Thompson, 1936)",
        _order_statistics,
    ),
    _withheld("Any other threshold", Threshold, always, "threshold"),
    # Paired differences
    _withheld(
        "A difference in what both rules hold at one target",
        RuleDifference,
        lambda fit: fit.is_at_one_target,
        "held-at-target",
    ),
    _withheld(
        "A difference between two rules on coarse scores, with few errors, or with weights",
        RuleDifference,
        lambda fit: fit.has_few_scores or fit.has_few_errors or fit.sample.is_weighted,
        "loose-band",
    ),
    Row(
        "A difference between two rules",
        RuleDifference,
        always,
        "percentile",
        "the bootstrap percentile interval (Efron and Tibshirani, 1993), with both bands chosen "
        "again in each resample",
        percentile,
        is_resampled=True,
    ),
    _withheld(
        "A weighted difference of AUROCs with under three cases' worth misranked",
        AurocDifference,
        lambda fit: fit.sample.is_weighted and fit.has_few_misranked,
        "few-misranked",
    ),
    Row(
        "A paired difference of AUROCs with enough cases to show its variance",
        AurocDifference,
        lambda fit: fit.is_for_delong and not fit.sample.is_clustered,
        "delong-paired",
        "the interval and test of DeLong, DeLong and Clarke-Pearson (1988)",
        _by_t,
        _t_test,
    ),
    Row(
        "A paired difference of clustered AUROCs with enough cases to show its variance",
        AurocDifference,
        lambda fit: fit.is_for_delong,
        "obuchowski-paired",
        "Obuchowski's (1997) interval and test, with t on the rarer class's K - 1 degrees of "
        "freedom",
        _by_t,
        _t_test,
    ),
    Row(
        "A paired difference of proportions of the same plain rows",
        Difference,
        lambda fit: fit.pairs,
        "newcombe-paired",
        "Newcombe's (1998b) method 10, and the exact McNemar test",
        lambda fit, level: formulas.newcombe_paired(fit.pairs, level),
        lambda fit: formulas.mcnemar_exact(*fit.pairs[1:3]),
    ),
    Row(
        "A difference of ECEs",
        EceDifference,
        always,
        "grayzone-ece-paired",
        "the MOVER interval, whose arms add up if either ECE may be all noise†",
        _of_eces,
    ),
    Row(
        "A paired difference of clustered bands, of Brier scores or of risk-coverage areas with "
        "the same losses",
        Difference,
        lambda fit: not fit.is_for_mover,
        "grayzone-score-paired",
        "grayzone's score interval†: a t interval on the difference that also allows for "
        "disagreements too rare to be sampled",
        own.score,
    ),
    Row(
        "Any other paired difference",
        Difference,
        always,
        "mover-paired",
        "the MOVER interval (Zou and Donner, 2008) from the two scores' own limits, with the "
        "correlation of their influences or resamples† and Newcombe's continuity correction",
        _mover,
    ),
    # Independent differences
    _withheld(
        "A difference between groups of which one has no interval",
        GroupDifference,
        lambda fit: any(math.isnan(each.low) for each in fit.parts),
        "one-side",
    ),
    Row(
        "A difference of plain proportions between groups",
        GroupDifference,
        lambda fit: fit.cases,
        "newcombe",
        "Newcombe's (1998a) hybrid score interval, and Fisher's exact test",
        lambda fit, level: formulas.newcombe(fit.cases[0], fit.cases[1], level),
        lambda fit: formulas.fisher_exact(*fit.cases),
    ),
    Row(
        "A difference between two groups' AUROCs that each have a variance",
        GroupDifference,
        lambda fit: fit.variance,
        "welch",
        "Welch's (1947) interval and test, on the two variances",
        _by_t,
        _t_test,
    ),
    Row(
        "Any other difference between groups",
        GroupDifference,
        always,
        "mover",
        "the MOVER interval (Zou and Donner, 2008) from the two groups' own limits",
        lambda fit, level: formulas.mover_difference(*fit.limited_at(level)),
    ),
    # The rest
    Row(
        "Any other statistic",
        Fit,
        always,
        "grayzone-score",
        "grayzone's score interval†: a t interval that also allows, as Wilson's does, for what "
        "cases too rare to be sampled would do",
        own.score,
    ),
]


def row_for(fit: Fit | GroupDifference, method: str = "auto") -> Row:
    """A transformed statistic, such as F1, gets the row of the statistic that it transforms."""
    basis = fit.basis if isinstance(fit, Transformed) else fit
    for row in (*TEXTBOOK.get(method, ()), *TABLE):
        if isinstance(basis, row.kind) and row.applies(basis):
            return row
    raise NotImplementedError(f"the table has no row for {fit!r}")


def limits_by(row: Row, fit: Fit | GroupDifference, level: float) -> Limits:
    """The row's limits, within the statistic's range. Those of a formula span the estimate."""
    if isinstance(fit, Transformed):
        return fit.transformed(limits_by(row, fit.basis, level))
    (low, high), (least, greatest) = row.limits(fit, level), fit.bounds
    if math.isnan(low) or math.isnan(high):
        return NO_LIMITS
    if not row.is_resampled:
        low, high = min(low, fit.estimate), max(high, fit.estimate)
    return float(min(max(low, least), greatest)), float(min(max(high, least), greatest))


def _limited(fit: Fit, level: float) -> Limited:
    if fit.own_row is None:
        fit.own_row = row_for(fit)
    return fit.estimate, *limits_by(fit.own_row, fit, level)

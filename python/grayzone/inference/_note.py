"""A note on a result: the facts, and the sentence that a front end makes of them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from grayzone._stored import Stored
from grayzone._text import listed

PYTHON_TERMS = {
    "auto": 'method="auto"',
    "clusters": "clusters=",
    "low": "low_is_positive",
    "prevalence": "prevalence=",
    "resamples": "num_bootstrap",
}
"""What a caller of the library types. Another front end has its own words for the same keys."""

SENTENCES = {
    # The data or the band look wrong.
    "one-class": (
        "The rows hold one class only: there is no {missing} case, so many statistics are "
        "undefined or say little. Check how the labels are coded."
    ),
    "constant-score": "Every row has the same score{whose}, so it cannot tell the classes apart.",
    "wrong-direction": (
        "The AUROC{whose} is clearly under 0.5, so the score seems to run the other way. Check "
        "{low}, and which label is positive."
    ),
    "empty-zone": (
        "The band{whose} calls nobody {zones}, so a perfect sensitivity or specificity means "
        "nothing. Use a band or a rule that the scores can meet."
    ),
    "pooled": (
        "The {what} have shape {shape}, and were pooled as {count:,} independent cases. If a row "
        "is one patient, give {clusters}, or take a column at a time."
    ),
    "sampled-prevalence": (
        "The strata set the prevalence, so whatever depends on it is for this mix of cases. For a "
        "population, weight the classes, or give a band {prevalence}."
    ),
    "sampled-zones": (
        "The strata set the share in each zone, and the rows have no weights. Unless each zone was "
        "sampled in proportion to its size, weight each row by its zone's size over its sample's."
    ),
    "sampled-loss": (
        "The strata set the mean loss, so the intervals are for this mix of losses. Unless the "
        "rows were sampled by their loss, leave out strata."
    ),
    "approximate-guarantee": (
        "With weights, clusters or strata, the rule's guarantee rests on confidence limits, and so "
        "is approximate."
    ),
    # A table has lost something.
    "coarse": (
        "The table is coarse: its scores were rounded down to {bits} bits, which can have moved "
        "the AUROC by at most {error:.2g}, and other figures by more. If that matters, keep more "
        "bits."
    ),
    "off-grid": (
        "A threshold is not on the coarse table's grid, so rows with a weight of up to "
        "{weight:,.6g} may be wrongly counted as below it. Pass the band, or the risks of a net "
        "benefit, to coarsen as keep."
    ),
    # The resamples fall short.
    "no-band": (
        "No band met the rule in {failed:,} of the {count:,} resamples. What rests on resamples "
        "comes from the others, so it is too hopeful. Loosen the rule, or add cases."
    ),
    "few-resamples": "{count:,} resamples are too few for steady limits; raise {resamples}.",
    "small-strata": (
        "The strata average under 10 rows or clusters, which makes resamples vary too little. "
        "Merge them, or give matched sets as {clusters}."
    ),
    # The method that was asked for falls short.
    "few-cases": (
        "With few rows or clusters, or unequal weights, these intervals may be too narrow. Use "
        "{auto}."
    ),
    "few-events": "With so few events, the limits of {statistics} may be too narrow. Use {auto}.",
    "tuned": (
        "The band was tuned on these rows, which overstates its accuracy, and these intervals do "
        "not fully allow for that. Use {auto}, or hold rows out."
    ),
    # An interval is withheld.
    "one-unit": "One cluster cannot show an uncertainty, so there are no intervals. Add clusters.",
    "threshold": (
        "A threshold has an interval only where a target for sensitivity or specificity alone "
        "sets it, with no weights, clusters or strata. For another, give the range of its "
        "resampled values."
    ),
    "held-at-target": (
        "The rules hold {statistics} at a target for both scores, so a difference would say "
        "nothing about the scores. Compare the other statistics."
    ),
    "loose-band": (
        "With few errors, few distinct scores or weights, no interval holds for a difference "
        "between two rules. Compare the AUROC, or bands that were tuned on other rows."
    ),
    "few-misranked": (
        "With weights and so few cases misranked, no interval holds for the difference in AUROC. "
        "Go by each score's own interval, or verify more cases."
    ),
    "one-side": (
        "A group has no interval for {statistics}, so the difference has none. See the notes of "
        "that group's own result."
    ),
    "few-scores": (
        "With so few distinct scores, no interval holds for {statistics}. Use an area under the "
        "curve, or a fixed threshold."
    ),
}
"""By code. docs/guide/intervals.md lists them."""


@dataclass(frozen=True)
class Note(Stored):
    code: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What its sentence is filled in with."""
    statistics: tuple[str, ...] = ()
    """The statistics that it is about, if not all."""
    sentence: str | None = None
    """Only in a stored result whose release kept no facts."""

    def about(self, names: Collection[str]) -> "Note | None":
        """The note for only these statistics, or None if it is about none of them."""
        kept = tuple(name for name in self.statistics if name in names)
        return replace(self, statistics=kept) if kept or not self.statistics else None

    def text(
        self, terms: Mapping[str, str] = PYTHON_TERMS, labels: Mapping[str, str] | None = None
    ) -> str:
        """With `labels`, those stand for the statistics' names."""
        names = self.statistics and listed((labels or {}).get(k, k) for k in self.statistics)
        sentence = self.sentence or SENTENCES[self.code]
        return sentence.format_map({**terms, **self.facts, "statistics": names})

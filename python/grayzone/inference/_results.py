"""What the interval functions return."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from html import escape
from typing import Any

from grayzone import _core
from grayzone._band import Band, band_record, for_json, in_own_units
from grayzone._inputs.binary import CELL_NAMES
from grayzone._inputs.direction import oriented
from grayzone._text import aligned, percent, value_and_interval, with_interval
from grayzone._types import Floats
from grayzone.inference._engine import Resampling
from grayzone.inference._limits import Limits
from grayzone.inference._note import Note
from grayzone.inference._p_values import least_p_value
from grayzone.rules._rule import Rule
from grayzone.stats._ratios import advice_on

AUROC_LABEL = "Area under the ROC curve"
THRESHOLD_LABELS = {"lower": "Lower threshold", "upper": "Upper threshold"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Estimate:
    """One statistic and its confidence interval.

    Attributes
    ----------
    label : str
    estimate, low, high : float
        NaN where the statistic is 0/0.
    method : str
        How this interval was made, which can differ from the method that was asked for.
    p_value : float or None
        For a difference: two-sided, against no difference. From the bootstrap, it is the least
        ``1 - level`` at which the interval leaves out 0, and at least ``2 / (num_bootstrap + 1)``.
    numerator, denominator : float or None
        For a proportion: the numbers of rows, or the sums of their weights.
    distribution : ndarray or None
        The value in each resample, NaN where undefined.
    num_undefined : int
        The number of those NaN, which the interval leaves out.
    out_of_bag, out_of_bag_low, out_of_bag_high : float or None
        With a rule: the value on the rows that each resample left out, at the band chosen on that
        resample, and its interval. They estimate how a band chosen in this way does on new rows.
        None for what does not depend on the band, and NaN for a zone that the band leaves empty.

    Examples
    --------
    >>> gz.evaluate(counts=[45, 5, 10, 2, 30, 8])["sn"]
    Sensitivity, determinate cases: 0.938 (0.799 to 0.983, wilson)
    """

    label: str
    estimate: float
    low: float
    high: float
    method: str
    p_value: float | None = None
    distribution: Floats | None = field(default=None, compare=False)
    num_undefined: int = 0
    out_of_bag: float | None = None
    out_of_bag_low: float | None = None
    out_of_bag_high: float | None = None
    numerator: float | None = None
    denominator: float | None = None
    _digits: int | None = field(default=None, compare=False)
    """The significant digits to print, where three decimals would show too little."""

    def __repr__(self) -> str:
        sign = "<=" if _is_least_possible(self) else "="
        test = "" if self.p_value is None else f", p {sign} {self.p_value:.3g}"
        value, limits = value_and_interval(self.estimate, self.low, self.high, self._digits)
        return f"{self.label}: {value} ({limits}, {self.method}){test}"

    def __eq__(self, other: object) -> bool:
        return self._compared() == other._compared() if type(other) is Estimate else NotImplemented

    def __hash__(self) -> int:
        return hash(self._compared())

    def _compared(self) -> tuple[tuple[str, Any], ...]:
        """An undefined figure equals an undefined one, so that a repeated analysis is equal."""
        return tuple((name, v if v == v else "NaN") for name, v in estimate_record(self).items())


def estimate_of(
    label: str, value: float, limits: Limits, counts: tuple[float, float] | None = None
) -> Estimate:
    (low, high, method), (numerator, denominator) = limits, counts or (None, None)
    return Estimate(
        label=label,
        estimate=float(value),
        low=float(low),
        high=float(high),
        method=method,
        numerator=numerator,
        denominator=denominator,
    )


def estimate_record(estimate: Estimate) -> dict[str, Any]:
    values = {each.name: getattr(estimate, each.name) for each in fields(Estimate) if each.compare}
    return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation(Mapping[str, Estimate]):
    """Estimates by name, and what repeats them. It prints as a table, in notebooks too.

    Attributes
    ----------
    confidence_level : float
    method : str
        The method that was asked for. Each `Estimate` names the one that it got.
    band : Band or None
        The band that was given, or that `rule` chose on all the rows.
    rule : Rule or None
    table : ndarray of shape (2, 3), or None
        The weight by label (negative, positive) and decision (negative, positive, indeterminate).
    seed, num_bootstrap : int or None
        Pass them as ``rng`` and ``num_bootstrap`` to get the same result.
    auroc_error_bound : float or None
        From a coarse table: the most that its AUROC can differ from that of the exact scores.
    notes : tuple of str
        What a reader of the figures should know. The wording may change.
    note_codes : tuple of str
        For programs: the code of each note, as docs/intervals.md lists them.

    Examples
    --------
    >>> result = gz.evaluate(gz.Band(2, 3), y_true=[0, 0, 1, 1], y_score=[1, 2, 3, 4])
    >>> result["sp_itd"].estimate, result.table.tolist()
    (0.5, [[1.0, 0.0, 1.0], [0.0, 2.0, 0.0]])
    """

    _estimates: dict[str, Estimate]
    confidence_level: float
    method: str
    band: Band | None = None
    rule: Rule | None = None
    table: Floats | None = None
    seed: int | None = None
    num_bootstrap: int | None = None
    notes: tuple[str, ...] = ()
    note_codes: tuple[str, ...] = ()
    auroc_error_bound: float | None = None
    _notes: tuple[Note, ...] = ()
    _delong: tuple[float, int, int] | None = None
    """For `compare_groups`: the AUROC's standard error, the units, and those of the rarer class."""

    def __getitem__(self, name: str) -> Estimate:
        if name not in self._estimates:
            raise KeyError(
                f"{name!r} is not in this result; choose from {', '.join(self)}{advice_on(name)}"
            )
        return self._estimates[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._estimates)

    def __len__(self) -> int:
        return len(self._estimates)

    def to_dataframe(self) -> Any:
        """Return a pandas DataFrame with a row for each statistic. Needs pandas.

        Examples
        --------
        >>> list(gz.evaluate(counts=[45, 5, 10, 2, 30, 8]).to_dataframe())
        ['label', 'estimate', 'low', 'high', 'method', 'num_undefined', 'numerator', 'denominator']
        """
        import pandas

        records = list(map(estimate_record, self.values()))
        return pandas.DataFrame(records, pandas.Index(list(self), name="statistic"))

    def to_json(self) -> str:
        """Return all but the distributions as JSON. NaN is null, and infinities are text.

        Examples
        --------
        >>> import json
        >>> json.loads(gz.evaluate(counts=[45, 5, 10, 2, 30, 8]).to_json())["table"]["tp"]
        30.0
        """
        cells = [] if self.table is None else self.table.ravel().tolist()
        record = {
            "format": "grayzone.evaluation",
            "version": 1,
            "grayzone": _core.VERSION,
            "band": self.band and band_record(self.band),
            "rule": self.rule and self.rule.to_dict(),
            "table": dict(zip(CELL_NAMES, cells, strict=False)) or None,
            "statistics": {name: estimate_record(each) for name, each in self.items()},
        }
        settings = "confidence_level", "method", "seed", "num_bootstrap", "notes", "note_codes"
        record |= {name: getattr(self, name) for name in (*settings, "auroc_error_bound")}
        return json.dumps(for_json(record), indent=2, allow_nan=False, default=repr)

    def __repr__(self) -> str:
        parts = (part if isinstance(part, str) else aligned(part) for part in self._parts())
        return "\n".join(parts)

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        return "".join(
            f"<p>{escape(part)}</p>"
            if isinstance(part, str)
            else f"<table>{row(part[0], 'th')}{''.join(row(r, 'td') for r in part[1:])}</table>"
            for part in self._parts()
        )

    def _parts(self) -> Iterator[str | list[list[str]]]:
        """Lines and tables."""
        if self.band:
            yield repr(self.band) + (f", chosen by {self.rule}" if self.rule else "")
        if self.table is not None:
            yield count_rows(self.table)
        rows = [["statistic", "estimate", f"{percent(self.confidence_level)} interval", "method"]]
        for name, each in self.items():
            digits = 6 if name in THRESHOLD_LABELS else each._digits
            value, limits = value_and_interval(each.estimate, each.low, each.high, digits)
            rows.append([name, value, limits, each.method])
        optional = {"n/N": counts_text, "P": p_value_text, "out of bag": out_of_bag_text}
        for title, text_of in optional.items():
            if any(texts := list(map(text_of, self.values()))):
                rows = [[*row, text] for row, text in zip(rows, [title, *texts], strict=True)]
        yield rows
        if self.num_bootstrap:
            yield f"{self.num_bootstrap:,} resamples, seed {self.seed}"
        yield from self.notes


def noted(notes: Iterable[Note]) -> dict[str, Any]:
    """The fields of an `Evaluation` that hold these notes. Users get plain strings."""
    kept = tuple(notes)
    texts, codes = tuple(note.text() for note in kept), tuple(note.code for note in kept)
    return {"notes": texts, "note_codes": codes, "_notes": kept}


def resampled_result(
    estimates: dict[str, Estimate], notes: Iterable[Note], resampling: Resampling
) -> Evaluation:
    return Evaluation(
        _estimates=estimates,
        confidence_level=resampling.level,
        method=resampling.method,
        seed=resampling.seed,
        num_bootstrap=resampling.count,
        **noted(notes),
    )


def result_in_own_units(result: Evaluation, low_is_positive: bool) -> Evaluation:
    """A result on oriented scores, with its band and its thresholds in the marker's units."""
    if not (low_is_positive and result.band):
        return result
    estimates = dict(result)
    for name, other in (("lower", "upper"), ("upper", "lower")) if result.rule else ():
        each = result[other]
        mirrored = {
            "estimate": each.estimate,
            "low": each.high,
            "high": each.low,
            "distribution": each.distribution,
        }
        numbers = {key: oriented(values, True) for key, values in mirrored.items()}
        estimates[name] = replace(each, label=result[name].label, **numbers)
    return replace(result, _estimates=estimates, band=in_own_units(result.band, True))


def without_scores(result: Evaluation) -> Evaluation:
    """For a test's calls that were coded as scores, whose thresholds and AUROC mean nothing."""
    kept = {name: each for name, each in result.items() if name != "auroc"}
    notes = filter(None, (note.about(kept) for note in result._notes))
    return replace(result, _estimates=kept, band=None, **noted(notes))


def without_intervals(result: Evaluation, reason: Note) -> Evaluation:
    bare = {k: replace(e, low=math.nan, high=math.nan, method="none") for k, e in result.items()}
    return replace(result, _estimates=bare, method="none", **noted([reason]))


def notes_of(result: Evaluation) -> tuple[Note, ...]:
    return result._notes


def count_rows(table: Floats) -> list[list[str]]:
    """With the zones in the order of the scores, as papers print them."""
    rows = [[f"{count:,.10g}" for count in row[[0, 2, 1]].round(12)] for row in table]
    header = ["", "called negative", "indeterminate", "called positive"]
    return [header, ["negatives", *rows[0]], ["positives", *rows[1]]]


def counts_text(each: Estimate) -> str:
    if each.numerator is None or each.denominator is None:
        return ""
    counts = each.numerator, each.denominator
    return "/".join(f"{count:,.0f}" if count % 1 == 0 else f"{count:,.6g}" for count in counts)


def p_value_text(each: Estimate) -> str:
    if each.p_value is None or math.isnan(each.p_value):
        return ""
    return f"{'<= ' * _is_least_possible(each)}{each.p_value:#.2g}"


def _is_least_possible(each: Estimate) -> bool:
    """Whether more resamples could have shown a smaller P value."""
    resamples = each.distribution
    return resamples is not None and each.p_value == least_p_value(len(resamples))


def out_of_bag_text(each: Estimate) -> str:
    if each.out_of_bag is None or each.out_of_bag_low is None or each.out_of_bag_high is None:
        return ""
    return with_interval(each.out_of_bag, each.out_of_bag_low, each.out_of_bag_high)

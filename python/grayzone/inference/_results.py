"""What the interval functions return. Pickles name this module, so it must stay."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from html import escape
from typing import Any

from grayzone import _core
from grayzone._band import Band, json_number
from grayzone._inputs.binary import CELL_NAMES
from grayzone._text import aligned, figure, interval, percent, with_interval
from grayzone._types import Floats
from grayzone.inference._limits import Limits
from grayzone.inference._note import Note
from grayzone.thresholds._rules import Rule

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
        Two-sided, from `delong_test`.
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

    def __repr__(self) -> str:
        test = "" if self.p_value is None else f", p = {self.p_value:.3g}"
        limits = interval(self.low, self.high)
        return f"{self.label}: {figure(self.estimate)} ({limits}, {self.method}){test}"

    def __eq__(self, other: object) -> bool:
        return self._compared() == other._compared() if type(other) is Estimate else NotImplemented

    def __hash__(self) -> int:
        return hash(self._compared())

    def _compared(self) -> tuple[tuple[str, Any], ...]:
        """An undefined figure equals an undefined one, so that a repeated analysis is equal."""
        return tuple((name, v if v == v else "NaN") for name, v in estimate_record(self).items())


def estimate_of(label: str, value: float, limits: Limits) -> Estimate:
    low, high, method = limits
    return Estimate(
        label=label, estimate=float(value), low=float(low), high=float(high), method=method
    )


def estimate_record(estimate: Estimate) -> dict[str, Any]:
    values = {each.name: getattr(estimate, each.name) for each in fields(Estimate) if each.compare}
    return {name: value for name, value in values.items() if value is not None}


def for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: for_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(for_json, value))
    return json_number(value) if isinstance(value, float) else value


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
    rule : Budget, Targets or None
    table : ndarray of shape (2, 3), or None
        The weight by label (negative, positive) and decision (negative, positive, indeterminate).
    seed, num_bootstrap : int or None
        Pass them as ``rng`` and ``num_bootstrap`` to get the same result.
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
    _notes: tuple[Note, ...] = ()

    def __getitem__(self, name: str) -> Estimate:
        if name not in self._estimates:
            raise KeyError(f"{name!r} is not in this result; choose from {', '.join(self)}")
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
        ['label', 'estimate', 'low', 'high', 'method', 'num_undefined']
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
            "band": self.band and vars(self.band),
            "rule": self.rule and {"name": type(self.rule).__name__, **vars(self.rule)},
            "table": dict(zip(CELL_NAMES, cells, strict=False)) or None,
            "statistics": {name: estimate_record(each) for name, each in self.items()},
        }
        settings = "confidence_level", "method", "seed", "num_bootstrap", "notes", "note_codes"
        record |= {name: getattr(self, name) for name in settings}
        return json.dumps(for_json(record), indent=2, allow_nan=False)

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
            digits = 6 if name in THRESHOLD_LABELS else None
            limits = interval(each.low, each.high, digits)
            rows.append([name, figure(each.estimate, digits), limits, each.method])
        if any(each.out_of_bag is not None for each in self.values()):
            for row, text in zip(
                rows, ["out of bag", *map(out_of_bag_text, self.values())], strict=True
            ):
                row.append(text)
        yield rows
        if self.num_bootstrap:
            yield f"{self.num_bootstrap:,} resamples, seed {self.seed}"
        yield from self.notes


def noted(notes: Iterable[Note]) -> dict[str, Any]:
    """The fields of an `Evaluation` that hold these notes. Users get plain strings."""
    kept = tuple(notes)
    texts, codes = tuple(note.text() for note in kept), tuple(note.code for note in kept)
    return {"notes": texts, "note_codes": codes, "_notes": kept}


def notes_of(result: Evaluation) -> tuple[Note, ...]:
    return result._notes


def count_rows(table: Floats) -> list[list[str]]:
    """With the zones in the order of the scores, as papers print them."""
    rows = [[f"{count:,.10g}" for count in row[[0, 2, 1]].round(12)] for row in table]
    header = ["", "called negative", "indeterminate", "called positive"]
    return [header, ["negatives", *rows[0]], ["positives", *rows[1]]]


def out_of_bag_text(each: Estimate) -> str:
    if each.out_of_bag is None or each.out_of_bag_low is None or each.out_of_bag_high is None:
        return ""
    return with_interval(each.out_of_bag, each.out_of_bag_low, each.out_of_bag_high)

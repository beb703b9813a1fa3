"""What the interval functions return."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from grayzone import _core
from grayzone._band import Band, band_record, for_json, in_own_units
from grayzone._inputs.binary import CELL_NAMES
from grayzone._inputs.direction import oriented
from grayzone._stored import Stored
from grayzone._types import Floats
from grayzone.inference import _printing as printing
from grayzone.inference._note import Note
from grayzone.rules._rule import Rule
from grayzone.stats._ratios import advice_on


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Estimate(Stored):
    """One statistic and its confidence interval.

    Attributes
    ----------
    label : str
    estimate : float
        NaN where the statistic is 0/0. For a band that was tuned on the same rows, it is corrected
        for optimism. ``float(estimate)`` gives it too.
    low, high : float
        The confidence limits, which are NaN where no interval is reliable.
    method : str
        The name of this interval's row in the table of docs/reference/methods.md.
    reason : str or None
        Where the method is "withheld": why, and what to do.
    p_value : float or None
        For a difference: two-sided, against no difference.
    apparent : float or None
        For a tuned band: the value on the rows that tuned it, before the correction.
    numerator, denominator : float or None
        For a proportion: the numbers of rows, or the sums of their weights.
    distribution : ndarray or None
        The value in each resample, NaN where undefined. `evaluate` keeps only the thresholds'.
    num_undefined : int
        The number of resamples in which the value was undefined.

    Examples
    --------
    >>> gz.evaluate(counts=[45, 5, 10, 2, 30, 8])["sn"]
    Sensitivity, determinate cases: 0.938 (0.799 to 0.989, modified-wilson)
    """

    label: str
    estimate: float
    low: float
    high: float
    method: str
    p_value: float | None = None
    distribution: Floats | None = None
    num_undefined: int = 0
    apparent: float | None = None
    numerator: float | None = None
    denominator: float | None = None
    reason: str | None = None
    _digits: int | None = None
    """The significant digits to print, where three decimals would show too little."""
    _cases: tuple[float, float] | None = None
    """For `compare_groups`: the hits and the cases, if it is a count of independent ones."""
    _is_stand_in: bool = False
    """Whether the table's interval took the place of a classical one that was asked for."""

    def __float__(self) -> float:
        return self.estimate

    def __repr__(self) -> str:
        return printing.estimate_text(self)

    def __eq__(self, other: object) -> bool:
        return self._compared() == other._compared() if type(other) is Estimate else NotImplemented

    def __hash__(self) -> int:
        return hash(self._compared())

    def _compared(self) -> tuple[tuple[str, Any], ...]:
        """An undefined figure equals an undefined one, so that a repeated analysis is equal."""
        return tuple((name, v if v == v else "NaN") for name, v in estimate_record(self).items())


def estimate_record(estimate: Estimate) -> dict[str, Any]:
    """Its public figures. A stored estimate also has any others that it was saved with."""
    return {
        name: value
        for name, value in vars(estimate).items()
        if value is not None and name != "distribution" and not name.startswith("_")
    }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation(Mapping[str, Estimate]):
    """A mapping from each statistic's name to its `Estimate`. It prints as a table.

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
        Pass them as ``rng`` and ``num_bootstrap`` to get the same result. None if no resample was
        drawn.
    auroc_error_bound : float or None
        From a coarse table: the most that its AUROC can differ from that of the exact scores.
    notes : tuple of str
        What is in doubt, and what to do about it. The wording may change.
    note_codes : tuple of str
        For programs: the code of each note, as docs/guide/intervals.md lists them.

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
    _delong: tuple[float, ...] | None = None
    """For `compare_groups`: the AUROC's standard error, and then the units that it rests on."""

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
        return printing.result_text(self)

    def _repr_html_(self) -> str:
        return printing.result_html(self)


def noted(notes: Iterable[Note]) -> dict[str, Any]:
    """The fields of an `Evaluation` that hold these notes. Users get plain strings."""
    kept = tuple(notes)
    texts, codes = tuple(note.text() for note in kept), tuple(note.code for note in kept)
    return {"notes": texts, "note_codes": codes, "_notes": kept}


def result_in_own_units(result: Evaluation, low_is_positive: bool) -> Evaluation:
    """A result on oriented scores, with its band and its thresholds in the marker's units."""
    if not (low_is_positive and result.band):
        return result
    estimates = dict(result)
    for name, other in (("lower", "upper"), ("upper", "lower")) if "lower" in result else ():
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


def notes_of(result: Evaluation) -> tuple[Note, ...]:
    return result._notes

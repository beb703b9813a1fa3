"""`Band` and its file format."""

import json
import math
import os
import reprlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grayzone import _core
from grayzone._inputs.binary import as_scores
from grayzone._inputs.direction import as_direction, oriented
from grayzone._inputs.scalars import as_number
from grayzone._stored import Stored
from grayzone._writing import Output, json_type, write_whole

_FORMAT = "grayzone.band"
_VERSIONS = {"grayzone.band": 2, "grayzone.bands": 1}
"""The latest of each format. Version 2 adds "score", "rule" and "grayzone"."""
_CLASS_OF_FORMAT = {"grayzone.band": "Band", "grayzone.bands": "Bands"}
BAND_FILE = json_type("a band file", _FORMAT)
_LARGEST_FILE = 1 << 18
_Parsed = TypeVar("_Parsed")


@dataclass(frozen=True)
class Band(Stored):
    """Two thresholds, with the indeterminate scores between them, and a direction.

    A score is negative below `lower`, and positive from `upper` up.

    Parameters
    ----------
    lower, upper : float
        With ``lower <= upper``. Either may be infinite; equal values are one ordinary threshold.
    low_is_positive : bool
        Set it for a marker whose low values mean disease. A score is then positive up to and
        including `lower`, and negative above `upper`.

    Examples
    --------
    >>> gz.Band(lower=0.2, upper=0.7)
    Band(lower=0.2, upper=0.7)
    >>> gz.Band(15, 45, low_is_positive=True).decide([10, 30, 100])
    array([1, 2, 0])
    """

    lower: float
    upper: float
    low_is_positive: bool = False

    def __post_init__(self) -> None:
        for name in ("lower", "upper"):
            object.__setattr__(self, name, as_number(name, getattr(self, name)))
        object.__setattr__(self, "low_is_positive", as_direction(self.low_is_positive))
        if self.lower > self.upper:
            raise ValueError(
                f"lower = {self.lower} is above upper = {self.upper}; swap the two. They are "
                "in that order even where low scores mean positive"
            )

    def __repr__(self) -> str:
        direction = ", low_is_positive=True" if self.low_is_positive else ""
        return f"{type(self).__name__}(lower={self.lower}, upper={self.upper}{direction})"

    def decide(self, scores: ArrayLike) -> NDArray[np.int64]:
        """Classify scores: 0 negative, 1 positive, 2 indeterminate.

        The comparison is exact for every dtype: the thresholds are never rounded to the scores'
        type. An infinite score counts as its type's extreme finite value, and NaN is an error.

        Parameters
        ----------
        scores : array_like

        Returns
        -------
        ndarray of int64, in the shape of `scores`

        Examples
        --------
        >>> gz.Band(0.2, 0.7).decide([0.1, 0.2, 0.7])
        array([0, 2, 1])
        """
        values, _ = as_scores("scores", scores, low_is_positive=self.low_is_positive)
        band = oriented_band(self)
        return np.add(values < band.upper, 1, dtype=np.int64) * (values >= band.lower)

    def save(
        self, path: str | os.PathLike[str], *, score: str | None = None, rule: Any = None
    ) -> None:
        """Write the band as JSON that keeps every bit. The file appears whole or not at all.

        Parameters
        ----------
        path : str or path
        score : str, optional
            The name of the score that it is for, which `load` and the report can then check.
        rule : Rule, optional
            What chose it, for the record.

        Examples
        --------
        >>> gz.Band(0.1 + 0.2, float("inf")).save("band.json")
        >>> gz.Band.load("band.json")
        Band(lower=0.30000000000000004, upper=inf)
        """
        if not isinstance(score, str | None):
            raise ValueError(f"score = {score!r}; pass the score's name")
        if rule is not None and not (hasattr(rule, "choose") and hasattr(rule, "to_dict")):
            raise ValueError(f"rule = {rule!r}; pass the grayzone.Rule that chose the band")
        about = BandRecord(score, None if rule is None else rule.to_dict())
        write_whole({Path(path): Output(band_file_text(self, about), BAND_FILE)})

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, score: str | None = None) -> Self:
        """Read a file that `save` or ``grayzone report --save-band`` wrote.

        Parameters
        ----------
        path : str or path
        score : str, optional
            The name of the score that you will apply it to. The file must not name another.

        Examples
        --------
        >>> gz.Band(0.2, 0.7).save("band.json")
        >>> gz.Band.load("band.json")
        Band(lower=0.2, upper=0.7)
        """
        band, about = read_band(path)
        if mismatch := on_other_score(path, about.score, score):
            raise ValueError(f"{mismatch} If they are the same, leave out score.")
        return cls(band.lower, band.upper, band.low_is_positive)


UNDECIDED = Band(-math.inf, math.inf)
"""It leaves every score indeterminate."""


def oriented_band(band: Band) -> Band:
    """The band that makes the same calls on oriented scores, where high means positive."""
    return Band(*_oriented_ends(band, band.low_is_positive))


def in_own_units(band: Band, low_is_positive: bool) -> Band:
    """The reverse of `oriented_band`."""
    return Band(*_oriented_ends(band, low_is_positive), low_is_positive)


def _oriented_ends(band: Band, low_is_positive: bool) -> tuple[float, float]:
    ends = oriented(band.lower, low_is_positive), oriented(band.upper, low_is_positive)
    return min(ends), max(ends)


def direction_of(choice: object, low_is_positive: Any) -> bool:
    """A band has its own direction. For a rule, or for nothing, it is high unless stated."""
    stated = None if low_is_positive is None else as_direction(low_is_positive)
    if not isinstance(choice, Band):
        return bool(stated)
    if stated not in (None, choice.low_is_positive):
        raise ValueError(
            f"low_is_positive = {stated} contradicts {choice!r}; leave it out, and give the Band "
            "its direction"
        )
    return choice.low_is_positive


def only_call(band: Band) -> str | None:
    """What the band calls every score, if it calls them all alike."""
    band = oriented_band(band)
    if band.upper == -math.inf:
        return "positive"
    return "negative" if band.lower == math.inf else None


class BandRecord(NamedTuple):
    """What a band file says beside the thresholds."""

    score: str | None = None
    rule: Any = None
    """As `Rule.to_dict` gives it."""


def band_file_text(band: Band, about: BandRecord) -> str:
    record = file_header(_FORMAT, band.low_is_positive) | threshold_record(band)
    record |= about._asdict() | {"grayzone": _core.VERSION}
    text = json.dumps(for_json(record), indent=2, default=repr) + "\n"
    if len(text) > _LARGEST_FILE // 2:  # half, as Windows lengthens each line
        raise ValueError(
            f"rule and score take {len(text):,} characters, too many for a band file; leave them "
            "out, or give the rule a shorter to_dict"
        )
    return text


def read_band(path: str | os.PathLike[str]) -> tuple[Band, BandRecord]:
    def parse(record: dict[str, Any]) -> tuple[Band, BandRecord]:
        if not isinstance(score := record.get("score"), str | None):
            raise ValueError(f"score is {reprlib.repr(score)}; it must be a name or null")
        return band_from(record), BandRecord(score, record.get("rule"))

    return read_band_file(path, _FORMAT, parse)


def on_other_score(path: str | os.PathLike[str], saved_for: str | None, score: str | None) -> str:
    if saved_for is None or score is None or saved_for.casefold() == str(score).casefold():
        return ""
    return (
        f"The band in {os.fspath(path)} was saved for {saved_for!r}, but is applied to {score!r}. "
        "Unless those are the same measurement in the same units, its calls mean nothing."
    )


def file_header(kind: str, low_is_positive: bool) -> dict[str, Any]:
    return {"format": kind, "version": _VERSIONS[kind], "low_is_positive": low_is_positive}


def threshold_record(band: Band) -> dict[str, Any]:
    return {"lower": json_number(band.lower), "upper": json_number(band.upper)}


def band_record(band: Band) -> dict[str, Any]:
    """The arguments that make the band, as `band_from` reads them."""
    return threshold_record(band) | ({"low_is_positive": True} if band.low_is_positive else {})


def json_number(value: float) -> float | str | None:
    """JSON has no infinity or NaN, so they become "inf", "-inf" and null."""
    if math.isnan(value):
        return None
    return float(value) if math.isfinite(value) else str(value)


def for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: for_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(for_json, value))
    return json_number(value) if isinstance(value, float) else value


def read_band_file(
    path: str | os.PathLike[str], kind: str, parse: Callable[[dict[str, Any]], _Parsed]
) -> _Parsed:
    with open(path, "rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    try:
        record = _json_in(content, kind)
        _check_header(record, kind)
        return parse(record)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)} is not a usable band file: {error}") from None


def _json_in(content: bytes, kind: str) -> Any:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Python would take the last of two, and another reader may take the first."""
        for name, count in Counter(name for name, _ in pairs).items():
            if count > 1:
                raise ValueError(f"it has {reprlib.repr(name)} twice")
        return dict(pairs)

    try:
        if len(content) > _LARGEST_FILE:
            raise ValueError(f"it is over {_LARGEST_FILE:,} bytes")
        return json.loads(content, object_pairs_hook=once_each)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{error}; write it with {_CLASS_OF_FORMAT[kind]}.save") from None


def _check_header(record: Any, kind: str) -> None:
    found = str(record.get("format")) if isinstance(record, dict) else ""
    if found != kind:
        remedy = f"write it with {_CLASS_OF_FORMAT[kind]}.save"
        if found in _CLASS_OF_FORMAT:
            remedy = f"read it with {_CLASS_OF_FORMAT[found]}.load"
        raise ValueError(f'it lacks "format": "{kind}"; {remedy}')
    version = record.get("version")
    if isinstance(version, bool) or version not in range(1, _VERSIONS[kind] + 1):
        raise ValueError(
            f"its version is {reprlib.repr(version)} and this grayzone reads up to "
            f"{_VERSIONS[kind]}; upgrade grayzone"
        )


def band_from(record: dict[str, Any]) -> Band:
    if not isinstance(is_low := record.get("low_is_positive", False), bool):
        raise ValueError(f"low_is_positive is {reprlib.repr(is_low)}; it must be true or false")
    return Band(number_from(record, "lower"), number_from(record, "upper"), is_low)


def number_from(record: dict[str, Any], name: str) -> float:
    value: Any = record.get(name)
    if type(value) in (int, float) or value in ("inf", "-inf"):
        return as_number(name, float(value) if isinstance(value, str) else value)
    raise ValueError(f'{name} is {reprlib.repr(value)}; it must be a number, "inf" or "-inf"')


def require_band(band: Any) -> Band:
    if not isinstance(band, Band):
        raise ValueError(f"band = {band!r}; pass a grayzone.Band(lower, upper)")
    return band


def thresholds_in(band: Band, dtype: str) -> list[float]:
    """Values of a float type that its oriented scores compare with as with the band's thresholds.

    Each is the least value of that type that is not below the oriented threshold. The scores must
    first be clipped to the type's finite range.
    """
    band = oriented_band(band)
    exact = np.array([band.lower, band.upper])
    with np.errstate(over="ignore"):
        nearest = exact.astype(dtype)
        return np.where(nearest < exact, np.nextafter(nearest, np.inf), nearest).tolist()

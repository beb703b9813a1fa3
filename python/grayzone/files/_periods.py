"""A column's cells as periods, which are ordered as numbers or as times, and never as text."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pyarrow.compute as pc

from grayzone._messages import OptionError
from grayzone.files._batch import Batch, Column
from grayzone.files._words import MISSING, Words, read_words

Moment = float | datetime
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_CLOCK = r"[T ]\s*\d{1,2}:\d\d.*$"
_CLOCKS = "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"
_PLAIN = "%Y %m %d", "%Y %m", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y"
_READINGS = "%d %m %Y", "%m %d %Y"
"""With the day first, and with the month first. A two-digit year could be a day, so is refused."""


def read_periods(batch: Batch, name: str, length: str | None) -> Words:
    """With a `length`, the time of day is left out, so that a batch has few distinct cells."""
    if length:
        dates = pc.replace_substring_regex(batch.columns[name].spelled(), _CLOCK, "")
        batch = replace(batch, columns={name: Column(text=dates)})
    words = read_words(batch, name, match_case=False)
    if (is_missing := words.like(MISSING)).any():
        cell = batch.describe(name, int(is_missing.argmax()))
        raise ValueError(f"{cell} is no period; give every row its date or number")
    return words


def moments_of(spellings: Collection[str], name: str, length: str | None) -> dict[str, Moment]:
    """When each period starts. Two spellings may be one period."""
    if not length and all(map(_NUMBER.fullmatch, spellings)):
        if len({len(each.partition(".")[2]) for each in spellings}) > 1:
            raise OptionError(
                "the {time} column {name!r} has numbers with unequal decimals, so 2026.9 could "
                "come before or after 2026.10; write whole numbers, or dates such as 2026-03-31",
                name=name,
            )
        return {each: float(each) for each in spellings}
    # Files from two countries order their dates differently, and usually mark them differently too.
    by_marks: dict[str, list[str]] = {}
    for each in spellings:
        by_marks.setdefault("".join(re.findall(r"[-/.]", each)[:1]), []).append(each)
    return {k: v for some in by_marks.values() for k, v in _times(some, name, length).items()}


def _times(spellings: Collection[str], name: str, length: str | None) -> dict[str, Moment]:
    readings = [{each: _time(each, reading) for each in spellings} for reading in _READINGS]
    whole = [
        {k: _start(t, length) for k, t in each.items() if t}
        for each in readings
        if all(each.values())
    ]
    if not whole:
        fewest = min(([k for k, time in each.items() if not time] for each in readings), key=len)
        raise OptionError(
            "the {time} column {name!r} has {cell!r}, which cannot be put in order with the rest; "
            "write every period as a date such as 2026-03-31"
            + ", or every one as a number"
            * (not length),
            name=name,
            cell=fewest[0][:80],
        )
    if whole[0] != whole[-1]:
        raise OptionError(
            "in the {time} column {name!r}, {cell!r} could have the day or the month first; write "
            "dates as 2026-03-31",
            name=name,
            cell=next(each for each in spellings if whole[0][each] != whole[-1][each]),
        )
    return dict(whole[0])


def _time(text: str, reading: str) -> datetime | None:
    """A time with a zone is turned to UTC."""
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(text.upper())
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    spaced = " ".join(re.sub(r"[-/.,]", " ", text).split())
    for pattern in (day + clock for clock in _CLOCKS for day in (*_PLAIN, reading)):
        with suppress(ValueError):
            return datetime.strptime(spaced, pattern)
    return None


def _start(time: datetime, length: str | None) -> datetime:
    if length == "week":
        return time - timedelta(days=time.weekday())
    return time.replace(day=1) if length == "month" else time


def shown(moment: Moment) -> str:
    return (
        str(moment).removesuffix(" 00:00:00") if isinstance(moment, datetime) else f"{moment:.15g}"
    )

"""The kinds of option and value that the commands share."""

import codecs
import math
import re
import shlex
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import click

from grayzone._inputs.binary import CELL_NAMES
from grayzone.files._parts import exists


class Range(click.FloatRange):
    """It refuses NaN, which fails none of Click's comparisons, and helps with a percentage."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        typed = re.fullmatch(r"(\d+\.?\d*)(%?)", str(value))
        if self.max == 1 and typed and float(typed[1]) <= 100 and (typed[2] or float(typed[1]) > 1):
            share = f"{float(typed[1]) / 100:g}"
            self.fail(f"{value} is not a fraction; for {typed[1]}%, give {share}.", param, ctx)
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


INSIDE = Range(0, 1, min_open=True, max_open=True)


class Data(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not exists(str(value)):
            self.fail(f"{value!r} does not exist, and no file matches it.", param, ctx)
        return str(value)


class Encoding(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            codecs.lookup(value)
        except LookupError:
            self.fail(f"{value!r} is not an encoding, such as utf-8, gbk or cp1251.", param, ctx)
        return value


class Edges(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return _Numbers(map(float, value.split(",")))
        except ValueError:
            self.fail(f"{value!r} is not a list of numbers such as 50,65.", param, ctx)


class _Numbers(list[float]):
    """They print as they are typed, for the command that a report records."""

    def __str__(self) -> str:
        return ",".join(f"{each:.15g}" for each in self)


class Counts(click.types.StringParamType):
    """Papers put the middle zone in different places, so each cell must be named."""

    EXAMPLE = "tn=45,indet_neg=10,fp=5,fn=2,indet_pos=8,tp=30"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if sorted(name for name, _ in self._pairs(value)) != sorted(CELL_NAMES):
            self.fail(
                f"{value!r} does not name each of the six cells once, as {self.EXAMPLE} does.",
                param,
                ctx,
            )
        return value

    @classmethod
    def cells(cls, text: str) -> dict[str, float]:
        return {name: float(number) for name, number in cls._pairs(text)}

    @staticmethod
    def _pairs(text: str) -> list[tuple[str, str]]:
        pieces = re.split(r"[,;\s]+", re.sub(r"\s*=\s*", "=", text.lower()).strip(",; "))
        found = (re.fullmatch(r"(\w+)=(\d+\.?\d*|\.\d+)", piece) for piece in pieces)
        return [(match[1], match[2]) if match else ("", "") for match in found]


def command_line(words: Sequence[str]) -> str:
    """Quoted for this system's shell. cmd.exe knows only double quotes, and obeys a bare >."""
    if sys.platform != "win32":
        return shlex.join(words)

    def quoted(word: str) -> str:
        escaped = re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word)
        return word if re.fullmatch(r"[\w./\\:-]+", word) else f'"{escaped}"'

    return " ".join(map(quoted, words))


def option(name: str, metavar: str | None, help_text: str, **more: Any) -> click.Option:
    is_flag, shows_default = metavar is None or None, "default" in more
    return click.Option(
        [name], metavar=metavar, help=help_text, is_flag=is_flag, show_default=shows_default, **more
    )


def either(names: str, help_text: str) -> click.Option:
    """A pair of flags, whose value is None if neither is given."""
    return click.Option([names], help=help_text, default=None)


def repeated(name: str, metavar: str, help_text: str, **more: Any) -> click.Option:
    return option(name, f"{metavar} ...", help_text, multiple=True, **more)


class Command(click.Command):
    """It shows its options in `groups`, and keeps the order in which they were typed."""

    def __init__(
        self, *args: Any, groups: Mapping[str, Sequence[click.Option]] | None = None, **more: Any
    ) -> None:
        super().__init__(*args, **more)
        self.groups = groups

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _refuse_files_after_test(args)
        typed = self.make_parser(ctx).parse_args(list(args))[2]
        ctx.meta["typed"] = [each for each in typed if isinstance(each, click.Option)]
        for each, count in Counter(ctx.meta["typed"]).items():
            if count > 1 and not each.multiple:
                click.echo(
                    f"Warning: {each.opts[0]} is given {count} times, and only the last counts.",
                    err=True,
                )
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.groups is None:
            super().format_options(ctx, formatter)
        for title, options in (self.groups or {}).items():
            with formatter.section(title):
                records = [record for each in options if (record := each.get_help_record(ctx))]
                formatter.write_dl(records)


def _refuse_files_after_test(args: Sequence[str]) -> None:
    """A shell expands valid/*.csv into several words, of which --test would get only the first."""
    for before, word, after in zip(["", *args], args, args[1:], strict=False):
        is_its_value = before == "--test" or word.startswith("--test=")
        if is_its_value and not after.startswith("-"):
            raise click.UsageError(
                f"{after} follows the file of --test, and would be tuned on; put quotes around a "
                "pattern, and give FILES before the options"
            )

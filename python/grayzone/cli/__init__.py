"""The `grayzone` command. Its options are public; the Python names here are not."""

from typing import Any

import click

import grayzone as gz
from grayzone.cli._apply import apply
from grayzone.cli._demo import demo
from grayzone.cli._monitor import monitor
from grayzone.cli._plan import plan
from grayzone.cli._report import report
from grayzone.cli._sample import sample


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        """On Windows, Click would expand even a quoted pattern into several words."""
        return super().main(*args, **{"windows_expand_args": False, **options})

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly on these
        except (ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
            lines = [str(error) or "out of memory", *getattr(error, "__notes__", ())]
            raise click.ClickException("\n".join(lines)) from None


@click.group(cls=_Commands, commands=[apply, demo, monitor, plan, report, sample])
@click.version_option(gz.__version__)
def main() -> None:
    """Evaluate classifiers that may answer "indeterminate"."""

"""A document as a self-contained page."""

import base64
import re
from importlib.resources import files
from itertools import groupby

import jinja2

from grayzone.report._blocks import Alert, Document, Picture, Table, typeset
from grayzone.report._drawing import rendered


def page(document: Document) -> str:
    source = files("grayzone.report").joinpath("page.html.j2").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "runs": _runs,
        "pieces": _pieces,
        "data_url": _data_url,
        "shown": typeset,
    }
    return environment.from_string(source).render(document=document)


def _runs(blocks: list[object]) -> list[tuple[str, list[object]]]:
    """Neighbours of one kind, so that figures can stand side by side."""
    kinds: dict[type, str] = {Table: "table", Picture: "picture", Alert: "alert"}
    return [
        (kind, list(some)) for kind, some in groupby(blocks, lambda b: kinds.get(type(b), "text"))
    ]


def _pieces(cell: str) -> list[str]:
    """A cell may break before its interval or its counts, and not within them."""
    return re.split(r" (?=\()|(?<=,) ", typeset(cell))


def _data_url(picture: Picture) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(rendered(picture, 'svg')[0]).decode()}"

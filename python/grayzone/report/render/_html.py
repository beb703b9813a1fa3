"""A document as a self-contained page."""

import base64
import re
from importlib.resources import files
from itertools import groupby

import jinja2

from grayzone.report._document import Alert, Document, Picture, Reference, Table, typeset
from grayzone.report.render._numbers import is_our_number, with_minus_signs
from grayzone.report.render._pictures import rendered


def page(document: Document) -> str:
    source = files("grayzone.report.render").joinpath("page.html.j2").read_text("utf-8")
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
    """Neighbours of one kind, so that they can be set together."""
    kinds: dict[type, str] = {Table: "table", Picture: "picture", Alert: "alert"}
    kinds[Reference] = "reference"
    return [
        (kind, list(some)) for kind, some in groupby(blocks, lambda b: kinds.get(type(b), "text"))
    ]


def _pieces(cell: str) -> list[str]:
    """A cell may break before its interval or its counts, and not within them."""
    text = typeset(with_minus_signs(cell))
    return re.split(r" (?=\()|(?<=,) " if is_our_number(cell) else " ", text)


def _data_url(picture: Picture) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(rendered(picture, 'svg')[0]).decode()}"

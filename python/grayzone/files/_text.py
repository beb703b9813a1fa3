"""Opens a file of text, in any of the usual compressions and encodings."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from charset_normalizer import from_bytes

from grayzone._messages import OptionError
from grayzone.files._parts import Part
from grayzone.files._remarks import Remark, Remarks

WESTERN = "cp1252"
_ENCODINGS = ["utf_8", "utf_16", WESTERN]
_HEAD = 2**22
"""The bytes that show the encoding and the layout."""


@dataclass(frozen=True)
class Text:
    source: str
    stream: Any
    """Its bytes from the start, decompressed."""
    encoding: str
    may_be_garbled: bool
    head: str
    is_whole: bool
    """Whether the head is all of it."""

    def lines(self) -> io.TextIOWrapper:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        return io.TextIOWrapper(io.BufferedReader(self.stream), encoding, newline="")

    def undecodable(self) -> OptionError:
        return _undecodable(self.source, self.encoding)


@contextmanager
def opened_as_text(part: Part, stated: str | None, remarks: Remarks) -> Iterator[Text]:
    with part.opened() as stream:
        head = stream.read(_HEAD)
    is_whole = len(head) < _HEAD
    head = head if is_whole else _whole_lines(head)
    encoding = codecs.lookup(stated or _encoding_of(head)).name.removesuffix("-sig")
    if encoding != "utf-8":
        remarks.add(Remark(f"Read as {encoding}, not UTF-8"), part.name)
    if "\0" in head[:10_000].decode(encoding, "replace"):
        raise OptionError(
            "{part} is not text; unpack it, or end its name as its type does, such as .parquet, or "
            "for UTF-16 give utf-16-le as {encoding}",
            part=part.name,
        )
    try:
        start = codecs.getincrementaldecoder(encoding)().decode(head).removeprefix("\ufeff")
        with part.opened() as stream:
            yield Text(
                part.name, stream, encoding, not stated and encoding == WESTERN, start, is_whole
            )
    except UnicodeError:
        raise _undecodable(part.name, encoding) from None


def _whole_lines(head: bytes) -> bytes:
    end = max(head.rfind(b"\n"), head.rfind(b"\r"), 0) or len(head)
    is_in_pairs = head.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    return head[: end - end % 2 if is_in_pairs else end]


def _encoding_of(head: bytes) -> str:
    """The first that fits. The library's own ranking is for prose, and misreads a table's "Aβ"."""
    fitting = from_bytes(head, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    return min((each.encoding for each in fitting), key=_ENCODINGS.index, default="utf_8")


def _undecodable(source: str, encoding: str) -> OptionError:
    return OptionError(
        "{source} is not text in {tried}; give its {encoding}, or save it as UTF-8",
        source=source,
        tried=encoding,
    )

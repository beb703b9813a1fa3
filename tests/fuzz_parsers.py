"""Fuzz one of our own parsers with atheris (`pip install atheris`). pytest does not collect this.

    python tests/fuzz_parsers.py table -max_total_time=180 -artifact_prefix=/tmp/

The others are band, cells, header and require. Give a saved input in place of the options to repeat
it. A fault is any error but a ValueError with a remedy, a warning, a hang, too much memory, or a
wrong value. Keep each one in test_parsers.py.
"""

import csv
import io
import json
import os
import re
import sys
import tempfile
import warnings
import zipfile
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["grayzone"], enable_loader_override=False):
    import grayzone as gz
    from grayzone._messages import OptionError
    from grayzone.files._batch import regrouped
    from grayzone.files._delimited import read_delimited
    from grayzone.files._json import read_json
    from grayzone.files._numbers import read_numbers
    from grayzone.files._parts import Part
    from grayzone.files._request import Request
    from grayzone.report.study._goals import Goal

FIXTURES = Path(__file__).parent / "fixtures"
STORED = dict(np.load(FIXTURES / "table-1.npz"))
FILE = Path(tempfile.gettempdir(), f"grayzone-fuzz-{os.getpid()}")
NUMBERS = [0, -0.0, 1, -1, 0.1, 0.5, 2, 52, 7e4, 2**53 + 1, 5e-324, 1e-200, 1e200, 1.7e308]
NUMBERS += [np.inf, -np.inf, np.nan]
WORDS = ["", "inf", "-inf", "false", "1", "float16", "float32"]


@contextmanager
def refusal_allowed():
    try:
        yield
    except ValueError as error:
        if (
            type(error) not in (ValueError, OptionError)
            or "; " not in str(error)
            or len(str(error)) > 10_000
        ):
            raise


def spliced(content, draw, pieces):
    content = bytearray(content)
    for _ in range(draw.ConsumeIntInRange(0, 4)):
        start, piece = draw.ConsumeIntInRange(0, len(content)), draw.PickValueInList(pieces)
        content[start : start + draw.ConsumeIntInRange(0, 4)] = piece or draw.ConsumeBytes(1)
    return bytes(content)


def table(draw):
    arrays = dict(STORED)
    for optional in (["weights", "squares", "largest"], ["bits", "kept", "is_fine_near_one"]):
        if draw.ConsumeBool():
            arrays = {name: each for name, each in arrays.items() if name not in optional}
    arrays |= {} if "weights" in arrays else {"unit": np.array(1.0)}
    for _ in range(draw.ConsumeIntInRange(0, 3)):
        name, value = draw.PickValueInList(list(arrays)), draw.PickValueInList(NUMBERS + WORDS)
        old, kind = arrays.pop(name), draw.PickValueInList([*"?bqQefdgDUSV", "M8[s]"])
        is_chosen = np.arange(old.size).reshape(old.shape) == draw.ConsumeIntInRange(0, 5)
        change = draw.ConsumeIntInRange(0, 6)
        with warnings.catch_warnings(action="ignore"):
            try:
                arrays[name] = np.asarray(
                    value if change == 0
                    else np.where(is_chosen, value, old) if change == 1
                    else old * value if change == 2
                    else old.astype(kind) if change == 3
                    else old[None] if change == 4
                    else old[:0] if change == 5
                    else old[::-1]
                )  # fmt: skip
            except (ValueError, TypeError, IndexError, OverflowError):
                continue  # which leaves the array out
    damaged, packed = draw.PickValueInList([*arrays, *["zip", None] * 8]), io.BytesIO()
    pieces = [b"", b"99999999999", b"(", b"'", b"-", b"\xff\xff", b"\0"]
    with zipfile.ZipFile(packed, "w", draw.PickValueInList([0, 0, 0, 8, 8, 8, 12])) as archive:
        for name, array in arrays.items():
            np.save(member := io.BytesIO(), array)
            content = member.getvalue()
            archive.writestr(
                f"{name}.npy", spliced(content, draw, pieces) if name == damaged else content
            )
    content = packed.getvalue()
    FILE.write_bytes(spliced(content, draw, pieces) if damaged == "zip" else content)
    with refusal_allowed():
        if not (found := gz.ScoreTable.load(FILE)).scores.size:
            assert found.num_rows == 0
            return
        weights, cuts = found.negatives + found.positives, found.thresholds.astype(float)
        assert np.isfinite(weights.sum())
        assert np.all(weights >= 0)
        assert np.array_equal(found.scores.searchsorted(cuts), np.arange(len(cuts)))
        assert damaged in arrays or np.array_equal(found.scores, arrays["scores"])
        assert ("weights" in arrays) >= (weights.sum() != found.num_rows) or damaged
        assert ("squares" in arrays) == ("weighted" in repr(found)) or damaged in arrays
        assert found.bits is None or all(map(found._contents.grid.holds, found.scores))
        assert (found + found).num_rows == 2 * found.num_rows
        share = gz.evaluate(gz.Band(0.3, 0.6), table=found)["indet_frac"]
        assert 0 <= share.low <= share.estimate <= share.high <= 1 or share.method == "none"


def band(draw):
    name = draw.PickValueInList(["band-1", "band-1-low", "band-2", "bands-1"])
    content = (FIXTURES / f"{name}.json").read_bytes()
    values = [json.dumps(each).encode() for each in [*NUMBERS, *WORDS, True, None, [1], {}]]
    values += [b"9" * 400, b"[" * 900 + b"]" * 900, b'1, "lower": 0', b'"' + b"x" * 20_000 + b'"']
    for _ in range(draw.ConsumeIntInRange(0, 3)):
        start, end = draw.PickValueInList(list(re.finditer(rb": ([^,\n]+)", content))).span(1)
        content = content[:start] + draw.PickValueInList(values) + content[end:]
    FILE.write_bytes(content := spliced(content, draw, [b"", *values]))

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    with refusal_allowed():
        bands = gz.Bands.load(FILE) if name == "bands-1" else [gz.Band.load(FILE)]
        record = json.loads(content, object_pairs_hook=unique)
        assert type(record["version"]) in (int, float)
        is_low = record.get("low_is_positive", False)
        assert type(is_low) is bool
        for found, each in zip(
            bands, record["bands"] if name == "bands-1" else [record], strict=True
        ):
            assert found == gz.Band(float(each["lower"]), float(each["upper"]), is_low)
            assert name != "bands-1" or type(each["cut"]) in (int, float)


def read_text(content):
    FILE.write_bytes(content)
    (batch,) = regrouped(read_delimited(Part("a.csv", FILE), Request(["y", "score"])), np.inf)
    cells = zip(*(each.spelled().to_pylist() for each in batch.columns.values()), strict=True)
    return list(cells)


def header(draw):
    """A table among titles and other columns is read rightly, or refused."""
    marks = [*',;\t| "\n\r\0\ufeffé1', "y", "score", "id", "\0end", " " * 10_000]

    def text():
        return "".join(draw.PickValueInList(marks) for _ in range(draw.ConsumeIntInRange(0, 4)))

    delimiter, ending = draw.PickValueInList([*",;\t|"]), draw.PickValueInList(["\n", "\r\n", "\r"])
    before, after = (draw.ConsumeIntInRange(0, 2) for _ in range(2))
    wanted = [(str(k % 2), f"0.{k}") for k in range(draw.ConsumeIntInRange(1, 4))]
    file = io.StringIO()
    writer = csv.writer(
        file, delimiter=delimiter, lineterminator=ending, quoting=int(draw.ConsumeBool())
    )
    writer.writerows([text(), text()] for _ in range(draw.ConsumeIntInRange(0, 2)))
    for row in [("y", "score"), *wanted]:
        others = [re.sub("[\r\n]", ending, text()) for _ in range(before + after)]
        writer.writerow([*others[:before], *row, *others[before:]])
    if draw.ConsumeIntInRange(0, 9) == 9:  # another table, joined to the first
        others = ["id"] * before, ["note"] * draw.ConsumeIntInRange(0, 3)
        wanted.append(("1", "0.9"))
        writer.writerows([*others[0], *row, *others[1]] for row in [("y", "score"), wanted[-1]])
    content = file.getvalue().encode(draw.PickValueInList(["utf-8", "utf-8-sig", "utf-16"]))
    with refusal_allowed():
        cells = read_text(content)
        assert cells == wanted, (file.getvalue().replace(" " * 10_000, "_"), cells)
    with refusal_allowed():
        read_text(spliced(content, draw, [b"", *map(str.encode, marks)]))


def cells(draw):
    """JSON in each of its layouts, whose cells are numbers or the text of numbers."""
    marks = [*"-+.,%<>=*e 019'", "500", "nan", "\u2212", "\uff11"]

    def text():
        return "".join(draw.PickValueInList(marks) for _ in range(draw.ConsumeIntInRange(0, 5)))

    def read(content):
        FILE.write_bytes(content)
        request = Request(["y", "s"])
        batches = read_json(Part("a.json", FILE), request)
        return [k for b in batches for k in read_numbers(b, "s", request.dialect).values]

    given = [text() if draw.ConsumeBool() else draw.ConsumeProbability() for _ in range(3)]
    rows = [{"y": 1, "s": each} for each in given]
    tables = [[rows], [{"y": [1] * 3, "s": given}], [dict(enumerate(rows))], rows]
    tables.append([{"columns": ["y", "s"], "data": [[1, each] for each in given]}])
    indent = draw.PickValueInList([None, 1])
    values = (json.dumps(each, indent=indent) for each in draw.PickValueInList(tables))
    content = "\n".join(values).encode()
    with refusal_allowed():
        for cell, found in zip(given, read(content), strict=True):
            is_plain = type(cell) is float or re.fullmatch(r"-?\d+(\.\d\d?)?", cell)
            assert not is_plain or found == float(cell), (given, found)
    with refusal_allowed():
        read(
            spliced(content, draw, [b"", *(k.encode() for k in '[]{}",:1\n'), b"null", b"[" * 2000])
        )


def require(draw):
    ranges = {"sn": (0, 1), "lr_pos": (0, np.inf), "mcc": (-1, 1), "AP": (0, 1), "top 5%": (0, 9)}
    name, sign = draw.PickValueInList(list(ranges)), draw.PickValueInList([">=", "<=", ">", "<"])
    goal = draw.ConsumeProbability()
    plain = Goal.parse(text := f"{name}{sign}{goal!r}", ranges)
    assert plain == Goal(name, sign, goal) == Goal.parse(str(plain), ranges)
    pieces = ["", *"-+.,_%eE 09≥≤=<>٣", "e-999", "e400", "nan", "1" * 30_000, " " * 30_000]
    text = spliced(text.encode(), draw, [each.encode() for each in pieces]).decode(errors="replace")
    with refusal_allowed():
        found = Goal.parse(text, ranges)
        number = "".join(re.split("[<>]=?|[≥≤]", text)[1].split())
        exact = Fraction(number.removesuffix("%")) / (100 if "%" in number else 1)
        assert found.bound == float(exact)
        assert ("<" in found.sign) == ("<" in text or "≤" in text)


if __name__ == "__main__":
    target = {each.__name__: each for each in (table, band, cells, header, require)}[
        sys.argv.pop(1)
    ]
    sys.set_int_max_str_digits(0)
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", UserWarning)
    limits = ["-timeout=10", "-rss_limit_mb=1000", "-max_len=200", "-len_control=0"]
    arguments = [sys.argv[0], *limits, *sys.argv[1:]]
    atheris.Setup(arguments, lambda data: target(atheris.FuzzedDataProvider(data)))
    atheris.Fuzz()

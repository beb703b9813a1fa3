"""Results as text, and as HTML for notebooks."""

import math
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from grayzone._text import aligned, figure, percent, value_and_interval, with_interval
from grayzone._types import Floats
from grayzone.rules._rule import traits_of

if TYPE_CHECKING:
    from grayzone.inference._results import Estimate, Evaluation

Rows = list[list[str]]


def estimate_text(each: "Estimate") -> str:
    sign = "<=" if is_least_p_value(each) else "="
    is_tested = each.p_value is not None and not math.isnan(each.p_value)
    test = f", p {sign} {each.p_value:.3g}" if is_tested else ""
    value, limits = value_and_interval(each.estimate, each.low, each.high, each._digits)
    return f"{each.label}: {value} ({limits}, {each.method}){test}"


def result_text(result: "Evaluation") -> str:
    return "\n".join(part if isinstance(part, str) else aligned(part) for part in _parts(result))


def result_html(result: "Evaluation") -> str:
    def row(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return "".join(
        f"<p>{escape(part)}</p>"
        if isinstance(part, str)
        else f"<table>{row(part[0], 'th')}{''.join(row(r, 'td') for r in part[1:])}</table>"
        for part in _parts(result)
    )


def _parts(result: "Evaluation") -> Iterator[str | Rows]:
    """Lines and tables."""
    if result.band:
        yield repr(result.band) + (f", chosen by {result.rule}" if result.rule else "")
    if result.table is not None:
        yield count_rows(result.table)
    yield _statistic_rows(result)
    if any(map(_is_corrected, result.values())):
        yield "The apparent values are from the rows that tuned the band, and so are optimistic."
    if result.num_bootstrap:
        yield f"{result.num_bootstrap:,} resamples, seed {result.seed}"
    yield from result.notes


def _statistic_rows(result: "Evaluation") -> Rows:
    """What the rule has a target for comes first."""
    goals = traits_of(result.rule).goals if result.rule else {}
    names = sorted(result, key=lambda name: name not in goals)
    estimates = [result[name] for name in names]
    values, limits = zip(
        *(
            value_and_interval(
                e.estimate, e.low, e.high, 6 if k in ("lower", "upper") else e._digits
            )
            for k, e in zip(names, estimates, strict=True)
        ),
        strict=True,
    )
    is_corrected = any(map(_is_corrected, estimates))
    columns = {
        "statistic": names,
        "target": [figure(goals[name]) if name in goals else "" for name in names],
        "estimate": values,
        f"{percent(result.confidence_level)} interval": limits,
        "method": [each.method for each in estimates],
        "apparent": [_apparent_text(e) for e in estimates] if is_corrected else [],
        "n/N": list(map(counts_text, estimates)),
        "P": list(map(_p_value_text, estimates)),
        "out of bag": list(map(stored_out_of_bag, estimates)),
    }
    shown = [[title, *texts] for title, texts in columns.items() if any(texts)]
    return [list(row) for row in zip(*shown, strict=True)]


def _is_corrected(each: "Estimate") -> bool:
    return each.apparent is not None and abs(each.apparent - each.estimate) > 0


def _apparent_text(each: "Estimate") -> str:
    return "" if each.apparent is None else figure(each.apparent)


def count_rows(table: Floats) -> list[list[str]]:
    """With the zones in the order of the scores, as papers print them."""
    rows = [[f"{count:,.10g}" for count in row[[0, 2, 1]].round(12)] for row in table]
    header = ["", "called negative", "indeterminate", "called positive"]
    return [header, ["negatives", *rows[0]], ["positives", *rows[1]]]


def counts_text(each: "Estimate") -> str:
    if each.numerator is None or each.denominator is None:
        return ""
    counts = each.numerator, each.denominator
    return "/".join(f"{count:,.0f}" if count % 1 == 0 else f"{count:,.6g}" for count in counts)


def _p_value_text(each: "Estimate") -> str:
    if each.p_value is None or math.isnan(each.p_value):
        return ""
    return f"{'<= ' * is_least_p_value(each)}{each.p_value:#.2g}"


def least_p_value(resamples: int) -> float:
    """The quantiles of so many resamples cannot show a smaller one."""
    return 2 / (resamples + 1)


def is_least_p_value(each: "Estimate") -> bool:
    """Whether more resamples could have shown a smaller P value."""
    return each.distribution is not None and each.p_value == least_p_value(len(each.distribution))


def stored_out_of_bag(each: "Estimate") -> str:
    """A result that an earlier release stored still shows the figures that it was saved with."""
    figures = [vars(each).get(f"out_of_bag{end}") for end in ("", "_low", "_high")]
    return "" if None in figures else with_interval(*figures)  # type: ignore[arg-type]

"""The textbook intervals, for those who ask for one by name to match other software."""

import math
from collections.abc import Callable

from grayzone._proportions import koopman, normal_quantile
from grayzone.inference.fits._of_cells import Proportion, Quotient
from grayzone.inference.fits._of_scores import Auroc
from grayzone.inference.intervals import _formulas as formulas
from grayzone.inference.intervals._formulas import Limits
from grayzone.inference.intervals._row import Row

_KOOPMAN = Row(
    "A likelihood ratio",
    Quotient,
    lambda fit: fit.top.is_plain and not math.isnan(fit.estimate),
    "koopman",
    "Koopman's (1984) score interval",
    lambda fit, level: koopman(
        (fit.top.estimate, fit.bottom.estimate), (fit.top.rows[1], fit.bottom.rows[1]), level
    ),
)
_PLAIN_DELONG = Row(
    "An AUROC",
    Auroc,
    lambda fit: fit.sample.is_plain and fit.variance,
    "delong",
    "the interval of DeLong, DeLong and Clarke-Pearson (1988)",
    lambda fit, level: formulas.symmetric(
        fit.estimate, normal_quantile(level) * math.sqrt(fit.variance)
    ),
)


def _textbook(
    name: str, interval: str, formula: Callable[[float, float, float], Limits]
) -> list[Row]:
    proportion = Row(
        "A proportion",
        Proportion,
        lambda fit: fit.is_plain and fit.rows[1] and not fit.is_fixed,
        name,
        interval,
        lambda fit, level: formula(fit.estimate, fit.rows[1], level),
    )
    return [proportion, _KOOPMAN, _PLAIN_DELONG]


TEXTBOOK = {
    "wilson": _textbook("wilson", "Wilson's (1927) interval", formulas.wilson),
    "clopper-pearson": _textbook(
        "clopper-pearson", "the interval of Clopper and Pearson (1934)", formulas.clopper_pearson
    ),
}
"""The rows that each textbook method puts before the table. They are only for plain rows."""

"""`Youden`."""

from dataclasses import dataclass

from grayzone.rules._rule import BuiltInRule, Traits


@dataclass(frozen=True)
class Youden(BuiltInRule):
    """The single threshold with the highest sensitivity plus specificity.

    With ``method="percentile"``, `bootstrap_ci` gives the range of the resampled thresholds, which
    anaesthesia papers call the "grey zone".

    Examples
    --------
    >>> gz.select_band(gz.Youden(), y_true=[0, 1, 0, 0, 1, 1], y_score=[1, 2, 3, 4, 5, 6])
    Band(lower=4.5, upper=4.5)
    """

    @property
    def held_at_target(self) -> tuple[str, ...]:
        return ()

    def describe(self) -> str:
        return (
            "An exact search chose the single threshold that maximised sensitivity plus "
            "specificity (Youden's index)."
        )

    def _traits(self) -> Traits:
        return Traits(
            ("youden", {}),
            has_one_threshold=True,
            title="Youden's cut-off",
        )

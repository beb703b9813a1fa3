"""Which columns hold what, and how their cells are meant, as the options of the same names say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Roles:
    label: str
    scores: Sequence[str]
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    exclude: Sequence[str] = ()
    calls: Sequence[str] | None = None
    weight: str | None = None
    cluster: str | None = None
    by: Sequence[str] = ()
    split: str | None = None
    test_value: str = "test"
    tune_value: str | None = None
    risks: Sequence[str] = ()
    """The scores that are probabilities."""
    censored: bool = False
    drop_incomplete: bool = False
    match_case: bool = False
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.cluster is not None and self.cluster in self.by:
            raise ValueError(
                f"{self.cluster!r} holds the clusters' ids, which must not be printed as the names "
                "of groups; if they are sites and not people, group by a copy of that column"
            )

    def wanted(self) -> list[str]:
        names = self.label, *self.scores, self.weight, self.cluster, *self.by, self.split
        return [name for name in dict.fromkeys(names) if name is not None]

    def condition(self, shown: Mapping[str, str]) -> str:
        """How the positives are marked, under the label column's name in `shown`."""
        label = shown.get(self.label, self.label)
        if not label:
            return "the condition"
        if self.negative and not self.positive:
            return f"{label} other than {' or '.join(self.negative)}"
        return f"{label} = {' or '.join(self.positive or ['1'])}"

"""Which columns hold what, and how their cells are meant, as the options of the same names say."""

from collections.abc import Sequence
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
    by: str | None = None
    split: str | None = None
    test_value: str = "test"
    tune_value: str | None = None
    probabilities: bool = False
    censored: bool = False
    drop_incomplete: bool = False
    match_case: bool = False
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def wanted(self) -> list[str]:
        names = self.label, *self.scores, self.weight, self.cluster, self.by, self.split
        return [name for name in dict.fromkeys(names) if name is not None]

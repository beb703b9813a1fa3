"""What the reader is to see in place of the names in the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

COHORT_NAMES = "All rows", "Derivation", "Validation", "Other rows"


@dataclass(frozen=True)
class Names:
    title: str | None = None
    classes: Sequence[str] | None = None
    """What the negatives and the positives have."""
    shown: Mapping[str, str] = field(default_factory=dict)
    """For columns and cohorts."""
    units: Mapping[str, str] = field(default_factory=dict)

    def of(self, name: str) -> str:
        return self.shown.get(name, name)

    def with_unit(self, column: str, number: str) -> str:
        return f"{number} {self.units.get(column, '')}".rstrip()

    @property
    def illness(self) -> str:
        return self.classes[1] if self.classes else "the condition"

    def having(self, label: int) -> str:
        """Words that can follow "cases"."""
        if self.classes:
            return f"with {self.classes[label]}"
        return ("without the condition", "with the condition")[label]

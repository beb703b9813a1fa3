"""A note on a result."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Note:
    """A sentence for people, with a `code` for programs."""

    sentence: str
    code: str
    statistics: Mapping[str, str] = field(default_factory=dict)
    """The names that the text lists after the sentence, each with any words that follow it."""

    def about(self, names: Collection[str]) -> "Note | None":
        """The note with only these statistics in its list, or None if that empties the list."""
        kept = {name: words for name, words in self.statistics.items() if name in names}
        return replace(self, statistics=kept) if kept or not self.statistics else None

    def text(self, labels: Mapping[str, str] | None = None) -> str:
        """With `labels`, those stand for the statistics' names."""
        listed = ((labels[n] if labels else n) + words for n, words in self.statistics.items())
        return f"{self.sentence}: {', '.join(listed)}." if self.statistics else self.sentence

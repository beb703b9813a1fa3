"""A note on a result. Pickles name this module, so it must stay."""

from collections.abc import Collection, Mapping


class Note(str):
    """A sentence for people, with a `code` for programs."""

    code: str
    sentence: str
    statistics: dict[str, str]
    """The names that the text lists after the sentence, each with any words that follow it."""

    def __new__(
        cls, sentence: str, code: str = "", statistics: Mapping[str, str] | None = None
    ) -> "Note":
        listed = dict(statistics or {})
        note = super().__new__(cls, _text(sentence, listed))
        note.code, note.sentence, note.statistics = code, sentence, listed
        return note

    def about(self, names: Collection[str]) -> "Note | None":
        """The note with only these statistics in its list, or None if that empties the list."""
        kept = {name: words for name, words in self.statistics.items() if name in names}
        return Note(self.sentence, self.code, kept) if kept or not self.statistics else None

    def with_labels(self, labels: Mapping[str, str]) -> str:
        """The text, with the statistics' labels in place of their names."""
        return _text(self.sentence, {labels[n]: words for n, words in self.statistics.items()})


def _text(sentence: str, listed: Mapping[str, str]) -> str:
    names = ", ".join(name + words for name, words in listed.items())
    return f"{sentence}: {names}." if listed else sentence

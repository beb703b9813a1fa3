"""What was decided for the user while reading. The accounts of many batches add up to one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from grayzone._messages import Terms, worded

_MOST_EXAMPLES = 5


@dataclass(frozen=True)
class Remark:
    subject: str
    """A sentence without its end. The examples, or else the count, follow a colon."""
    advice: str = ""
    """It holds no user's text, and may have fields for options, as in "Add {censored}."."""
    is_warning: bool = False


@dataclass
class Remarks:
    counts: Counter[Remark] = field(default_factory=Counter)
    examples: dict[Remark, list[str]] = field(default_factory=dict)

    def add(self, remark: Remark, *examples: str, count: int | None = None) -> None:
        """Without examples or a count, the remark is a plain statement."""
        self.counts[remark] += len(examples) if count is None else count
        kept = self.examples.setdefault(remark, [])
        kept += islice(examples, _MOST_EXAMPLES - len(kept))

    @classmethod
    def sum(cls, parts: Iterable["Remarks"]) -> "Remarks":
        total = cls()
        for part in parts:
            for remark, count in part.counts.items():
                total.add(remark, *part.examples[remark], count=count)
        return total

    def sentences(self, terms: Terms, *, warnings: bool) -> list[str]:
        return [self._sentence(each, terms) for each in self.counts if each.is_warning == warnings]

    def _sentence(self, remark: Remark, terms: Terms) -> str:
        count, examples = self.counts[remark], self.examples[remark]
        detail = f": {count:,}" if count else ""
        if examples:
            more = f" and {count - len(examples):,} more" if count > len(examples) else ""
            detail = f": {'; '.join(examples)}{more}"
        return f"{remark.subject}{detail}. {worded(remark.advice, terms)}".rstrip()

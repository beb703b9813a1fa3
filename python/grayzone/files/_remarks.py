"""What was decided for the user while reading. The accounts of many batches add up to one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

_MOST_EXAMPLES = 5


@dataclass(frozen=True)
class Remark:
    subject: str
    """A sentence without its end. The examples, or else the count, follow a colon."""
    advice: str = ""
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

    def sentences(self, *, warnings: bool) -> list[str]:
        return [self._sentence(each) for each in self.counts if each.is_warning == warnings]

    def _sentence(self, remark: Remark) -> str:
        count, examples = self.counts[remark], self.examples[remark]
        detail = f": {count:,}" if count else ""
        if examples:
            more = f" and {count - len(examples):,} more" if count > len(examples) else ""
            detail = f": {'; '.join(examples)}{more}"
        return f"{remark.subject}{detail}. {remark.advice}".rstrip()

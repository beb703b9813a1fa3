"""The guarantee that a built-in rule gives, whether it is `Targets` or `Costs` that holds them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from grayzone.rules._costs import Costs
from grayzone.rules._rule import Rule, traits_of
from grayzone.rules._targets import Targets, how_assured


class Guarantee(NamedTuple):
    targets: Mapping[str, float]
    confidence: float


def guarantee_of(rule: Rule) -> Guarantee | None:
    targets = rule.targets if isinstance(rule, Costs) else rule
    if not (isinstance(targets, Targets) and targets.confidence and traits_of(rule).search):
        return None
    return Guarantee(targets._targets, targets.confidence)


def refuses_clusters(rule: Rule) -> bool:
    """A built-in guarantee can allow for clusters, and a user's own cannot."""
    return rule.needs_independent_rows and not guarantee_of(rule)


def with_plain_targets(rule: Rule, targets: Mapping[str, float]) -> Rule:
    """A rule that has a guarantee, with these targets in its place, to be met in the sample."""
    plain = Targets(**targets)  # type: ignore[arg-type]
    return replace(rule, targets=plain) if isinstance(rule, Costs) else plain


def description_of(rule: Rule, *, is_exact: bool) -> str:
    """`Rule.describe`, for rows on which any guarantee is known to be exact, or not to be."""
    if not (guarantee_of(rule) and isinstance(rule, Targets | Costs)):
        return rule.describe()
    targets = rule.targets if isinstance(rule, Costs) else rule
    return f"{rule._search_in_words()} {how_assured(targets, is_exact=is_exact)}"

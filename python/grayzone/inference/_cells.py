"""The 2x3 table with what is needed to say how precise its shares are."""

from dataclasses import dataclass

import numpy as np

from grayzone._types import Floats
from grayzone.stats._ratios import DECIDED_ZONES, Share

_CLUSTERS_THAT_SHOW_VARIANCE = 10


@dataclass(frozen=True)
class Cells:
    """The 2x3 table, and how its weight is spread over the units."""

    weights: Floats
    rows: Floats
    products: Floats
    """Shape (6, 6): the sum over units of the products of their weights in two cells."""
    unseen_rows: Floats
    """For each cell, the weight of a row that could have fallen in it."""
    fourth_powers: Floats
    """For each cell, the sum of the fourth powers of its rows' weights."""
    squares: Floats
    are_clustered: bool = False
    stratified_products: Floats | None = None
    """The same sums as `products`, taken about the mean of each stratum."""

    @classmethod
    def of_counts(cls, counts: Floats) -> "Cells":
        return cls(counts, counts, np.diag(counts), np.ones(6), counts, counts)

    @property
    def classes(self) -> Floats:
        """The weight of the negatives and of the positives."""
        return self.weights.reshape(2, 3).sum(axis=1)

    def empty_zones(self) -> list[str]:
        """The decisions that no row gets."""
        return [zone for zone, (a, b) in DECIDED_ZONES.items() if not self.rows[a] + self.rows[b]]

    def variance(self, slope: Floats) -> float:
        """The variance of a statistic with this gradient.

        Strata can only lower it, so a share within one stratum is as if there were none.
        """
        variance = slope @ self.products @ slope
        if self.stratified_products is not None:
            variance = min(variance, slope @ self.stratified_products @ slope)
        return max(float(variance), 0.0)

    def correlation(self, first: Share, second: Share) -> float:
        """The correlation of two shares with no cell in common, which only clusters create."""
        if not self.are_clustered:
            return 0.0
        slopes = np.array([first.gradient(self.weights), second.gradient(self.weights)])
        (a, both), (_, b) = slopes @ self.products @ slopes.T
        return float(np.clip(both / np.sqrt(a * b), -1, 1)) if min(a, b) > 0 else 0.0

    def kish_size(self, share: Share) -> float:
        """The number of equal units that are as informative as those in the share's whole."""
        unit_shares = share.unit_shares(self.weights)
        return float(1 / (unit_shares @ self.products @ unit_shares))

    def unseen_row_shares(self, share: Share) -> tuple[float, float]:
        """How much of the whole one more row would be, if it lowered the share or raised it."""
        of_rows = (share.unit_shares(self.weights) * self.unseen_rows).tolist()
        raising = max(of_rows[k] for k in share.part)
        lowering = [of_rows[k] for k in share.whole if k not in share.part]
        return max(lowering, default=raising), raising

    def unseen_cluster_share(self, share: Share) -> float:
        """The share of the whole that the cluster of a random row makes up; 0 with no clusters."""
        return 1 / self.kish_size(share) if self.are_clustered else 0.0

    def unsteadiness(self, share: Share) -> float:
        """Σw⁴ / (Σw²)²: one over the number of rows that a variance really rests on."""
        squared = share.unit_shares(self.weights) ** 2
        return float(squared**2 @ self.fourth_powers / (squared @ self.squares) ** 2)

    def has_whole_clusters(self, share: Share) -> bool:
        """Whether every cluster lies wholly on one side of the share, and not by stratification."""
        if not self.are_clustered or self.stratified_products is not None:
            return False
        in_part, in_whole = share.members
        return bool(in_part @ self.products @ (in_whole - in_part) == 0)

    def effective_cases(self, share: Share) -> float:
        """How many independent cases would show the variance seen. Plain rows give their count."""
        in_whole, value = share.members[1], share.of(self.weights)
        rows, total = float(in_whole @ self.rows), in_whole @ self.weights
        by_kish = min(rows, float(total**2 / (in_whole @ self.products @ in_whole)))
        if not 0 < value < 1:  # there is no variance to go by
            return by_kish
        slope = share.gradient(self.weights)
        by_variance = value * (1 - value) / max(slope @ self.products @ slope, 0.0)
        if not self.are_clustered:
            return min(rows, by_variance)
        # A few clusters understate their variance, and can agree by chance.
        if by_kish < _CLUSTERS_THAT_SHOW_VARIANCE:
            return by_kish
        return min(rows, by_variance * (1 - 1 / by_kish))

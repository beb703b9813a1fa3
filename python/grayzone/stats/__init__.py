"""Statistics to add to the usual ones, as in ``statistics={"ap": gz.stats.AveragePrecision()}``."""

from grayzone.stats._of_cells import Cost, FScore, Mcc, NetBenefit
from grayzone.stats._of_ranks import AveragePrecision, PartialAuc, SensitivityAt, SpecificityAt
from grayzone.stats._statistic import Statistic

__all__ = [
    "AveragePrecision",
    "Cost",
    "FScore",
    "Mcc",
    "NetBenefit",
    "PartialAuc",
    "SensitivityAt",
    "SpecificityAt",
    "Statistic",
]

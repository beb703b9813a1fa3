"""Matplotlib plots of results. Each draws on ``ax``, or on a new figure, and returns the axes."""

from grayzone._messages import needs_extra as _needs_extra

with _needs_extra("plot", "grayzone.plot"):
    from grayzone.plot._bands import distributions, roc_curves, sn_eq_sp, thresholds
    from grayzone.plot._curves import curves
    from grayzone.plot._estimates import forest, reliability_diagram
    from grayzone.plot._monitor import event_rates, evidence
    from grayzone.plot._selective import risk_coverage

__all__ = [
    "curves",
    "distributions",
    "event_rates",
    "evidence",
    "forest",
    "reliability_diagram",
    "risk_coverage",
    "roc_curves",
    "sn_eq_sp",
    "thresholds",
]

"""Exact thresholds between ordered grades."""

from grayzone.grades._tune import Grading, tune

__all__ = ["Grading", "tune"]

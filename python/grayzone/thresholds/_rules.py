"""Pickles of format version 1 look for the rules here."""

from grayzone.rules._budget import Budget
from grayzone.rules._targets import Targets

__all__ = ["Budget", "Targets"]

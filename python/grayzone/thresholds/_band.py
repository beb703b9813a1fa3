"""Pickles of format version 1 look for `Band` here."""

from grayzone._band import Band

__all__ = ["Band"]

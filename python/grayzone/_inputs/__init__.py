"""Anything a user passes, turned into checked, native, contiguous arrays and plain numbers.

This package is the only place for that. Its functions never change their arguments, and may return
views of them.
"""

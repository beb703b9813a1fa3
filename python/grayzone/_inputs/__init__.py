"""Anything a user passes, turned into checked, native, contiguous arrays and plain numbers.

A check that needs a class from a higher layer, such as `Band`, lives beside that class. These
functions never change their arguments, and may return views of them.
"""

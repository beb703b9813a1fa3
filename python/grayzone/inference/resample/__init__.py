"""Draws resamples of a sample, and measures statistics on each."""

"""The rules that choose a band: one class in one file for each."""

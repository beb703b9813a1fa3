"""The parts of `grayzone.selective` that need no resampling."""

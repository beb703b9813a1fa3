"""Statistics as measured on a sample, with what an interval needs to know of them."""

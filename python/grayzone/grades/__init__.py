"""The cuts between ordered grades. `grayzone.ordinal` has the public names."""

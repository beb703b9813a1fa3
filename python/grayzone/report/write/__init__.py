"""From `Results` to the words, tables and charts of a `Document`, and to JSON."""

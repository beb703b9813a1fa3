"""What `grayzone report` does, in order: `_loading`, `_analysis`, `_document`.

Nothing here is public. Only `_loading`, what it calls, and `_html` need the report extra.
"""

"""What `grayzone report` does, in order: `_files`, `_sheet`, `_cases`, `_analysis`, `_document`.

Nothing here is public. Only `_files`, `_sheet` and `_html` need the report extra.
"""

"""From a `Document` to text, a page, a Word file, or files for a journal."""

"""From files to columns of numbers or words. It knows no statistics, and nothing here is public.

`_parts` finds the files, `_formats` reads each as batches of typed cells, and `_numbers` and
`_words` say what the cells mean. Whatever is decided for the user goes into `_remarks`.
"""

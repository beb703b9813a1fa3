"""What `grayzone report` and `make_report` do. No name is public by way of this package.

    Study --load--> cohorts --analyse--> Results --write--> Document --render--> text, HTML, Word

Each step is a folder, and imports no later one. `Results` holds numbers and no rows.
"""

site_name: grayzone
site_description: Exact thresholds and honest intervals for classifiers that may answer "indeterminate"
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]
watch: [python]

theme:
  name: material
  font: false
  palette: { primary: blue grey }
  features: [navigation.tabs, navigation.indexes, navigation.footer, content.code.copy]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Start:
      - index.md
      - first-steps.md
  - Gallery:
      - gallery/index.md
      - gallery/paper.md
      - gallery/device.md
      - gallery/fraud.md
      - gallery/ten-classes.md
      - gallery/cascade.md
      - gallery/onnx.md
      - gallery/monitoring.md
  - Guide:
      - guide/index.md
      - Choosing thresholds:
          - guide/bands.md
          - guide/guarantees.md
          - guide/selective.md
          - guide/grades.md
      - Measuring:
          - guide/intervals.md
          - guide/statistics.md
          - guide/planning.md
          - guide/calibration.md
      - Writing it up:
          - guide/reports.md
          - guide/files.md
          - guide/plots.md
      - In service:
          - guide/in-service.md
          - guide/cascades.md
      - Training:
          - guide/sklearn.md
          - guide/torch.md
          - guide/keras.md
          - guide/serving.md
      - Large data:
          - guide/large-data.md
          - guide/tables.md
          - guide/dask.md
      - Extending and moving:
          - guide/extending.md
          - guide/kirad.md
  - Reference:
      - reference/index.md
      - Python: # docs/hooks.py makes these pages and the commands'.
          - reference/api-bands.md
          - reference/api-intervals.md
          - reference/api-calibration.md
          - reference/api-service.md
          - reference/api-kirad.md
          - reference/api-stats.md
          - reference/api-selective.md
          - reference/api-ordinal.md
          - reference/api-plot.md
          - reference/api-sklearn.md
          - reference/api-torch.md
          - reference/api-keras.md
      - reference/commands.md
      - reference/methods.md
      - reference/formats.md
      - reference/limits.md
      - reference/simulations.md
      - reference/benchmarks.md
      - reference/algorithms.md
      - reference/architecture.md
      - reference/contributing.md

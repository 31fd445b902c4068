site_name: datasets-core
theme: readthedocs
nav:
  - Overview: index.md
  - Tutorial: tutorial.md
  - Testing:
      - Testing with fixtures: fixtures.md
      - Beneath your own loader: your-files.md
      - Fakes: fakes.md
      - Coming from other tools: migrating.md
  - Twins:
      - Contracts and twins: contracts.md
      - What a contract reveals: privacy.md
      - Tables: kinds/tables.md
      - Related tables: kinds/related.md
      - Text and tokens: kinds/text.md
      - Signals and series: kinds/signals.md
      - Audio: kinds/audio.md
      - Pictures: kinds/pictures.md
      - Masks and boxes: kinds/objects.md
      - Checks: checks.md
      - The report: report.md
      - Comparing contracts: changes.md
      - The contract file: contract-file.md
  - Data:
      - Data in memory: forms.md
      - Reading files: files.md
      - Dataset folders: folders.md
      - Table files: table-files.md
      - Real data by name: real-data.md
      - The pipeline: pipeline.md
      - Backends: backends.md
      - Frames: frames.md
  - Reference:
      - The command line: cli.md
      - API: api.md
      - Benchmarks: benchmarks.md
      - Fidelity: fidelity.md
      - Performance: performance.md
      - Extending: extending.md
      - Architecture: architecture.md
validation:
  nav:
    omitted_files: warn
  links:
    anchors: warn
    # Pages also link to files outside docs/. tests/frameworks/test_docs.py checks that every target exists.
    not_found: info
markdown_extensions:
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [scripts/fence_doctests.py]
            heading_level: 3
            inherited_members: true
            show_if_no_docstring: true
            show_source: false
            filters: ["!^_"]

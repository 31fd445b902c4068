site_name: datasets-core
theme: readthedocs
nav:
  - Overview: index.md
  - Testing:
      - Tutorial: tutorial.md
      - Fixtures and flags: fixtures.md
      - Proving your tests: proving.md
      - An existing project: adopting.md
      - When data changes: checks.md
  - Recipes:
      - Tables: recipes/tables.md
      - Images: recipes/images.md
      - Text, chats and tokens: recipes/text.md
      - Audio and signals: recipes/audio.md
      - Time series: recipes/time-series.md
      - Well-known datasets: catalogue.md
  - Stand-ins:
      - Samples: samples.md
      - What a twin keeps: twins.md
      - Contracts: contracts.md
      - What a contract reveals: privacy.md
      - Synthetic data, faults and spies: fakes.md
  - Data:
      - Files and folders: files.md
      - Data in memory: in-memory.md
      - Pipelines: pipeline.md
      - Coming from other tools: migrating.md
  - Reference:
      - The command line: cli.md
      - API: api.md
      - Methods: methods.md
      - Benchmarks: benchmarks.md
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

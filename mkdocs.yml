site_name: riskpath
site_description: Choose a model's complexity, and get a bound on its error that really holds.
site_dir: build/site
use_directory_urls: false
strict: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

exclude_docs: |
  /site/*.py
  /pictures/*.py
  __pycache__/

hooks:
  - docs/site/repository_files.py
  - docs/site/api_reference.py
  - docs/site/command_reference.py

watch: [README.md, src]

theme:
  name: material
  font: false # Web fonts would be fetched from a third party.
  features: [content.code.copy, navigation.footer, search.highlight]

extra_css: [site/tables.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/site/examples.py]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            docstring_section_style: list

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-tos:
      - how-to/churn.md
      - how-to/demand.md
      - how-to/credit.md
      - how-to/insurance.md
  - Guides:
      - Choose a model:
          - selecting.md
          - families.md
          - rules.md
          - text.md
      - Trust it:
          - certificates.md
          - claims.md
          - auditing.md
          - checks.md
          - time.md
          - monitoring.md
      - Get data in and out:
          - files.md
          - predicting.md
          - outputs.md
          - model-file.md
      - Plan and explain:
          - forecasts.md
          - report.md
          - explaining.md
      - Fit it into your work:
          - export.md
          - scikit-learn.md
          - extending.md
          - clusters.md
          - start-up.md
  - Learning theory:
      - vc-tutorial.md
      - classical-results.md
      - bounds.md
      - dimension.md
      - online.md
      - statmech.md
      - cavity.md
      - studies.md
  - Proofs:
      - proofs.md
      - proofs/means.md
      - proofs/thresholds.md
      - proofs/comparisons.md
      - proofs/certificate.md
      - proofs/audits.md
      - proofs/monitor.md
      - proofs/tracking.md
      - proofs/srm.md
      - proofs/margins.md
      - proofs/regression.md
  - Reference:
      - glossary.md
      - reference/commands.md
      - reference/api.md
      - reference/results.md
      - reference/families.md
      - reference/theory.md
  - Work on riskpath:
      - contributing.md
      - architecture.md
      - benchmarks.md

# `make docs` builds the manual into site/. `mkdocs serve` shows it in a browser.
site_name: Riverhead
strict: true
hooks: [docs/generate.py]
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false  # the site loads nothing from other hosts
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # the same anchors as on GitHub

# In strict mode, each of these warnings fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - index.md
      - installation.md
      - getting-started.md
      - concepts.md
      - troubleshooting.md
  - Runs:
      - recording.md
      - orchestrators.md
      - dbt-cloud.md
      - recipes.md
      - impact.md
  - Monitors:
      - automatic-monitors.md
      - monitors.md
      - pipeline-metrics.md
      - warehouses.md
      - elementary.md
  - Incidents:
      - incidents.md
      - investigation.md
      - personal-data.md
      - alerts.md
      - tickets.md
      - agents.md
  - Looking:
      - web.md
      - catalog.md
      - trust-score.md
      - sql-tables.md
  - Operating:
      - store.md
      - bucket.md
      - server.md
      - sign-in.md
      - backups.md
      - retention.md
  - Reference:
      - reference/index.md
      - reference/commands.md
      - reference/settings.md
      - reference/json.md
      - reference/python.md
      - reference/recording.md
      - reference/monitors.md
      - reference/detection.md
      - reference/warehouses.md
      - reference/elementary-tests.md
      - reference/incidents.md
      - reference/alerts.md
      - reference/eql.md
      - reference/api.md
  - Contributing:
      - contributing/index.md
      - contributing/architecture.md
      - contributing/benchmarks.md
  - changelog.md

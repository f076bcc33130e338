site_name: hydrocast
strict: true
theme:
  name: readthedocs
  highlightjs: false  # it would load from the network
extra_css: [tables.css]  # the theme does not wrap cells
exclude_docs: |
  example_plugin/
  *.py
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - notebook.md
  - Data: [data.md, formats.md, grdc.md, weather-forecasts.md, upstream.md]
  - Models: [models.md, anchored-lstm.md, model-card.md, regional.md, sma.md, hec-hms.md, arimax.md, external.md]
  - Results: [report.md, scores.md, forecast.md, studies.md]
  - Going further: [folds.md, sweeps.md, plugins.md]
  - Reference: [settings.md, run-folder.md, architecture.md, benchmarks.md]

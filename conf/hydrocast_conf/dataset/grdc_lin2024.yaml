# The gauges and weather of Lin et al. 2024. Give dataset.path and dataset.nldas.
defaults:
  - grdc

country: [US]
complete: ["1982", "2018"]
weather: [precip, temp, pet]

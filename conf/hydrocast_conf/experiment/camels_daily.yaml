# @package _global_
# 29 CAMELS-US basins, 1 to 3 days ahead. Give dataset.path.
defaults:
  - override /dataset: camels_benchmark
  - override /split: camels_daily
  - override /protocol: rolling

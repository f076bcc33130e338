# @package _global_
# Nearing et al. 2022 on 531 CAMELS-US basins. Give dataset.path and dataset.gauges.
# Add protocol=free_run for the simulation, and split.by=basin split.folds=5 for left-out basins.
defaults:
  - override /dataset: camels_531
  - override /model: camels_lstm
  - override /loss: wide_huber
  - override /protocol: next_day
  - override /split: camels_531

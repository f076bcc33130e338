# @package _global_
# Perazzolo et al. 2025: hourly models in a free run; the last 30% is the test. Give dataset.path.
# `sma` computes the study's HEC-HMS methods. To score a real HMS run, add hec_hms to the models.
defaults:
  - override /dataset: posina
  - override /protocol: free_run

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: arimax,rolling_lstm,sma

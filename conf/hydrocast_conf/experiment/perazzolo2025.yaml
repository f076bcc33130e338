# @package _global_
# Perazzolo et al. 2025: hourly models in a free run; the last 30% is the test. Give dataset.path.
# `sma` computes the study's HEC-HMS methods. To score a real HMS run, add hec_hms to the models.
defaults:
  - override /dataset: posina
  - override /protocol: free_run

# The study's own methods, in place of the defaults.
models:
  arimax:
    fit_to: one_step
  rolling_lstm:
    method: study
    scaling: min_max
    epochs: 200
    decay: plateau

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: arimax,rolling_lstm,sma

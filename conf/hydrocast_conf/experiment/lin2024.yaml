# @package _global_
# Lin et al. 2024: persistence, and one LSTM for each of seven losses, 1 to 3 days ahead.
# Give dataset.path, dataset.nldas and dataset.boundaries, or choose another dataset and split.
defaults:
  - override /dataset: grdc_lin2024
  - override /split: lin2024
  - override /protocol: rolling

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: persistence,lstm
      loss: mse,rmse,nse,kge111,kge121,mae,log_mse

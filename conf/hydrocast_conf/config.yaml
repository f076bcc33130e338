defaults:
  - _self_
  - dataset: demo
  - model: anchored_lstm
  - loss: null  # each model has its own default
  - protocol: rolling
  - split: null
  - experiment: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

metrics: [
  nse, kge, r, alpha, beta, mape, mae, rmse, pbias, mse_skill, mae_skill,
  # These are left out for a model that gives no mean and no quantiles.
  mean_mse_skill, mean_pbias, pinball, crps, crps_skill, coverage
]

hydra:
  output_subdir: null
  job:
    chdir: false

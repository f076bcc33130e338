# @package _global_
# The hourly Posina record in a free run; the last 30% is the test. Give dataset.path.
defaults:
  - override /dataset: posina
  - override /protocol: free_run

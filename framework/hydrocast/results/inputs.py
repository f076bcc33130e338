"""Where a run keeps the data that it was given in memory."""

INPUTS = "inputs"
"""A folder of the run. The settings in `run.json` name its files as `inputs/NAME`."""

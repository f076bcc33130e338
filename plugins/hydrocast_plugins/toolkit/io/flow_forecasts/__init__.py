"""Read another system's flow forecasts, and pair them with a gauge's record."""

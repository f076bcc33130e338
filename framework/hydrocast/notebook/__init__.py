"""Runs as a notebook uses them: they show themselves, plot, and convert to xarray."""

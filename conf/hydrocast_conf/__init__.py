"""Hydra defaults and presets, and the demo record."""

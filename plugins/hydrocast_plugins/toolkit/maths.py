"""Arithmetic for losses, on numpy or torch, whose gradients stay finite on dry or constant flow."""

from hydrocast import Array

SMALLEST_MEAN = 1e-6


def root(values: Array) -> Array:
    """The square root, without its infinite slope at zero. Negative values count as zero."""
    return values.clip(min=1e-24) ** 0.5


def variance(values: Array) -> Array:
    """The population variance, kept above zero so that it can divide."""
    return ((values - values.mean()) ** 2).mean().clip(min=SMALLEST_MEAN**2)

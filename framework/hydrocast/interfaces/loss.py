"""What a loss plugin provides."""

import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from hydrocast.base.settings import Settings

type Array = Any
"""A numpy array or a torch tensor."""


def array_library(values: Array) -> ModuleType:
    """numpy or torch, whichever holds `values`, for functions such as `log10` and `where`."""
    return sys.modules["torch"] if type(values).__module__.startswith("torch") else np


@dataclass(frozen=True, kw_only=True)
class Loss(Settings):
    """An objective to minimise, written once for numpy arrays and torch tensors.

    Its fields are its settings. `simulated` and `observed` are flat and free of gaps.
    Models apply `transform` to the record's flow, and divide the
    result by its standard deviation in training before they take the `distance`, so a threshold
    or a weight means the same on every river. A loss that is a sum over samples defines `errors`;
    any other defines `distance`.
    """

    def transform(self, flow: Array) -> Array:
        """The scale on which flows are compared, and on which a network may predict."""
        return flow

    def inverse(self, values: Array) -> Array:
        """The flow that `transform` turns into `values`."""
        return values

    def errors(self, simulated: Array, observed: Array) -> Array:
        """Each transformed sample's part of the loss, or None if it has no such parts."""
        return None

    def weighted_errors(self, simulated: Array, observed: Array) -> list[tuple[float, Array]]:
        """`errors` in its separate kinds, each with its weight; none if it has no such parts.

        A model may scale each kind by itself, as `anchored_lstm` does by persistence's error.
        """
        errors = self.errors(simulated, observed)
        return [] if errors is None else [(1.0, errors)]

    def distance(self, simulated: Array, observed: Array) -> Array:
        """The loss between transformed flows: 0 for a perfect match, and more for any other."""
        return self.errors(simulated, observed).mean()

    def __call__(self, simulated: Array, observed: Array) -> Array:
        """The loss between two arrays of flow, each put through `transform`."""
        return self.distance(self.transform(simulated), self.transform(observed))

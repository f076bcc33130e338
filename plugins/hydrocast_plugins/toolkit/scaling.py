"""Put inputs and targets on a common scale, using the training period alone."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from hydrocast import Floats, Loss

ROUNDING = 1e-9


@dataclass(frozen=True)
class Scaler:
    """Shifts and divides each column. A constant column is only shifted."""

    offset: Floats
    scale: Floats

    @classmethod
    def standard(cls, rows: Floats) -> Self:
        """To a mean of 0 and a standard deviation of 1 on `rows`, whose gaps are ignored."""
        with warnings.catch_warnings(
            action="ignore"
        ):  # a lead that no weather run reaches is empty
            return cls._of(np.nanmean(rows, axis=0), np.nanstd(rows, axis=0))

    @classmethod
    def min_max(cls, rows: Floats) -> Self:
        """To a range of 0 to 1 on `rows`, whose gaps are ignored."""
        low = np.nanmin(rows, axis=0)
        return cls._of(low, np.nanmax(rows, axis=0) - low)

    @classmethod
    def _of(cls, offset: Floats, scale: Floats) -> Self:
        # A running mean of a constant varies by rounding alone, which must not be magnified.
        return cls(offset, np.where(scale > ROUNDING * np.maximum(abs(offset), 1), scale, 1.0))

    def __call__(self, rows: Floats) -> Floats:
        """The `rows`, of shape (..., columns), on the common scale."""
        return (rows - self.offset) / self.scale


@dataclass(frozen=True)
class Target:
    """The scale on which a loss compares flows. It keeps zero at zero, as KGE's β needs."""

    loss: Loss
    scale: float

    @classmethod
    def of(cls, loss: Loss, training_flow: Floats) -> Self:
        """The transform of `loss`, divided by its standard deviation on `training_flow`."""
        return cls(loss, float(Scaler.standard(loss.transform(training_flow)).scale))

    def encode(self, flow: Floats) -> Floats:
        """A `flow` in the record's unit, on this scale."""
        return np.asarray(self.loss.transform(flow) / self.scale)

    def decode(self, values: Floats) -> Floats:
        """The flow of `values` on this scale, in the record's unit and never negative."""
        return np.maximum(self.loss.inverse(values * self.scale), 0.0)

    def distance(self, simulated: Floats, observed: Floats) -> float:
        """The loss between flows in the record's unit, for calibrating a numpy model."""
        return float(self.loss.distance(self.encode(simulated), self.encode(observed)))

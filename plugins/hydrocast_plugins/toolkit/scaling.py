"""Put inputs and targets on a common scale, using the training period alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hydrocast import Floats, Loss


@dataclass(frozen=True)
class Scaler:
    """Shifts and divides each column. A constant column is only shifted."""

    offset: Floats
    scale: Floats

    @classmethod
    def standard(cls, rows: Floats) -> Self:
        return cls._of(rows, np.nanmean(rows, axis=0), np.nanstd(rows, axis=0))

    @classmethod
    def min_max(cls, rows: Floats) -> Self:
        low = np.nanmin(rows, axis=0)
        return cls._of(rows, low, np.nanmax(rows, axis=0) - low)

    @classmethod
    def _of(cls, rows: Floats, offset: Floats, scale: Floats) -> Self:
        varies = np.nanmax(rows, axis=0) > np.nanmin(rows, axis=0)
        return cls(offset, np.where(varies, scale, 1.0))

    def __call__(self, rows: Floats) -> Floats:
        return (rows - self.offset) / self.scale


@dataclass(frozen=True)
class Target:
    """The scale on which a loss compares flows. It keeps zero at zero, as KGE's β needs."""

    loss: Loss
    scale: float

    @classmethod
    def of(cls, loss: Loss, training_flow: Floats) -> Self:
        return cls(loss, float(Scaler.standard(loss.transform(training_flow)).scale))

    def encode(self, flow: Floats) -> Floats:
        return np.asarray(self.loss.transform(flow) / self.scale)

    def decode(self, values: Floats) -> Floats:
        """Flow in m³/s, never negative."""
        return np.maximum(self.loss.inverse(values * self.scale), 0.0)

    def distance(self, simulated: Floats, observed: Floats) -> float:
        """The loss between flows in m³/s, for calibrating a numpy model."""
        return float(self.loss.distance(self.encode(simulated), self.encode(observed)))

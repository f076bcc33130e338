from dataclasses import dataclass

from hydrocast import Array, Loss


@dataclass(frozen=True, kw_only=True)
class Mae(Loss):
    """Mean absolute error. It trains a model to give the median flow."""

    def errors(self, simulated: Array, observed: Array) -> Array:
        return abs(simulated - observed)


PLUGINS = {"mae": Mae}

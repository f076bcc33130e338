from dataclasses import dataclass

from pydantic import PositiveFloat

from hydrocast import Array, Loss, array_library


@dataclass(frozen=True, kw_only=True)
class Cautious(Loss):
    """Absolute error in which too low a forecast costs more, as it does in flood warning."""

    penalty: PositiveFloat = 3.0
    """How many times more an error costs when the forecast is too low."""

    def errors(self, simulated: Array, observed: Array) -> Array:
        error = simulated - observed
        return array_library(error).maximum(error, -self.penalty * error)

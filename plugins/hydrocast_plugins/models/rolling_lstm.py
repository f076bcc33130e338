from dataclasses import dataclass
from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from hydrocast_plugins.models.lstm import Lstm


@dataclass(frozen=True, kw_only=True)
class RollingLstm(Lstm):
    """The hourly LSTM of Perazzolo et al. 2025: 8 layers of 100 units, fed its own forecasts."""

    layers: PositiveInt = 8
    units: PositiveInt = 100
    dense: NonNegativeInt = 0
    window: PositiveInt = 24
    horizon: PositiveInt = 24
    scaling: Literal["standard", "min_max"] = "min_max"
    epochs: PositiveInt = 200
    patience: PositiveInt = 25
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.001
    decay: Literal["cycle", "plateau", "none"] = "plateau"
    stride: PositiveInt = 6


PLUGINS = {"rolling_lstm": RollingLstm}

"""What the core saves beside a model that was fitted with weather forecasts."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from hydrocast.data.record import Record
from hydrocast.data.variables import Floats, Positions
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.evaluation.weather_bias import WeatherBias
from hydrocast.interfaces.model import State

PREFIX = "hydrocast.weather."
REPEATED = 50
LONG_AGO = pd.Timestamp("1700-01-01")


@dataclass(frozen=True)
class WeatherState:
    """The archive's bias, and some forecasts to repeat if the model's code changes.

    A run folder does not hold the archive, so those forecasts are made as if no run were out.
    """

    bias: WeatherBias
    issues: Positions
    flows: Floats

    @classmethod
    def of(cls, bias: WeatherBias, forecaster: Forecaster, raw: Record, tested: Positions) -> Self:
        issues = tested[-REPEATED:]
        return cls(bias, issues, without_runs(forecaster, raw, issues))

    @classmethod
    def split(cls, state: State) -> tuple[Self | None, State]:
        """The core's part of a saved state, if it has one, and the model's."""
        ours = {name.removeprefix(PREFIX): state[name] for name in state if name.startswith(PREFIX)}
        if not ours:
            return None, state
        issues, flows = ours.pop("issues"), ours.pop("flows")
        rest = {name: state[name] for name in state if not name.startswith(PREFIX)}
        return cls(WeatherBias(**ours), issues, flows), rest

    def arrays(self) -> State:
        arrays = {**vars(self.bias), "issues": self.issues, "flows": self.flows}
        return {PREFIX + name: values for name, values in arrays.items()}


def without_runs(forecaster: Forecaster, raw: Record, issues: Positions) -> Floats:
    """The forecasts that a model makes when no weather run is out."""
    runs = raw.weather_runs and raw.weather_runs.released_by(LONG_AGO)
    return forecaster.forecast(replace(raw, weather_runs=runs), issues).predicted

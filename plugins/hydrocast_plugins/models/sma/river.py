"""A fitted model: its free run, and its forecasts from many issue times at once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import numpy as np
import pandas as pd

from hydrocast import Floats, Positions, Record, State, Task, calendar_day
from hydrocast_plugins.models.sma.correction import Outlook, weights_at
from hydrocast_plugins.models.sma.network import Network, from_arrays, to_arrays
from hydrocast_plugins.models.sma.simulation import outflow
from hydrocast_plugins.models.sma.weather import Climate, Forcing, forcing

DRY = 1e-9  # m³/s: less than this is no flow


@dataclass(frozen=True)
class River:
    network: Network
    climate: Climate
    # The weather to assume on each day of the year: (stations, 3, days).
    normals: Floats = field(default_factory=lambda: np.empty(0))
    # Rows of a lead and its weights, as `fit_correction` gives them.
    correction: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def from_state(cls, state: State) -> Self:
        climate = Climate(*(state[key].item() for key in ("evaporation", "latitude", "snow")))
        return cls(from_arrays(state), climate, state["normals"], state["correction"])

    def state(self) -> State:
        own = {**vars(self.climate), "normals": self.normals, "correction": self.correction}
        return {**to_arrays(self.network), **{key: np.asarray(v) for key, v in own.items()}}

    @property
    def stations(self) -> list[str]:
        return sorted({element.station for element in self.network if element.is_subbasin})

    def weather(self, record: Record) -> Callable[[str], Forcing]:
        return cache(lambda station: forcing(self.climate.drivers(record, station)))

    def simulate(self, record: Record) -> Floats:
        """The flow at every step of the record, from its weather alone."""
        return _wet(outflow(self.network, self.weather(record), record.step).past[:, 0])

    def forecast(self, record: Record, issues: Positions, task: Task) -> Floats:
        return self.outlook(record, issues, task).corrected(
            *weights_at(task.leads, self.correction)
        )

    def outlook(self, record: Record, issues: Positions, task: Task) -> Outlook:
        """Run through the record once, and from the stores at each issue on to its leads."""
        rising, order = np.unique(issues, return_inverse=True)
        valid = rising + np.arange(1, task.leads[-1] + 1)[:, None]
        clock = record.times[0] + np.arange(valid.max() + 1) * record.step.to_timedelta64()
        days = calendar_day(pd.DatetimeIndex(clock))

        def weather(station: str) -> Forcing:
            past = self.climate.drivers(record, station)
            usual = self.normals[self.stations.index(station)]
            ahead = past[:, valid] if task.future_weather else usual[:, days[valid]]
            return forcing(past, ahead, rising)

        flow = outflow(self.network, weather, record.step)
        at_leads = flow.ahead[np.array(task.leads) - 1].T
        return Outlook.of(_wet(flow.at_issues[order]), _wet(at_leads[order]), record.flow[issues])


def _wet(flow: Floats) -> Floats:
    return np.where(flow < DRY, 0.0, flow)

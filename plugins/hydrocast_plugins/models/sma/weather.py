"""The three series that drive a subbasin: precipitation, temperature and evaporative demand."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from hydrocast import Floats, Positions, Record, calendar_day, variable_of
from hydrocast_plugins.models.sma.series import Series

Evaporation = Literal["given", "hargreaves", "oudin", "constant", "none"]

DAY = pd.Timedelta(days=1)
LATENT_HEAT = 2.45  # MJ per mm of water on a square metre
CONSTANT_DEMAND = 2.0  # mm per day
NO_FROST = 99.0  # °C: stands in for the temperature where there is to be no snow


class Forcing(NamedTuple):
    precip: Series  # mm per step
    temp: Series  # °C
    demand: Series  # mm per step


def at_station(record: Record, variable: str, station: str = "") -> Floats | None:
    """The station's own column if there is one, else the mean over all stations."""
    for column in record.data:
        if str(column).casefold() == f"{variable}:{station}".casefold():
            return record.data[column].to_numpy()
    return record.variable(variable)


def stations_of(record: Record) -> set[str]:
    columns = (str(column) for column in record.data if variable_of(str(column)) != column)
    return {column.partition(":")[2].casefold() for column in columns}


def temperature(record: Record, station: str = "") -> Floats | None:
    mean, low, high = (at_station(record, name, station) for name in ("temp", "tmin", "tmax"))
    return (low + high) / 2 if mean is None and low is not None and high is not None else mean


def daily_range(record: Record, station: str = "") -> Floats:
    """The range of temperature in the day that ends with each step; zero if it is unknown."""
    temp = temperature(record, station)
    low, high = at_station(record, "tmin", station), at_station(record, "tmax", station)
    if low is None or high is None:
        low = high = np.zeros(len(record)) if temp is None else temp
    spread = _last_day(high, record).max() - _last_day(low, record).min()
    return spread.to_numpy().clip(min=0)


def _last_day(values: Floats, record: Record) -> "pd.api.typing.Rolling[pd.Series[float]]":
    # Not the calendar day, whose later hours a forecast may not see.
    return pd.Series(values).rolling(max(DAY // record.step, 1), min_periods=1)


def extraterrestrial_radiation(day: Positions, latitude: float) -> Floats:
    """In MJ/m² on each day of the year, counted from 1. FAO paper 56, equation 21."""
    season, phi = 2 * np.pi * day / 365, np.radians(latitude)
    declination = 0.409 * np.sin(season - 1.39)
    sunset = np.arccos((-np.tan(phi) * np.tan(declination)).clip(-1, 1))
    height = sunset * np.sin(phi) * np.sin(declination)
    height += np.cos(phi) * np.cos(declination) * np.sin(sunset)
    return 24 * 60 / np.pi * 0.0820 * (1 + 0.033 * np.cos(season)) * height


@dataclass(frozen=True)
class Climate:
    """How a record's weather is read. It is settled once, on the training period."""

    evaporation: Evaporation
    latitude: float
    snow: bool

    def drivers(self, record: Record, station: str) -> Floats:
        """Precipitation, temperature and demand, with shape (3, steps)."""
        precip, temp = at_station(record, "precip", station), temperature(record, station)
        assert precip is not None
        air = temp if self.snow else np.full(len(record), NO_FROST)
        return np.array([precip.clip(min=0), air, self._demand(record, station).clip(min=0)])

    def _demand(self, record: Record, station: str) -> Floats:
        days = record.step / DAY
        if self.evaporation in ("constant", "none"):
            return np.full(len(record), CONSTANT_DEMAND * days * (self.evaporation == "constant"))
        if self.evaporation == "given":
            return np.asarray(at_station(record, "pet", station))
        mean = _last_day(np.asarray(temperature(record, station)), record).mean().to_numpy()
        radiation = extraterrestrial_radiation(np.arange(1, 367), self.latitude)
        energy = radiation[calendar_day(record.times)] / LATENT_HEAT * days
        if self.evaporation == "oudin":
            return energy * (mean + 5) / 100
        return 0.0023 * energy * (mean + 17.8) * np.sqrt(daily_range(record, station))


def forcing(past: Floats, ahead: Floats | None = None, issues: Positions | None = None) -> Forcing:
    """From `Climate.drivers`, and for forecasts the same with shape (3, steps ahead, issues)."""
    if ahead is None or issues is None:
        ahead, issues = np.empty((3, 0, 0)), np.empty(0, np.intp)
    pairs = zip(np.ascontiguousarray(past), np.ascontiguousarray(ahead), strict=True)
    return Forcing(*(Series(own.reshape(-1, 1), later, issues) for own, later in pairs))

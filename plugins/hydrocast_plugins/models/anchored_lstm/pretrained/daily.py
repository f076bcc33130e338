"""The series that the pretrained network reads, and running statistics of them."""

from typing import NamedTuple, Self

import numpy as np

from hydrocast import Floats, Record
from hydrocast_plugins.toolkit.running import mean_temperature, means

YEAR = 365.2425


class Daily(NamedTuple):
    """A value for each day, with no gaps. An absent variable is None."""

    days: Floats  # since 1970
    flow: Floats
    is_filled: Floats  # 1 where the flow is an estimate
    precip: Floats | None  # mm
    temp: Floats | None  # °C
    sun: Floats | None  # in any unit: the radiation, or else the day's range of temperature

    @classmethod
    def of(cls, record: Record) -> Self:
        days = record.times.to_numpy().astype("datetime64[D]").astype(float)
        precip, *temps = map(record.variable, ("precip", "temp", "tmin", "tmax"))
        is_filled = record.filled["flow"].to_numpy(float)
        temp = mean_temperature(*temps)
        return cls(days, record.flow.clip(min=0), is_filled, precip, temp, _sun(record))

    def part(self, days: slice) -> Daily:
        return Daily._make(None if values is None else values[days] for values in self)

    def weather(self) -> tuple[Floats, Floats]:
        """Precipitation and temperature, with zeros for an absent one."""
        none = np.zeros(len(self.days))
        precip = none if self.precip is None else self.precip.clip(min=0)
        return precip, none if self.temp is None else self.temp

    def sunshine(self) -> Floats:
        """How much brighter each day is than the last month's, in standard deviations."""
        if self.sun is None:
            return np.zeros(len(self.days))
        excess = self.sun - means(self.sun, (30,))[0]
        return excess / np.sqrt(means(excess**2, (60,))[0] + 0.01)


def _sun(record: Record) -> Floats | None:
    """Cloud today is a sign of rain tonight, and a cloudy day has a small range of temperature."""
    radiation, net, low, high = map(
        record.variable, ("radiation", "net_solar_radiation", "tmin", "tmax")
    )
    if radiation is not None or net is not None:
        return net if radiation is None else radiation
    # Some sources give the day's mean as both its lowest and its highest.
    return None if low is None or high is None or (low == high).all() else high - low


def correlation(first: Floats, second: Floats) -> float:
    """It is 0 if either series is constant."""
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-9))

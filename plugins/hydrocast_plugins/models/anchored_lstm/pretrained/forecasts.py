"""The weather ahead as the pretrained network reads it: rain and temperature."""

from typing import NamedTuple, Self

import numpy as np

from hydrocast import RAIN_CORRELATION, Ahead, Floats, Positions, columns_of
from hydrocast_plugins.models.anchored_lstm.pretrained.daily import Daily
from hydrocast_plugins.toolkit.running import mean_temperature, means

DAYS = len(RAIN_CORRELATION)
PAST_TERMS, TERMS = 6, 11


def weather_in(ahead: Ahead) -> tuple[Floats, Floats]:
    """The rain and the temperature as (issues, leads), with NaN where they are not ahead."""
    precip, *temps = map(ahead.variable, ("precip", "temp", "tmin", "tmax"))
    temp, absent = mean_temperature(*temps), np.full(ahead.values.shape[:2], np.nan)
    return absent if precip is None else precip.clip(min=0), absent if temp is None else temp


class Forecasts(NamedTuple):
    """The weather forecasts, each as (issues, leads). Rain is given as its root."""

    days: Positions  # of the run, from 0
    rain: Floats  # the members' mean
    terms: Floats  # with one more axis: the rain that has fallen, and then more of the forecast
    temp: Floats

    @classmethod
    def of(cls, ahead: Ahead, daily: Daily) -> Self:
        """`ahead` starts at lead 0, and ends a day after the last lead."""
        assert ahead.ages is not None
        roots = np.full((*ahead.ages.shape, 1), np.nan)
        if columns := columns_of(["precip"], ahead.columns):  # all stations share one forecast
            roots = np.sqrt(ahead.values[..., ahead.columns.index(columns[0])].clip(min=0))
        mean, spread = roots.mean(axis=2), roots.std(axis=2)[:, 1:-1]
        rain, is_first = mean[:, 1:-1], ahead.leads[1:-1] == 1
        fallen = means(np.sqrt(daily.weather()[0]), (1, 7, 60))
        today, *lately = (values[ahead.issues, None] for values in fallen)
        # A forecast's days may start some hours before or after those of the observed rain.
        earlier, later = (np.nan_to_num(day - rain) for day in (mean[:, :-2], mean[:, 2:]))
        terms = np.broadcast_arrays(
            *(1, is_first, today * is_first, today, *lately),
            *(rain, earlier, earlier * is_first, later, spread),
        )
        days, temp = ahead.ages[:, 1:-1].clip(max=DAYS - 1), weather_in(ahead)[1][:, 1:-1]
        return cls(days, rain, np.stack(terms, axis=-1), temp)

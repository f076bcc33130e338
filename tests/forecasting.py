"""Made-up weather forecasts, and shortcuts for reading them."""

import numpy as np
import pandas as pd

from support import load, river, save


def archive_of(frame, days=3, members=1, error=0.8, seed=0):
    """A run at the start of each day. Its rain is mixed with another day's, more so later on."""
    rng, parts = np.random.default_rng(seed), []
    for day in range(days):
        coming = frame.shift(-day)[: len(frame) - days]
        share = error * (day + 3) / (day + 6)
        rain = (1 - share) * coming.precip + share * rng.permutation(coming.precip)
        temp = coming.temp + rng.normal(0, 2 * error, len(coming))
        for member in range(members):
            times = {
                "issue_time": coming.index,
                "valid_time": coming.index + pd.Timedelta(days=day),
            }
            scatter = rng.lognormal(0, 0.3, len(coming)) if members > 1 else 1
            weather = {"precip_mm": (rain * scatter).round(2), "temp_c": temp.round(1)}
            parts.append(pd.DataFrame({**times, "member": member, **weather}))
    return pd.concat(parts).set_index("issue_time")


def record_with(archive, frame=None, **settings):
    """A river from 1 January 2000, read with the forecasts in the file or folder `archive`."""
    path = save(river(40) if frame is None else frame)
    return load("table", path=path, weather_forecasts=archive, **settings)["river"]


def said(record, variable="precip", member=0):
    """What each run says, as {time it came out: {stamp: value}}, with times as `day hour`."""
    runs = record.weather_runs
    values = runs.values[:, :, member, runs.variables.index(variable)]

    def short(time):
        return f"{pd.Timestamp(time):%d %H}"

    return {
        short(released): {
            short(first + step * record.step): round(float(value), 3)
            for step, value in enumerate(run)
            if not np.isnan(value)
        }
        for released, first, run in zip(runs.released, runs.first_valid, values, strict=True)
    }

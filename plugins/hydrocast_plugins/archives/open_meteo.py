"""Replies saved from Open-Meteo's forecast and ensemble APIs."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta, timezone
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hydrocast import Archive, ForecastRows, HydrocastError, Record, RowsLoader
from hydrocast.sheets import read_text
from hydrocast_plugins.toolkit.io.forecasts.keys import time_in_name
from hydrocast_plugins.toolkit.io.forecasts.places import nearest
from hydrocast_plugins.toolkit.io.forecasts.weather import Weather, in_our_units, no_weather

# An hour's rain and radiation are those of the hour before its stamp.
NAMES = {
    "hourly": {
        "precipitation": "precip",
        "temperature_2m": "temp",
        "shortwave_radiation": "radiation",
        "et0_fao_evapotranspiration": "pet",
    },
    "daily": {
        "precipitation_sum": "precip",
        "temperature_2m_mean": "temp",
        "temperature_2m_min": "tmin",
        "temperature_2m_max": "tmax",
        "shortwave_radiation_sum": "radiation",
        "et0_fao_evapotranspiration": "pet",
    },
}
# After a variable's name may come a member's number and a weather model's name, but not these.
MEMBER = r"(?!_(?:probability|hours|type|instant|spread|anomaly|previous|min|max|clear))(_\w+)?"
FIRST_TIME = (
    "An Open-Meteo reply with no time in its name is taken as issued at its first time. "
    "If it was saved later, or has past days, name it as in 2026-06-01T0600.json."
)


@dataclass(frozen=True, kw_only=True)
class OpenMeteoArchive(Archive):
    """Weather forecasts in JSON, as Open-Meteo's forecast and ensemble APIs give them."""

    suffixes = (".json",)

    def open(self, path: Path) -> dict[str, RowsLoader]:
        return {"": partial(self._rows, path)}

    def _rows(self, path: Path, record: Record) -> ForecastRows:
        try:
            content = json.loads(read_text(path))
            replies = content if isinstance(content, list) else [content]
            if reason := replies[0].get("reason"):
                raise HydrocastError(f"{path} is Open-Meteo's error '{reason:.120}'. Get it again.")
            places = np.array([[reply["latitude"], reply["longitude"]] for reply in replies])
            place, note = nearest(path, places[:, 0], places[:, 1], record)
            return self._of_reply(path, replies[place], note)
        except ValueError, LookupError, TypeError, AttributeError:
            raise HydrocastError(
                f"{path} is not a whole reply from Open-Meteo. Get it again, or take it away."
            ) from None

    def _of_reply(self, path: Path, reply: dict[str, Any], note: str) -> ForecastRows:
        found = {step: _series(reply.get(step, {}), names) for step, names in NAMES.items()}
        step = max(
            found, key=lambda s: ("precip" in {v for v, _ in found[s].values()}, bool(found[s]))
        )
        if not found[step]:
            raise no_weather(path, [name for step in NAMES for name in reply.get(step, ())])
        zone = timezone(timedelta(seconds=reply["utc_offset_seconds"]))
        valid, named = _times(reply[step]["time"], zone), time_in_name(path)
        if now := reply.get("current", reply.get("current_weather", {})).get("time"):
            issued, guess = _times([now], zone)[0], ""
        elif named is None:
            issued, guess = valid[0], FIRST_TIME
        else:
            issued, guess = named.tz_localize("UTC" if path.stem.endswith("Z") else zone), ""
        members: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, (variable, member) in found[step].items():
            weather = Weather(variable, reply.get(f"{step}_units", {}).get(name, ""))
            values = np.array(reply[step][name], float)
            members[member][variable] = in_our_units(path, weather, values, self.units)[0]
        times = {"issue_time": issued, "valid_time": valid}
        table = pd.concat(pd.DataFrame({**times, "member": m, **w}) for m, w in members.items())
        table, notes = table.set_axis(np.zeros(len(table), int)), tuple(filter(None, [note, guess]))
        return ForecastRows(path, table, names_days=step == "daily", has_past=True, notes=notes)


def _series(block: dict[str, Any], names: dict[str, str]) -> dict[str, tuple[str, str]]:
    """For each series that we take, its variable and its member."""
    return {
        series: (variable, match[1] or "")
        for series in block
        for name, variable in names.items()
        if (match := re.fullmatch(name + MEMBER, series))
    }


def _times(stamps: list[Any], zone: timezone) -> pd.DatetimeIndex:
    """A reply keeps one offset from UTC throughout, whatever the zone's summer time does."""
    if isinstance(stamps[0], str):
        return pd.to_datetime(stamps, format="ISO8601").tz_localize(zone)
    return pd.to_datetime(stamps, unit="s", utc=True).tz_convert(zone)


PLUGINS = {"open_meteo_archive": OpenMeteoArchive}

"""The weather in an archive: what each name means, and its values in our units."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrocast import Floats, HydrocastError, unknown
from hydrocast_plugins.toolkit.io.column_names import recognise
from hydrocast_plugins.toolkit.io.units import UNITS, parse_unit

AMOUNTS = ("precip", "pet")
VARIABLES = [name for name in UNITS if name != "flow"]
TOTAL = re.compile(r"(?i)(?<![a-z])(acc|accum|accumulated|cum|cumul|cumulative)(?![a-z])[_ ]?")
FORECAST = re.compile(r"(?i)[_ .](fc|fcst|forecast)(?![a-z])|^(fc|fcst|forecast)[_ .]")
# The names of weather models and of the CF conventions.
OWN_NAMES = {
    "precip": "apcp apcp_surface prate precipitation_surface lwe_thickness_of_precipitation_amount "
    "precipitation_flux lwe_precipitation_rate",
    "temp": "2t tmp2m tmp_2m tmp_2maboveground",
    "tmin": "mn2t mn2t24",
    "tmax": "mx2t mx2t24",
    "pet": "et0_fao_evapotranspiration",
    "": "e",  # ECMWF's actual evaporation, which is negative
}
SECOND, DAY = pd.Timedelta(seconds=1), pd.Timedelta(days=1)
DRIZZLE_MM = 0.1


class Weather(NamedTuple):
    """What a name says. `variable` is empty if it is no weather that we take."""

    variable: str
    unit: str = ""
    is_total: bool = False

    @classmethod
    def named(cls, name: str, unit: str = "") -> Weather:
        plain, totals = TOTAL.subn("", FORECAST.sub("", name))
        for variable, names in OWN_NAMES.items():
            if plain.lower() in names.split():
                return cls(variable, unit)
        meaning = recognise(plain)
        is_ours = meaning.variable in VARIABLES and not meaning.station
        return cls(meaning.variable * is_ours, unit or meaning.unit, bool(totals))


def in_our_units(
    path: Path, weather: Weather, values: Floats, units: Mapping[str, str]
) -> tuple[Floats, bool]:
    """The values in mm, °C or W/m², and whether they are mm a second. `units` are the user's."""
    for name in units.keys() - {*VARIABLES}:
        raise unknown("dataset.forecast_units variable", name, VARIABLES)
    variable, stated = weather.variable, units.get(weather.variable, weather.unit)
    remedy = f"State its unit, as in dataset.forecast_units.{variable}={UNITS[variable][0]}."
    if not stated:
        wet = values[values > 0]
        # Drizzle in mm is rounded; rain in metres needs more decimals.
        is_tiny = len(wet) > 2 and wet.max() < DRIZZLE_MM and not np.allclose(wet.round(2), wet)
        if variable == "precip" and is_tiny:
            cause = f"the rain is at most {wet.max():.2g}, which may be in metres."
            raise HydrocastError(f"{path}: {cause} Set dataset.forecast_units.precip to m or mm.")
        return values, False
    if not (unit := parse_unit(variable, stated.removesuffix(" of water equivalent"))):
        raise HydrocastError(f"{path}: '{stated:.40}' is no known unit of {variable}. {remedy}")
    is_rate = variable in AMOUNTS and unit.seconds is not None
    # Radiation that is given as energy is a day's.
    step = DAY if variable == "radiation" else SECOND
    return unit.convert(values, step, is_rate or variable == "radiation"), is_rate


def no_weather(path: Path, names: list[str]) -> HydrocastError:
    return HydrocastError(
        f"{path} has no weather that is known by name, only {', '.join(names):.200}. "
        "Name it as in precip_mm or temp_c."
    )

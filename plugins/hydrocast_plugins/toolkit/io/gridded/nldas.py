"""What NLDAS-2 holds, and how its hours in UTC become local days."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrocast import Floats, HydrocastError, Record
from hydrocast_plugins.toolkit.io.units import parse_unit

# Cells are numbered row by row from the south-west corner.
CELL, SOUTH, WEST, ROWS, COLUMNS = 0.125, 25.0, -125.0, 224, 464
FIRST_YEAR = 1979
HOUR = pd.Timedelta(hours=1)

# Meridians close to the western borders of the Eastern, Central and Mountain time zones.
ZONE_BORDERS = (-86.0, -102.5, -114.5)


class NldasVariable(NamedTuple):
    """How NLDAS-2 stores one of our variables."""

    names: tuple[str, str]  # in versions 2.0 and 002
    unit: str
    is_total: bool  # of the hour before the stamp; otherwise an instant


VARIABLES = {
    "precip": NldasVariable(("Rainf", "APCP"), "kg/m²", is_total=True),
    "temp": NldasVariable(("Tair", "TMP"), "K", is_total=False),
    "pet": NldasVariable(("PotEvap", "PEVAP"), "kg/m²", is_total=True),
    "radiation": NldasVariable(("SWdown", "DSWRF"), "W/m²", is_total=False),
}


HourReader = Callable[[Record], tuple[pd.DataFrame, list[str]]]
"""Gives a basin's hourly weather in our units, on distinct UTC stamps, and notes on its source."""


def in_our_units(variable: str, values: Floats, stated_unit: str, file: object) -> Floats:
    """Convert hourly values to mm, °C or W/m², with NaN for fill values.

    Args:
        variable: A key of `VARIABLES`.
        values: The numbers as stored.
        stated_unit: The file's unit, or "" for the one that NLDAS-2 uses.
        file: The file to name if that unit is unknown.
    """
    usual = VARIABLES[variable].unit
    if (unit := parse_unit(variable, stated_unit or usual)) is None:
        raise HydrocastError(
            f"{file} gives {variable} in '{stated_unit}'; hourly NLDAS-2 forcing has {usual}. "
            "Download NLDAS_FORA0125_H, or move the file out of dataset.nldas."
        )
    converted = unit.convert(values, HOUR, per_second=variable == "radiation")
    converted[(values <= -999) | (values > 1e19)] = np.nan  # −9999 in 2.0, and 1e20 in 002
    return converted


def cell_steps[Degrees: (float, Floats)](degrees: Degrees, edge: float) -> Degrees:
    """The row or column numbers of cell centres, which on the NLDAS-2 grid are almost whole.

    Args:
        degrees: Latitudes or longitudes.
        edge: `SOUTH` for latitudes, and `WEST` for longitudes.
    """
    return ((degrees + 180) % 360 - 180 - edge) / CELL - 0.5


def cell_at(longitude: float, latitude: float) -> int:
    """The number of the cell that holds a point, given in degrees."""
    return round(cell_steps(latitude, SOUTH)) * COLUMNS + round(cell_steps(longitude, WEST))


def standard_offset(longitude: float) -> int:
    """Hours from UTC to the standard time that is usual at a longitude in North America."""
    return -5 - sum(longitude < border for border in ZONE_BORDERS)


def local_days(hours: pd.DataFrame, utc_offset: int) -> pd.DataFrame:
    """Daily weather from hourly. A day that lacks any of its 24 hours is missing.

    Args:
        hours: Columns of `VARIABLES` in mm, °C and W/m², on distinct UTC stamps.
        utc_offset: Hours from UTC to the clock of the days.

    Returns:
        Each day's totals and means, stamped at its start. `temp` also gives `tmin` and `tmax`.
    """
    local = hours.index.to_numpy().astype("datetime64[h]").astype(np.int64) + utc_offset
    first, last = (local.min() - 1) // 24, local.max() // 24
    days = {}
    for name in hours.columns:
        table = np.full((last - first + 1, 24), np.nan)
        table.flat[local - 24 * first - VARIABLES[name].is_total] = hours[name].to_numpy()
        days[name] = table.sum(axis=1) if VARIABLES[name].is_total else table.mean(axis=1)
        if name == "temp":
            days |= {"tmin": table.min(axis=1), "tmax": table.max(axis=1)}
        if name == "pet":  # dew offsets evaporation within a day, but demand is never negative
            days[name] = np.maximum(days[name], 0)
    dates = np.arange(first, last + 1).astype("datetime64[D]").astype("datetime64[us]")
    return pd.DataFrame(days, pd.DatetimeIndex(dates))

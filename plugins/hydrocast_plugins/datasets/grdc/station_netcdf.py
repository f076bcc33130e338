"""GRDC's NetCDF export, which holds many gauges on one time axis."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast import HydrocastError
from hydrocast.sheets import stated_number
from hydrocast_plugins.datasets.grdc.station import Flows, Station, flow_factor
from hydrocast_plugins.toolkit.io.cf_time import decode_times

USUAL_TIME = "days since 1700-01-01"  # some exports leave it unsaid
VALUES_AT_ONCE = 4_000_000


def read_stations(path: Path, is_wanted: Callable[[Station], bool]) -> list[Station]:
    """The gauges in an export; none if the file is something else.

    The export is stored day by day, so one pass here takes the flows of all wanted gauges.
    """
    try:
        with netCDF4.Dataset(path) as file:
            if "runoff_mean" not in file.variables:
                return []
            stations = _stations(path, file)
            wanted = [position for position, one in enumerate(stations) if is_wanted(one)]
            time, flow = file["time"], file["runoff_mean"]
            stamps = decode_times(time[:], getattr(time, "units", USUAL_TIME))
            dates = pd.DatetimeIndex(stamps).normalize()
            factor = flow_factor(getattr(flow, "units", ""), path)
            for position, values in zip(wanted, _columns(flow, wanted), strict=True):
                read = partial(_flows, dates, values, factor)
                stations[position] = replace(stations[position], read=read)
            return stations
    except (OSError, RuntimeError, IndexError, ValueError, OverflowError) as error:
        raise HydrocastError(
            f"{path} is not a whole GRDC NetCDF export ({getattr(error, 'strerror', error)}). "
            "Download it again, or move it out of dataset.path."
        ) from None


def _stations(path: Path, file: netCDF4.Dataset) -> list[Station]:
    texts = {"river": "river_name", "name": "station_name", "country": "country"}
    numbers = {"latitude": "geo_y", "longitude": "geo_x", "area_km2": "area", "altitude_m": "geo_z"}
    gauges: list[dict[str, Any]] = [{"id": str(int(number))} for number in file["id"][:]]
    for fact, name in (texts | numbers).items():
        if name in file.variables:
            for gauge, value in zip(gauges, file[name][:], strict=True):
                gauge[fact] = stated_number(value) if fact in numbers else str(value).strip(" -")
    return [Station(file=path, **gauge) for gauge in gauges]


def _columns(flow: Any, wanted: list[int]) -> NDArray[np.floating]:
    """The wanted gauges' values, as gauges × days."""
    flow.set_auto_mask(False)
    if flow.dimensions[0] == "id":
        return flow[wanted] if wanted else np.empty(0)
    days, gauges = flow.shape
    columns = np.empty((len(wanted), days), flow.dtype)
    step = max(VALUES_AT_ONCE // max(gauges, 1), 1)
    for start in range(0, days if wanted else 0, step):
        columns[:, start : start + step] = flow[start : start + step][:, wanted].T
    return columns


def _flows(dates: pd.DatetimeIndex, stored: NDArray[np.floating], factor: float) -> Flows:
    # Undo float32 where it holds three decimals, so that the text file's flows come back.
    decimal = stored.astype(float).round(3)
    values = np.where(decimal.astype(stored.dtype) == stored, decimal, stored)
    return Flows(pd.Series(np.where(stored == -999, np.nan, values * factor), dates))

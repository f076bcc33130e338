"""Write an xarray Dataset as NetCDF, and what it says of each basin as a table of gauges."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hydrocast.base.errors import HydrocastError
from hydrocast.data.gauges import ID_HEADERS

ID_NAMES = (*ID_HEADERS, "feature_id")
AREAS = ("area", "drainage_area", "basin_area", "catchment_area")
KM2_PER = {"": 1.0, "km2": 1.0, "m2": 1e-6, "ha": 0.01, "mi2": 2.589988110336}
UNIT_IN_NAME = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")


def write_netcdf(arrays: xr.Dataset, file: Path) -> None:
    """Write the values whole, whatever packing they had in the file that they came from."""
    arrays = arrays.reset_index(
        [name for name in arrays.dims if isinstance(arrays.indexes.get(name), pd.MultiIndex)]
    )
    variables = dict(_storable(name, variable) for name, variable in arrays.variables.items())
    if (ids := _ids(arrays)) is not None:  # so that the reader takes the ids of `gauges_of`
        variables[str(ids.name)].attrs["cf_role"] = "timeseries_id"
    xr.Dataset(variables, attrs=_texts(arrays.attrs)).to_netcdf(file, engine="netcdf4")


def gauges_of(arrays: xr.Dataset, name: str) -> pd.DataFrame | None:
    """By basin, the variables and coordinates that do not change with time, if there are any."""
    ids = _ids(arrays)
    dims, basins = ((), [name]) if ids is None else (ids.dims, np.ravel(ids.astype(str)))
    columns = {}
    for key, variable in arrays.variables.items():
        is_id = ids is not None and key in (ids.name, *dims)
        if variable.dims in (dims, ()) and variable.dtype.kind in "biufOUST" and not is_id:
            values = np.broadcast_to(variable.to_numpy(), len(basins))
            if str(key).lower() in AREAS and "area_km2" not in arrays.variables:
                columns["area_km2"] = values * _km2_per(variable, f"{name}[{key!r}]")
            elif key not in ID_NAMES:
                columns[str(key)] = values.astype(str) if values.dtype.kind == "S" else values
    return pd.DataFrame(columns, pd.Index(basins, name="basin")) if columns else None


def _ids(arrays: xr.Dataset) -> xr.DataArray | None:
    """The variable that names the basins: by its role, by its name, or as the other dimension."""
    times = {dim for v in arrays.variables.values() if _holds_times(v) for dim in v.dims}
    fixed = [name for name, v in arrays.variables.items() if v.ndim < 2 and not times & {*v.dims}]
    beside_time = {v.dims for v in arrays.data_vars.values() if v.ndim == 2 and times & {*v.dims}}
    found = [
        *(name for name in fixed if arrays[name].attrs.get("cf_role") == "timeseries_id"),
        *(name for name in ID_NAMES if name in fixed),
        *(name for name in fixed if any(name in dims for dims in beside_time)),
    ]
    return arrays[found[0]] if found else None


def _holds_times(variable: xr.Variable[Any, Any]) -> bool:
    return variable.ndim == 1 and (variable.dtype.kind == "M" or variable.dims == ("time",))


def _km2_per(area: xr.Variable[Any, Any], name: str) -> float:
    stated = str(area.attrs.get("units", ""))
    if (unit := re.sub(r"[\s^*]", "", stated.lower()).replace("²", "2")) not in KM2_PER:
        raise HydrocastError(f"{name} has the unknown unit '{stated}'. Give the area in km2.")
    return KM2_PER[unit]


def _storable(name: Hashable, variable: xr.Variable[Any, Any]) -> tuple[str, xr.Variable[Any, Any]]:
    """A variable with a name, attributes and values that NetCDF takes."""
    name, attrs, values = str(name), _texts(variable.attrs), variable.to_numpy()
    if name not in variable.dims and (named := UNIT_IN_NAME.fullmatch(name)):
        name, attrs = named[1], {"units": named[2]} | attrs
    if isinstance(variable.dtype, pd.PeriodDtype):
        values = pd.PeriodIndex(values).start_time.to_numpy()
    elif isinstance(variable.dtype, pd.DatetimeTZDtype):
        values, clock = _on_one_clock(pd.DatetimeIndex(variable.data))
        attrs |= clock
    elif values.dtype == object and isinstance(values.flat[0], str | float):
        values = np.where(pd.isna(values), "", values).astype(str)
    return name.replace("/", "_"), xr.Variable(variable.dims, values, attrs)


def _on_one_clock(times: pd.DatetimeIndex) -> tuple[np.ndarray, dict[str, str]]:
    """Zoned times as seconds in standard time, and their unit. Days keep their dates."""
    wall, utc = times.tz_localize(None), times.tz_convert(None)
    if wall.is_normalized:
        return wall.to_numpy(), {}
    offset = (wall - utc).min()
    hours, minutes = divmod(abs(offset) // pd.Timedelta(minutes=1), 60)
    zone = f"{'-' if offset < pd.Timedelta(0) else '+'}{hours:02}:{minutes:02}"
    seconds = (utc + offset - pd.Timestamp(0)).total_seconds()
    return seconds.to_numpy(), {"units": f"seconds since 1970-01-01 00:00:00 {zone}"}


def _texts(attrs: dict[Hashable, object]) -> dict[str, object]:
    """The attributes that a reader may need: texts, and the code for a gap."""
    gaps = ("_FillValue", "missing_value", "scale_factor", "add_offset")
    return {str(k): v for k, v in attrs.items() if isinstance(v, str) or k in gaps}

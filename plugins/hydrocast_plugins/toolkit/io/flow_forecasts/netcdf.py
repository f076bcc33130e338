"""Flow forecasts in CF NetCDF, as Delft-FEWS and the National Water Model also write it."""

from collections.abc import Hashable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hydrocast import HydrocastError, unknown
from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported
from hydrocast_plugins.toolkit.io.flow_forecasts.stated import Reading, StatedFlows, names_flow
from hydrocast_plugins.toolkit.io.forecasts.arrays import axis_names, is_dated, opened
from hydrocast_plugins.toolkit.io.forecasts.keys import lead_unit, time_in_name

CF_FLOW = "water_volume_transport_in_river_channel"


def open_netcdf(path: Path, settings: Imported) -> dict[str, Reading]:
    with _opened(path) as data:
        if "basin" not in (keys := _keys(data, settings)):
            return {"": partial(_stated, path, None, settings)}
        ids = np.ravel(data[keys["basin"]]).astype(str)
    return {str(one).strip(): partial(_stated, path, i, settings) for i, one in enumerate(ids)}


def _opened(path: Path) -> xr.Dataset:
    return opened(path, partial(xr.open_dataset, engine="netcdf4", decode_timedelta=True))


def _keys(data: xr.Dataset, settings: Imported) -> dict[str, Hashable]:
    for key, name in settings.columns.items():
        if name not in data.variables:
            raise unknown(
                f"variable for {settings.group}.columns.{key}:", name, map(str, data.variables)
            )
    keys = axis_names(data)
    for name in {"quantile", "percentile"}.intersection(data.variables):
        keys["quantile"] = name
    return {**keys, **settings.columns}


def _stated(path: Path, place: int | None, settings: Imported) -> StatedFlows:
    with _opened(path) as whole:
        keys = _keys(whole, settings)
        data = (
            whole.isel(dict.fromkeys(whole[keys["basin"]].dims, place))
            if place is not None
            else whole
        )
        flow, times = (
            data[keys.get("flow") or _flow_name(path, data, settings)],
            _times(path, data, keys),
        )
        label = keys.get("quantile", keys.get("member"))
        axes = [axis for axis in data[label].dims if axis in flow.dims] if label else []
        known = {*axes, *(axis for time in times.values() for axis in time.dims)}
        if other := [axis for axis in flow.dims if axis not in known and flow.sizes[axis] > 1]:
            raise HydrocastError(
                f"{path} has the dimension '{other[0]}', which is not known as a time, a member or "
                f"a gauge. Name it in {settings.group}.columns, or keep one of its values."
            )
        flow, *spread = (a.transpose(..., *axes) for a in xr.broadcast(flow, *times.values()))
        first = dict.fromkeys(axes, 0)
        table = pd.DataFrame(
            {n: a.isel(first).to_numpy().ravel() for n, a in zip(times, spread, strict=True)}
        )
        flows = flow.to_numpy().astype(float).reshape(len(table), -1)
        labels = tuple(np.ravel(data[label]).tolist()) if axes else (0,)
        is_mean = "mean" in flow.attrs.get("cell_methods", "")
        # CF's times are in UTC, but a date is a date.
        for name in () if is_dated(data, keys) else {"issue_time", "valid_time"} & {*table}:
            table[name] = table[name].dt.tz_localize("UTC")
        has_bounds = "valid_time" in keys and "bounds" in data[keys["valid_time"]].attrs
    is_whole = table.notna().all(axis=1).to_numpy()
    table = table[is_whole].set_axis(np.zeros(is_whole.sum(), int))
    values = "means_to" if is_mean and has_bounds else None
    unit = str(flow.attrs.get("units", ""))
    return StatedFlows(path, table, flows[is_whole], labels, "quantile" in keys, unit, values)


def _flow_name(path: Path, data: xr.Dataset, settings: Imported) -> Hashable:
    names = [
        name
        for name, array in data.data_vars.items()
        if array.attrs.get("standard_name") == CF_FLOW
    ]
    names = names or [name for name in data.data_vars if names_flow(str(name))]
    if len(names) != 1:
        listed = ", ".join(map(str, names or data.data_vars))
        raise HydrocastError(
            f"{path}: which of {listed:.200} is the forecast flow? Name it with "
            f"{settings.group}.columns.flow."
        )
    return names[0]


def _times(path: Path, data: xr.Dataset, keys: dict[str, Hashable]) -> dict[str, xr.DataArray]:
    times = {name: data[keys[name]] for name in keys if name in ("issue_time", "valid_time")}
    if "issue_time" not in times and (named := time_in_name(path)) is not None:
        times["issue_time"] = xr.DataArray(named.to_datetime64())
    if "issue_time" not in times or not keys.keys() & {"valid_time", "lead"}:
        raise HydrocastError(
            f"{path} holds no forecasts, which need an issue time and a valid time or a lead. "
            "Name them as forecast_reference_time and time, or lead_time."
        )
    if "valid_time" not in times:
        lead = data[keys["lead"]]
        unit = lead.dtype.kind != "m" and lead_unit(f"{lead.name} {lead.attrs.get('units', '')}")
        times["lead"] = lead * unit.to_timedelta64() if unit else lead
    elif (bounds := times["valid_time"].attrs.get("bounds")) in data.variables:
        times["valid_time"] = data[bounds].max(data[bounds].dims[-1:])
    return times

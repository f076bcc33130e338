"""Weather forecasts in labelled arrays, as NetCDF and Zarr hold them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hydrocast import Archive, ForecastRows, HydrocastError, Record, RowsLoader
from hydrocast_plugins.toolkit.io.forecasts.keys import key_of, lead_unit, time_in_name
from hydrocast_plugins.toolkit.io.forecasts.places import cell_weights, nearest
from hydrocast_plugins.toolkit.io.forecasts.weather import Weather, in_our_units, no_weather
from hydrocast_plugins.toolkit.io.formats.netcdf_stations import ID_NAMES

MULTIMET_PRODUCTS = ("graphcast_", "hres_", "chirpsgefs_", "era5land_")  # all in mm and °C
DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class ArrayFile:
    """A file or store, which each worker opens for itself with `open_dataset`."""

    path: Path
    open_dataset: Callable[[Path], xr.Dataset]
    settings: Archive

    def loaders(self) -> dict[str, RowsLoader]:
        with opened(self.path, self.open_dataset) as data:
            keys = axis_names(data)
            if "basin" not in keys:
                return {"": partial(self._rows, None)}
            ids = np.ravel(data[keys["basin"]]).astype(str)
        return {str(basin).strip(): partial(self._rows, place) for place, basin in enumerate(ids)}

    def _rows(self, place: int | None, record: Record) -> ForecastRows:
        with opened(self.path, self.open_dataset) as whole:
            keys, weather = axis_names(whole), _weather(self.path, whole)
            data = whole.set_coords(list(keys.values()))
            valid = _valid_ends(self.path, data, keys, record)
            issued, guess = self._issued(data, keys, valid)
            member = data[keys["member"]] if "member" in keys else xr.DataArray(0)
            # CF's times are in UTC, but a date is a date.
            zone = None if is_dated(data, keys) else "UTC"
            data, note = self._at_basin(data[list(weather)], keys, place, record)
            labels = {"issue_time": issued, "valid_time": valid, "member": member}
            table = self._flat({w.variable: data[name] for name, w in weather.items()}, labels)
        for key in ("issue_time", "valid_time"):
            table[key] = table[key].dt.tz_localize(zone)
        rates = []
        for found in weather.values():
            values = table[found.variable].to_numpy(float)
            table[found.variable], is_rate = in_our_units(
                self.path, found, values, self.settings.units
            )
            rates += [found.variable] * is_rate
        is_total = any(_is_total(name, found, table) for name, found in weather.items())
        has_past = keys.get("issue_time") == "analysis_time"  # as Delft-FEWS calls it
        notes = tuple(filter(None, [note, guess]))
        return ForecastRows(self.path, table, False, tuple(rates), is_total, has_past, notes)

    def _flat(
        self, weather: dict[str, xr.DataArray], labels: dict[str, xr.DataArray]
    ) -> pd.DataFrame:
        """A row for each run, valid time and member."""
        known = {dimension for label in labels.values() for dimension in label.dims}
        arrays = labels | weather
        columns = xr.broadcast(*arrays.values())
        for dimension, size in columns[0].sizes.items():
            if dimension not in known and size > 1:
                raise HydrocastError(
                    f"{self.path} has the dimension '{dimension}', which is not known as a time, "
                    "a member or a place. Rename it, or keep one of its values."
                )
        flat = {name: c.to_numpy().ravel() for name, c in zip(arrays, columns, strict=True)}
        table = pd.DataFrame(flat, np.zeros(columns[0].size, int))
        return table.dropna(subset=["issue_time", "valid_time"])

    def _at_basin(
        self, data: xr.Dataset, keys: dict[str, Hashable], place: int | None, record: Record
    ) -> tuple[xr.Dataset, str]:
        if place is not None:
            return data.isel(dict.fromkeys(data[keys["basin"]].dims, place)), ""
        if not {keys.get("latitude"), keys.get("longitude")} <= set(data.coords):
            return data, ""
        north, east = data[keys["latitude"]], data[keys["longitude"]]
        if north.dims == east.dims:  # points, or a grid on another projection
            point, note = nearest(self.path, np.ravel(north), np.ravel(east), record)
            return data.isel(
                dict(zip(north.dims, np.unravel_index(point, north.shape), strict=True))
            ), note
        shares, note = cell_weights(
            self.path, np.ravel(north), np.ravel(east), record, self.settings.boundaries
        )
        axes = north.dims + east.dims
        weights = xr.DataArray(shares.reshape(north.shape + east.shape), dims=axes)
        used = {axis: np.unique(at) for axis, at in zip(axes, weights.data.nonzero(), strict=True)}
        return data.isel(used).weighted(weights.isel(used)).mean(axes), note

    def _issued(
        self, data: xr.Dataset, keys: dict[str, Hashable], valid: xr.DataArray
    ) -> tuple[xr.DataArray, str]:
        if "issue_time" in keys:
            return data[keys["issue_time"]], ""
        if (named := time_in_name(self.path)) is not None:
            return xr.DataArray(named.to_datetime64()), ""
        if valid.size < 2 or np.ptp(valid.to_numpy()) > 366 * DAY:
            raise HydrocastError(
                f"{self.path} has no issue times, so it holds no forecasts. For the observed "
                "weather ahead, put it in the dataset and use protocol.future_weather=true."
            )
        first, second = np.sort(valid, axis=None)[:2]
        note = "A file with no issue time is taken as issued one step before its first time."
        return xr.DataArray(first - (second - first)), note


def opened(path: Path, open_dataset: Callable[[Path], xr.Dataset]) -> xr.Dataset:
    try:
        return open_dataset(path)
    except (OSError, ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0]
        raise HydrocastError(f"{path} cannot be read ({cause:.120}). Get it again.") from None


def axis_names(data: xr.Dataset) -> dict[str, Hashable]:
    """The name of each key that the file has, going by the CF attributes first."""
    keys: dict[str, Hashable] = {}
    for name, variable in data.variables.items():
        is_id = variable.attrs.get("cf_role") == "timeseries_id" or name in ID_NAMES
        stated = key_of(variable.attrs.get("standard_name", ""))
        key = "basin" if is_id else stated if stated not in ("", "time") else key_of(str(name))
        if key and (key not in keys or "cf_role" in variable.attrs):
            keys[key] = name
    counted = data[keys["basin"]] if "basin" in keys else None
    if counted is not None and "latitude" in keys and np.array_equal(counted, range(counted.size)):
        del keys["basin"]  # points that are only numbered
    if "time" in keys:  # beside a lead or a valid time, it is the time of issue
        is_issue = "issue_time" not in keys and keys.keys() & {"lead", "valid_time"}
        keys.setdefault("issue_time" if is_issue else "valid_time", keys.pop("time"))
    return keys


def _weather(path: Path, data: xr.Dataset) -> dict[Hashable, Weather]:
    found: dict[str, tuple[Hashable, Weather]] = {}
    for name, array in data.data_vars.items():
        plain, unit = str(name), str(array.attrs.get("units", ""))
        if plain.startswith(MULTIMET_PRODUCTS):
            plain = plain.partition("_")[2]
            unit = unit or ("mm" if "precipitation" in plain else "")
        for text in (plain, array.attrs.get("standard_name", "")):
            if (weather := Weather.named(text, unit)).variable:
                found.setdefault(weather.variable, (name, weather))
                break
    if not found:
        raise no_weather(path, list(map(str, data.data_vars)))
    return dict(found.values())


def _valid_ends(
    path: Path, data: xr.Dataset, keys: dict[str, Hashable], record: Record
) -> xr.DataArray:
    if "valid_time" in keys:
        valid = data[keys["valid_time"]]
        if (bounds := valid.attrs.get("bounds")) in data.variables:
            return data[bounds].max(data[bounds].dims[-1:])
        return valid
    if not {"issue_time", "lead"} <= keys.keys():
        raise HydrocastError(
            f"{path} has no valid times, nor issue times with leads. "
            "Name them as forecast_reference_time and time, or lead_time."
        )
    lead = data[keys["lead"]]
    if lead.dtype.kind != "m":
        unit = lead_unit(f"{lead.name} {lead.attrs.get('units', '')}") or record.step
        lead = lead * unit.to_timedelta64()
    return data[keys["issue_time"]] + lead


def is_dated(data: xr.Dataset, keys: dict[str, Hashable]) -> bool:
    """Whether the runs go by the basin's own days, as a table of daily basin means does."""
    times = (data[keys[key]].to_numpy() for key in ("issue_time", "valid_time") if key in keys)
    lead = data[keys["lead"]].to_numpy() if "lead" in keys else np.zeros(1, "m8[D]")
    is_daily = lead.dtype.kind != "m" or not (lead % DAY.to_timedelta64()).any()
    return (
        "latitude" not in keys and is_daily and all((t == t.astype("M8[D]")).all() for t in times)
    )


def _is_total(name: Hashable, weather: Weather, table: pd.DataFrame) -> bool:
    """ECMWF sums its rain, which is called tp or is in metres, from the start of the run."""
    if weather.variable != "precip" or not (name == "tp" or weather.unit == "m"):
        return weather.is_total and weather.variable == "precip"
    rain = table.sort_values("valid_time").groupby(["issue_time", "member"])["precip"]
    return not (rain.diff() < -0.2).any()

"""The stations of a NetCDF file, and which of its steps belong to each."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from hydrocast import HydrocastError, Positions
from hydrocast.sheets import stated_number

ID_NAMES = ("station_id", "gauge_id", "basin", "station", "id", "feature_id", "site_no")
FACTS = {
    "name": ("station_names", "station_name", "gauge_name"),
    "latitude": ("lat", "latitude"),
    "longitude": ("lon", "longitude"),
    "area_km2": ("area_km2", "area", "drainage_area"),
}


@dataclass(frozen=True)
class Stations:
    """The stations in a file's order.

    Attributes:
        dimension: The name of their dimension, or "" for a lone station.
        facts: Each one's id as `station`, and any of `FACTS`.
        owners: In a ragged array, the position of each step's station.
    """

    dimension: str
    facts: list[dict[str, Any]]
    owners: Positions | None = None

    def steps(self, position: int) -> Any:
        """True for the steps that belong to the station at `position`."""
        return np.True_ if self.owners is None else self.owners == position


def attribute(holder: Any, name: str) -> str:
    """An attribute of a file or a variable as text, or ""."""
    return str(getattr(holder, name, "")).strip()


def read_stations(path: Path, file: Any, time: Any, members: Collection[str]) -> Stations:
    """The stations whose values stand on the axis `time`. `members` are dimensions of ensembles."""
    variables, steps = file.variables, time.dimensions[-1]
    beside = [
        [name for name in variable.dimensions if name != steps and name not in members]
        for variable in variables.values()
        if steps in variable.dimensions and variable.name != attribute(time, "bounds")
    ]
    lone = [names[0] for names in beside if len(names) == 1]
    roles = [n for n, v in variables.items() if attribute(v, "cf_role") == "timeseries_id"]
    key = next((name for name in (*roles, *ID_NAMES, *lone) if name in variables), None)
    if key is None:
        if lone and len(file.dimensions[lone[0]]) > 1:
            raise HydrocastError(f"{path} has no ids for {lone[0]}. Add a variable of that name.")
        return Stations("", _with_facts(file, [path.stem]))
    ids, owners = _texts(variables[key]), None
    dimension = variables[key].dimensions[0] if len(ids) > 1 else ""
    if dimension == steps:  # a long table, with an id on every row
        distinct, owners = np.unique(ids, return_inverse=True)
        return Stations("", [{"station": str(station)} for station in distinct], owners)
    for variable in variables.values():
        if attribute(variable, "sample_dimension") == steps:
            owners = np.repeat(np.arange(len(ids)), variable[:])
        elif attribute(variable, "instance_dimension"):
            owners = np.ma.filled(variable[:], -1)
    return Stations(dimension, _with_facts(file, ids), owners)


def _with_facts(file: Any, ids: list[str]) -> list[dict[str, Any]]:
    stations: list[dict[str, Any]] = [{"station": station} for station in ids]
    for fact, names in FACTS.items():
        if (name := next(filter(file.variables.__contains__, names), None)) is None:
            continue
        unit = attribute(file[name], "units").replace("^", "").replace("²", "2")
        if fact == "area_km2" and name != fact and unit != "km2":
            continue
        if file[name].ndim <= 2 and len(texts := _texts(file[name])) == len(ids):
            for station, text in zip(stations, texts, strict=True):
                station[fact] = text if fact == "name" else stated_number(text)
    return stations


def _texts(variable: Any) -> list[str]:
    values: Any = np.ma.atleast_1d(variable[...])
    if values.dtype == "S1":
        values = netCDF4.chartostring(np.ma.filled(values, b""), encoding="bytes")
    items = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in np.ravel(values))
    return [str(item).strip().removesuffix(".0") for item in items]

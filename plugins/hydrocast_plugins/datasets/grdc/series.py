"""Hourly weather for basins, from NLDAS-2 time series."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from hydrocast import HydrocastError
from hydrocast_plugins.datasets.grdc.boundaries import EARTH_RADIUS_KM, Outline
from hydrocast_plugins.datasets.grdc.folders import files_under, gauge_in
from hydrocast_plugins.datasets.grdc.nldas import COLUMNS, SOUTH, VARIABLES, WEST, Hours, cell_steps
from hydrocast_plugins.datasets.grdc.repeats import merge_files
from hydrocast_plugins.datasets.grdc.series_file import SeriesFile
from hydrocast_plugins.datasets.grdc.station import Station

LEAST_REACH_KM = 25

Point = tuple[float, float] | None  # None stands for an area average
Places = dict[Point, list[SeriesFile]]  # a place's files are stretches of one series


def find_series(source: Path) -> list[SeriesFile]:
    files = files_under(source, (".txt", ".csv", ".tsv", ".asc", ".asc2"))
    return [series for file in files if (series := SeriesFile.open(Path(file)))]


def series_readers(
    source: Path,
    files: Sequence[SeriesFile],
    stations: Mapping[str, Station],
    outlines: Mapping[str, Outline],
) -> dict[str, Callable[[], Hours]]:
    named = defaultdict(list)
    for file in files:
        named[gauge_in(str(file.path.relative_to(source.parent)))].append(file)
    for file in named[""]:
        if file.point is None and len(stations) > 1:
            raise HydrocastError(
                f"{file.path} is an area average that names no gauge. Put the GRDC number in the "
                "name of the file or of its folder, or choose one gauge with dataset.basins."
            )
    return {
        basin: partial(_read, source, station, outlines.get(basin), named[basin], named[""])
        for basin, station in stations.items()
    }


def _read(
    source: Path,
    station: Station,
    outline: Outline | None,
    own: Sequence[SeriesFile],
    unnamed: Sequence[SeriesFile],
) -> Hours:
    shares = dict(zip(*outline.shares(), strict=True)) if outline else {}
    columns, notes = {}, []
    for variable in VARIABLES:
        places = _places(own, variable) or _places(unnamed, variable)
        if None in places:
            weights: dict[Point, float] = {None: 1}
        else:
            weights = {p: shares[_cell(p)] for p in places if p and _cell(p) in shares}
        if not weights and _places(own, variable):
            weights = dict.fromkeys(places, 1)
        if weights := weights or _nearest(station, places):
            columns[variable] = _mean(variable, places, weights)
            notes.append(f"{variable}: {_describe(places, weights)}")
    if not columns:
        raise HydrocastError(
            f"No time series in {source} lies in or near basin {station.id}. Put its number in "
            "the names of the files that belong to it, or check dataset.nldas."
        )
    return Hours(pd.concat(columns, axis=1, sort=True), tuple(notes))


def _places(files: Sequence[SeriesFile], variable: str) -> Places:
    places: Places = {}
    for file in files:
        if file.variable == variable:
            places.setdefault(file.point, []).append(file)
    return places


def _cell(point: tuple[float, float]) -> int:
    return round(cell_steps(point[1], SOUTH)) * COLUMNS + round(cell_steps(point[0], WEST))


def _nearest(station: Station, places: Places) -> dict[Point, float]:
    """The point nearest the gauge, if it is within a basin's usual length: 2√area."""
    if station.longitude is None or station.latitude is None:
        return {}
    shrink = math.cos(math.radians(station.latitude))
    degrees = {
        point: math.hypot((point[0] - station.longitude) * shrink, point[1] - station.latitude)
        for point in places
        if point
    }
    reach = max(2 * math.sqrt(station.area_km2 or 0), LEAST_REACH_KM)
    near = [point for point in degrees if math.radians(degrees[point]) * EARTH_RADIUS_KM <= reach]
    return {min(near, key=degrees.__getitem__): 1} if near else {}


def _mean(variable: str, places: Places, weights: Mapping[Point, float]) -> pd.Series:
    """An hour that any of the places lacks is missing. A place with no values at all is water."""
    total, weight = None, 0.0
    for point, share in weights.items():
        series = merge_files(variable, {str(file.path): file.read() for file in places[point]})
        if series.count():
            total, weight = share * series + (0 if total is None else total), weight + share
    return series if total is None else total / weight


def _describe(places: Places, weights: Mapping[Point, float]) -> str:
    point, *others = weights
    if others:
        return f"the mean of {len(weights)} NLDAS-2 points"
    what = f"point at {point[1]:g}° N, {-point[0]:g}° W" if point else "area average"
    return f"the NLDAS-2 {what}, from {places[point][0].path.name}"

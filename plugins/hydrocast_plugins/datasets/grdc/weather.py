"""Give each gauge its polygon and the NLDAS-2 files that serve it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydrocast import HydrocastError, Loader
from hydrocast_plugins.datasets.grdc.boundaries import Outline, read_outlines
from hydrocast_plugins.datasets.grdc.folders import files_under
from hydrocast_plugins.datasets.grdc.grids import grid_readers
from hydrocast_plugins.datasets.grdc.nldas import Hours
from hydrocast_plugins.datasets.grdc.records import read_record
from hydrocast_plugins.datasets.grdc.series import find_series, series_readers
from hydrocast_plugins.datasets.grdc.station import Station, refuse

GRDC_EXPORTS = ("GRDC-Daily.nc", "GRDC-Monthly.nc")  # flows and weather may share a folder


def loaders_with_weather(
    stations: Mapping[str, Station],
    source: Path,
    boundaries: Path | None,
    cache: Path,
    utc_offset: int | None,
) -> dict[str, Loader]:
    drawn = read_outlines(boundaries, stations) if boundaries else {}
    outlines = {basin: one for basin, one in drawn.items() if isinstance(one, Outline)}
    readers = _hour_readers(source, stations, outlines if boundaries else None, cache)
    loaders: dict[str, Loader] = {}
    for basin, station in stations.items():
        outline = drawn.get(basin)
        if isinstance(outline, HydrocastError):
            loaders[basin] = partial(refuse, str(outline))
        elif basin not in readers:
            reason = f"{boundaries} has no polygon with grdc_no {basin}. Check dataset.boundaries."
            loaders[basin] = partial(refuse, reason)
        else:
            if outline and not station.area_km2:
                station = replace(station, area_km2=round(outline.area_km2, 1))
            loaders[basin] = partial(read_record, station, readers[basin], utc_offset)
    return loaders


def _hour_readers(
    source: Path,
    stations: Mapping[str, Station],
    outlines: Mapping[str, Outline] | None,
    cache: Path,
) -> dict[str, Callable[[], Hours]]:
    if not source.exists():
        raise HydrocastError(f"{source} does not exist. Check dataset.nldas.")
    files = files_under(source, (".nc", ".nc4"))
    grids = [file for file in files if not file.endswith(GRDC_EXPORTS)]
    if grids and outlines is not None:
        return grid_readers(source, grids, outlines, cache)
    if series := find_series(source):
        return series_readers(source, series, stations, outlines or {})
    if grids:
        raise HydrocastError(
            f"The grids in {source} need basin polygons. Add dataset.boundaries=FILE, such as "
            "GRDC's stationbasins.geojson."
        )
    raise HydrocastError(
        f"{source} holds no NLDAS-2 grids (.nc or .nc4; GRIB is not read), and no time series of "
        "precipitation, temperature, evaporation or radiation. Check dataset.nldas."
    )

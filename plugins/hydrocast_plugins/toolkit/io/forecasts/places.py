"""Which of an archive's points or cells stand for a basin."""

from pathlib import Path

import numpy as np

from hydrocast import Floats, HydrocastError, Record

KM_PER_DEGREE = 111.2
FARTHEST_KM = 150
ONE_BASIN_DEGREES = 1.5  # a grid this small was cut out for its basin
ADD_PLACE = "Give the basin's latitude and longitude in dataset.gauges"


def nearest(path: Path, latitudes: Floats, longitudes: Floats, record: Record) -> tuple[int, str]:
    """The position of the point that is closest to the gauge, and a note on it."""
    if record.latitude is None or record.longitude is None:
        if len(latitudes) == 1:
            return 0, ""
        raise HydrocastError(f"{path} holds many places, and names no basin. {ADD_PLACE}.")
    east = _degrees_east(longitudes - record.longitude) * np.cos(np.radians(record.latitude))
    distances = KM_PER_DEGREE * np.hypot(latitudes - record.latitude, east)
    if not (distance := np.nanmin(distances)) <= FARTHEST_KM + np.sqrt(record.area_km2 or 0):
        raise HydrocastError(
            f"{path} has no forecast within {distance:,.0f} km of basin {record.basin}. "
            "Check the basin's latitude and longitude, or get a forecast for that place."
        )
    note = f"The weather forecast is that of the nearest point, {distance:.0f} km from the gauge."
    return int(np.nanargmin(distances)), note


def cell_weights(
    path: Path, latitudes: Floats, longitudes: Floats, record: Record, boundaries: Path | None
) -> tuple[Floats, str]:
    """The basin's share in each cell of a grid, as (latitudes, longitudes), and a note on them."""
    longitudes, weights = _degrees_east(longitudes), np.zeros((len(latitudes), len(longitudes)))
    if boundaries and min(weights.shape) > 1:
        note = "The weather forecast is the area-weighted mean of its grid over the basin."
        return _over_polygon(path, latitudes, longitudes, record.basin, boundaries), note
    is_cut_out = max(np.ptp(latitudes), np.ptp(longitudes)) <= ONE_BASIN_DEGREES
    if is_cut_out and record.longitude is None:
        return weights + 1, f"The weather forecast is the mean of its grid's {weights.size} cells."
    north, east = np.meshgrid(latitudes, longitudes, indexing="ij")
    cell, note = nearest(path, north.ravel(), east.ravel(), record)
    weights.flat[cell] = 1
    return weights, f"{note} For the basin's mean, give dataset.forecast_boundaries."


def _over_polygon(
    path: Path, latitudes: Floats, longitudes: Floats, basin: str, boundaries: Path
) -> Floats:
    from hydrocast_plugins.toolkit.io.gridded.boundaries import LEAST_COVER, read_outlines
    from hydrocast_plugins.toolkit.io.gridded.naming import Naming

    naming = Naming(lambda name: Path(name).stem, ("basin", "gauge_id", "id", "grdc_no", "name"))
    outline = read_outlines(boundaries, [basin], naming).get(basin) or HydrocastError(
        f"{boundaries} has no polygon with basin {basin}. Check dataset.forecast_boundaries."
    )
    if isinstance(outline, HydrocastError):
        raise outline
    height, width = (np.median(np.diff(np.sort(axis))) for axis in (latitudes, longitudes))
    shares = outline.shares_of(latitudes - height / 2, longitudes - width / 2, height, width)
    if shares.sum() < LEAST_COVER:
        raise HydrocastError(
            f"The grid in {path} covers {shares.sum():.0%} of basin {basin}. "
            "Check dataset.forecast_boundaries, or get a wider grid."
        )
    return shares


def _degrees_east(longitudes: Floats) -> Floats:
    return (longitudes + 180) % 360 - 180

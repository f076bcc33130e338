"""Basin polygons, and the share of each that lies in each cell of a grid."""

import hashlib
import json
import math
import re
from collections import defaultdict
from collections.abc import Collection
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from hydrocast import Floats, HydrocastError, Positions
from hydrocast.sheets import read_text
from hydrocast_plugins.toolkit.io.folders import files_under
from hydrocast_plugins.toolkit.io.gridded.naming import Naming
from hydrocast_plugins.toolkit.io.gridded.nldas import CELL, COLUMNS, ROWS, SOUTH, WEST

EARTH_RADIUS_KM = 6371.0072  # of the sphere with the Earth's surface area
# A subset drawn to a basin's bounding box can lose slivers along its edges.
LEAST_COVER = 0.95
CONVERT = "Convert it with: ogr2ogr -t_srs EPSG:4326 basins.geojson FILE"


class Outline:
    """A basin's polygon, drawn on an equal-area map: longitude by the sine of latitude.

    Attributes:
        bounds: Its west, south, east and north edges, in degrees.
        digest: A hash of its shape.
        area_km2: Its area on a sphere.
    """

    def __init__(self, shape: shapely.Geometry) -> None:
        self.bounds: tuple[float, float, float, float] = shape.bounds
        # An edge that is straight in degrees is curved on this map.
        self._shape = shapely.make_valid(
            shapely.transform(shapely.segmentize(shape, CELL / 4), _equal_area)
        )
        self.digest = hashlib.sha256(shape.wkb).hexdigest()[:32]
        self.area_km2: float = math.radians(self._shape.area) * EARTH_RADIUS_KM**2

    def shares(self) -> tuple[Positions, Floats]:
        """The cells that the polygon overlaps, and the share of its whole area in each."""
        lows, lefts = SOUTH + CELL * np.arange(ROWS), WEST + CELL * np.arange(COLUMNS)
        shares = self.shares_of(lows, lefts, CELL, CELL).ravel()
        return np.flatnonzero(shares), shares[shares > 0]

    def shares_of(self, lows: Floats, lefts: Floats, height: float, width: float) -> Floats:
        """The share of the polygon's area in each cell of any grid, as (rows, columns).

        Args:
            lows: The southern edge of each row, in degrees.
            lefts: The western edge of each column.
            height: The size of a cell from south to north.
            width: Its size from west to east.
        """
        west, south, east, north = self.bounds
        rows = np.flatnonzero((lows < north) & (lows + height > south))[:, None]
        columns = np.flatnonzero((lefts < east) & (lefts + width > west))
        left, (low, high) = lefts[columns], np.sin(np.radians([lows[rows], lows[rows] + height]))
        boxes = shapely.box(left, low, left + width, high)
        shapely.prepare(self._shape)
        # Cutting is slow, so only the cells on the polygon's edge are cut.
        inside = shapely.covers(self._shape, boxes)
        edge = ~inside & shapely.intersects(self._shape, boxes)
        areas = inside * width * (high - low)
        areas[edge] = shapely.area(shapely.intersection(self._shape, boxes[edge]))
        shares = np.zeros((len(lows), len(lefts)))
        shares[rows, columns] = areas / self._shape.area
        return shares


def _equal_area(points: Floats) -> Floats:
    return np.column_stack([points[:, 0], np.sin(np.radians(points[:, 1]))])


def read_outlines(
    path: Path, basins: Collection[str], naming: Naming
) -> dict[str, Outline | HydrocastError]:
    """Read basin polygons.

    Args:
        path: A file or folder of GeoJSON or Esri JSON, in degrees.
        basins: The ids of the basins to keep.
        naming: How a polygon or its file names its basin.

    Returns:
        For each of those basins that is drawn, its outline or what is wrong with it.
    """
    if not path.exists():
        raise HydrocastError(f"{path} does not exist. Check dataset.boundaries.")
    files = [path] if path.is_file() else map(Path, files_under(path, (".geojson", ".json")))
    # A download also has outlines of other things, such as GRDC's subregions.
    features = [feature for file in files for feature in _features(file, naming)]
    if not any(basin for basin, _ in features):
        field = naming.id_fields[0]
        raise HydrocastError(f"{path} names no gauge. Give each polygon the property {field}.")
    geometries = defaultdict(list)
    for basin, geometry in features:
        if basin in basins:
            geometries[basin].append(geometry)
    return {basin: _outline(path, basin, parts) for basin, parts in geometries.items()}


def _features(file: Path, naming: Naming) -> list[tuple[str, Any]]:
    try:
        content = json.loads(read_text(file))
        features = content.get("features", [content])
        return [(_id_of(f, file, naming), f.get("geometry", f)) for f in features]
    except json.JSONDecodeError as error:
        raise HydrocastError(
            f"{file}, line {error.lineno}: this is not whole GeoJSON. Download it again if it is "
            f"cut short. Is it another format? {CONVERT}"
        ) from None
    except ValueError, AttributeError, TypeError:
        raise HydrocastError(f"{file} is neither GeoJSON nor Esri JSON. {CONVERT}") from None


def _id_of(feature: dict[str, Any], file: Path, naming: Naming) -> str:
    fields = feature.get("properties") or feature.get("attributes") or {}
    fields = {name.lower(): value for name, value in fields.items() if value is not None}
    value = next((fields[name] for name in naming.id_fields if name in fields), "")
    basin = re.sub(rf"(?i)^{re.escape(naming.id_prefix)}|\.0$", "", str(value).strip())
    return basin or naming.id_in_name(file.name)


def _outline(path: Path, basin: str, geometries: list[Any]) -> Outline | HydrocastError:
    place = f"{path}: the boundary of basin {basin}"
    try:
        shape = shapely.union_all([_shape(geometry) for geometry in geometries])
    except ValueError, TypeError, KeyError, AttributeError, shapely.errors.ShapelyError:
        shape = shapely.Polygon()
    if not shape.area > 0:
        return HydrocastError(f"{place} is not a polygon with an area. Check dataset.boundaries.")
    if (np.abs(shape.bounds) > [180, 90, 180, 90]).any():
        return HydrocastError(f"{place} is not in degrees of longitude and latitude. {CONVERT}")
    return Outline(shape)


def _shape(geometry: dict[str, Any]) -> shapely.Geometry:
    if "rings" in geometry:  # Esri JSON: a ring within a ring is a hole
        rings = (_mended(shapely.Polygon(np.array(ring)[:, :2])) for ring in geometry["rings"])
        return reduce(shapely.symmetric_difference, rings)
    return _mended(shapely.geometry.shape(geometry))


def _mended(shape: shapely.Geometry) -> shapely.Geometry:
    """Boundaries traced from a raster often touch themselves at a corner."""
    return shapely.make_valid(shapely.force_2d(shape), method="structure", keep_collapsed=False)

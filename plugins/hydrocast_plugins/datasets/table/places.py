"""Where the weather stations are."""

import re

import numpy as np

from hydrocast.sheets import Layout, LineError, Numbers, Row, first_line, read_sheet
from hydrocast_plugins.datasets.table.options import Options
from hydrocast_plugins.toolkit.io.column_names import stated_unit, tidy

EARTH_RADIUS_M = 6_371_000
_NAMES = {
    "id": "id station station_id name code",
    "x": "x easting east x_m",
    "y": "y northing north y_m",
    "longitude": "longitude lon long",
    "latitude": "latitude lat",
}


def read_places(options: Options) -> dict[str, tuple[float, float]]:
    """Each station's x and y in metres."""
    assert options.stations
    layout = Layout("coordinates", _has_coordinates, lambda cell: bool(_part(cell)))
    sheet = read_sheet(options.stations, layout, options.dialect())
    parts = [_part(header) for header in sheet.header]
    axes = ("x", "y") if "x" in parts else ("longitude", "latitude")
    if not {"id", *axes} <= set(parts):
        cause = "the columns must include id, and x and y or latitude and longitude."
        raise LineError(sheet.path, sheet.header_line, cause)
    ids, positions = sheet.cells[parts.index("id")], [parts.index(axis) for axis in axes]
    x, y = map(Numbers(sheet, positions).require, positions)
    if line := first_line(ids.duplicated() | np.isnan(x + y)):
        cause = f"station '{ids[line]}' needs one row, with both coordinates."
        raise LineError(sheet.path, line, cause)
    if "x" not in parts:  # a flat map is near enough across one basin
        x, y = np.radians([x * np.cos(np.radians(y.mean())), y]) * EARTH_RADIUS_M
    return dict(zip(ids, zip(x.tolist(), y.tolist(), strict=True), strict=True))


def _part(header: str) -> str:
    name = tidy(stated_unit(header)[0])
    return next((part for part, names in _NAMES.items() if name in names.split()), "")


def _has_coordinates(row: Row) -> int | None:
    return 0 if sum(bool(re.fullmatch(r"-?\d[\d.,]*", cell)) for cell in row) > 1 else None

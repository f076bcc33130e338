"""The GeoJSON of USGS's Water Data API, from its collections `daily` and `continuous`."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from hydrocast import HydrocastError
from hydrocast.sheets import Dialect, LineError, read_text
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries
from hydrocast_plugins.toolkit.io.formats.usgs_cells import readings
from hydrocast_plugins.toolkit.io.formats.usgs_flow import Readings, discharge


def read(path: Path) -> list[TimeSeries]:
    """The discharge of each site."""
    tables = read_readings(path, read_text(path))
    sites = pd.concat(tables).groupby("site") if tables else ()
    return [discharge(rows)[0] for _, rows in sites]


def read_readings(path: Path, text: str) -> list[Readings]:
    """The discharge in the `text` of a reply."""
    try:
        content = json.loads(text)
        features = content if isinstance(content, list) else content["features"]
        rows = [_cells(feature.get("properties", feature)) for feature in features]
    except json.JSONDecodeError as error:
        cause = "the JSON is cut short or broken. Download it again."
        raise LineError(path, error.lineno, cause) from None
    except KeyError, TypeError, AttributeError, RecursionError:
        raise HydrocastError(f"{path} has no features. Save the API's reply as it comes.") from None
    cells = pd.DataFrame(rows, range(1, len(rows) + 1), dtype="str").fillna("")
    if "monitoring_location_id" not in cells:
        cells["monitoring_location_id"] = path.stem
    return readings(
        path, cells.assign(place="feature " + cells.index.astype("str")), Dialect(), "\t"
    )


def _cells(properties: dict[str, Any]) -> dict[str, str]:
    return {name: "" if value is None else str(value) for name, value in properties.items()}

"""Readers of the formats that are not plain tables. Each gives a file's series as stated."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from hydrocast.sheets import read_text
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries

SUFFIXES = {".zrx", ".zrxp", ".rxp", ".xml", ".rvt", ".json", ".geojson", ".rdb", ".nc", ".nc4"}
HEAD_BYTES = 50_000
# Each format is the name of its module, and is known by how its files start.
MAGIC = {"netcdf": (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")}
SIGNS = {
    "pi_xml": r"(?s)\A\s*<.*(wldelft\.nl/fews|<(\w+:)?locationId>)",
    "waterml": r"(?s)\A\s*(?=<).*<(\w+:)?timeSeriesResponse",
    "usgs_json": r'(?s)\A\s*[{\[].*"(monitoring_location_id|unit_of_measure)"',
    "zrxp": r"(?mi)^#.*([|;]\*[|;]|ZRXPVERSION|REXCHANGE)",
    "raven": r"(?mi)^[ \t]*:(ObservationData|IrregularObservations|MultiData|RedirectToFile|Gauge)",
    "vardat": r"(?mi)^#DCHA\s",
    "hidroweb": r'(?mi)^"?(//)?EstacaoCodigo\b.*(Vazao|Cota|Chuva)01',
    "usgs_table": r'(?mi)^"?agency_cd\W+site_no\W+datetime.*\n+"?\d+s\W',
}


def format_of(path: Path) -> str | None:
    """The name of a file's format, judged by its content; None for a plain table or any other."""
    with path.open("rb") as file:
        start = file.read(4)
    if binary := next((name for name, starts in MAGIC.items() if start in starts), None):
        return binary
    head = read_text(path, HEAD_BYTES)
    return next((name for name, sign in SIGNS.items() if re.search(sign, head)), None)


def read_series(path: Path, format_name: str) -> list[TimeSeries]:
    """All series in a file.

    Args:
        path: The file.
        format_name: Its format, from `format_of`.
    """
    read: Callable[[Path], list[TimeSeries]] = import_module(f"{__name__}.{format_name}").read
    return read(path)

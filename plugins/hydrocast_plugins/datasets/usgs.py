"""Discharge from the U.S. Geological Survey: its Water Data API, and its older RDB files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from pydantic import BeforeValidator

from hydrocast import FileDataset, HydrocastError, Loader, Record
from hydrocast.sheets import Dialect, read_text
from hydrocast_plugins.toolkit.io.formats import usgs_json, usgs_table
from hydrocast_plugins.toolkit.io.formats.usgs_cells import site_number
from hydrocast_plugins.toolkit.io.formats.usgs_flow import Readings, discharge
from hydrocast_plugins.toolkit.io.units import M3_PER_FT3

SUFFIXES = ("", ".txt", ".rdb", ".tsv", ".csv", ".json", ".geojson", ".gz")
JSON_SITE = re.compile(r'"monitoring_location_id"\s*:\s*"([^"]+)"')


@dataclass(frozen=True, kw_only=True)
class Usgs(FileDataset):
    """USGS discharge, daily or sub-daily, as CSV, JSON or RDB: one file or a folder of them."""

    without: Annotated[
        tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
    ] = ()
    """Qualifiers whose values count as missing: `[e,P]` for estimated and provisional."""
    series: str | None = None
    """The `time_series_id`, or the number that starts an RDB column's name, if a site has several
    discharge series."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, where a spreadsheet's dates leave it open."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where a spreadsheet's numbers leave it open."""

    def loaders(self) -> Mapping[str, Loader]:
        paths = [self.path]
        if self.path.is_dir():
            paths = [p for p in self.path.glob("[!.]*") if p.suffix.lower() in SUFFIXES]
        files: dict[str, list[Path]] = {}
        for path in sorted(p for p in paths if p.is_file() and p != self.gauges):
            text = read_text(path)
            sites = JSON_SITE.findall(text) if _is_json(text) else usgs_table.sites_in(text)
            for site in dict.fromkeys(map(site_number, sites)):
                files.setdefault(site, []).append(path)
        if not files:
            raise HydrocastError(
                f"{self.path} has no rows with a site_no or a monitoring_location_id. "
                "Give USGS's files as downloaded, or use dataset=table."
            )
        return {site: partial(self._record, site, paths) for site, paths in files.items()}

    def _record(self, site: str, paths: list[Path]) -> Record:
        texts = {path: read_text(path) for path in paths}
        tables = [table for path in paths for table in self._readings(site, path, texts[path])]
        if not (tables := [t[t["site"] == site] for t in tables if (t["site"] == site).any()]):
            raise HydrocastError(
                f"{', '.join(map(str, paths[:3]))}: site {site} has no column of daily mean or "
                "instant discharge (00060)."
            )
        flow, step = discharge(pd.concat(tables), self.without, self.series)
        return Record.from_frame(
            site,
            (flow.values * M3_PER_FT3).to_frame("flow"),
            step,
            name=usgs_table.site_name(texts[paths[0]], site),
            utc_offset=flow.utc_offset,
            notes=flow.notes,
        )

    def _readings(self, site: str, path: Path, text: str) -> list[Readings]:
        if _is_json(text):
            return usgs_json.read_readings(path, text)
        dialect = Dialect("dataset", date_order=self.date_order, decimal=self.decimal)
        return usgs_table.read_readings(path, text, dialect, site)


def _is_json(text: str) -> bool:
    return bool(re.match(r"\s*[{\[]", text))


PLUGINS = {"usgs": Usgs}

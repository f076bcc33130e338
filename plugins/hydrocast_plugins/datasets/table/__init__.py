"""The user's own tables, and files in the formats of agencies."""

import re
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

from hydrocast import FileDataset, HydrocastError, Loader, Record
from hydrocast.sheets import SUFFIXES, WORKBOOKS, unpacked
from hydrocast_plugins.datasets.table.columns import Column
from hydrocast_plugins.datasets.table.formats.frames import RowsLoader, counting_rows, split_frame
from hydrocast_plugins.datasets.table.formats.gauges import by_station, has_flow, is_gauged, no_flow
from hydrocast_plugins.datasets.table.formats.joined import series_record
from hydrocast_plugins.datasets.table.options import Options
from hydrocast_plugins.datasets.table.records import Stations, build_record, read_stations
from hydrocast_plugins.datasets.table.rows import TableRows, read_rows
from hydrocast_plugins.datasets.table.ungauged import gauged_column
from hydrocast_plugins.toolkit.io import formats, parquet
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries


@dataclass(frozen=True, kw_only=True)
class Table(Options, FileDataset):
    """Your own tables or an agency's export: one file, a folder of basins, or one long table."""

    def loaders(self) -> Mapping[str, Loader]:
        if self.path.suffix.lower() == ".dss":
            raise HydrocastError(f"{self.path} is a DSS file. Add dataset=dss.")
        stations = read_stations(self)
        if self.path.is_dir():
            return self._from_folder(stations)
        if parquet.is_parquet(self.path):
            parts = self._parquet_rows(self.path, stations)
            areas, gauged = self.areas(parts), gauged_column(parts.values())
            return {
                b: partial(self._from_frame, b, parts[b], stations, areas.get(b), gauged)
                for b in parts
            }
        if format_name := self._format_of(self.path):
            found = formats.read_series(self.path, format_name)
            gauges = self._gauges_in(found)
            if not gauges:
                raise no_flow(self.path, found)
            return self._from_series(gauges, stations, self.areas(gauges))
        if unpacked(self.path).suffix.lower() in formats.SUFFIXES - {".rdb"}:
            raise HydrocastError(
                f"{self.path} is not in a format that hydrocast reads: PI-XML, WaterML 1, ZRXP, "
                "Raven's, NetCDF or the JSON of USGS's Water Data API. Export it as CSV."
            )
        table = read_rows(self.path, self, tuple(stations.places))
        basins = table.by_basin()
        headers = {column.header.lower() for column in table.columns}
        if "monitoring_location_id" in headers and "basin" not in self.columns:
            basins = {
                site.removeprefix("USGS-"): rows for site, rows in basins.items()
            }  # as in RDB
        areas, gauged = self.areas(basins), table.flow_column if table.has_flow else None
        return {
            basin: partial(build_record, basin, rows, stations, self, areas.get(basin), gauged)
            for basin, rows in basins.items()
        }

    def _format_of(self, file: Path) -> str | None:
        if file.suffix.lower() in WORKBOOKS:
            return None
        format_name = formats.format_of(file)
        # RDB is also a table, of which the user may name any columns.
        return None if format_name == "usgs_table" and self.columns else format_name

    def _gauges_in(self, found: Iterable[TimeSeries]) -> dict[str, list[TimeSeries]]:
        return {key: listed for key, listed in by_station(found).items() if has_flow(listed, self)}

    def _from_series(
        self, gauges: Mapping[str, list[TimeSeries]], stations: Stations, areas: Mapping[str, float]
    ) -> dict[str, Loader]:
        any_gauged = any(is_gauged(found, self) for found in gauges.values())
        return {
            basin: partial(
                series_record, basin, found, stations, self, areas.get(basin), any_gauged
            )
            for basin, found in gauges.items()
        }

    def _from_folder(self, stations: Stations) -> dict[str, Loader]:
        tables: dict[str, Path] = {}
        found: list[TimeSeries] = []
        broken: dict[str, Loader] = {}
        for file in self._files():
            stem, suffix = unpacked(file).stem, unpacked(file).suffix.lower()
            try:
                if suffix not in parquet.SUFFIXES and (format_name := self._format_of(file)):
                    found += formats.read_series(file, format_name)
                    continue
            except (HydrocastError, OSError) as error:  # it fails as a basin; the others run
                broken[stem] = partial(_refuse, str(error))
                continue
            if suffix in parquet.SUFFIXES:
                # If the basin has a file already, this is a copy of it.
                tables.setdefault(parquet.stated_basin(file) or stem, file)
            elif suffix in {*SUFFIXES, ".rdb"} and tables.setdefault(stem, file) != file:
                raise _twice(tables[stem], file, stem)
        gauges = self._gauges_in(found)
        if found and not (gauges or tables or broken):
            raise no_flow(self.path, found)
        for basin in gauges.keys() & tables.keys():
            raise _twice(tables[basin], gauges[basin][0].path, basin)
        areas = self.areas([*tables, *gauges])
        gauged = gauged_column([partial(self._rows, file, stations) for file in tables.values()])
        loaders: dict[str, Loader] = {
            basin: partial(self._from_file, basin, file, stations, areas.get(basin), gauged)
            for basin, file in tables.items()
        }
        return self._from_series(gauges, stations, areas) | broken | loaders

    def _files(self) -> list[Path]:
        """The folder's files that may hold a basin, with Parquet last."""
        suffixes = SUFFIXES | formats.SUFFIXES | parquet.SUFFIXES
        others = {self.stations, self.gauges, *self.station_files.values()}
        files = [
            file
            for file in self.path.iterdir()
            if unpacked(file).suffix.lower() in suffixes
            and not file.is_dir()
            and file.resolve() not in others
            and not re.match(r"(?i)\.|~\$|readme|license", file.name)
        ]
        return sorted(files, key=lambda file: (file.suffix.lower() in parquet.SUFFIXES, file))

    def _from_file(
        self, basin: str, file: Path, stations: Stations, area: float | None, gauged: Column | None
    ) -> Record:
        with counting_rows() if parquet.is_parquet(file) else nullcontext():
            rows = self._rows(file, stations, needs_flow=not gauged)
            return build_record(basin, rows, stations, self, area, gauged)

    def _rows(self, file: Path, stations: Stations, needs_flow: bool = True) -> TableRows:
        """The rows of a file in a folder."""
        if parquet.is_parquet(file):
            load, *others = self._parquet_rows(file, stations, needs_flow).values()
            _require_one(file, len(others) + 1)
            return load()
        rows, *rest = read_rows(file, self, tuple(stations.places), needs_flow).by_basin().values()
        _require_one(file, len(rest) + 1)
        return rows

    def _parquet_rows(
        self, file: Path, stations: Stations, needs_flow: bool = True
    ) -> dict[str, RowsLoader]:
        frame = parquet.read_parquet(file)
        with counting_rows():
            return split_frame(file, frame, self, tuple(stations.places), needs_flow)

    def _from_frame(
        self,
        basin: str,
        load: RowsLoader,
        stations: Stations,
        area: float | None,
        gauged: Column | None,
    ) -> Record:
        with counting_rows():
            return build_record(basin, load(), stations, self, area, gauged)


def _refuse(reason: str) -> NoReturn:
    raise HydrocastError(reason)


def _twice(first: Path, second: Path, basin: str) -> HydrocastError:
    return HydrocastError(
        f"{first} and {second.name} are both basin {basin}. Move one out of the folder."
    )


def _require_one(file: Path, basins: int) -> None:
    if basins > 1:
        raise HydrocastError(
            f"{file} holds {basins} basins, but in a folder each file is one basin. "
            "Give the file itself as dataset.path."
        )


PLUGINS = {"table": Table}

"""A file's rows as times and numbers, still in the file's order and units."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from hydrocast.sheets import (
    HOURS_FROM_UTC,
    Layout,
    LineError,
    Numbers,
    Sheet,
    date_position,
    first_line,
    parse_times,
    read_sheet,
    unpacked,
    with_clock,
)
from hydrocast_plugins.datasets.table.columns import CALENDAR, Column, assign, assign_stations
from hydrocast_plugins.datasets.table.kinds import rows_of_flow
from hydrocast_plugins.datasets.table.options import Options
from hydrocast_plugins.toolkit.io.column_names import is_value_name, recognise, tidy


@dataclass(frozen=True)
class TableRows:
    """The rows of one file or basin. The frames are indexed by line number."""

    path: Path
    columns: list[Column]
    stamps: pd.DataFrame
    values: pd.DataFrame
    basins: pd.Series[str] | None
    notes: list[str]

    @property
    def flow_column(self) -> Column | None:
        return next((c for c in self.columns if c.name == "flow" and not c.left_out), None)

    @property
    def has_flow(self) -> bool:
        return "flow" in self.values and bool(self.values["flow"].notna().any())

    def by_basin(self) -> dict[str, TableRows]:
        if self.basins is None:
            return {unpacked(self.path).stem: self}
        return {
            str(basin): replace(
                self, stamps=self.stamps.iloc[rows], values=self.values.iloc[rows], basins=None
            )
            for basin, rows in self.basins.groupby(self.basins).indices.items()
        }


def read_rows(
    path: Path, options: Options, stations: tuple[str, ...] = (), needs_flow: bool = True
) -> TableRows:
    dialect = options.dialect(options.sheet)
    rows = sheet_rows(read_sheet(path, _layout(options), dialect), options, stations, needs_flow)
    pa.default_memory_pool().release_unused()  # or the cells' memory stays taken
    return rows


def sheet_rows(
    sheet: Sheet, options: Options, stations: tuple[str, ...], needs_flow: bool
) -> TableRows:
    sheet, notes = rows_of_flow(sheet, options)
    rows = _rows(sheet, assign(sheet, options, stations, needs_flow))
    return replace(rows, notes=[*rows.notes, *notes])


def read_station_rows(path: Path, options: Options, variable: str) -> TableRows:
    sheet = read_sheet(path, _layout(options), options.dialect())
    return _rows(sheet, assign_stations(sheet, options, variable))


def _layout(options: Options) -> Layout:
    chosen = {tidy(header) for headers in options.columns.values() for header in headers}

    def known(cell: str) -> bool:
        # `mm` is a name for the month, but is more often a unit.
        is_named = recognise(cell).variable not in ("", "month")
        return is_named or tidy(cell) in chosen or is_value_name(cell)

    return Layout("a date and a value", date_position, known, is_loose=True)


def _rows(sheet: Sheet, columns: list[Column]) -> TableRows:
    used = {column.name: column for column in columns if not column.left_out}
    timing = [used.pop(part) for part in ("time", *CALENDAR) if part in used]
    basin = used.pop("basin", None)
    sheet, notes = _without_text_rows(sheet, timing[0], list(used.values()))
    stamps, spelling = parse_times(sheet, _time_text(sheet, timing))
    stamps = _with_stated_zone(sheet, timing, stamps)
    headers = ", ".join(map(label, timing))
    notes.insert(0, f"Read {headers} as the time, {spelling}.")

    numbers = Numbers(sheet, [column.position for column in used.values()])
    values = {}
    for name, column in used.items():
        values[name] = numbers.require(column.position)
        # Estimates that hydrocast wrote out are gaps again, so that they are never scored.
        if (mark := f"filled_{name}") in sheet.header:
            is_filled = sheet.cells[sheet.header.index(mark)].str.lower() == "true"
            values[name] = np.where(is_filled, np.nan, values[name])
    ids = None if basin is None else _basin_ids(sheet, basin)
    frame = pd.DataFrame(values, stamps.index, copy=False)
    return TableRows(sheet.path, columns, stamps, frame, ids, notes)


def label(column: Column) -> str:
    """How a message refers to a column."""
    return f"'{column.header}'" if column.header else f"column {column.position + 1}"


def _with_stated_zone(sheet: Sheet, timing: list[Column], stamps: pd.DataFrame) -> pd.DataFrame:
    """Bare stamps get the offset that a column of zones, or their own header, gives."""
    if not np.isnan(stamps["offset"].iloc[0]):
        return stamps
    for position, header in enumerate(sheet.header):
        if tidy(header) in ("tz", "tz_cd", "timezone", "time_zone"):
            offsets = sheet.cells[position].str.upper().map(HOURS_FROM_UTC)
            if offsets.notna().all():
                return stamps.assign(offset=offsets.astype(float))
    zone = r"(?i)(?<![a-z])(?:utc|gmt|tu)(?: ?([-+])(\d\d?):?(\d\d)?)?(?![a-z/])"
    if stated := re.search(zone, " ".join(column.header for column in timing)):
        hours = int(stated[2] or 0) + int(stated[3] or 0) / 60
        return stamps.assign(offset=-hours if stated[1] == "-" else hours)
    return stamps


def _without_text_rows(sheet: Sheet, time: Column, used: list[Column]) -> tuple[Sheet, list[str]]:
    """Drop repeated headers, remarks and the totals below the table."""
    cells = sheet.cells
    dates = cells[time.position]
    is_text = (dates < "0") | (dates >= ":")  # it starts with no digit
    if not is_text.any():
        return sheet, []
    undated = cells[is_text & ~dates.str.match(r"\w+\.?,? (\w+ )?\d\d?\b.*\d\d")]
    if len(undated) in (0, len(cells)):
        return sheet, []
    dated = cells.index.difference(undated.index)
    for line, row in undated[undated[time.position] == (time.header or None)].iterrows():
        if any(tidy(row[column.position]) != tidy(column.header) for column in used):
            cause = "a second header names other columns or units."
            raise LineError(sheet.path, line, f"{cause} Give each table its own file.")
    values = undated[[column.position for column in used]]
    lines = undated.index[values.apply(lambda c: c.str.fullmatch(r"[-+]?[\d.,]+")).any(axis=1)]
    if len(lines) > 10 or (lines < dated[-1]).any():
        cause = f"the row has values, but '{cells[time.position][lines[0]]:.40}' for its date."
        raise LineError(sheet.path, lines[0], f"{cause} Add the date, or delete the row.")
    notes = [f"Left out line {line}, below the table: it has no date." for line in lines]
    return replace(sheet, cells=cells.loc[dated]), notes


def _time_text(sheet: Sheet, timing: list[Column]) -> pd.Series[str]:
    text = sheet.cells[timing[0].position]
    for column in timing[1:]:
        part = sheet.cells[column.position]
        if column.variable == "doy":
            days = pd.to_datetime(text + "-" + part, format="%Y-%j", errors="coerce")
            text = days.dt.strftime("%Y-%m-%d").fillna(text + " day " + part)
        elif column.variable == "hour":
            text = with_clock(text, part)
        else:
            text = text + (":" + part.str.zfill(2) if column.variable == "minute" else "-" + part)
    return text


def _basin_ids(sheet: Sheet, column: Column) -> pd.Series[str]:
    ids = sheet.cells[column.position]
    if line := first_line(ids == ""):
        remedy = "Give each row its basin, or set dataset.columns.basin=[]."
        raise LineError(sheet.path, line, f"'{column.header}' is empty. {remedy}")
    return ids.str.replace(r"^'('*[=+\-@])", r"\1", regex=True)  # a spreadsheet's escape

"""The columns of a table of forecasts as times and numbers, from text or from Parquet."""

from datetime import timezone
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from hydrocast import Floats
from hydrocast.sheets import (
    Dialect,
    Layout,
    LineError,
    Numbers,
    Sheet,
    date_position,
    first_line,
    parse_times,
    read_sheet,
)
from hydrocast_plugins.toolkit.io.forecasts.keys import has_leads, key_of, lead_unit, time_in_name
from hydrocast_plugins.toolkit.io.forecasts.weather import Weather
from hydrocast_plugins.toolkit.io.parquet import is_parquet, read_parquet

LAYOUT = Layout(
    "a time and a forecast", date_position, lambda c: bool(key_of(c) or Weather.named(c).variable)
)


def read_cells(path: Path, layout: Layout = LAYOUT) -> Sheet:
    if is_parquet(path):
        return sheet_of(path, read_parquet(path))
    return read_sheet(path, layout, Dialect())


def sheet_of(path: Path, frame: pd.DataFrame) -> Sheet:
    """A Parquet file's cells keep their types, and its rows are counted from 1."""
    cells = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(range(1, len(frame) + 1))
    return Sheet(path, Dialect(), "", 0, list(map(str, frame.columns)), [], cells, [])


def key_columns(
    sheet: Sheet, keys: dict[str, int], is_wide_by_lead: bool, remedy: str
) -> pd.DataFrame:
    """The `issue_time`, `valid_time` or `lead`, `member` and any `basin` of each row."""
    if "time" in keys:  # beside a lead or a valid time, it is the time of issue
        is_issue = "issue_time" not in keys and (is_wide_by_lead or has_leads(keys))
        keys = {"issue_time" if is_issue else "valid_time": keys["time"], **keys}
    table = pd.DataFrame({"member": 0}, sheet.cells.index)
    for key in keys.keys() & {"issue_time", "valid_time"}:
        table[key] = times_in(sheet, keys[key])
    for key in keys.keys() & {"member", "basin"}:
        table[key] = require_filled(sheet, keys[key]).astype("category")
    if "issue_time" not in table and (named := time_in_name(sheet.path)) is not None:
        zone = table["valid_time"].dt.tz if "valid_time" in table else None
        table["issue_time"] = named.tz_localize(zone)
    has_times = "valid_time" in table or "lead" in keys or is_wide_by_lead
    if "issue_time" not in table or not has_times:
        cause = f"a forecast needs the columns issue_time and either valid_time or lead. {remedy}"
        raise LineError(sheet.path, sheet.header_line, cause)
    if "valid_time" not in table and "lead" in keys:
        leads = require_filled(sheet, place := keys["lead"])
        unit = lead_unit(sheet.header[place])
        if leads.dtype.kind != "m":
            leads = pd.Series(numbers_in(sheet, [place])[place], table.index)
        table["lead"] = leads * unit if unit and leads.dtype.kind != "m" else leads
    return table


def numbers_in(sheet: Sheet, positions: list[int]) -> dict[int, Floats]:
    texts = [p for p in positions if not is_numeric_dtype(sheet.cells[p])]
    for position in texts:
        sheet.cells[position] = sheet.cells[position].astype("str").fillna("")
    reader = Numbers(sheet, texts)
    return {
        p: reader.require(p) if p in texts else sheet.cells[p].to_numpy(float, na_value=np.nan)
        for p in positions
    }


def times_in(sheet: Sheet, position: int) -> pd.Series[pd.Timestamp]:
    """With a zone if the file states one."""
    cells = require_filled(sheet, position)
    if is_datetime64_any_dtype(cells):
        return cells
    parts = parse_times(sheet, cells.astype("str"))[0]
    times, offsets = parts["day"] + parts["clock"], parts["offset"]
    if offsets.isna().all():
        return times
    if line := first_line(offsets.isna()):
        cause = f"'{sheet.header[position]}' has no time zone here, unlike on other lines."
        raise LineError(sheet.path, line, f"{cause} Add it.")
    zone = pd.Timedelta(hours=offsets.iloc[0]).to_pytimedelta()
    return (
        (times - pd.to_timedelta(offsets, "h")).dt.tz_localize("UTC").dt.tz_convert(timezone(zone))
    )


def require_filled(sheet: Sheet, position: int) -> pd.Series[Any]:
    cells = sheet.cells[position]
    if line := first_line(cells.isna() | (cells == "")):
        cause = f"'{sheet.header[position]}' is empty."
        raise LineError(sheet.path, line, f"{cause} Fill it in, or delete the row.")
    return cells

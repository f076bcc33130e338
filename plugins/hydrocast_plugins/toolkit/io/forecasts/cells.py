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
from hydrocast_plugins.toolkit.io.forecasts.keys import key_of
from hydrocast_plugins.toolkit.io.forecasts.weather import Weather
from hydrocast_plugins.toolkit.io.parquet import is_parquet, read_parquet

LAYOUT = Layout(
    "a time and a forecast", date_position, lambda c: bool(key_of(c) or Weather.named(c).variable)
)


def read_cells(path: Path) -> Sheet:
    """A Parquet file's cells keep their types, and its rows are counted from 1."""
    if not is_parquet(path):
        return read_sheet(path, LAYOUT, Dialect())
    frame = read_parquet(path)
    cells = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(range(1, len(frame) + 1))
    return Sheet(path, Dialect(), "", 0, list(map(str, frame.columns)), [], cells, [])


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

"""Weather forecasts as a file states them, and the rows of several files as one table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast.data.record import DAY, Record
from hydrocast.data.suspects import CODES
from hydrocast.sheets import LineError

TIMES = ["issue_time", "valid_time"]


@dataclass(frozen=True, eq=False)
class ForecastRows:
    """One basin's weather forecasts from one file.

    Attributes:
        path: The file, for messages.
        table: `issue_time`, `valid_time`, `member` and any of `precip`, `pet` (mm), `temp`, `tmin`,
            `tmax` (°C) and `radiation` (W/m²). A valid time ends the step that its row covers.
            Times with no zone are on the record's clock. The index is the line in the file, or 0.
        names_days: Whether the valid times of daily rows are dates, and so start their steps.
        rates: The variables that are in mm a second.
        is_total: Whether the file says that its rain is summed since the start of each run.
        has_past: Whether a run may begin before its issue time, as a saved reply does.
        notes: How the file was read, for the user.
    """

    path: Path
    table: pd.DataFrame
    names_days: bool = False
    rates: tuple[str, ...] = ()
    is_total: bool = False
    has_past: bool = False
    notes: tuple[str, ...] = ()


class JoinedRows:
    """The rows of all files on the record's clock, each of which knows its file and line."""

    def __init__(self, files: Sequence[ForecastRows], record: Record) -> None:
        self.files = files
        tables = [_tidied(file, record) for file in files]
        self.table = pd.concat(tables)
        self.file_of_row = np.repeat(np.arange(len(files)), list(map(len, tables)))

    def refuse(self, rows: np.ndarray, is_faulty: np.ndarray, text: str) -> None:
        """Name the first faulty one of some `rows`. In the `text`, its cells stand in braces."""
        if is_faulty.any():
            row = int(rows[is_faulty.argmax()])
            path, cells = self.files[self.file_of_row[row]].path, self.table.iloc[row]
            raise LineError(path, self.table.index[row], text.format_map(cells.to_dict()))


def utc_offset(record: Record, file: ForecastRows) -> float:
    """The record's clock. If that is unknown, the file's local one, or the sun's, or else UTC."""
    if record.utc_offset is not None:
        return record.utc_offset
    stated = file.table["valid_time"].iloc[0].utcoffset() if len(file.table) else None
    by_sun = round(((record.longitude or 0) + 180) % 360 / 15 - 12)
    return stated.total_seconds() / 3600 if stated else by_sun


def _tidied(file: ForecastRows, record: Record) -> pd.DataFrame:
    def local(times: pd.Series[pd.Timestamp]) -> pd.Series[pd.Timestamp]:
        if times.dt.tz is not None:
            times = times.dt.tz_convert(None) + pd.Timedelta(hours=utc_offset(record, file))
        return times.dt.as_unit("us")

    table = file.table.assign(**{name: local(file.table[name]) for name in TIMES})
    for name in table.columns.difference([*TIMES, "member"]):
        table[name] = table[name].mask(table[name].isin(CODES))
    return table[table["valid_time"] > table["issue_time"] - DAY] if file.has_past else table

"""The rows of a table whose columns already hold times and numbers."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_float_dtype

from hydrocast import HydrocastError
from hydrocast.sheets import FILL_VALUE, MISSING_NUMBERS, LineError, Sheet, first_line
from hydrocast_plugins.datasets.table.columns import Column, assign
from hydrocast_plugins.datasets.table.options import Options
from hydrocast_plugins.datasets.table.rows import TableRows, sheet_rows
from hydrocast_plugins.toolkit.io.column_names import recognise, tidy
from hydrocast_plugins.toolkit.io.formats.series import not_a_record
from hydrocast_plugins.toolkit.io.units import UNITS

FORECAST_COLUMN = r"(issue|issued|reference|analysis|forecast|init)_?(time|date)|lead(_?time)?"
SAMPLE_ROWS = 5

RowsLoader = Callable[[], TableRows]


def split_frame(
    path: Path, frame: pd.DataFrame, options: Options, stations: tuple[str, ...], needs_flow: bool
) -> dict[str, RowsLoader]:
    """For each basin in a table, a function that gives its rows.

    Args:
        path: The table's source, which names a lone basin.
        frame: The table, with text for its headers. Its index is not read.
        options: The user's settings.
        stations: The ids of the weather stations.
        needs_flow: Whether a table with no column of flow is refused.
    """
    for header in frame.columns:
        if re.fullmatch(FORECAST_COLUMN, tidy(header)) and "time" not in options.columns:
            raise not_a_record(path, f"it has the column '{header}'")
    if frame.empty:
        raise HydrocastError(f"{path} has no rows. Check dataset.path and dataset.basins.")
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    if not _is_plain(frame, options):
        sheet = _as_text(path, frame, options)
        basins = sheet_rows(sheet, options, stations, needs_flow).by_basin()
        return {basin: partial(replace, rows) for basin, rows in basins.items()}
    columns = assign(_sample(path, frame, options), options, stations, needs_flow)
    key = next((c.header for c in columns if c.name == "basin" and not c.left_out), None)
    if key is None:
        return {path.stem: partial(_rows, path, frame, columns, options)}
    if row := first_line(frame[key].isna()):
        raise LineError(path, row, f"'{key}' is empty. Give each row its basin.")
    return {
        str(basin).removesuffix(".0") if isinstance(basin, float) else str(basin): partial(
            _rows, path, frame.iloc[_as_slice(np.asarray(rows))], columns, options
        )
        for basin, rows in frame.groupby(key, observed=True).indices.items()
    }


def frame_rows(
    path: Path, frame: pd.DataFrame, options: Options, stations: tuple[str, ...]
) -> TableRows:
    """The rows of one basin, from a column of times and others of numbers."""
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return _rows(path, frame, assign(_sample(path, frame, options), options, stations), options)


@contextmanager
def counting_rows() -> Iterator[None]:
    """Errors name a text table's lines, which here are the rows of a table or a series."""
    try:
        yield
    except LineError as error:
        raise HydrocastError(error.worded("row")) from None


def _is_plain(frame: pd.DataFrame, options: Options) -> bool:
    """Whether there is one column of times, and none of text or codes that may sort the rows."""
    others = [
        header
        for header, kind in zip(frame.columns, frame.dtypes, strict=True)
        if not (is_float_dtype(kind) or is_bool_dtype(kind))
        and not (kind.kind in "iu" and recognise(header).variable in UNITS)
        and recognise(header).variable != "basin"
        and header not in options.columns.get("basin", ())
    ]
    names_zone = any(re.search("(?i)utc|gmt", header) for header in others)
    return len(others) == 1 and is_datetime64_any_dtype(frame[others[0]]) and not names_zone


def _as_text(path: Path, frame: pd.DataFrame, options: Options) -> Sheet:
    header = list(frame.columns)
    cells = {i: c.astype("str").fillna("").str.strip() for i, (_, c) in enumerate(frame.items())}
    dialect = replace(options.dialect(), decimal=options.decimal or "point")
    return Sheet(path, dialect, ",", 0, header, [[""] * len(header)], pd.DataFrame(cells), [])


def _sample(path: Path, frame: pd.DataFrame, options: Options) -> Sheet:
    """The headers, over the first few values of each column."""
    cells = {}
    for position, (_, column) in enumerate(frame.items()):
        first = int(column.notna().argmax())
        values = column.iloc[first : first + SAMPLE_ROWS].dropna()
        cells[position] = [*map(str, values), *[""] * SAMPLE_ROWS][:SAMPLE_ROWS]
    return _as_text(path, pd.DataFrame(cells).set_axis(frame.columns, axis=1), options)


def _as_slice(rows: np.ndarray) -> slice | np.ndarray:
    """A slice shares the table's memory, where a list of rows would copy it."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def _rows(path: Path, frame: pd.DataFrame, columns: list[Column], options: Options) -> TableRows:
    used = {column.name: column.header for column in columns if not column.left_out}
    used.pop("basin", None)
    header = used.pop("time")
    if row := first_line(frame[header].isna()):
        raise LineError(path, row, f"'{header}' is empty. Add the date, or delete the row.")
    codes = pd.to_numeric(pd.Series(options.missing, dtype="str"), errors="coerce").dropna()
    values = {}
    for name, source in used.items():
        numbers = frame[source].to_numpy(float, na_value=np.nan)
        with np.errstate(over="ignore"):  # a code may have been stored as float32
            is_gap = np.isin(numbers.astype("f4"), np.array([*MISSING_NUMBERS, *codes], "f4"))
        if f"filled_{name}" in frame:  # estimates that hydrocast wrote out are gaps again
            is_gap |= frame[f"filled_{name}"].to_numpy(bool, na_value=False)
        values[name] = np.where(is_gap | (np.abs(numbers) > FILL_VALUE), np.nan, numbers)
    table = pd.DataFrame(values, frame.index)
    return TableRows(path, columns, _stamps(frame[header]), table, None, [])


def _stamps(times: pd.Series[pd.Timestamp]) -> pd.DataFrame:
    wall = times.dt.tz_localize(None).dt.round("s").dt.as_unit("us")
    stamps = pd.DataFrame({"day": wall.dt.normalize(), "offset": np.nan})
    if times.dt.tz is not None:
        stamps["offset"] = (times.dt.tz_localize(None) - times.dt.tz_convert(None)) / pd.Timedelta(
            "1h"
        )
    return stamps.assign(clock=wall - stamps["day"])

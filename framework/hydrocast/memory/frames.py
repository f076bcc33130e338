"""Write pandas tables as the files that the readers take."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.api.types import infer_dtype

from hydrocast.base.errors import HydrocastError
from hydrocast.base.files import folder_name
from hydrocast.data.gauges import ID_HEADERS
from hydrocast.sheets import plain_name

Frame = pd.DataFrame | pd.Series
TIMES = {"date", "datetime", "datetime64", "period"}  # as `infer_dtype` calls them
BASIN_KEY = "hydrocast.basin"  # in a Parquet file's metadata, as an id may be no name for a file


def write_parquet(frame: Frame, file: Path, name: str, basin: str = "") -> None:
    """Write a table of times and values. `name` is what the user calls it."""
    table = pa.Table.from_pandas(flat(frame, name, "time"), preserve_index=False)
    pq.write_table(table.replace_schema_metadata({BASIN_KEY: basin} if basin else None), file)


def write_basins(frames: Mapping[Any, Any], folder: Path, name: str) -> dict[Path, str]:
    """Write a file for each basin. Returns what the user calls each."""
    ids = [str(key) for key in frames]
    if not ids or "" in ids or len(set(ids)) < len(ids):
        raise HydrocastError(f"{name} needs an id of its own for each basin: {{'a': table, ...}}.")
    folder.mkdir()
    names = {}
    for number, (key, frame) in enumerate(frames.items(), 1):
        # The number keeps `a` and `A` apart on any file system.
        file = folder / f"{number}_{folder_name(str(key)[:20])}.parquet"
        names[file] = f"{name}[{key!r}]"
        if not isinstance(frame, Frame):
            raise HydrocastError(
                f"{names[file]} is of type {type(frame).__name__}. Give each basin a DataFrame."
            )
        if isinstance(frame, pd.Series) and frame.name == key:  # a column of a wide table
            frame = frame.rename("flow")
        write_parquet(frame, file, names[file], str(key))
    return names


def write_gauges(table: pd.DataFrame, file: Path, name: str) -> None:
    """Write a table with a row for each basin. Its index holds the ids, unless a column does."""
    headers = {plain_name(str(header)) for header in [*table.columns, *table.index.names]}
    if headers.isdisjoint(ID_HEADERS) and table.index.nlevels == 1:
        table = table.rename_axis("basin")
    flat(table, name, "row").to_csv(file, index=False)


def flat(frame: Frame, name: str, key: str) -> pd.DataFrame:
    """A new table with the index among its columns, and only types that a file can hold.

    Args:
        frame: The user's table, which is left as it is.
        name: What the user calls it.
        key: The header for an index of text or dates that has no name.
    """
    if isinstance(frame, pd.Series):
        frame = frame.to_frame(frame.name if isinstance(frame.name, str) else "flow")
    if frame.columns.nlevels > 1:
        raise HydrocastError(
            f"{name} has several levels of columns. Move the basins into the rows with .stack()."
        )
    if not len(frame):
        raise HydrocastError(f"{name} has no rows. Check how it was selected.")
    headers = pd.Index(map(str, frame.columns))
    if headers.has_duplicates:
        twice = headers[headers.duplicated()][0]
        raise HydrocastError(f"{name} has two columns called '{twice}'. Rename one.")
    columns = _index_columns(frame.index, key)
    columns |= zip(headers, (column for _, column in frame.items()), strict=True)
    return pd.DataFrame({h: _storable(c.reset_index(drop=True)) for h, c in columns.items()})


def _index_columns(index: pd.Index, key: str) -> dict[str, pd.Series]:
    columns = {}
    for position, name in enumerate(index.names):
        level = pd.Series(index.get_level_values(position))
        if name is not None:
            columns[str(name)] = level
        elif infer_dtype(level) in TIMES:
            columns["time"] = level
        elif index.nlevels == 1:
            if level.dtype.kind not in "iuf":  # numbers only count the rows
                columns[key] = level
        elif position == 0 or level.dtype.kind not in "iu":
            columns["time" if "basin" in columns else "basin"] = level
    return columns


def _storable(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype | pd.SparseDtype):
        column = column.astype(object)
    column = column.infer_objects()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if column.dtype.kind in "biufM":
        return column
    return column.astype("str")  # which the readers parse as they do a file's text

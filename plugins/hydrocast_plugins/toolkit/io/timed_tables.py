"""A series from a text file that a data centre wrote, with the time in its first column."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast import Floats, format_time
from hydrocast.sheets import Dialect, Layout, LineError, Sheet, find_sheet, is_date, parse_times
from hydrocast_plugins.toolkit.io.repeats import merge_repeats

HEADER_BYTES = 10_000  # enough to hold the metadata above the table
PADDING = ' \t"\xa0'
YEAR = pd.Timedelta(days=365)
LONGEST_GAP = 100 * YEAR


def find_timed_sheet(path: Path, text: str, headers: tuple[str, ...]) -> Sheet:
    """The table in a file's `text`. Such files never group thousands, so a comma is a decimal mark.

    Args:
        path: The file, for messages.
        text: Its content.
        headers: What the first column may be called, in lower case.
    """
    layout = Layout(
        "a date and a value",
        lambda row: 0 if is_date(row[0]) else None,
        lambda cell: cell.lower() in headers,
    )
    text = re.sub(r'\n"([^"\n]*)"(?=\n|$)', r"\n\1", text)  # rows that were saved as one cell
    sheet = find_sheet(path, text, layout, Dialect(decimal="point"))
    return replace(sheet, cells=sheet.cells.apply(lambda column: column.str.replace(",", ".")))


def timed_series(sheet: Sheet, name: str, values: Floats, first_year: int) -> pd.Series:
    """Put values on the times of a sheet's first column.

    Args:
        sheet: The table.
        name: The variable, for messages.
        values: One for each row.
        first_year: A row before this year, or over a year ahead, is refused as mistyped.

    Returns:
        The values in order of time, with repeats merged. Times with an offset are moved to UTC.
    """
    stamps, _ = parse_times(sheet, sheet.cells[0])
    offsets = pd.to_timedelta(stamps["offset"].fillna(0), unit="h")
    times, lines = pd.DatetimeIndex(stamps["day"] + stamps["clock"] - offsets), stamps.index
    order = times.argsort()
    stray = np.flatnonzero((times.year < first_year) | (times > pd.Timestamp.now() + YEAR))
    gaps = np.flatnonzero(np.diff(times[order]) > LONGEST_GAP)
    # Of the two sides of a gap, the one with fewer rows is the mistake.
    for row in [*stray[:1], *order[gaps + (gaps >= len(times) // 2)]]:
        cause = f"{format_time(times[row])} lies far outside the record. Correct its year."
        raise LineError(sheet.path, lines[row], cause)

    def places(time: pd.Timestamp) -> list[str]:
        return [f"{sheet.path}, line {line}" for line in lines[times == time]]

    return merge_repeats(pd.DataFrame({name: values}, times.as_unit("us")), places)[name]

"""From the cells of a USGS download to its readings: RDB's columns, or the Water Data API's."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast.sheets import HOURS_FROM_UTC, Dialect, Numbers, Sheet, parse_times
from hydrocast_plugins.toolkit.io.formats.usgs_flow import (
    DAILY_MEAN,
    DISCHARGE,
    MEAN_OR_INSTANT,
    Readings,
    require,
)

# RDB's names for daily means and instants, and those of the dataretrieval packages.
DISCHARGE_COLUMN = re.compile(r"(?:(\w+?)_)?00060(_00003|_mean|_00000)?")
RDB_CODES = {"approved": "A", "provisional": "P", "estimated": "e"}


def site_number(text: str) -> str:
    """A site's number, without `USGS-`, and with the zeros that a spreadsheet takes off."""
    number = text.upper().removeprefix("USGS-")
    return number.zfill(8) if number.isdigit() else number


def readings(path: Path, cells: pd.DataFrame, dialect: Dialect, separator: str) -> list[Readings]:
    """The discharge in a table.

    Args:
        path: The file, for messages.
        cells: Text by line, under headers in lower case, with a column `place` for messages.
        dialect: The user's settings.
        separator: The character between the file's cells.

    Returns:
        The readings of each column of discharge.
    """
    cells = cells.assign(path=str(path))
    is_api = "monitoring_location_id" in cells
    found = []
    for rows in _from_api(cells) if is_api else _from_rdb(cells):
        if not rows.empty:
            sheet = Sheet(path, dialect, separator, 1, ["value"], [], _one_column(rows), [])
            found.append(_with_times(sheet, rows).assign(value=_with_point(sheet)))
    return found


def _one_column(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[["value"]].set_axis([0], axis=1)


def _text(cells: pd.DataFrame, *names: str) -> pd.Series[str]:
    """The first of these columns that the table has, or empty cells."""
    return next((cells[n] for n in names if n in cells), pd.Series("", cells.index, dtype="str"))


def _from_rdb(cells: pd.DataFrame) -> list[pd.DataFrame]:
    stamps, sites = _text(cells, "datetime", "date"), _text(cells, "site_no")
    is_data = stamps.str.contains(r"\d.*\d\d") & ~stamps.str.fullmatch(r"(?i)\d+d")
    require(cells[is_data], sites[is_data].str.isdigit(), "its site_no is no number")
    rows = cells[["path", "place"]].assign(
        site=_sites(sites), stamp=stamps, zone=_text(cells, "tz_cd").str.upper(), unit="cfs"
    )
    return [
        rows.assign(
            series=match[1] or "",
            is_daily=match[2] in ("_00003", "_mean"),
            value=cells[match[0]],
            code=_text(cells, f"{match[0]}_cd"),
        )[sites.str.isdigit()]
        for match in map(DISCHARGE_COLUMN.fullmatch, cells.columns)
        if match
    ]


def _from_api(cells: pd.DataFrame) -> list[pd.DataFrame]:
    statistic = _text(cells, "statistic_id").str.replace(r"^(\d)", r"0000\1", regex=True).str[-5:]
    parameter = _text(cells, "parameter_code").str.zfill(5)
    is_discharge = (parameter == DISCHARGE) | ("parameter_code" not in cells)
    words = _text(cells, "approval_status", "approvals_status") + " " + _text(cells, "qualifier")
    codes = {
        text: ":".join(RDB_CODES.get(word.lower(), word) for word in re.findall(r"\w+", text))
        for text in words.unique()
    }
    rows = cells[["path", "place"]].assign(
        site=_sites(cells["monitoring_location_id"]),
        stamp=_text(cells, "time"),
        zone="",
        unit=_text(cells, "unit_of_measure"),
        series=_text(cells, "time_series_id"),
        is_daily=statistic == DAILY_MEAN,
        value=_text(cells, "value"),
        code=words.map(codes),
    )
    rows = rows[is_discharge & statistic.isin(MEAN_OR_INSTANT) & (rows["stamp"] != "")]
    return [kind for _, kind in rows.groupby("is_daily")]


def _sites(texts: pd.Series[str]) -> pd.Series[str]:
    return texts.map({text: site_number(text) for text in texts.unique()})


def _with_times(sheet: Sheet, rows: pd.DataFrame) -> Readings:
    stamps, zones = rows["stamp"], rows["zone"]
    offsets = zones.map(HOURS_FROM_UTC).astype(float)
    if first := re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?", stamps.iloc[0]):
        spelling = "%Y-%m-%d %H:%M" if first[1] else "%Y-%m-%d"
        times = pd.to_datetime(stamps, format=spelling, errors="coerce").dt.as_unit("us")
    else:
        parts, _ = parse_times(sheet, stamps)
        times, offsets = parts["day"] + parts["clock"], parts["offset"].fillna(offsets)
    is_real = times.between("1800-01-01", pd.Timestamp.now() + pd.Timedelta(days=366))
    require(rows, is_real, "its date is impossible, or is not written as the others are")
    if rows["is_daily"].all() or ((zones == "").all() and (times == times.dt.normalize()).all()):
        return rows.assign(time=times.dt.normalize(), offset=np.nan, standard=np.nan)
    require(rows, offsets.notna(), "its tz_cd is not a known time zone")
    standard = zones.str.replace("DT", "ST").map(HOURS_FROM_UTC).astype(float).fillna(offsets)
    return rows.assign(time=times, offset=offsets, standard=standard)


def _with_point(sheet: Sheet) -> pd.Series[str]:
    """USGS writes plain numbers between tabs. Under other separators, a spreadsheet spelt them."""
    texts = sheet.cells[0]
    if sheet.separator == "\t" or not texts.str.contains("[,'’ \xa0−]").any():
        return texts
    values = pd.Series(Numbers(sheet, [0]).read(0)[0], texts.index)
    return values.astype("str").fillna(texts)

"""Text to times, in the spellings that people and their programs use."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hydrocast.sheets.errors import LineError, first_line
from hydrocast.sheets.layout import Row
from hydrocast.sheets.sheet import Sheet
from hydrocast.sheets.zones import HOURS_FROM_UTC

DAY_US = 86_400_000_000
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# pandas reads the date. It has no format for 24:00, for zones such as EDT, or for mixed offsets.
STAMP = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<date>(?:\d{{1,4}}|{MONTH})(?:st|nd|rd|th)?[-./ ]+(?:\d\d?|{MONTH})(?:st|nd|rd|th)?"
    r"[-./, ]+\d{1,4})\.?"
    r"(?:[t ,_]+(?P<hour>\d\d?)"
    r"(?:[:.h]?(?P<minute>[0-5]\d)(?:[:.]?(?P<second>[0-5]\d(?:\.\d+)?))?)?"
    r" ?(?P<half>[ap]m)?)?"
    r" ?(?P<zone>z|[a-z]{3,4})?(?:(?P<sign>[-+])(?P<east>\d\d?):?(?P<east_minute>\d\d)?)?$"
)
# Spellings without separators: 19790131, 197901312300, 19790131T2300 and 31Jan1979.
PACKED = {
    r"^([12]\d{3})([01]\d)([0-3]\d)(?:[t /]|(\d\d)|$)": r"\1-\2-\3 \4",
    rf"^(\d\d?)({MONTH})(\d)": r"\1 \2 \3",
}
YEAR = r"(1[89]|2[01])\d\d([-/]\d\d)?"
SERIAL = r"[1-6]\d{4}(\.\d+)?"  # a spreadsheet's day count, from 1927 to 2091
NOT_MONTHLY = "Forecasts need daily or finer steps; monthly and other coarser data cannot be used."
FORMATS = {
    "dmy": ["%d %m %Y", "%d %b %Y", "%d %m %y", "%d %b %y"],
    "mdy": ["%m %d %Y", "%b %d %Y", "%m %d %y", "%b %d %y"],
    "ymd": ["%Y %m %d", "%Y %b %d", "%y %m %d", "%y %b %d"],
}


def is_date(cell: str) -> bool:
    """Whether a cell is written like a date, with or without a time of day."""
    text = cell.lower()
    for pattern, spaced in PACKED.items():
        text = re.sub(pattern, spaced, text)
    return bool(re.match(STAMP, text))


def date_position(row: Row) -> int | None:
    """Where a row's time starts: at a date, a year in a cell of its own, or a day count."""
    for found in (is_date, re.compile(YEAR).fullmatch, re.compile(SERIAL).fullmatch):
        for position, cell in enumerate(row[:50]):
            if found(cell[:50]):
                return position
    return None


def parse_times(sheet: Sheet, text: pd.Series[str]) -> tuple[pd.DataFrame, str]:
    """Read dates and times. Dates that fit two orders are refused, unless the dialect sets one.

    Args:
        sheet: The table that they come from.
        text: Each row's date, and any time of day and zone, by line number.

    Returns:
        For each line its `day`, its `clock` (the time since midnight, up to 24 hours) and its
        `offset` from UTC (in hours, or NaN). Then, for a note, how the dates are spelt.
    """
    if (times := _iso(sheet, text)) is not None:
        return times, "year first"
    codes, _ = text.factorize()
    distinct = text.drop_duplicates()  # a long table repeats its times for each basin
    times, spelling = _serial(distinct) or _spelt(sheet, distinct)
    return times.iloc[codes].set_axis(text.index), spelling


def with_clock(dates: pd.Series[str], clocks: pd.Series[str]) -> pd.Series[str]:
    """Join a column of dates and a column of times of day, as text for `parse_times`."""
    clocks = clocks.replace("1 day, 0:00:00", "24:00")  # as a workbook holds it
    if clocks.str.fullmatch(r"\d{3,4}").any():  # 0030 and 0100, once saved as 30 and 100
        clocks = clocks.str.zfill(4)
    return dates + " " + clocks


def _split(times: NDArray[np.datetime64], lines: pd.Index, offset: float) -> pd.DataFrame:
    microseconds = times.view(np.int64)
    day = microseconds // DAY_US * DAY_US
    clock = microseconds - day
    clock += 500_000  # rounded to the second in place, as a copy would be large
    clock //= 1_000_000
    clock *= 1_000_000
    parts = {"day": day.view("M8[us]"), "clock": clock.view("m8[us]")}
    return pd.DataFrame({**parts, "offset": np.broadcast_to(offset, len(day))}, lines, copy=False)


def _iso(sheet: Sheet, text: pd.Series[str]) -> pd.DataFrame | None:
    """The quick way, for ISO times that all have one offset or none."""
    first = re.fullmatch(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(Z|[-+][\d:]+)?)?", text.iloc[0])
    if not first or (first[1] and not text.str.endswith(first[1]).all()):
        return None
    try:
        times = pc.cast(pa.array(text), pa.timestamp("us", "UTC" if first[1] else None))
    except pa.ArrowInvalid:
        return None
    wall, offset = times.to_numpy(zero_copy_only=False), np.nan
    if first[1]:
        offset = _spelt(sheet, text.iloc[:1])[0]["offset"].iloc[0]
        wall = wall + np.timedelta64(round(offset * 60), "m")
    return _split(wall, text.index, offset)


def _serial(text: pd.Series[str]) -> tuple[pd.DataFrame, str] | None:
    if not re.fullmatch(SERIAL, text.iloc[0]) or not text.str.fullmatch(SERIAL).all():
        return None
    times = pd.to_datetime(text.astype(float), unit="D", origin="1899-12-30")
    wall = times.dt.round("min").dt.as_unit("us").to_numpy()
    return _split(wall, text.index, np.nan), "spreadsheet day numbers"


def _spelt(sheet: Sheet, text: pd.Series[str]) -> tuple[pd.DataFrame, str]:
    plain = text.str.lower().str.replace(r"\s+", " ", regex=True)
    for pattern, spaced in PACKED.items():
        plain = plain.str.replace(pattern, spaced, regex=True)
    found = pc.extract_regex(pa.array(plain), STAMP)
    parts = pa.table(found.flatten(), [f.name for f in found.type]).to_pandas().set_axis(text.index)
    if re.fullmatch(rf"\d{{4}}([-/.]\d\d?)?|(\d\d?|{MONTH})[-/. ]\d{{2,4}}", plain.iloc[0]):
        raise LineError(sheet.path, text.index[0], f"'{text.iloc[0]}' has no day. {NOT_MONTHLY}")

    hour, half = _number(parts["hour"]).fillna(0), parts["half"].fillna("")
    hour = hour.where(half == "", hour % 12 + 12 * (half == "pm"))
    seconds = 3600 * hour + 60 * _number(parts["minute"]).fillna(0)
    seconds += _number(parts["second"]).fillna(0).round()
    east = _number(parts["east"]) + _number(parts["east_minute"]).fillna(0) / 60
    offset = east.where(parts["sign"] != "-", -east)
    offset = offset.fillna(parts["zone"].str.upper().map(HOURS_FROM_UTC).astype(float))
    is_open = offset.isna() & bool(offset.notna().any() or parts["zone"].nunique() > 1)
    remedy = "Correct it, or the header."
    if line := first_line(parts["date"].isna() | (seconds > 86400)):
        raise LineError(sheet.path, line, f"'{text[line]:.40}' is not a date and time. {remedy}")
    if line := first_line(is_open):
        cause = "does not say, as other rows do, how far it is from UTC"
        raise LineError(sheet.path, line, f"'{text[line]:.40}' {cause}. {remedy}")
    day, spelling = _days(sheet, text, parts["date"].drop_duplicates())
    day = day.iloc[parts["date"].factorize()[0]].set_axis(text.index)
    clock = pd.to_timedelta(seconds, unit="s")
    return pd.DataFrame({"day": day, "clock": clock, "offset": offset}), spelling


def _number(text: pd.Series[str]) -> pd.Series[float]:
    return text.where(text != "").astype("float64[pyarrow]").astype(float)


def _days(
    sheet: Sheet, text: pd.Series[str], dates: pd.Series[str]
) -> tuple[pd.Series[pd.Timestamp], str]:
    """The dates in the one order of day, month and year that suits every row."""
    order, group = sheet.dialect.date_order, sheet.dialect.group
    # "5th-september-2001" becomes "05 sep 2001".
    dates = dates.str.replace(
        r"(?:(\d)(?:st|nd|rd|th)|([a-z]{3})[a-z]*)?[-./, ]+", r"\1\2 ", regex=True
    )
    dates = dates.str.replace(r"\b(\d)\b", r"0\1", regex=True)
    year_first, is_short = dates.str.match(r"\d{4}"), ~dates.str.contains(r"\d{3}")
    iso, rest = _in_order(dates[year_first], "ymd"), dates[~year_first]
    tried = [order] if order else ["ymd"] if rest.empty else list(FORMATS)[: 2 + is_short.any()]
    readings = {o: pd.concat([iso, _in_order(rest, o)]).sort_index() for o in tried}
    best = min(tried, key=lambda o: readings[o].isna().sum())
    days = readings[best]
    if line := first_line(days.isna()):
        remedy = f"Correct it, or set {group}.date_order." if group else "Correct it."
        raise LineError(
            sheet.path, line, f"'{text[line]}' is not a date in the order {best}. {remedy}"
        )
    valid = [o for o in tried if not readings[o].hasnans]
    # If days are misread as two-digit years, the record seems to span three decades.
    spans = {o: readings[o].max() - readings[o].min() for o in valid}
    if len(valid) > 1 and "ymd" in valid and spans["ymd"] > spans[best]:
        valid.remove("ymd")
    if rivals := [o for o in valid if not readings[o].equals(days)]:
        line = first_line(readings[rivals[0]] != days)
        choices = " or ".join(f"{group}.date_order={o}" for o in valid)
        remedy = f"Set {choices}." if group else "Write dates as YYYY-MM-DD."
        raise LineError(sheet.path, line, f"'{text[line]}' could be in either order. {remedy}")
    # A spreadsheet in another locale swaps the dates that it can, and leaves the rest as text.
    is_sorted = days.is_monotonic_increasing or days.is_monotonic_decreasing
    if len(iso) and len(rest) and not is_sorted:
        raise LineError(
            sheet.path,
            max(iso.index[0], rest.index[0]),
            "the dates change their spelling and are out of order, so some may have day and "
            "month swapped. Write them all in one way.",
        )
    spelling = {"d": "day first", "m": "month first", "y": "year first"}[best[0]]
    years = f", years taken as {days.min().year} to {days.max().year}" if is_short.any() else ""
    return days, spelling + years


def _in_order(dates: pd.Series[str], order: str) -> pd.Series[pd.Timestamp]:
    days = pd.Series(pd.NaT, dates.index, "datetime64[us]")
    for spelling in FORMATS[order]:
        read = pd.to_datetime(dates[days.isna()], format=spelling, errors="coerce")
        if "%y" in spelling:  # a two-digit year is the latest such year up to next year
            read = read.mask(read.dt.year > date.today().year + 1, read - pd.DateOffset(years=100))
        days = days.fillna(read)
    return days

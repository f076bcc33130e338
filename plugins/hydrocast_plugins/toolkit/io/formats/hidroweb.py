"""Hidroweb, of Brazil's water agency ANA: a row for each month, and a column for each day."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast import HydrocastError
from hydrocast.sheets import (
    Dialect,
    Layout,
    LineError,
    Numbers,
    Row,
    Sheet,
    find_sheet,
    is_date,
    parse_times,
    read_text,
)
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries

QUANTITIES = {"vazao": ("flow", "m³/s"), "chuva": ("precip", "mm"), "cota": ("other", "cm")}
SEVERAL_DAYS = "4"  # the status of rain that gathered since the last reading


def read(path: Path) -> list[TimeSeries]:
    """A series for each station. A month's checked row takes the place of its raw one."""
    layout = Layout("a month and its days", _date_position, lambda c: c.lower() == "estacaocodigo")
    text = re.sub('(?m)^("?)//', r"\1", read_text(path))  # older exports start their header so
    sheet = find_sheet(path, text, layout, Dialect())
    headers = [header.lower() for header in sheet.header]
    quantity = next((name for name in QUANTITIES if f"{name}01" in headers), "vazao")
    days = [f"{quantity}{day:02}" for day in range(1, 32)]
    if absent := [name for name in ("estacaocodigo", "data", *days) if name not in headers]:
        raise HydrocastError(f"{path} has no column {absent[0]}. Download it again.")
    positions = list(map(headers.index, days))
    values = np.column_stack(list(map(Numbers(sheet, positions).require, positions)))
    for day, name in enumerate(days):
        if quantity == "chuva" and f"{name}status" in headers:
            values[sheet.cells[headers.index(f"{name}status")] == SEVERAL_DAYS, day] = np.nan
    rows = pd.DataFrame(
        {
            "station": sheet.cells[headers.index("estacaocodigo")],
            "month": _months(sheet, headers.index("data")),
            "rank": "",
        }
    )
    # 2 is checked and 1 is raw; then 1 is a daily mean and 0 a reading at one hour.
    for name in filter(headers.__contains__, ("nivelconsistencia", "mediadiaria")):
        rows["rank"] += sheet.cells[headers.index(name)]
    is_best = rows["rank"] == rows.groupby(["station", "month"])["rank"].transform("max")
    months = rows["month"].to_numpy()[:, None]
    dates = months + np.arange(31) * np.timedelta64(1, "D")
    is_kept = (dates.astype("M8[M]") == months.astype("M8[M]")) & is_best.to_numpy()[:, None]
    variable, unit = QUANTITIES[quantity]
    return [
        TimeSeries(
            path=path,
            station=station,
            parameter=quantity.title(),
            values=pd.Series(values[cells], dates[cells]),
            unit=unit,
            variable=variable,
        )
        for station in rows["station"].unique()
        for cells in [is_kept & (rows["station"] == station).to_numpy()[:, None]]
    ]


def _date_position(row: Row) -> int | None:
    is_data = re.fullmatch(r"\d+", row[0])
    return next((i for i, cell in enumerate(row[:5]) if is_data and is_date(cell)), None)


def _months(sheet: Sheet, position: int) -> pd.Series[pd.Timestamp]:
    """Every date is the first of a month, which tells their order after a spreadsheet's resave."""
    texts = sheet.cells[position]
    order = "dmy" if texts.str.match(r"0?1\D|\d{4}").all() else "mdy"
    months = parse_times(replace(sheet, dialect=Dialect(date_order=order)), texts)[0]["day"]
    if not months.dt.is_month_start.all():
        line = months.index[months.dt.is_month_start.argmin()]
        raise LineError(sheet.path, line, "Data must start a month. Correct it.")
    return months

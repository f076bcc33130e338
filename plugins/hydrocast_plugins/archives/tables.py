"""Weather forecasts in a table, which is long, or wide with a column for each member or lead."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hydrocast import Archive, ForecastRows, HydrocastError, Record, RowsLoader
from hydrocast.sheets import SUFFIXES, LineError, Sheet
from hydrocast_plugins.toolkit.io import parquet
from hydrocast_plugins.toolkit.io.forecasts.cells import (
    key_columns,
    numbers_in,
    read_cells,
)
from hydrocast_plugins.toolkit.io.forecasts.keys import (
    DAY,
    HOUR,
    has_leads,
    key_of,
    lead_unit,
)
from hydrocast_plugins.toolkit.io.forecasts.weather import Weather, in_our_units, no_weather

# The number in a wide table's header, such as that of precip_m07, temp_day3 or rain_24h_mm.
NUMBERED = re.compile(
    r"(?i)(?:^|[_ .:+-])((?:member|mem|ens|lead|step|day|[mdfh])?[_ ]?(\d+)(?:h|d)?)(?![^_ (\[])"
)

Columns = dict[str, "pd.Series[float]"]  # by variable


class Values(NamedTuple):
    """A column of weather or, with a column `variable`, some of its rows."""

    weather: Weather
    position: int
    label: str  # its member or lead in a wide table, as written
    rows: Any = slice(None)


@dataclass(frozen=True, kw_only=True)
class TableArchive(Archive):
    """Weather forecasts in a text table, a workbook or Parquet."""

    suffixes = (*sorted(SUFFIXES), *sorted(parquet.SUFFIXES))

    def open(self, path: Path) -> dict[str, RowsLoader]:
        sheet = read_cells(path)
        if sheet.cells.empty:
            raise HydrocastError(f"{path} has no rows. Check dataset.weather_forecasts.")
        keys = {key_of(header): place for place, header in reversed([*enumerate(sheet.header)])}
        found = _values(sheet, keys)
        is_wide_by_lead = any(column.label for column in found) and not has_leads(keys)
        table = key_columns(sheet, keys, is_wide_by_lead, "Add them.")
        parts, rates = self._converted(sheet, found)
        long = pd.concat(
            table.assign(**_labelled(label, is_wide_by_lead), **columns)
            for label, columns in parts.items()
        )
        is_total = any(c.weather.is_total for c in found if c.weather.variable == "precip")
        names_days = "valid_time" in long and bool((long["valid_time"].dt.hour == 0).all())
        if "lead" in keys and lead_unit(sheet.header[keys["lead"]]) == HOUR:  # it counts to the end
            names_days = False
        rows = ForecastRows(path, long, names_days, tuple(rates), is_total)
        if "basin" not in long:
            return {"": partial(_with_valid_times, rows)}
        by_basin = long.drop(columns="basin").groupby(long["basin"].array, observed=True)
        return {
            str(basin).removesuffix(".0"): partial(_with_valid_times, replace(rows, table=part))
            for basin, part in by_basin
        }

    def _converted(self, sheet: Sheet, found: list[Values]) -> tuple[dict[str, Columns], set[str]]:
        """The weather in our units by label, and the variables that are rates."""
        numbers = numbers_in(sheet, sorted({column.position for column in found}))
        parts: dict[str, Columns] = defaultdict(dict)
        rates = set()
        for weather, position, label, rows in found:
            values, is_rate = in_our_units(sheet.path, weather, numbers[position][rows], self.units)
            column = pd.Series(values, sheet.cells.index[rows])
            column = pd.concat([parts[label].get(weather.variable), column])
            if column.index.has_duplicates:
                cause = f"two columns hold {weather.variable}. Keep one."
                raise LineError(sheet.path, sheet.header_line, cause)
            parts[label][weather.variable] = column
            if is_rate:
                rates.add(weather.variable)
        # A variable with one column is the same for all members.
        numbered = {variable for label in parts if label for variable in parts[label]}
        if numbered and numbered.isdisjoint(parts.get("", ())):
            same = parts.pop("", {})
            parts = {label: columns | same for label, columns in parts.items()}
        return parts, rates


def _values(sheet: Sheet, keys: dict[str, int]) -> list[Values]:
    units, found = sheet.beside_header[1:2], []
    for position, header in enumerate(sheet.header):
        stated = units[0][position].strip("#[]()- ") if units and position < len(units[0]) else ""
        number = None if Weather.named(header).variable else NUMBERED.search(header)
        name, label = (header.replace(number[0], "", 1), number[1]) if number else (header, "")
        if "variable" in keys and (position == keys.get("value") or (number and not name)):
            by = [sheet.cells[keys[key]] for key in ("variable", "unit") if key in keys]
            for rows in sheet.cells.groupby(by, observed=True).indices.values():
                weather = Weather.named(*(str(cells.iloc[rows[0]]) for cells in by))
                found.append(Values(weather, position, label, rows))
        elif not key_of(header):
            weather = Weather.named(name)
            found.append(Values(weather._replace(unit=weather.unit or stated), position, label))
    if not (found := [column for column in found if column.weather.variable]):
        raise no_weather(sheet.path, sheet.header)
    return found


def _labelled(label: str, is_lead: bool) -> dict[str, Any]:
    if not label:
        return {"lead": np.nan} if is_lead else {}
    number = int(re.sub(r"\D", "", label))
    return {"lead": number * (lead_unit(label) or 1)} if is_lead else {"member": number}


def _with_valid_times(rows: ForecastRows, record: Record) -> ForecastRows:
    """A lead with no unit counts the record's steps."""
    if "lead" not in (table := rows.table):
        return rows
    table = table.dropna(subset="lead")
    is_bare = table["lead"].dtype.kind != "m"
    if is_bare and record.step >= DAY and len(table) and not (table["lead"] % 6).any():
        raise HydrocastError(
            f"{rows.path}: are its leads in hours? Call them lead_hours or lead_days."
        )
    lead = table["lead"] * record.step if is_bare else table["lead"]
    valid = table["issue_time"] + lead
    return replace(rows, table=table.drop(columns="lead").assign(valid_time=valid))


PLUGINS = {"table_archive": TableArchive}

"""Flow forecasts in a table: long, or wide with a column for each member, quantile or lead."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hydrocast import HydrocastError
from hydrocast.sheets import Layout, LineError, Sheet, date_position
from hydrocast_plugins.toolkit.io import parquet
from hydrocast_plugins.toolkit.io.column_names import tidy
from hydrocast_plugins.toolkit.io.flow_forecasts import headers
from hydrocast_plugins.toolkit.io.flow_forecasts.headers import Numbered
from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported
from hydrocast_plugins.toolkit.io.flow_forecasts.stated import (
    Reading,
    StatedFlows,
    names_flow,
    unit_in,
)
from hydrocast_plugins.toolkit.io.forecasts.cells import (
    key_columns,
    numbers_in,
    read_cells,
    require_filled,
    sheet_of,
)
from hydrocast_plugins.toolkit.io.forecasts.keys import has_leads, lead_unit

MOST_CELLS_AT_ONCE = 20_000_000  # a larger Parquet file is read a gauge at a time


def open_table(path: Path, settings: Imported) -> dict[str, Reading]:
    if parquet.is_parquet(path) and parquet.cell_count(path) > MOST_CELLS_AT_ONCE:
        header = parquet.column_names(path)
        if (place := headers.key_places(header, settings).get("basin")) is not None:
            gauges = parquet.distinct_values(path, header[place])
            return {
                _id(one): partial(_of_gauge, path, header[place], one, settings) for one in gauges
            }
    sheet = _cells(path, settings)
    stated, places = _stated(sheet, settings), headers.key_places(sheet.header, settings)
    if "basin" not in places:
        return {"": partial(replace, stated)}
    ids = require_filled(sheet, places["basin"]).loc[stated.keys.index]
    return {
        _id(basin): partial(
            replace, replace(stated, keys=stated.keys.iloc[rows], flows=stated.flows[rows])
        )
        for basin, rows in ids.groupby(ids.array, observed=True).indices.items()
    }


def read_table(path: Path, settings: Imported) -> StatedFlows:
    """All rows, as one gauge's."""
    return _stated(_cells(path, settings), settings)


def _id(written: Any) -> str:
    return str(written).removesuffix(".0").removeprefix("USGS-").removeprefix("usgs-")


def _cells(path: Path, settings: Imported) -> Sheet:
    named = set(map(tidy, settings.columns.values()))
    layout = Layout(
        "a time and a flow", date_position, lambda c: headers.is_known(c) or tidy(c) in named
    )
    return read_cells(path, layout)


def _of_gauge(path: Path, column: str, basin: Any, settings: Imported) -> StatedFlows:
    stated = _stated(sheet_of(path, parquet.read_parquet(path, (column, basin))), settings)
    return replace(stated, keys=stated.keys.set_axis(np.zeros(len(stated.keys), int)))


def _stated(sheet: Sheet, settings: Imported) -> StatedFlows:
    if sheet.cells.empty:
        raise HydrocastError(f"{sheet.path} has no rows. Check {settings.group}.path.")
    places = headers.key_places(sheet.header, settings)
    if "variable" in places:
        sheet = _rows_of_flow(sheet, places["variable"])
    columns, has_quantiles = _flow_columns(sheet, places, settings)
    is_by_lead = len(columns) > 1 and not has_quantiles and not has_leads(places)
    label = places.get("quantile", places.get("member"))
    named = f"Add them, or name them in {settings.group}.columns."
    keys = key_columns(
        sheet, {k: p for k, p in places.items() if k not in ("basin", "member")}, is_by_lead, named
    )
    keys = keys.drop(columns="member")
    if label is not None and (len(columns) == 1 or is_by_lead):
        has_quantiles = "quantile" in places
        keys["label"] = (
            numbers_in(sheet, [label])[label] if has_quantiles else require_filled(sheet, label)
        )
    numbers = numbers_in(sheet, [column.position for column in columns])
    flows, labels = np.column_stack(list(numbers.values())), tuple(c.number for c in columns)
    if is_by_lead:
        keys = pd.concat(keys.assign(lead=c.number * (lead_unit(c.text) or 1)) for c in columns)
        flows, labels = flows.T.reshape(-1, 1), (0,)
    is_ours = {"issue_time", "lead", "valid_time"} <= {*sheet.header} and bool(
        {"predicted", "member"} & {*sheet.header} and _counts_from_last_flow(sheet, keys)
    )
    unit = _unit(sheet, places, columns)
    return StatedFlows(sheet.path, keys, flows, labels, has_quantiles, unit, is_ours=is_ours)


def _counts_from_last_flow(sheet: Sheet, keys: pd.DataFrame) -> bool:
    """Whether a table with our own headers calls the day after its issue time lead 1, as we do."""
    leads = pd.to_numeric(sheet.cells[sheet.header.index("lead")], errors="coerce")
    return bool((keys["valid_time"] - keys["issue_time"] == pd.to_timedelta(leads, "D")).all())


def _rows_of_flow(sheet: Sheet, place: int) -> Sheet:
    names = sheet.cells[place].astype("str")
    if len(flows := [name for name in names.unique() if names_flow(name)]) != 1:
        cause = f"'{sheet.header[place]}' names {len(flows)} kinds of flow. Keep the rows of one."
        raise LineError(sheet.path, sheet.header_line, cause)
    return replace(sheet, cells=sheet.cells[names == flows[0]])


def _flow_columns(
    sheet: Sheet, places: dict[str, int], settings: Imported
) -> tuple[list[Numbered], bool]:
    """The columns of values, and whether they are quantiles."""
    if "flow" in places:
        return [Numbered(places["flow"], 0, "")], False
    header = sheet.header
    free = [place for place in range(len(header)) if place not in places.values()]
    plain = [place for place in free if names_flow(header[place])]
    if quantiles := headers.quantile_columns(header, free):
        if headers.is_count(quantiles):
            return quantiles, False
        half = 50 if max(column.number for column in quantiles) > 1 else 0.5
        taken = {column.position for column in quantiles}
        medians = [Numbered(place, half, "") for place in plain if place not in taken]
        has_median = any(column.number == half for column in quantiles)
        return quantiles + medians[:1] * (not has_median), True
    if len(numbered := headers.numbered_columns(header, free)) > 1:
        control = [
            Numbered(p, -1, "") for p in free if tidy(header[p]) in ("control", "ctrl", "cf")
        ]
        return control + numbered, False
    if len(plain) != 1:
        names = ", ".join(f"'{header[place]}'" for place in plain or range(len(header)))
        cause = f"each of {names:.200} could be" if plain else f"none of {names:.200} is known as"
        remedy = f"Name it with {settings.group}.columns.flow."
        raise LineError(sheet.path, sheet.header_line, f"{cause} the forecast flow. {remedy}")
    return [Numbered(plain[0], 0, "")], False


def _unit(sheet: Sheet, places: dict[str, int], columns: list[Numbered]) -> str:
    stated = {unit_in(sheet.header[column.position]) for column in columns}
    for row in sheet.beside_header[1:2]:
        stated |= {row[c.position].strip("#[]()- ") for c in columns if c.position < len(row)}
    if "unit" in places:
        stated |= {str(unit) for unit in sheet.cells[places["unit"]].dropna().unique()}
    if len(stated := stated - {""}) > 1:
        cause = f"the flows are in {' and '.join(sorted(stated))}. Give all in one unit."
        raise LineError(sheet.path, sheet.header_line, cause)
    return min(stated, default="")

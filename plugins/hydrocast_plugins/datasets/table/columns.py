"""Decide what each column of a sheet holds: time, basin, flow, weather, or nothing of use."""

import re
from dataclasses import replace
from functools import partial

from hydrocast import HydrocastError, unknown
from hydrocast.sheets import SERIAL, LineError, Sheet, holds_numbers, is_date, no_header
from hydrocast_plugins.datasets.table.agencies import convention
from hydrocast_plugins.datasets.table.context import unit_around
from hydrocast_plugins.datasets.table.flow_column import with_one_flow
from hydrocast_plugins.datasets.table.options import Options, unit_choices
from hydrocast_plugins.toolkit.io.column_names import (
    AS_THEY_STAND,
    UNKNOWN,
    Column,
    is_numbered,
    recognise,
    split_unit,
    stated_unit,
    tidy,
)
from hydrocast_plugins.toolkit.io.units import UNITS, parse_unit

__all__ = ["CALENDAR", "PLACE", "Column", "assign", "assign_stations"]

CALENDAR = ("year", "month", "day", "doy", "hour", "minute")
PLACE = ("area_km2", "latitude", "longitude")
CLOCK = r"(?i)\d{1,4}([:.]\d\d)*( ?[ap]m)?"


def assign(
    sheet: Sheet, options: Options, stations: tuple[str, ...], needs_flow: bool = True
) -> list[Column]:
    """The columns of a basin's table. Unless it `needs_flow`, none of them may be the flow."""
    chosen = _chosen(sheet, options, needs_flow)
    columns = []
    for position, header in enumerate(sheet.header):
        meaning = recognise(header, stations)
        variable, station = chosen.get(position, (meaning.variable, meaning.station))
        unit = meaning.unit or stated_unit(header)[1] or _unit_beside(sheet, position, variable)
        column = Column(position, header, variable, station, unit)
        if position in chosen:
            if not unit and variable in UNITS and len(header) > 1:
                column = replace(column, unit=split_unit(variable, tidy(header).split("_"))[1])
        else:
            column = _unchosen(sheet, column, options)
        columns.append(column)
    columns = _with_time(sheet, _without_derived(columns, {*chosen}, stations))
    is_chosen = "flow" in options.columns
    if not is_chosen or any(variable == "flow" for variable, _ in chosen.values()):
        columns = with_one_flow(sheet, columns, is_chosen, needs_flow)
    return _distinct(sheet, _with_units(sheet, columns, options))


def assign_stations(sheet: Sheet, options: Options, variable: str) -> list[Column]:
    """The columns of a table that holds one variable, with a station in each."""
    if not any(sheet.header):
        raise no_header(sheet.path, sheet.header_line)
    columns = []
    for position, header in enumerate(sheet.header):
        name, unit = stated_unit(header)
        if (part := recognise(header).variable) in ("time", *CALENDAR):
            column = Column(position, header, part)
        else:
            unit = unit or _unit_beside(sheet, position, variable)
            reason = "" if header else "it has no name"
            column = Column(position, header, variable, name, unit, left_out=reason)
        columns.append(column)
    return _distinct(sheet, _with_units(sheet, _with_time(sheet, columns), options))


def _chosen(sheet: Sheet, options: Options, needs_flow: bool) -> dict[int, tuple[str, str]]:
    chosen = {}
    for variable, headers in options.columns.items():
        if variable != tidy(variable) or re.match("period$|predicted_|filled_", variable):
            raise HydrocastError(f"dataset.columns.{variable} cannot be a name. Choose another.")
        for header in headers:
            matches = [i for i, name in enumerate(sheet.header) if name == header] or [
                i
                for i, name in enumerate(sheet.header)
                if name and tidy(header) in (tidy(name), tidy(stated_unit(name)[0]))
            ]
            if not matches and variable == "flow" and not needs_flow:
                continue
            if not matches:
                raise unknown(f"column of {sheet.path}:", header, sheet.header)
            if len(matches) > 1:
                cause = f"{len(matches)} columns are called '{header}'. Rename all but one."
                raise LineError(sheet.path, sheet.header_line, cause)
            is_station = len(headers) > 1 and variable != "time"
            chosen[matches[0]] = variable, stated_unit(header)[0] if is_station else ""
    return chosen


def _unit_beside(sheet: Sheet, position: int, variable: str) -> str:
    """The unit in a row of its name. Above the header, only a known unit counts."""
    above, *below = (row[position].strip("()[] -") for row in sheet.beside_header)
    known = [text for text in [*below, above] if variable in UNITS and parse_unit(variable, text)]
    return next(filter(None, known + below), "")


def _unchosen(sheet: Sheet, column: Column, options: Options) -> Column:
    """A column that `dataset.columns` does not name."""
    name, _, station = column.header.partition(":")
    agency = convention(column.header, sheet.header)
    listed = options.listed_inputs() & {tidy(name), tidy(stated_unit(name)[0])}
    if agency and not agency.code:
        column = replace(column, variable="flow", station="")
    elif tidy(name) == "id" and "param" in map(tidy, sheet.header):  # Water Survey of Canada
        column = replace(column, variable="basin")
    elif listed and column.variable not in options.listed_inputs():
        return Column(column.position, column.header, min(listed), station.strip())
    elif name.startswith("filled_"):
        return replace(column, variable="", left_out="it marks estimates, which are read as gaps")
    if column.variable in options.columns:
        return replace(column, left_out=f"dataset.columns.{column.variable} says so")
    if column.variable in AS_THEY_STAND and not holds_numbers(sheet.cells[column.position]):
        return replace(column, left_out="it holds no numbers")
    return column if column.variable else replace(column, left_out=UNKNOWN)


def _without_derived(
    columns: list[Column], chosen: set[int], stations: tuple[str, ...]
) -> list[Column]:
    """Beside a plain `rain`, `rain_x` is something about that rain rather than a station."""
    plain = {c.variable for c in columns if not c.station and not c.left_out} - {"flow"}

    def is_derived(column: Column) -> bool:
        is_station = ":" in column.header or column.station in stations
        is_station |= is_numbered(column.station) or column.position in chosen
        return bool(column.station) and column.variable in plain and not is_station

    return [replace(c, left_out=UNKNOWN) if is_derived(c) else c for c in columns]


def _with_time(sheet: Sheet, columns: list[Column]) -> list[Column]:
    """Settle which columns make the time: a date, perhaps with a clock, or its parts."""
    first = sheet.cells.iloc[0].tolist()
    kept = [column for column in columns if not column.left_out]
    named = [column for column in kept if column.variable == "time"]
    parts = {c.variable: c for c in kept if c.variable in CALENDAR}
    dated = [c for c in named if is_date(first[c.position])]
    if not dated and "year" in parts and parts.keys() & {"month", "doy"}:
        used = [parts[p] for p in CALENDAR[:3] if p in parts]
        used += [] if "month" in parts else [parts["doy"]]
    else:
        counted = [c for c in columns if re.fullmatch(SERIAL, first[c.position])]
        dated = (
            dated
            or [c for c in counted if c in named]
            or [c for c in columns if is_date(first[c.position]) and c.variable != "basin"]
            or [c for c in counted if re.search("(?i)dat[eu]", c.header)]
            or [c for c in named if ":" not in first[c.position]]
            or [c for c in columns[:1] if not c.header]
        )
        if not any(sheet.header) and not any(is_date(first[c.position]) for c in dated):
            raise no_header(sheet.path, sheet.header_line)
        if not dated:
            cause = "no column holds dates. Name one with dataset.columns.time."
            raise LineError(sheet.path, sheet.cells.index[0], cause)
        used = [replace(dated[0], variable="time")]
    if not re.search(r"\d:\d", first[used[0].position]):
        clocks = [
            c
            for c in columns
            if c not in dated and (c in named or not c.header or c == parts.get("hour"))
            if re.fullmatch(CLOCK, first[c.position])
        ]
        # Beside a real clock, a `time` of bare numbers counts the steps.
        clocks = [c for c in clocks if ":" in first[c.position]] or [
            c for c in clocks if c in named
        ]
        used += [replace(c, variable="hour") for c in clocks[:1]] or [
            parts[part] for part in ("hour", "minute") if part in parts
        ]
    timing = {c.position: Column(c.position, c.header, c.variable) for c in used}
    spare = "the time is read from another"
    return [
        timing.get(c.position)
        or (replace(c, left_out=spare) if c.variable in ("time", *CALENDAR) else c)
        for c in columns
    ]


def _with_units(sheet: Sheet, columns: list[Column], options: Options) -> list[Column]:
    measured = [c for c in columns if c.variable in UNITS and not c.left_out]
    is_alone = len({column.variable for column in measured}) == 1
    for column in measured:
        variable = column.variable
        around = partial(unit_around, sheet, column, is_alone)
        unit = options.units.get(variable) or column.unit
        unit = unit or around(options.default_units.get(variable, ""))
        if unit and not parse_unit(variable, unit):
            fuller = around("")  # `ML`, and `ML/day` in the title
            if not fuller.startswith(f"{unit}/"):
                cause = f"column '{column.header}' has the unknown unit '{unit}'."
                raise LineError(sheet.path, sheet.header_line, f"{cause} {unit_choices(variable)}")
            unit = fuller
        columns[column.position] = replace(column, unit=unit)
    return columns


def _distinct(sheet: Sheet, columns: list[Column]) -> list[Column]:
    seen: dict[str, Column] = {}
    for column in columns:
        if column.left_out or seen.setdefault(column.name, column) is column:
            continue
        if column.variable in ("basin", *PLACE, *AS_THEY_STAND):
            columns[column.position] = replace(column, left_out=f"another is {column.name}")
            continue
        cause = f"both '{seen[column.name].header}' and '{column.header}' could be {column.name}."
        remedy = f"Name one, or list both as stations, in dataset.columns.{column.variable}."
        raise LineError(sheet.path, sheet.header_line, f"{cause} {remedy}")
    return columns

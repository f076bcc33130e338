"""Make a basin's record from its rows and from the weather stations' files."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hydrocast import HydrocastError, Record, format_step
from hydrocast.sheets import LineError, first_line
from hydrocast_plugins.datasets.table.clock import DAY, Timed, on_clock
from hydrocast_plugins.datasets.table.columns import PLACE, Column
from hydrocast_plugins.datasets.table.gap_codes import gap_codes
from hydrocast_plugins.datasets.table.options import AMOUNTS, Options, unit_choices
from hydrocast_plugins.datasets.table.places import read_places
from hydrocast_plugins.datasets.table.rows import TableRows, label, read_station_rows
from hydrocast_plugins.datasets.table.totals import per_step
from hydrocast_plugins.toolkit.io.column_names import UNKNOWN, stated_unit, tidy
from hydrocast_plugins.toolkit.io.units import UNITS, flow_per_mm, parse_unit

# A median above this is in another unit, or is another quantity.
HIGHEST_MEDIAN = {"temp": 40, "tmin": 40, "tmax": 48, "precip": 80}


@dataclass(frozen=True)
class Stations:
    places: dict[str, tuple[float, float]]
    series: dict[str, Timed]  # by variable


def read_stations(options: Options) -> Stations:
    series = {}
    for variable, path in options.station_files.items():
        rows = _without_codes(read_station_rows(path, options, variable))
        timed = _converted(rows, options, None)
        units = {_unit_note(c) for c in rows.columns if c.name in timed.values}
        stations = f"{timed.values.shape[1]} stations in {path.name}"
        note = f"Read {stations} as {variable}{', '.join(sorted(units))}."
        series[variable] = replace(timed, notes=[note])
    return Stations(read_places(options) if options.stations else {}, series)


def build_record(
    basin: str,
    rows: TableRows,
    stations: Stations,
    options: Options,
    area_km2: float | None,
    gauged: Column | None,
) -> Record:
    """`gauged` is the flow column of another basin. Without one, this basin must have flow."""
    has_unit = bool((flow := rows.flow_column or gauged) and flow.unit)
    if not rows.has_flow and not gauged:
        raise LineError(rows.path, rows.values.index[0], "from here on, every flow is missing.")
    place = {name: _constant(rows, name) for name in PLACE if name in rows.values}
    rows = replace(rows, values=rows.values.drop(columns=list(place)))
    rows = _without_unusable(_without_codes(rows), options)
    timed = _converted(rows, options, area_km2 or place.get("area_km2"))
    frame, notes = timed.values, [*rows.notes, *timed.notes, *_column_notes(rows)]
    for variable, series in stations.series.items():
        frame = frame.join(_aligned(series, timed, f"{options.station_files[variable]}"))
        notes += series.notes
    named = {name.partition(":")[2] for name in frame.columns} - {""}
    if options.stations and (unplaced := sorted(named - set(stations.places))):
        raise HydrocastError(f"{options.stations} lacks the station '{unplaced[0]}'. Add its row.")
    places = {name: xy for name, xy in stations.places.items() if name in named}
    if not rows.has_flow:
        frame = frame.assign(flow=np.nan)
        notes.append("It has no flow, and so is ungauged.")
    record = Record.from_frame(
        basin, frame, timed.step, stations=places, notes=tuple(notes), **place
    )
    return replace(record, utc_offset=timed.offset, flow_unit="m³/s" if has_unit else None)


def _constant(rows: TableRows, name: str) -> float | None:
    values = rows.values[name].dropna()
    if values.empty:
        return None
    lowest, highest = {"latitude": (-90, 90), "longitude": (-180, 360)}.get(name, (1e-6, 1e7))
    if line := first_line((values != values.iloc[0]) | ~values.between(lowest, highest)):
        cause = f"{values[line]:g} cannot be the basin's one {name}."
        raise LineError(rows.path, line, f"{cause} Correct it, or set dataset.columns.{name}=[].")
    return float(values.iloc[0])


def _without_codes(rows: TableRows) -> TableRows:
    values, notes = rows.values, list(rows.notes)
    for name in values.columns:
        variable = name.partition(":")[0]
        if variable in UNITS and (codes := gap_codes(variable, values[name].to_numpy())):
            values = values.assign(**{name: values[name].mask(values[name].isin(codes))})
            notes += [f"Read the {name} {code:g} as a gap." for code in codes]
    return replace(rows, values=values, notes=notes)


def _without_unusable(rows: TableRows, options: Options) -> TableRows:
    values = rows.values

    def reason(column: Column) -> str:
        if column.left_out or column.name not in values:
            return column.left_out
        if column.variable in options.station_files:
            return "the stations take its place"
        return "it is empty" if values[column.name].isna().all() else ""

    columns = [replace(column, left_out=reason(column)) for column in rows.columns]
    kept = [c.name for c in columns if c.name in values and not c.left_out]
    return replace(rows, columns=columns, values=values[kept])


def _converted(rows: TableRows, options: Options, area_km2: float | None) -> Timed:
    timed = on_clock(rows.path, rows.stamps, rows.values, options.timezone)
    converted = {name: timed.values[name].to_numpy() for name in timed.values.columns}
    for column in rows.columns:
        if column.left_out or column.name not in timed.values or column.variable not in UNITS:
            continue
        variable, values = column.variable, timed.values[column.name].to_numpy()
        if variable in AMOUNTS:
            values = per_step(rows.path, column, timed, options.cumulative.get(variable))
        if not column.unit:
            median = pd.Series(values[:: len(values) // 20_000 | 1]).median()
            if median > HIGHEST_MEDIAN.get(variable, np.inf):
                raise HydrocastError(
                    f"{rows.path}: column '{column.header}' has a median of {median:g}, which is "
                    f"no {variable} in {UNITS[variable][0]}. {unit_choices(variable)}"
                )
        elif (unit := parse_unit(variable, column.unit)) and not _is_usual(column):
            values = unit.convert(values, timed.step, per_second=unit.amount in ("m3", "J/m2"))
            if variable == "flow" and unit.amount == "mm":
                if area_km2 is None:
                    raise HydrocastError(
                        f"{rows.path}: column '{column.header}' is flow in {column.unit}, which "
                        "needs the basin's area. Set dataset.area_km2, or add a column area_km2."
                    )
                values = values * flow_per_mm(area_km2, timed.step)
        converted[column.name] = values
    return replace(timed, values=pd.DataFrame(converted, timed.values.index, copy=False))


def _aligned(series: Timed, flow: Timed, source: str) -> pd.DataFrame:
    values = series.values
    if series.step != flow.step:
        raise HydrocastError(
            f"{source} has a step of {format_step(series.step)}, but the flow has "
            f"{format_step(flow.step)}. Resample one of them."
        )
    if series.offset is not None and flow.offset is not None and flow.step < DAY:
        values = values.set_axis(values.index + pd.Timedelta(hours=flow.offset - series.offset))
    if values.index.intersection(flow.values.index).empty:
        raise HydrocastError(f"{source} shares no time with the flow. Check its dates and times.")
    return values


def _is_usual(column: Column) -> bool:
    variable = column.variable
    return parse_unit(variable, column.unit) == parse_unit(variable, UNITS[variable][0])


def _unit_note(column: Column) -> str:
    if column.variable not in UNITS:
        return ", as it stands"
    usual = UNITS[column.variable][0]
    if column.unit:
        return f" in {usual if _is_usual(column) else column.unit}"
    if column.variable == "flow":
        return ", in a unit that the file does not state; dataset.units.flow can give it"
    return f", taken to be in {usual}"


def _column_notes(rows: TableRows) -> list[str]:
    notes, unknown = [], []
    for column in rows.columns:
        header = label(column)
        if column.left_out == UNKNOWN:
            unknown += [column] if column.header else []
        elif column.left_out and column.header:
            notes.append(f"Left out {header}: {column.left_out}.")
        elif not column.left_out and column.name in rows.values:
            notes.append(f"Read {header} as {column.name}{_unit_note(column)}.")
        elif not column.left_out and column.name in ("basin", *PLACE):
            notes.append(f"Read {header} as the {column.name}.")
    if unknown:
        example = tidy(stated_unit(unknown[0].header)[0])
        notes.append(
            f"Left out {', '.join(map(label, unknown))}: {UNKNOWN}. To make one an input, "
            f"give it a name: dataset.columns.NAME={example}."
        )
    return notes

"""Join one station's series into a table, and make its record as from any other table."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta, timezone

import pandas as pd

from hydrocast import HydrocastError, Record, commonest_step, format_step
from hydrocast_plugins.datasets.table.formats.frames import counting_rows, frame_rows
from hydrocast_plugins.datasets.table.formats.gauges import (
    GaugeSeries,
    header,
    is_called,
    sort_series,
)
from hydrocast_plugins.datasets.table.options import Options
from hydrocast_plugins.datasets.table.records import Stations, build_record
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries

DAY = pd.Timedelta(days=1)


def series_record(
    basin: str,
    found: Sequence[TimeSeries],
    stations: Stations,
    options: Options,
    area_km2: float | None,
    may_be_ungauged: bool,
) -> Record:
    """The record of a station that has a flow, though perhaps empty, among the series `found`."""
    gauge = sort_series(found, options)
    flow = _whole(gauge.series[gauge.flow])
    if flow.values.isna().all() and not may_be_ungauged:
        raise HydrocastError(f"{flow.path}: every flow of {basin} is missing.")
    kept, notes = _on_flows_steps(gauge, flow, options)
    options = replace(
        options, columns=_named(kept, options), timezone=options.timezone or flow.zone
    )
    area_km2 = area_km2 or flow.area_km2
    with counting_rows():
        rows = frame_rows(flow.path, _table(kept), options, tuple(stations.places))
        rows = replace(rows, notes=[*flow.notes, *notes])
        record = build_record(basin, rows, stations, options, area_km2, rows.flow_column)
    place = {"area_km2": area_km2, "latitude": flow.latitude, "longitude": flow.longitude}
    return replace(record, name=flow.name, **place)  # type: ignore[arg-type]


def _whole(parts: list[TimeSeries]) -> TimeSeries:
    """One series from its pieces, which may overlap."""
    first = parts[0]
    kinds = {(header(part), part.zone, part.utc_offset is None): part for part in parts}
    steps = {commonest_step(part.values.index): part for part in parts if len(part.values) > 2}
    for what, distinct in {"unit or clock": [*kinds.values()], "step": [*steps.values()]}.items():
        if len(distinct) > 1:
            files = " and ".join(dict.fromkeys(str(part.path) for part in distinct))
            raise HydrocastError(
                f"{files}: '{first.parameter}' at {first.station} comes with more than one "
                f"{what}. Keep the series of one kind."
            )
    values = pd.concat([_on_clock(part, first) for part in parts])
    if not values.index.is_unique:
        values = values[~values.reset_index().duplicated().to_numpy()]
        values = values[values.notna() | ~values.index.duplicated(keep=False)]
    return replace(first, values=values)


def _on_clock(series: TimeSeries, other: TimeSeries) -> pd.Series[float]:
    """Values with the stamps that the `other` series would give them. Days keep their dates."""
    times = pd.DatetimeIndex(series.values.index).as_unit("us")
    if len(times) > 1 and commonest_step(times) == DAY:
        stamp = other.values.index[0]
        clocks = times - times.normalize()
        if clocks.nunique() > 1 and series.parameter == other.parameter:
            return series.values.set_axis(times)
        shift = stamp - stamp.normalize() - clocks
        if 0 in (series.utc_offset, other.utc_offset):  # in UTC a local day may start on the eve
            shift -= (shift / DAY).round() * DAY
        times += shift
    elif series.utc_offset is not None and other.utc_offset is not None:
        times += pd.Timedelta(hours=other.utc_offset - series.utc_offset)
    return series.values.set_axis(times)


def _on_flows_steps(
    gauge: GaugeSeries, flow: TimeSeries, options: Options
) -> tuple[list[TimeSeries], list[str]]:
    """The flow and the series that share its steps, with notes on the others."""
    kept, left_out = [flow], dict(gauge.left_out)
    step = commonest_step(flow.values.index) or DAY
    for name, parts in gauge.series.items():
        if name == gauge.flow:
            continue
        values = _on_clock(series := _whole(parts), flow) if _step_of(parts) == step else None
        if values is not None and values.index.isin(flow.values.index).any():
            on_step = (values.index - flow.values.index[0]) % step == pd.Timedelta(0)
            kept.append(
                replace(series, values=values[on_step | values.index.isin(flow.values.index)])
            )
            continue
        reason = f"it does not share the flow's steps of {format_step(step)}"
        if any(is_called(parts[0], headers) for headers in options.columns.values()):
            raise HydrocastError(f"{parts[0].path}: '{name}' is named, but {reason}. Resample it.")
        left_out[f"'{name}'"] = reason
    return kept, [f"Left out {what}: {reason}." for what, reason in left_out.items()]


def _step_of(parts: list[TimeSeries]) -> pd.Timedelta | None:
    steps = {commonest_step(part.values.index) for part in parts} - {None}
    return steps.pop() if len(steps) == 1 else None


def _named(kept: list[TimeSeries], options: Options) -> dict[str, tuple[str, ...]]:
    """The user's choice of columns, then what the format says of the rest."""
    flow, *others = kept
    columns = {}
    for series in others:
        is_only = sum(other.variable == series.variable for other in others) == 1
        is_named = any(is_called(series, headers) for headers in options.columns.values())
        if is_only and not is_named and series.variable not in ("", "flow", "other"):
            columns[series.variable] = (header(series),)
    return {**columns, **options.columns, "flow": (header(flow),)}


def _table(kept: list[TimeSeries]) -> pd.DataFrame:
    columns = {header(series): series.values for series in kept}
    if not all(values.index.is_unique for values in columns.values()):
        # Repeats stay, as they may be autumn's second hour.
        columns = {
            name: values.set_axis([values.index, values.groupby(level=0).cumcount()])
            for name, values in columns.items()
        }
    table = pd.concat(columns, axis=1, sort=True)
    times = pd.DatetimeIndex(table.index.get_level_values(0))
    if (offset := kept[0].utc_offset) is not None:
        times = times.tz_localize(timezone(timedelta(hours=offset)))
    table.insert(0, "datetime", times)
    return table

"""Give a record its weather forecasts, on its own clock and step."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast.archives.blocks import AMOUNTS, Block, Spans, blocks_of, require_room
from hydrocast.archives.plausible import refuse_impossible, refuse_other_unit
from hydrocast.archives.rows import TIMES, ForecastRows, JoinedRows, utc_offset
from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_time
from hydrocast.data.record import DAY, Record
from hydrocast.data.variables import Floats, variable_of
from hydrocast.data.weather_runs import WeatherRuns

SECOND = np.timedelta64(1, "s")


def with_weather_runs(
    record: Record,
    files: Sequence[ForecastRows],
    source: Path,
    delay: pd.Timedelta,
    cumulative: bool | None,
) -> Record:
    """The record with the runs in some `files`, each of which comes out after a `delay`."""
    rows = JoinedRows(files, record)
    if rows.table.empty:
        raise HydrocastError(f"{source} has no times after its issue time. Check that time.")
    variables = _shared_variables(rows, record, source)
    refuse_impossible(rows, variables)
    parts = [
        _on_steps(block, variables, files[block.file].rates, record)
        for block in blocks_of(rows, variables, record, cumulative)
        if len(block.ends)
    ]
    if not any(np.isfinite(part.values).any() for part in parts):
        raise HydrocastError(
            f"No run in {source} covers a whole step of the record after its issue time. "
            "Give each run all the steps of its leads."
        )
    runs = _joined(parts, source)
    refuse_other_unit(runs, record, source)
    notes = dict.fromkeys(
        [*(note for file in files for note in file.notes), *_clock(files, record)]
    )
    runs = replace(runs, released=runs.released + delay.to_timedelta64())
    return replace(record, weather_runs=runs, notes=(*record.notes, _summary(runs), *notes))


def _shared_variables(rows: JoinedRows, record: Record, source: Path) -> list[str]:
    """A model learns what the weather does from the observed weather, so both must have it."""
    observed, table = list(dict.fromkeys(map(variable_of, record.weather.columns))), rows.table
    if "temp" not in table and "tmin" in table and "tmax" in table:
        table["temp"] = (table["tmin"] + table["tmax"]) / 2
    if "temp" in table and "temp" not in observed:  # the bias that is learnt parts the two again
        for name in {"tmin", "tmax"}.difference(table):
            table[name] = table["temp"]
    if not (shared := [name for name in observed if name in table]):
        forecast = ", ".join(table.columns.difference([*TIMES, "member"]))
        raise HydrocastError(
            f"{source} forecasts {forecast}, of which basin {record.basin} has no record. "
            "Add the observed weather to the dataset."
        )
    return shared


def _on_steps(
    block: Block, variables: list[str], rates: tuple[str, ...], record: Record
) -> WeatherRuns:
    """Amounts are shared out among the record's steps, and other variables averaged over them."""
    step, origin, starts = record.step.to_timedelta64(), record.times.to_numpy()[0], block.starts
    if block.spacing == step == DAY:  # a day cannot be cut anew, so it goes to the nearest
        starts = starts + step / 2 - (starts + step / 2 - origin) % step
    first = starts + (origin - starts) % step  # where the first whole step begins
    edges = (first - starts)[0] + step * np.arange(block.ends[-1] // step + 2)
    require_room(len(edges) * block.values[:, 0].size, f"The run of {block.issued[0]}")

    spacings = np.diff(block.ends, prepend=np.timedelta64(0, "s"))
    lengths = np.minimum(spacings, np.append(spacings[1:], spacings[-1])).clip(max=DAY.asm8)
    lengths = spacings if block.has_no_holes else lengths
    seconds = (lengths / SECOND)[:, None, None]
    is_amount = np.isin(variables, AMOUNTS)
    is_per_second = ~is_amount | np.isin(variables, rates)
    totals, covered = (
        _between(edges, block.ends, lengths, np.nan_to_num(values))
        for values in (
            block.values * np.where(is_per_second, seconds, 1),
            np.isfinite(block.values) * seconds,
        )
    )
    values = (totals / np.where(is_amount, 1, step / SECOND)).round(6)
    values[covered < step / SECOND - 0.5] = np.nan
    skipped = int(np.isfinite(values).any(axis=(0, 2, 3)).argmax())
    first += step * (skipped + (step < DAY))  # a row of less than a day is stamped at its end
    return WeatherRuns(block.issued, first, values[:, skipped:], tuple(variables))


def _between(edges: Spans, ends: Spans, lengths: Spans, amounts: Floats) -> Floats:
    """The sums from each edge to the next, of amounts spread evenly over their steps."""
    knots = np.column_stack([ends - lengths, ends]).ravel() / SECOND
    passed = np.interp(edges / SECOND, knots, (np.arange(len(knots)) + 1) // 2)
    step = passed.astype(int).clip(max=len(ends) - 1)
    to_come = (step + 1 - passed)[:, None, None]
    return np.diff(amounts.cumsum(axis=1)[:, step] - to_come * amounts[:, step], axis=1)


def _joined(parts: list[WeatherRuns], source: Path) -> WeatherRuns:
    """One array, as long as the longest run, in which a member's gap takes the others' mean."""
    used = [np.flatnonzero(np.isfinite(part.values).any(axis=(0, 2, 3))) for part in parts]
    steps = 1 + max(found.max(initial=0) for found in used)
    members, variables = max(part.values.shape[2] for part in parts), parts[0].variables
    issued = np.concatenate([part.released for part in parts])
    require_room(len(issued) * steps * members * len(variables), source)
    values, order = np.full((len(issued), steps, members, len(variables)), np.nan), issued.argsort()
    for part in parts:
        found = part.values[:, :steps].take(np.arange(members), axis=2, mode="wrap")
        values[issued[order].searchsorted(part.released), : found.shape[1]] = found
    count = np.isfinite(values).sum(axis=2, keepdims=True)
    mean = np.nansum(values, axis=2, keepdims=True) / np.where(count, count, np.nan)
    np.copyto(values, mean, where=np.isnan(values))
    first_valid = np.concatenate([part.first_valid for part in parts])
    return WeatherRuns(issued[order], first_valid[order], values, variables)


def _summary(runs: WeatherRuns) -> str:
    count, steps, members, _ = runs.values.shape
    first, last = (format_time(pd.Timestamp(time)) for time in runs.released[[0, -1]])
    when = f"{count:,} runs from {first} to {last}" if count > 1 else f"the run of {first}"
    size = f"up to {steps:,} steps long" + f", with {members} members" * (members > 1)
    return f"Weather forecasts of {', '.join(runs.variables)}: {when}, {size}."


def _clock(files: Sequence[ForecastRows], record: Record) -> list[str]:
    zoned = [file for file in files if file.table["issue_time"].dt.tz is not None]
    if record.utc_offset is not None or not zoned:
        return []
    clock = f"UTC{hours:+g}" if (hours := utc_offset(record, zoned[-1])) else "UTC"
    return [f"The record states no clock. For the weather forecasts it is taken as {clock}."]

"""The time series files (.rvt) of the Raven hydrological modelling framework."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrocast import HydrocastError
from hydrocast.sheets import LineError, read_text
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries, numbers, times

GAP = "-1.2345"
DEEPEST = 10  # files that redirect to files
# Raven fixes each quantity's unit, so a file need not state it.
QUANTITIES = {
    "HYDROGRAPH": ("flow", "m3/s"),
    "PRECIP": ("precip", "mm/d"),
    "PET": ("pet", "mm/d"),
    "TEMP_AVE": ("temp", "C"),
    "TEMP_DAILY_AVE": ("temp", "C"),
    **dict.fromkeys(["TEMP_MIN", "TEMP_DAILY_MIN", "MIN_TEMPERATURE"], ("tmin", "C")),
    **dict.fromkeys(["TEMP_MAX", "TEMP_DAILY_MAX", "MAX_TEMPERATURE"], ("tmax", "C")),
}


class _Line(NamedTuple):
    path: Path
    number: int
    words: list[str]

    @property
    def command(self) -> str:
        return self.words[0].lower() if self.words[0].startswith(":") else ""


def read(path: Path) -> list[TimeSeries]:
    """The observations, and the weather if the file has that of one gauge only."""
    lines = list(_lines(path, DEEPEST))
    has_one_gauge = sum(line.command == ":gauge" for line in lines) <= 1
    found = []
    for position, line in enumerate(lines):
        if line.command in (":observationdata", ":irregularobservations"):
            found.append(_observed(path, _block(lines, position)))
        elif line.command in (":multidata", ":data") and has_one_gauge:
            found += _weather(path, _block(lines, position))
    return [*found, *_rain_and_snow(found)]


def _lines(path: Path, depth: int) -> Iterator[_Line]:
    for number, text in enumerate(read_text(path).split("\n"), 1):
        words = re.findall(r"[^\s,]+", text.partition("#")[0])
        if words and words[0].lower() == ":redirecttofile":
            target = path.parent / " ".join(words[1:]).replace("\\", "/")
            if not target.is_file() or target.samefile(path) or not depth:
                cause = f"{target} is missing, or leads back here."
                raise LineError(path, number, f"{cause} Add it, or delete the line.")
            yield from _lines(target, depth - 1)
        elif words and not words[0].startswith("*"):
            yield _Line(path, number, words)


def _block(lines: list[_Line], start: int) -> list[_Line]:
    """The lines from a command up to its end."""
    first = lines[start]
    for end in range(start + 1, len(lines)):
        if lines[end].command == f":end{first.command[1:]}":
            return lines[start:end]
    cause = f"{first.words[0]} has no end. Is the file cut short?"
    raise LineError(first.path, first.number, cause)


def _observed(path: Path, block: list[_Line]) -> TimeSeries:
    first, *rows = block
    if len(first.words) < 3 or not rows or any(row.command for row in rows):
        cause = f"{first.words[0]} needs a type, a subbasin and values below it."
        raise LineError(first.path, first.number, f"{cause} Write them in this file.")
    _, quantity, station, *rest = first.words
    if first.command == ":observationdata":
        values = _regular(rows, 1)[0]
    else:
        rest, lines = rest[1:], [row.number for row in rows]
        stamps = times(first.path, [_stamp(row.words) for row in rows], lines, "%Y-%m-%d %H:%M:%S")
        texts = [" ".join(row.words[2:]) for row in rows]
        values = pd.Series(numbers(first.path, texts, lines, [GAP]), stamps)
    return _series(path, station, quantity, "".join(rest[:1]), values)


def _weather(path: Path, block: list[_Line]) -> list[TimeSeries]:
    listed = {line.command: line.words[1:] for line in block if line.command}
    if ":readfromnetcdf" in listed:
        return []
    names = listed.get(":parameters") or listed.get(":data", [])[:1]
    columns = _regular([line for line in block if not line.command] or block, len(names))
    # Raven ignores the stated units, which are often left from a template.
    return [_series(path, None, n, "", values) for n, values in zip(names, columns, strict=True)]


def _regular(rows: list[_Line], width: int) -> list[pd.Series[float]]:
    """Columns of values below a line with their first time, step in days, and number."""
    first, *rows = rows
    try:
        start, count = pd.Timestamp(_stamp(first.words)), int(first.words[3])
        days = first.words[2]
        step = (pd.Timedelta(days) if ":" in days else pd.Timedelta(days=float(days))).round("min")
    except ValueError, IndexError, OverflowError:
        cause = "the line must have a date, a time, the step in days and the number of values."
        raise LineError(first.path, first.number, f"{cause} Correct it.") from None
    texts = [word for row in rows for word in row.words]
    if len(texts) != count * width or step <= pd.Timedelta(0):
        raise HydrocastError(
            f"{first.path}, line {first.number}: {count * width} values are announced, every "
            f"{days} days, and {len(texts)} follow. Correct the line, or the values."
        )
    values = numbers(first.path, texts, [row.number for row in rows for _ in row.words], [GAP])
    stamps = pd.date_range(start, periods=count, freq=step, unit="us")
    return [pd.Series(column, stamps) for column in np.reshape(values, (count, width)).T]


def _stamp(words: list[str]) -> str:
    return " ".join(words[:2]).replace("/", "-").partition(".")[0]


def _series(
    path: Path, station: str | None, quantity: str, unit: str, values: pd.Series[float]
) -> TimeSeries:
    variable, usual = QUANTITIES.get(quantity.upper(), ("other", ""))
    return TimeSeries(
        path=path,
        station=station,
        parameter=quantity.upper(),
        values=values,
        unit=unit or usual,
        variable=variable,
    )


def _rain_and_snow(found: list[TimeSeries]) -> list[TimeSeries]:
    """Their sum is the precipitation; rain alone would miss the winter's water."""
    named = {series.parameter: series for series in found if series.station is None}
    if "PRECIP" in named or "RAINFALL" not in named:
        return []
    rain = named["RAINFALL"]
    total = rain.values + (named["SNOWFALL"].values if "SNOWFALL" in named else 0)
    return [_series(rain.path, None, "PRECIP", "", total)]

"""Vardat 2, the export of NVE's Hydra database in Norway."""

from pathlib import Path

import pandas as pd

from hydrocast.sheets import LineError, read_text
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries, numbers, times

DISCHARGE = "1001"  # always in m³/s
NORMAL_TIME = 1.0  # hours from UTC to the clock that NVE keeps all year


def read(path: Path) -> list[TimeSeries]:
    """A series for each `#DCHA` line, which names a column of the rows below."""
    blocks: list[tuple[list[list[str]], dict[int, list[str]]]] = []
    for line, words in enumerate(map(str.split, read_text(path).split("\n")), 1):
        if len(words) > 1 and words[0].upper() == "#DCHA":
            if not blocks or blocks[-1][1]:
                blocks.append(([], {}))
            blocks[-1][0].append(words[1:])
        elif words and blocks and not words[0].startswith("#"):
            channels, rows = blocks[-1]
            if len(words) != len(channels) + 1:
                cause = "the row needs a time, and a value for each #DCHA line."
                raise LineError(path, line, f"{cause} Export the file again.")
            rows[line] = words
    return [
        _series(path, channel, position, rows)
        for channels, rows in blocks
        for position, channel in enumerate(channels, 1)
    ]


def _series(
    path: Path, channel: list[str], position: int, rows: dict[int, list[str]]
) -> TimeSeries:
    """`channel` has the series as area.number.point.parameter.version, then its code for a gap."""
    parts, lines = channel[0].split("."), list(rows)
    stamps = times(path, [row[0] for row in rows.values()], lines, "%Y%m%d/%H%M")
    values = numbers(path, [row[position] for row in rows.values()], lines, channel[1:2])
    is_flow = parts[3:4] == [DISCHARGE]
    return TimeSeries(
        path=path,
        station=".".join(parts[:3]),
        parameter=".".join(parts[3:]),
        values=pd.Series(values, stamps),
        unit="m³/s" if is_flow else "",
        variable="flow" if is_flow else "other",
        utc_offset=NORMAL_TIME,
    )

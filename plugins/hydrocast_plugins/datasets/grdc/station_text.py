"""GRDC's text files: the current daily layout, the old `.day` layout and the monthly one."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from hydrocast import Floats, HydrocastError
from hydrocast_plugins.datasets.grdc.folders import gauge_in
from hydrocast_plugins.datasets.grdc.rows import HEADER_BYTES, PADDING, TextRows, read_lines
from hydrocast_plugins.datasets.grdc.station import Flows, Station, flow_factor, no_flows, stated

FIRST_YEAR = 1700
LONGEST_HEADER = 200
ADVISED_AGAINST = 99
COLUMN_LINE = re.compile(r'[\s"]*(?:yyyy-mm-dd|date)[ "]*([;,\t|])', re.IGNORECASE)
# The labels changed over the years, but not their first words.
LABEL = re.compile(r"[^#\w]*#\s*(data set|data lines|[a-z]+)[^:]*:(.*)", re.IGNORECASE)


def _header(lines: Iterable[str]) -> dict[str, str]:
    header: dict[str, str] = {}
    for line in islice(lines, LONGEST_HEADER):
        if COLUMN_LINE.match(line):
            break
        if match := LABEL.match(line):
            header.setdefault(match[1].lower(), match[2].strip(PADDING + ";,"))
    return header


def read_station(path: Path) -> Station | None:
    """The gauge in a file, or None if it is not a GRDC file of flows. The rows are read later."""
    header = _header(read_lines(path, HEADER_BYTES))
    # A damaged download keeps its name, and should fail its basin rather than vanish.
    named = re.search(r"_q_(day|month)|\.(day|mon)$", path.name.lower()) and gauge_in(path.name)
    number = header.get("grdc") or named
    if not number or not header.get("data set", "mean").lower().startswith("mean"):
        return None
    return Station(
        id=number,
        file=path,
        read=partial(read_flows, path),
        river=header.get("river", ""),
        name=header.get("station", ""),
        country=header.get("country", ""),
        latitude=stated(header.get("latitude")),
        longitude=stated(header.get("longitude")),
        area_km2=stated(header.get("catchment")),
        altitude_m=stated(header.get("altitude")),
    )


def read_flows(path: Path) -> Flows:
    lines = read_lines(path)
    header = _header(lines)
    promised = stated(header.get("data lines", "") or 0) or 0
    matches = enumerate(map(COLUMN_LINE.match, lines[:LONGEST_HEADER]))
    found = next(((number, match[1]) for number, match in matches if match), None)
    if found is None:
        if "data lines" not in header or promised:
            raise HydrocastError(
                f"{path} has no column line 'YYYY-MM-DD;hh:mm;...'. Download it again."
            )
        return no_flows()
    rows = TextRows(path, lines, *found)
    if not rows.ends_in_newline and len(rows) > 1 and _is_cut(*lines[-2:]):
        raise rows.cut_short()
    rows.require_width()
    unit = header.get("unit", "")
    values, notes = _values(rows, is_monthly="month" in header.get("data set", "").lower())
    if (factor := flow_factor(unit, path)) != 1:
        notes.append(f"flow: converted from {unit}")
    if promised and promised != len(rows):
        notes.append(f"{path.name} announces {promised:.0f} rows but holds {len(rows)}")
    return Flows(rows.series("flow", values * factor, FIRST_YEAR), tuple(notes))


def _is_cut(previous: str, last: str) -> bool:
    """GRDC pads its rows to one width, so a shorter last row has lost digits."""
    return ";  " in previous and len(last) < len(previous)


def _values(rows: TextRows, is_monthly: bool) -> tuple[Floats, list[str]]:
    def column(name: str) -> Floats:
        if name not in rows.names:
            raise HydrocastError(
                f"{rows.path} needs the column Value, or Original, Calculated and Flag. "
                "Restore its column line."
            )
        return rows.numbers(rows.names.index(name))

    if "original" not in rows.names:
        return column("value"), []
    calculated = column("calculated")
    values = np.where(np.isnan(calculated), column("original"), calculated)
    if is_monthly:  # there the flag is a percentage
        return values, []
    unfit = column("flag") == ADVISED_AGAINST
    note = (
        f"flow: Calculated in place of Original on {np.isfinite(calculated).sum()} days; "
        f"{unfit.sum()} left out on the supplier's advice (flag 99)"
    )
    return np.where(unfit, np.nan, values), [note]

"""GRDC's text files: the current daily layout, the old `.day` layout and the monthly one."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from hydrocast import Floats, HydrocastError
from hydrocast.sheets import Numbers, Sheet, cut_short, read_text, stated_number
from hydrocast_plugins.datasets.grdc.station import Flows, Station, flow_factor, gauge_in, no_flows
from hydrocast_plugins.toolkit.io.timed_tables import (
    HEADER_BYTES,
    PADDING,
    find_timed_sheet,
    timed_series,
)

FIRST_YEAR = 1700
ADVISED_AGAINST = 99
COLUMN_LINE = re.compile(r'^[ \t"]*(?:yyyy-mm-dd|date)[ "]*[;,\t|].*', re.IGNORECASE | re.MULTILINE)
# The labels changed over the years, but not their first words.
LABEL = re.compile(r"[^#\w]*#\s*(data set|data lines|[a-z]+)[^:]*:(.*)", re.IGNORECASE)


def _header(text: str) -> dict[str, str]:
    header: dict[str, str] = {}
    for line in COLUMN_LINE.split(text[:HEADER_BYTES])[0].split("\n"):
        if match := LABEL.match(line):
            header.setdefault(match[1].lower(), match[2].strip(PADDING + ";,"))
    return header


def read_station(path: Path) -> Station | None:
    """The gauge in a file, or None if it is not a GRDC file of flows. The rows are read later."""
    header = _header(read_text(path, HEADER_BYTES))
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
        latitude=stated_number(header.get("latitude")),
        longitude=stated_number(header.get("longitude")),
        area_km2=stated_number(header.get("catchment")),
        altitude_m=stated_number(header.get("altitude")),
    )


def read_flows(path: Path) -> Flows:
    text = read_text(path)
    header, columns = _header(text), COLUMN_LINE.search(text)
    promised = stated_number(header.get("data lines"))
    if not columns and (promised or "data lines" not in header):
        raise HydrocastError(
            f"{path} has no column line 'YYYY-MM-DD;hh:mm;...'. Download it again."
        )
    if not columns or not re.search(r"\n[^#\n]*\d", text[columns.end() :]):
        return no_flows()
    previous, last = text.rsplit("\n", 2)[-2:]
    # GRDC pads its rows to one width, so a shorter last row has lost digits.
    if last.strip() and ";  " in previous and len(last) < len(previous):
        raise cut_short(path, text.count("\n") + 1)
    sheet = find_timed_sheet(path, text, ("yyyy-mm-dd", "date"))
    unit = header.get("unit", "")
    values, notes = _values(sheet, is_monthly="month" in header.get("data set", "").lower())
    if (factor := flow_factor(unit, path)) != 1:
        notes.append(f"flow: converted from {unit}")
    if promised and promised != len(values):
        notes.append(f"{path.name} announces {promised:.0f} rows but holds {len(values)}")
    return Flows(timed_series(sheet, "flow", values * factor, FIRST_YEAR), tuple(notes))


def _values(sheet: Sheet, is_monthly: bool) -> tuple[Floats, list[str]]:
    names = [name.lower() for name in sheet.header]

    def column(name: str) -> Floats:
        if name not in names:
            raise HydrocastError(
                f"{sheet.path} needs the column Value, or Original, Calculated and Flag. "
                "Restore its column line."
            )
        return Numbers(sheet, []).require(names.index(name))

    if "original" not in names:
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

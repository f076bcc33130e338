"""NLDAS-2 time series as text: Giovanni's points and area averages, and Data Rods."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import numpy as np
import pandas as pd

from hydrocast import HydrocastError
from hydrocast.sheets import Numbers, cut_short, is_date, read_text, stated_number
from hydrocast_plugins.toolkit.io.gridded.nldas import FIRST_YEAR, VARIABLES, in_our_units
from hydrocast_plugins.toolkit.io.timed_tables import (
    HEADER_BYTES,
    PADDING,
    find_timed_sheet,
    timed_series,
)
from hydrocast_plugins.toolkit.io.units import parse_unit

TIME_HEADERS = ("date&time", "timestamp (utc)", "time")
COLUMN_LINE = re.compile(
    r'[\s"]*(?:date&time|timestamp \(utc\)|time)"?(?: *([,;\t|])|\s)[\s"]*(data|mean_\w+)',
    re.IGNORECASE,
)
KEY_AND_VALUE = re.compile(r'[\s"]*(\w[\w ]*\w)[^=,;\t|]*[=,;\t|](.*)')


@dataclass(frozen=True)
class SeriesFile:
    """One variable's hourly series at a point or over an area. `header` has keys in lower case."""

    path: Path
    variable: str
    header: Mapping[str, str]
    is_aligned: bool  # whether spaces line up its columns, as in Data Rods

    @classmethod
    def open(cls, path: Path) -> Self | None:
        """The series in a file, or None unless it is one of a variable that we use."""
        header: dict[str, str] = {}
        for line in read_text(path, HEADER_BYTES).split("\n"):
            if columns := COLUMN_LINE.match(line):
                if not (name := header.get("param_short_name") or columns[2].partition("_")[2]):
                    raise HydrocastError(
                        f"{path} does not say what it holds. Restore its 'param_short_name' line."
                    )
                variable = _variable(name)
                return cls(path, variable, header, not columns[1]) if variable else None
            if pair := KEY_AND_VALUE.match(line):
                header[pair[1].lower()] = pair[2].strip(PADDING + ",;")
        if "param_short_name" in header or "user start date" in header:
            raise HydrocastError(
                f"{path} has no column line such as 'Timestamp (UTC),Data'. Download it again."
            )
        return None

    @property
    def point(self) -> tuple[float, float] | None:
        """The longitude and latitude, unless this is an area average."""
        longitude, latitude = (stated_number(self.header.get(key)) for key in ("lon", "lat"))
        return None if longitude is None or latitude is None else (longitude, latitude)

    @property
    def unit(self) -> str:
        """The stated unit, or "". An area average has it in its request or at its title's end."""
        request = unquote(self.header.get("url to reproduce results", ""))
        asked = re.search(r"(?i)units=([^):&,]+)", request)
        titled = re.search(r"\] *(.+?)(?: over |,|$)", self.header.get("title", ""))
        stated = self.header.get("unit") or self.header.get("units") or (asked and asked[1])
        return stated or (titled[1] if titled and parse_unit(self.variable, titled[1]) else "")

    def read(self) -> pd.Series:
        """The values in mm, °C or W/m², on distinct UTC stamps."""
        text = read_text(self.path)
        if self.is_aligned:
            text = "\n".join("\t".join(line.rsplit(None, 1)) for line in text.split("\n"))
        sheet = find_timed_sheet(self.path, text, TIME_HEADERS)
        # Data Rods may end in a footer such as "MEAN 0.1".
        upwards = sheet.cells[0].iloc[::-1]
        last = next(line for line, cell in upwards.items() if cell[:1].isdigit() or is_date(cell))
        sheet = replace(sheet, cells=sheet.cells[sheet.cells.index <= last])
        values = Numbers(sheet, [1]).require(1)
        fill = stated_number(self.header.get("undef") or self.header.get("fill value"))
        values = np.where(values == fill, np.nan, values)
        values = in_our_units(self.variable, values, self.unit, self.path)
        if self.variable == "temp" and ((values < -100) | (values > 100)).sum() > len(values) / 2:
            raise HydrocastError(
                f"{self.path} has no temperatures in {self.unit or 'K'}. "
                "State their unit above the table, in a line such as 'unit,C'."
            )
        series = timed_series(sheet, self.variable, values, FIRST_YEAR)
        times = pd.DatetimeIndex(series.index)
        if (times != times.floor("h")).any():
            raise HydrocastError(f"{self.path} has no rows on whole hours. Download it again.")
        end = self.header.get("end_time") or self.header.get("user end date", "")
        promised = pd.to_datetime(end[:13], format="ISO8601", errors="coerce")
        if last == text.count("\n") + 1 and times[-1] < promised:
            raise cut_short(self.path, last)
        return series


def _variable(name: str) -> str | None:
    """Our name for a variable such as `Rainf`, `APCPsfc` or `NLDAS_FORA0125_H_2_0_Tair`."""
    short = re.sub(r"^.*_(2_0|002)_|(sfc|2m)$", "", name.lower())
    return next((ours for ours, v in VARIABLES.items() if short in map(str.lower, v.names)), None)

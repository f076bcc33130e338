"""NLDAS-2 time series as text: Giovanni's points and area averages, and Data Rods."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from hydrocast import HydrocastError
from hydrocast_plugins.datasets.grdc.nldas import FIRST_YEAR, VARIABLES, in_our_units
from hydrocast_plugins.datasets.grdc.rows import HEADER_BYTES, PADDING, TextRows, read_lines
from hydrocast_plugins.datasets.grdc.station import stated

COLUMN_LINE = re.compile(
    r'[\s"]*(?:date&time|timestamp \(utc\)|time)"?(?: *([,;\t|])|\s)[\s"]*(data|mean_\w+)',
    re.IGNORECASE,
)
KEY_AND_VALUE = re.compile(r'[\s"]*(\w[\w ]*\w)[^=,;\t|]*[=,;\t|](.*)')


@dataclass(frozen=True)
class SeriesFile:
    path: Path
    variable: str
    header: Mapping[str, str]
    column_line: int

    @classmethod
    def open(cls, path: Path) -> Self | None:
        """The series in a file, or None unless it is one of a variable that we use."""
        header: dict[str, str] = {}
        for number, line in enumerate(read_lines(path, HEADER_BYTES)):
            if columns := COLUMN_LINE.match(line):
                if not (name := header.get("param_short_name") or columns[2].partition("_")[2]):
                    raise HydrocastError(
                        f"{path} does not say what it holds. Restore its 'param_short_name' line."
                    )
                variable = _variable(name)
                return cls(path, variable, header, number) if variable else None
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
        longitude, latitude = stated(self.header.get("lon")), stated(self.header.get("lat"))
        return None if longitude is None or latitude is None else (longitude, latitude)

    def read(self) -> pd.Series:
        rows = self._rows(read_lines(self.path))
        rows.require_width()
        values = rows.numbers(1)
        fill = stated(self.header.get("undef") or self.header.get("fill value"))
        values[values == fill] = np.nan
        values = in_our_units(self.variable, values, self.header.get("unit", ""), self.path)
        series = rows.series(self.variable, values, FIRST_YEAR)
        times = pd.DatetimeIndex(series.index)
        if times.empty or (times != times.floor("h")).any():
            raise HydrocastError(f"{self.path} has no rows on whole hours. Download it again.")
        end = self.header.get("end_time") or self.header.get("user end date", "")
        promised = pd.to_datetime(end[:13], format="ISO8601", errors="coerce")
        if not rows.ends_in_newline and times[-1] < promised:
            raise rows.cut_short()
        return series

    def _rows(self, lines: Sequence[str]) -> TextRows:
        head, body = lines[: self.column_line], lines[self.column_line :]
        # Data Rods may end in a footer such as "MEAN 0.1".
        footer = len(
            list(takewhile(lambda line: not line.strip(PADDING)[:1].isdigit(), body[:0:-1]))
        )
        body = [*body[:-footer], ""] if footer else body
        columns = COLUMN_LINE.match(body[0])
        if not (separator := columns and columns[1]):  # Data Rods line up their columns
            separator, body = "\t", ["\t".join(line.rsplit(None, 1)) for line in body]
        return TextRows(self.path, [*head, *body], self.column_line, separator)


def _variable(name: str) -> str | None:
    """Ours for a name such as `Rainf`, `APCPsfc` or `NLDAS_FORA0125_H_2_0_Tair`."""
    short = re.sub(r"^.*_(2_0|002)_|(sfc|2m)$", "", name.lower())
    return next((ours for ours, v in VARIABLES.items() if short in map(str.lower, v.names)), None)

"""The settings that say how to read a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator

from hydrocast import Dataset, HydrocastError, unknown
from hydrocast.sheets import Dialect
from hydrocast_plugins.toolkit.io.units import UNITS, parse_unit

AMOUNTS = ("precip", "pet")  # summed over a step
Texts = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda v: [str(x) for x in (v if isinstance(v, list | tuple) else [v])]),
]
File = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


def _zone(name: Any) -> Any:
    try:
        return name and ZoneInfo(name).key
    except KeyError, ValueError, OSError:
        raise ValueError("Give a zone's full name, such as Europe/Rome") from None


@dataclass(frozen=True, kw_only=True)
class Options:
    columns: Mapping[str, Texts] = field(default_factory=dict)
    """The header of `time`, `basin`, `flow` or any input, where it is not recognised:
    `dataset.columns.flow=Pegel`. A list gives a variable's stations, and `[]` gives it none."""
    units: Mapping[str, str] = field(default_factory=dict)
    """A variable's unit, in place of the header's: `dataset.units.flow=cfs`."""
    default_units: Mapping[str, str] = field(default_factory=dict)
    """A variable's unit where the file states none: `dataset.default_units.flow=cfs`."""
    cumulative: Mapping[str, bool] = field(default_factory=dict)
    """Whether rain or evaporation is a running total: `dataset.cumulative.precip=true`."""
    missing: Texts = ()
    """Codes for a missing value, beside the usual ones: `[Ice,-1]`."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, where the dates leave it open."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the numbers leave it open."""
    timezone: Annotated[str | None, AfterValidator(_zone)] = None
    """The gauge's zone, such as `Europe/Rome`, if the times follow its summer time."""
    sheet: str | None = None
    """The sheet to read, if a workbook has several with data."""
    station_files: Mapping[str, File] = field(default_factory=dict)
    """For a weather variable, a table with a column for each station:
    `dataset.station_files.precip=rain.csv`."""
    stations: Path | None = None
    """A table of the stations' `id` and either `x` and `y` or `latitude` and `longitude`."""

    def __post_init__(self) -> None:
        for setting, units in {"units": self.units, "default_units": self.default_units}.items():
            for variable, unit in units.items():
                if variable not in UNITS:
                    raise unknown(f"dataset.{setting} variable", variable, UNITS)
                if not parse_unit(variable, unit):
                    raise HydrocastError(
                        f"dataset.{setting}.{variable} cannot be '{unit}'. {unit_choices(variable)}"
                    )
        for variable in self.cumulative.keys() - {*AMOUNTS}:
            raise unknown("dataset.cumulative variable", variable, AMOUNTS)
        if "flow" in self.station_files or len(self.columns.get("flow", "1")) != 1:
            raise HydrocastError("A basin has one flow column. Name it in dataset.columns.flow.")

    def listed_inputs(self) -> set[str]:
        """The inputs that a dataset's other settings ask for by name."""
        return {*self.known_ahead, *(self.weather or ())} if isinstance(self, Dataset) else set()

    def dialect(self, sheet: str | None = None) -> Dialect:
        return Dialect("dataset", sheet, self.date_order, self.decimal, self.missing)


def unit_choices(variable: str) -> str:
    choices = {
        "m³/s": "m3/s, cfs, l/s, ML/d, mm or mm/day",
        "mm": "mm, mm/h, mm/day or in",
        "°C": "C, K or F",
        "W/m²": "W/m2, MJ/m2 or J/cm2",
    }
    return f"Set dataset.units.{variable} to a unit such as {choices[UNITS[variable][0]]}."

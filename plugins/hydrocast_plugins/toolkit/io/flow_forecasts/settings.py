"""The settings that say how to read another system's forecasts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, PositiveInt

from hydrocast import HydrocastError, unknown
from hydrocast_plugins.toolkit.io.clocks import fixed_offset, is_zone
from hydrocast_plugins.toolkit.io.units import parse_unit

KEYS = ("issue_time", "valid_time", "lead", "basin", "member", "quantile", "flow")


def _zone(name: str | None) -> str | None:
    if name and fixed_offset(name) is None and not is_zone(name):
        raise ValueError("Give a zone such as UTC, UTC-8 or Europe/Rome")
    return name


@dataclass(frozen=True, kw_only=True)
class Imported:
    group: ClassVar[str] = "model.external"  # their prefix on the command line

    path: Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
    """A file or a folder of forecasts: tables, Parquet, NetCDF or PI-XML."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header of `issue_time`, `valid_time`, `lead`, `basin`, `member`, `quantile` or `flow`,
    where it is not recognised: `model.columns.flow=Qfc`."""
    unit: str | None = None
    """The forecasts' unit, in place of the file's."""
    timezone: Annotated[str | None, AfterValidator(_zone)] = None
    """The zone of times that state none. By default they are on the gauge's clock."""
    values: Literal["instants", "means_to", "means_from"] | None = None
    """Whether a value is the flow at its valid time, or the mean of the step to it or from it."""
    members: PositiveInt | None = None
    """Keep only the first so many members of each forecast."""

    def __post_init__(self) -> None:
        for key in self.columns.keys() - {*KEYS}:
            raise unknown(f"key in {self.group}.columns:", key, KEYS)
        if self.unit and not parse_unit("flow", self.unit):
            raise HydrocastError(
                f"{self.group}.unit cannot be '{self.unit}'. Give one such as m3/s, cfs or l/s."
            )

"""What a dataset plugin provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, Field, PositiveFloat

from hydrocast.base.errors import HydrocastError, explain, unknown
from hydrocast.base.notes import Note
from hydrocast.base.settings import Names, Settings
from hydrocast.base.times import Delay
from hydrocast.data.coarser import coarser
from hydrocast.data.gauges import Gauge, read_gauges
from hydrocast.data.record import Record
from hydrocast.data.upstream import gauges_above, with_upstream
from hydrocast.data.variables import WEATHER, columns_of, variable_of
from hydrocast.interfaces.archive import files_for, load_with_forecasts, open_archive

Loader = Callable[[], Record]
"""A function without arguments that reads one basin's record."""


def _basin_ids(value: Any) -> Any:
    if not isinstance(value, str | Path):
        return value
    file = Path(value).expanduser()
    if file.is_file():
        lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    elif file.suffix in {".txt", ".csv"}:
        raise ValueError("There is no such file. Give a file with one id a line, or [id1,id2]")
    else:
        lines = [str(value)]
    ids = [part.strip(' \t"') for line in lines for part in line.partition("#")[0].split(",")]
    return [basin for basin in ids if basin]


@dataclass(frozen=True, kw_only=True)
class Dataset(Settings, ABC):
    """A source of records. It settles units and clocks, so nothing after it has to.

    Its fields are its settings. One that reads files is a `FileDataset`.
    """

    path: Path | None = None
    """The file or folder to read."""
    basins: Annotated[tuple[str, ...] | None, BeforeValidator(_basin_ids)] = None
    """A list of basin ids, or a file with one id a line. By default, all."""
    weather: tuple[str, ...] | None = None
    """The weather variables and other inputs to keep. By default, all."""
    known_ahead: Names = ()
    """Inputs that are known before they happen, such as a planned release. Models see them up to
    the last lead."""
    gauges: Path | None = None
    """A table with a row for each `basin`, and any of `name`, `area_km2`, `latitude`, `longitude`
    and `downstream`, in place of the source's. Its other numbers are attributes."""
    upstream: bool = True
    """Whether the flows of the gauges above a basin, by `downstream`, are among its inputs."""
    weather_forecasts: Path | None = None
    """A file or folder of weather forecasts, by `issue_time` and `valid_time` or `lead`."""
    forecast_delay: Delay = "0h"
    """How long after its issue time a weather forecast comes out, such as `6h`."""
    forecast_units: Mapping[str, str] = field(default_factory=dict)
    """A unit of those forecasts, in place of the file's: `dataset.forecast_units.precip=m`."""
    forecast_cumulative: bool | None = None
    """Whether their rain is summed since the start of each run, where the file does not say."""
    forecast_boundaries: Path | None = None
    """The basins' polygons as GeoJSON, over which to average weather forecasts on a grid."""
    average_to: Delay | None = None
    """A longer step to average the record to, such as `1h` or `1d`."""
    area_km2: PositiveFloat | None = None
    """The basin's area, in place of the source's."""
    latitude: Annotated[float, Field(ge=-90, le=90)] | None = None
    """The basin's latitude in degrees, in place of the source's."""

    @abstractmethod
    def loaders(self) -> Mapping[str, Loader]:
        """For each basin's id, a function that reads its record.

        Work that all basins share belongs here. A loader runs in a worker process, and an
        error that it raises fails its own basin only.
        """

    def wanted(self, available: Iterable[str]) -> list[str]:
        """Those of the `available` ids that the user asked for."""
        asked = None if self.basins is None else set(self.basins)
        return [basin for basin in available if asked is None or basin in asked]

    def areas(self, basins: Collection[str]) -> dict[str, float]:
        """The areas that the user gave, which a dataset needs if its flow is in mm.

        Args:
            basins: The ids of all basins in the source.

        Returns:
            The area in km² of each basin that has one in `area_km2` or `gauges`.
        """
        if self.area_km2:
            return dict.fromkeys(basins, self.area_km2)
        rows = self.gauge_rows(basins).items()
        return {b: gauge.numbers["area_km2"] for b, gauge in rows if "area_km2" in gauge.numbers}

    def open(self, known_as: str = "") -> dict[str, Loader]:
        """The loaders of the chosen basins in order of id, with the settings above applied.

        Args:
            known_as: The id in the weather forecasts of a lone basin that is named by its file.
        """
        if self.path and not self.path.exists():
            raise HydrocastError(f"{self.path} does not exist. Check dataset.path.")
        if wrong := {"flow", *WEATHER}.intersection(self.known_ahead):
            raise HydrocastError(
                f"dataset.known_ahead cannot hold {min(wrong)}, which no one knows in advance. "
                "For an upper bound with the observed weather, use protocol.future_weather=true."
            )
        try:
            found = self.loaders()
        except (AttributeError, TypeError) as error:
            if self.path:
                raise
            remedy = "If this dataset reads files, add dataset.path=... to the command."
            raise HydrocastError(f"{explain(error)}. {remedy}") from error
        if self.basins and found and not self.wanted(found):
            raise unknown(f"basin in {self.source}:", self.basins[0], found)
        basins = sorted(set(found if self.basins is None else self.basins))
        if not basins:
            raise HydrocastError(
                f"No basins found in {self.source}. Check dataset.path and .basins."
            )
        gauges, is_alone = self.gauge_rows(found), len(found) == 1
        loaders: dict[str, Loader] = {
            b: partial(self._load, b, found.get(b), gauges.get(b), is_alone) for b in basins
        }
        if self.weather_forecasts:
            loaders = self._with_forecasts(loaders, self.weather_forecasts, found, known_as)
        if self.gauges and self.upstream:
            for basin, above in gauges_above(gauges, self.gauges).items():
                if basin in loaders:
                    sources = {gauge: found.get(gauge) for gauge in above}
                    loaders[basin] = partial(with_upstream, loaders[basin], sources)
        return loaders

    @property
    def source(self) -> str:
        """Where the records come from, for messages."""
        return str(self.path or "the dataset")

    def _with_forecasts(
        self, loaders: Mapping[str, Loader], path: Path, basins: Collection[str], known_as: str
    ) -> dict[str, Loader]:
        from hydrocast.interfaces.registry import plugins_of  # which imports this module

        settings = {"units": self.forecast_units, "boundaries": self.forecast_boundaries}
        is_renamed = known_as and self.is_named_by_file(basins)
        archive = open_archive(path, plugins_of("archive", **settings), [*basins, known_as])
        if is_renamed and known_as in archive:
            archive[min(basins)] = archive[known_as]
        reading = path, self.forecast_delay, self.forecast_cumulative
        return {
            basin: partial(load_with_forecasts, load, files_for(basin, archive, path), *reading)
            for basin, load in loaders.items()
        }

    def is_named_by_file(self, basins: Collection[str]) -> bool:
        """Whether `basins` is one, named by its file. Such an id says nothing of the river."""
        path = self.path if len(basins) == 1 else None
        return path is not None and path.name.startswith(f"{min(basins)}.")

    def gauge_rows(self, basins: Collection[str]) -> dict[str, Gauge]:
        """The rows of the table `gauges`, by their ids as `basins` spell them."""
        if self.gauges is None or not basins:
            return {}
        gauges = read_gauges(self.gauges, basins)
        if self.is_named_by_file(basins):
            return dict(zip(basins, gauges.values(), strict=True)) if len(gauges) == 1 else gauges
        if gauges.keys().isdisjoint(basins):
            raise HydrocastError(
                f"{self.gauges} has no row for any basin of {self.source}, such as {min(basins)}. "
                "Give each row its basin's id."
            )
        return gauges

    def _load(
        self, basin: str, loader: Loader | None, gauge: Gauge | None, is_alone: bool
    ) -> Record:
        if loader is None:
            raise HydrocastError(f"{self.source} has no basin {basin}. Check dataset.basins.")
        record = loader()
        if self.average_to:
            record = coarser(record, pd.Timedelta(self.average_to))
        if gauge:
            record = gauge.describe(record)
        elif self.gauges:
            note = Note(f"{self.gauges.name} has no row for basin {basin}.", "warning")
            record = replace(record, notes=(*record.notes, note))
        if self.weather is not None:
            _require_variables("dataset.weather", self.weather, record)
            record = record.with_inputs(columns_of(self.weather, record.inputs.columns))
        if is_alone:  # of many basins, only some may have a planned release
            _require_variables("dataset.known_ahead", self.known_ahead, record)
        inputs = [column for column in record.data.columns.tolist() if column != "flow"]
        planned = columns_of([*record.known_ahead, *self.known_ahead], inputs)
        return replace(
            record,
            area_km2=self.area_km2 or record.area_km2,
            latitude=record.latitude if self.latitude is None else self.latitude,
            known_ahead=tuple(dict.fromkeys(map(variable_of, planned))),
        )


def _require_variables(setting: str, names: Iterable[str], record: Record) -> None:
    variables = set(map(variable_of, record.inputs.columns))
    for name in names:
        if name not in variables:
            raise unknown(f"{setting} variable", name, variables)


@dataclass(frozen=True, kw_only=True)
class FileDataset(Dataset):
    """A dataset that is read from files, and so needs the setting `path`."""

    path: Path = field()  # without `field`, it would inherit the default

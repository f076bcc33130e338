"""The files that stand for a call's tables while it lasts, and the copy that a run keeps."""

import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.base.files import atomic, folder_name
from hydrocast.data.gauges import read_gauges
from hydrocast.data.record import Record
from hydrocast.engine.experiment import Experiment
from hydrocast.interfaces.dataset import Loader
from hydrocast.interfaces.registry import Registry
from hydrocast.memory.frames import Frame, flat, write_basins, write_gauges, write_parquet
from hydrocast.results.inputs import INPUTS

DATA = "data"  # also the id of a lone basin, which is named after its file


def is_arrays(value: object) -> bool:
    """Whether it is xarray's, without the time that importing xarray takes."""
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(value, xarray.Dataset | xarray.DataArray)


def has_tables(value: object) -> bool:
    """Whether a setting, or any in a group of them, is a table. A Series is a list there."""
    if isinstance(value, Mapping):
        return any(map(has_tables, value.values()))
    return isinstance(value, pd.DataFrame) or is_arrays(value)


@dataclass
class Staging:
    """The tables of one call as files. With no tables, it changes nothing.

    Attributes:
        folder: The scratch folder that holds the files.
        names: What the user calls each file, for messages.
        data: The file or folder that stands for `data=`.
        has_own_gauges: Whether `dataset.gauges` holds only what `data=` says of its basins.
    """

    folder: Path = Path()
    names: dict[Path, str] = field(default_factory=dict)
    data: Path | None = None
    has_own_gauges: bool = False

    def write_settings(self, settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        """The settings with a file in place of each table."""
        written = {}
        for key, value in settings.items():
            if isinstance(value, pd.DataFrame) or is_arrays(value):
                value = self._write(value, prefix + key)
            elif isinstance(value, Mapping):
                value = self.write_settings(value, f"{prefix}{key}.")
            written[key] = value
        return written

    def write_data(self, data: Any, gauges: Path | None) -> dict[str, Path]:
        """Returns the settings of `dataset` that read it. `gauges` is the user's own table."""
        self.data = self._write(data, DATA)
        if is_arrays(data):
            from hydrocast.memory.arrays import gauges_of

            if (table := gauges_of(_as_dataset(data), DATA)) is not None:
                self.has_own_gauges = gauges is None
                return {"path": self.data, "gauges": self._write_gauges(table, gauges)}
        return {"path": self.data}

    def experiment(self, values: Mapping[str, Any], registry: Registry) -> Experiment:
        return (
            StagedExperiment(values, registry, self) if self.names else Experiment(values, registry)
        )

    def keep_in(self, run: Path) -> None:
        """Copy the files into a run folder. Call it only once the run has accepted its data."""
        copies = {run / INPUTS / f.relative_to(self.folder): f for f in self.names if f.is_file()}
        for copy, file in copies.items():
            with atomic(copy) as scratch:
                shutil.copyfile(file, scratch)
        if copies:  # an earlier attempt may have had other basins, or the same in another order
            for stale in {*run.glob(f"{INPUTS}/{DATA}/*.parquet")} - {*copies}:
                stale.unlink()

    def reworded(self, message: str) -> str:
        """The message with the user's names for the tables, and their rows in place of lines."""
        for file in sorted(self.names, key=lambda file: -len(str(file))):
            place = re.escape(str(file)) + r"(?:, line (\d+))?"
            message = re.sub(place, partial(_place, self.names[file]), message)
        return re.sub(r"dataset\.path\b(?!=)", DATA, message) if self.data else message

    def _write(self, value: Any, name: str) -> Path:
        file = self.folder / folder_name(name)
        if name == "dataset.gauges":
            table = _as_dataset(value).to_dataframe() if is_arrays(value) else value
            write_gauges(table, file := Path(f"{file}.csv"), name)
        elif is_arrays(value):
            from hydrocast.memory.arrays import write_netcdf

            if 0 in value.sizes.values():
                raise HydrocastError(f"{name} has no values. Check how it was selected.")
            write_netcdf(_as_dataset(value), file := Path(f"{file}.nc"))
        elif isinstance(value, Mapping):
            self.names |= write_basins(value, file, name)
        elif not isinstance(value, Frame):
            raise HydrocastError(
                f"{name} is of type {type(value).__name__}. Give a pandas DataFrame, a dict of "
                "them by basin, or an xarray Dataset."
            )
        elif name.startswith("dataset.station"):  # the stations' files are read only as text
            table = flat(value, name, "id" if name == "dataset.stations" else "time")
            table.to_csv(file := Path(f"{file}.csv"), index=False)
        else:
            write_parquet(value, file := Path(f"{file}.parquet"), name)
        self.names[file] = name
        return file

    def _write_gauges(self, table: pd.DataFrame, given: Path | None) -> Path:
        """The user's own table of gauges goes before what the arrays say, fact by fact."""
        if given:
            rows = {b: asdict(gauge) for b, gauge in read_gauges(given, list(table.index)).items()}
            facts = {
                basin: {key: row[key] or None for key in ("name", "downstream")} | row["numbers"]
                for basin, row in rows.items()
            }
            table = pd.DataFrame.from_dict(facts, "index").combine_first(table)
        file = self.folder / "data.gauges.csv"
        table.to_csv(file, index_label="basin")
        self.names[file] = DATA
        return file


NO_TABLES = Staging()


class StagedExperiment(Experiment):
    """An experiment whose results never name the scratch folder, which differs at every call."""

    def __init__(self, values: Mapping[str, Any], registry: Registry, staging: Staging) -> None:
        if staging.data and (name := values["dataset"]["name"]) != "table":
            raise HydrocastError(f"data= is read as a table. Leave out dataset={name}.")
        self._staging = staging  # first, as imported forecasts are read for their leads
        super().__init__(values, registry)
        self.settings = _as_kept(self.settings, staging.folder)

    def loaders(self, known_as: str = "") -> dict[str, Loader]:
        loaders = super().loaders(known_as).items()
        return {basin: partial(_load, load, self._staging) for basin, load in loaders}


def _load(load: Loader, staging: Staging) -> Record:
    try:
        return load()
    except HydrocastError as error:
        raise HydrocastError(staging.reworded(str(error))) from None


def _as_kept(value: Any, folder: Path) -> Any:
    """Settings with each staged file as the run folder will have it."""
    if isinstance(value, Mapping):
        return {key: _as_kept(item, folder) for key, item in value.items()}
    if isinstance(value, str) and Path(value).is_relative_to(folder):
        return f"{INPUTS}/{Path(value).name}"
    return value


def _as_dataset(arrays: Any) -> Any:
    is_one_array = not hasattr(arrays, "data_vars")
    return arrays.to_dataset(name=arrays.name or "flow") if is_one_array else arrays


def _place(name: str, found: re.Match[str]) -> str:
    row = int(found[1] or 1) - 1  # the first line is the header
    return f"{name}, row {row}" if row else name

"""What a reader of weather forecasts provides, and how each file finds its reader and basin."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from hydrocast.archives.rows import ForecastRows
from hydrocast.archives.runs import with_weather_runs
from hydrocast.base.errors import HydrocastError, first_few
from hydrocast.base.settings import Settings
from hydrocast.data.record import Record
from hydrocast.sheets import match_ids

RowsLoader = Callable[[Record], ForecastRows]
"""A function from a basin's record, which has its step and its place, to its weather forecasts."""

ANY_BASIN = ""


@dataclass(frozen=True, kw_only=True)
class Archive(Settings, ABC):
    """A reader of one kind of file for `dataset.weather_forecasts`. It settles names and units."""

    units: Mapping[str, str] = field(default_factory=dict)
    """It is given `dataset.forecast_units`."""
    boundaries: Path | None = None
    """It is given `dataset.forecast_boundaries`."""

    @property
    @abstractmethod
    def suffixes(self) -> tuple[str, ...]:
        """The endings of the files or folders that it reads, such as `.nc`, in lower case."""

    @abstractmethod
    def open(self, path: Path) -> Mapping[str, RowsLoader]:
        """By the id of each basin in the file, a function that gives its rows in a worker process.

        A file that names no basin, such as a grid, has the one id "".
        """


def open_archive(
    path: Path, readers: Sequence[Archive], basins: Collection[str]
) -> dict[str, list[RowsLoader]]:
    """The files of each basin. One that names none is for a basin in its path, or else for all."""
    by_suffix = {suffix: reader.open for reader in readers for suffix in reader.suffixes}
    return files_by_basin(path, by_suffix, basins, "dataset.weather_forecasts")


def files_by_basin[Part](
    path: Path,
    readers: Mapping[str, Callable[[Path], Mapping[str, Part]]],
    basins: Collection[str],
    setting: str,
) -> dict[str, list[Part]]:
    """Sort the forecasts in a file or a folder by basin.

    Args:
        path: The file or folder.
        readers: By suffix, a function from a file to its parts, by the ids that it writes.
        basins: The dataset's ids.
        setting: The name of the setting that gave the path, for messages.

    Returns:
        Each basin's parts. One with the id "" goes to a basin that its path names, if any.
    """
    if not path.exists():
        raise HydrocastError(f"{path} does not exist. Check {setting}.")
    spelt = {_folded(basin): basin for basin in basins}
    found: dict[str, list[Part]] = {}
    for file, suffix in _files(path, readers):
        parts = readers[suffix](file)
        ids, places = match_ids(parts, basins), file.relative_to(path).parts
        ids |= {name: spelt.get(_folded(name), name) for name in ids if ids[name] not in basins}
        names = (name for part in places for name in (part, Path(part).stem, part.split("_")[0]))
        ids[ANY_BASIN] = next((name for name in names if name in basins), ANY_BASIN)
        for written, part in parts.items():
            found.setdefault(ids[written], []).append(part)
    if not found:
        raise HydrocastError(
            f"{path} holds no forecasts. Give {setting} a file that ends in one of "
            f"{', '.join(sorted(readers))}, or a folder of them."
        )
    return found


def _folded(basin: str) -> str:
    return unicodedata.normalize("NFKC", basin).casefold().strip(" .")


def _files(path: Path, suffixes: Collection[str]) -> Iterator[tuple[Path, str]]:
    if (suffix := Path(path.name.lower().removesuffix(".gz")).suffix) in suffixes:
        yield path, suffix
    elif path.is_dir():
        for inner in sorted(path.glob("[!.]*")):
            if not inner.name.lower().startswith(("readme", "licen")):
                yield from _files(inner, suffixes)


def files_for(basin: str, archive: Mapping[str, list[RowsLoader]], path: Path) -> list[RowsLoader]:
    """A basin that the archive lacks fails in its own turn, and stops no other."""
    found = archive.get(basin) or archive.get(ANY_BASIN)
    return found or [partial(_absent, path, first_few(archive))]


def _absent(path: Path, others: str, record: Record) -> ForecastRows:
    raise HydrocastError(
        f"{path} has no forecasts for basin {record.basin}, only for {others}. "
        "Add them, give it the same id in both, or leave it out with dataset.basins."
    )


def load_with_forecasts(
    load: Callable[[], Record],
    files: Sequence[RowsLoader],
    path: Path,
    delay: str,
    cumulative: bool | None,
) -> Record:
    record = load()
    rows = [read(record) for read in files]
    return with_weather_runs(record, rows, path, pd.Timedelta(delay), cumulative)

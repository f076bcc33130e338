"""Hourly weather for basins, from NLDAS-2 grids and the basins' boundaries."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from hydrocast import HydrocastError, Record
from hydrocast_plugins.toolkit.io.gridded.boundaries import LEAST_COVER, Outline
from hydrocast_plugins.toolkit.io.gridded.cache import CachedMeans, cached_means
from hydrocast_plugins.toolkit.io.gridded.nldas import VARIABLES, HourReader
from hydrocast_plugins.toolkit.io.repeats import merge_repeats


def grid_readers(
    source: Path, files: Sequence[str], outlines: Mapping[str, Outline], cache: Path | None
) -> dict[str, HourReader]:
    """A reader of hourly means for each basin. The arguments are those of `cached_means`."""
    means = cached_means(cache, source, files, outlines) if outlines else {}
    return {basin: partial(_read, source, means[basin], outlines[basin].bounds) for basin in means}


def _read(
    source: Path, parts: Sequence[CachedMeans], bounds: tuple[float, ...], _: Record
) -> tuple[pd.DataFrame, list[str]]:
    batches = [part.read() for part in parts]
    if not any(map(len, batches)):
        names = ", ".join(name for variable in VARIABLES.values() for name in variable.names)
        raise HydrocastError(f"No file in {source} holds any of {names}. Check dataset.nldas.")
    rows = pa.Table.from_batches(batches).to_pandas()
    cover = rows["cover"]
    # Subsets for several regions may share a folder, so each hour takes those that fit best.
    best = cover.groupby(rows["hour"]).transform("max")
    used = (cover >= LEAST_COVER) & (cover > best - 1e-6)
    if not used.any():
        west, south, east, north = bounds
        raise HydrocastError(
            f"The basin's polygon (longitude {west:.2f} to {east:.2f}, latitude {south:.2f} to "
            f"{north:.2f}) lies outside the grids in {source}: they cover {cover.max():.0%} of it. "
            "Check dataset.boundaries, or give dataset.nldas a wider subset."
        )
    rows.index = pd.DatetimeIndex(rows["hour"].to_numpy().astype("datetime64[h]"))
    means = rows.loc[used.to_numpy(), list(VARIABLES)].astype(float).dropna(axis=1, how="all")
    if means.empty:
        raise HydrocastError(
            f"The grids in {source} have no values over the basin's polygon, as over open water. "
            "Check dataset.boundaries."
        )

    def files_at(time: pd.Timestamp) -> list[str]:
        hour = int(time.timestamp()) // 3600
        return [file for part in parts for file in part.files_at(hour)]

    note = f"weather: area-weighted means of the NLDAS-2 grids in {source.name}"
    if (least := cover[used].min()) < 0.9995:
        note += f", which cover {least:.1%} of the basin"
    return merge_repeats(means, files_at), [note]

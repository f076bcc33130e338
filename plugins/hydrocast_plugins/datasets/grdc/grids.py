"""Hourly weather for basins, from NLDAS-2 grids and the basins' boundaries."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast import HydrocastError
from hydrocast_plugins.datasets.grdc.boundaries import Outline
from hydrocast_plugins.datasets.grdc.cache import cached_means
from hydrocast_plugins.datasets.grdc.nldas import VARIABLES, Hours
from hydrocast_plugins.datasets.grdc.pieces import Rows
from hydrocast_plugins.datasets.grdc.repeats import merge_repeats

# A subset drawn to a basin's bounding box can lose slivers along its edges.
LEAST_COVER = 0.95


def grid_readers(
    source: Path, files: Sequence[str], outlines: Mapping[str, Outline], cache: Path
) -> dict[str, Callable[[], Hours]]:
    rows = cached_means(cache, source, files, outlines) if outlines else {}
    return {basin: partial(_read, source, rows[basin], outlines[basin].bounds) for basin in rows}


def _read(source: Path, parts: Sequence[Rows], bounds: tuple[float, ...]) -> Hours:
    if not parts:
        names = ", ".join(name for variable in VARIABLES.values() for name in variable.names)
        raise HydrocastError(f"No file in {source} holds any of {names}. Check dataset.nldas.")
    hours = np.concatenate([part.hours[part.is_current] for part in parts])
    table = np.concatenate([part.read() for part in parts])
    cover = table[:, -1]
    # Subsets for several regions may share a folder, so each hour takes those that fit best.
    best = pd.Series(cover).groupby(hours).transform("max").to_numpy()
    used = (cover >= LEAST_COVER) & (cover > best - 1e-6)
    if not used.any():
        west, south, east, north = bounds
        raise HydrocastError(
            f"The basin's polygon (longitude {west:.2f} to {east:.2f}, latitude {south:.2f} to "
            f"{north:.2f}) lies outside the grids in {source}: they cover {cover.max():.0%} of it. "
            "Check dataset.boundaries, or give dataset.nldas a wider subset."
        )
    stamps = pd.DatetimeIndex(hours[used].astype("datetime64[h]"))
    means = pd.DataFrame(table[used, :-1], stamps, list(VARIABLES), dtype=float)
    means = means.dropna(axis=1, how="all")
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
    return Hours(merge_repeats(means, files_at), (note,))

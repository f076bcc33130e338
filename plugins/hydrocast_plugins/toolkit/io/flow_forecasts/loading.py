"""Give each basin's record the forecasts that another system made for it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast import (
    Dataset,
    FlowRuns,
    HydrocastError,
    Loader,
    Record,
    files_by_basin,
    format_step,
    format_time,
)
from hydrocast.sheets import SUFFIXES
from hydrocast_plugins.toolkit.io import parquet
from hydrocast_plugins.toolkit.io.flow_forecasts.merging import merged
from hydrocast_plugins.toolkit.io.flow_forecasts.pairing import Pairing
from hydrocast_plugins.toolkit.io.flow_forecasts.pi_xml import open_pi_xml
from hydrocast_plugins.toolkit.io.flow_forecasts.plausible import (
    refuse_other_clock,
    refuse_other_unit,
)
from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported
from hydrocast_plugins.toolkit.io.flow_forecasts.stated import Reading
from hydrocast_plugins.toolkit.io.flow_forecasts.tables import open_table, read_table


def with_imported(
    loaders: Mapping[str, Loader], dataset: Dataset, settings: Imported
) -> dict[str, Loader]:
    """A basin that the forecasts lack fails in its own turn, and stops no other."""
    readers = dict.fromkeys(SUFFIXES | parquet.SUFFIXES, partial(_open_table, settings, loaders))
    readers |= dict.fromkeys([".nc", ".nc4"], partial(_open_netcdf, settings))
    readers[".xml"] = partial(open_pi_xml, settings=settings)
    archive = files_by_basin(settings.path, readers, loaders, f"{settings.group}.path")
    is_alone = len(loaders) == len(archive) == 1
    if is_alone and ("" in archive or dataset.is_named_by_file(loaders)):
        archive = dict(zip(loaders, archive.values(), strict=True))
    others = ", ".join(sorted(archive)[:5])
    return {
        basin: partial(_load, load, archive.get(basin, ()), others, settings)
        for basin, load in loaders.items()
    }


def _open_table(settings: Imported, basins: Collection[str], path: Path) -> dict[str, Reading]:
    """A gauge's own file is read only in its turn, so that memory holds one gauge."""
    if path != settings.path and path.name.partition(".")[0] in basins:
        return {"": partial(read_table, path, settings)}
    return open_table(path, settings)


def _open_netcdf(settings: Imported, path: Path) -> dict[str, Reading]:
    from hydrocast_plugins.toolkit.io.flow_forecasts.netcdf import open_netcdf  # loads xarray

    return open_netcdf(path, settings)


def _load(load: Loader, readings: Sequence[Reading], others: str, settings: Imported) -> Record:
    record = load()
    if not readings:
        has = f"only for {others}" if others else "and names no gauge"
        raise HydrocastError(
            f"{settings.path} has no forecasts for gauge {record.basin}, {has}. Give it the same "
            f"id in both, name the ids in {settings.group}.columns.basin, or use dataset.basins."
        )
    files = [read() for read in readings]
    found, repeats = merged(files, record, settings)
    pairing = Pairing(record, settings, settings.values or files[0].values)
    runs = pairing.runs(found)
    inside = _within(runs, record, settings)
    if not (record.flow_unit and (settings.unit or all(file.unit for file in files))):
        refuse_other_unit(inside, record, settings)
    has_zone = settings.timezone or all(file.keys["issue_time"].dt.tz for file in files)
    if record.step >= pd.Timedelta(days=1):
        is_stated = settings.values or files[0].values or files[0].is_ours
    else:
        is_stated = bool(has_zone and record.utc_offset is not None)
    if not is_stated:
        refuse_other_clock(inside, record, settings)
    outside = np.isfinite(runs.values[..., 0]).sum() - np.isfinite(inside.values[..., 0]).sum()
    counts = {"are repeats": repeats, **pairing.left_out, "lie outside the gauge's record": outside}
    notes = (*record.notes, *_notes(inside, record, counts))
    return replace(_reaching(record, inside), flow_runs=inside, notes=notes)


def _within(runs: FlowRuns, record: Record, settings: Imported) -> FlowRuns:
    """The runs that were issued while the gauge had a record."""
    times = record.times[~np.isnan(record.observed)]
    is_inside = (runs.issued >= times.min()) & (runs.issued <= times.max())
    if not is_inside.any():
        first, last = (format_time(pd.Timestamp(time)) for time in runs.issued[[0, -1]])
        span = (
            f"from {format_time(times[0])} to {format_time(times[-1])}" if len(times) else "nowhere"
        )
        raise HydrocastError(
            f"{settings.path} runs from {first} to {last}, and the flow of {record.basin} {span}. "
            "Give observed flows for the same time."
        )
    return replace(runs, issued=runs.issued[is_inside], values=runs.values[is_inside])


def _reaching(record: Record, runs: FlowRuns) -> Record:
    """The record, with empty rows up to the last valid time."""
    last = max(runs.issued[-1] + int(runs.leads[-1]) * record.step, record.times[-1])
    times = pd.date_range(record.times[0], last, freq=record.step, unit="us", name="time")
    data, filled = record.data.reindex(times), record.filled.reindex(times, fill_value=False)
    return replace(record, data=data, filled=filled)


def _notes(runs: FlowRuns, record: Record, left_out: Mapping[str, int]) -> list[str]:
    first, last = (format_step(int(lead) * record.step) for lead in runs.leads[[0, -1]])
    size = runs.values.shape[2]
    kind = f", with {size} {'quantiles' if runs.levels else 'members'}" * (size > 1)
    notes = [
        f"Imported forecasts from {len(runs.issued):,} issue times, {first} to {last} ahead{kind}."
    ]
    if counts := [f"{count:,} that {reason}" for reason, count in left_out.items() if count]:
        notes.append(f"Imported forecasts that are left out: {'; '.join(counts)}.")
    return notes

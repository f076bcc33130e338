"""A gauge's forecasts from all files, as one table on the record's clock and in its unit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast import Floats, HydrocastError, Record, format_time
from hydrocast.sheets import MISSING_NUMBERS, LineError
from hydrocast_plugins.toolkit.io.clocks import fixed_offset
from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported
from hydrocast_plugins.toolkit.io.flow_forecasts.stated import StatedFlows
from hydrocast_plugins.toolkit.io.forecasts.keys import DAY, HOUR
from hydrocast_plugins.toolkit.io.units import flow_per_mm, parse_unit

MOST_VALUES = 200_000_000


@dataclass(frozen=True, eq=False)
class Forecasts:
    """A row for each issue time and valid time, in that order, and a column for each member."""

    issued: NDArray[np.datetime64]
    valid: NDArray[np.datetime64]
    flows: Floats
    levels: tuple[float, ...] = ()

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self, issued=self.issued[rows], valid=self.valid[rows], flows=self.flows[rows]
        )


def merged(
    files: Sequence[StatedFlows], record: Record, settings: Imported
) -> tuple[Forecasts, int]:
    """The forecasts, and how many of them were only repeated."""
    if len({file.has_quantiles for file in files}) > 1:
        raise HydrocastError(
            f"{settings.path} mixes quantiles with other forecasts. Keep one kind."
        )
    keys = pd.concat([_times(file, record, settings) for file in files])
    rows = keys.groupby(["issue_time", "valid_time"]).ngroup().to_numpy()
    written = [
        file.keys["label"] if "label" in file.keys else pd.Series(file.labels) for file in files
    ]
    labels = _in_order(pd.Index(np.concatenate([part.unique() for part in written])).unique())
    if (size := (rows.max() + 1) * len(labels)) > MOST_VALUES:
        raise HydrocastError(
            f"{settings.path} would take {size:,} values for one gauge; the limit is "
            f"{MOST_VALUES:,}. Keep fewer leads, members or issue times."
        )
    flows, given = np.full((rows.max() + 1, len(labels)), np.nan), 0
    by_file = np.split(rows, np.cumsum([len(file.keys) for file in files])[:-1])
    for file, own_rows, own_labels in zip(files, by_file, written, strict=True):
        columns = labels.get_indexer(pd.Index(own_labels))
        cells = own_rows[:, None], columns[:, None] if "label" in file.keys else columns
        values = _in_record_unit(file, record, settings)
        _enter(flows, np.broadcast_arrays(*cells), values, file, settings)
        given += int(np.isfinite(values).sum())
    first = np.unique(rows, return_index=True)[1]
    issued, valid = (keys[name].to_numpy()[first] for name in ("issue_time", "valid_time"))
    found, repeats = Forecasts(issued, valid, flows), given - int(np.isfinite(flows).sum())
    found = (
        _as_quantiles(found, labels, settings)
        if files[0].has_quantiles
        else _as_members(found, settings)
    )
    return found, repeats // found.flows.shape[1]


def _in_order(labels: pd.Index) -> pd.Index:
    """By number, where all are numbers."""
    numbers = pd.Index(pd.to_numeric(labels.to_series(), errors="coerce"))
    return labels[(labels.astype(str) if numbers.hasnans else numbers).argsort()]


def _times(file: StatedFlows, record: Record, settings: Imported) -> pd.DataFrame:
    issued = _local(file.keys["issue_time"], record, settings)
    if "valid_time" in file.keys:
        valid = _local(file.keys["valid_time"], record, settings)
    else:
        valid = issued + _leads(file, record)
    if file.is_ours and record.step == DAY:
        issued = issued + DAY
    return pd.DataFrame({"issue_time": issued, "valid_time": valid})


def _leads(file: StatedFlows, record: Record) -> pd.Series[pd.Timedelta]:
    """Whole days count from the day of issue, which is lead 1 unless there is a lead 0."""
    leads = file.keys["lead"]
    if leads.dtype.kind != "m":
        if (record.step >= DAY and not (leads % 6).any()) or record.step < HOUR:
            raise HydrocastError(
                f"{file.path}: what do its leads count? Call them lead_hours or lead_days."
            )
        leads = leads * record.step
    counts_days = record.step == DAY and not (leads.to_numpy() % DAY.asm8).any()
    return leads - DAY if counts_days and leads.min() > pd.Timedelta(0) else leads


def _local(
    times: pd.Series[pd.Timestamp], record: Record, settings: Imported
) -> pd.Series[pd.Timestamp]:
    """A record with no clock is taken to be on the forecasts' own. A date stays a date."""
    is_dated = record.step >= DAY and bool((times == times.dt.normalize()).all())
    if record.utc_offset is not None and not is_dated:
        clock = pd.Timedelta(hours=record.utc_offset)
        if times.dt.tz is None and settings.timezone:
            if (offset := fixed_offset(settings.timezone)) is not None:
                return (times - pd.Timedelta(hours=offset) + clock).dt.as_unit("us")
            summer = np.ones(len(times), bool)
            times = times.dt.tz_localize(settings.timezone, summer, "shift_forward")
        if times.dt.tz is not None:
            times = times.dt.tz_convert(None) + clock
    return times.dt.tz_localize(None).dt.as_unit("us")


def _in_record_unit(file: StatedFlows, record: Record, settings: Imported) -> Floats:
    """The numbers stay as they are unless both the file and the record state their unit."""
    flows = np.where(
        np.isin(file.flows, MISSING_NUMBERS) | np.isinf(file.flows), np.nan, file.flows
    )
    if not (stated := settings.unit or file.unit):
        return flows
    unit = parse_unit("flow", stated)
    if unit is None or (unit.amount == "mm" and not record.area_km2):
        cause = "is a depth, which needs the basin's area" if unit else "is no known unit of flow"
        remedy = "dataset.area_km2" if unit else f"{settings.group}.unit, such as m3/s or cfs"
        raise HydrocastError(f"{file.path}: '{stated:.40}' {cause}. Give {remedy}.")
    if not record.flow_unit:
        return flows
    if unit.amount == "m3":
        return unit.convert(flows, record.step, per_second=True)
    return unit.convert(flows, record.step, False) * flow_per_mm(record.area_km2 or 0, record.step)


def _enter(
    flows: Floats,
    cells: Sequence[np.ndarray],
    values: Floats,
    file: StatedFlows,
    settings: Imported,
) -> None:
    """Write a file's values into their cells, none of which may hold another."""
    is_given = np.isfinite(values)
    at, given = tuple(axis[is_given] for axis in cells), values[is_given]
    earlier = flows[at]
    flows[at] = np.where(np.isnan(earlier), given, earlier)
    if (differs := ~np.isclose(flows[at], given)).any():
        row = int(is_given.nonzero()[0][differs.argmax()])
        raise LineError(
            file.path,
            file.keys.index[row],
            f"another row gives a different flow for the same time in the forecast of "
            f"{format_time(file.keys['issue_time'].iloc[row])}. Keep one, or name the column that "
            f"tells them apart in {settings.group}.columns.member or .basin.",
        )


def _as_members(found: Forecasts, settings: Imported) -> Forecasts:
    """Each issue time's own members, which may have other labels than the last one's."""
    starts, run = np.unique(found.issued, return_index=True, return_inverse=True)[1:]
    has_member = np.logical_or.reduceat(np.isfinite(found.flows), starts)
    counts = has_member.sum(axis=1).clip(max=settings.members or has_member.shape[1])
    if len(sizes := np.unique(counts[counts > 0])) > 1:
        few, many = (
            format_time(pd.Timestamp(found.issued[starts[counts == n][0]])) for n in sizes[[0, -1]]
        )
        raise HydrocastError(
            f"{settings.path}: the forecast of {few} has {sizes[0]} members, and that of {many} "
            f"has {sizes[-1]}. Complete them, or keep as many of each with "
            f"{settings.group}.members={sizes[0]}."
        )
    if has_member.all() and not settings.members:
        return found
    own = np.argsort(~has_member, axis=1, kind="stable")[:, : max(counts.max(), 1)]
    return replace(found, flows=np.take_along_axis(found.flows, own[run], axis=1))


def _as_quantiles(found: Forecasts, labels: pd.Index, settings: Imported) -> Forecasts:
    levels = labels.to_numpy(float) / (100 if labels.max() > 1 else 1)
    if 0.5 not in levels or levels[0] <= 0 or levels[-1] >= 1:
        raise HydrocastError(
            f"{settings.path} has the quantiles {', '.join(f'{n:g}' for n in levels):.100}. "
            "Give levels between 0 and 1, with the median among them."
        )
    if np.nansum(found.flows[:, -1] - found.flows[:, 0]) < 0:  # they are chances of exceedance
        levels = 1 - levels[::-1]
    return replace(found, flows=np.sort(found.flows), levels=tuple(levels.round(6).tolist()))

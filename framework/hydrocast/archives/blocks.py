"""Lay an archive's rows out as arrays of run × step × member × variable, at its own steps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast.archives.rows import JoinedRows
from hydrocast.base.errors import HydrocastError
from hydrocast.data.record import DAY, Record
from hydrocast.data.variables import Floats, Positions
from hydrocast.data.weather_runs import Times

Spans = NDArray[np.timedelta64]

AMOUNTS = ("precip", "pet")  # summed over a step
LONGEST_RUN = pd.Timedelta(days=400)
MOST_VALUES = 200_000_000
ROUNDING_MM = 0.2  # packed totals fall by this much from one step to the next
SURE_RISES, SURE_HOLDS, SURE_ZEROS = 8, 2, 100


@dataclass(frozen=True)
class Block:
    """Runs that share their steps and the time of day at which they start.

    Attributes:
        issued: When each run was made.
        starts: The last of each run's own stamps at or before that, or where its past begins.
        ends: From a run's start to the end of each of its steps.
        values: Shape (runs, steps, members, variables).
        spacing: The shortest step.
        file: The number of a file that the runs come from.
        has_no_holes: Whether each step is known to start where the one before it ends.
    """

    issued: Times
    starts: Times
    ends: Spans
    values: Floats
    spacing: np.timedelta64
    file: int
    has_no_holes: bool = False


def blocks_of(
    rows: JoinedRows, variables: list[str], record: Record, cumulative: bool | None
) -> list[Block]:
    """The runs, with any running totals undone, and each step stamped at its end."""
    blocks = list(_as_stated(rows, variables, record))
    is_total = "precip" in variables and _is_total(
        blocks, rows, variables.index("precip"), cumulative
    )
    return [_by_step(block, rows, variables, is_total) for block in blocks]


def require_room(values: int, source: object) -> None:
    if values > MOST_VALUES:
        raise HydrocastError(
            f"{source} would take {values:,} values for one basin; the limit is {MOST_VALUES:,}. "
            "Keep fewer leads, members or runs."
        )


def _as_stated(rows: JoinedRows, variables: list[str], record: Record) -> Iterator[Block]:
    table, step = rows.table, record.step.to_timedelta64()
    run, issued = pd.factorize(table["issue_time"].to_numpy(), sort=True)
    valid, every = table["valid_time"].to_numpy(), np.arange(len(table))
    stamps = pd.DataFrame({"run": run, "valid": valid}).drop_duplicates().sort_values("valid")
    by_run = stamps.assign(spacing=stamps.groupby("run")["valid"].diff()).groupby("run")
    spacing = by_run["spacing"].min().fillna(record.step).to_numpy().clip(max=DAY.asm8)
    first = by_run["valid"].min().to_numpy()
    starts = issued - (issued - first) % spacing
    has_past = np.zeros(len(issued), bool)
    has_past[run] = np.array([file.has_past for file in rows.files])[rows.file_of_row]
    starts = np.where(has_past & (first < starts), first - spacing, starts)
    lead = valid - starts[run]
    rows.refuse(
        every,
        lead < np.timedelta64(0, "s"),
        "the valid time {valid_time} lies before the issue time {issue_time}. "
        "Correct it, or delete the row.",
    )
    rows.refuse(
        every,
        lead > LONGEST_RUN,
        "the valid time {valid_time} lies over a year after the issue time {issue_time}. "
        "Give each run its own issue time.",
    )
    kinds = pd.DataFrame({"spacing": spacing, "phase": (starts - record.time_at(run[:1])) % step})
    kind = kinds.groupby(["spacing", "phase"]).ngroup().to_numpy()
    for number in range(kind.max() + 1):
        runs, chosen = np.flatnonzero(kind == number), np.flatnonzero(kind[run] == number)
        place, ends = pd.factorize(lead[chosen], sort=True)
        values = _laid_out(rows, chosen, runs.searchsorted(run[chosen]), place, variables)
        file = int(rows.file_of_row[chosen[0]])
        yield Block(issued[runs], starts[runs], ends, values, spacing[runs[0]], file)


def _laid_out(
    rows: JoinedRows, chosen: Positions, run: Positions, step: Positions, variables: list[str]
) -> Floats:
    """A run with fewer members than the others repeats its own."""
    member = pd.factorize(rows.table["member"].iloc[chosen], sort=True, use_na_sentinel=False)[0]
    shape = [*(int(axis.max()) + 1 for axis in (run, step, member)), len(variables)]
    require_room(math.prod(shape), rows.files[0].path)
    values = np.full(shape, np.nan)
    for place, variable in enumerate(variables):
        column = rows.table[variable].to_numpy(float)[chosen]
        given = np.isfinite(column)
        cells, column = (run[given], step[given], member[given], place), column[given]
        values[cells] = column
        rows.refuse(
            chosen[given],
            ~np.isclose(values[cells], column),
            f"another row gives a different {variable} for {{valid_time}} in the run of "
            "{issue_time}. Keep one, or add a column 'member' or 'basin' that tells them apart.",
        )
    has_member = ~np.isnan(values).all(axis=(1, 3))
    if has_member.all():
        return values
    present_first = np.argsort(~has_member, axis=1, kind="stable")
    turn = np.arange(shape[2]) % has_member.sum(axis=1, keepdims=True).clip(min=1)
    order = np.take_along_axis(present_first, turn, axis=1)
    return np.take_along_axis(values, order[:, None, :, None], axis=2)


def _is_total(blocks: list[Block], rows: JoinedRows, rain: int, said: bool | None) -> bool:
    """Rain falls off as often as it picks up. Its total only rises, and holds while it is dry."""
    rises = falls = holds = 0
    for block in blocks:
        totals = block.values[..., rain]
        totals = totals if block.ends[0] or np.nansum(totals[:, 0]) else totals[:, 1:]
        change = np.diff(totals, axis=1)
        rises += int((change > ROUNDING_MM).sum())
        falls += int((change < -ROUNDING_MM).sum())
        holds += int(((np.abs(change) < ROUNDING_MM / 4) & (totals[:, 1:] > 1)).sum())
    is_total = any(file.is_total for file in rows.files) if said is None else said
    path = rows.files[0].path
    if is_total and falls:
        raise HydrocastError(
            f"{path}: the rain is said to be a running total, but falls within a run. Give the "
            "rain since each run's start, or of each step with dataset.forecast_cumulative=false."
        )
    looks_so = not falls and (rises >= SURE_RISES or (rises and holds >= SURE_HOLDS))
    if looks_so and said is None and not is_total:
        raise HydrocastError(
            f"{path}: the rain seems to be summed since the start of each run. Set "
            "dataset.forecast_cumulative=true to take its increments, or false to read it as it is."
        )
    return is_total


def _by_step(block: Block, rows: JoinedRows, variables: list[str], is_total: bool) -> Block:
    values, amounts = block.values, np.isin(variables, AMOUNTS)
    names_days = rows.files[block.file].names_days
    if block.ends[0]:
        starts_days = names_days and not is_total
    else:  # step 0 is a run's first day, or else its first state, in which no rain has yet fallen
        first = values[:, 0][..., amounts]
        is_state = (
            first.size >= SURE_ZEROS or np.isnan(first).all() or (is_total and not names_days)
        )
        starts_days = not (first.size and is_state and not np.nansum(first))
    starts_days &= block.spacing == DAY
    skipped = int(not block.ends[0] and not starts_days)
    values, ends = values[:, skipped:], block.ends[skipped:] + starts_days * block.spacing
    if is_total:
        rain = values[..., variables.index("precip")]
        rain[...] = np.diff(rain, axis=1, prepend=0)
    values[..., amounts] = values[..., amounts].clip(min=0)
    return replace(block, ends=ends, values=values, has_no_holes=is_total)

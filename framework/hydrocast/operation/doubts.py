"""What is doubtful in the data of a forecast, judged by the record that the model knew."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydrocast.base.times import format_time
from hydrocast.data.record import Record
from hydrocast.data.suspects import suspects
from hydrocast.data.variables import Positions, columns_of, variable_of
from hydrocast.operation.screening import CLOCK_SLACK
from hydrocast.operation.status import Doubt, format_flow

RECENT, FEWEST_RECENT_STEPS = pd.Timedelta(days=3), 10
MOST_MISSING = 0.2  # of the rows that the model needs
INPUT_MARGIN = 0.25  # of an input's known range
SMALLEST_SPIKE = 3  # times the flow before
RARE = 0.999
FEWEST_ALIKE = 30
LEVEL_DAYS, SEASON_DAYS, FEWEST_SEASONS = 90, 45, 3
LEVEL_MARGIN, SEASON_MARGIN = 1.5, 2


def doubts_of(
    given: Record, used: Record, past: pd.DataFrame, issue: int, history: int
) -> Iterator[Doubt]:
    """Every doubt about the inputs.

    Args:
        given: The data as it was read.
        used: The same after cleaning, as of the issue time, with any rows that are seen ahead.
        past: The record that the model was fitted and tested on, by time.
        issue: The position of the issue time.
        history: The steps up to it that the model needs.
    """
    start = max(issue + 1 - max(int(RECENT / used.step), FEWEST_RECENT_STEPS), 0)
    known = used.head(issue + 1)
    yield from _late(given, known)
    yield from _filled(given, known, start, history)
    yield from _late_upstream(known)
    yield from _suspect_flows(known, start)
    yield from _sudden_change(known, past)
    yield from _outside(used, past, start, issue)
    yield from _unusual_level(known, past)


def beyond_record(table: pd.DataFrame, past: pd.DataFrame, unit: str | None) -> Iterator[Doubt]:
    highest = past["flow"].max()
    if leads := list(table["lead"][table["predicted"] > highest]):
        limit = format_flow(highest, unit)
        yield Doubt("outside", f"The forecast passes the highest flow known, {limit}.", leads)


def without_imported(record: Record, issue: int, leads: Positions) -> Iterator[Doubt]:
    if runs := record.flow_runs:
        is_given = runs.covers(record.time_at(np.array([issue])), tuple(leads))[0]
        if absent := leads[~is_given].tolist():
            yield Doubt("degraded", "The other system has no forecast for this time.", absent)


def _late(given: Record, known: Record) -> Iterator[Doubt]:
    time = known.times[-1]
    if known.time_of_knowing(time + known.step) + CLOCK_SLACK < pd.Timestamp.now():
        yield Doubt("late", f"Stale data: the latest flow is from {format_time(time)}.")
    if len(dropped := given.data["flow"].iloc[len(known) :].dropna()):
        last = f"{dropped.iloc[-1]:g} on {format_time(dropped.index[-1])}"
        yield Doubt("late", f"A later flow, {last}, was dropped as impossible.")


def _late_upstream(known: Record) -> Iterator[Doubt]:
    for column in known.upstream:
        if np.isnan(known.data[column].iloc[-1]):
            gauge, time = column.partition(":")[2], format_time(known.times[-1])
            yield Doubt("degraded", f"The upstream gauge {gauge} has no sound flow for {time}.")


def _filled(given: Record, known: Record, start: int, history: int) -> Iterator[Doubt]:
    for column in known.data.columns.difference(known.upstream, sort=False):
        is_gap = known.data[column].isna() | known.filled[column]
        gaps, needed = is_gap.iloc[start:].loc[lambda rows: rows].index, is_gap.iloc[-history:]
        if len(dropped := given.data[column][gaps].dropna()):
            last = f"{dropped.iloc[-1]:g} on {format_time(dropped.index[-1])}"
            yield Doubt("filled", f"The {column} of {last} was dropped as impossible, and filled.")
        elif np.isnan(known.data[column].iloc[-1]):
            end = format_time(known.data[column].dropna().index[-1])
            yield Doubt("filled", f"Stale data: {column} ends on {end}, and was filled.")
        elif len(gaps):
            yield Doubt("filled", f"A gap in {column} on {format_time(gaps[-1])} was filled.")
        elif needed.mean() > MOST_MISSING:
            yield Doubt("filled", f"{needed.sum()} of the last {history} {column} were filled.")


def _suspect_flows(known: Record, start: int) -> Iterator[Doubt]:
    found = suspects("flow", known.observed, known.step)
    if len(known) in found["flat"].ends:
        since = format_time(known.times[found["flat"].starts[-1]])
        yield Doubt("stuck", f"The flow has not changed since {since}.")
    for spike in found["spike"].starts[found["spike"].starts >= start]:
        yield Doubt("spike", f"The flow on {format_time(known.times[spike])} is a spike.")


def _sudden_change(known: Record, past: pd.DataFrame) -> Iterator[Doubt]:
    """The latest flow has no later one to show it up, so it is held against the changes known."""
    flow = known.data["flow"].dropna()
    offset = max(0.05 * past["flow"].abs().mean(), 1e-9)  # a trickle may well treble

    def ratios(values: pd.Series[float]) -> pd.Series[float]:
        return (values.abs() + offset) / (values.abs().shift() + offset)

    change, usual = ratios(flow).iloc[-1], ratios(past["flow"])
    rises = usual
    if rain := columns_of(["precip"], known.data.columns):
        steps = int(RECENT / known.step)
        then, now = (d[rain].mean(axis=1).rolling(steps, 1).sum() for d in (past, known.data))
        if (as_dry := usual[then <= 2 * now.iloc[-1] + 1]).count() >= FEWEST_ALIKE:
            rises = as_dry
    highest = max(float(rises.quantile(RARE)), SMALLEST_SPIKE)
    lowest = min(float(usual.quantile(1 - RARE)), 1 / SMALLEST_SPIKE)
    if change > highest or change < lowest:
        move = f"from {flow.iloc[-2]:.4g} to {format_flow(flow.iloc[-1], known.flow_unit)}"
        yield Doubt("spike", f"The latest flow went {move}, a change that the record rarely has.")


def _outside(used: Record, past: pd.DataFrame, start: int, issue: int) -> Iterator[Doubt]:
    for column in used.data.columns:
        low, high = past[column].min(), past[column].max()
        margin = 0 if column == "flow" else INPUT_MARGIN * (high - low)
        values = used.data[column].iloc[start:].dropna()
        is_odd = ~values.between(low - margin, high + margin)
        if column == "flow":  # a low flow that has passed no longer matters
            is_odd &= (values > high) | (values.index == used.times[issue])
        if len(odd := values[is_odd]):
            unit = used.flow_unit if variable_of(column) == "flow" else None
            yield Doubt(
                "outside",
                f"The {column}, {format_flow(odd.iloc[-1], unit)} on {format_time(odd.index[-1])}, "
                f"lies outside the {low:.4g} to {high:.4g} known.",
            )


def _unusual_level(known: Record, past: pd.DataFrame) -> Iterator[Doubt]:
    """Flows in another unit can lie within the known range, but hardly for weeks on end."""
    flow = known.data["flow"].iloc[-int(pd.Timedelta(days=LEVEL_DAYS) / known.step) :]
    flow = flow.loc[flow.first_valid_index() :]
    levels = past["flow"].rolling(len(flow), (len(flow) + 1) // 2).median().dropna()
    days = pd.DatetimeIndex(levels.index).day_of_year - known.times[-1].day_of_year
    in_season = levels[np.abs((days + 182) % 365 - 182) <= SEASON_DAYS]
    checks = [(levels, LEVEL_MARGIN, "")]
    if len(in_season) * known.step > FEWEST_SEASONS * pd.Timedelta(days=2 * SEASON_DAYS):
        checks.append((in_season, SEASON_MARGIN, " at this time of year"))
    for alike, margin, when in checks:
        low, high, level = alike.min(), alike.max(), flow.median()
        if level > margin * high > 0 or 0 < level < low / margin:
            yield Doubt(
                "outside",
                f"The median flow since {format_time(flow.index[0])} is "
                f"{format_flow(level, known.flow_unit)}, outside the {low:.4g} to {high:.4g} known "
                f"for so long a spell{when}. Check its unit.",
            )
            return

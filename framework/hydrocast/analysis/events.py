"""Floods, found by their size or by date, and each forecast's errors on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrocast.analysis.comparison import Comparison
from hydrocast.analysis.hydrograph import BasinHydrograph
from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import date_span
from hydrocast.data.variables import Floats
from hydrocast.results.run_folder import PERIOD_ENDS

TEST_FLOODS = 3
EARLIER_FLOODS = 1
LONGEST_CREST_DAYS = 10
MEASURES = [
    "peak",
    "peak_error_percent",
    "peak_delay_hours",
    "volume_error_percent",
    "halving_hours",
]


class Event(NamedTuple):
    window: slice
    peak: int
    period: str  # that of its peak
    reach: int  # how many steps from the observed peak a forecast's may lie


class EventDates(NamedTuple):
    """Where the user asks for a flood to be shown."""

    first: np.datetime64
    last: np.datetime64
    is_window: bool  # or else the time in which to look for a peak


def parse_dates(texts: Sequence[str], comparisons: Sequence[Comparison]) -> list[EventDates]:
    """Read dates and `FIRST..LAST` windows. One outside the periods of every basin is refused."""
    dates = []
    for text in [texts] if isinstance(texts, str) else map(str, texts):
        ends = [end.strip() for end in text.split("..")]
        is_window = len(ends) > 1
        try:
            first, last = date_span(ends if is_window else ends * 2)
        except ValueError:
            raise HydrocastError(
                f"Cannot read the event '{text}'. Give a date such as 1984-02-08, or a window "
                "such as 1984-02-01..1984-02-20."
            ) from None
        start, end = _record_span(comparisons)
        if last < start or first > end:
            raise HydrocastError(
                f"The event {text} is outside the record, which runs from "
                f"{start:%Y-%m-%d} to {end:%Y-%m-%d}."
            )
        dates.append(EventDates(first.to_datetime64(), last.to_datetime64(), is_window))
    return dates


def find_events(graph: BasinHydrograph, dates: Sequence[EventDates] = ()) -> list[Event]:
    """The floods at the dates, or else the largest of the test period and the largest before it."""
    if dates:
        return [event for date in dates if (event := _at(graph, date))]
    test = graph.periods["test"]
    earlier = _largest(graph, slice(0, test.start), EARLIER_FLOODS)
    is_forecast = np.isfinite(graph.forecasts[-1, :, test]).any(axis=0)  # an archive has breaks
    return _largest(graph, test, TEST_FLOODS, is_forecast) + earlier


def measure(graph: BasinHydrograph, event: Event) -> Floats:
    """The `MEASURES` by line (the observed first) and lead, on the steps with observed flow."""
    forecasts = graph.forecasts[..., event.window]
    observed = graph.observed[event.window]
    lines = np.concatenate([np.broadcast_to(observed, forecasts[:1].shape), forecasts])
    known = ~np.isnan(lines + observed)
    steps = np.arange(len(observed))
    near = np.abs(event.window.start + steps - event.peak) <= event.reach
    peak_at = np.where(known & near, lines, -np.inf).argmax(axis=-1)
    peak = np.take_along_axis(lines, peak_at[..., None], axis=-1)
    halved = known & (lines <= peak / 2) & (steps > peak_at[..., None])
    hours = 24 * graph.step_days
    with np.errstate(all="ignore"):
        peak_error = 100 * (peak / peak[0] - 1)[..., 0]
        volume_ratio = np.where(known, lines, 0).sum(-1) / np.where(known, observed, 0).sum(-1)
    delay = hours * (peak_at - peak_at[0])
    halving = np.where(halved.any(-1), hours * (halved.argmax(-1) - peak_at), np.nan)
    values = np.stack([peak[..., 0], peak_error, delay, 100 * (volume_ratio - 1), halving], axis=-1)
    # A line with no value at the observed peak cannot be judged on this flood.
    judged = known[..., event.peak - event.window.start, None]
    return np.where(judged & np.isfinite(values), values, np.nan)


def event_table(comparison: Comparison, dates: Sequence[EventDates] = ()) -> pd.DataFrame:
    rows = []
    for basin in comparison.basins:
        graph = BasinHydrograph(comparison, basin, comparison.ranked, comparison.leads)
        for event in find_events(graph, dates):
            when = graph.times[[event.peak, event.window.start, event.window.stop - 1]]
            rows += [
                (basin, *when, event.period, name, lead, *values)
                for name, line in zip(comparison.line_names, measure(graph, event), strict=True)
                for lead, values in zip(comparison.leads, line, strict=True)
            ]
    columns = ["basin", "peak_time", "start", "end", "period", "model", "lead", *MEASURES]
    return pd.DataFrame(rows, columns=columns).dropna(subset="peak", ignore_index=True)


def _record_span(comparisons: Sequence[Comparison]) -> tuple[pd.Timestamp, pd.Timestamp]:
    ends = pd.concat([comparison.places for comparison in comparisons])[PERIOD_ENDS].to_numpy()
    times = pd.to_datetime(ends[ends != ""], format="ISO8601")
    return times.min(), times.max()


def _largest(
    graph: BasinHydrograph, part: slice, count: int, may_peak: np.ndarray | bool = True
) -> list[Event]:
    """The highest peaks that are each the highest flow of their own window."""
    flow = np.nan_to_num(graph.observed)
    left = flow[part] * may_peak
    events: list[Event] = []
    for _ in range(20 * count):  # a long recession holds many steps that are no peak
        if len(events) == count or not left.max(initial=0) > 0:
            break
        event = _around(graph, part.start + int(left.argmax()))
        window = slice(max(event.window.start, part.start), min(event.window.stop, part.stop))
        if flow[event.peak] >= flow[window].max() > flow[window].min():
            events.append(event._replace(window=window))
        left[window.start - part.start : window.stop - part.start] = 0
    return events


def _at(graph: BasinHydrograph, dates: EventDates) -> Event | None:
    # A step counts from its stamp, so a time of day finds that day in a daily record.
    start = int(np.searchsorted(graph.times, dates.first - graph.step, side="right"))
    window = slice(start, int(np.searchsorted(graph.times, dates.last, side="right")))
    if np.isnan(graph.observed[window]).all():
        return None
    peak = start + int(np.nanargmax(graph.observed[window]))
    if dates.is_window:
        return Event(window, peak, graph.period_at(peak), window.stop - start)
    event = _around(graph, peak)
    peak = event.window.start + int(np.nanargmax(graph.observed[event.window]))
    return event._replace(peak=peak, period=graph.period_at(peak))


def _around(graph: BasinHydrograph, peak: int) -> Event:
    """Two crests before the peak and four after. A crest is the time above half of the rise."""
    reach = max(round(LONGEST_CREST_DAYS / graph.step_days), 3)
    first = max(peak - reach, 0)
    near = graph.observed[first : peak + reach + 1]
    low = first + np.flatnonzero(~(near > (graph.observed[peak] + np.nanmin(near)) / 2))
    above = low[low > peak].min(initial=peak + reach) - low[low < peak].max(initial=first) - 1
    crest = int(np.clip(above, 3, reach))
    window = slice(max(peak - 2 * crest, 0), min(peak + 4 * crest + 1, len(graph.times)))
    return Event(window, peak, graph.period_at(peak), 2 * crest)

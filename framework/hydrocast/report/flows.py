"""What the page draws of one basin's flows, in the room that it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hydrocast.analysis.events import Event, EventDates, find_events, measure
from hydrocast.analysis.hydrograph import BasinHydrograph
from hydrocast.analysis.intervals import quantiles
from hydrocast.data.variables import Floats, Positions
from hydrocast.report.packing import BYTES_PER_FLOW, Data, pack, pack_flows
from hydrocast.report.thinning import thin

TAIL = [0, 0.1, 0.2, 0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 30, 40]
EXCEEDANCE = [*TAIL, 50, *(100 - percent for percent in reversed(TAIL))]
FEWEST_STEPS = 300  # of a test period; a page with less room shows fewer basins
MOST_STEPS = 40_000  # beyond this a browser draws slowly
EARLIER_STEPS = 1000  # for the periods before the test, unless the page is small
OVERHEAD_STEPS = 100  # the room that the duration curves and the floods' tables take


def bytes_needed(graph: BasinHydrograph) -> tuple[float, float]:
    """The bytes that a basin needs at the least, and to show every step of its test period."""
    test = graph.periods["test"]
    steps = FEWEST_STEPS, min(test.stop - test.start, MOST_STEPS) + EARLIER_STEPS
    least, wanted = (_bytes_per_step(graph) * (count + 2 * OVERHEAD_STEPS) for count in steps)
    return least, wanted


@dataclass(frozen=True)
class Drawing:
    basins: list[str]
    dates: Sequence[EventDates]
    marked: Mapping[str, list[np.ndarray]]  # the times that diagnostics mark, by basin
    room: float  # in bytes, for each basin
    whole_room: float  # the same, for a record whose earlier periods are to be drawn in full

    def data(self, graph: BasinHydrograph) -> Data:
        events = find_events(graph, self.dates)
        steps, has_earlier = self._steps(graph, events)
        return {
            "basin": graph.basin,
            "start": int(graph.times[0].astype("M8[ms]").astype(np.int64)),
            "step": int(graph.step / np.timedelta64(1, "ms")),
            "periods": {name: (span.start, span.stop) for name, span in graph.periods.items()},
            "hasEarlier": has_earlier,
            **_lines(graph, steps),
            "duration": pack_flows(_duration(graph.test_lines())),
            "events": [
                {
                    "window": (event.window.start, event.window.stop),
                    "peak": event.peak,
                    "period": event.period,
                    "measures": pack(measure(graph, event)),
                }
                for event in events
            ],
            "backdrop": _backdrop(graph, self.marked.get(graph.basin, [])),
        }

    def _steps(self, graph: BasinHydrograph, events: list[Event]) -> tuple[Positions, bool]:
        """The floods first, then the test period, and the other periods if room is left."""
        room, whole = (int(size / _bytes_per_step(graph)) for size in (self.room, self.whole_room))
        floods = [_thin(graph, event.window, max(room // 12, 25)) for event in events]
        room = max(room - OVERHEAD_STEPS - sum(map(len, floods)), FEWEST_STEPS)
        test = graph.periods["test"]
        parts = [_thin(graph, test, min(room, MOST_STEPS))]
        left = min(room - len(parts[0]), MOST_STEPS if len(graph.times) <= whole else EARLIER_STEPS)
        others = [slice(0, test.start), slice(test.stop, len(graph.times))]
        others = [part for part in others if part.stop > part.start]
        if others and left >= min(sum(p.stop - p.start for p in others), FEWEST_STEPS):
            parts += [_thin(graph, part, left // len(others)) for part in others]
        return np.unique(np.concatenate(parts + floods)), len(parts) > 1


def reliability(graph: BasinHydrograph, forecast: int) -> dict[float, Floats]:
    """For each level, the share of test flows below that quantile, by lead.

    A flow that equals it, as on a dry day, counts on whichever side suits the level.
    """
    test, shares = graph.periods["test"], {}
    by_level = graph.quantiles[forecast] | {0.5: graph.forecasts[forecast]}
    for level, flows in sorted(by_level.items()):
        excess = graph.observed[test] - flows[:, test]
        count = np.isfinite(excess).sum(-1).clip(min=1)
        shares[level] = np.clip(level, (excess < 0).sum(-1) / count, (excess <= 0).sum(-1) / count)
    return shares


def _bytes_per_step(graph: BasinHydrograph) -> float:
    bands = sum(len(_bands(by_level)) for by_level in graph.quantiles.values())
    lines = (len(graph.forecasts) + 2 * bands) * graph.forecasts.shape[1]
    return BYTES_PER_FLOW * (lines + 5)  # the observed and filled flow, the rain and the time


def _lines(graph: BasinHydrograph, steps: Positions) -> Data:
    return {
        "steps": pack(steps, "u4"),
        "observed": pack_flows(graph.observed[steps]),
        "filled": pack_flows(graph.filled[steps]),
        "rain": pack_flows(_heaviest(graph.rain, steps)),
        "forecasts": pack_flows(graph.forecasts[..., steps]),
        "bands": [
            {"forecast": i, "percent": percent, "flows": pack_flows(np.take(edges, steps, axis=-1))}
            for i, by_level in graph.quantiles.items()
            for percent, edges in _bands(by_level).items()
        ],
    }


def _bands(flows: dict[float, Floats]) -> dict[str, list[Floats]]:
    """The widest interval, and the middle half if the model gives it, by their percentage."""
    ends = {(min(flows), max(flows))} | ({(0.25, 0.75)} if {0.25, 0.75} <= set(flows) else set())
    return {f"{100 * (b - a):g}": [flows[a], flows[b]] for a, b in sorted(ends) if a < b}


def _thin(graph: BasinHydrograph, part: slice, room: int) -> Positions:
    return part.start + thin(graph.observed[part], graph.forecasts[..., part], room)


def _heaviest(rain: Floats, steps: Positions) -> Floats:
    """The heaviest rain since the step before."""
    return np.fmax.reduceat(rain[steps[0] : steps[-1] + 1], np.r_[0, steps[:-1] + 1 - steps[0]])


def _duration(lines: Floats) -> Floats:
    return np.moveaxis(quantiles(lines, [1 - percent / 100 for percent in EXCEEDANCE]), 0, -1)


def _backdrop(graph: BasinHydrograph, times: list[np.ndarray]) -> Data | None:
    """The observed flow at the marked times, and its outline as far as they go."""
    if not times:
        return None
    known = np.concatenate(times)
    known = known[(known >= graph.times[0]) & (known <= graph.times[-1])]
    marked = (known - graph.times[0]) // graph.step
    flow = graph.observed[: marked.max(initial=0) + 1]
    steps = np.union1d(thin(flow, flow, EARLIER_STEPS), marked)
    return {"steps": pack(steps, "u4"), "observed": pack_flows(graph.observed[steps])}

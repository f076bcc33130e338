"""What the page draws of one basin's flows, in the room that it is given."""

from collections.abc import Sequence

import numpy as np

from hydrocast.analysis.events import Dates, find_events, measure
from hydrocast.analysis.hydrograph import Hydrograph
from hydrocast.analysis.intervals import quantiles
from hydrocast.record import Floats, Positions
from hydrocast.report.packing import BYTES_PER_FLOW, Data, pack, pack_flows
from hydrocast.report.thinning import thin

TAIL = [0, 0.1, 0.2, 0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 30, 40]
EXCEEDANCE = [*TAIL, 50, *(100 - percent for percent in reversed(TAIL))]
FEWEST_STEPS = 300  # of a test period; a page with less room shows fewer basins
MOST_STEPS = 40_000  # beyond this a browser draws slowly
EARLIER_STEPS = 1500  # for the periods before the test, unless the page is small
OVERHEAD_STEPS = 100  # the room that the duration curves and the floods' tables take


def bytes_per_step(graph: Hydrograph) -> float:
    bands = sum(len(_bands(own)) for own in graph.quantiles.values())
    lines = (len(graph.forecasts) + 2 * bands) * graph.forecasts.shape[1]
    return BYTES_PER_FLOW * (lines + 5)  # the observed and filled flow, the rain and the time


def flow_data(
    graph: Hydrograph, dates: Sequence[Dates], room: int, earlier_room: int, marked: Positions
) -> Data:
    """`room` is in steps, and the periods before the test get what is left, up to `earlier_room`.

    `marked` are steps that a diagnostic draws on the observed flow.
    """
    events = find_events(graph, dates)
    windows = [_thin(graph, event.window, max(room // 12, 25)) for event in events]
    room = max(room - sum(map(len, windows)), FEWEST_STEPS)
    test = graph.periods["test"]
    in_test = _thin(graph, test, min(room, MOST_STEPS))
    left = min(room - len(in_test), earlier_room, MOST_STEPS)
    has_earlier = left >= min(test.start, FEWEST_STEPS)
    earlier = _thin(graph, slice(0, test.start), left) if has_earlier else in_test[:0]
    steps = np.unique(np.concatenate([earlier, in_test, *windows]))
    return {
        "start": int(graph.times[0].astype("M8[ms]").astype(np.int64)),
        "step": int(graph.step / np.timedelta64(1, "ms")),
        "periods": {name: (own.start, own.stop) for name, own in graph.periods.items()},
        "hasEarlier": bool(len(earlier)),
        "steps": pack(steps, "u4"),
        "observed": pack_flows(graph.observed[steps]),
        "filled": pack_flows(graph.filled[steps]),
        "rain": pack_flows(_heaviest(graph.rain, steps)),
        "forecasts": pack_flows(graph.forecasts[..., steps]),
        "bands": [
            {
                "entrant": entrant,
                "percent": percent,
                "flows": pack_flows(np.array(edges)[..., steps]),
            }
            for entrant, own in graph.quantiles.items()
            for percent, edges in _bands(own).items()
        ],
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
        "backdrop": _backdrop(graph, marked) if len(marked) else None,
    }


def reliability(graph: Hydrograph, entrant: int) -> Floats:
    """By lead and level, the share of test flows below the quantile.

    A flow that equals it, as on a dry day, counts on whichever side suits the level.
    """
    test, shares = graph.periods["test"], []
    for level, flows in graph.quantiles[entrant].items():
        excess = graph.observed[test] - flows[:, test]
        count = np.isfinite(excess).sum(-1).clip(min=1)
        shares.append(np.clip(level, (excess < 0).sum(-1) / count, (excess <= 0).sum(-1) / count))
    return np.column_stack(shares)


def _bands(flows: dict[float, Floats]) -> dict[str, list[Floats]]:
    """The widest interval, and the middle half if the model gives it, by their percentage."""
    ends = {(min(flows), max(flows))} | ({(0.25, 0.75)} if {0.25, 0.75} <= set(flows) else set())
    return {f"{100 * (b - a):g}": [flows[a], flows[b]] for a, b in sorted(ends) if a < b}


def _thin(graph: Hydrograph, part: slice, room: int) -> Positions:
    return part.start + thin(graph.observed[part], graph.forecasts[..., part], room)


def _heaviest(rain: Floats, steps: Positions) -> Floats:
    """The heaviest rain since the step before."""
    return np.fmax.reduceat(rain[steps[0] : steps[-1] + 1], np.r_[0, steps[:-1] + 1 - steps[0]])


def _duration(lines: Floats) -> Floats:
    return np.stack(quantiles(lines, [1 - percent / 100 for percent in EXCEEDANCE]), axis=-1)


def _backdrop(graph: Hydrograph, marked: Positions) -> Data:
    marked = marked[(marked >= 0) & (marked < len(graph.times))]
    flow = graph.observed[: marked.max(initial=0) + 1]
    steps = np.union1d(thin(flow, flow, EARLIER_STEPS), marked)
    return {"steps": pack(steps, "u4"), "observed": pack_flows(graph.observed[steps])}

"""The gauges above each gauge, and their flows as its inputs."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.base.notes import Note
from hydrocast.data.gauges import Gauge
from hydrocast.data.record import Record
from hydrocast.data.suspects import FLAT_RUN
from hydrocast.data.variables import UPSTREAM, column_order

FLOWING = 0.2  # of the mean flow; no river runs dry from here in one step
MOST_GAUGES = 8  # above one basin; the nearest are taken


def gauges_above(gauges: Mapping[str, Gauge], path: Path) -> dict[str, list[str]]:
    """For each gauge that has any, the ids of those upstream of it, with the nearest first."""
    found: dict[str, list[tuple[int, str]]] = {}
    for source in gauges:
        course = dict.fromkeys([basin := source])
        while basin in gauges and (basin := gauges[basin].downstream):
            if basin in course:
                loop = " → ".join([*list(course)[list(course).index(basin) :], basin])
                raise HydrocastError(
                    f"{path}: the river runs in a loop, {loop:.200}. Correct the column downstream."
                )
            if len(course) <= MOST_GAUGES:
                found.setdefault(basin, []).append((len(course), source))
            course[basin] = None
    return {basin: [g for _, g in sorted(above)[:MOST_GAUGES]] for basin, above in found.items()}


def with_upstream(
    load: Callable[[], Record], above: Mapping[str, Callable[[], Record] | None]
) -> Record:
    """A basin's record with a column for each gauge above it. An unreadable one is left out."""
    record, flows, notes = load(), {}, []
    for gauge, load_above in above.items():
        try:
            if load_above is None:
                raise HydrocastError("The dataset has no such basin.")
            flows[f"{UPSTREAM}:{gauge}"] = _as_known(load_above(), record)
        except HydrocastError as error:
            notes.append(Note(f"The upstream gauge {gauge} is left out. {error}", "warning"))
    if flows:
        used = ", ".join(column.partition(":")[2] for column in flows)
        notes.append(Note(f"Upstream gauges, seen up to the issue time: {used}."))
    data = record.data.assign(**flows)
    data = data[sorted(data.columns, key=column_order)]
    filled = record.filled.reindex(columns=data.columns, fill_value=False)
    return replace(record, data=data, filled=filled, notes=(*record.notes, *notes))


def _as_known(above: Record, record: Record) -> pd.Series[float]:
    """The other gauge's latest flow at each of the record's times of knowing, unless overdue."""
    above = above.on_clock(record.utc_offset)
    times, wanted = (
        pd.DatetimeIndex(r.time_of_knowing(r.times.to_numpy())) for r in (above, record)
    )
    overdue = max(above.step, record.step) - pd.Timedelta(seconds=1)
    flow = pd.Series(above.observed, times).dropna()
    flow = flow[~_has_failed(flow)]
    return flow.reindex(wanted, method="ffill", tolerance=overdue).set_axis(record.times)


def _has_failed(flow: pd.Series[float]) -> pd.Series[bool]:
    """Whether a gauge is stuck, or has dropped to nothing at once, as far as was known then."""
    spell = (flow != flow.shift()).cumsum()
    times = flow.index.to_series()
    is_stuck = (times - times.groupby(spell).transform("first") >= FLAT_RUN) & (flow > 0)
    drops = (flow == 0) & (flow.shift() > FLOWING * flow.expanding().mean().clip(lower=0))
    return is_stuck | drops.groupby(spell).transform("first")

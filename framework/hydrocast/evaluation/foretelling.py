"""Refuse an input that was computed from later flows, such as tomorrow's flow or its change.

A gauge upstream also foretells the flow, but never exactly: water joins on the way, and each
gauge has its own errors. So the test is whether the flows around each step give the input back
all but exactly, when those up to that step do not.
"""

import numpy as np
import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.data.record import Record
from hydrocast.data.variables import Floats, Positions

REACHES = (3, 30)  # steps to each side; the short one also fits between frequent gaps
MOST_ROWS = 2000
ROWS_PER_TERM = 5
# The error left with later flows, as a share of that without them.
EXACT, EXACT_IF_ROUNDED = 0.01, 0.1
KEPT = 0.98  # of the rows: a few made-up values, as at the record's end, must not hide a leak


def refuse_foretelling(record: Record, leads: tuple[int, ...]) -> None:
    """Weather, the gauges upstream and what is listed as known ahead are not tried."""
    measured = record.inputs.columns.difference(record.shown_ahead(observed_weather=True))
    for column in measured.difference(record.upstream):
        values = record.data[column].mask(record.filled[column]).to_numpy()
        if _is_from_later_flows(values, record.observed, leads):
            raise HydrocastError(
                f"The input {column} foretells the flow: later flows give it back almost exactly, "
                "so it cannot have been known at its own time. Leave it out of dataset.columns "
                "or, if it is a plan such as a release, list it in dataset.known_ahead."
            )


def _is_from_later_flows(values: Floats, flow: Floats, leads: tuple[int, ...]) -> bool:
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 3:
        return False
    ranks = pd.DataFrame({"values": values, "flow": flow}).rank(pct=True).to_numpy()
    forms = [
        (values, flow, np.diff(distinct).min()),  # a shift, a difference or a moving mean
        (values * flow, flow, 0),  # a ratio, or a change in percent
        (ranks[:, 0], ranks[:, 1], 0),  # a level or a logarithm
    ]
    windows = [np.arange(-reach, reach + 1) for reach in REACHES]
    if leads and leads[-1] > REACHES[-1]:
        windows.append(np.union1d(windows[0], leads))
    return any(_is_exact(*form, offsets) for form in forms for offsets in windows)


def _is_exact(values: Floats, flow: Floats, resolution: float, offsets: Positions) -> bool:
    rows = np.arange(-offsets[0], len(flow) - offsets[-1])
    rows = rows[~np.isnan(values[rows])]
    rows = rows[:: max(len(rows) // MOST_ROWS, 1)]
    flows = flow[rows[:, None] + offsets]
    is_whole = ~np.isnan(flows).any(axis=1)
    flows, target = flows[is_whole], values[rows[is_whole]]
    if len(target) < ROWS_PER_TERM * len(offsets):
        return False
    errors = _errors(target, flows)
    kept = errors <= np.quantile(errors, KEPT)
    flows, target = flows[kept], target[kept]
    left, unexplained = (
        np.sqrt(np.mean(_errors(target, known) ** 2)) for known in (flows, flows[:, offsets <= 0])
    )
    if unexplained <= 1e-6 * np.abs(target).max():  # it follows from past flows, or is constant
        return False
    # Rounding leaves an error of the resolution over √12.
    return bool(left < (EXACT_IF_ROUNDED if left < resolution / 3 else EXACT) * unexplained)


def _errors(target: Floats, flows: Floats) -> Floats:
    terms = np.column_stack([flows, np.ones(len(flows))])
    return np.abs(target - terms @ np.linalg.lstsq(terms, target)[0])

"""Recognise a river that a network has learnt from, by its flows, under any name, unit or step.

A river's fingerprint is the change in its mean log flow from each block of ten days to the next.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hydrocast import Record, State
from hydrocast_plugins.models.anchored_lstm.features import DRY

EPOCH, BLOCK_DAYS = pd.Timestamp("1970-01-01"), 10
GRAIN, LARGEST, UNKNOWN = 0.02, 60, -128  # changes are whole numbers of grains, in one byte
# The share of the changes' squares that may be left unexplained, by the fewest blocks in common.
TOLERANCES = {8: 0.004, 30: 0.015}
DAYS_LATE = (-1, 0, 1)  # another copy of a record may date its days otherwise
LEAST_MOTION = 100  # in squared grains: two rivers that stand still are not thereby one


def fingerprints(records: Sequence[Record]) -> State:
    """What `seen_span` needs to know of the records that a network learns from."""
    table = pd.concat([_changes(_log_flow(record)) for record in records], axis=1)
    table = table.reindex(range(table.index.min(), table.index.max() + 1))
    spans = [record.times[~np.isnan(record.observed)][[0, -1]] for record in records]
    return {
        "seen.changes": table.fillna(UNKNOWN).to_numpy(np.int8).T,
        "seen.first_block": np.array(table.index[0]),
        "seen.spans": np.array(spans, "datetime64[s]"),
    }


def seen_span(record: Record, seen: State) -> tuple[pd.Timestamp, pd.Timestamp] | None:
    """The first and last time of this river that the network learnt from, if it did."""
    level, table = _log_flow(record), seen["seen.changes"]
    blocks = np.arange(table.shape[1]) + seen["seen.first_block"]
    copies = [_changes(level, late).reindex(blocks) for late in DAYS_LATE]
    ours, theirs = np.array(copies, np.float32).T, table.astype(np.float32)
    have, they_have = (~np.isnan(ours)).astype(np.float32), (table != UNKNOWN).astype(np.float32)
    ours, theirs = np.nan_to_num(ours), theirs * they_have
    # Sums over the blocks in common, for each river and copy.
    common, motion = they_have @ have, they_have @ ours**2
    misfit = motion - 2 * theirs @ ours + theirs**2 @ have
    fits = [(common >= fewest) & (misfit < share * motion) for fewest, share in TOLERANCES.items()]
    spans = seen["seen.spans"][(np.any(fits, axis=0) & (motion > LEAST_MOTION)).any(axis=1)]
    return (pd.Timestamp(spans.min()), pd.Timestamp(spans.max())) if len(spans) else None


def _log_flow(record: Record) -> pd.Series[float]:
    """By the day's number, counted from 1970."""
    flow = pd.Series(record.observed.clip(min=0), (record.times - EPOCH).days).dropna()
    return np.log(flow.groupby(level=0).mean() / (flow.mean() or 1) + DRY)


def _changes(log_flow: pd.Series[float], days_late: int = 0) -> pd.Series[float]:
    blocks = log_flow.groupby((log_flow.index - days_late) // BLOCK_DAYS)
    levels = blocks.mean().where(blocks.count() == BLOCK_DAYS)
    changes = levels - levels.reindex(levels.index - 1).to_numpy()
    return (changes / GRAIN).round().clip(-LARGEST, LARGEST)
